"""Expands macros, in a card's texts and in writes to its tree, and keeps the chat variables that they use."""

import json
import operator
import random
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from cards.macros import syntax
from cards.macros.scene import Scene
from cards.macros.syntax import ANY_USER, Call, CardText, MacroOwner, Parts, name_user, without_tags
from cards.values.literals import all_keys, lines_of, respelled, without_private_keys
from cards.values.nodes import Node
from cards.values.numbers import Number, tidy
from cards.values.tree import ROOT, Command, Tree
from hooks.base.errors import Refusal
from hooks.base.paths import Write, parse_path

# What the macros of one turn may do in all. Past a limit they print nothing.
MAX_CALLS = 50_000
# Each die counts as a call, and so does reading this much of a variable, which may print nothing.
CHARACTERS_PER_CALL = 1_000
MAX_NESTING = 32
MAX_OUTPUT_CHARACTERS = 8_000_000
MAX_COLUMN = 200
# Of chat variables.
MAX_VARIABLES = 2_000
MAX_NAME_CHARACTERS = 200
MAX_VALUE_CHARACTERS = 40_000
MAX_CHARACTERS_IN_ALL = 1_000_000

DICE = re.compile(r"(?:(\d{0,3})d)?(\d{1,9})([+-]\d{1,9})?", re.IGNORECASE)
UPDATE_MACRO = re.compile(
    r"<(?:char|bot)>|\{\{\s*+(?:char|(?:iso)?(?:time|date)|weekday|random|roll)\b[^{}<]*+\}\}", re.IGNORECASE
)
PATH_PART = re.compile(r"""(?<=[.\[])|(?<=\[['"])|\{\{user\}\}\.\w""")
TAG_MARK = re.compile(r"<%(?!%)|%>")
SPECIAL_IN_PATTERN = re.compile(r"[\\^$.*+?()[\]{}|/]")
PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# Unicode keeps these two code points for a program's own use.
LESS_MASK, PERCENT_MASK = "\ufdd0", "\ufdd1"
ORDERINGS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}

# Makes what a macro printed harmless for the place where it lands.
Quote = Callable[[str, Call], str]


