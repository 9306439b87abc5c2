"""The list of turns, and the pages of each."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from rooms.admin.forms.replay import ReplayForm
from rooms.admin.inspector import inspected
from rooms.admin.rooms import ROOM_FILTER, RoomPartAdmin
from rooms.models import Turn
from rooms.replay.recording import read_recording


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
