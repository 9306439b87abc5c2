"""Makes frames of stored messages, numbers them as events, and picks those that each viewer gets."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, cast

from django.core.signing import BadSignature, Signer
from django.urls import reverse
from pydantic import TypeAdapter
from pydantic_core import to_json

from cards.macros.syntax import name_user
from hooks.base.storage import FILE_NAME
from rooms.game.audience import Addressee, Audience, Viewer, can_see, to_field
from rooms.game.frames import Narrative, Retract, StoredFrame, keeper_line
from rooms.models import Message, Turn

Kind = Message.Kind

# The fields that each kind adds to its `narrative`, for lines that a person typed and for those in the Keeper's voice.
PLAYERS_KINDS = {Kind.INPUT: {}, Kind.COMMAND: {"command": True}, Kind.TALK: {"talk": True}, Kind.NOTE: {"note": True}}
KEEPERS_KINDS = {Kind.OPENING: {"editable": True}, Kind.REPLY: {"editable": True}, Kind.RECAP: {"recap": True}}
STORED_FRAME: TypeAdapter[StoredFrame] = TypeAdapter(StoredFrame)
SALT = "rooms.story.pictures"


def encode(frame: object) -> str:
    return to_json(frame).decode()


def frame_of(message: Message, user: str, **place: int) -> StoredFrame:
    """`user` is who {{user}} is in an opening that no player has yet given a name."""
    details = dict(message.details)
    # A round's inputs are sent before their turn exists, and a frame must read the same whenever it is sent.
    has_turn = not details.pop("gathered", False) and message.kind not in Message.FOR_NEXT_TURN
    details |= portrait(details.pop("portrait", None))
    frame = {**body_of(message, details, user), **to_field(message.audience)}
    for name in frame.keys() & {"blocks", "pictures"}:
        frame[name] = with_urls(frame[name], message.room_id, message.audience)
    if message.turn and has_turn:
        frame["turn"] = message.turn.number
    return STORED_FRAME.validate_python(frame | place)


def body_of(message: Message, details: dict[str, Any], user: str) -> dict[str, Any]:
    kind, key, text = Kind(message.kind), message.key, message.text
    if kind in (Kind.DICE, Kind.HAND_ROLL):
        return {"type": "dice", "id": key, "text": text} | details
    if kind in (Kind.BLOCKS, Kind.PANEL):
        return {"type": "ui", "message_id": key} | details
    if kind == Kind.NOTICE:
        return {"type": "system", "id": key, "level": "warn", "text": text} | details
    if kind in PLAYERS_KINDS:
        line = {"type": "narrative", "id": key, "speaker": "player", "name": message.author, "text": text}
        return line | {"format": "plain"} | PLAYERS_KINDS[kind] | details
    text = name_user(text, user) if kind == Kind.OPENING else text
    return {**keeper_line(key, text), **KEEPERS_KINDS.get(kind, {}), **details}


def portrait(name: str | None) -> dict[str, str]:
    return {"portrait": reverse("portrait", args=[name.removeprefix("portraits/")])} if name else {}


def with_urls(items: list[dict[str, Any]], room_id: int, audience: Audience) -> list[dict[str, Any]]:
    """Replaces each item's `picture`, a stored file's name, with a `url` that says, signed, who may fetch it."""
    seats = audience and [Addressee(seat_id, "") for seat_id, _name in audience]
    shown = [dict(item) for item in items]
    for item in shown:
        if "picture" in item:
            token = Signer(salt=SALT).sign_object([room_id, item.pop("picture"), seats])
            item["url"] = reverse("fetch_picture", args=[room_id, token])
    return shown


def picture_for(viewer: Viewer, room_id: int, token: str) -> str | None:
    """The stored file's name, if the address is one of this room's and is for this viewer."""
    try:
        signed_room, name, audience = Signer(salt=SALT).unsign_object(token)
    except BadSignature:
        return None
    # An imported room's lines can name any file.
    is_picture = FILE_NAME.fullmatch(str(name))
    return str(name) if is_picture and signed_room == room_id and can_see(viewer, audience) else None


@dataclass(frozen=True)
class ShownHandout:
    title: str
    audience: Audience
    # As an item of the frame's `handouts`.
    encoded: str


def shown_handouts(room_id: int) -> list[ShownHandout]:
    handouts = []
    for message in Message.objects.standing().filter(room_id=room_id, kind__in=Message.HANDOUTS).with_turn_numbers():
        frame = cast(Narrative, frame_of(message, user=""))
        item = {"id": frame["id"], "title": frame["handout"], "text": frame["text"], "pictures": frame["pictures"]}
        encoded = encode({**item, **to_field(message.audience)})
        handouts.append(ShownHandout(frame["handout"], message.audience, encoded))
    return handouts


@dataclass(frozen=True)
class Event:
    seq: int
    change: Literal["posted", "edited", "removed", "turn_ended"]
    # The message's kind, or the turn's.
    kind: str
    audience: Audience
    key: str = ""
    turn: int | None = None
    frame: StoredFrame | None = None

    @property
    def is_end(self) -> bool:
        return self.change == "turn_ended"


def event_of(message: Message, user: str, after: int = 0) -> Event:
    """What someone who has all the events up to `after` needs to know of the message."""
    facts = message.kind, message.audience, message.key, message.turn.number if message.turn else None
    if message.is_removed:
        return Event(message.changed_seq, "removed", *facts)
    if message.seq > after:
        return Event(message.seq, "posted", *facts, frame_of(message, user, seq=message.seq))
    edited = frame_of(message, user, seq=message.changed_seq, place=message.seq)
    return Event(message.changed_seq, "edited", *facts, edited)


def events_of(messages: Iterable[Message], ended: Iterable[Turn], user: str, after: int = 0) -> list[Event]:
    events = [event_of(message, user, after) for message in messages]
    events += [Event(turn.ended_seq or 0, "turn_ended", turn.kind, turn.audience, turn=turn.number) for turn in ended]
    return sorted(events, key=lambda event: event.seq)


def events_since(room_id: int, after: int, user: str, limit: int) -> list[Event] | None:
    """None if there are more than `limit`."""
    changed = Message.objects.filter(room_id=room_id, changed_seq__gt=after).with_turn_numbers()
    if len(messages := list(changed.order_by("changed_seq", "seq")[: limit + 1])) > limit:
        return None
    ended = Turn.objects.filter(room_id=room_id, ended_seq__gt=after).only("number", "kind", "audience", "ended_seq")
    return events_of(messages, ended, user, after)


def kinds_sent(*, blocks: bool, panels: bool = False) -> set[str]:
    optional = {Kind.BLOCKS: blocks, Kind.PANEL: panels}
    return {kind for kind in Kind if optional.get(kind, kind not in Message.UNSENT)}


def frames_for(viewer: Viewer, events: Iterable[Event], kinds: set[str]) -> Iterator[StoredFrame | Retract]:
    """Of the messages of those kinds that this viewer may see. Messages that went together go in one frame."""
    seen = (event for event in events if not event.is_end and event.kind in kinds and can_see(viewer, event.audience))
    for (seq, change), group in groupby(seen, lambda event: (event.seq, event.change)):
        if change == "removed":
            removed = list(group)
            turns = sorted({event.turn for event in removed if event.turn}, reverse=True)
            yield Retract(type="retract", ids=[event.key for event in removed], turns=turns, seq=seq)
        else:
            yield from (event.frame for event in group if event.frame)
