"""Data as cards write it, in JSON5 or YAML 1.2, and as prompts show it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pyjson5
import yaml
from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.values.numbers import NUMERAL, calculate, tidy, to_number
from hooks.base.errors import OverLimit, Refusal
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_DEPTH, MAX_TREE_SIZE
from hooks.base.text import clean_text

MAX_DATA_LENGTH = 1_000_000
# How many times its own length YAML may grow through aliases. Many small texts must not cost as much as large ones.
MAX_EXPANSION = 100
MAX_MERGED_KEYS = 200_000

JSON_START = re.compile(r"(?>\s++|//.*+|/\*(?s:.*?)\*/)*+(?:\[|\{(?!\{))")
# To YAML, the braces of `name: {{user}}` open two objects. Private-use characters stand in for them while it reads.
MACRO = re.compile(r"\{\{(\w+)\}\}")
MASKED_MACRO = re.compile("\U000f0000(\\w+)\U000f0001")
PLAIN = re.compile(r"[^\W\d][^:#]*(?<! )")
ENCODER = json.JSONEncoder(ensure_ascii=False)
# Where a key lies, with None for each list index on the way, since a list's items move.
KeyPlace = tuple[str | None, ...]
YAML_WORDS: dict[str, JsonValue] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], None),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
OTHER_BASE = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")
NOT_FINITE = re.compile(r"[+-]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")

QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’"}
COMMAS, CALL_ENDS = ",，", ")）;；"
JSON_WORDS = {"true": True, "false": False, "null": None, "undefined": None}
JSON_WORDS |= {"True": True, "False": False, "None": None}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}
GAP = re.compile(r"(?>\s++|//.*+|/\*(?s:.*?)(?:\*/|\Z))*+")
COLON = re.compile("[:：]")
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
ESCAPE_OR_QUOTE = re.compile(r"""\\.|["'`”’]""", re.DOTALL)
# A quote closes its text only before one of these, so that 'it's' and 'npc['Bo'].mood' stay whole.
AFTER_ARGUMENT = re.compile(r"[ \t]*+(?:[,，)）;；+\n]|//|/\*|</|\Z)")
AFTER_ITEM = re.compile(r"[ \t]*+(?:[,，)）;；+\n:：\]}]|//|/\*|</|\Z)")
# Nor does it if words without quotes lead on to the same quote, as in "He said "no", and left".
GOES_ON = re.compile(r"""(.)[,，] *+[^\W\d][^\n)）\]}"'`“”‘’]*+(?<![\s,，:：(\[{])\1 *+[,，)）\]}]""")
# A full-width comma before a letter belongs to a Chinese sentence, and a colon before two slashes to an address.
WORD_BREAK = re.compile(r"[(（\[{)）\]},;；\n]|，(?![^\W\d])|(?<!:)//|/\*|</")
BARE_KEY = re.compile(r"(?>\{\{\w+\}\}|[^:：,\n{}\[\]])++")


def parse_data(text: str) -> JsonValue:
    """Reads JSON5, with the slips of hand-written JSON forgiven, or YAML 1.2."""
    if len(text) > MAX_DATA_LENGTH:
        raise OverLimit(_("The value is larger than %(limit)d characters."), limit=MAX_DATA_LENGTH)
    text = clean_text(text).removeprefix("\ufeff").replace("\r\n", "\n")
    if JSON_START.match(text):
        return clean_value(read_json(text), limit=MAX_TREE_SIZE)
    masked, macros = MACRO.subn("\U000f0000\\1\U000f0001", text)
    value = clean_value(read_yaml(masked), limit=min(MAX_TREE_SIZE, MAX_EXPANSION * (len(text) + 1)))
    return json.loads(MASKED_MACRO.sub(r"{{\1}}", json.dumps(value, ensure_ascii=False))) if macros else value


def read_json(text: str) -> object:
    with suppress(pyjson5.Json5Exception):
        return pyjson5.decode(text, maxdepth=MAX_DEPTH)
    reader = Reader(text)
    try:
        value = reader.value()
        if reader.peek():
            raise reader.unexpected()
    except Refusal as refusal:
        line = text.count("\n", 0, reader.position) + 1
        raise type(refusal)(_("Line %(line)d: %(problem)s"), line=line, problem=refusal) from None
    return value


def all_keys(value: Any, place: KeyPlace = ()) -> Iterator[KeyPlace]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield (*place, key)
            yield from all_keys(child, (*place, key))
    elif isinstance(value, list):
        for child in value:
            yield from all_keys(child, (*place, None))


