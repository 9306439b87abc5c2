"""What each character carries.

A count is changed by a `Write` to the character's path (INVENTORY, item). So the rules for the numbers on a sheet hold
for it too: each change has one owner, the record's needs a quote, and its player can take that back.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _
from typing_extensions import TypedDict

from hooks.base.errors import OverLimit, Refusal
from hooks.base.limits import MAX_ITEM_COUNT, MAX_ITEM_NAME, MAX_ITEMS
from hooks.base.paths import INVENTORY, Path
from hooks.base.text import fold, without_invisible
from rooms.game.parts import Parts, part

MAX_GIFTS_KEPT = 100


class Gift(TypedDict):
    # The last turn that had ended by then.
    after: int
    giver: str
    receiver: str
    item: str
    count: int


@dataclass
class Inventories(Parts):
    # By character id, the count of each item.
    inventory: dict[str, dict[str, int]] = part(dict)
    gifts: list[Gift] = part(list, undone=False, traced=False)

    def items_of(self, of: str) -> list[dict[str, Any]]:
        return [{"item": item, "count": count} for item, count in self.inventory.get(of, {}).items()]

    def inventory_text(self, of: str) -> str:
        return ", ".join(f"{item} × {count}" for item, count in self.inventory.get(of, {}).items())

    def item_called(self, of: str, name: str) -> str:
        """As the inventory spells it already, in the singular or the plural. inventory.js has the same rule."""
        name = " ".join(name.split())
        held, wanted = {fold(item): item for item in self.inventory.get(of, ())}, fold(name)
        forms = (wanted, f"{wanted}s", f"{wanted}es", wanted.removesuffix("s"), wanted.removesuffix("es"))
        return next((held[form] for form in forms if form in held), name)

    def change_item(self, of: str, item: str, count: object) -> None:
        held = self.inventory.get(of, {})
        if not without_invisible(item).strip() or len(item) > MAX_ITEM_NAME:
            raise Refusal(_("A name must have from 1 to %(limit)d characters."), limit=MAX_ITEM_NAME)
        if type(count) is not int or not count or (total := held.get(item, 0) + count) > MAX_ITEM_COUNT:
            raise Refusal(_("A count must be a whole number from 1 to %(limit)d."), limit=MAX_ITEM_COUNT)
        if total < 0:
            message = _("There are too few of “%(item)s”: the inventory holds %(count)d.")
            raise Refusal(message, item=item, count=total - count)
        if item not in held and len(held) >= MAX_ITEMS:
            raise OverLimit(_("An inventory holds at most %(limit)d kinds of item."), limit=MAX_ITEMS)
        self.inventory = self.inventory | {of: {name: left for name, left in (held | {item: total}).items() if left}}

    def give(self, gift: Gift) -> None:
        self.move_item(gift["giver"], gift["receiver"], gift["item"], gift["count"])
        self.gifts = [*self.gifts, gift][-MAX_GIFTS_KEPT:]

    def move_item(self, giver: str, receiver: str, item: str, count: int) -> None:
        self.change_item(receiver, self.item_called(receiver, item), count)
        self.change_item(giver, self.item_called(giver, item), -count)

    def move_at_most(self, giver: str, receiver: str, item: str, count: int) -> int:
        count = min(count, self.inventory.get(giver, {}).get(self.item_called(giver, item), 0))
        try:
            self.move_item(giver, receiver, item, count)
        except Refusal:
            return 0
        return count

    @contextmanager
    def before_gifts(self, turn: int | None) -> Iterator[None]:
        """For undoing that turn. What was handed over since goes back, and afterwards on again if it is still there."""
        before, returned = self.inventory, list[Gift]()
        for gift in reversed(later := [gift for gift in self.gifts if turn and gift["after"] >= turn]):
            count = self.move_at_most(gift["receiver"], gift["giver"], gift["item"], gift["count"])
            returned.insert(0, gift | {"count": count})
        ungiven = self.inventory
        yield
        if self.inventory == ungiven:
            self.inventory = before
            return
        self.gifts = [gift for gift in self.gifts if gift not in later]
        for gift in returned:
            # If the turn is played again, its record has to book the item again.
            self.closed = [place for place in self.closed if place != [gift["giver"], INVENTORY, gift["item"]]]
            count = self.move_at_most(gift["giver"], gift["receiver"], gift["item"], gift["count"])
            self.gifts.append(gift | {"count": count})
            if count < gift["count"]:
                self.notify(_("“%(item)s” had been handed over, and that is taken back too."), item=gift["item"])


def is_item(path: Path) -> bool:
    return len(path) == 2 and path[0] == INVENTORY
