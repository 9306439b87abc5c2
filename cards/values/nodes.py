"""A part of the card tree with its shape: what the card said about it that the data does not show.

Nothing here changes a value or a shape. Every edit makes a new node that shares the untouched parts.
A place is a path as stored: it names the "0" of each described leaf that it enters.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeGuard

from pydantic import JsonValue
from typing_extensions import TypedDict

from hooks.base.paths import Path

# The keys of a described leaf's value and description.
HALVES = ("0", "1")
OPEN_LIST = "$__META_EXTENSIBLE__$"


class Shape(TypedDict, total=False):
    described: bool
    closed: bool
    required: list[str]
    template: JsonValue
    # By key or index, and only for the children that have a shape.
    children: dict[str, "Shape"]
    # These count only at the root.
    strict_set: bool
    strict_template: bool
    concat_template: bool


@dataclass(frozen=True, slots=True)
class Node:
    value: JsonValue
    shape: Shape = field(default_factory=Shape)

    @property
    def described(self) -> bool:
        return self.shape.get("described", False)

    @property
    def is_surely_described(self) -> bool:
        """Two texts in a card's data count as a described leaf only until a write treats them as a list."""
        return self.described and not isinstance(self.inner.value, str)

    @property
    def inner(self) -> "Node":
        """The value of a described leaf. Any other node is its own value."""
        return (self.described and self.child("0")) or self

    @property
    def shapes(self) -> dict[str, Shape]:
        return self.shape.get("children", {})

    def child(self, key: str) -> "Node | None":
        if isinstance(self.value, dict) and key in self.value:
            return Node(self.value[key], self.shapes.get(key, {}))
        if isinstance(self.value, list) and (index := index_of(key)) is not None and index < len(self.value):
            return Node(self.value[index], self.shapes.get(key, {}))
        return None

    def children(self) -> Iterator[tuple[str, "Node"]]:
        if isinstance(self.value, dict | list):
            for key, value in self.value.items() if isinstance(self.value, dict) else enumerate(self.value):
                yield str(key), Node(value, self.shapes.get(str(key), {}))

    def locate(self, path: Path) -> Path:
        """`joy.0` and `joy.1` are the halves of a described leaf. Any other key goes on into its value."""
        if not path:
            return ()
        is_inside = self.is_surely_described and path[0] not in HALVES
        child = (self.inner if is_inside else self).child(path[0])
        return ("0",) * is_inside + (path[0], *(child.locate(path[1:]) if child else path[1:]))

    def at(self, place: Path) -> "Node | None":
        node: Node | None = self
        for key in place:
            node = node and node.child(key)
        return node

    def grafted(self, place: Path, node: "Node") -> "Node":
        """With another node at a place that exists."""
        child = self.child(place[0]) if place else None
        return self.with_child(place[0], child.grafted(place[1:], node)) if child else node

    def with_child(self, key: str, child: "Node") -> "Node":
        """With the key set or, in a list, with an existing element replaced."""
        shapes = self.shapes | {key: child.shape} if child.shape or key in self.shapes else self.shapes
        if isinstance(self.value, dict):
            return self.rebuilt(self.value | {key: child.value}, shapes)
        assert isinstance(self.value, list)
        return self.rebuilt([*self.value[: int(key)], child.value, *self.value[int(key) + 1 :]], shapes)

    def with_element(self, index: int, child: "Node") -> "Node":
        assert isinstance(self.value, list)
        shapes = {str(int(key) + (int(key) >= index)): shape for key, shape in self.shapes.items()}
        return self.rebuilt([*self.value[:index], child.value, *self.value[index:]], shapes | {str(index): child.shape})

    def without(self, key: str) -> "Node":
        shapes = {other: shape for other, shape in self.shapes.items() if other != key}
        if isinstance(self.value, dict):
            return self.rebuilt({other: value for other, value in self.value.items() if other != key}, shapes)
        assert isinstance(self.value, list)
        index = int(key)
        shapes = {str(int(other) - (int(other) > index)): shape for other, shape in shapes.items()}
        return self.rebuilt(self.value[:index] + self.value[index + 1 :], shapes)

    def holding(self, children: dict[str, "Node"]) -> "Node":
        """This object or list with other children."""
        values = {key: child.value for key, child in children.items()}
        shapes = {key: child.shape for key, child in children.items()}
        return self.rebuilt(values if isinstance(self.value, dict) else list(values.values()), shapes)

    def rebuilt(self, value: JsonValue, shapes: dict[str, Shape]) -> "Node":
        """This node's own rules around other contents."""
        shape = self.shape.copy()
        if not is_pair(value):
            shape.pop("described", None)
        elif self.described and "0" in shapes:
            # In [["awl", "saw"], "tools"], the two tools are a list.
            shapes = shapes | {"0": shapes["0"].copy()}
            shapes["0"].pop("described", None)
        shape["children"] = {key: child for key, child in shapes.items() if child}
        if not shape["children"]:
            del shape["children"]
        return Node(value, shape)

    def fitted(self) -> "Node":
        """Without the parts of the shape that the value no longer has."""
        if not self.shape or not isinstance(self.value, dict | list):
            return Node(self.value)
        shapes = {key: child.fitted().shape for key in self.shapes if (child := self.child(key))}
        return self.rebuilt(self.value, shapes)

    def without_removed(self, earlier: "Node", played: "Node") -> "Node":
        """This imported data, less the keys that its earlier version had and the played tree lacks."""
        if self.described:
            return self.with_child("0", self.inner.without_removed(earlier.inner, played.inner))
        if not all(isinstance(node.value, dict) for node in (self, earlier, played)):
            return self
        kept = {}
        for key, child in self.children():
            if not (before := earlier.child(key)):
                kept[key] = child
            elif now := played.child(key):
                kept[key] = child.without_removed(before, now)
        return self.holding(kept)

    def leaves(self, path: Path = ()) -> Iterator[tuple[Path, JsonValue]]:
        """A list of plain values is one leaf."""
        value = self.inner.value
        is_branch = isinstance(value, list) and any(isinstance(item, dict | list) for item in value)
        if is_branch or isinstance(value, dict):
            for key, child in self.inner.children():
                enters_pair = self.described and (key in HALVES or isinstance(value, list))
                yield from child.leaves((*path, "0", key) if enters_pair else (*path, key))
        else:
            yield path, value


