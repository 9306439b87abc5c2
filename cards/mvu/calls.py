"""Update commands of the form `_.set(path, value);`."""

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.mvu.edits import Command
from cards.mvu.numbers import is_number
from cards.mvu.patches import parse_pointer
from hooks.errors import Refusal
from hooks.paths import parse_path
from hooks.writes import Op, Path

VERBS: dict[str, Op] = {
    "set": "set",
    "add": "add",
    "insert": "insert",
    "assign": "insert",
    "remove": "delete",
    "unset": "delete",
    "delete": "delete",
    "move": "move",
}


def read_call(verb: str, arguments: list[JsonValue]) -> Command:
    op = VERBS.get(verb.lower())
    if op is None:
        raise Refusal(_("“%(name).40s” is not an update command.") % {"name": verb})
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
    raise Refusal(_("These are not the arguments that “%(name)s” takes.") % {"name": verb})


def to_path(argument: JsonValue) -> Path:
    if not (isinstance(argument, str) or is_number(argument)):
        raise Refusal(_("“%(value).40s” is not a path.") % {"value": argument})
    text = str(argument)
    return parse_pointer(text) if text.startswith("/") else parse_path(text)
