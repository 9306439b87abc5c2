"""The list of turns, the inspector, and replay."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue

from cards.values.literals import parse_data
from hooks.admin.base import ActionForm, CodeField, page_of
from hooks.base.errors import Refusal
from rooms.admin.room_page import indented
from rooms.admin.rooms import ROOM_FILTER, RoomPartAdmin
from rooms.admin.timeline import STEP_TITLES, effect_text, timeline
from rooms.models import HookScript, Turn
from rooms.replay.differences import compare_worlds
from rooms.replay.recording import Recording, read_recording, require_recording
from rooms.replay.rerun import replay
from rooms.store.members import Member
from rooms.store.script_status import scripts_of


@admin.register(Turn)
class TurnAdmin(RoomPartAdmin[Turn]):
    list_display = ["__str__", "room", "actor", "said", "status", "warning_count", "tokens", "created_at"]
    list_filter = [ROOM_FILTER, "status"]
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


def inspected(recording: Recording) -> dict[str, Any]:
    record, current, warnings = recording.record, current_scripts(recording.turn), recording.turn.warnings
    scripts = {name: TurnScript(recording, name, current.get(name)) for name in recording.sources}
    values = compare_worlds(record["before"], record["after"])
    return {
        "record": record,
        "scripts": scripts,
        # A script that is not on record gets no link, since nobody can tell whether its lines have moved.
        "warnings": [scripts[one["script"]].linked(one) if one["script"] in scripts else one for one in warnings],
        "moments": timeline(recording.steps_with_render(), recording.names),
        "prompts": prompts_in(record),
        "changed": [value for value in values if value.before != value.after],
        "unchanged": [value for value in values if value.before == value.after],
    }


def prompts_in(record: dict[str, Any]) -> list[dict[str, Any]]:
    """In the order of the steps, each with its title."""
    prompts = [prompt | {"title": STEP_TITLES[prompt["step"]]} for prompt in record["referee_prompts"]]
    if record["prompt"]:
        narration = record["prompt"] | {"title": _("The narration") if prompts else ""}
        prompts.insert(sum(prompt["step"] == "ruling" for prompt in prompts), narration)
    return prompts


class TurnScript:
    """A script as it was in a turn. `current` is the room's script of that name today."""

    def __init__(self, recording: Recording, name: str, current: HookScript | None) -> None:
        def declared(part: str) -> list[str]:
            return [item for item, owner in recording.record["setting"][part].items() if owner == name]

        self.name, self.current = name, current
        self.number = list(recording.sources).index(name) + 1
        self.lines = recording.sources[name].split("\n")
        self.has_changed = not current or current.source != recording.sources[name]
        self.editor_url = page_of(current) if current else ""
        self.variables, self.tools = declared("declared_by"), declared("tools")
        self.commands = [f".{command}" for command in declared("commands")]

    def linked(self, warning: dict[str, Any]) -> dict[str, Any]:
        """A line of that time means nothing in today's source, so a changed script's link stays on this page."""
        line = warning.get("source_line", warning["line"])
        if self.has_changed:
            url = f"#script-{self.number}-L{line}" if line else f"#script-{self.number}"
        else:
            url = f"{self.editor_url}#L{line}" if line else self.editor_url
        return warning | {"url": url, "has_changed": self.has_changed}


def current_scripts(turn: Turn) -> dict[str, HookScript]:
    return {hook.name: hook for hook in scripts_of(turn.room_id)[0].hooks}


class ReplayForm(ActionForm):
    """Starts from the scripts as they were recorded or, with `?current` in the address, as the room has them now."""

    variables = CodeField("json", label=_("Variables at the turn's start"))
    events = CodeField(
        "json",
        label=_("Events"),
        help_text=_("If you edit these, they are fired as they stand, and the AI Keeper's calls do not run."),
    )

    def __init__(self, request: HttpRequest, turn: Turn) -> None:
        self.recording = require_recording(turn)
        recorded = self.recording.inputs
        super().__init__(request, initial={name: indented(recorded[name]) for name in ("variables", "events")})
        self.turn = turn
        current = {name: hook.source for name, hook in current_scripts(turn).items()}
        # Script names by field.
        self.names = {f"script-{number}": name for number, name in enumerate(recorded["sources"], 1)}
        self.edited_since = [
            name for name, source in recorded["sources"].items() if current.get(name, source) != source
        ]
        sources = recorded["sources"] | (current if "current" in request.GET else {})
        for field, name in self.names.items():
            self.fields[field] = CodeField("javascript", label=name, initial=sources[name])
        self.scripts = [self[field] for field in self.names]

    def act(self, **texts: str) -> None:
        self.result = result = replay(
            Member(self.turn.room, self.account),
            self.turn,
            sources={name: texts[field] for field, name in self.names.items()},
            variables=self.edited("variables"),
            events=self.edited("events"),
        )
        names = self.recording.names
        self.moments = timeline(result.steps, names)
        self.differences = [vars(one) | {"text": effect_text(one.outcome.value, names)} for one in result.differences]
        failures = [outcome for outcome in result.replayed if outcome.line]
        for field, name in self.names.items():
            line = next((outcome.line for outcome in failures if outcome.script == name), "")
            self.fields[field].widget.attrs["data-error-line"] = line

    def edited(self, name: str) -> JsonValue:
        """None stands for what was recorded."""
        try:
            # An emptied field is an edit too, and must not pass for none.
            return parse_data(self.cleaned_data[name].strip() or '""') if name in self.changed_data else None
        except Refusal as refusal:
            raise Refusal(f"{self[name].label}: {refusal}") from refusal
