"""Reads dice notation into a tree. The notation is described in docs/dice.md."""

import re
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import narrow

MAX_EXPRESSION = 200

LOOKALIKES = str.maketrans({"×": "*", "≤": "<=", "≥": ">="})
COMPARISONS = ("==", "!=", "<=", ">=", "<", ">")
PRECEDENCE = dict.fromkeys(COMPARISONS, 1) | dict.fromkeys(("+", "-"), 2) | dict.fromkeys(("*", "/", "//", "%"), 3)

OPERATOR = re.compile(r"\s*(==|!=|<=|>=|//|[-+*x/%<>])")
SIGN = re.compile(r"\s*([-+])")
DICE = re.compile(r"\s*([0-9]*)d([0-9]+|[%f])")
NUMBER = re.compile(r"\s*([0-9]+\.[0-9]*|\.?[0-9]+)")
OPENING, COMMA, CLOSING = re.compile(r"\s*\("), re.compile(r"\s*,"), re.compile(r"\s*\)")
ANNOTATION = re.compile(r"\s*\[[^\]\n]*\]")
SELECTOR = r"([hl][0-9]*|[<>]?[0-9]+)"
SET_MODIFIER = re.compile(rf"(k|p|d(?=[hl])){SELECTOR}")
DICE_MODIFIER = re.compile(rf"(k|p|d(?=[hl])|rr|ro|ra|e|m[ia](?=[0-9])){SELECTOR}")
# `1d6!=3` is a comparison. Dice bots disagree on what `1d6!>4` is, so it is not read at all.
EXPLOSION = re.compile(r"!(?![=<>])")
ADVANTAGE = re.compile(r"\s*((?:adv|(?:dis)?advantage|dis)(?![a-z0-9'’-])|[优劣]势(?!\w))")


@dataclass
class Modifier:
    """An action and the selectors that choose its dice. `kh1kl1` is the action `k` with `h1` and `l1`."""

    action: str
    selectors: list[str]


@dataclass
class Number:
    value: float


@dataclass
class Dice:
    count: int
    sides: int
    # What one die can show.
    values: range
    modifiers: list[Modifier] = field(default_factory=list)


@dataclass
class Brackets:
    content: "Node"
    modifiers: list[Modifier]


@dataclass
class Set:
    members: list["Node"]
    modifiers: list[Modifier]


@dataclass
class Operation:
    left: "Node"
    operator: str
    right: "Node"


Node = Number | Dice | Brackets | Set | Operation


class NotDice(Exception):
    """The text at the parser's position is not dice notation."""


def normalize(text: str) -> str:
    """Turns capitals, full-width characters and typographic signs into those that the parser reads."""
    return narrow(text).lower().translate(LOOKALIKES)


def unreadable(text: str) -> Refusal:
    return Refusal(_("“%(dice)s” cannot be rolled. Write dice like 1d20+5, 3d6 or 4d6kh3."), dice=text)


def too_long() -> Refusal:
    return Refusal(_("A dice expression may be at most %(length)d characters."), length=MAX_EXPRESSION)


def parse(expression: str) -> Node:
    """The tree of a whole, normalized expression."""
    if len(expression) > MAX_EXPRESSION:
        raise too_long()
    tree, length = parse_start(expression)
    if tree is None or length < len(expression):
        raise unreadable(expression)
    return tree


def parse_start(text: str) -> tuple[Node | None, int]:
    """The tree of the longest expression that the normalized text starts with, and that expression's length."""
    # Enough to see that an expression is too long.
    parser = Parser(text[: 2 * MAX_EXPRESSION])
    try:
        tree = parser.expression()
    except NotDice:
        return None, 0
    if advantage := parser.take(ADVANTAGE):
        roll_d20_twice(tree, keep="l1" if advantage[1].startswith(("dis", "劣")) else "h1")
    return tree, parser.position


def dice_in(node: Node) -> list[Dice]:
    match node:
        case Dice():
            return [node]
        case Brackets():
            return dice_in(node.content)
        case Set():
            return [dice for member in node.members for dice in dice_in(member)]
        case Operation():
            return dice_in(node.left) + dice_in(node.right)
    return []


def roll_d20_twice(tree: Node, keep: str) -> None:
    d20s = [dice for dice in dice_in(tree) if dice.sides == 20]
    if len(d20s) != 1 or d20s[0].count != 1:
        raise Refusal(_("Advantage and disadvantage need exactly one d20, as in 1d20+5 adv."))
    d20s[0].count = 2
    d20s[0].modifiers.append(Modifier("k", [keep]))


class Parser:
    """Reads each character once, so its time grows with the text's length and no faster."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position):
            self.position = match.end()
        if self.position > MAX_EXPRESSION:
            raise too_long()
        return match

    def expression(self, lowest_precedence: int = 1) -> Node:
        tree = self.operand()
        while match := OPERATOR.match(self.text, self.position):
            operator = match[1].replace("x", "*")
            if PRECEDENCE[operator] < lowest_precedence:
                break
            self.position = match.end()
            try:
                tree = Operation(tree, operator, self.expression(PRECEDENCE[operator] + 1))
            except NotDice:
                # The expression ends before the sign, as in `1d20 - climbing`. Cutting the text there keeps each
                # enclosing call from trying the same operand again.
                self.position = match.start()
                self.text = self.text[: self.position]
        return tree

    def operand(self) -> Node:
        if sign := self.take(SIGN):
            return Operation(Number(0), sign[1], self.operand())
        node: Node
        if dice := self.take(DICE):
            node = self.dice(int(dice[1] or 1), dice[2])
        elif number := self.take(NUMBER):
            node = Number(float(number[1]) if "." in number[1] else int(number[1]))
        elif self.take(OPENING):
            node = self.brackets()
        else:
            raise NotDice
        while self.take(ANNOTATION):
            pass
        return node

    def dice(self, count: int, kind: str) -> Dice:
        if kind == "f":
            sides, values = 3, range(-1, 2)
        elif kind == "%":
            sides, values = 100, range(0, 100, 10)
        else:
            sides, values = int(kind), range(1, int(kind) + 1)
        modifiers = self.modifiers(DICE_MODIFIER)
        if values and self.take(EXPLOSION):
            modifiers += [Modifier("e", [str(values[-1])]), *self.modifiers(DICE_MODIFIER)]
        return Dice(count, sides, values, modifiers)

    def brackets(self) -> Brackets | Set:
        members: list[Node] = []
        has_comma = False
        while not self.take(CLOSING):
            if members and not has_comma:
                raise NotDice
            members.append(self.expression())
            has_comma = bool(self.take(COMMA))
        modifiers = self.modifiers(SET_MODIFIER)
        return Brackets(members[0], modifiers) if len(members) == 1 and not has_comma else Set(members, modifiers)

    def modifiers(self, pattern: re.Pattern[str]) -> list[Modifier]:
        modifiers: list[Modifier] = []
        while match := self.take(pattern):
            action, selector = match.groups()
            selector += "1" if selector in ("h", "l") else ""
            if modifiers and modifiers[-1].action == action and action not in ("d", "mi", "ma"):
                modifiers[-1].selectors.append(selector)
            else:
                modifiers.append(Modifier(action, [selector]))
        for modifier in modifiers:
            # A lone `k3` keeps the highest three. In `k5k6` the numbers can only mean what the dice show.
            if modifier.action == "k" and len(modifier.selectors) == 1 and modifier.selectors[0].isdigit():
                modifier.selectors = [f"h{modifier.selectors[0]}"]
        return modifiers
