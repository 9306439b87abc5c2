"""The story as players saw it, read back from its events."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.http import HttpResponse
from django.utils import translation
from django.utils.translation import gettext as _

from rooms.models import Event, Room
from rooms.models.seat import first_player

PAGE = 100
# A client that has missed more than this starts afresh.
MAX_MISSED = 500


@dataclass(frozen=True)
class Backlog:
    frames: list[str]
    through: int
    resumed: bool = False
    has_earlier: bool = False


def read_backlog(room_id: int, after: int | None, through: int, user: str) -> Backlog:
    """What a joining client lacks: all that followed the event `after`, or else the latest page."""
    if after is not None and after <= through:
        events = Event.objects.filter(room_id=room_id, seq__gt=after, seq__lte=through).exclude(kind=Event.Kind.PASSING)
        missed = list(events.order_by("seq")[: MAX_MISSED + 1])
        if len(missed) <= MAX_MISSED:
            return Backlog([event.text(user) for event in missed], through, resumed=True)
    return read_page(room_id, through, user)


def read_page(room_id: int, through: int, user: str) -> Backlog:
    story = Event.objects.filter(room_id=room_id, kind__in=Event.TRANSCRIPT, seq__lte=through)
    latest = list(story.order_by("-seq")[: PAGE + 1])
    return Backlog([event.text(user) for event in reversed(latest[:PAGE])], through, has_earlier=len(latest) > PAGE)


def download(room: Room) -> HttpResponse:
    with translation.override(room.language):
        text = "".join(as_markdown(room))
    headers = {"Content-Disposition": f'attachment; filename="transcript-{room.pk}.md"'}
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


def as_markdown(room: Room) -> Iterator[str]:
    keeper_name = _("Keeper")
    yield f"# {escape(room.name)}\n"
    user = first_player(room.seats.all())
    for event in room.events.filter(kind__in=Event.TRANSCRIPT).order_by("seq").iterator():
        frame = json.loads(event.text(user))
        if frame["type"] == "dice":
            yield f"\n> {escape(frame['text'])}\n"
        elif frame["speaker"] == "kp":
            yield f"\n**{keeper_name}**\n\n{defuse(frame['text'])}\n"
        else:
            yield f"\n**{escape(frame['name'])}**\n\n{escape(frame['text'])}\n"


def defuse(markdown: str) -> str:
    """The Keeper's emphasis stays, but it brings no HTML, image or link into a reader's viewer."""
    return markdown.replace("<", "&lt;").replace("[", "&#91;")


def escape(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~|]|^[#+=-]", r"\\\g<0>", text, flags=re.MULTILINE)
