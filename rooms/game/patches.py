"""Compares JSON values, records a change to one as a patch, and takes it back. The format is stored, and so fixed.

A patch is about as small as the change. It records what the change made as well as what was there before, so that it
can take back just that, and leave what someone has added or edited since.

    ["set", path, earlier, made]
    ["remove", path, made]
    ["put", path, earlier, position, a list that holds the value if the key was added again]
    ["splice", path, start, made, earlier, the list's length, fingerprints of the items before, and of those after]
"""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator, Set
from difflib import SequenceMatcher
from itertools import product
from typing import Any

# Comparing every item with every other is quadratic. Past this many pairs, items are matched by position.
MAX_COMPARISONS = 250_000
Patch = list[list[Any]]
Place = tuple[str, ...]
# Paths, each with a list that holds its value if it has one. A number in a path is a position in a list. An item that a
# turn added to a list has {"added": the item as that turn made it} instead.
Values = list[tuple[list[Any], Any]]

ABSENT: Any = object()
# The items on each side of a splice by which it is found again.
NEIGHBOURS = 6


class Fingerprint(str):
    """Stands for an item that only has to be recognised."""


def fingerprint(item: Any) -> Fingerprint:
    if isinstance(item, Fingerprint):
        return item
    return Fingerprint(f"{zlib.crc32(json.dumps(item).encode()):08x}")


def same(one: Any, other: Any) -> bool:
    """To `==`, True is 1 and the order of keys does not count. Branches that the two share are not walked."""
    if one is other or one != other:
        return one is other
    if isinstance(one, dict):
        return list(one) == list(other) and all(map(same, one.values(), other.values()))
    if isinstance(one, list):
        return all(map(same, one, other))
    return isinstance(one, str) or type(one) is type(other)


def common_length(one: list[Any], other: list[Any]) -> int:
    differences = (index for index, pair in enumerate(zip(one, other, strict=False)) if not same(*pair))
    return next(differences, min(len(one), len(other)))


def likeness(one: Any, other: Any) -> int:
    """How many plain values two containers share."""
    if isinstance(one, dict) and isinstance(other, dict):
        return sum(likeness(value, other[key]) for key, value in one.items() if key in other)
    if isinstance(one, list) and isinstance(other, list):
        return sum(map(likeness, one, other))
    return int(one == other)


def align(old: list[Any], new: list[Any]) -> dict[int, int]:
    """The new position of each old item that is still there, edited or not. Items keep their order."""
    old_prints, new_prints = list(map(fingerprint, old)), list(map(fingerprint, new))
    start = common_length(old_prints, new_prints)
    end = common_length(old_prints[start:][::-1], new_prints[start:][::-1])
    pairs = {index: index for index in range(start)} | {len(old) - n: len(new) - n for n in range(1, end + 1)}
    olds, news = range(start, len(old) - end), range(start, len(new) - end)
    if len(olds) * len(news) > MAX_COMPARISONS:
        return pairs | dict(zip(olds, news, strict=False))
    matcher = SequenceMatcher(a=old_prints[start : olds.stop], b=new_prints[start : news.stop], autojunk=False)
    unmoved = sum(old_prints[index] == new_prints[index] for index in olds) if olds == news else 0
    if unmoved and unmoved >= sum(block.size for block in matcher.get_matching_blocks()):
        return pairs | dict(zip(olds, news, strict=True))
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        runs = olds[old_start:old_end], news[new_start:new_end]
        pairs |= dict(zip(*runs, strict=True)) if tag == "equal" else align_edited(old, new, *runs)
    return pairs


def align_edited(old: list[Any], new: list[Any], olds: range, news: range) -> dict[int, int]:
    """Pairs the two most alike, and then those on each side of them. With nothing alike, equal runs pair up."""
    scores = ((likeness(old[one], new[other]), -one, -other) for one in olds for other in news)
    score, one, other = max(scores, default=(0, 0, 0))
    if not score or len(olds) > 50:
        return dict(zip(olds, news, strict=True)) if len(olds) == len(news) else {}
    one, other = -one, -other
    before = align_edited(old, new, range(olds.start, one), range(news.start, other))
    return before | {one: other} | align_edited(old, new, range(one + 1, olds.stop), range(other + 1, news.stop))


