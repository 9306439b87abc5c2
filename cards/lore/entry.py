"""A lore entry, with its conditions, the `@@name value` lines at its top and the tags in its title."""

import ast
import re
from contextlib import suppress
from enum import Enum
from itertools import chain
from typing import Any

from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from cards.formats.dialects import split_list
from cards.lore.patterns import PATTERN_KEY
from cards.macros.scene import Scene
from cards.macros.syntax import CardText, MacroOwner, is_template, without_tags
from cards.schema import Entry, Position
from cards.values.numbers import evaluate
from hooks.base.errors import Refusal
from hooks.base.paths import Path, parse_path

LINE = re.compile(r"\s*+@@(@?)(\w*+)[ \t]*+([^\n]*+)\n?")
KNOWN = {
    *("activate", "dont_activate", "depth", "role", "position", "scan_depth", "is_greeting"),
    *("activate_only_after", "activate_only_every", "keep_activate_after_match", "dont_activate_after_match"),
    *("additional_keys", "exclude_keys", "if", "private", "preprocessing", "always_enabled"),
    *("generate_before", "generate_after", "render_before", "render_after", "iframe", "message_formatting"),
    *("initial_variables", "only_preload", "dont_preload"),
}
# These may be repeated, and then they add up.
LISTS = ("additional_keys", "exclude_keys")
NO_TAG, ANY_TAG = "(?!)", ""
BRACKETS = str.maketrans("【】［］：", "[][]:")
FOREVER = 10**9
MAX_HEADING_CHARACTERS = 120
WHOLE_NUMBER = re.compile(r"-?\d{1,9}")
# An anchor for display regexes, which MVU keeps out of prompts.
PLACEHOLDER = "<StatusPlaceHolderImpl/>"
POSITIONS = {
    "before_desc": Position.BEFORE_CHARACTER,
    "after_desc": Position.AFTER_CHARACTER,
    "personality": Position.AFTER_CHARACTER,
    "scenario": Position.AFTER_CHARACTER,
}

MAX_CONDITION_TOKENS = 200
CONDITION_TOKEN = re.compile(
    r"""\s*+(?:(?P<text>"[^"\\]*+"|'[^'\\]*+'|“[^”]*+”) | (?P<number>[0-9]{1,18}(?:\.[0-9]++)?(?!\w))
      | (?P<path>\w++(?>\.\w++|\[[0-9]++\]|\["[^"]*+"\]|\['[^']*+'\])*+)
      | (?P<sign>[=!]==?|[<>]=?|&&|\|\||[-+*/%!()]))""",
    re.VERBOSE,
)
# Python parses the expression once its tokens are respelled. `~` binds as tightly as `!` does.
SPELLINGS = {"&&": "and", "||": "or", "!": "~", "===": "is", "!==": "is not", "contains": "in"}
SPELLINGS |= {"true": "True", "false": "False", "null": "None", "and": "and", "or": "or", "not": "not"}
FULL_WIDTH = str.maketrans("＞＜＝！（）＆｜", "><=!()&|")


class Purpose(Enum):
    """Each has a tag for the entry's title, and decorators that say the same. The first that fits decides."""

    INITIAL_TREE = r"\[initvar\]"
    DISPLAY = r"\[render:(before|after)\]", "render_before", "render_after"
    INITIAL_VARIABLES = r"\[initialvariables\]", "initial_variables"
    PROMPT_START = r"\[generate:(-?\d+:)?before\]", "generate_before"
    PROMPT_END = r"\[generate:(-?\d+:)?after\]", "generate_after"
    INJECTION = r"@inject\b|\[generate:regex:"
    PRELOAD = NO_TAG, "only_preload"
    LORE = ANY_TAG

    def __init__(self, tag: str, *decorators: str) -> None:
        self.tag, self.decorators = re.compile(tag), frozenset(decorators)


