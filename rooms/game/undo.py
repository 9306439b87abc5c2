"""Takes back what a turn did to the world, and leaves what people have written since.

`World.hand_edits` records which values people have written. Its format is stored, and so fixed: a tree that mirrors the
world, whose nodes are {"after": the last turn that had ended when a person wrote there, "inside": nodes by key or
position}. Either may be missing.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from typing import Any

from django.utils.translation import gettext as _

from cards.values.tree import Tree
from hooks.base.paths import format_path
from rooms.game import patches
from rooms.game.exposure import named_path, renamed
from rooms.game.patches import ABSENT, Patch, Place, Values, align_in_any_order, fingerprint, same
from rooms.game.variables import fitted
from rooms.game.world import World

# Of a declaration, since release 0.2.0.
NEWER_FIELDS = {"formula", "follows", "integer", "signed", "internal", "temporary"}
Node = dict[str, Any]


@contextmanager
def undoable(world: World) -> Iterator[Patch]:
    """After the block, the list holds the patch that takes back what it did to the world."""
    patch: Patch = []
    before = as_document(world.copy())
    yield patch
    after = as_document(world)
    patch += patches.steps_back(after, before, [])
    world.hand_edits = updated(world.hand_edits, before, after, turn=0)
    added = [name for name in world.declarations if name not in before["values"]]
    patch += [["remove", ["declarations", name], mark] for name, mark in declaration_marks(world, added).items()]


def record_edits(world: World, before: World, turn: int) -> None:
    """For what a person has done to the world since `before`, once that turn had ended."""
    world.hand_edits = updated(world.hand_edits, as_document(before), as_document(world), turn)
    for place in world.places_set:
        world.hand_edits = marked(world.hand_edits, place, turn)


def take_back(world: World, patch: Patch, turn: int | None = None) -> Values:
    """Where someone has written the same value since that turn, theirs stays, and the world's notices say so.

    Gives what those places held before the turn.
    """
    before, records, paths = as_document(world), world.part_names("records"), [step[1] for step in patch]
    wholes = (path[:2] if path[0] in records else path for path in paths)
    edited = (place for path in wholes for place in edited_after(world.hand_edits, turn, path)) if turn else ()
    kept = {place[:2] if place[0] in records else place for place in edited}
    with world.before_gifts(turn), editing_document(world, paths) as document:
        merger = patches.apply_patch(document, deepcopy(patch), kept)
    # An entry that has been shared has another id, which the patch knows nothing of.
    shared = [("journal", key) for key, entry in world.journal.items() if turn and entry.get("turn") == turn]
    if names := list(dict.fromkeys(filter(None, (name_of(place, world) for place in [*merger.conflicts, *shared])))):
        notice = _("These were changed after the turn, so they stay as they are: %(names)s.")
        world.notify(notice, names=", ".join(names[:20]))
    return followed(merger.overwritten, before, as_document(world))


def with_values(world: World, values: Values) -> World:
    if not values:
        return world
    with behind_corrections(world := world.copy(), values):
        return world.copy()


@contextmanager
def behind_corrections(world: World, earlier: Values) -> Iterator[Values]:
    """The block works on the earlier values. Then the corrections are back, and the list holds what they replaced."""
    corrections = swap_values(world, [one for one in earlier if isinstance(one[1], list)])
    added = [(path, value["added"]) for path, value in earlier if isinstance(value, dict)]
    outranked: Values = []
    before = as_document(world)
    with ExitStack() as stack:
        for path, made in sorted(added, key=lambda one: (len(one[0]), one[0][-1]), reverse=True):
            stack.enter_context(without_item(world, path, made))
        yield outranked
    outranked += swap_values(world, followed(corrections, before, as_document(world)))


@contextmanager
def without_item(world: World, path: list[Any], made: Any) -> Iterator[None]:
    """Afterwards it is back in its list. If the block has added it again, it takes that one's place."""
    with editing_document(world, [path]) as document:
        items, position = patches.parent_in(document, path), path[-1]
        taken = [items.pop(position)] if items else []
    before = as_document(world)
    yield
    for list_path, item in followed([(path[:-1], item) for item in taken], before, as_document(world)):
        with editing_document(world, [list_path]) as document:
            if isinstance(now := patches.value_at(document, list_path), list):
                gained = set(range(len(now))) - set(align_in_any_order(items, now).values())
                if twins := [index for index in gained if texts_of(now[index]) == texts_of(made)]:
                    del now[position := min(twins)]
                now.insert(position, item)