def align_in_any_order(old: list[Any], new: list[Any]) -> dict[int, int]:
    """As `align`, but it also finds the items that have changed places."""
    pairs, old_prints, new_prints = align(old, new), list(map(fingerprint, old)), list(map(fingerprint, new))
    sure = {one: other for one, other in pairs.items() if old_prints[one] == new_prints[other]}
    olds, news = set(range(len(old))) - sure.keys(), set(range(len(new))) - set(sure.values())
    if len(olds) * len(news) > MAX_COMPARISONS:
        return pairs

    def rank(pair: tuple[int, int]) -> tuple[bool, int, bool]:
        one, other = pair
        shared = likeness(old[one], new[other]) if isinstance(old[one], dict | list) else 0
        return old_prints[one] == new_prints[other], shared, pairs.get(one) == other

    for one, other in sorted(product(sorted(olds), sorted(news)), key=rank, reverse=True):
        if one in olds and other in news and any(rank((one, other))):
            sure[one] = other
            olds.remove(one)
            news.remove(other)
    return sure


def steps_back(now: Any, then: Any, path: list[str]) -> Iterator[list[Any]]:
    if same(now, then):
        return
    if isinstance(now, dict) and isinstance(then, dict):
        yield from steps_back_in_object(now, then, path)
    elif isinstance(now, list) and isinstance(then, list):
        start = common_length(now, then)
        kept = common_length(now[start:][::-1], then[start:][::-1])
        end = len(now) - kept
        sides = now[max(start - NEIGHBOURS, 0) : start], now[end : end + NEIGHBOURS]
        neighbours = [list(map(fingerprint, side)) for side in sides]
        yield ["splice", path, start, now[start:end], then[start : len(then) - kept], len(now), *neighbours]
    else:
        yield ["set", path, then, now]


def steps_back_in_object(now: dict[str, Any], then: dict[str, Any], path: list[str]) -> Iterator[list[Any]]:
    yield from (["remove", [*path, key], value] for key, value in now.items() if key not in then)
    # A key that was removed and added again stands at the end, and has to be put back in its place.
    in_place = (key for key in now if key in then)
    expected = next(in_place, None)
    for position, (key, value) in enumerate(then.items()):
        if key == expected:
            expected = next(in_place, None)
            # Most of a long journal is shared with its earlier self.
            if now[key] is not value:
                yield from steps_back(now[key], value, [*path, key])
        else:
            yield ["put", [*path, key], value, position, [now[key]] if key in now else []]


def apply_patch(document: dict[str, Any], patch: Patch, edited: Set[Place] = frozenset()) -> "Merger":
    merger = Merger(edited)
    for step in patch:
        merger.apply(document, *step)
    return merger


