"""JSON from outside: paths into it, making it fit to store, and saying what pydantic found wrong with it."""

import re
import sys
from dataclasses import dataclass
from threading import Lock
from typing import Literal, TypeVar

from cachetools import LRUCache, cached
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import JsonValue, ValidationError
from pydantic_core import ErrorDetails, to_json

from hooks.base.errors import OverLimit, Refusal
from hooks.base.limits import MAX_DEPTH, MAX_PATH_LENGTH, MAX_VALUE_SIZE
from hooks.base.text import clean_text

Value = TypeVar("Value")

# As JSON, of all that `shared` remembers. A rule skill takes about a tenth.
MAX_SHARED_BYTES = 4 * 2**20
# sandbox/child/js/store.js reads paths by the same rules.
# Every segment is text. It counts as an index only where it meets a list.
Path = tuple[str, ...]
Op = Literal["set", "insert", "delete", "add", "move"]
SEGMENT = re.compile(r"""\[\s*"([^"]*)"\s*\]|\[\s*'([^']*)'\s*\]|\[([^\]]*)\]|"([^"]*)"(?=[.\[]|$)|([^.\[]+)""")
ROOTS = ("variables", "stat_data")
FORBIDDEN = "__proto__"
# A character's path of this and an item's name leads into their inventory.
INVENTORY = "$inventory"
MAX_FAULT_LENGTH = 300
# A union adds the name of each of its types to a fault's location. They mean nothing to whoever wrote the input.
TYPE_NAME = re.compile(r"int|float|str|bool|list|dict|constrained-\w+|[\w-]+\[.*\]")
# pydantic speaks only English, so the faults that people make have texts here, by their types.
FAULTS = {
    "missing": gettext_noop("Field required"),
    "extra_forbidden": gettext_noop("Extra inputs are not permitted"),
    "literal_error": gettext_noop("Input should be {expected}"),
    "greater_than_equal": gettext_noop("Input should be greater than or equal to {ge}"),
    "less_than_equal": gettext_noop("Input should be less than or equal to {le}"),
    "finite_number": gettext_noop("Input should be a finite number"),
    "too_long": gettext_noop("Input should have at most {max_length} items"),
    "too_short": gettext_noop("Input should have at least {min_length} items"),
    "string_too_long": gettext_noop("String should have at most {max_length} characters"),
    "string_too_short": gettext_noop("String should have at least {min_length} characters"),
    "string_pattern_mismatch": gettext_noop("String should match pattern '{pattern}'"),
    "union_tag_invalid": gettext_noop("{discriminator} should be one of {expected_tags}"),
    "union_tag_not_found": gettext_noop("{discriminator} is required"),
    # These stand for each fault whose type begins so, such as "int_type" and "int_parsing".
    "string": gettext_noop("Input should be a valid string"),
    "int": gettext_noop("Input should be a valid integer"),
    "float": gettext_noop("Input should be a valid number"),
    "bool": gettext_noop("Input should be a valid boolean"),
    "list": gettext_noop("Input should be a valid list"),
    "dict": gettext_noop("Input should be an object"),
    "model": gettext_noop("Input should be an object"),
}


@dataclass(frozen=True, slots=True)
class Write:
    """A change to a variable that a hook, a template, a tool or an update command asks for."""

    op: Op
    path: Path
    value: JsonValue = None
    # For `insert`, the key or index to insert at. For `delete`, the key, index or element to remove.
    key: JsonValue = None
    # For `move`, the new place of what is at `path`.
    to: Path = ()
    # Who asked, and during which event, for the trace.
    script: str = ""
    event: str = ""
    reason: str = ""
    # The id of the character whose variable it is. None for the room's.
    of: str | None = None


def parse_path(text: str) -> Path:
    """Reads `a.b.0`, `a[0]`, `a["x.y"]` or `a."x y"`. The empty path is the root."""
    check_length(len(text))
    return path_from([segment_of(match) for match in SEGMENT.finditer(text.strip())])


