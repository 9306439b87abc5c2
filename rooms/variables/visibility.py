"""Decides which variables players may see. Nothing else does."""

import json
from collections.abc import Iterator
from typing import Any

from cards.macros import name_user
from cards.mvu.tree import Tree
from hooks.writes import Path
from rooms.models import RoomState, Variable

# Pairs of a path and whether the leaves under it are shown.
Exposure = list[list[Any]]


def with_rule(exposure: Exposure, prefix: Path, shown: bool) -> Exposure:
    """A new rule overrides the earlier ones at and under its path."""
    return [rule for rule in exposure if tuple(rule[0][: len(prefix)]) != prefix] + [[list(prefix), shown]]


def variables_shown(state: RoomState, variables: list[Variable], user: str, *, to_keeper: bool) -> list[dict[str, Any]]:
    shown = [module_variable(variable, state.room.locale) for variable in variables]
    if to_keeper or any(is_shown for _, is_shown in state.exposure):
        shown += tree_leaves(state, user)
    return [item for item in shown if to_keeper or not item.get("hidden")]


def module_variable(variable: Variable, locale: str) -> dict[str, Any]:
    declared = variable.declaration
    item = {"id": declared.id, "label": declared.label_in(locale), "kind": declared.kind, "value": variable.value}
    extras = {
        "min": declared.minimum,
        "max": declared.maximum,
        "options": declared.options or None,
        "hidden": declared.visibility != "player" or None,
    }
    return item | {name: value for name, value in extras.items() if value is not None}


def tree_leaves(state: RoomState, user: str) -> Iterator[dict[str, Any]]:
    rules = {tuple(path): is_shown for path, is_shown in state.exposure}
    for path, value in Tree.load(state.tree, state.shape).leaves():
        # The longest rule that matches decides.
        is_shown = next((rules[path[:end]] for end in range(len(path), -1, -1) if path[:end] in rules), False)
        if isinstance(value, bool | int | float):
            kind = "bool" if isinstance(value, bool) else "number"
        else:
            kind, value = "text", name_user(as_text(value), user)
        name = ".".join(path)
        item = {"id": f"mvu.{name}", "label": name_user(name, user), "kind": kind, "value": value}
        yield item | {"path": [name_user(segment, user) for segment in path]} | ({} if is_shown else {"hidden": True})


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
