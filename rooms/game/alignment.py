"""Works out which items of a list are the same ones after the list has changed."""

import json
import zlib
from difflib import SequenceMatcher
from itertools import product
from typing import Any

# Comparing every item with every other is quadratic. Past this many pairs, items are matched by position.
MAX_COMPARISONS = 250_000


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
