"""Holds a stranger's export to what play would have stored, so that nothing in it can break a page or a turn."""

# The shapes below are tables for pydantic, and no code uses them as classes.
# ruff: noqa: UP013

from collections.abc import Collection, Sized
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

import pydantic
from django.db.models import Model
from django.utils.translation import gettext as _
from pydantic import BeforeValidator, Field, JsonValue, PositiveInt, TypeAdapter
from pydantic_core import to_json
from typing_extensions import TypedDict

from cards.formats.dialects import MAX_ENTRIES
from cards.models import Card
from cards.schema import CardData
from cards.values.nodes import Shape
from hooks.api.effects import Block
from hooks.base.errors import OverLimit
from hooks.base.json_data import cleaned, measure
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.storage import FILE_NAME, ORIGINALS
from hooks.models import Skill
from rooms.actions.cards import MAX_CARDS
from rooms.actions.characters import MAX_CHARACTERS, read_description
from rooms.actions.seats import MAX_SEATS
from rooms.game.asks import Hold
from rooms.game.audience import Addressee
from rooms.game.people import read_name
from rooms.game.world import MAX_VARIABLES, World
from rooms.models import Character, ImportedCard, Message, Room, RoomState, Turn
from rooms.store.exports import Document, RoomRows, columns_of
from rooms.store.kept import load_world
from rooms.store.throttle import giving_way
from rooms.story.frames import frame_of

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


def checked_rows(document: Document, files: Collection[str]) -> RoomRows:
    """Raises a Refusal, or one of the errors of reading a malformed document."""
    for name, table in document.items():
        document[name] = list(map(cleaned, giving_way(table))) if isinstance(table, list) else cleaned(table)
    rows = RoomRows(document)
    for row in giving_way(rows.all):
        check_columns(row)
    check_limits(rows)
    check_world(rows)
    check_story(rows)
    cards = [imported.card for imported in rows.imports]
    portraits = [rows.state.portrait, *(one.portrait.name for one in rows.characters)]
    portraits += [card.portrait.name for card in cards]
    if not all(FILE_NAME.fullmatch(name) for name in portraits if name):
        raise ValueError("A portrait is not a stored picture.")
    if not all(card.original.name in files and card.original.name.startswith(f"{ORIGINALS}/") for card in cards):
        raise ValueError("The file of a card is missing.")
    return rows


def check_columns(row: Model) -> None:
    unchecked, columns = [], columns_of(type(row))
    for field in row._meta.fields:
        if field.name in columns:
            setattr(row, field.name, field.to_python(getattr(row, field.name)))
        # Django takes an empty text or list for a value that is missing, which only a choice cannot be.
        if not (field.name in columns and (getattr(row, field.name) or field.choices)):
            unchecked.append(field.name)
    row.clean_fields(exclude=unchecked)
    for name, shape in COLUMNS.get(type(row), {}).items():
        require_shape(name, getattr(row, name), shape)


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
    for patch in giving_way([rows.state.opening_patch, *(turn.undo_patch for turn in rows.turns)]):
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
    for message in giving_way(rows.messages):
        message.room_id = 0
        frame_of(message, user="")
        if message.details.get("take_back"):
            require_shape("details", message.details, TakeBack)
        if message.kind == Message.Kind.PICK:
            adapter_for(dict[str, str]).validate_json(message.model_text)
    begun = {message.turn.number for message in rows.messages if message.turn and message.kind in Message.INPUTS}
    if any(turn.number not in begun for turn in rows.turns):
        raise ValueError("A turn has no input.")
