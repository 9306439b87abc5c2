"""Variables and leaves as the admin shows them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from cards.values.declarations import Declaration
from hooks.base.json_data import ROOTS, Path
from rooms.actions.variables import variable_version
from rooms.game.exposure import ExposureIndex, shown_leaves
from rooms.game.world import World
from rooms.story.values import as_text

MAX_BRANCHES_OFFERED = 300
VALUES_IN_SUMMARY = 3


@dataclass(frozen=True)
class Row:
    # What actions know it by.
    name: str
    label: str
    value: Any
    is_hidden: bool
    # Whether the latest turn changed it.
    is_changed: bool
    # Only a module variable has these.
    declaration: Declaration | None = None
    version: str = ""

    @property
    def seen(self) -> str:
        return json.dumps(self.value)

    @property
    def options(self) -> list[str]:
        return options_of(self.declaration)


@dataclass(frozen=True)
class Branch:
    name: str
    label: str
    # Whether the card's status page draws it.
    is_named: bool
    # Whether players see any of it.
    is_shown: bool


def options_of(declared: Declaration | None) -> list[str]:
    """Empty for a value that is typed in."""
    return {"bool": ["true", "false"], "enum": declared.options}.get(declared.kind, []) if declared else []


def variable_rows(world: World, locale: str) -> Iterator[Row]:
    changed = changed_paths(world)
    for name, declared in world.declarations.items():
        if declared.per == "room":
            label, version = declared.label_in(locale), variable_version(world, name)
            is_hidden = declared.visibility != "player"
            yield Row(name, label, world.values[name], is_hidden, (name,) in changed, declared, version)


def leaf_rows(world: World, leaves: Iterable[tuple[Path, Any]]) -> Iterator[Row]:
    rules, changed = ExposureIndex(world.exposure), changed_paths(world)
    for path, value in leaves:
        is_changed = not changed.isdisjoint(prefixes(path))
        yield Row(spelled(path), " › ".join(path), value, not rules.shows(path, value), is_changed)


def sheet_summary(world: World, of: str, locale: str) -> Iterator[Row]:
    """A rule system declares what matters most first. Whatever the latest turn changed joins those."""
    declared = {item.id: item for item in world.declarations.values() if item.per == "character"}
    first, changed = list(declared)[:VALUES_IN_SUMMARY], {path[0] for path in changed_paths(world, of)}
    for name, value in world.sheet_values(of).items():
        if name in first or name in changed:
            label = declared[name].label_in(locale) if name in declared else name
            yield Row(name, label, as_text(value), is_hidden=False, is_changed=name in changed)


def changed_paths(world: World, of: str | None = None) -> set[Path]:
    return {tuple(change["path"]) for change in world.last_changes if change["of"] == of}


def prefixes(path: Path) -> Iterator[Path]:
    return (path[:end] for end in range(1, len(path) + 1))


def branches_to_offer(world: World, named: list[Path]) -> list[Branch]:
    """The branches that a status page names, and then the roots of which it names nothing."""
    roots = {path[0] for path in named}
    others = [(key,) for key in world.tree.data if key not in roots and not key.startswith("$")]
    shown = {prefix for path, _value in shown_leaves(world.tree, world.exposure) for prefix in prefixes(path)}
    offered = [*named, *others][:MAX_BRANCHES_OFFERED]
    return [Branch(spelled(path), " › ".join(path), path[0] in roots, path in shown) for path in offered]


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
