"""The characters that seats play. A seat's own stays its own, and a prepared one goes back as it was prepared.

While a prepared one is played, `Character.claim` holds "secrets", the values that are kept off the sheet until the
player first acts; "typed", what the sheet held where the player has typed; and "prepared", the fields that an imported
card has replaced.
"""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import IO, Any, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue, PositiveInt, ValidationError

from cards.formats.reading import CHARACTER_EXTENSION
from cards.library import read_upload, store_portrait
from cards.prompt.character import MAX_DESCRIPTION_CHARACTERS, character_of
from cards.values.numbers import is_number
from hooks.base.errors import Refusal, require_unchanged
from hooks.base.faults import describe_faults
from hooks.base.json_data import clean_value
from hooks.base.paths import Write
from hooks.base.storage import discard_files, read_file
from hooks.base.text import clean_text, find_by_name
from rooms.actions import Answer, card_facts, sheets
from rooms.game.asks import calls_in
from rooms.game.people import KEEPERS_NAMES, MAX_NAME, looks_like, numbered, read_persons_name
from rooms.game.sheets import Entry, fill_sheet, write_entries
from rooms.game.variables import without
from rooms.game.world import World
from rooms.models import Character, Room, Seat
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import read_room
from rooms.store.members import Member, lock_as_keeper, require_member, seat_of
from rooms.store.throttle import import_slot
from rooms.story.values import sees

MAX_CHARACTERS = 400
SECRET = re.compile(
    r"secret|hidden|private|(?:true|real) (?:name|identity)|秘密|真[实實]|[隐隱][秘藏情]", re.IGNORECASE
)


def list_free(member: Member) -> list[Character]:
    require_member(member)
    return list(member.room.characters.free())


def claim_character(player: Member, name: str) -> Character:
    """A free one, or the seat's own."""
    with lock_room(player.room.pk) as change, change.editing_world() as world:
        seat = seat_of(change, player)
        everyone = list(change.room.characters.filter(Character.IN_PLAY))
        free = [one for one in everyone if not one.seat_id and (one.is_made_ahead or one.owner_number == seat.number)]
        # Ada may well claim "Ada" to get Ada Reed.
        namesakes = [one for one in everyone if one.name.casefold() == name.casefold() and one != seat.character]
        character = find_by_name(name, dict.fromkeys([*free, *namesakes]), str) or find_by_name(name, everyone, str)
        if not character:
            raise Refusal(_("There is no character “%(name).60s”. .pc lists those that are free."), name=name)
        if character not in free:
            raise Refusal(_("%(name)s is not free to claim."), name=character.name)
        return switch_character(change, world, seat, character)


def drop_character(member: Member) -> Answer:
    """From a claimed character, the seat goes back to its own. From an imported one, to its own name."""
    with lock_room(member.room.pk) as change, change.editing_world() as world:
        seat = seat_of(change, member)
        if (character := seat.character).is_made_ahead:
            character = switch_character(change, world, seat)
        elif character.is_imported:
            set_card(character, own_name(change, seat, besides=character), is_imported=False)
            save_character(world, character)
        else:
            raise Refusal(_("You have neither imported nor claimed a character."))
    return Answer(_("You now play %(name)s.") % {"name": character.name})


def make_character(
    keeper: Member, name: str, description: str = "", values: Mapping[str, JsonValue] | None = None
) -> Character:
    """For a player to claim."""
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        character = add_character(change, world, name, description)
        entries = [Entry(key, "set", value) for key, value in (values or {}).items()]
        write_entries(world, character.sheet_id, entries, by_keeper=True)
    return character


def edit_character(keeper: Member, character_id: int, seen: Mapping[str, str] | None = None, **edits: str) -> Character:
    """Takes a `name` or a `description`. `seen` holds those that were on screen."""
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        character = sheets.require_character(change, character_id)
        for field, text in (seen or {}).items():
            stored = getattr(character, field)
            require_unchanged(text.split(), stored.split(), _("The character has changed since you opened it."))
        if "name" in edits and (name := read_persons_name(edits["name"])) != character.name:
            require_free_name(change.room, name, besides=character)
            character.name = name
        if "description" in edits:
            character.description = read_description(edits["description"])
        save_character(world, character)
    return character


def delete_character(keeper: Member, character_id: int) -> None:
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        if (character := sheets.require_character(change, character_id)).seat_id:
            raise Refusal(_("%(name)s is being played already."), name=character.name)
        remove_character(world, character)


