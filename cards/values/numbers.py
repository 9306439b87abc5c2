"""Numbers as JavaScript has them: one finite type, written without a fraction where it has none.

Models also write sums such as `2*(3+1)` in place of a number. They are parsed and never executed.
"""

import ast
import math
import operator
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeGuard

from django.utils.translation import gettext_lazy as _

from hooks.base.errors import Refusal
from hooks.base.text import narrow

Number = int | float

LARGEST_EXACT = 2**53
MAX_NUMERAL_LENGTH = 400
NUMERAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")

MAX_SUM_LENGTH = 200
OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.Mod: operator.mod, ast.Pow: math.pow, ast.UAdd: operator.pos, ast.USub: operator.neg},
    **{ast.Not: operator.not_, ast.Invert: operator.not_, ast.In: operator.contains},
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.eq, ast.IsNot: operator.ne},
    **{ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge},
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "max": max,
    "min": min,
    "pow": math.pow,
    "round": lambda number: math.floor(number + 0.5),
    "sqrt": math.sqrt,
}
SUM = re.compile(rf"(?:[0-9.+\-*/%^(), ]|(?:{'|'.join(FUNCTIONS)})\()+")
DATE = re.compile(r"\d{4}([-/])\d\d?\1\d\d?")


def is_number(value: object) -> TypeGuard[Number]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def to_number(value: object) -> Number:
    """The number itself, or the one that a text spells, in full-width digits too."""
    if isinstance(value, str) and len(value) <= MAX_NUMERAL_LENGTH:
        numeral = narrow(value).strip()
        if NUMERAL.fullmatch(numeral):
            return tidy(float(numeral))
    elif is_number(value):
        return tidy(value)
    raise Refusal(_("“%(value).40s” is not a number."), value=value)


def tidy(number: Number) -> Number:
    # NaN fails this comparison too.
    if not abs(number) <= sys.float_info.max:
        raise Refusal(_("A number must be finite."))
    real = float(number)
    return int(real) if real.is_integer() and abs(real) <= LARGEST_EXACT else real


def rounded(number: Number) -> Number:
    """The result of a calculation without its binary noise, so that 0.1 + 0.2 is 0.3. Whole numbers stay exact."""
    number = tidy(number)
    return number if isinstance(number, int) else tidy(float(f"{number:.12g}"))


def calculate(text: str) -> Number | None:
    """The result, or None if the text is no sum."""
    text = text.replace("Math.", "")
    if len(text) > MAX_SUM_LENGTH or not SUM.fullmatch(text) or DATE.fullmatch(text):
        return None
    try:
        return rounded(evaluate(ast.parse(text.replace("^", "**"), mode="eval").body, {}))
    except (SyntaxError, TypeError):
        return None
    except (ArithmeticError, ValueError):
        raise Refusal(_("A number must be finite.")) from None


def evaluate(node: ast.expr, names: Mapping[str, Any]) -> Any:
    """Works out a sum, or an entry's condition. Raises TypeError for any other Python."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in names:
            return names[name]
        case ast.BoolOp(sign, operands):
            # It gives the operand that decides, as `(trust || 0) > 3` needs.
            for operand in operands:
                value = evaluate(operand, names)
                if bool(value) == isinstance(sign, ast.Or):
                    break
            return value
        case ast.UnaryOp(sign, operand):
            return OPERATORS[type(sign)](evaluate(operand, names))
        case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
            return OPERATORS[type(sign)](float(evaluate(left, names)), float(evaluate(right, names)))
        case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
            return FUNCTIONS[name](*(evaluate(argument, names) for argument in arguments))
        case ast.Compare(left, signs, others) if all(type(sign) in OPERATORS for sign in signs):
            pairs = pairwise(evaluate(term, names) for term in (left, *others))
            return all(_compare(sign, *pair) for sign, pair in zip(signs, pairs, strict=True))
    raise TypeError


def _compare(sign: ast.cmpop, left: Any, right: Any) -> bool:
    # A variable that does not exist yet is neither above nor below anything.
    if None in (left, right) and not isinstance(sign, ast.Eq | ast.NotEq | ast.Is | ast.IsNot):
        return False
    # Beside a number, a text such as an enum's "2" counts as one, except for `===`.
    if (is_number(left) or is_number(right)) and not isinstance(sign, ast.Is | ast.IsNot | ast.In):
        with suppress(Refusal):
            left, right = to_number(left), to_number(right)
    return bool(OPERATORS[type(sign)](left, right))
