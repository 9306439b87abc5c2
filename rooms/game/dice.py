"""Dice, in the notation of the d20 library, and the two kinds of check."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import d20
from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from hooks.errors import Refusal

MAX_EXPRESSION = 200
MAX_DICE = 500
MAX_NUMBER = 10**12


class Outcome(TextChoices):
    # From worst to best. Scripts search a roll's sentence for these words.
    FUMBLE = "fumble", gettext_lazy("Fumble")
    FAILURE = "failure", gettext_lazy("Failure")
    SUCCESS = "success", gettext_lazy("Success")
    CRITICAL = "critical", gettext_lazy("Critical Success")

    @property
    def tier(self) -> int:
        return list(Outcome).index(self)


class Face(NamedTuple):
    sides: int
    value: int
    kept: bool


@dataclass(frozen=True)
class Throw:
    expression: str
    faces: list[Face]
    total: int


@dataclass(frozen=True)
class Rolled:
    """A throw, with who made it and what it meant."""

    throw: Throw
    actor: str
    # The skill that was checked, or a player's reason for rolling.
    purpose: str = ""
    target: int | None = None
    outcome: Outcome | None = None

    @property
    def sentence(self) -> str:
        facts = {"actor": self.actor, "dice": self.throw.expression, "total": self.throw.total}
        if self.outcome:
            facts |= {"skill": self.purpose, "target": self.target, "outcome": self.outcome.label}
            return _("%(actor)s checks %(skill)s: %(dice)s = %(total)s against %(target)s. %(outcome)s.") % facts
        sentence = _("%(actor)s rolls %(dice)s = %(total)s.") % facts
        return f"{sentence} ({self.purpose})" if self.purpose else sentence


def throw_dice(expression: str) -> Throw:
    expression = unicodedata.normalize("NFKC", expression).strip().lower().replace("×", "*").replace("−", "-")
    if len(expression) > MAX_EXPRESSION:
        raise Refusal(_("A dice expression may be at most %(length)d characters.") % {"length": MAX_EXPRESSION})
    try:
        # A roller counts the dice it has thrown, so threads cannot share one.
        result = d20.Roller(d20.RollContext(MAX_DICE)).roll(expression)
        throw = Throw(expression, list(faces_of(result.expr)), result.total)
    except d20.TooManyRolls as error:
        raise Refusal(_("At most %(count)d dice can be rolled at once.") % {"count": MAX_DICE}) from error
    except (d20.RollError, ArithmeticError, RecursionError) as error:
        refusal = _("“%(dice)s” cannot be rolled. Write dice like 1d20+5, 3d6 or 4d6kh3.") % {"dice": expression}
        raise Refusal(refusal) from error
    if max([abs(throw.total), *(max(face.sides, face.value) for face in throw.faces)]) > MAX_NUMBER:
        raise Refusal(_("The numbers in “%(dice)s” are too large.") % {"dice": expression})
    return throw


def faces_of(node: d20.Number, kept: bool = True) -> Iterator[Face]:
    kept = kept and node.kept
    if isinstance(node, d20.Dice):
        for die in node.values:
            yield Face(100 if die.size == "%" else die.size, die.number, kept and die.kept)
    else:
        for child in node.children:
            yield from faces_of(child, kept)


def judge_under(roll: int, target: int) -> Outcome:
    """A d100 succeeds at or under the target. A poor skill fumbles from 96, a good one only on 100."""
    if roll <= target:
        return Outcome.CRITICAL if roll == 1 else Outcome.SUCCESS
    return Outcome.FUMBLE if roll >= (96 if target < 50 else 100) else Outcome.FAILURE


def judge_over(natural: int, total: int, dc: int) -> Outcome:
    """A d20 succeeds if its total meets the difficulty. A natural 20 or 1 makes that result an extreme one."""
    if total >= dc:
        return Outcome.CRITICAL if natural == 20 else Outcome.SUCCESS
    return Outcome.FUMBLE if natural == 1 else Outcome.FAILURE
