"""Throws the dice of an expression, and judges the two kinds of check."""

import random
import re
from collections.abc import Callable

from django.utils.translation import gettext as _

from hooks.api.effects import Throw
from hooks.api.events import Outcome
from hooks.base.errors import Refusal
from rooms.game.dice.notation import COMPARISONS, Dice, Node, Number, Operation, dice_in, normalize, parse, unreadable
from rooms.game.dice.roller import OPERATIONS, Roller

MAX_NUMBER = 10**12


def throw_dice(expression: str, draw: Callable[[range], int] | None = None) -> Throw:
    return throw_tree(*read_dice(expression), Roller(draw or random.choice))


def read_dice(typed: str) -> tuple[str, Node]:
    """The expression as it is shown, and its tree."""
    expression = normalize(typed).strip()
    tree = parse(expression)
    for dice in dice_in(tree):
        if dice.sides > MAX_NUMBER:
            raise too_large(expression)
        if dice.count and not dice.sides:
            raise unreadable(expression)
    if isinstance(tree, Operation) and isinstance(tree.left, Operation) and tree.left.operator in COMPARISONS:
        raise Refusal(_("A roll can have only one comparison, as in 1d100<=65."))
    return expression, tree


def throw_tree(expression: str, tree: Node, roller: Roller) -> Throw:
    try:
        if isinstance(tree, Operation) and tree.operator in COMPARISONS:
            throw = compare(expression, tree, roller)
        else:
            result = roller.evaluate(tree)
            throw = Throw(expression, list(result.faces()), int(result.total))
    except ArithmeticError as error:
        raise unreadable(expression) from error
    if max([abs(throw.total), abs(throw.target or 0), *(face.value for face in throw.faces)]) > MAX_NUMBER:
        raise too_large(expression)
    return throw


def too_large(expression: str) -> Refusal:
    return Refusal(_("The numbers in “%(dice)s” are too large."), dice=expression)


def compare(expression: str, comparison: Operation, roller: Roller) -> Throw:
    """Outside brackets, a comparison counts a pool's dice or sets a target for the total."""
    holds = OPERATIONS[comparison.operator]
    left, right = roller.evaluate(comparison.left), roller.evaluate(comparison.right)
    faces = [*left.faces(), *right.faces()]
    if counts_dice(comparison):
        return Throw(expression, faces, sum(bool(holds(face.value, right.total)) for face in faces))
    outcome: Outcome = "success" if holds(left.total, right.total) else "failure"
    # In `65>=1d100` the roll is on the right.
    roll, target = (right, left) if faces and not dice_in(comparison.left) else (left, right)
    return Throw(expression, faces, int(roll.total), int(target.total), outcome)


def counts_dice(comparison: Operation) -> bool:
    """Only a bare pool of several dice is counted, and only against a number that one of them can show."""
    pool = comparison.left
    if not isinstance(pool, Dice) or pool.count < 2 or pool.modifiers:
        return False
    match comparison.right:
        case Number(int(number)):
            return number in pool.values
        case Operation(Number(0), "-", Number(int(number))):
            return -number in pool.values
    return False


def reading_of(expression: str) -> str:
    """`2d6>=6` counts its dice and `2d6>=7` adds them up, so a pool with a comparison says which. Others give ""."""
    match parse(expression) if set(expression) & set("<>=") else None:
        case Operation(Dice(count), operator) as comparison if count > 1 and operator in COMPARISONS:
            return _("dice counted") if counts_dice(comparison) else _("dice added up")
    return ""


def as_percentile(expression: str) -> str:
    """For people and models, to whom a `d%` with no `d10` beside it means 1 to 100. To a script it is the tens die."""
    text = normalize(expression)
    return text.replace("d%", "d100") if "d%" in text and not re.search(r"d10(?!\d)", text) else expression


def judge_under(roll: int, target: int) -> Outcome:
    """A d100 succeeds at or under the target. A poor skill fumbles from 96, a good one only on 100."""
    if roll <= target:
        return "critical" if roll == 1 else "success"
    return "fumble" if roll >= (96 if target < 50 else 100) else "failure"


def judge_over(natural: int, total: int, dc: int) -> Outcome:
    """A d20 succeeds if its total meets the difficulty. A natural 20 or 1 makes that result an extreme one."""
    if total >= dc:
        return "critical" if natural == 20 else "success"
    return "fumble" if natural == 1 else "failure"
