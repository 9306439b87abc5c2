"""Moving a room to another server, and branching it. Each makes a new room whole, or makes nothing."""

# The shapes below are tables for pydantic, and no code uses them as classes.
# ruff: noqa: UP013

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import cache
from itertools import chain
from typing import IO, Annotated, Any, Literal, Self, get_type_hints

import pydantic
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, transaction
from django.db.models import Model
from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BeforeValidator, Field, JsonValue, PositiveInt, TypeAdapter
from pydantic_core import to_json
from typing_extensions import TypedDict

from cards.formats.dialects import MAX_ENTRIES
from cards.models import Card
from cards.schema import CardData
from cards.values.nodes import Shape
from hooks.api.effects import Block
from hooks.base.errors import OverLimit, Refusal
from hooks.base.faults import describe_faults
from hooks.base.json_data import measure
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.storage import FILE_NAME, GRACE, ORIGINALS, store_file
from hooks.models import Skill
from hooks.skills.files import check_slug
from hooks.skills.library import sync_folders
from rooms.actions.cards import MAX_CARDS
from rooms.actions.characters import MAX_CHARACTERS, read_description
from rooms.actions.rooms import require_staff
from rooms.actions.seats import MAX_SEATS
from rooms.actions.turns import seal_again, take_back_turns
from rooms.game.asks import Hold
from rooms.game.audience import Addressee
from rooms.game.people import read_name
from rooms.game.world import MAX_VARIABLES, World
from rooms.models import Character, ImportedCard, Message, Room, RoomState, Seat, Turn
from rooms.store.changes import lock_room
from rooms.store.database import in_database_queue
from rooms.store.exports import RoomRows, columns_of, dump_room, read_export, write_export
from rooms.store.kept import load_world, outdate, read_room
from rooms.store.members import Member, new_key, require_account
from rooms.store.table import table_state, values_state
from rooms.store.throttle import import_slot
from rooms.story.frames import frame_of
from rooms.turn.declarations import update_rules

# What reading a malformed document can raise. pydantic's and JSON's errors are ValueErrors.
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError, ValidationError)
BATCH_ROWS = 50


def export_room(keeper: Member) -> HttpResponse:
    require_account(keeper)
    with import_slot(keeper):
        content = write_export(read_room(keeper.room.pk, dump_room))
    headers = {"Content-Disposition": f'attachment; filename="room-{keeper.room.pk}.zip"'}
    return HttpResponse(content, "application/zip", headers=headers)


def import_room(account: User, file: IO[bytes]) -> "RoomCopy":
    """Its seats keep their names and private lines, and need new links."""
    require_staff(account)
    sync_folders()
    try:
        with import_slot():
            document, files = read_export(file.read())
            check_room(rows := RoomRows(document), files)
            for name, content in files.items():
                store_file(name.partition("/")[0], content)
            return RoomCopy(rows, account).store()
    except (*MALFORMED, IntegrityError, DataError) as error:
        cause = describe_faults(error) if isinstance(error, pydantic.ValidationError) else repr(error)
        raise Refusal(_("This export is damaged: %(cause).300s"), cause=cause) from error


def branch_room(keeper: Member, turn: int) -> "RoomCopy":
    """A copy with the turns after that one taken back. 0 is the start of the story."""
    require_account(keeper)
    assert keeper.account
    with import_slot(keeper):
        rows = RoomRows(json.loads(to_json(read_room(keeper.room.pk, dump_room))))
        if turn and not any(one.number == turn and one.status == Turn.Status.DONE for one in rows.turns):
            raise Refusal(_("This room has no finished turn %(turn)d."), turn=turn)
        suffix = _(" (from turn %(turn)d)") % {"turn": turn}
        rows.room.name = rows.room.name[: Room.MAX_NAME - len(suffix)] + suffix
        for field in Room._meta.fields:
            if field.is_relation:
                setattr(rows.room, field.attname, getattr(keeper.room, field.attname))
        return RoomCopy(rows, keeper.account).store(taken_back=[one for one in rows.turns[::-1] if one.number > turn])


