"""The card tree, MVU's `stat_data`: where it starts from, and what each of the five kinds of write does to it."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from typing import Any, Self, cast

from django.utils.translation import gettext_lazy as _
from pydantic import JsonValue

from cards.values.literals import parse_data
from cards.values.nodes import Node, Shape, fill_from_template, index_of, keep_progress, merge, overwrite, read_markers
from cards.values.numbers import Number, is_number, rounded, to_number
from hooks.base.errors import OverLimit, Refusal
from hooks.base.json_data import clean_value, measure
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.paths import Path, Write, check_path, format_path

ROOT = "stat_data"
END = "-"
DATE = re.compile(r"\d{4}-\d\d-\d\d")
# What may enclose initial data, from the outside in.
WRAPPERS = [
    (re.compile(r"\A\s*+<initvar>", re.IGNORECASE), re.compile(r"</initvar>", re.IGNORECASE)),
    (re.compile(r"^[ \t]*+```\w*+(?=[ \t\r]*+(?:$|[{\[]))", re.MULTILINE), re.compile(r"```[ \t\r]*+$", re.MULTILINE)),
]


@dataclass(frozen=True, slots=True)
class Command(Write):
    """A write from an update block. Unlike a script's, it keeps a number a number and adds only to what exists."""


class Tree:
    """A write replaces `data` and never changes it, so copies are free. Treat all that a tree gives as read-only."""

    def __init__(self, root: Node | None = None) -> None:
        self._root = root or Node({})
        # Measuring walks all the data, so it waits until the tree or a copy of it grows.
        self._first_size: Callable[[], int] = cache(partial(measure, self._root.value, MAX_TREE_SIZE))
        self._growth = 0

    @classmethod
    def load(cls, data: dict[str, JsonValue], shape: object) -> Self:
        return cls(Node(data, cast(Shape, shape or {})).fitted())

    @property
    def data(self) -> dict[str, JsonValue]:
        return cast(dict[str, JsonValue], self._root.value)

    @property
    def shape(self) -> dict[str, Any]:
        """JSON to store beside `data`."""
        return dict(self._root.shape)

    @property
    def described(self) -> list[Path]:
        return list(_described_paths(self._root.shape, ()))

    def copy(self) -> Self:
        return copy(self)

    def has(self, path: Path) -> bool:
        return self._root.at(self._root.locate(path)) is not None

    def get(self, path: Path) -> JsonValue:
        """The value at a path, without its description."""
        if not (node := self._root.at(self._root.locate(path))):
            raise _missing(path)
        return node.inner.value

    def leaves(self) -> Iterator[tuple[Path, JsonValue]]:
        return self._root.leaves()

    def overlay(self, later: "Tree") -> None:
        """Merges further initial data. Its values win, and its lists replace ours."""
        self._start_from(merge(self._root, later._root, lambda ours, theirs: theirs))

    def adopt(self, imported: "Tree", earlier: "Tree | None" = None) -> None:
        """Takes a card's new keys, rules and descriptions, and keeps every value that play has reached.

        `earlier` is the initial data of the version that this one replaces. Keys that play took from it stay away.
        """
        new = imported._root.without_removed(earlier._root, self._root) if earlier else imported._root
        self._start_from(merge(self._root, new, keep_progress))

    def apply(self, write: Write) -> None:
        """Makes the whole write, or raises Refusal and makes none of it."""
        edited = self.copy()
        edited._perform(write)
        if edited._growth > self._growth and self._first_size() + edited._growth > MAX_TREE_SIZE:
            raise OverLimit(_("The card tree would grow past %(limit)d characters."), limit=MAX_TREE_SIZE)
        self._root, self._growth = edited._root, edited._growth

    def _start_from(self, root: Node) -> None:
        size = measure(root.value, MAX_TREE_SIZE)
        self._root, self._first_size, self._growth = root, lambda: size, 0

    def _perform(self, write: Write) -> None:
        path, key, value = check_path(write.path), clean_value(write.key), clean_value(write.value)
        is_command = isinstance(write, Command)
        new = read_markers(value, pairs=False) if is_command else Node(value)
        match write.op:
            case "set":
                self._set(self._root.locate(path), new, is_command=is_command)
            case "add":
                self._add(self._root.locate(path), to_number(value), is_command=is_command)
            case "insert":
                self._insert(self._container_at(path), key, new, is_command=is_command)
            case "delete":
                self._take(path if key is None else (*path, self._key_of(path, key)))
            case "move":
                if not (to := check_path(write.to)) or to[: len(path)] == path:
                    raise Refusal(_("%(path)s cannot be moved there."), path=_name(path))
                moved = self._take(path)
                self._put(self._container_at(to[:-1]), to[-1], moved, is_command=is_command)

    def _set(self, place: Path, new: Node, *, is_command: bool = False) -> None:
        if (old := self._root.at(place)) and is_command and old.described and self._root.shape.get("strict_set"):
            new = Node(new.value, old.shape).fitted()
        elif old:
            new = overwrite(old, new)
            # Over a number, a command's text must spell a number. Over a described number, so must anything but null.
            must_be_number = isinstance(new.inner.value, str) or (old.described and new.inner.value is not None)
            if is_command and must_be_number and is_number(old.inner.value):
                new = overwrite(old, Node(to_number(new.inner.value)))
        self._store(place, new)

    def _add(self, place: Path, amount: Number, *, is_command: bool) -> None:
        old = self._root.at(place)
        current = old and old.inner.value
        if is_number(current):
            self._set(place, Node(rounded(current + amount)))
        elif isinstance(current, str) and DATE.match(current):
            self._set(place, Node(_date_after(current, amount)))
        elif current is None and not is_command:
            self._set(place, Node(amount))
        elif old is None:
            raise _missing(place)
        else:
            raise Refusal(_("%(name)s is not a number, so nothing can be added to it."), name=_name(place))

    def _insert(self, place: Path, key: JsonValue, new: Node, *, is_command: bool) -> None:
        container = self._root.at(place) or Node(None)
        if key is None and isinstance(container.value, dict | None) and isinstance(new.value, dict):
            _check_new_keys(place, container, new)
            self._store(place, merge(container, new, overwrite))
        elif key is None and isinstance(container.value, dict):
            raise Refusal(_("%(path)s is an object, so a value needs a key."), path=_name(place))
        else:
            filled = fill_from_template(new, container.shape, self._root.shape)
            self._put(place, END if key is None else _to_key(key), filled, is_command=is_command)

    def _put(self, place: Path, key: str, new: Node, *, is_command: bool) -> None:
        """Into a list, before an index. Into an object, at a key."""
        if (container := self._root.at(place)) and isinstance(container.value, list):
            if is_command and key.startswith("-") and (from_end := index_of(key[1:])):
                key = str(max(len(container.value) - from_end, 0))
            self._create(place, END if (index_of(key) or 0) > len(container.value) else key, new)
        else:
            self._set((*place, key), new)

    def _store(self, place: Path, new: Node) -> None:
        if not place and not isinstance(new.value, dict):
            raise Refusal(_("The card tree itself must be an object."))
        if old := self._root.at(place):
            self._growth += _size(new, place) - _size(old, place)
            self._root = self._root.grafted(place, new)
        else:
            self._create(place[:-1], place[-1], new)

    def _create(self, place: Path, key: str, new: Node) -> None:
        """Gives a container a new key or element, and makes that container first if it is missing or null."""
        container = self._root.at(place) or Node(None)
        if container.value is None:
            self._store(place, Node([]).with_element(0, new) if key in ("0", END) else Node({}).with_child(key, new))
            return
        if not isinstance(container.value, dict | list):
            raise Refusal(_("%(path)s is neither an object nor a list."), path=_name(place))
        _check_open(place, container)
        index = len(container.value) if key == END else index_of(key)
        if isinstance(container.value, dict):
            grown = container.with_child(key, new)
        elif index is not None and index <= len(container.value):
            grown = container.with_element(index, new)
        else:
            raise Refusal(_("The list %(path)s has no place “%(key).40s”."), path=_name(place), key=key)
        self._growth += _size(new, (*place, key)) + _size_of_key(key, container)
        self._root = self._root.grafted(place, grown)

    def _take(self, path: Path) -> Node:
        if not path:
            raise Refusal(_("The card tree itself cannot be removed."))
        place, key = self._container_at(path[:-1]), path[-1]
        if not (container := self._root.at(place)) or not (node := container.child(key)):
            raise _missing(path)
        _check_open(place, container)
        if key in container.shape.get("required", ()):
            raise Refusal(_("The card requires %(path)s, so it cannot be removed."), path=_name(path))
        self._growth -= _size(node, ()) + _size_of_key(key, container)
        self._root = self._root.grafted(place, container.without(key))
        return node

    def _container_at(self, path: Path) -> Path:
        node = self._root.at(place := self._root.locate(path))
        return (*place, "0") if node and node.is_surely_described else place

    def _key_of(self, path: Path, wanted: JsonValue) -> str:
        """In a list, a number is an index and all else an element. In an object, a key, or a number for the nth."""
        if not (container := self._root.at(self._container_at(path))):
            raise _missing(path)
        if isinstance(container.value, list) and not is_number(wanted):
            for key, element in container.children():
                if element.inner.value == wanted and not is_number(element.inner.value):
                    return key
        key = _to_key(wanted)
        if isinstance(container.value, dict) and key not in container.value and is_number(wanted):
            return {str(index): name for index, name in enumerate(container.value)}.get(key, key)
        return key


