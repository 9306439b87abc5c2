"""Reads an update block: calls like `_.set(path, value);` and MVU's JSON Patch, without the reasoning among them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import cast, get_args

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.replies.reader import TAG, Block, Kind, read_tag
from cards.values.literals import Reader, parse_data
from cards.values.numbers import is_number
from cards.values.tree import Command
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.paths import Op, Path, Write, check_length, parse_path, path_from

MAX_COMMANDS = 500
MAX_UPDATE_LENGTH = 200_000
MAX_REASON_LENGTH = 200
MAX_EXCERPT_LENGTH = 80

CALL = r"""_\.(?P<verb>[a-zA-Z]{1,20})[ \t]*+(?:[(（]|(?=['"]))"""
# Operations are found one by one, so the brackets and commas of their list do not matter.
JSON_OPERATION = r"""\{\s*+["'“]?(?:op|path|value|from|to)["'”]?\s*+[:：]"""
YAML_OPERATIONS = r"^[ ]*+-[ ]++(?:op|path):.*+(?>\n(?:[ -].*+)?)*+"
START = re.compile(
    rf"{CALL}|(?P<json>{JSON_OPERATION})|(?P<yaml>{YAML_OPERATIONS})|(?P<tag>{TAG.pattern})", re.MULTILINE
)
LINE_START = re.compile(rf"""^[ \t]*+(?:{CALL}|\{{\s*+["'“]?op["'”]?\s*+[:：])""", re.MULTILINE)
AFTER_REASONING = re.compile(rf"^[ \t]*+{CALL}|<json_?patch>", re.MULTILINE | re.IGNORECASE)
CALL_END = re.compile(r"[ \t)）;；]*+(?://.*)?")
ALIASES = {"assign": "insert", "remove": "delete", "unset": "delete"}


def read_update_blocks(blocks: list[Block]) -> tuple[list[Write], list[str]]:
    """The commands, and a problem for each that cannot be read or is past a limit."""
    results: list[Command | str] = []
    length = 0
    for block in blocks:
        body = block.body.replace("\r\n", "\n")
        length += len(body)
        if length > MAX_UPDATE_LENGTH:
            results.append(_("Update blocks past %(limit)d characters were skipped.") % {"limit": MAX_UPDATE_LENGTH})
            break
        found = read_updates(body, is_whole=block.is_closed)
        results += islice(found, MAX_COMMANDS - len(results))
        if next(found, None):
            results.append(_("Update commands past the first %(limit)d were skipped.") % {"limit": MAX_COMMANDS})
            break
    return [each for each in results if isinstance(each, Command)], [each for each in results if isinstance(each, str)]


def read_updates(text: str, *, is_whole: bool) -> Iterator[Command | str]:
    """Each command in turn or, for one that cannot be read, the problem."""
    reader, reasoning_ends = Reader(text), ends_of_reasoning(text, is_whole)
    reader.end = 0
    while start := START.search(text, reader.position):
        if start["tag"]:
            reader.position = reasoning_ends.get(start.start(), start.start() + 1)
            continue
        if reader.end < start.end():
            # A slip in one command reaches no further than the next line that starts one.
            reader.end = following.start() if (following := LINE_START.search(text, start.end())) else len(text)
        try:
            yield from read_at(start, reader)
        except Refusal as refusal:
            rest = START.split(text[start.end() : start.end() + MAX_EXCERPT_LENGTH], maxsplit=1)[0]
            yield skipped(start[0] + rest, refusal)
        reader.position = max(reader.position, start.end())


def read_at(start: re.Match[str], reader: Reader) -> Iterator[Command | str]:
    if start["verb"]:
        reader.position = start.end()
        try:
            arguments = reader.arguments()
        finally:
            reason = reader.take(CALL_END).partition("//")[2].strip()[:MAX_REASON_LENGTH]
        yield replace(read_call(start["verb"], [clean_value(argument) for argument in arguments]), reason=reason)
    elif start["json"]:
        reader.position = start.start()
        yield read_operation(clean_value(reader.value()))
    elif isinstance(items := parse_data(start["yaml"]), list):
        for item in items:
            try:
                yield read_operation(item)
            except Refusal as refusal:
                yield skipped(str(item), refusal)


def skipped(source: str, refusal: Refusal) -> str:
    excerpt = " ".join(source[:MAX_EXCERPT_LENGTH].split())
    return _("Skipped %(command)s: %(problem)s") % {"command": excerpt, "problem": refusal}


def ends_of_reasoning(text: str, is_whole: bool) -> dict[int, int]:
    """Where each piece of reasoning in an update block ends, by where it starts."""
    # A model that closed the block only forgot a tag. One that was cut off was still thinking.
    commands = [match.start() for match in AFTER_REASONING.finditer(text) if is_whole] + [len(text)]
    ends: dict[int, int] = {}
    closings: dict[str, list[int]] = defaultdict(list)
    nearest = 0
    for match in reversed(list(TAG.finditer(text))):
        if (tag := read_tag(match[0])) and tag.kind is Kind.REASONING:
            if tag.closes:
                closings[tag.name].append(nearest := match.end())
            elif tag.opens:
                own = closings[tag.name].pop() if closings[tag.name] else 0
                ends[match.start()] = own or nearest or commands[bisect_left(commands, match.end())]
    return ends


def read_call(verb: str, arguments: list[JsonValue]) -> Command:
    op = cast(Op, ALIASES.get(verb.lower(), verb.lower()))
    if op not in get_args(Op):
        raise Refusal(_("“%(name).40s” is not an update command."), name=verb)
    match op, arguments:
        case "set", [path, *values] if values:
            # The old value may come first. Nothing checks it.
            return Command(op, to_path(path), values[-1])
        case "add" | "insert", [path, value]:
            return Command(op, to_path(path), value)
        case "insert", [path, key, value]:
            return Command(op, to_path(path), value, key=key)
        case "delete", [path]:
            return Command(op, to_path(path))
        # A write without a key removes the whole container, so null cannot name an element.
        case "delete", [path, key] if key is not None:
            return Command(op, to_path(path), key=key)
        case "move", [path, target]:
            return Command(op, to_path(path), to=to_path(target))
    raise Refusal(_("These are not the arguments that “%(name)s” takes."), name=verb)


def to_path(argument: JsonValue, *, is_patch: bool = False) -> Path:
    """A dotted path, or a JSON Pointer. In a patch, a pointer may lack its first slash."""
    if not (isinstance(argument, str) or is_number(argument)):
        raise Refusal(_("“%(value).40s” is not a path."), value=argument)
    text = str(argument)
    if not (text.startswith("/") or (is_patch and "/" in text)):
        return parse_path(text)
    check_length(len(text))
    return path_from([segment.replace("~1", "/").replace("~0", "~") for segment in text.strip().split("/") if segment])


def read_operation(item: JsonValue) -> Command:
    if not isinstance(item, dict) or not isinstance(op := item.get("op"), str):
        raise Refusal(_("An operation must be an object with an “op”."))
    try:
        path = to_path(item["from" if (op := op.strip().lower()) == "move" else "path"], is_patch=True)
        match op:
            case "move":
                return Command("move", path, to=to_path(item["to" if "to" in item else "path"], is_patch=True))
            case "remove" | "delete":
                return Command("delete", path)
            case "add" | "insert":
                return Command("insert", path[:-1], item["value"], key=path[-1] if path else None)
            case "replace" | "set" | "delta":
                return Command("add" if op == "delta" else "set", path, item["value"])
    except KeyError as error:
        raise Refusal(_("The operation has no “%(field)s”."), field=error.args[0]) from None
    raise Refusal(_("“%(name).40s” is not an update command."), name=op)