def path_from(segments: list[str]) -> Path:
    """Checks them, and leaves out a leading `variables` or `stat_data`."""
    for root in ROOTS:
        if segments[:1] == [root]:
            segments = segments[1:]
    return check_path(tuple(segments))


def segment_of(match: re.Match[str]) -> str:
    bracketed = match[3]
    return bracketed.strip() if bracketed is not None else match[match.lastindex or 0]


def check_path(path: Path) -> Path:
    if len(path) > MAX_DEPTH:
        raise Refusal(_("A path may have at most %(limit)d parts."), limit=MAX_DEPTH)
    check_length(sum(map(len, path)))
    path = tuple(map(clean_text, path))
    if FORBIDDEN in path:
        raise Refusal(_("“%(name)s” cannot be part of a path."), name=FORBIDDEN)
    return path


def check_length(length: int) -> None:
    if length > MAX_PATH_LENGTH:
        raise Refusal(_("A path may have at most %(limit)d characters."), limit=MAX_PATH_LENGTH)


def format_path(path: Path) -> str:
    return ".".join(path)


def clean_value(value: object, *, limit: int = MAX_VALUE_SIZE) -> JsonValue:
    """A copy with clean strings. Refuses what is not JSON, too large or too deep."""
    measure(value, limit)
    return cleaned(value)


def measure(value: object, limit: int) -> int:
    """About the length of the value's JSON. Stops at the limit, so that shared or circular parts cost little."""
    size = 0
    level = [value]
    for _depth in range(MAX_DEPTH + 1):
        below: list[object] = []
        for item in level:
            if isinstance(item, dict):
                size += 2 + sum(len(str(key)) + 3 for key in item)
                below.extend(item.values())
            elif isinstance(item, list):
                size += 2
                below.extend(item)
            else:
                size += size_of_scalar(item)
            if size + len(below) > limit:
                raise OverLimit(_("The value is larger than %(limit)d characters."), limit=limit)
        if not below:
            return size
        level = below
    raise OverLimit(_("The value is nested more than %(limit)d levels deep."), limit=MAX_DEPTH)


def size_of_scalar(value: object) -> int:
    if isinstance(value, str):
        return len(value) + 3
    if value is None or (isinstance(value, int | float) and abs(value) <= sys.float_info.max):
        return 5
    if isinstance(value, int | float):
        raise Refusal(_("A number must be finite."))
    raise Refusal(_("A value must be text, a number, true, false, null, a list or an object."))


def cleaned(value: object) -> JsonValue:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, dict):
        return {clean_text(str(key)): cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [cleaned(item) for item in value]
    return value if isinstance(value, int | float) else None


def describe_faults(error: ValidationError, most: int = 1) -> str:
    """The first faults, each as "path.to.field: what is wrong". The input is left out, since it may be secret."""
    faults = (f"{'.'.join(map(str, fault_path(fault)))}: {fault_message(fault)}" for fault in error.errors()[:most])
    return "; ".join(clean_text(fault.removeprefix(": ")[:MAX_FAULT_LENGTH]) for fault in faults)


def fault_path(fault: ErrorDetails) -> list[str | int]:
    return [part for part in fault["loc"] if not TYPE_NAME.fullmatch(str(part))]


def fault_message(fault: ErrorDetails) -> str:
    """In the active language. A ValueError of our own validators comes without the words that pydantic puts first."""
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    message = FAULTS.get(fault["type"]) or FAULTS.get(fault["type"].partition("_")[0])
    return _(message).format_map(fault.get("ctx", {})) if message else fault["msg"]


@cached(
    LRUCache(MAX_SHARED_BYTES, getsizeof=lambda value: len(to_json(value))),
    key=lambda value: (type(value), to_json(value)),
    lock=Lock(),
)
def shared(value: Value) -> Value:
    """An equal value that is in memory already, or else this one. For what many rooms hold, and none changes."""
    return value
