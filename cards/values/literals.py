"""Data as cards write it, in JSON5 or YAML 1.2, and as prompts show it."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import pyjson5
import yaml
from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.values.lenient import Reader, too_deep
from cards.values.numbers import NUMERAL, tidy, to_number
from hooks.base.errors import OverLimit, Refusal
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_DEPTH, MAX_TREE_SIZE
from hooks.base.text import clean_text

MAX_DATA_LENGTH = 1_000_000
# How many times its own length YAML may grow through aliases. Many small texts must not cost as much as large ones.
MAX_EXPANSION = 100

JSON_START = re.compile(r"(?:\s++|//.*+|/\*(?s:.*?)\*/)*+(?:\[|\{(?!\{))")
# To YAML, the braces of `name: {{user}}` open two objects. Private-use characters stand in for them while it reads.
MACRO = re.compile(r"\{\{(\w+)\}\}")
MASKED_MACRO = re.compile("\U000f0000(\\w+)\U000f0001")
PLAIN = re.compile(r"[^\W\d][^:#]*(?<! )")
ENCODER = json.JSONEncoder(ensure_ascii=False)
# Where a key lies, with None for each list index on the way, since a list's items move.
KeyPlace = tuple[str | None, ...]
MAX_MERGED_KEYS = 200_000
WORDS: dict[str, JsonValue] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], None),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
OTHER_BASE = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")
NOT_FINITE = re.compile(r"[+-]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)")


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


def lines_of(value: JsonValue) -> Iterator[str]:
    """Block YAML without private keys. It is written on every turn, and a general emitter is far slower."""
    if (value := public_part(value)) and isinstance(value, dict):
        for key, item in value.items():
            if (item := public_part(item)) and isinstance(item, dict | list):
                yield f"{scalar(key)}:"
                yield from (f"  {line}" for line in lines_of(item))
            else:
                yield f"{scalar(key)}: {scalar(item)}"
    elif value and isinstance(value, list):
        for item in value:
            yield from (("  " if number else "- ") + line for number, line in enumerate(lines_of(item)))
    else:
        yield scalar(value)


def scalar(value: JsonValue) -> str:
    if isinstance(value, str) and value not in WORDS and PLAIN.fullmatch(value) and value.isprintable():
        return value
    return repr(value) if type(value) is int else ENCODER.encode(value)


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
        return tidy(int(node.value, 0)) if OTHER_BASE.fullmatch(node.value) else WORDS.get(node.value, node.value)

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
