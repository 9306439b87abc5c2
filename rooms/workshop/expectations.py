"""Compares what a scenario expects with what happened."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Mismatch:
    place: tuple[str, ...]
    expected: Any
    actual: Any


def mismatches(expected: Any, actual: Any, place: tuple[str, ...] = ()) -> Iterator[Mismatch]:
    """An object need only have the fields that are expected. A list must have just the items, in their order."""
    match expected, actual:
        case {"contains": str(part)}, str():
            if part not in actual:
                yield Mismatch(place, expected, actual)
        case {"lacks": str(part)}, str():
            if part in actual:
                yield Mismatch(place, expected, actual)
        case {"contains": item}, list():
            if not has_match(item, actual):
                yield Mismatch(place, expected, actual)
        case {"lacks": item}, list():
            if has_match(item, actual):
                yield Mismatch(place, expected, actual)
        case dict(), dict() if expected:
            for name, field in expected.items():
                yield from mismatches(field, actual.get(name), (*place, name))
        case list(), list() if len(expected) == len(actual):
            for number, pair in enumerate(zip(expected, actual, strict=True), 1):
                yield from mismatches(*pair, (*place, str(number)))
        # To Python, true is 1.
        case _ if expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
            yield Mismatch(place, expected, actual)


def has_match(expected: Any, items: list[Any]) -> bool:
    return any(not any(mismatches(expected, item)) for item in items)
