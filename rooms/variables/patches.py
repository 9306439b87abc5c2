"""What it takes to turn a JSON document back into an earlier one.

A patch is as small as the change, and touches nothing else: what a keeper has added or edited since then survives it.
Turns store patches, so their format is fixed:

    ["set", path, value]            ["put", path, value, position]  (a key that had been removed)
    ["remove", path]                ["splice", path, start, added, removed]
"""

import json
from collections.abc import Iterator
from typing import Any

Patch = list[list[Any]]


def patch_back(now: dict[str, Any], then: dict[str, Any]) -> Patch:
    return list(steps_back(now, then, []))


def same(one: Any, other: Any) -> bool:
    # To Python, True equals 1 and the order of keys does not count.
    return one is other or (one == other and json.dumps(one) == json.dumps(other))


def steps_back(now: Any, then: Any, path: list[str]) -> Iterator[list[Any]]:
    if same(now, then):
        return
    if isinstance(now, dict) and isinstance(then, dict):
        yield from steps_back_in_object(now, then, path)
    elif isinstance(now, list) and isinstance(then, list):
        start = common_length(now, then)
        end = common_length(now[start:][::-1], then[start:][::-1])
        yield ["splice", path, start, now[start : len(now) - end], then[start : len(then) - end]]
    else:
        yield ["set", path, then]


def steps_back_in_object(now: dict[str, Any], then: dict[str, Any], path: list[str]) -> Iterator[list[Any]]:
    yield from (["remove", [*path, key]] for key in now if key not in then)
    # A key that was removed and added again stands at the end, and has to be put back in its place.
    in_place = (key for key in now if key in then)
    expected = next(in_place, None)
    for position, (key, value) in enumerate(then.items()):
        if key == expected:
            expected = next(in_place, None)
            yield from steps_back(now[key], value, [*path, key])
        else:
            yield ["put", [*path, key], value, position]


def common_length(one: list[Any], other: list[Any]) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if not same(*pair))
    return next(differences, min(len(one), len(other)))


def apply_patch(document: dict[str, Any], patch: Patch) -> None:
    """A step whose place has gone since is left out."""
    for kind, (*parents, key), *arguments in patch:
        parent: Any = document
        for name in parents:
            parent = parent.get(name) if isinstance(parent, dict) else None
        if not isinstance(parent, dict):
            continue
        if kind == "set":
            parent[key] = arguments[0]
        elif kind == "remove":
            parent.pop(key, None)
        elif kind == "put":
            put(parent, key, *arguments)
        elif isinstance(parent.get(key), list):
            splice(parent[key], *arguments)


def put(parent: dict[str, Any], key: str, value: Any, position: int) -> None:
    parent.pop(key, None)
    followers = {name: parent.pop(name) for name in list(parent)[position:]}
    parent.update({key: value} | followers)


def splice(items: list[Any], start: int, added: list[Any], removed: list[Any]) -> None:
    # A keeper's edit may have shifted what the turn added.
    for index in (start, *range(len(items))):
        if items[index : index + len(added)] == added:
            items[index : index + len(added)] = removed
            return