def export_character(member: Member) -> dict[str, Any]:
    """A V3 card, with only the values that the player sees."""
    character, world = read_room(member.room.pk, lambda kept: (seat_of(kept, member).character, kept.world))
    of, hidden = character.sheet_id, {one.id for one in world.declarations.values() if not sees("owner", one)}
    sheet = {name: value for name, value in world.stored_values(of).items() if name not in hidden}
    own = {"format": 1, "sheet": sheet, "inventory": world.inventory.get(of, {})}
    data: dict[str, Any] = {"name": character.name, "description": character.description}
    if character.portrait and (picture := read_file(str(character.portrait))):
        uri = f"data:image/webp;base64,{base64.b64encode(picture).decode()}"
        data["assets"] = [{"type": "icon", "name": "main", "ext": "webp", "uri": uri}]
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data | {"extensions": {CHARACTER_EXTENSION: own}}}


def import_character(member: Member, file: IO[bytes], filename: str) -> Answer:
    """Gives the seat's character a card's name, portrait and description. It keeps its id and its other numbers."""
    if not member.seat:
        raise Refusal(_("A character needs a seat. To install the card in the room, use .import <file> world."))
    require_member(member)
    with import_slot(member):
        _content, read = read_upload(file, filename)
    name, description, notes = character_of(read.card)
    name, warnings = read_persons_name(name[:MAX_NAME]), [*read.warnings, *notes]
    with lock_room(member.room.pk) as change, change.in_room_language(), change.editing_world() as world:
        character = seat_of(change, member).character
        if read.belongings is not None:
            character = bring_belongings(change, world, member, read.belongings)
        require_free_name(change.room, name, besides=character)
        if character.is_made_ahead and not character.is_imported:
            prepared = {"name": character.name, "description": character.description}
            character.claim = character.claim | {"prepared": prepared}
        set_card(character, name, description, store_portrait(read.portrait), is_imported=True)
        save_character(world, character)
    return Answer(_("You now play %(name)s.") % {"name": name}, [*warnings, *world.notices], card_facts(read.card))


class Belongings(BaseModel):
    """Players keep these files, so every later release must read this format."""

    format: Literal[1] = 1
    sheet: dict[str, JsonValue] = Field({}, max_length=1_000)
    inventory: dict[str, PositiveInt] = {}


def bring_belongings(change: RoomTransaction, world: World, member: Member, data: object) -> Character:
    """They go to the seat's own character, never to a prepared one, and only as far as the player could type them."""
    try:
        brought, seat = Belongings.model_validate(clean_value(data)), seat_of(change, member)
    except ValidationError as error:
        raise Refusal(_("The character's sheet cannot be read. %(why)s"), why=describe_faults(error)) from None
    character = switch_character(change, world, seat) if seat.character.is_made_ahead else seat.character
    before, of = world.copy(), character.sheet_id
    entries = [Entry(name, "set", value) for name, value in brought.sheet.items()]
    problems = fill_sheet(world, of, entries, by_keeper=member.is_keeper)
    world.notices += tuple(problems)
    for name, count in brought.inventory.items():
        if more := count - world.inventory.get(of, {}).get(item := world.item_called(of, name), 0):
            world.change_item(of, item, more)
    changes = [*sheets.describe_changes(before, world, of, change.room.locale, by_keeper=True)]
    changes += [f"{item} × {count}" for item, count in brought.inventory.items()]
    notice = _("%(name)s changed their sheet: %(changes).1000s") % {"name": seat.name, "changes": ", ".join(changes)}
    change.tell_keepers(notice, level="info")
    return character


def take_up(change: RoomTransaction, world: World, seat: Seat, character: Character) -> None:
    character.chapter = None
    character.seat, character.owner_number = seat, None if character.is_made_ahead else seat.number
    if character.is_made_ahead:
        values = world.stored_values(character.sheet_id)
        secrets = {name: value for name, value in values.items() if SECRET.search(name) and isinstance(value, str)}
        character.claim = {"secrets": secrets}
        for name in secrets:
            world.unset(name, character.sheet_id)
        with change.in_room_language():
            notice = _("%(player)s now plays %(name)s.") % {"player": seat.name, "name": character.name}
        change.tell_keepers(notice, level="info")
    save_character(world, character)


def reveal_secrets(change: RoomTransaction, character: Character) -> None:
    """For when its player acts. Otherwise they could claim each character in turn, and read them all."""
    if secrets := character.claim.get("secrets"):
        with change.editing_world() as world:
            fill_in(world, character, secrets)
        typed = {name: secrets.get(name, earlier) for name, earlier in character.claim.get("typed", {}).items()}
        character.claim = character.claim | {"secrets": {}, "typed": typed}
        character.save(update_fields=["claim"])


