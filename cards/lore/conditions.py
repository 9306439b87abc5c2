"""Conditions on entries. Plain comparisons of variables are worked out here, and need no JavaScript."""

import ast
import re
from contextlib import suppress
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


class Condition:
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
            token = TOKEN.match(plain, position)
            if token is None or len(words) > MAX_TOKENS:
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