def index_of(key: str) -> int | None:
    is_index = len(key) < 16 and key.isascii() and key.isdigit() and (key == "0" or key[0] != "0")
    return int(key) if is_index else None


def is_pair(value: JsonValue) -> TypeGuard[list[JsonValue]]:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[1], str)


def overwrite(old: Node, new: Node) -> Node:
    """The new value in the old one's place, keeping its description and as much of its shape as still fits."""
    if new.described:
        return new
    if old.described and is_pair(old.value):
        repeats_description = is_pair(new.value) and new.value[1] == old.value[1]
        return old.with_child("0", overwrite(old.inner, (repeats_description and new.child("0")) or new))
    return Node(new.value, old.shape | new.shape).fitted()


def merge(base: Node, other: Node, settle: Callable[[Node, Node], Node]) -> Node:
    """Joins objects key by key, at any depth. `settle` decides wherever the two are not both objects."""
    if not (isinstance(base.value, dict) and isinstance(other.value, dict)):
        return settle(base, other)
    value, shapes = base.value.copy(), base.shapes.copy()
    for key, child in other.children():
        joined = merge(known, child, settle) if (known := base.child(key)) else child
        value[key], shapes[key] = joined.value, joined.shape
    return Node(value, base.shape | other.shape).rebuilt(value, shapes)


def keep_progress(played: Node, imported: Node) -> Node:
    if played.described and imported.described:
        return imported.with_child("0", merge(played.inner, imported.inner, keep_progress))
    if played.described or imported.described:
        return played
    # The elements of a list have come and gone, so only the rules for the list itself carry over.
    return Node(played.value, played.shape | imported.shape).rebuilt(played.value, played.shapes).fitted()


def read_markers(value: JsonValue, *, pairs: bool) -> Node:
    """Moves the markers out of the data into its shape. With `pairs`, `[value, "text"]` is a described leaf."""
    if isinstance(value, dict):
        fields = {key: read_markers(item, pairs=pairs) for key, item in value.items() if key != "$meta"}
        return Node(value, read_meta(value.get("$meta"))).holding(fields)
    if not isinstance(value, list):
        return Node(value)
    shape = Shape()
    items = []
    for item in value:
        if isinstance(item, dict) and item.get("$arrayMeta"):
            shape |= read_meta(item.get("$meta"))
        elif item != OPEN_LIST:
            items.append(read_markers(item, pairs=pairs))
    if pairs and is_pair(value) and len(items) == 2:
        shape["described"] = True
    return Node(value, shape).holding({str(index): node for index, node in enumerate(items)})


def read_meta(meta: JsonValue) -> Shape:
    shape = Shape()
    if not isinstance(meta, dict):
        return shape
    if isinstance(extensible := meta.get("extensible", False if meta.get("required") else None), bool):
        shape["closed"] = not extensible and meta.get("recursiveExtensible") is not True
    if isinstance(required := meta.get("required"), list):
        shape["required"] = [str(key) for key in required]
    if isinstance(template := meta.get("template"), dict | list):
        shape["template"] = template
    if meta.get("strictSet") is True:
        shape["strict_set"] = True
    if meta.get("strictTemplate") is True:
        shape["strict_template"] = True
    if meta.get("concatTemplateArray") is False:
        shape["concat_template"] = False
    return shape


def fill_from_template(new: Node, container: Shape, root: Shape) -> Node:
    """What is inserted into a container, completed from that container's template."""
    template = read_markers(container.get("template"), pairs=True)
    if isinstance(template.value, dict) and isinstance(new.value, dict):
        return merge(template, new, keep_pair)
    if not isinstance(template.value, list) or isinstance(new.value, dict):
        return new
    given = new.value if isinstance(new.value, list) else [new.value]
    filled = given + template.value[0 if root.get("concat_template", True) else len(given) :]
    if isinstance(new.value, list):
        return Node(filled, new.shape)
    return new if root.get("strict_template") else Node(filled, Shape(described=True)).fitted()


def keep_pair(default: Node, given: Node) -> Node:
    """Where the template has a described leaf, a model may write the value alone or with its own description."""
    if default.described and is_pair(given.value) and not isinstance(default.inner.value, list):
        return Node(given.value, Shape(described=True))
    return overwrite(default, given)
