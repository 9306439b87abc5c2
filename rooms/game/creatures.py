"""Creatures: characters without a seat. Their numbers are on sheets, like anyone's, and players never see them."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from django.utils.translation import gettext as _

from cards.schema import CardData
from hooks.api.host import creature_id
from hooks.base.errors import OverLimit, Refusal
from hooks.base.limits import MAX_CREATURE_NAME, MAX_CREATURES
from hooks.base.text import fold, fold_name
from rooms.game.people import find_person
from rooms.game.sheets import Entry, fill_sheet, read_entries
from rooms.game.variables import without
from rooms.game.world import StoredCreature, World


def add_creature(world: World, name: str, entries: Sequence[Entry]) -> None:
    """A value that does not fit is left out, with a notice."""
    if not 0 < len(name) <= MAX_CREATURE_NAME:
        raise Refusal(_("A name must have from 1 to %(limit)d characters."), limit=MAX_CREATURE_NAME)
    if (of := creature_id(name)) in world.creatures:
        raise Refusal(_("There is a creature called “%(name)s” already."), name=name)
    require_space(world, 1)
    fresh = {of: StoredCreature(name=name, seen=False, most_health=0)}
    world.creatures, world.sheets = world.creatures | fresh, without(world.sheets, of)
    world.notices += tuple(f"{name}, {problem}" for problem in fill_sheet(world, of, entries))
    # What it had while its sheet was half filled does not count.
    world.creatures = world.creatures | fresh
    world.note_health(of)


def drop_creature(world: World, of: str) -> None:
    world.creatures, world.sheets = without(world.creatures, of), without(world.sheets, of)


def show_creature(world: World, of: str) -> None:
    """Players learn its name, and how it looks."""
    if creature := world.creatures.get(of):
        world.creatures = world.creatures | {of: {**creature, "seen": True}}


def require_space(world: World, count: int) -> None:
    if len(world.creatures) + count > MAX_CREATURES:
        raise OverLimit(_("A room holds at most %(limit)d creatures. Remove some first."), limit=MAX_CREATURES)


def new_names(world: World, name: str, count: int, characters: Sequence[str]) -> list[str]:
    """Several, or a namesake, are numbered on from the highest so far. creatures.js has the same rule."""
    if count < 1:
        raise Refusal(_("A count must be a whole number from 1 to %(limit)d."), limit=MAX_CREATURES)
    require_space(world, count)
    name = " ".join(name.split())
    taken = [*characters, *(creature["name"] for creature in world.creatures.values())]
    pattern = re.compile(rf"{re.escape(fold(name))}(?: ([0-9]{{1,9}}))?")
    last = max((int(match[1] or 1) for other in taken if (match := pattern.fullmatch(fold(other)))), default=0)
    return [f"{name} {last + step}" for step in range(1, count + 1)] if name and (last or count > 1) else [name]


def read_statistics(name: str, typed: str, cards: Sequence[CardData], *, may_unseal: bool = True) -> list[Entry]:
    """As `.st` reads them or, if none are typed, from the one stat block whose name is or holds these words.

    It names no other block, since a name may be sealed.
    """
    printed = (block for card in cards if card.notes for block in card.notes.creatures)
    blocks = {fold_name(block.name): block for block in printed if may_unseal or not block.sealed}
    words = fold_name(name)
    fitting = [words] if words in blocks else [other for other in blocks if f" {words} " in f" {other} "]
    if typed.strip() or len(fitting) != 1:
        return read_entries(typed)
    return [Entry(key, "set", value) for key, value in blocks[fitting[0]].values.items()]


def creature_names(world: World) -> dict[str, list[str]]:
    return {of: [creature["name"]] for of, creature in world.creatures.items()}


def find_creature(world: World, name: str) -> str:
    """Gives its id."""
    if not world.creatures:
        raise Refusal(_("There are no creatures."))
    return find_person(name, creature_names(world))


def values_of(world: World, of: str) -> dict[str, Any]:
    """Only those that were given or have changed."""
    stored, declared = world.stored_values(of), world.declarations
    return {name: value for name, value in stored.items() if not (name in declared and declared[name].internal)}


def labels_of(world: World, of: str, locale: str) -> dict[str, str]:
    """What each of `values_of` is called in that language. A weapon's name ends in an English word."""
    declared = {name: world.declared((name,), of) for name in values_of(world, of)}
    return {name: one.label_in(locale) if one else name.removesuffix(" attack") for name, one in declared.items()}


def state_of(world: World, of: str) -> Literal["unhurt", "hurt", "down"]:
    if (health := world.health_of(of)) is None or health >= world.creatures[of]["most_health"]:
        return "unhurt"
    return "hurt" if health > 0 else "down"


def creatures_for(world: World, *, is_keeper: bool) -> list[dict[str, Any]]:
    """Decides what a seat is shown of them. Players get the name and the look of those that they have seen."""
    return [
        {"id": of, "name": creature["name"], "state": state_of(world, of)}
        | ({"values": values_of(world, of), "hidden": not creature["seen"]} if is_keeper else {})
        for of, creature in world.creatures.items()
        if is_keeper or creature["seen"]
    ]