def discard_unfinished_copies() -> None:
    """Those of a server that was killed."""
    Room.objects.filter(is_whole=False, created_at__lt=timezone.now() - GRACE).delete()


class RoomCopy:
    """A new room in the making, from unsaved rows."""

    def __init__(self, rows: RoomRows, account: User) -> None:
        self.rows, self.room, self.account = rows, rows.room, account
        self.warnings: list[str] = []

    def store(self, taken_back: Sequence[Turn] = ()) -> Self:
        """A long story is stored in batches, since on SQLite each transaction holds up every room."""
        room = self.room
        self.store_all_but_story()
        try:
            for batch in chain(batches(self.rows.turns), batches(self.rows.messages)):
                in_database_queue(self.store_rows, batch)
            outdate(Room.objects.filter(pk=room.pk))
            for batch in batches(taken_back):
                in_database_queue(self.take_back, batch)
            self.warnings = list(dict.fromkeys([*self.warnings, *update_rules(room.pk)]))
            # Whatever cannot be shown to the table is found now, while the room can still be deleted.
            read_room(room.pk, lambda kept: (table_state(kept), values_state(kept, kept.seats), kept.handouts))
        except Exception:
            room.delete()
            raise
        with lock_room(room.pk) as change:
            change.save_room(is_whole=True)
        return self

    @transaction.atomic
    def store_all_but_story(self) -> None:
        rows, room = self.rows, self.room
        room.is_whole = False
        room.save()
        room.keepers.add(self.account)
        for seat in rows.seats:
            seat.key_hash, seat.issued_by = Seat.UNLINKED + new_key(), self.account
        for turn in rows.turns:
            turn.status = Turn.Status.CANCELLED if turn.status in Turn.OPEN else turn.status
        for imported in rows.imports:
            imported.card = self.card_in_library(imported.card)
        for skill, script in rows.skills:
            script.enabled_skill = room.enabled_skills.create(skill=self.skill_in_library(skill))
        rows.state.summary = max(rows.summaries, key=lambda summary: summary.through, default=None)
        scripts = [*(script for _skill, script in rows.skills), *rows.card_scripts]
        for table in (rows.variables, rows.seats, rows.characters, rows.imports, scripts, rows.summaries, [rows.state]):
            if table:
                self.store_rows(table)

    def store_rows(self, rows: Sequence[Any]) -> None:
        for row in rows:
            row.room = self.room
        type(rows[0]).objects.bulk_create(rows)

    def take_back(self, turns: list[Turn]) -> None:
        with lock_room(self.room.pk) as change:
            self.warnings += take_back_turns(change, turns) + seal_again(change, turns[-1].number)

    def card_in_library(self, card: Card) -> Card:
        card.owner, card.digest = self.account, hashlib.sha256(card.content.encode()).hexdigest()
        if same := Card.objects.usable_by(self.account).filter(digest=card.digest).defer("content").first():
            return same
        card.save()
        return card

    def skill_in_library(self, skill: Skill) -> Skill:
        """A skill from a server's folder follows this server's version of it. Nothing in the library is replaced."""
        namesakes = list(Skill.objects.nearest_first(self.account).filter(slug__iexact=skill.slug))
        for other in namesakes:
            is_same = all(getattr(other, name) == getattr(skill, name) for name in columns_of(Skill))
            if is_same or (skill.folder_name and other.folder_name):
                return other
        if namesakes and namesakes[0].owner == self.account:
            warning = _("Your library has another skill “%(id)s”, so the room plays with that one.")
            self.warnings.append(warning % {"id": skill.slug})
            return namesakes[0]
        skill.owner, skill.slug, skill.folder_name = self.account, check_slug(skill.slug), ""
        skill.save()
        self.warnings.append(_("The skill “%(id)s” has been added to your library.") % {"id": skill.slug})
        return skill


