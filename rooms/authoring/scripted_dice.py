"""Dice that show what a scenario asks for."""

from collections import deque
from collections.abc import Callable, Sequence
from random import Random

from django.utils.translation import gettext as _

from hooks.api.effects import Throw
from hooks.base.errors import Refusal
from rooms.game.dice.roller import Roller
from rooms.game.dice.throws import read_dice, throw_dice, throw_tree

# The work that each way of sampling may spend on one total, counted in dice thrown or looked at.
MAX_STEPS = 300_000
STEPS_PER_THROW = 5
HALVINGS = 30


class ScriptedDice:
    """Gives only throws that real dice could give."""

    def __init__(self, throws: Sequence[int | list[int]]) -> None:
        self.remaining = deque(throws)
        # A script can catch a refusal, so these are kept to fail the scenario all the same.
        self.refusals: list[str] = []

    def throw(self, typed: str) -> Throw:
        expression, _tree = read_dice(typed)
        try:
            if not self.remaining:
                raise Refusal(_("The turn's “dice:” gives no total for %(dice)s."), dice=expression)
            wanted = self.remaining.popleft()
            return throw_with_total(typed, wanted) if isinstance(wanted, int) else throw_with_faces(typed, wanted)
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            raise

    @property
    def mistakes(self) -> list[str]:
        unused = _("The turn's “dice:” has more than were rolled: %(dice)s.") % {"dice": list(self.remaining)}
        return [*self.refusals, unused] if self.remaining else self.refusals


def throw_with_faces(typed: str, faces: list[int]) -> Throw:
    remaining = deque(faces)
    impossible = Refusal(_("%(dice)s cannot show %(faces)s."), dice=typed, faces=faces)

    def draw(values: range) -> int:
        if not remaining or remaining[0] not in values:
            raise impossible
        return remaining.popleft()

    throw = throw_dice(typed, draw)
    if remaining:
        raise impossible
    return throw


def throw_with_total(typed: str, total: int) -> Throw:
    """Throws seeded dice until they give the total: first dice that are loaded towards it, and then fair ones."""
    expression, tree = read_dice(typed)
    for halvings in (HALVINGS, 1):
        seeds, steps = Random(0), 0
        while steps < MAX_STEPS:
            seed, low, high = seeds.random(), -1.0, 1.0
            for _attempt in range(halvings):
                bias = (low + high) / 2
                try:
                    throw = throw_tree(expression, tree, roller := Roller(loaded_die(Random(seed), bias)))
                except Refusal:
                    # Such as dice that explode without end, or that divide by zero.
                    throw = None
                if throw and throw.total == total:
                    return throw
                low, high = (bias, high) if throw and throw.total < total else (low, bias)
                steps += roller.steps + STEPS_PER_THROW
    raise Refusal(_("%(dice)s cannot give a total of %(total)d."), dice=expression, total=total)


def loaded_die(random: Random, bias: float) -> Callable[[range], int]:
    """With a bias of 0 it is fair. With -1 it always shows its lowest value, and with 1 its highest."""
    return lambda values: values[min(max(int((random.random() + bias) * len(values)), 0), len(values) - 1)]