def switch_character(change: RoomTransaction, world: World, seat: Seat, other: Character | None = None) -> Character:
    """To the seat's own, unless another is given."""
    # Nobody would make the roll, so a player could slip out of a bad one.
    if any(call.roller_id == seat.character.sheet_id and call.stage != "done" for _hold, call in calls_in(world)):
        raise Refusal(_("Change characters once your roll is settled."))
    leave_character(change, world, seat)
    take_up(change, world, seat, character := other or own_character(change, seat, world.new_number()))
    return character


def leave_character(change: RoomTransaction, world: World, seat: Seat) -> None:
    character = seat.character
    character.seat = None
    theirs = restore_prepared(change, world, character) if character.is_made_ahead else {}
    has_things = character.sheet_id in world.sheets or world.inventory.get(character.sheet_id)
    if character.is_made_ahead or character.is_imported or character.description or has_things:
        character.save()
    else:
        character.delete()
    if theirs:
        (own := own_character(change, seat, world.new_number())).save()
        fill_in(world, own, theirs)


def restore_prepared(change: RoomTransaction, world: World, character: Character) -> dict[str, Any]:
    """Gives the values that the player added and the texts that they wrote. The character's own numbers stay."""
    claim, character.claim, values = character.claim, {}, world.stored_values(character.sheet_id)
    typed = claim.get("typed", {})
    theirs = {name: values[name] for name in typed if name in values}
    theirs = {name: value for name, value in theirs.items() if typed[name] is None or not is_number(value)}
    for name in theirs:
        world.unset(name, character.sheet_id)
    fill_in(world, character, claim.get("secrets", {}))
    fill_in(world, character, typed)
    if prepared := claim.get("prepared"):
        name = numbered(prepared["name"], taken_names(change.room, besides=character))
        set_card(character, name, prepared["description"], is_imported=False)
    return theirs


def fill_in(world: World, character: Character, values: dict[str, Any]) -> None:
    """Sets those that its sheet lacks, and can still hold."""
    for name, value in values.items():
        if value is not None and name not in world.stored_values(character.sheet_id):
            with suppress(Refusal):
                world.write(Write("set", (name,), value, of=character.sheet_id))


def own_character(change: RoomTransaction, seat: Seat, number: int) -> Character:
    """For a seat that plays none just now. If it has none of its own, it gets a new one with that number."""
    if own := change.room.characters.filter(owner_number=seat.number).last():
        return own
    return Character(room=change.room, number=number, owner_number=seat.number, name=own_name(change, seat))


def own_name(change: RoomTransaction, seat: Seat, besides: Character | None = None) -> str:
    return numbered(seat.name, taken_names(change.room, besides) | (set() if seat.is_keeper else KEEPERS_NAMES))


def add_character(change: RoomTransaction, world: World, name: str, description: str) -> Character:
    name = read_persons_name(name)
    # One of another chapter is in no list, so nobody could delete it to free its name.
    for namesake in change.room.characters.filter(name=name).exclude(Character.IN_PLAY):
        remove_character(world, namesake)
    require_free_name(change.room, name)
    if change.room.characters.count() >= MAX_CHARACTERS:
        raise Refusal(_("A room has at most %(count)d characters."), count=MAX_CHARACTERS)
    return change.room.characters.create(
        number=world.new_number(), name=name, description=read_description(description), is_made_ahead=True
    )


def save_character(world: World, character: Character) -> None:
    character.save()
    if character.seat_id:
        world.note_name(character.name)


def set_card(character: Character, name: str, description: str = "", portrait: str = "", *, is_imported: bool) -> None:
    """Sets what an imported card gives a character."""
    discard_files(character.portrait.name)
    character.name, character.description, character.portrait = name, description, portrait
    character.is_imported = is_imported


def remove_character(world: World, character: Character) -> None:
    world.sheets = without(world.sheets, character.sheet_id)
    world.inventory = without(world.inventory, character.sheet_id)
    discard_files(character.portrait.name)
    character.delete()


def read_description(text: str) -> str:
    if len(text) > MAX_DESCRIPTION_CHARACTERS:
        raise Refusal(_("A description may have at most %(limit)d characters."), limit=MAX_DESCRIPTION_CHARACTERS)
    return clean_text(text).strip()


def taken_names(room: Room, besides: Character | None = None) -> set[str]:
    others = room.characters.exclude(pk=besides.pk if besides else 0).values_list("name", "seat__name")
    return {name for names in others for name in names if name}


def require_free_name(room: Room, name: str, besides: Character | None = None) -> None:
    if looks_like(name, KEEPERS_NAMES):
        raise Refusal(_("“%(name)s” is the Keeper's name. Choose another."), name=name)
    if looks_like(name, taken_names(room, besides)):
        raise Refusal(_("Someone at this table is already called “%(name)s”."), name=name)