def batches(rows: Sequence[Any]) -> Iterator[list[Any]]:
    return (list(rows[start : start + BATCH_ROWS]) for start in range(0, len(rows), BATCH_ROWS))


# A stranger's room is held to what play would have stored, so that nothing in it can break a page or a turn.
Values = dict[str, JsonValue]
Audience = list[Addressee] | None
Path = Annotated[list[str], Field(min_length=1)]
Number = Annotated[str, Field(pattern=r"^[0-9]{1,9}$")]
# An image is stored with its file in the place of its asset.
StoredBlock = Annotated[Block, BeforeValidator(lambda block: {**block, "asset": block.get("picture")})]
# See `rooms.game.undo`.
Patch = list[
    tuple[Literal["set"], Path, Any, Any]
    | tuple[Literal["remove"], Path, Any]
    | tuple[Literal["put"], Path, Any, int, list[Any]]
    | tuple[Literal["splice"], Path, int, list[Any], list[Any], int, list[str], list[str]]
]
EditedPlace = TypedDict("EditedPlace", {"after": int, "inside": dict[str, "EditedPlace"]}, total=False)
Picture = TypedDict("Picture", {"picture": str, "caption": str})
Face = TypedDict("Face", {"sides": int, "value": int, "kept": bool})
Region = TypedDict("Region", {"id": str | None, "script": str, "blocks": list[StoredBlock], "audience": Audience})
Sheet = TypedDict("Sheet", {"values": Values, "tree": Values})
Fact = TypedDict("Fact", {"text": str, "turn_number": int | None})
LastChange = TypedDict("LastChange", {"of": str | None, "path": list[str]})
TurnWarning = TypedDict("TurnWarning", {"script": str, "event": str, "message": str, "line": int | None}, total=False)
Prepared = TypedDict("Prepared", {"name": str, "description": str})
Claim = TypedDict("Claim", {"secrets": Values, "typed": Values, "prepared": Prepared}, total=False)
Report = TypedDict("Report", {"message": str, "warnings": list[str]}, total=False)
# What a message's frame leaves open, and what a line needs if it offers to take a change back.
Body = TypedDict("Body", {"blocks": list[StoredBlock], "pictures": list[Picture], "faces": list[Face]}, total=False)
TakeBack = TypedDict("TakeBack", {"owner": str, "changes": list[tuple[str, Path, JsonValue, JsonValue]]})

COLUMNS: dict[type[Model], dict[str, Any]] = {
    RoomState: {"tree": Values, "shape": Shape, "opening_patch": Patch, "declared_seats": list[int]},
    Character: {"claim": Claim},
    Turn: {"audience": Audience, "undo_patch": Patch, "warnings": list[TurnWarning]},
    Message: {"audience": Audience, "details": Body},
    ImportedCard: {"report": Report, "regexes_off": list[str]},
    Card: {"warnings": list[str]},
    Skill: {"descriptions": dict[str, str], "pictures": dict[str, str]},
}
# The parts of the world, with more said of those whose own types are loose.
PARTS = get_type_hints(World) | {
    "asks": dict[str, Hold],
    "exposure": list[tuple[list[str | None], bool]],
    "facts": dict[Number, Fact],
    "hand_edits": EditedPlace,
    "inventory": dict[str, dict[str, PositiveInt]],
    "last_changes": list[LastChange],
    "lore_memory": dict[str, list[int]],
    "lore_timers": dict[str, dict[str, int]],
    "sheets": dict[str, Sheet],
    "sidebar": dict[str, Annotated[list[Region], Field(min_length=1)]],
}
UNDONE_PARTS = World.part_names("undone")
adapter_for = cache(TypeAdapter)


