"""The list of turns, and the pages on which one is inspected and replayed."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue

from cards.values.literals import parse_data
from hooks.admin.base import ActionForm, CodeField
from hooks.base.errors import Refusal
from rooms.admin.inspector import current_scripts, effect_text, inspected, timeline
from rooms.admin.room_page import indented
from rooms.admin.rooms import RoomFilter, RoomPartAdmin
from rooms.models import Turn
from rooms.replay.recording import read_recording, require_recording
from rooms.replay.rerun import replay
from rooms.store.members import Member


@admin.register(Turn)
class TurnAdmin(RoomPartAdmin[Turn]):
    list_display = ["__str__", "room", "actor", "said", "status", "warning_count", "tokens", "created_at"]
    list_filter = [("room", RoomFilter), "status"]
    search_fields = ["actor", "messages__text"]
    ordering = ["-id"]
    list_per_page = 30
    pages = {"replay": "<object_id>/replay/"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Turn]:
        return super().get_queryset(request).defer("undo_patch").prefetch_related("messages")

    @admin.display(description=_("input"))
    def said(self, turn: Turn) -> str:
        return Truncator(turn.text).chars(80)

    @admin.display(description=_("warnings"))
    def warning_count(self, turn: Turn) -> int | None:
        return len(turn.warnings) or None

    @admin.display(description=_("tokens in, cached, out"), ordering="input_tokens")
    def tokens(self, turn: Turn) -> str:
        return f"{turn.input_tokens:,} · {turn.cached_tokens:,} · {turn.output_tokens:,}"

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        turn = self.find(request, object_id)
        turns = turn.room.turns.only("number", "room")
        context: dict[str, Any] = {
            "turn": turn,
            "room": turn.room,
            "earlier": turns.filter(number__lt=turn.number).order_by("number").last(),
            "later": turns.filter(number__gt=turn.number).order_by("number").first(),
            "warnings": turn.warnings,
        }
        if recording := read_recording(turn):
            context |= inspected(recording)
        return self.page(request, "turn/inspector", title_of(turn), **context)

    def replay_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        turn = self.find(request, object_id)
        form = ReplayForm(request, turn)
        form.attempt()
        title = _("Replay turn %(number)d") % {"number": turn.number}
        return self.page(request, "turn/replay", title, turn=turn, turn_title=title_of(turn), room=turn.room, form=form)


def title_of(turn: Turn) -> str:
    return _("Turn %(number)d") % {"number": turn.number}


class ReplayForm(ActionForm):
    """Starts from the scripts as they were recorded or, with `?current` in the address, as the room has them now."""

    variables = CodeField("json", label=_("Variables at the turn's start"))
    events = CodeField(
        "json",
        label=_("Events"),
        help_text=_("If you edit these, they are fired as they stand, and the AI Keeper's calls do not run."),
    )

    def prepare(self) -> None:
        self.recording = require_recording(self.instance)
        recorded = self.recording.inputs
        self.initial = {name: indented(recorded[name]) for name in ("variables", "events")}
        current = {name: hook.source for name, hook in current_scripts(self.instance).items()}
        # Script names by field.
        self.names = {f"script-{number}": name for number, name in enumerate(recorded["sources"], 1)}
        self.edited_since = [
            name for name, source in recorded["sources"].items() if current.get(name, source) != source
        ]
        sources = recorded["sources"] | (current if "current" in self.request.GET else {})
        for key, name in self.names.items():
            self.fields[key] = CodeField("javascript", label=name, initial=sources[name])
        self.scripts = [self[key] for key in self.names]

    def act(self, **texts: str) -> None:
        self.result = result = replay(
            Member(self.instance.room, self.account),
            self.instance,
            sources={name: texts[key] for key, name in self.names.items()},
            variables=self.edited("variables"),
            events=self.edited("events"),
        )
        names = self.recording.names
        self.moments = timeline(result.steps, names)
        self.differences = [vars(one) | {"text": effect_text(one.outcome.value, names)} for one in result.differences]
        failures = [outcome for outcome in result.replayed if outcome.line]
        for key, name in self.names.items():
            line = next((outcome.line for outcome in failures if outcome.script == name), "")
            self.fields[key].widget.attrs["data-error-line"] = line

    def edited(self, name: str) -> JsonValue:
        """None stands for what was recorded."""
        try:
            # An emptied field is an edit too, and must not pass for none.
            return parse_data(self.cleaned_data[name].strip() or '""') if name in self.changed_data else None
        except Refusal as refusal:
            raise Refusal(f"{self[name].label}: {refusal}") from refusal