def texts_of(item: Any) -> Any:
    """What an item is known by, whatever its numbers."""
    texts = {key: value for key, value in item.items() if isinstance(value, str)} if isinstance(item, dict) else None
    return texts or item


def followed(values: Values, old: dict[str, Any], new: dict[str, Any]) -> Values:
    """Their paths once the items of lists have moved. Those in an item that has gone are left out."""
    moves: dict[int, dict[int, int]] = {}

    def follow(path: list[Any]) -> list[Any] | None:
        was: Any = old
        now: Any = new
        keys: list[Any] = []
        for key in path:
            if isinstance(was, list) and isinstance(now, list):
                if id(was) not in moves:
                    moves[id(was)] = align_in_any_order(was, now)
                if (position := moves[id(was)].get(int(key))) is None:
                    return None
                was, now, key = was[int(key)], now[position], position
            elif isinstance(was, dict) and isinstance(now, dict):
                was, now = was.get(key), now.get(key)
            else:
                return None
            keys.append(key)
        return keys

    return [(keys, value) for path, value in values if (keys := follow(path))]


def swap_values(world: World, values: Values) -> Values:
    """Puts them in their places, and gives those that were there. No list gains or loses an item."""
    replaced: Values = []
    if not values:
        return replaced
    with editing_document(world, [path for path, _value in values]) as document:
        for path, value in deepcopy(values):
            parent, key = patches.parent_in(document, path), path[-1]
            if isinstance(parent, list) and value:
                replaced.append((path, [parent[key]]))
                parent[key] = value[0]
            elif isinstance(parent, dict):
                replaced.append((path, [parent[key]] if key in parent else []))
                if value:
                    parent[key] = value[0]
                else:
                    parent.pop(key, None)
    return replaced[::-1]


@contextmanager
def editing_document(world: World, paths: list[list[str]]) -> Iterator[dict[str, Any]]:
    """The world as JSON, which the block may change at these paths."""
    document = copied_along(before := as_document(world), paths)
    document["declarations"] = declaration_marks(world, [path[1] for path in paths if path[0] == "declarations"])
    yield document
    world.hand_edits = updated(world.hand_edits, before, document, turn=0)
    world.set_tree(Tree.load(document["tree"], document["shape"]))
    for name in world.part_names("undone"):
        setattr(world, name, document[name])
    world.drop_repeated_facts()
    # A keeper may have narrowed a variable's bounds since, so each value that comes back is fitted to them.
    world.sheets = {of: sheet for of, sheet in world.sheets.items() if world.may_have_sheet(of)}
    for of, sheet in world.sheets.items():
        if sheet is not before["sheets"].get(of):
            stored, declared = sheet.get("values", {}), world.declarations
            values = {name: fitted(declared[name], stored[name]) for name in stored if name in declared}
            world.sheets[of] = {"values": values, "tree": sheet.get("tree", {})}
    for name, declaration in list(world.declarations.items()):
        if name not in document["values"] and name not in document["declarations"]:
            world.forget(name)
        elif name in document["values"] and document["values"][name] is not world.values[name]:
            world.values[name] = fitted(declaration, document["values"][name])


def copied_along(value: Any, paths: list[list[str]]) -> Any:
    """Only the objects on the way to these paths are copied, so the rest of a large tree is known to be the same."""
    if not isinstance(value, dict):
        return deepcopy(value)
    inside = defaultdict(list)
    for key, *rest in paths:
        if rest and key in value:
            inside[key].append(rest)
    return value | {key: copied_along(value[key], rests) for key, rests in inside.items()}