class Merger:
    """Merges three versions of a value: the `earlier` one, what a change `made` of it, and the `current` one."""

    def __init__(self, edited: Set[Place]) -> None:
        # The places that it left as they are, because their values have changed since, or have been `edited`.
        self.conflicts: list[Place] = []
        self.overwritten: Values = []
        self.edited, self.around_edits = edited, {place[:end] for place in edited for end in range(len(place))}

    def is_edited(self, place: Place) -> bool:
        return any(place[:end] in self.edited for end in range(len(place) + 1))

    def is_untouched(self, place: Place) -> bool:
        return not (place in self.around_edits or self.is_edited(place))

    def apply(self, document: dict[str, Any], kind: str, path: list[str], *arguments: Any) -> None:
        parent, place, key = parent_in(document, path), tuple(path), path[-1]
        if parent is None:
            self.conflicts += [] if kind == "remove" else [place]
            return
        current = parent.get(key, ABSENT)
        if kind == "splice":
            value = self.splice(current, place, *arguments)
        elif kind == "set":
            value = self.merge(arguments[0], arguments[1], current, place)
        elif kind == "remove":
            value = self.merge(ABSENT, arguments[0], current, place)
        else:
            earlier, position, added = arguments
            value = self.merge(earlier, added[0] if added else ABSENT, current, place)
            # The key goes back to its position.
            parent.pop(key, None)
            followers = {name: parent.pop(name) for name in list(parent)[position:]}
            parent.update({key: None} | followers)
        if value is ABSENT:
            parent.pop(key, None)
        else:
            parent[key] = value

    def merge(self, earlier: Any, made: Any, current: Any, place: Place) -> Any:
        if same(current, made) and self.is_untouched(place):
            return earlier
        if same(made, earlier):
            return current
        kind = type(made)
        is_branch = kind in (dict, list) and isinstance(current, kind) and not self.is_edited(place)
        if is_branch and (earlier is ABSENT or isinstance(earlier, kind)) and not same(current, earlier):
            merge = self.merge_objects if kind is dict else self.merge_lists
            merged = merge(kind() if earlier is ABSENT else earlier, made, current, place)
            return ABSENT if earlier is ABSENT and not merged else merged
        self.overwritten.append((list(place), [] if earlier is ABSENT else [earlier]))
        self.conflicts += [] if same(current, earlier) else [place]
        return current

    def merge_objects(self, earlier: Any, made: Any, current: Any, place: Place) -> Any:
        merged = {
            key: self.merge(earlier.get(key, ABSENT), made.get(key, ABSENT), current.get(key, ABSENT), (*place, key))
            for key in earlier | current
        }
        return {key: value for key, value in merged.items() if value is not ABSENT}

    def merge_lists(self, earlier: Any, made: Any, current: Any, place: Place, offset: int = 0) -> Any:
        to_earlier, to_current = align_in_any_order(made, earlier), align_in_any_order(made, current)
        kept, unmoved = set(to_earlier.values()), dict(align(made, earlier).items() & to_earlier.items())
        removed = {index: item for index, item in enumerate(earlier) if index not in kept}
        merged = list(current)
        for index, item in enumerate(made):
            was = earlier[to_earlier[index]] if index in to_earlier else ABSENT
            if (position := to_current.get(index)) is None:
                self.conflicts += [] if was is ABSENT or same(was, item) else [place]
                continue
            inside = (*place, str(offset + position))
            if was is ABSENT and not (same(item, current[position]) and self.is_untouched(inside)):
                # It stays whole, since the edited fields mean nothing without the rest.
                self.conflicts.append(inside)
                self.overwritten.append((list(inside), {"added": item}))
                continue
            merged[position] = self.merge(was, item, current[position], inside)
            if index in to_earlier and index not in unmoved:
                removed[to_earlier[index]], merged[position] = merged[position], ABSENT
        positions = {unmoved[index]: to_current[index] for index in unmoved.keys() & to_current.keys()}
        return with_items_restored(merged, removed, positions)

    def splice(
        self, current: Any, place: Place, start: int, made: list[Any], earlier: list[Any], *surroundings: Any
    ) -> Any:
        if not isinstance(current, list) or self.is_edited(place):
            self.conflicts.append(place)
            return current
        length, *sides = surroundings
        before, after = ([Fingerprint(text) for text in side] for side in sides)
        window = [*before, *made, *after]
        first = start - len(before)
        is_as_made = list(map(fingerprint, current[first : first + len(window)])) == list(map(fingerprint, window))
        if is_as_made and self.is_untouched(place):
            return [*current[:start], *earlier, *current[start + len(made) :]]
        # In a list that is too long to search, only items that were added or removed since are allowed for.
        is_too_long = len(current) * len(window) > MAX_COMPARISONS
        slack = abs(len(current) - length) + 1 if is_too_long else max(len(current), length)
        first, last = max(first - slack, 0), first + len(window) + slack
        merged = self.merge_lists([*before, *earlier, *after], window, current[first:last], place, first)
        return [*current[:first], *merged, *current[last:]]


def with_items_restored(items: list[Any], removed: dict[int, Any], positions: dict[int, int]) -> list[Any]:
    """Puts each removed item back behind the nearest one that stood before it. `positions` says where those are now."""
    returning = defaultdict(list)
    slot = min(positions.values(), default=0)
    for index in sorted([*removed, *positions]):
        if index in positions:
            slot = positions[index] + 1
        else:
            returning[slot].append(removed[index])
    restored = [item for slot, kept in enumerate([*items, ABSENT]) for item in (*returning[slot], kept)]
    return [item for item in restored if item is not ABSENT]


def parent_in(document: dict[str, Any], path: list[Any]) -> Any:
    """The object or list that the path's last key is for. None if there is none."""
    parent: Any = None
    child: Any = document
    for key in path:
        parent = child
        if isinstance(key, int) and isinstance(parent, list) and key < len(parent):
            child = parent[key]
        elif isinstance(key, str) and isinstance(parent, dict):
            child = parent.get(key)
        else:
            return None
    return parent


def value_at(document: dict[str, Any], path: list[Any]) -> Any:
    parent = parent_in(document, path)
    return parent.get(path[-1]) if isinstance(parent, dict) else parent and parent[path[-1]]
