"""Records what a change does to a world, and takes it back."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from django.utils.translation import gettext as _

from cards.mvu.tree import Tree
from hooks.paths import format_path
from rooms.game.patches import Patch, Place, apply_patch, patch_back
from rooms.game.world import UNDOABLE_COLUMNS, World, fitted


@contextmanager
def undoable(world: World) -> Iterator[Patch]:
    """After the block, the list holds the patch that takes back what it did to the world."""
    patch: Patch = []
    before = as_document(world.copy())
    yield patch
    patch += patch_back(as_document(world), before)


def take_back(world: World, patch: Patch) -> None:
    """Where someone has changed the same value since, theirs stays, and the world's notices say so."""
    touched = {path[0] for _kind, path, *_rest in patch}
    document = {name: deepcopy(part) if name in touched else part for name, part in as_document(world).items()}
    conflicts = apply_patch(document, deepcopy(patch))
    world.set_tree(Tree.load(document["tree"], document["shape"]))
    for name in UNDOABLE_COLUMNS:
        setattr(world, name, document[name])
    world.sheets = {of: {"values": {}, "tree": {}} | sheet for of, sheet in world.sheets.items()}
    for name, declaration in list(world.declarations.items()):
        if name in document["values"]:
            # A keeper may have narrowed its bounds since.
            world.values[name] = fitted(declaration, document["values"][name])
        else:
            world.forget(name)
    if names := list(filter(None, map(name_of, conflicts))):
        notice = _("These were changed after the turn, so they stay as they are: %(names)s.")
        world.notices += (notice % {"names": ", ".join(names[:20])},)


def as_document(world: World) -> dict[str, Any]:
    parts = {"values": world.values, "tree": world.tree.data, "shape": world.tree.shape}
    return parts | {name: getattr(world, name) for name in UNDOABLE_COLUMNS}


def name_of(place: Place) -> str:
    """Empty for the engine's own bookkeeping."""
    match place:
        case ("values" | "tree", *path):
            return format_path(tuple(path))
        case ("sheets", _character, _part, *path):
            return format_path(tuple(path))
        case ("clock",):
            return _("game clock")
    return ""


def without_variable(patch: Patch, name: str) -> Patch:
    """For when the variable is deleted, so that no later one of its name inherits its old values."""

    def is_about_it(path: list[str]) -> bool:
        return path == ["values", name] or (path[0] == "sheets" and path[2:] == ["values", name])

    return [step for step in patch if not is_about_it(step[1])]
