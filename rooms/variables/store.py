"""Loads a room's world from its rows, and stores it again."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from cards.mvu.tree import Tree
from rooms.changes import Change
from rooms.models import RoomState, Variable
from rooms.variables.patches import Patch, apply_patch, patch_back, same
from rooms.variables.world import World


def load_world(state: RoomState, variables: list[Variable]) -> World:
    return World(
        declarations={variable.name: variable.declaration for variable in variables},
        values={variable.name: variable.value for variable in variables},
        tree=Tree.load(state.tree, state.shape),
        clock=state.clock,
        lore_timers=state.lore_timers,
        chat_variables=state.chat_variables,
    )


@contextmanager
def editing_world(change: Change) -> Iterator[World]:
    """The room's world as it is now. What the block does to it is stored, and shown to the table."""
    world = load_world(change.state, change.variables)
    yield world
    state = change.state
    state.tree, state.shape, state.clock = world.tree.data, world.tree.shape, world.clock
    state.lore_timers, state.chat_variables = world.lore_timers, world.chat_variables
    store_variables(change, world)
    change.save("tree", "shape", "clock", "lore_timers", "chat_variables")
    change.refresh()


def store_variables(change: Change, world: World) -> None:
    stored = {variable.name: variable for variable in change.variables}
    kept = []
    for name, declaration in world.declarations.items():
        variable = stored.pop(name, None) or Variable(room=change.room, name=name)
        if not variable.pk or variable.declaration != declaration or not same(variable.value, world.values[name]):
            variable.declaration, variable.value = declaration, world.values[name]
            variable.definition = declaration.model_dump(mode="json")
            variable.save()
        kept.append(variable)
    if stored:
        Variable.objects.filter(room=change.room, name__in=stored).delete()
    change.variables = kept


@contextmanager
def undoable(world: World) -> Iterator[Patch]:
    """After the block, the list holds the patch that takes back what it did to the world."""
    patch: Patch = []
    before = as_document(world.copy())
    yield patch
    patch += patch_back(as_document(world), before)


def take_back(world: World, patch: Patch) -> None:
    document = deepcopy(as_document(world))
    apply_patch(document, patch)
    world.tree = Tree.load(document["tree"], document["shape"])
    world.clock = document["clock"]
    world.lore_timers, world.chat_variables = document["lore_timers"], document["chat_variables"]
    declarations = list(world.declarations.values())
    world.declarations, world.values = {}, {}
    for declaration in declarations:
        if declaration.id in document["values"]:
            # Declared afresh, because a keeper may have narrowed its bounds since.
            world.values[declaration.id] = document["values"][declaration.id]
            world.declare(declaration)


def as_document(world: World) -> dict[str, Any]:
    return {
        "values": world.values,
        "tree": world.tree.data,
        "shape": world.tree.shape,
        "clock": world.clock,
        "lore_timers": world.lore_timers,
        "chat_variables": world.chat_variables,
    }