class Condition:
    """Plain comparisons of variables are worked out here, and need no JavaScript."""

    def __init__(self, text: CardText, *, is_native: bool) -> None:
        """A native card's condition names only variables, while `@@if` is written for a template."""
        self.text = text
        self._is_native = is_native
        self._paths: dict[str, Path] = {}
        self._expression: ast.expr | None = None
        # In a template these show the tree as it is stored, descriptions and all.
        if is_native or not ("variables" in text.source or "stat_data" in text.source):
            with suppress(SyntaxError, Refusal):
                self._expression = self._parse(text.source)

    def holds(self, scene: Scene) -> bool | None:
        """None when it takes JavaScript to tell."""
        values = {name: _look_up(path, scene) for name, path in self._paths.items()}
        # A template also knows names that are no variables, such as `lastMessageId`.
        if self._expression and (self._is_native or None not in values.values()):
            with suppress(TypeError, ValueError, ArithmeticError):
                return bool(evaluate(self._expression, values))
        return None

    def _parse(self, source: str) -> ast.expr:
        words: list[str] = []
        # Translation keeps every character in its place, so quoted text is still read from the source.
        plain, position = source.translate(FULL_WIDTH), 0
        while position < len(plain):
            token = CONDITION_TOKEN.match(plain, position)
            if token is None or len(words) > MAX_CONDITION_TOKENS:
                raise SyntaxError
            position, word = token.end(), token[0].strip()
            if token["text"]:
                word = repr(source[token.start("text") + 1 : position - 1])
            elif token["path"] and word not in SPELLINGS:
                self._paths[name := f"v{len(self._paths)}"] = parse_path(word)
                word = name
            words.append(SPELLINGS.get(word, word))
        return ast.parse(" ".join(words), mode="eval").body


def _look_up(path: Path, scene: Scene) -> Any:
    if (name := ".".join(path)) in scene.values:
        return scene.values[name]
    if scene.tree.has(path):
        return scene.tree.get(path)
    if path[-1:] == ("length",) and isinstance(sized := _look_up(path[:-1], scene), str | list):
        return len(sized)
    return None


def split_decorators(content: str) -> tuple[dict[str, str], str]:
    decorators: dict[str, list[str]] = {}
    understood = False
    position = 0
    while line := LINE.match(content, position):
        position = line.end()
        name = line[2].lower()
        # `@@@name` stands in for the line above when that one is unknown.
        if line[1] and understood:
            continue
        if understood := name in KNOWN:
            decorators.setdefault(name, []).append(line[3].strip())
    values = {name: ",".join(given) if name in LISTS else given[0] for name, given in decorators.items()}
    return values, content[position:]


