"""Conditions on entries. Plain comparisons of variables are worked out here, and need no JavaScript."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cards.macros.scene import Scene
from cards.macros.text import CardText
from cards.values.numbers import evaluate
from hooks.base.errors import Refusal
from hooks.base.json_data import Path, parse_path

MAX_TOKENS = 200
TOKEN = re.compile(
    r"""\s*+(?:(?P<text>"[^"\\]*+"|'[^'\\]*+'|“[^”]*+”) | (?P<number>[0-9]{1,18}(?:\.[0-9]++)?(?!\w))
      | (?P<path>\w++(?:\.\w++|\[[0-9]++\]|\["[^"]*+"\]|\['[^']*+'\])*+)
      | (?P<sign>[=!]==?|[<>]=?|&&|\|\||[-+*/%!()]))""",
    re.VERBOSE,
)
# Python parses the expression once its tokens are respelled. `~` binds as tightly as `!` does.
SPELLINGS = {"&&": "and", "||": "or", "!": "~", "===": "==", "!==": "!=", "contains": "in"}
SPELLINGS |= {"true": "True", "false": "False", "null": "None", "and": "and", "or": "or", "not": "not"}
FULL_WIDTH = str.maketrans("＞＜＝！（）＆｜", "><=!()&|")


@dataclass(frozen=True, eq=False)
class Condition:
    text: CardText
    # A native card's condition names only variables, while `@@if` is written for a template.
    is_native: bool

    def holds(self, scene: Scene) -> bool | None:
        """None when it takes JavaScript to tell."""
        if self._parsed is None:
            return None
        expression, paths = self._parsed
        values = {name: _look_up(path, scene) for name, path in paths.items()}
        # A template also knows names that are no variables, such as `lastMessageId`.
        if not self.is_native and None in values.values():
            return None
        try:
            return bool(evaluate(expression, values))
        except (TypeError, ValueError, ArithmeticError):
            return None

    @cached_property
    def _parsed(self) -> tuple[ast.expr, dict[str, Path]] | None:
        source = self.text.source
        # In a template these show the tree as it is stored, descriptions and all.
        if not self.is_native and ("variables" in source or "stat_data" in source):
            return None
        try:
            return _parse(source)
        except (SyntaxError, Refusal):
            return None


def _parse(source: str) -> tuple[ast.expr, dict[str, Path]]:
    words: list[str] = []
    paths: dict[str, Path] = {}
    # Translation keeps every character in its place, so quoted text is still read from the source.
    plain, position = source.translate(FULL_WIDTH), 0
    while position < len(plain):
        token = TOKEN.match(plain, position)
        if token is None or len(words) > MAX_TOKENS:
            raise SyntaxError
        position, word = token.end(), token[0].strip()
        if token["text"]:
            word = repr(source[token.start("text") + 1 : position - 1])
        elif token["path"] and word not in SPELLINGS:
            paths[name := f"v{len(paths)}"] = parse_path(word)
            word = name
        words.append(SPELLINGS.get(word, word))
    return ast.parse(" ".join(words), mode="eval").body, paths


def _look_up(path: Path, scene: Scene) -> Any:
    if (name := ".".join(path)) in scene.values:
        return scene.values[name]
    if scene.tree.has(path):
        return scene.tree.get(path)
    if path[-1:] == ("length",) and isinstance(sized := _look_up(path[:-1], scene), str | list):
        return len(sized)
    return None