class Macros:
    """Expands the macros of one turn. The same text draws the same numbers however often it is expanded."""

    def __init__(self, scene: Scene, owner: MacroOwner) -> None:
        self.variables = ChatVariables(scene.chat_variables, scene.values)
        self.outlets: dict[str, list[str]] = {}
        # The words of each text's `{{hidden_key}}`, which trigger other entries and never reach the model.
        self.hidden_keys: dict[CardText, set[str]] = {}
        # Each problem, and the name of the first text that had it.
        self.problems: dict[str, str] = {}
        # Lorebooks borrow its name and fields. It also owns the texts that we write ourselves, which are never prose.
        self.room_owner = replace(owner, is_prose=False) if owner.is_prose else owner
        self._scene = scene
        self._facts = syntax.FIXED | scene.facts()
        self._calls = self._output = 0
        self._printed_trees: dict[tuple[str, str, int], str] = {}

    def scratch(self) -> "Macros":
        """A twin for text that may never be used, so that what it stores is thrown away."""
        twin = Macros(self._scene, self.room_owner)
        twin._printed_trees, twin.hidden_keys = self._printed_trees, self.hidden_keys
        return twin

    def char_of(self, card_text: CardText) -> str:
        return self._owner_of(card_text).char or card_text.owner.book

    def expand(self, card_text: CardText, quote: Quote | None = None) -> str:
        if not card_text.macros:
            return "".join(map(str, card_text.parts))
        quote = quote or (for_template if card_text.is_template else None)
        return self._join(card_text.parts, card_text, quote, in_code=card_text.is_condition, depth=0)

    def expand_in_update(self, text: str) -> str:
        """A model wrote the text, so only macros that can print no secret and change nothing are expanded."""
        return UPDATE_MACRO.sub(
            lambda macro: self.expand(CardText("update", macro[0], self.room_owner, salt=self._calls)), text
        )

    def expand_for_getwi(self, card_text: CardText) -> str:
        """`getwi` runs whatever it fetches, and a keeper's notes must stay prose."""
        return _masked(self.expand(card_text)) if card_text.owner.is_prose else self.expand(card_text, for_template)

    def preview(self, card_text: CardText) -> str:
        """The text without its templates."""
        text = self.expand(card_text)
        return unmask(without_tags(text)) if card_text.is_template else text

    def _join(self, parts: Parts, card_text: CardText, quote: Quote | None, in_code: bool, depth: int) -> str:
        pieces = []
        column = 0
        for part in parts:
            if isinstance(part, str):
                piece = part
            else:
                piece = self._run(replace(part, in_code=True) if in_code else part, card_text, quote, column, depth + 1)
            # What a macro printed has been quoted, so any tag here is the author's.
            if quote is for_template and "%" in piece and (marks := TAG_MARK.findall(piece)):
                in_code = marks[-1] == "<%"
            line_break = piece.rfind("\n")
            column = column + len(piece) if line_break < 0 else len(piece) - line_break - 1
            pieces.append(piece)
        return "".join(pieces)

    def _run(self, call: Call, card_text: CardText, quote: Quote | None, column: int, depth: int) -> str:
        self._calls += 1
        # The path of a value is code too, as far as the player's name goes.
        in_code = call.in_code or call.name in syntax.STATE
        join = partial(self._join, card_text=card_text, quote=None, in_code=in_code, depth=depth)
        try:
            if self._calls > MAX_CALLS or self._output > MAX_OUTPUT_CHARACTERS or depth > MAX_NESTING:
                raise Refusal(_("This turn’s macros have reached their limit. The rest print nothing."))
            # These print their author's own text, which is not quoted.
            if call.name == "if":
                (negation,), test, then, *otherwise = call.arguments
                holds = is_truthy(join(test)) != bool(negation)
                return join(then if holds else next(iter(otherwise), ()), quote=quote)
            if call.name in ("random", "pick", "literal"):
                return join(self._random_for(call, card_text).choice(call.arguments), quote=quote)
            text = self._value(call, list(map(join, call.arguments)), card_text, min(column, MAX_COLUMN))
        except Refusal as refusal:
            self.problems.setdefault(str(refusal), card_text.name)
            return ""
        self._output += len(text)
        return quote(text, call) if quote else text

    def _value(self, call: Call, arguments: list[str], card_text: CardText, column: int) -> str:
        first, second, *_rest = *arguments, "", ""
        match call.name:
            case "char":
                return self.char_of(card_text)
            case "user" if call.in_code and PATH_PART.match(card_text.source, call.offset):
                return self._user_key
            case "roll":
                return self._roll(first, self._random_for(call, card_text))
            case "reverse":
                return first[::-1]
            case "hidden_key":
                self.hidden_keys.setdefault(card_text, set()).add(first)
            case "outlet":
                return "\n".join(self.outlets.get(first, ()))
            case name if name == "." or name in syntax.VARIABLES:
                verb, operand = arguments[1:] if name == "." else (syntax.VARIABLES[name], second)
                self._calls += len(self.variables.text_of(first) or "") // CHARACTERS_PER_CALL
                return self.variables.run(first, verb, operand).replace(ANY_USER, self._scene.user)
            case name if name in syntax.STATE:
                return self._state(name, first, column)
            case name if name in syntax.FIELDS:
                field = self._owner_of(card_text).field_texts.get(syntax.FIELDS[name])
                return self.expand(field) if field else ""
        return self._facts.get(call.name, "")

    @cached_property
    def _user_key(self) -> str:
        """What the tree calls the player. That is the macro itself until one has joined."""
        keys = UserKeys(self._scene.tree, self._scene.first_player or self._scene.user)
        return ANY_USER if ANY_USER in keys.existing else keys.key(ANY_USER)

    def _roll(self, formula: str, chance: random.Random) -> str:
        dice = DICE.fullmatch("".join(formula.split()))
        if dice is None or int(dice[2]) == 0:
            return ""
        faces = chance.choices(range(1, int(dice[2]) + 1), k=int(dice[1] or 1))
        self._calls += len(faces)
        return str(sum(faces) + int(dice[3] or 0))

    def _owner_of(self, card_text: CardText) -> MacroOwner:
        return self.room_owner if card_text.owner.char is None else card_text.owner

    def _state(self, macro: str, path: str, column: int) -> str:
        if (key := (macro, path, column)) in self._printed_trees:
            return self._printed_trees[key]
        state = {**self._scene.values, ROOT: self._scene.tree.data} if "_message_" in macro else {}
        # A path's parser drops a leading `stat_data`, which is a real key here.
        node = Node({"root": self.variables.stored | state}).at(parse_path(f"root.{path}"))
        # Keys stay as stored, since update commands must spell them so.
        value = without_private_keys(node and node.value, texts=lambda text: text.replace(ANY_USER, self._scene.user))
        is_yaml = macro.startswith("format") and isinstance(value, dict | list)
        # Later lines are indented to the column where the first one starts.
        text = ("\n" + " " * column).join(lines_of(value)) if is_yaml else as_text(value)
        # Unlike a chat variable, the scene's tree does not change.
        if state and path.partition(".")[0] == ROOT:
            self._printed_trees[key] = text
        return text

    def _random_for(self, call: Call, card_text: CardText) -> random.Random:
        seed = self._scene.room_seed if call.name == "pick" else self._scene.seed
        return random.Random(f"{seed} {card_text.name} {card_text.salt} {call.offset}")


def for_template(text: str, call: Call) -> str:
    return as_code(text) if call.in_code else _masked(text)


def _masked(text: str) -> str:
    """For a place between tags. `unmask` restores it once the template has run."""
    return text.replace("<", LESS_MASK).replace("%", PERCENT_MASK)


def unmask(text: str) -> str:
    return text.replace(LESS_MASK, "<").replace(PERCENT_MASK, "%")


