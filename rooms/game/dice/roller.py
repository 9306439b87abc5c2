"""Throws the dice of a parsed expression and does its arithmetic."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from hooks.api.effects import Face
from hooks.base.errors import OverLimit
from rooms.game.dice.notation import Brackets, Dice, Modifier, Node, Number, Operation, Set

MAX_DICE = 500

OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}

# Picks what a die shows from all that it can show.
Draw = Callable[[range], int]


@dataclass(eq=False)
class Result:
    """What a die, a number or an operation came to."""

    value: float = 0
    # Zero for anything but a die.
    sides: int = 0
    # An operation's operands, or a pool's dice.
    members: list["Result"] = field(default_factory=list)
    kept: bool = True

    @property
    def total(self) -> float:
        return self.value if self.kept else 0

    def kept_members(self) -> list["Result"]:
        return [self] if self.kept else []

    def faces(self, kept: bool = True) -> Iterator[Face]:
        if self.sides:
            yield Face(self.sides, int(self.value), kept and self.kept)
        for member in self.members:
            yield from member.faces(kept and self.kept)


class Pool(Result):
    """Dice thrown together, or the members of a set."""

    @property
    def total(self) -> float:
        return sum(member.total for member in self.members) if self.kept else 0

    def kept_members(self) -> list[Result]:
        return [member for member in self.members if member.kept]


class Selection:
    """A modifier's selectors, merged so that choosing takes no longer for many of them than for one."""

    def __init__(self, selectors: list[str]) -> None:
        def numbers(prefix: str) -> list[int]:
            return [int(selector[1:]) for selector in selectors if selector[0] == prefix]

        self.highest = max(numbers("h"), default=0)
        self.lowest = max(numbers("l"), default=0)
        self.above = min(numbers(">"), default=math.inf)
        self.below = max(numbers("<"), default=-math.inf)
        self.values = {int(selector) for selector in selectors if selector.isdigit()}

    def among(self, members: list[Result]) -> set[Result]:
        totals = {member: member.total for member in members}
        chosen = {m for m, total in totals.items() if total in self.values or total > self.above or total < self.below}
        if self.highest:
            chosen.update(sorted(members, key=totals.__getitem__, reverse=True)[: self.highest])
        if self.lowest:
            chosen.update(sorted(members, key=totals.__getitem__)[: self.lowest])
        return chosen


class Roller:
    """Makes one throw, of at most MAX_DICE dice, rerolls and explosions included."""

    def __init__(self, draw: Draw) -> None:
        self.draw = draw
        self.dice_thrown = 0
        # How many times a die has been thrown or looked at, for a caller that must limit its work over many throws.
        self.steps = 0

    def evaluate(self, node: Node) -> Result:
        match node:
            case Number():
                return Result(node.value)
            case Dice():
                return self._throw_pool(node)
            case Brackets():
                return self._keep_or_drop(self.evaluate(node.content), node.modifiers)
            case Set():
                return self._keep_or_drop(Pool(members=list(map(self.evaluate, node.members))), node.modifiers)
            case Operation():
                left, right = self.evaluate(node.left), self.evaluate(node.right)
                return Result(OPERATIONS[node.operator](left.total, right.total), members=[left, right])

    def _throw_pool(self, dice: Dice) -> Pool:
        pool = Pool(members=[self._throw_die(dice) for _count in range(dice.count)])
        for modifier in dice.modifiers:
            selection = Selection(modifier.selectors)
            match modifier.action:
                case "rr":
                    while self._reroll(pool, dice, selection):
                        pass
                case "ro":
                    self._reroll(pool, dice, selection)
                case "ra":
                    if self._select(selection, pool.kept_members()):
                        pool.members.append(self._throw_die(dice))
                case "e":
                    self._explode(pool, dice, selection)
                case "mi" | "ma":
                    clamp, limit = max if modifier.action == "mi" else min, int(modifier.selectors[0])
                    self.steps += len(pool.members)
                    for die in pool.kept_members():
                        die.value = clamp(die.value, limit)
                case _:
                    self._keep_or_drop(pool, [modifier])
        return pool

    def _throw_die(self, dice: Dice) -> Result:
        self.dice_thrown += 1
        self.steps += 1
        if self.dice_thrown > MAX_DICE:
            raise OverLimit(_("At most %(count)d dice can be rolled at once."), count=MAX_DICE)
        return Result(self.draw(dice.values), dice.sides)

    def _select(self, selection: Selection, members: list[Result]) -> set[Result]:
        self.steps += len(members)
        return selection.among(members)

    def _keep_or_drop(self, result: Result, modifiers: list[Modifier]) -> Result:
        for modifier in modifiers:
            members = result.kept_members()
            chosen = self._select(Selection(modifier.selectors), members)
            for member in members:
                member.kept = (member in chosen) == (modifier.action == "k")
        return result

    def _reroll(self, pool: Pool, dice: Dice, selection: Selection) -> bool:
        """Says whether any die was thrown again."""
        chosen = self._select(selection, pool.kept_members())
        pool.members = [self._throw_die(dice) if die in chosen else die for die in pool.members]
        return bool(chosen)

    def _explode(self, pool: Pool, dice: Dice, selection: Selection) -> None:
        exploded: set[Result] = set()
        candidates = pool.kept_members()
        while chosen := self._select(selection, candidates) - exploded:
            exploded |= chosen
            pool.members += [self._throw_die(dice) for _die in chosen]
            # Only a choice by rank depends on the older dice.
            candidates = pool.kept_members() if selection.highest or selection.lowest else pool.members[-len(chosen) :]
