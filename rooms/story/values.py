"""Decides which variables, leaves and sheet values each seat gets. Nothing else does."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from cards.macros.syntax import name_user
from cards.values.declarations import VISIBILITIES, Declaration
from hooks.base.paths import Path
from rooms.game.exposure import ExposureIndex
from rooms.game.world import World

Item = dict[str, Any]

# Of the leaves in one frame. A published card's largest tree takes a twentieth of it.
MAX_LEAF_CHARACTERS = 1_000_000
MAX_SHEET_CHARACTERS = 250_000
LEAF_OVERHEAD = 70


class Leaves(NamedTuple):
    items: list[tuple[Path, Any]]
    # Whether more follow.
    omitted: bool


def within_limit(leaves: Iterable[tuple[Path, Any]], limit: int = MAX_LEAF_CHARACTERS) -> Leaves:
    kept, size = list[tuple[Path, Any]](), 0
    for path, value in leaves:
        # A frame spells the path three times.
        size += LEAF_OVERHEAD + 3 * sum(len(key) + 2 for key in path) + len(as_text(value))
        if size > limit:
            return Leaves(kept, omitted=True)
        kept.append((path, value))
    return Leaves(kept, omitted=False)


class Values:
    """Writes a world's values as the items of a `state` frame. Only `for_keepers` reads the card tree."""

    def __init__(self, world: World, locale: str, user: str) -> None:
        self.world, self.locale, self.user = world, locale, user
        self.changes = {(change["of"], tuple(change["path"])) for change in world.last_changes}

    def for_players(self, leaves: Iterable[tuple[Path, Any]]) -> list[Item]:
        return [*self.variables("player"), *(self.leaf(path, value) for path, value in leaves)]

    def for_keepers(self, leaves: Iterable[tuple[Path, Any]]) -> list[Item]:
        rules = ExposureIndex(self.world.exposure)
        marked = (self.leaf(path, value) | flags(hidden=not rules.shows(path, value)) for path, value in leaves)
        return [*self.variables("keeper"), *marked]

    def variables(self, sight: str, of: str | None = None) -> Iterator[Item]:
        """The room's or a character's, for someone who sees as a "player", their "owner" or a "keeper" does."""
        per = "room" if of is None else "character"
        declarations = (one for one in self.world.declarations.values() if one.id not in self.world.retired)
        return (self.variable(item, sight, of) for item in declarations if item.per == per and sees(sight, item))

    def for_party(self, sight: str, of: str) -> list[Item]:
        """On a blank sheet, a formula's 0 would read as a character who is down."""
        items, declarations = self.variables(sight, of), self.world.declarations
        if self.world.stored_values(of):
            return list(items)
        return [item for item in items if item["value"] or not declarations[item["id"]].formula]

    def sheet(self, of: str, sight: str) -> Iterator[Item]:
        for item in self.variables(sight, of):
            yield item | self.sheet_fields(self.world.declarations[item["id"]], sight)
        for path, value in within_limit(self.world.tree_of(of).leaves(), MAX_SHEET_CHARACTERS).items:
            yield self.leaf(path, value, of) | {"id": ".".join(path)} | flags(editable=len(path) == 1)

    def sheet_sources(self, of: str) -> tuple[object, ...]:
        """While these stay equal, so does the sheet. JSON tells 1 from true, which == does not."""
        world = self.world
        maximums = [world.values.get(item.maximum_from) for item in world.declarations.values() if item.maximum_from]
        # A rule skill notes each roll in an internal value, which no sheet shows.
        internal = {name for name, declared in world.declarations.items() if declared.internal}
        changes = sorted(path for owner, path in self.changes if owner == of and ".".join(path) not in internal)
        sheet = world.sheet_for_scripts(of)
        values = {name: value for name, value in sheet["values"].items() if name not in internal}
        return world.declarations, self.locale, self.user, json.dumps([of, values, sheet["tree"], maximums, changes])

    def sheet_fields(self, declared: Declaration, sight: str) -> Item:
        is_editable = sight == "keeper" or declared.writers == "all"
        group = declared.group_in(self.locale)
        # The command stands in the story, so it names the value in the room's language where that works too.
        label, (command, _space, name) = declared.label_in(self.locale), declared.roll.rpartition(" ")
        roll = f"{command} {label}" if name == declared.id and label in declared.aliases else declared.roll
        return flags(editable=is_editable, group=group, roll=roll, aliases=declared.aliases)

    def variable(self, declared: Declaration, sight: str, of: str | None) -> Item:
        world = self.world
        item = {"id": declared.id, "label": declared.label_in(self.locale), "kind": declared.kind}
        holder = world.declarations.get(declared.maximum_from)
        maximum = None if holder and not sees(sight, holder) else world.maximum_of(declared, of)
        bounds = {name: bound for name, bound in (("min", declared.minimum), ("max", maximum)) if bound is not None}
        is_changed = (of, (declared.id,)) in self.changes
        extras = flags(options=declared.options, hidden=declared.visibility == "keeper", changed=is_changed)
        return item | {"value": world.value_of(declared, of)} | bounds | extras

    def leaf(self, path: Path, value: Any, of: str | None = None) -> Item:
        if isinstance(value, bool | int | float):
            kind = "bool" if isinstance(value, bool) else "number"
        else:
            kind, value = "text", name_user(as_text(value), self.user)
        keys = [name_user(key, self.user) for key in path]
        is_changed = any((of, path[:end]) in self.changes for end in range(1, len(path) + 1))
        item = {"id": f"mvu.{'.'.join(path)}", "label": ".".join(keys), "kind": kind, "value": value, "path": keys}
        return item | flags(changed=is_changed)


def sees(sight: str, declared: Declaration) -> bool:
    return not declared.internal and VISIBILITIES.index(sight) <= VISIBILITIES.index(declared.visibility)


def flags(**fields: object) -> Item:
    """A frame leaves out what is false or empty."""
    return {name: value for name, value in fields.items() if value}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
