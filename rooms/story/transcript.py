"""The story as one viewer may read it: in pages, from where they left off, or as a Markdown file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext as _

from rooms.game.audience import Viewer, can_see
from rooms.game.frames import Dice, Narrative, Retract, StoredFrame
from rooms.models import Message, Room
from rooms.story.frames import event_of, events_since, frame_of, frames_for, kinds_sent

PAGE = 100
# A client that has missed more than this starts afresh.
MAX_MISSED = 500


@dataclass(frozen=True)
class Page:
    frames: list[StoredFrame | Retract]
    is_resumed: bool = False
    has_earlier: bool = False


def read_missed(room_id: int, viewer: Viewer, kinds: set[str], after: int, user: str) -> Page | None:
    events = events_since(room_id, after, user, MAX_MISSED)
    return None if events is None else Page(list(frames_for(viewer, events, kinds)), is_resumed=True)


def read_page(room_id: int, viewer: Viewer, kinds: set[str], through: int, user: str) -> Page:
    story = story_of(room_id, kinds).filter(seq__lte=through)
    latest = list(islice((one for one in newest_first(story) if can_see(viewer, one.audience)), PAGE + 1))
    events = [event_of(message, user) for message in reversed(latest[:PAGE])]
    return Page(list(frames_for(viewer, events, kinds)), has_earlier=len(latest) > PAGE)


def story_of(room_id: int, kinds: set[str]) -> QuerySet[Message]:
    story = Message.objects.standing().filter(room_id=room_id, kind__in=kinds).with_turn_numbers().defer("model_text")
    # A reply can hold nothing but what is meant for the model.
    return story.exclude(kind__in=[Message.Kind.REPLY, Message.Kind.OPENING], text="")


def newest_first(story: QuerySet[Message]) -> Iterator[Message]:
    """In batches, since there is no telling how many of them the viewer will get."""
    batch = list(story.order_by("-seq")[: PAGE + 1])
    while batch:
        yield from batch
        batch = list(story.filter(seq__lt=batch[-1].seq).order_by("-seq")[: 5 * PAGE]) if len(batch) > PAGE else []


def as_markdown(room: Room, viewer: Viewer, user: str) -> str:
    story = story_of(room.pk, kinds_sent(blocks=False))
    with translation.override(room.language):
        frames = (frame_of(message, user) for message in story.iterator() if can_see(viewer, message.audience))
        lines = [markdown_of(frame) for frame in frames if frame["type"] == "narrative" or frame["type"] == "dice"]
    return "\n".join([f"# {escape(room.name)}\n", *lines])


def markdown_of(frame: Narrative | Dice) -> str:
    remarks = [_("table talk")] if frame.get("talk") else [str(title)] if (title := frame.get("handout")) else []
    if "to" in frame:
        names = {"names": ", ".join(frame["to"])}
        remarks.append(_("only for %(names)s") % names if frame["to"] else _("only for keepers"))
    remark = f" ({escape('; '.join(remarks))})" if remarks else ""
    if frame["type"] == "dice":
        return f"> {escape(frame['text'])}{remark}\n"
    if frame["speaker"] == "kp":
        # The Keeper's emphasis stays, but it brings no HTML, image or link into a reader's viewer.
        text = frame["text"].replace("<", "&lt;").replace("[", "&#91;")
        return f"**{_('Keeper')}**{remark}\n\n{text}\n"
    return f"**{escape(frame['name'])}**{remark}\n\n{escape(frame['text'])}\n"


def escape(text: str) -> str:
    """Markdown ends a line at a bare CR too, and reads a heading, a list or code behind an indent."""
    lines = (re.sub(r"[\\`*_\[\]<>&~|]|^[#+=-]", r"\\\g<0>", line.lstrip()) for line in text.splitlines())
    return "\n".join(re.sub(r"^(\d+)([.)])", r"\1\\\2", line) for line in lines)