def respelled(data: Any, *, keys: Callable[[str], str | None], texts: Callable[[str], str] = str) -> Any:
    """A copy with each key and each text replaced. A key that becomes None is left out."""
    if isinstance(data, dict):
        items = ((keys(key), item) for key, item in data.items())
        return {key: respelled(item, keys=keys, texts=texts) for key, item in items if key is not None}
    if isinstance(data, list):
        return [respelled(item, keys=keys, texts=texts) for item in data]
    return texts(data) if isinstance(data, str) else data


def without_private_keys(data: Any, texts: Callable[[str], str] = str) -> Any:
    """Prompts leave out the keys that start with `$`."""
    return respelled(data, keys=lambda key: None if key.startswith("$") else key, texts=texts)


def public_part(value: Any) -> Any:
    return {key: item for key, item in value.items() if not key.startswith("$")} if isinstance(value, dict) else value


def yaml_for_prompt(data: JsonValue, max_length: int) -> str:
    """Empty if it has no public keys. It stops once it is past the limit."""
    lines, length = [], 0
    for line in lines_of(data) if public_part(data) else ():
        lines.append(line)
        if (length := length + len(line) + 1) > max_length:
            break
    return "\n".join(lines)


def lines_of(value: JsonValue, indent: str = "") -> Iterator[str]:
    """Block YAML without private keys. It is written on every turn, and a general emitter is far slower."""
    if (value := public_part(value)) and isinstance(value, dict):
        for key, item in value.items():
            if isinstance(item, (dict, list)) and (item := public_part(item)):
                yield f"{indent}{scalar_key(key)}:"
                yield from lines_of(item, indent + "  ")
            else:
                yield f"{indent}{scalar_key(key)}: {scalar(item)}"
    elif value and isinstance(value, list):
        for item in value:
            yield from (indent + ("  " if number else "- ") + line for number, line in enumerate(lines_of(item)))
    else:
        yield indent + scalar(value)


def scalar(value: JsonValue) -> str:
    if isinstance(value, str) and value not in YAML_WORDS and PLAIN.fullmatch(value) and value.isprintable():
        return value
    return repr(value) if type(value) is int else ENCODER.encode(value)


# A tree's keys are the same from turn to turn.
scalar_key = lru_cache(maxsize=4_096)(scalar)


class Loader(yaml.CBaseLoader):
    depth = merged_keys = 0

    def descend_resolver(self, parent: object, index: object) -> None:
        """The library calls this on its way into each node."""
        if self.depth > MAX_DEPTH:
            raise too_deep()
        self.depth += 1

    def ascend_resolver(self) -> None:
        self.depth -= 1

    def construct_scalar(self, node: Any) -> Any:
        if node.style or node.tag == self.DEFAULT_SCALAR_TAG:
            return node.value
        if NUMERAL.fullmatch(node.value) or NOT_FINITE.fullmatch(node.value):
            return to_number(node.value)
        if OTHER_BASE.fullmatch(node.value):
            return tidy(int(node.value, 0))
        return YAML_WORDS.get(node.value, node.value)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """The library's own merging has no limit, and doubles with each line of a crafted text."""
        fields: dict[str, Any] = {}
        for key, value_node in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise refusal_at(key.start_mark, _("A key must be plain text."))
            value = self.construct_object(value_node)
            if key.value != "<<" or key.style:
                fields[key.value] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise refusal_at(key.start_mark, _("Only objects can be merged."))
                self.merged_keys += len(source) + 1
                if self.merged_keys > MAX_MERGED_KEYS:
                    raise OverLimit(_("More than %(limit)d keys are merged."), limit=MAX_MERGED_KEYS)
                fields |= {name: item for name, item in source.items() if name not in fields}
        return fields


Loader.add_implicit_resolver("!plain", re.compile(""), None)


def read_yaml(text: str) -> JsonValue:
    """`no`, `12:30` and dates stay text. An alias shares its anchor's value, so measure the result before use."""
    loader, document = Loader(text), None
    try:
        while loader.check_node() and (node := loader.get_node()):
            if (value := loader.construct_document(node)) is not None:
                if document is not None:
                    raise refusal_at(node.start_mark, _("A second document starts here."))
                document = value
    except yaml.MarkedYAMLError as error:
        # libyaml reads ahead, so it can meet its own limit on depth before we meet ours. Its errors have no codes.
        problem = str(error.problem)
        raise too_deep() if "nesting depth" in problem else refusal_at(error.problem_mark, problem) from None
    except yaml.YAMLError:
        raise Refusal(_("The text holds a character that YAML does not allow.")) from None
    return document


