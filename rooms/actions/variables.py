"""A keeper's edits to variables, the card tree, the clock and what players see of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.declarations import Declaration
from cards.mvu.tree import Tree
from hooks.errors import Refusal
from hooks.limits import MAX_TREE_SIZE
from hooks.paths import parse_path
from hooks.values import clean_value
from hooks.writes import Op, Path, Write
from rooms.actions.answers import Answer
from rooms.changes import changing
from rooms.game.clock import read_face
from rooms.members import Member, require_keeper
from rooms.models import RoomState
from rooms.models.seat import first_player
from rooms.variables.store import editing_world, load_world
from rooms.variables.visibility import variables_shown, with_rule
from rooms.variables.world import SetClock, World


def read_world(keeper: Member) -> World:
    require_keeper(keeper)
    return load_world(RoomState.objects.get(room=keeper.room), list(keeper.room.variables.all()))


def list_variables(keeper: Member) -> list[dict[str, Any]]:
    """Module variables and the tree's leaves, as a keeper's seat sees them."""
    require_keeper(keeper)
    room = keeper.room
    state = RoomState.objects.get(room=room)
    return variables_shown(state, list(room.variables.all()), first_player(room.seats.all()), to_keeper=True)


@contextmanager
def editing(keeper: Member) -> Iterator[World]:
    require_keeper(keeper)
    with changing(keeper.room.pk) as change, editing_world(change) as world:
        yield world


def define_variable(keeper: Member, declaration: Declaration) -> JsonValue:
    """Gives its value. A variable that is declared again keeps that, and its secrecy unless told otherwise."""
    with editing(keeper) as world:
        earlier = world.declarations.get(declaration.id)
        if earlier and "visibility" not in declaration.model_fields_set:
            declaration = declaration.model_copy(update={"visibility": earlier.visibility})
        world.declare(declaration)
    return world.read((declaration.id,))


def delete_variable(keeper: Member, name: str) -> None:
    with editing(keeper) as world:
        if name not in world.declarations:
            raise Refusal(_("There is no variable “%(name)s”.") % {"name": name})
        world.forget(name)


def write_variable(keeper: Member, op: Op, name: str, value: JsonValue = None, *, is_typed: bool = False) -> JsonValue:
    """Sets, adds to or deletes a module variable or a path in the tree, and gives what it then holds.

    A value that `is_typed` by a person is text, and is read as JSON where it can be.
    """
    with editing(keeper) as world:
        path = (name,) if name in world.declarations else tree_path(world, name)
        world.write(Write(op, path, world.typed(path, value) if is_typed else clean_value(value)))
    return world.read(path)


def replace_tree(keeper: Member, data: JsonValue) -> None:
    """Described leaves and $meta rules stay, wherever the new tree still fits them."""
    if not isinstance(data, dict):
        raise Refusal(_("The card tree must be an object."))
    with editing(keeper) as world:
        world.tree = Tree.load(cast(dict[str, JsonValue], clean_value(data, limit=MAX_TREE_SIZE)), world.tree.shape)


def set_clock(keeper: Member, face: str) -> None:
    """An empty face unsets the clock."""
    with editing(keeper) as world:
        world.apply(SetClock(read_face(face) if face.strip() else ""))


def expose(keeper: Member, prefix: str, shown: bool) -> Answer:
    """Shows or hides the tree at and under a path ("*" for all of it), or a module variable."""
    require_keeper(keeper)
    warnings = []
    with changing(keeper.room.pk) as change, editing_world(change) as world:
        path = () if prefix == "*" else tree_path(world, prefix.removesuffix(".*"))
        if not path and prefix not in ("*", "stat_data", "stat_data.*"):
            raise Refusal(_("Give a path in the card tree, or * for all of it."))
        declared = world.declarations.get(prefix)
        if declared and not (shown and world.tree.has(path)):
            world.declare(declared.model_copy(update={"visibility": "player" if shown else "keeper"}))
        elif not world.tree.has(path):
            warnings.append(_("The card tree has nothing at “%(path)s” yet.") % {"path": prefix})
        if not declared or world.tree.has(path):
            change.state.exposure = with_rule(change.state.exposure, path, shown)
            change.save("exposure")
    message = _("Players now see %(path)s.") if shown else _("%(path)s is now hidden from players.")
    return Answer(message % {"path": prefix}, warnings)


def tree_path(world: World, name: str) -> Path:
    """Keepers may copy a leaf's id from the state, where it begins with "mvu."."""
    path = parse_path(name)
    return path[1:] if len(path) > 1 and path[0] == "mvu" and not world.tree.has(("mvu",)) else path