def check_room(rows: RoomRows, files: Mapping[str, bytes]) -> None:
    """Raises a Refusal, or one of the errors of reading a malformed document."""
    cards, skills = [imported.card for imported in rows.imports], [skill for skill, _script in rows.skills]
    for row in (rows.state, *rows.characters, *rows.turns, *rows.messages, *rows.imports, *cards, *skills):
        for name, shape in COLUMNS[type(row)].items():
            require_shape(name, getattr(row, name), shape)
    check_limits(rows)
    check_world(rows)
    check_story(rows)
    portraits = [rows.state.portrait, *(one.portrait.name for one in rows.characters)]
    portraits += [card.portrait.name for card in cards]
    if not all(FILE_NAME.fullmatch(name) for name in portraits if name):
        raise ValueError("A portrait is not a stored picture.")
    if not all(card.original.name in files and card.original.name.startswith(f"{ORIGINALS}/") for card in cards):
        raise ValueError("The file of a card is missing.")


def require_shape(name: str, value: object, shape: Any) -> None:
    """The name stands in the error, as the key that holds the value."""
    adapter_for(dict[str, shape]).validate_json(to_json({name: value}), strict=True)


def require_shape_at(path: list[str], value: object) -> None:
    """For what undo would put in that place. Whatever stands beside it is missing here, which is no fault."""
    for key in reversed(path[1:]):
        value = {key: value}
    try:
        require_shape(path[0], value, PARTS[path[0]])
    except pydantic.ValidationError as error:
        if any(one["type"] not in ("missing", "too_short") or len(one["loc"]) > len(path) for one in error.errors()):
            raise


def check_limits(rows: RoomRows) -> None:
    require_at_most(MAX_SEATS, rows.seats, _("seats"))
    require_at_most(MAX_CHARACTERS, rows.characters, _("characters"))
    require_at_most(MAX_CARDS, rows.imports, _("cards"))
    require_at_most(MAX_VARIABLES, rows.variables, _("variables"))
    for imported in rows.imports:
        require_at_most(MAX_ENTRIES, CardData.model_validate_json(imported.card.content).entries, _("lore entries"))
    measure(rows.state.tree, MAX_TREE_SIZE)
    rows.room.name = read_name(rows.room.name, Room.MAX_NAME)
    for seat in rows.seats:
        seat.name = read_name(seat.name)
    for character in rows.characters:
        character.name, character.description = read_name(character.name), read_description(character.description)


def require_at_most(limit: int, items: Sized, what: object) -> None:
    if len(items) > limit:
        raise OverLimit(_("It holds more than %(limit)d %(what)s."), limit=limit, what=what)


def check_world(rows: RoomRows) -> None:
    world = load_world(rows.state, rows.variables)
    for name, value in world.parts().items():
        require_shape(name, value, PARTS[name])
    for patch in (rows.state.opening_patch, *(turn.undo_patch for turn in rows.turns)):
        for kind, path, *values in patch:
            if kind != "remove" and path[0] in UNDONE_PARTS:
                require_shape_at(path, values[2 if kind == "splice" else 0])
    for variable in rows.variables:
        variable.value = variable.declaration.coerce(variable.value)
    counters = [
        (rows.state.last_turn, [turn.number for turn in rows.turns]),
        (rows.state.last_event, [message.seq for message in rows.messages]),
        (world.last_number, [*(seat.number for seat in rows.seats), *(one.number for one in rows.characters)]),
        (world.last_number, [int(number) for number in world.facts]),
    ]
    if any(last < max(numbers, default=0) for last, numbers in counters):
        raise ValueError("A number would be given out twice.")


def check_story(rows: RoomRows) -> None:
    for message in rows.messages:
        message.room_id = 0
        frame_of(message, user="")
        if message.details.get("take_back"):
            require_shape("details", message.details, TakeBack)
        if message.kind == Message.Kind.PICK:
            adapter_for(dict[str, str]).validate_json(message.model_text)
    begun = {message.turn.number for message in rows.messages if message.turn and message.kind in Message.INPUTS}
    if any(turn.number not in begun for turn in rows.turns):
        raise ValueError("A turn has no input.")