def as_document(world: World) -> dict[str, Any]:
    return {"values": world.values, "tree": world.tree.data, "shape": world.tree.shape} | world.parts("undone")


def declaration_marks(world: World, names: list[str]) -> dict[str, str]:
    """These tell whether someone has declared a variable again, which makes it theirs."""
    marks: dict[str, str] = {}
    for declared in filter(None, map(world.declarations.get, names)):
        # Stored patches hold the marks, so a field that is newer than they are counts only once it is set.
        unset = NEWER_FIELDS - declared.model_dump(exclude_defaults=True).keys()
        marks[declared.id] = fingerprint(declared.model_dump(exclude=unset))
    return marks


def name_of(place: Place, world: World) -> str:
    """Empty for the engine's own bookkeeping."""
    match place:
        case ("values" | "declarations" | "tree", *path):
            return format_path(tuple(path))
        case ("sheets", _character, _part, *path):
            return format_path(tuple(path))
        case ("facts", number, *_field) if number in world.facts:
            return str(world.facts[number]["text"])
        case ("journal", key, *_field) if key in world.journal:
            return world.journal[key]["title"]
        case ("inventory", _character, item):
            return item
        case ("clock",):
            return _("game clock")
    return format_path(place) if place[0] in world.part_names("traced") else ""


def without_variable(patch: Patch, name: str) -> Patch:
    """For when the variable is deleted, so that no later one of its name inherits its old values."""
    places = [["values", name], ["declarations", name]]
    return [step for step in patch if (step[1][2:] if step[1][0] == "sheets" else step[1]) not in places]


def renamed_patch(patch: Patch, name: str, key_name: str) -> Patch:
    return [[kind, named_path(path, key_name), *renamed(values, name, key_name)] for kind, path, *values in patch]


def updated(node: Node, old: Any, new: Any, turn: int) -> Node:
    """Follows the items of lists as they move. Unless `turn` is 0, it also marks each value that differs."""
    if not (node or turn) or same(old, new):
        return node
    if type(old) is not type(new) or not isinstance(new, dict | list):
        return marked(node, (), turn)
    inside = node.get("inside", {})
    if isinstance(new, list):
        moves = align_in_any_order(old, new)
        inside = moved(inside, old, new, moves)
        old, new = {str(now): old[was] for was, now in moves.items()}, {str(now): item for now, item in enumerate(new)}
    keys = old | new | inside if turn else inside
    nodes = {key: updated(inside.get(key, {}), old.get(key, ABSENT), new.get(key, ABSENT), turn) for key in keys}
    result = node | {"inside": {key: child for key, child in nodes.items() if child}}
    return node if result == node else result


def moved(nodes: Node, old: list[Any], new: list[Any], moves: dict[int, int]) -> Node:
    """The node of an item that has left the list waits under its fingerprint, since an undo may bring it back."""
    keys = {str(was): str(moves.get(was, f"#{fingerprint(item)}")) for was, item in enumerate(old) if str(was) in nodes}
    arrivals = set(range(len(new))) - set(moves.values()) if nodes else ()
    keys |= {f"#{fingerprint(new[now])}": str(now) for now in arrivals}
    return {keys.get(key, key): node for key, node in nodes.items()}


def marked(node: Node, place: Place, turn: int) -> Node:
    if not (place and turn):
        return {"after": turn} if turn else node
    inside = node.get("inside", {})
    return node | {"inside": inside | {place[0]: marked(inside.get(place[0], {}), place[1:], turn)}}


def edited_after(node: Node, turn: int, path: list[str], place: Place = ()) -> Iterator[Place]:
    """The places that people have written since that turn, on the way to this path or inside it."""
    if node.get("after", 0) >= turn:
        yield place
    inside = node.get("inside", {})
    for key in path[:1] or inside:
        yield from edited_after(inside.get(key, {}), turn, path[1:], (*place, key))