class Lore:
    """An entry, with its decorators and title tags applied."""

    def __init__(self, entry: Entry, index: int, owner: MacroOwner) -> None:
        self.decorators, content = ({}, entry.content) if owner.is_prose else split_decorators(entry.content)
        self.entry = entry.model_copy(update=self._overrides(entry)) if self.decorators else entry
        self.index = index
        self.owner = owner
        self.title = entry.title or next(iter(entry.keys), "")[:60] or f"#{entry.uid}"
        self.source = content.replace(PLACEHOLDER, "")

        tags = "" if owner.is_prose else entry.title.translate(BRACKETS).lower()
        # Most entries have neither a tag nor a decorator, and a card may have thousands.
        purposes = Purpose if self.decorators or "[" in tags or "@" in tags else [Purpose.LORE]
        self.purpose = next(it for it in purposes if it.tag.search(tags) or it.decorators & self.decorators.keys())
        self.is_preprocessed = "[preprocessing]" in tags or "preprocessing" in self.decorators
        # Such an entry tells the model how to write updates, and says nothing of the world.
        self.is_about_updates = "[mvu_update]" in tags
        self.is_forced = "activate" in self.decorators or self.purpose is not Purpose.LORE
        self.is_outlet = self.purpose is Purpose.LORE and self.entry.position is Position.OUTLET
        self.timer = f"{index}:{entry.uid}"
        # For how many messages it is sticky and then cools down.
        self.duration = max(self.entry.sticky, 0) + max(self.entry.cooldown, 0)
        added = (split_list(self.decorators[name]) if name in self.decorators else () for name in LISTS)
        # Primary, secondary, additional and excluded.
        self.keys_by_kind = (entry.keys, entry.secondary_keys if entry.selective else (), *added)
        self.keys = tuple(chain(*self.keys_by_kind))

    @property
    def is_on(self) -> bool:
        if self.purpose in (Purpose.LORE, Purpose.PRELOAD):
            return self.entry.enabled
        # Their authors switch these off, so that a SillyTavern without the template extension skips them.
        return not self.entry.enabled or "always_enabled" in self.decorators or self.purpose is Purpose.INITIAL_TREE

    @property
    def has_template(self) -> bool:
        """Whether its text or one of its keys runs as a template."""
        return self.text.is_template or (self.is_preprocessed and any(map(is_template, self.keys)))

    @cached_property
    def text(self) -> CardText:
        return self.card_text(self.source)

    @cached_property
    def heading(self) -> CardText:
        """The title that the model reads, which is empty for an entry with neither a title nor a plain key."""
        title = self.entry.title or next(iter(self.plain_keys), "")
        return self.card_text(" ".join(without_tags(title[:MAX_HEADING_CHARACTERS]).split()), " (title)")

    @property
    def plain_keys(self) -> list[str]:
        return [key for key in self.entry.keys if not PATTERN_KEY.fullmatch(key)]

    @property
    def can_be_looked_up(self) -> bool:
        return not (self.is_about_updates or ("dont_activate" in self.decorators and not self.is_forced))

    def why_not_yet(self, scene: Scene) -> str:
        """Why the entry is no part of the story so far, or "" if it is."""
        if scene.message_count < self.entry.delay:
            return _("it is delayed until message %d") % self.entry.delay
        return "" if self.number("is_greeting") in (None, scene.greeting) else _("it belongs to another greeting")

    @cached_property
    def conditions(self) -> list[Condition]:
        sources = [(self.entry.condition.strip(), True), (self.decorators.get("if", ""), False)]
        return [
            Condition(CardText(self.text.name, source, self.owner, is_condition=True), is_native=is_native)
            for source, is_native in sources
            if source
        ]

    @cached_property
    def always_fires(self) -> bool:
        entry = self.entry
        is_timed = max(entry.cooldown, entry.delay, entry.recursion_level) > 0 or self.number("activate_only_every")
        is_drawn = entry.groups or (entry.use_probability and entry.probability < 100)
        is_gated = self.conditions or self.decorators.get("exclude_keys")
        return (self.is_forced or entry.constant) and self.is_on and not (is_timed or is_drawn or is_gated)

    def card_text(self, source: str, part: str = "") -> CardText:
        name = f"{self.owner.book}: {self.title}{part}"
        return CardText(name, source, self.owner, is_private="private" in self.decorators, salt=self.index)

    def number(self, decorator: str) -> int | None:
        value = self.decorators.get(decorator)
        return int(value) if value and WHOLE_NUMBER.fullmatch(value) else None

    def _overrides(self, entry: Entry) -> dict[str, Any]:
        overrides: dict[str, Any] = {}
        if (depth := self.number("depth")) is not None:
            overrides |= {"position": Position.IN_CHAT, "depth": depth}
        if (position := POSITIONS.get(self.decorators.get("position", ""))) is not None:
            overrides["position"] = position
        if (scan_depth := self.number("scan_depth")) is not None:
            overrides["scan_depth"] = scan_depth
        if replies := self.number("activate_only_after"):
            overrides["delay"] = max(entry.delay, 2 * replies)
        if "keep_activate_after_match" in self.decorators:
            overrides["sticky"] = FOREVER
        elif "dont_activate_after_match" in self.decorators:
            overrides["cooldown"] = FOREVER
        return overrides
