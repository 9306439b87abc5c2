"""MVU's dialect of JSON Patch."""

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.mvu.edits import Command
from hooks.errors import Refusal
from hooks.paths import ROOTS, check_length, check_path, parse_path
from hooks.writes import Path


def read_operation(item: JsonValue) -> Command:
    if not isinstance(item, dict) or not isinstance(op := item.get("op"), str):
        raise Refusal(_("An operation must be an object with an “op”."))
    op = op.strip().lower()
    if op == "move":
        return Command("move", pointer_in(item, "from"), to=pointer_in(item, "to" if "to" in item else "path"))
    path = pointer_in(item, "path")
    if op in ("remove", "delete"):
        return Command("delete", path)
    if op not in ("replace", "set", "delta", "add", "insert"):
        raise Refusal(_("“%(name).40s” is not an update command.") % {"name": op})
    if "value" not in item:
        raise Refusal(_("The operation has no “%(field)s”.") % {"field": "value"})
    if op in ("add", "insert"):
        return Command("insert", path[:-1], item["value"], key=path[-1] if path else None)
    return Command("add" if op == "delta" else "set", path, item["value"])


def pointer_in(item: dict[str, JsonValue], field: str) -> Path:
    text = item.get(field)
    if not isinstance(text, str):
        raise Refusal(_("The operation has no “%(field)s”.") % {"field": field})
    return parse_pointer(text) if "/" in text else parse_path(text)


def parse_pointer(text: str) -> Path:
    check_length(len(text))
    segments = [segment.replace("~1", "/").replace("~0", "~") for segment in text.strip().split("/") if segment]
    for root in ROOTS:
        if segments[:1] == [root]:
            del segments[0]
    return check_path(tuple(segments))
