"""A room's card tree: the rules that show and hide its parts, and {{user}} in both. In doubt, a value is hidden."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from django.utils.translation import gettext as _

from cards.macros.expansion import UserKeys, marked, spellings
from cards.macros.syntax import ANY_USER
from cards.values.nodes import index_of
from cards.values.tree import Tree
from hooks.base.paths import Path, Write, format_path
from rooms.game.parts import Parts, part
from rooms.game.patches import likeness, same

# [path, shown] pairs, oldest first. In a hide rule's path, None stands for every key or item.
Exposure = list[list[Any]]
Pattern = Sequence[str | None]

MAX_EDITED_ITEMS = 50
MAX_NAMES_KEPT = 500


def begins_with(path: Pattern, prefix: Pattern) -> bool:
    return len(path) >= len(prefix) and all(key in (None, other) for key, other in zip(prefix, path, strict=False))


def spelled(pattern: Pattern) -> str:
    """As a keeper can type it."""
    return format_path(tuple("*" if key is None else key for key in pattern)) or "*"


class ExposureIndex:
    """An exposure, arranged as a tree so that looking up a leaf does not read every rule."""

    def __init__(self, exposure: Sequence[list[Any]] = ()) -> None:
        self.children: dict[str | None, ExposureIndex] = {}
        # The age of the rule at this path, if there is one, and whether it shows.
        self.rule: tuple[int, bool] | None = None
        self.hides_inside = False
        for age, (path, shown) in enumerate(exposure):
            node = self
            for key in path:
                node.hides_inside |= not shown
                node = node.children.setdefault(key, ExposureIndex())
            node.rule = age, shown

    def shows(self, path: Path, value: Any = None) -> bool:
        """The longest rule that matches decides, and of two the newer."""
        nodes, shown = [self], bool(self.rule and self.rule[1])
        for key in path:
            nodes = [node.children[name] for node in nodes for name in (key, None) if name in node.children]
            if rules := [node.rule for node in nodes if node.rule]:
                shown = max(rules)[1]
        # A list of plain values is one leaf, so it cannot be shown in part.
        return shown and not (isinstance(value, list) and any(node.hides_inside for node in nodes))


def shown_leaves(tree: Tree, exposure: Exposure) -> Iterator[tuple[Path, Any]]:
    rules = ExposureIndex(exposure)

    def pruned(value: Any, node: ExposureIndex | None, path: Path) -> Any:
        """Without the hidden branches that no rule leads into, since walking a large one is slow."""
        if not (node and isinstance(value, dict)):
            return value
        keys = value if rules.shows(path) else [key for key in value if key in node.children]
        return {key: pruned(value[key], node.children.get(key), (*path, key)) for key in keys}

    return (leaf for leaf in Tree.load(pruned(tree.data, rules, ()), tree.shape).leaves() if rules.shows(*leaf))


def changed_leaves(tree: Tree, other: Tree) -> dict[Path, Any]:
    """Those in the branches that the other tree lacks or has otherwise."""

    def pruned(ours: Any, theirs: Any) -> Any:
        if not (isinstance(ours, dict) and isinstance(theirs, dict)):
            return ours
        changed = (key for key in ours if key not in theirs or ours[key] != theirs[key])
        return {key: pruned(ours[key], theirs.get(key)) for key in changed}

    return dict(Tree.load(pruned(tree.data, other.data), tree.shape).leaves())


def positions_in(path: Pattern) -> list[int]:
    """No position ever follows a None: widening a rule replaces all of its later positions too."""
    return [depth for depth, key in enumerate(path) if key is not None and index_of(key) is not None]


def steady_items(before: Tree, after: Tree, place: Path) -> float:
    """How many positions, from the start of the list at this place, surely hold the item that they did."""
    old, new = (tree.get(place) if tree.has(place) else None for tree in (before, after))
    if old is new or not isinstance(old, list):
        return math.inf
    if not isinstance(new, list):
        return 0
    if len(new) < len(old):
        return len(new) if same(old[: len(new)], new) else 0
    return 0 if have_moved(old, new) else math.inf


def have_moved(old: list[Any], new: list[Any]) -> bool:
    edited = [index for index, item in enumerate(old) if not same(item, new[index])]
    if edited and (len(new) > len(old) or len(edited) > MAX_EDITED_ITEMS):
        return True
    if len(edited) == 1 and (now := new[edited[0]]) not in old:
        was = old[edited[0]]
        are_objects = isinstance(was, dict) and isinstance(now, dict)
        if not are_objects or sum(was.get(key) != now.get(key) for key in was | now) <= 1:
            return False
    for index in edited:
        scores = [likeness(item, new[index]) for item in old]
        # An item that was only edited is more like its old self than like any other.
        if scores.pop(index) <= max(scores, default=0):
            return True
    return False


def uncovered(before: Tree, was: Exposure, after: Tree, now: Exposure, source: Path | None = None) -> list[Path]:
    """The leaves that would show a hidden value which has moved: from `source`, or from any place that has gone."""
    if before.data is after.data or not any(shown for _path, shown in now):
        return []
    old, new = changed_leaves(before, after), changed_leaves(after, before)
    old_rules, new_rules = ExposureIndex(was), ExposureIndex(now)

    def has_left(path: Path) -> bool:
        return path not in new if source is None else path[: len(source)] == source

    def identity(path: Path, value: Any) -> str:
        # Numbers are too often equal by chance. Unless we know that one moved, it has to keep its key too.
        return json.dumps(value) + ("" if source is not None or isinstance(value, str | list) else path[-1])

    hidden = {identity(*leaf) for leaf in old.items() if has_left(leaf[0]) and not old_rules.shows(*leaf)}
    arrivals = (leaf for leaf in new.items() if leaf[0] not in old or not same(old[leaf[0]], leaf[1]))
    return [path for path, value in arrivals if identity(path, value) in hidden and new_rules.shows(path, value)]


def carried(was: Exposure, now: Exposure, source: Path, target: Path) -> list[Pattern]:
    """What has to be hidden under a key that has moved, so that values which it gains later are hidden too."""
    inside = [path[len(source) :] for path, shown in was if not shown and begins_with(source, path[: len(source)])]
    hidden = [rest for rest in inside if rest] if ExposureIndex(was).shows(source) else [[]]
    rules = ExposureIndex(now)
    return [(*target, *rest) for rest in hidden if rules.shows((*target, *rest))]


@dataclass
class CardTree(Parts):
    tree: Tree = field(default_factory=Tree)
    exposure: Exposure = part(list, undone=False, traced=False)

    def set_rule(self, prefix: Pattern, *, shown: bool, keep_hidden: bool = True) -> None:
        """It replaces the earlier ones at and under its path. Unless told otherwise, hide rules under it stay."""
        others = [
            [path, shows]
            for path, shows in self.exposure
            if not begins_with(path, prefix) or (keep_hidden and not shows and len(path) > len(prefix))
        ]
        self.exposure = [*others, [list(prefix), shown]]

    def write_to_tree(self, write: Write) -> None:
        before, exposure, tree = self.tree, self.exposure, self.tree.copy()
        tree.apply(write)
        self.set_tree(tree, find_moves=False)
        if write.op == "move":
            # In a list, the place where it lands need not be the one that was asked for.
            if isinstance(tree.get(write.to[:-1]) if tree.has(write.to) else None, dict):
                self.keep_hidden(carried(exposure, self.exposure, write.path, write.to))
            self.keep_hidden(uncovered(before, exposure, tree, self.exposure, write.path))

    def set_tree(self, tree: Tree, *, find_moves: bool = True) -> None:
        """Every new tree comes in here, so that the rules on what players see can follow its values."""
        before, exposure, self.tree = self.tree, self.exposure, tree
        self.follow_lists(before)
        if find_moves:
            self.keep_hidden(uncovered(before, exposure, tree, self.exposure))

    def follow_lists(self, before: Tree) -> None:
        """Where a list's items have moved, a rule that shows a position goes, and one that hides it hides all."""
        steady = cache(partial(steady_items, before, self.tree))
        kept, widened = [], dict[tuple[str | None, ...], None]()
        for path, shown in self.exposure:
            positions = positions_in(path)
            depth = next((depth for depth in positions if int(path[depth]) >= steady(tuple(path[:depth]))), None)
            if depth is None:
                kept.append([path, shown])
            elif shown:
                notice = _("The items of %(list)s have moved, so %(path)s is no longer shown to players.")
                self.notify(notice, list=spelled(path[:depth]), path=spelled(path))
            else:
                pattern = tuple(None if at in positions and at >= depth else key for at, key in enumerate(path))
                widened[pattern] = None
                notice = _("The items of %(list)s have moved, so %(path)s is now hidden in every one of them.")
                self.notify(notice, list=spelled(path[:depth]), path=spelled(pattern))
        others = [rule for rule in kept if tuple(rule[0]) not in widened]
        self.exposure = [*others, *([list(pattern), False] for pattern in widened)]

    def keep_hidden(self, paths: Sequence[Pattern]) -> None:
        if paths:
            self.exposure = [*self.exposure, *([list(path), False] for path in paths)]
            notice = _("A hidden value has moved to %(paths)s, and stays hidden there.")
            self.notify(notice, paths=", ".join(map(spelled, paths[:10])))

    def name_user(self, name: str) -> str:
        """Renames {{user}} in the tree and in the rules on what players see. Gives the name that it has in keys."""
        if ANY_USER not in json.dumps([self.tree.data, self.exposure]):
            return name
        key_name = free_key_name(self.tree, name)
        self.tree = named_tree(self.tree, name, played=Tree())
        self.hand_edits = renamed(self.hand_edits, name, key_name)
        rules: Exposure = []
        for path, shown in self.exposure:
            # A later card uses the plain name, and a script may still write {{user}}, so a hide rule covers them all.
            for spelling in dict.fromkeys([key_name] if shown else [key_name, name, ANY_USER]):
                if (rule := [named_path(path, spelling), shown]) not in rules[-1:]:
                    rules.append(rule)
        self.exposure = rules
        return key_name

    def note_name(self, name: str) -> None:
        """For a name that a seat now goes by. {{user}} is whoever acts, so what is hidden of it is hidden of them."""
        self.names_used = [*(other for other in self.names_used if other != name), name][-MAX_NAMES_KEPT:]
        hidden = [path for path, shown in self.exposure if not shown and any(ANY_USER in (key or "") for key in path)]
        ruled = [path for path, _shown in self.exposure]
        named = (named_path(path, spelling) for spelling in spellings(name) for path in hidden)
        if rules := [[path, False] for path in named if path not in ruled]:
            self.exposure = [*self.exposure, *rules]


def named_path(path: Pattern, name: str) -> list[str | None]:
    return [key and key.replace(ANY_USER, name) for key in path]


def named_tree(tree: Tree, name: str, played: Tree) -> Tree:
    """Where the room's `played` tree has the player under a marked key, that key is used."""
    key_name = free_key_name(tree, UserKeys(played, name).key(ANY_USER))
    return Tree.load(renamed(tree.data, name, key_name), renamed(tree.shape, name, key_name))


def free_key_name(tree: Tree, name: str) -> str:
    """Someone in the tree may have the player's name already, and must not be overwritten."""
    while any(key.replace(ANY_USER, name) in parent for key, parent in user_keys(tree.data)):
        name = marked(name)
    return name


def user_keys(value: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    if isinstance(value, dict):
        yield from ((key, value) for key in value if ANY_USER in key)
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from user_keys(child)


def renamed(value: Any, name: str, key_name: str) -> Any:
    if isinstance(value, dict):
        return {key.replace(ANY_USER, key_name): renamed(child, name, key_name) for key, child in value.items()}
    if isinstance(value, list):
        return [renamed(child, name, key_name) for child in value]
    return value.replace(ANY_USER, name) if isinstance(value, str) else value