def read_initial(text: str, *, unwraps_root: bool = True) -> Tree:
    """A card's initial data. Paths start below `stat_data`, so data with only that key is what it holds."""
    text = text.removeprefix("\ufeff")
    for opening, closing in WRAPPERS:
        if start := opening.search(text):
            end = closing.search(text, start.end())
            # Line breaks stand in for what goes, so that errors name the author's own lines.
            text = "\n" * text.count("\n", 0, start.end()) + text[start.end() : end.start() if end else None]
    if not isinstance(data := parse_data(text), dict | None):
        raise Refusal(_("Initial variables must be an object of names and values."))
    root = read_markers(data or {}, pairs=True)
    if unwraps_root and list(Tree(root).data) == [ROOT] and (inner := root.child(ROOT)):
        root = merge(inner, root.without(ROOT), overwrite) if isinstance(inner.value, dict) else root
    return Tree(root)


def _described_paths(shape: Shape, path: Path) -> Iterator[Path]:
    if shape.get("described"):
        yield path
    for key, child in shape.get("children", {}).items():
        yield from _described_paths(child, (*path, key))


def _to_key(key: JsonValue) -> str:
    if not (isinstance(key, str) or is_number(key)):
        raise Refusal(_("“%(value).40s” is neither a key nor an element here."), value=key)
    return check_path((key if isinstance(key, str) else str(to_number(key)),))[0]


