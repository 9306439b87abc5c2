"""Variables and leaves as the admin shows them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cards.declarations import Declaration
from cards.macros.syntax import ANY_USER
from hooks.paths import ROOTS
from hooks.writes import Path
from rooms.models import RoomState, Variable
from rooms.variables.visibility import as_text, tree_leaves
from rooms.variables.world import World


@dataclass(frozen=True)
class Row:
    # What actions know it by.
    name: str
    label: str
    value: Any
    is_hidden: bool
    declaration: Declaration | None = None

    @property
    def is_text(self) -> bool:
        return isinstance(self.value, str)

    @property
    def text(self) -> str:
        return as_text(self.value)

    @property
    def options(self) -> list[str]:
        """Empty for a value that is typed in."""
        declared = self.declaration
        return {"bool": ["true", "false"], "enum": declared.options}.get(declared.kind, []) if declared else []


def variable_rows(variables: list[Variable], locale: str) -> Iterator[Row]:
    for variable in variables:
        declared = variable.declaration
        yield Row(declared.id, declared.label_in(locale), variable.value, declared.visibility != "player", declared)


def leaf_rows(state: RoomState, world: World) -> Iterator[Row]:
    for (path, value), shown in zip(world.tree.leaves(), tree_leaves(state, ANY_USER), strict=True):
        yield Row(spelled(path), " › ".join(path), value, "hidden" in shown)


def spelled(path: Path) -> str:
    """The text that `parse_path` reads as this path, whatever its keys hold."""
    if path and path[0] in ROOTS:
        path = (*ROOTS, *path)
    return "".join(map(spelled_key, path)).removeprefix(".")


def spelled_key(key: str) -> str:
    if key and key == key.strip() and set(key).isdisjoint('.["*'):
        return f".{key}"
    return f"['{key}']" if '"' in key else f'["{key}"]'


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def indented(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
