"""Variables and leaves as the admin shows them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cards.declarations import Declaration
from hooks.paths import ROOTS
from hooks.writes import Path
from rooms.game.exposure import Rules
from rooms.game.world import World
from rooms.models import Variable
from rooms.story.values import as_text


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


def leaf_rows(world: World) -> Iterator[Row]:
    rules = Rules(world.exposure)
    for path, value in world.tree.leaves():
        yield Row(spelled(path), " › ".join(path), value, not rules.shows(path, value))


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