def _date_after(date: str, milliseconds: Number) -> str:
    try:
        moment = datetime.fromisoformat(date)
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) + timedelta(milliseconds=milliseconds)
    except (ValueError, OverflowError):
        raise Refusal(_("No date lies %(amount)s ms after “%(date).40s”."), amount=milliseconds, date=date) from None
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _check_open(place: Path, container: Node) -> None:
    if container.shape.get("closed"):
        raise Refusal(_("The card does not let %(path)s gain or lose anything."), path=_name(place))


def _check_new_keys(place: Path, old: Node, new: Node) -> None:
    if isinstance(old.value, dict) and isinstance(new.value, dict):
        for key, child in new.children():
            if known := old.child(key):
                _check_new_keys((*place, key), known, child)
            else:
                _check_open(place, old)


def _size(node: Node, place: Path) -> int:
    """Refuses a node that would lie too deep at that place."""
    nested = node.value
    for _key in place:
        nested = [nested]
    return measure(nested, MAX_TREE_SIZE) - len(place) * len("[]")


def _size_of_key(key: str, container: Node) -> int:
    return len(f'"{key}":') if isinstance(container.value, dict) else 0


def _missing(path: Path) -> Refusal:
    return Refusal(_("There is nothing at %(path)s."), path=_name(path))


def _name(path: Path) -> str:
    return format_path(path) or ROOT