def refusal_at(mark: object, problem: str) -> Refusal:
    line = getattr(mark, "line", 0) + 1
    return Refusal(_("Line %(line)d: %(problem)s"), line=line, problem=problem)


class Reader:
    """Reads the JavaScript literals in `text[position:end]` the way models write them, without running anything.

    Beyond JSON5 it takes words without quotes, sums, typographic quotes, full-width punctuation, a quote inside a text,
    a line break in place of a comma, and missing closing brackets. The position only moves forward, even if it refuses.
    """

    def __init__(self, text: str) -> None:
        self.text, self.position, self.end = text, 0, len(text)

    def arguments(self) -> list[JsonValue]:
        """What follows the opening bracket of a call, up to its closing one."""
        values = []
        while self.peek() not in CALL_ENDS:
            values.append(self.value())
            if not self.comma():
                break
        return values

    def value(self, depth: int = 0) -> JsonValue:
        if depth > MAX_DEPTH:
            raise too_deep()
        first = self.peek()
        if first in QUOTES:
            return self.quoted(AFTER_ITEM if depth else AFTER_ARGUMENT)
        if first == "[":
            return [self.value(depth + 1) for _item in self.items("]")]
        if first == "{" and not self.text.startswith("{{", self.position):
            return {self.key(): self.value(depth + 1) for _item in self.items("}")}
        word = self.word()
        if word in JSON_WORDS:
            return JSON_WORDS[word]
        if NUMERAL.fullmatch(word) or word.lstrip("+-") in ("NaN", "Infinity"):
            return to_number(word)
        result = calculate(word)
        return word if result is None else result

    def items(self, closer: str) -> Iterator[None]:
        """Stops before each item of a container. It also ends, unclosed, where whatever holds it ends."""
        self.position += 1
        while self.peek() not in "]}" + CALL_ENDS and not self.text.startswith(("</", "```"), self.position):
            yield
            self.comma()
        if self.peek() == closer:
            self.position += 1

    def key(self) -> str:
        key = self.quoted(AFTER_ITEM) if self.peek() in QUOTES else self.take(BARE_KEY).strip()
        if not self.peek() or not self.take(COLON):
            raise self.unexpected()
        return key

    def comma(self) -> bool:
        """Takes a comma. Without one, only an end, another line or a bracket may follow a value."""
        start = self.position
        following = self.peek()
        if following and following in COMMAS:
            self.position += 1
            return True
        if following not in "]}[{<`" + CALL_ENDS and self.text.find("\n", start, self.position) < 0:
            raise self.unexpected()
        self.position = start
        return False

    def quoted(self, after: re.Pattern[str]) -> str:
        start, closer = self.position + 1, QUOTES[self.text[self.position]]
        for match in ESCAPE_OR_QUOTE.finditer(self.text, start, self.end):
            may_close = match[0] == closer and after.match(self.text, match.end(), self.end)
            if may_close and not GOES_ON.match(self.text, match.start(), self.end):
                self.position = match.end()
                return ESCAPE.sub(unescape, self.text[start : match.start()])
        self.position = self.end
        raise Refusal(_("A quotation mark is not closed."))

    def word(self) -> str:
        start, self.position, depth = self.position, self.end, 0
        for match in WORD_BREAK.finditer(self.text, start, self.end):
            if match[0] in "(（[{":
                depth += 1
            elif depth and match[0] in ")）]}":
                depth -= 1
            elif not depth or match[0] not in COMMAS:
                self.position = match.start()
                break
        if self.position == start:
            raise self.unexpected()
        return self.text[start : self.position].rstrip()

    def peek(self) -> str:
        """The next character after space and comments, or "" at the end."""
        self.take(GAP)
        return self.text[self.position] if self.position < self.end else ""

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.position, self.end)
        taken = match[0] if match else ""
        self.position += len(taken)
        return taken

    def unexpected(self) -> Refusal:
        if self.position >= self.end:
            return Refusal(_("The text ends too early."))
        rest = self.text[self.position : min(self.position + 20, self.end)].partition("\n")[0]
        return Refusal(_("“%(text)s” was not expected here."), text=rest)


def too_deep() -> OverLimit:
    return OverLimit(_("The value is nested more than %(limit)d levels deep."), limit=MAX_DEPTH)


def unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else ESCAPES.get(match[3], match[3])