def as_code(text: str) -> str:
    """For a place inside a tag. It reads as itself in a string literal, and can be no more than a word outside one."""
    return text if PLAIN_NUMBER.fullmatch(text) else re.sub(r"\W", lambda match: f"\\u{{{ord(match[0]):x}}}", text)


def for_pattern(text: str, call: Call) -> str:
    return SPECIAL_IN_PATTERN.sub(r"\\\g<0>", text)


class ChatVariables:
    def __init__(self, stored: Mapping[str, Any], module_values: Mapping[str, Any]) -> None:
        self.stored = dict(stored)
        self._module_values = module_values
        self._size = sum(len(value) for value in stored.values() if isinstance(value, str))

    def text_of(self, name: str) -> str | None:
        value = self.stored.get(name, self._module_values.get(name))
        return None if value is None else as_text(value)

    def run(self, name: str, verb: str, operand: str) -> str:
        """Does what `{{.name <verb> operand}}` says, and returns what it prints."""
        current = self.text_of(name)
        shown = current or ""
        match verb:
            case "has":
                return as_text(current is not None)
            case "delete":
                self._size -= len(old) if isinstance(old := self.stored.pop(name, None), str) else 0
                return ""
            case "=" | "+=" | "-=":
                self._store(name, operand if verb == "=" else _summed(shown, verb, operand))
                return ""
            case "++" | "--":
                return self._store(name, _summed(shown, "+=", "1" if verb == "++" else "-1"))
            case "??" | "??=" | "||" | "||=" if current is None or (verb[0] == "|" and not is_truthy(shown)):
                return self._store(name, operand) if verb.endswith("=") else operand
            case "==" | "!=":
                return as_text((shown == operand) == (verb == "=="))
            case ">" | ">=" | "<" | "<=":
                left, right = _number(shown or "0"), _number(operand)
                return as_text(left is not None and right is not None and ORDERINGS[verb](left, right))
        return shown

    def _store(self, name: str, text: str) -> str:
        text = without_tags(text)
        size = self._size + len(text) - (len(old) if isinstance(old := self.stored.get(name), str) else 0)
        is_full = size > MAX_CHARACTERS_IN_ALL or (name not in self.stored and len(self.stored) >= MAX_VARIABLES)
        if is_full or len(name) > MAX_NAME_CHARACTERS or len(text) > MAX_VALUE_CHARACTERS:
            raise Refusal(_("The chat variable “%.40s” is too large, or the room has too many.") % name)
        # Templates read these too, and they do sums.
        number = _number(text)
        self.stored[name] = number if number is not None and str(number) == text else text
        self._size = size
        return text


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def is_truthy(text: str) -> bool:
    return text.strip().lower() not in ("", "false", "0", "off")


def _summed(current: str, verb: str, operand: str) -> str:
    if verb == "+=" and current.startswith("["):
        with suppress(ValueError, RecursionError):
            return as_text([*json.loads(current), operand])
    left, right = _number(current or "0"), _number(operand)
    if left is None or right is None:
        return current + operand if verb == "+=" else current
    total = _number(f"{float(left) + right if verb == '+=' else float(left) - right:.15g}")
    return current if total is None else str(total)


def _number(text: str) -> Number | None:
    try:
        return tidy(float(text))
    except (ValueError, Refusal):
        return None


def marked(name: str) -> str:
    return _("%(name)s (player)") % {"name": name}


def spellings(name: str) -> list[str]:
    """The name, and then its marked forms. A key was marked in the language of whoever seated the player."""
    names = [name]
    for language, _label in settings.LANGUAGES:
        with translation.override(language):
            names.append(marked(name))
    return list(dict.fromkeys(names))


class UserKeys:
    """Finds the tree's key for {{user}}, which is marked if someone had the name. `expand` fills in other macros."""

    def __init__(self, tree: Tree, name: str, expand: Callable[[str], str] = str) -> None:
        self.tree, self.name, self.expand = tree, name, expand

    @cached_property
    def existing(self) -> set[str | None]:
        return {place[-1] for place in all_keys(self.tree.data)}

    def key(self, key: str) -> str:
        if not syntax.USER.search(key := self.expand(key)):
            return key
        plain, *others = (name_user(key, name) for name in spellings(self.name))
        return next((other for other in others if other in self.existing), plain)

    def value(self, value: Any) -> Any:
        return respelled(value, keys=self.key, texts=lambda text: name_user(self.expand(text), self.name))

    def write(self, write: Write) -> Write:
        """The name goes in after the command is read, so that nothing in a name can be taken for syntax."""
        path, to = (tuple(map(self.key, keys)) for keys in (write.path, write.to))
        # MVU splits a patch's path at dots too, so models write "/npc.cat/mood".
        if isinstance(write, Command) and not self.tree.has(path):
            split = tuple(self.key(part) for key in write.path for part in key.split("."))
            path = split if self.tree.has(split) else path
        is_in_list = self.tree.has(path) and isinstance(self.tree.get(path), list)
        key = self.key(write.key) if isinstance(write.key, str) and not is_in_list else self.value(write.key)
        return replace(write, path=path, to=to, key=key, value=self.value(write.value))
