"""All that play changes in a room, as one plain value.

To add a part, give `World` a field made with `part`, and a method for each change. A turn calls that with
`PendingTurn.edit_with`.
"""

import json
from dataclasses import dataclass, replace
from typing import Any, Self, cast

from django.utils.translation import gettext as _
from pydantic import JsonValue
from typing_extensions import TypedDict

from cards.values.declarations import Declaration
from cards.values.numbers import is_number
from cards.values.tree import Tree
from hooks.api.host import CREATURE_PREFIX
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.paths import INVENTORY, Path, Write
from rooms.game.alarms import Alarms
from rooms.game.audience import Audience
from rooms.game.exposure import CardTree
from rooms.game.facts import PinnedFacts
from rooms.game.inventory import Inventories, is_item
from rooms.game.journal import Journal
from rooms.game.parts import part
from rooms.game.sidebar import Sidebar, with_region
from rooms.game.variables import DeclarationIndex, DeclaredValues, without

MAX_VARIABLES = 2_000
# The id or alias of the value that tells how hurt a creature is.
HEALTH = "hp"


class StoredCreature(TypedDict):
    name: str
    # Whether players know of it.
    seen: bool
    most_health: float


@dataclass
class World(DeclaredValues, CardTree, PinnedFacts, Journal, Inventories, Alarms):
    """A name can mean a variable, a value on a sheet or a place in the card tree. These methods decide which."""

    # Which modules and prepared characters are in play: see `rooms.models.room.InChapter`.
    chapter: int = part(int, traced=False)
    # The room's variables that only an earlier chapter declared. Pages and prompts leave them out.
    retired: list[str] = part(list, traced=False)
    # By id. Their numbers are in `sheets`.
    creatures: dict[str, StoredCreature] = part(dict, records=True)
    # The calls that wait for players' dice: see `rooms.game.asks`.
    asks: dict[str, Any] = part(dict, records=True)
    sidebar: Sidebar = part(dict, traced=False)
    lore_timers: dict[str, Any] = part(dict, traced=False)
    chat_variables: dict[str, Any] = part(dict, traced=False)
    # Which templates' texts have stayed the same, and can stand in the part of the prompt that providers cache.
    lore_memory: dict[str, Any] = part(dict, undone=False, traced=False)
    # What the latest turn changed, as {"of": a character's id or None, "path": […]}.
    last_changes: list[dict[str, Any]] = part(list, traced=False)
    # Why writes of the model's were skipped in its latest turn. Its next turn is told.
    skipped_writes: list[str] = part(list, traced=False)
    # By its key, the first turn that reads each sealed section that has been revealed.
    revealed: dict[str, int] = part(dict)
    # What the last record booked.
    last_booked: list[str] = part(list, traced=False)
    # Topics to keep out of the story: the table's list, and those that came with an X-card.
    limits: list[str] = part(list, undone=False, traced=False)
    avoided: list[str] = part(list, undone=False, traced=False)
    # How many turns the AI Keeper had played when the X-card was last used.
    x_card_after: int | None = part(lambda: None, undone=False, traced=False)

    def copy(self) -> Self:
        return replace(self, values=self.values.copy(), tree=self.tree.copy())

    def tree_of(self, of: str | None) -> Tree:
        return self.tree if of is None else Tree.load(self.sheet(of)["tree"], {})

    def has(self, path: Path, of: str | None = None) -> bool:
        return bool(self.declared(path, of)) or self.tree_of(of).has(path)

    def read(self, path: Path, of: str | None = None) -> JsonValue:
        """The value at a variable's name or a path in the tree. None if there is none."""
        if of and is_item(path):
            return self.inventory.get(of, {}).get(path[1], 0)
        if declaration := self.declared(path, of):
            return cast(JsonValue, self.value_of(declaration, of))
        tree = self.tree_of(of)
        return tree.get(path) if tree.has(path) else None

    def typed(self, path: Path, value: JsonValue, of: str | None = None) -> JsonValue:
        """Text that is bound for a tree is read as JSON where it can be. A module variable casts it for itself."""
        return value if self.declared(path, of) else as_json(value)

    def aimed(self, write: Write) -> Write:
        """A patch "adds" the member /tide to the root. Where tide is a module variable, that sets it."""
        path = (*write.path, str(write.key))
        if write.op == "insert" and write.key is not None and self.declared(path, write.of):
            return replace(write, op="set", path=path, key=None)
        return write

    def target_of(self, write: Write) -> Declaration | None:
        write = self.aimed(write)
        return self.declared(write.path, write.of) or (self.declared(write.to, write.of) if write.to else None)

    def write(self, write: Write) -> None:
        """Makes the write, or refuses and changes nothing."""
        write = self.aimed(write)
        if write.of and not self.may_have_sheet(write.of):
            raise Refusal(_("This room no longer has that creature."))
        if write.of and INVENTORY in write.path[:1]:
            if write.op != "add" or not is_item(write.path) or write.of in self.creatures:
                raise Refusal(_("Only a player's character has an inventory, and its counts can only be added to."))
            self.change_item(write.of, self.item_called(write.of, write.path[1]), write.value)
        elif declaration := self.target_of(write):
            if write.op not in ("set", "add"):
                refusal = _("%(name)s is a module variable, so it can only be set or added to.")
                raise Refusal(refusal, name=declaration.id)
            old = self.value_of(declaration, write.of)
            new = declaration.added(old, write.value) if write.op == "add" else write.value
            self.set_value(declaration, new, write.of)
        elif write.of is None:
            self.write_to_tree(write)
        else:
            tree = self.tree_of(write.of)
            tree.apply(write)
            self.set_free_values(write.of, tree.data)
        if write.of in self.creatures:
            self.note_health(write.of)

    def show_panel(self, region_id: str | None, script: str, blocks: list[Any], audience: Audience) -> None:
        self.sidebar = with_region(self.sidebar, region_id, script, blocks, audience)

    def reveal(self, keys: list[str], turn: int) -> None:
        self.revealed = dict.fromkeys(keys, turn) | self.revealed

    def close_to_record(self, places: list[list[str]]) -> None:
        """Each change has one owner, so the next narration's record may not change these places again."""
        self.closed = [*self.closed, *(place for place in places if place not in self.closed)]

    def open_to_record(self, places: list[list[str]]) -> None:
        self.closed = [place for place in self.closed if place not in places]

    def may_have_sheet(self, of: str) -> bool:
        return of in self.creatures or not of.startswith(CREATURE_PREFIX)

    def health_of(self, of: str) -> float | None:
        health = self.read((self.sheet_key(HEALTH, of),), of)
        return health if is_number(health) else None

    def note_health(self, of: str) -> None:
        if (health := self.health_of(of) or 0) > self.creatures[of]["most_health"]:
            self.creatures = self.creatures | {of: {**self.creatures[of], "most_health": health}}

    def declare(self, declaration: Declaration, script: str = "") -> None:
        """A variable that is declared again keeps its values, as far as the new declaration allows."""
        name, earlier = declaration.id, self.declarations.get(declaration.id)
        if not earlier and len(self.declarations) >= MAX_VARIABLES:
            raise Refusal(_("A room holds at most %(count)d module variables."), count=MAX_VARIABLES)
        if not earlier and declaration.per == "room" and self.tree.has((name,)):
            notice = _(
                "The card tree holds “%(name)s” too. The name now means the variable, and “mvu.%(name)s” the other."
            )
            self.notify(notice, name=name)
        self.declarations = DeclarationIndex(self.declarations | {name: declaration})
        self.retired = [other for other in self.retired if other != name]
        if earlier:
            self.hide_lost_names(earlier)
        value = self.values.get(name, declaration.initial)
        if declaration.per == "room":
            self.values[name] = self.refitted(declaration, value)
        else:
            self.values[name] = declaration.initial
            if earlier and earlier.per == "room":
                self.note_refit(name, value, declaration.initial)
        self.declared_by = {key: by for key, by in (self.declared_by | {name: script}).items() if by}
        for owner in list(self.sheets) if declaration.per == "character" else ():
            self.fit_sheet(declaration, owner)

    def forget(self, name: str) -> None:
        declaration, self.declarations = self.declarations[name], DeclarationIndex(without(self.declarations, name))
        self.values, self.declared_by = without(self.values, name), without(self.declared_by, name)
        self.sheets = {of: sheet | {"values": without(sheet["values"], name)} for of, sheet in self.sheets.items()}
        self.hide_lost_names(declaration)

    def hide_lost_names(self, earlier: Declaration) -> None:
        """A write that is still on its way to a secret variable would land in the tree, so that place is hidden."""
        if earlier.visibility == "keeper" and earlier.per == "room":
            for name in (earlier.id, *earlier.aliases):
                if not self.declared((name,)):
                    self.set_rule(name.split("."), shown=False)


def as_json(value: JsonValue) -> JsonValue:
    """Text is read as JSON where it can be."""
    if not isinstance(value, str):
        return value
    try:
        return clean_value(json.loads(value))
    except (ValueError, RecursionError, Refusal):
        return value
