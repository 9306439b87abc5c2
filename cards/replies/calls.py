"""Tool calls that a model wrote as text, which some servers pass on. The reader's tables have the tags around them."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from cards.values.literals import parse_data
from hooks.base.errors import Refusal
from hooks.base.text import fold

# These have no closing marker, so their call ends with its JSON.
CALL_PREFIXES = ["[TOOL_CALLS]", "<|python_tag|>", "<|tool_call|>"]
# What stands before a tool's name, in the dialects that keep it out of the JSON.
BEFORE_NAME = [
    r"<function\s*=\s*[\"']?",  # Qwen, Llama
    r"(?:invoke|function)\s+name\s*=\s*[\"']",  # DeepSeek, MiniMax
    r"call▁begin｜>(?:function<｜tool▁sep｜>)?",  # DeepSeek V3
    r"call_begin\|>\s*(?:functions\.)?",  # Kimi
    r"(?:\[TOOL_CALLS\]|<\|?tool_call>)\s*(?:call:)?",  # Mistral, GLM, Gemma
]
HEAD = re.compile(rf"(?:{'|'.join(BEFORE_NAME)})(\w[\w-]*+)")
# An argument in tags of its own, as Qwen, DeepSeek and GLM write it.
ARGUMENT = re.compile(
    r"""(?:parameter(?:\s++name)?\s*+=\s*+["']?|<arg_key>)([\w-]++)(?:</arg_key>\s*+<arg_value)?[^<>]*+>
        (.*?)(</(?:[^<>]{0,12}parameter|arg_value)>|\Z)""",
    re.DOTALL | re.VERBOSE,
)
NAME_KEYS = ("tool", "tool_name", "name", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "params")
NAMED = re.compile(rf"""\b({"|".join(NAME_KEYS)})["']?\s*+:\s*+["'](?:functions\.)?([\w-]++)["']""")
HAS_ARGUMENTS = re.compile(rf"""\b(?:{"|".join(ARGUMENT_KEYS)})["']?\s*+:""")
KEY = r"""(?:["'][\w .-]{0,64}+["']?|\w++)\s*+"""
JSON_START = re.compile(rf"(?:\[\s*+)?\{{\s*+(?:\}}|{KEY}:)")
# Its last form is an end of the text that could still become the start of JSON.
START = re.compile(
    rf"""(?P<prefix>{"|".join(map(re.escape, CALL_PREFIXES))})|{JSON_START.pattern}"""
    rf"|(?=[\[{{])(?:\[\s*+)?(?:\{{\s*+(?:{KEY})?)?\Z"
)
BRACKET_OR_TEXT = re.compile(r"""[\[\]{}]|"(?>\\.|[^"])*+"?|(?<!\w)'(?>\\.|[^'])*+'?""", re.DOTALL)


class WrittenCall(NamedTuple):
    source: str
    # Empty if the call cannot be read.
    name: str = ""
    arguments: Any = None

    def is_in(self, text: str) -> bool:
        """Whether the text has the call, in any dialect."""
        if not set("{<") & set(fold(text)):
            return False
        as_read = f"{self.name} {json.dumps(self.arguments, ensure_ascii=False)}"
        words, written, read = (set(re.findall(r"\w+", fold(each))) for each in (text, self.source, as_read))
        return written <= words or read <= words


def split_calls(text: str, tools: Collection[str], *, is_whole: bool) -> tuple[str, list[str], str]:
    """The prose, the calls in it that no tags enclose, and the end that more text could still make a call of."""
    sources: list[str] = []
    prose, position = [], 0
    while start := START.search(text, position):
        prose.append(text[position : start.start()])
        end = _end_of_json(text, start.end() if start["prefix"] else start.start())
        if end is None and not is_whole:
            return "".join(prose), sources, text[start.start() :]
        source, position = text[start.start() : end], end or len(text)
        (sources if start["prefix"] or _names_a_tool(source, tools) else prose).append(source)
    return "".join(prose) + text[position:], sources, ""


def read_calls(source: str) -> list[WrittenCall]:
    """Those in one block or piece of JSON. Half of a call could mean something else, so it is unreadable."""
    # Gemma has a token for its quotation mark.
    _before, *parts = HEAD.split(text := source.replace('<|"|>', '"'))
    with suppress(Refusal):
        found = list(zip(parts[::2], map(_arguments_in, parts[1::2]), strict=True)) or list(_calls_in(_json_in(text)))
        if found:
            return [WrittenCall(source, name.removeprefix("functions."), arguments) for name, arguments in found]
    return [WrittenCall(source)]


def _names_a_tool(source: str, tools: Collection[str]) -> bool:
    """A story's own JSON may well have a "name" that is an ordinary word, such as "whisper"."""
    has_arguments = HAS_ARGUMENTS.search(source)
    return any(name in tools and (key != "name" or "_" in name or has_arguments) for key, name in NAMED.findall(source))


def _end_of_json(text: str, position: int) -> int | None:
    """Where the first JSON from the position on closes, if it does."""
    start, depth = JSON_START.search(text, position), 0
    for match in BRACKET_OR_TEXT.finditer(text, start.start()) if start else ():
        depth += (match[0] in "[{") - (match[0] in "]}")
        if depth == 0:
            return match.end()
    return None


def _json_in(text: str) -> list[Any]:
    values, position = [], 0
    while (start := JSON_START.search(text, position)) and (end := _end_of_json(text, position)):
        values.append(parse_data(text[start.start() : end]))
        position = end
    if start:
        raise Refusal("The JSON is cut short.")
    return values


def _arguments_in(text: str) -> Any:
    """Tools take numbers and booleans as text too, so only a list or an object in an argument's tags is parsed."""
    if not (found := ARGUMENT.findall(text)):
        return next(iter(_json_in(text)), {})
    if not found[-1][2]:
        raise Refusal("The last argument is cut short.")
    arguments = {name: value.strip() for name, value, _end in found}
    for name, value in arguments.items():
        with suppress(ValueError, RecursionError):
            arguments[name] = json.loads(value) if value.startswith(("[", "{")) else value
    return arguments


def _calls_in(data: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and (key := next((key for key in NAME_KEYS if isinstance(data.get(key), str)), None)):
        beside_name = {other: value for other, value in data.items() if other != key}
        yield data[key], next((data[key] for key in ARGUMENT_KEYS if key in data), beside_name)
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _calls_in(item)
