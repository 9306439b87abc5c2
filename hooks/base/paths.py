"""Paths into the variables, and the writes that name them."""

import re
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext as _
from pydantic import JsonValue

from hooks.base.errors import Refusal
from hooks.base.limits import MAX_DEPTH, MAX_PATH_LENGTH
from hooks.base.text import clean_text

# sandbox/child/js/store.js reads paths by the same rules.
# Every segment is text. It counts as an index only where it meets a list.
Path = tuple[str, ...]
Op = Literal["set", "insert", "delete", "add", "move"]
SEGMENT = re.compile(r"""\[\s*"([^"]*)"\s*\]|\[\s*'([^']*)'\s*\]|\[([^\]]*)\]|"([^"]*)"(?=[.\[]|$)|([^.\[]+)""")
ROOTS = ("variables", "stat_data")
FORBIDDEN = "__proto__"
# A character's path of this and an item's name leads into their inventory.
INVENTORY = "$inventory"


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
