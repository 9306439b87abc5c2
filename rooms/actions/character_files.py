"""A player's character as a file: any card gives it a name and a face, and one of ours its sheet and inventory too."""

import base64
from typing import IO, Any, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue, PositiveInt, ValidationError

from cards.formats.reading import CHARACTER_EXTENSION
from cards.library import read_upload, store_portrait
from cards.prompt.greeting import character_of
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value, describe_faults
from rooms.actions.answers import Answer, card_facts
from rooms.actions.characters import require_free_name, return_to_own, save_character, set_card
from rooms.actions.sheets import describe_changes
from rooms.game.people import MAX_NAME, read_persons_name
from rooms.game.sheets import Entry, fill_sheet
from rooms.game.world import World
from rooms.models import Character
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import read_room
from rooms.store.members import Member, require_member, seat_of
from rooms.store.throttle import import_slot
from rooms.story.values import sees


class Belongings(BaseModel):
    """Players keep these files, so every later release must read this format."""

    format: Literal[1] = 1
    sheet: dict[str, JsonValue] = Field({}, max_length=1_000)
    inventory: dict[str, PositiveInt] = {}


def export_character(member: Member) -> dict[str, Any]:
    """A V3 card, with only the values that the player sees."""
    character, world = read_room(member.room.pk, lambda kept: (seat_of(kept, member).character, kept.world))
    of, hidden = character.sheet_id, {one.id for one in world.declarations.values() if not sees("owner", one)}
    sheet = {name: value for name, value in world.stored_values(of).items() if name not in hidden}
    own = {"format": 1, "sheet": sheet, "inventory": world.inventory.get(of, {})}
    data: dict[str, Any] = {"name": character.name, "description": character.description}
    if character.portrait:
        with character.portrait.storage.open(character.portrait.name) as file:
            uri = f"data:image/webp;base64,{base64.b64encode(file.read()).decode()}"
        data["assets"] = [{"type": "icon", "name": "main", "ext": "webp", "uri": uri}]
    return {"spec": "chara_card_v3", "spec_version": "3.0", "data": data | {"extensions": {CHARACTER_EXTENSION: own}}}


def import_character(member: Member, file: IO[bytes], filename: str) -> Answer:
    """Gives the seat's character a card's name, portrait and description. It keeps its id and its other numbers."""
    if not member.seat:
        raise Refusal(_("A character needs a seat. To install the card in the room, use .import <file> world."))
    require_member(member)
    with import_slot(member):
        _content, read = read_upload(file, filename)
    half = character_of(read.card)
    name, warnings = read_persons_name(half.name[:MAX_NAME]), [*read.warnings, *half.stripped]
    with lock_room(member.room.pk) as change, change.editing_world() as world:
        character = seat_of(change, member).character
        if read.belongings is not None:
            character = bring_belongings(change, world, member, read.belongings)
        require_free_name(change.room, name, besides=character)
        if character.is_made_ahead and not character.is_imported:
            prepared = {"name": character.name, "description": character.description}
            character.claim = character.claim | {"prepared": prepared}
        set_card(character, name, half.description, store_portrait(read.portrait), is_imported=True)
        save_character(world, character)
    return Answer(_("You now play %(name)s.") % {"name": name}, [*warnings, *world.notices], card_facts(read.card))


def bring_belongings(change: RoomTransaction, world: World, member: Member, data: object) -> Character:
    """They go to the seat's own character, never to a prepared one, and only as far as the player could type them."""
    try:
        brought, seat = Belongings.model_validate(clean_value(data)), seat_of(change, member)
    except ValidationError as error:
        raise Refusal(_("The character's sheet cannot be read. %(why)s"), why=describe_faults(error)) from None
    character = return_to_own(change, world, seat) if seat.character.is_made_ahead else seat.character
    before, of = world.copy(), character.sheet_id
    entries = [Entry(name, "set", value) for name, value in brought.sheet.items()]
    problems = fill_sheet(world, of, entries, by_keeper=member.is_keeper)
    world.notices += tuple(problems)
    for name, count in brought.inventory.items():
        if more := count - world.inventory.get(of, {}).get(item := world.item_called(of, name), 0):
            world.change_item(of, item, more)
    changes = [*describe_changes(before, world, of, change.room.locale, by_keeper=True)]
    changes += [f"{item} × {count}" for item, count in brought.inventory.items()]
    notice = _("%(name)s changed their sheet: %(changes).1000s") % {"name": seat.name, "changes": ", ".join(changes)}
    change.tell_keepers(notice, level="info")
    return character
