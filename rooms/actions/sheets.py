"""Reading and changing a character's sheet by hand."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from cards.declarations import fold
from hooks.errors import Refusal
from hooks.values import clean_value
from hooks.writes import Write
from rooms.errors import Forbidden, Stale
from rooms.game.alignment import same
from rooms.game.sheet_notation import Entry
from rooms.game.world import World
from rooms.models import Character
from rooms.store.changes import changing
from rooms.store.members import Member, require_keeper, require_member
from rooms.store.worlds import read_world
from rooms.story.values import Item, Values


def list_sheets(keeper: Member) -> list[tuple[Character, dict[str, Any]]]:
    """Those of players, free characters, and any keeper's seat that has one."""
    require_keeper(keeper)
    world = read_world(keeper.room.pk)
    return [
        (character, world.sheet_values(str(character.pk)))
        for character in keeper.room.characters.select_related("seat")
        if not (character.seat and character.seat.is_keeper) or str(character.pk) in world.sheets
    ]


def read_sheet(member: Member, character: Character) -> list[Item]:
    """As a `state` frame has it."""
    require_own(member, character)
    values = Values(read_world(member.room.pk), member.room.locale, character.name)
    return values.sheet(str(character.pk), "keeper" if member.is_keeper else "owner")


def write_sheet(
    member: Member, character: Character, entries: Sequence[Entry], seen: Mapping[str, Any] | None = None
) -> str:
    """All or nothing. `seen` holds values that were on screen. Gives what changed, and tells keepers of a player's."""
    with changing(member.room.pk) as change, change.editing_world() as world:
        require_own(member, character)
        current = world.sheet_values(of := str(character.pk))
        if not all(same(current.get(name), value) for name, value in (seen or {}).items()):
            raise Stale(_("The sheet has changed since you opened it."))
        changes = ", ".join(write_entries(world, of, entries, by_keeper=member.is_keeper))
        if not member.is_keeper:
            notice = _("%(name)s changed their sheet: %(changes).1000s") % {"name": character.name, "changes": changes}
            change.tell_keepers(notice, level="info")
    return changes


def require_own(member: Member, character: Character) -> None:
    require_member(member)
    characters = member.room.characters.filter(pk=character.pk)
    if not (characters if member.is_keeper else characters.filter(seat=member.seat)).exists():
        raise Forbidden(_("Only a keeper can do that."))


def write_entries(world: World, of: str, entries: Sequence[Entry], *, by_keeper: bool) -> list[str]:
    """Maximums go first, so that "hp=12 hp_max=12" is not held at the old one."""
    maximums = {declared.maximum_from for declared in world.declarations.values()}

    def is_maximum(entry: Entry) -> bool:
        return bool((declared := world.declared((entry.name,), of)) and declared.id in maximums)

    return [write_entry(world, of, entry, by_keeper) for entry in sorted(entries, key=is_maximum, reverse=True)]


def write_entry(world: World, of: str, entry: Entry, by_keeper: bool) -> str:
    declared = world.declared((entry.name,), of)
    if declared and not by_keeper and (declared.writers == "hooks" or declared.visibility == "keeper"):
        raise Forbidden(_("Only the rules or a keeper can change %(name)s.") % {"name": entry.name})
    free_names = {fold(name): name for name in world.sheet(of)["tree"]}
    name = declared.id if declared else free_names.get(fold(entry.name), entry.name)
    before = world.read((name,), of)
    if entry.op == "add" and before is None:
        raise Refusal(_("The sheet has no “%(name)s” to add to. Set it first, as in %(name)s=10.") % {"name": name})
    world.write(Write(entry.op, (name,), clean_value(entry.value), of=of))
    values = [json.dumps(value, ensure_ascii=False) for value in (before, world.read((name,), of)) if value is not None]
    return f"{name} {' → '.join(values)}"
