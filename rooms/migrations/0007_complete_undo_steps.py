"""Release 0.1.0's undo steps did not record what their turn had made, and took back whatever they found.

This undoes each such room on a copy, from its latest turn to its opening, and writes into each step what it finds.
"""

from copy import deepcopy
from typing import Any

from django.db import migrations

# Stored patches keep their meaning in every release, so this does the same whenever it runs.
from rooms.game.patches import Patch, apply_patch

COLUMNS = ("tree", "shape", "clock", "sheets", "sidebar", "lore_timers", "chat_variables")
LENGTHS = {"set": 4, "remove": 3, "put": 5, "splice": 8}


def complete_steps(apps: Any, schema_editor: Any) -> None:
    Turn, Variable = apps.get_model("rooms", "Turn"), apps.get_model("rooms", "Variable")
    states = apps.get_model("rooms", "RoomState").objects
    for room_id in list(states.values_list("pk", flat=True)):
        state = states.get(pk=room_id)
        done = Turn.objects.filter(room_id=room_id, status="done").order_by("-number")
        patches = dict(done.values_list("pk", "undo_patch"))
        if not any(is_short(step) for patch in (*patches.values(), state.opening_patch) for step in patch):
            continue
        world = {name: getattr(state, name) for name in COLUMNS}
        world["values"] = dict(Variable.objects.filter(room_id=room_id).values_list("name", "value"))
        for turn_id, patch in patches.items():
            if (whole := undo(world, patch)) != patch:
                Turn.objects.filter(pk=turn_id).update(undo_patch=whole)
        states.filter(pk=room_id).update(opening_patch=undo(world, state.opening_patch))


def is_short(step: list[Any]) -> bool:
    return len(step) < LENGTHS[step[0]]


def undo(world: dict[str, Any], patch: Patch) -> Patch:
    """Gives the patch with whole steps."""
    whole: Patch = []
    for step in patch:
        steps = deepcopy(completed(world, step)) if is_short(step) else [step]
        apply_patch(world, deepcopy(steps))
        whole += steps
    return whole


def completed(world: dict[str, Any], step: list[Any]) -> Patch:
    """Empty for a step that would do nothing."""
    kind, path, *arguments = step
    parent: Any = world
    for name in path[:-1]:
        parent = parent.get(name) if isinstance(parent, dict) else None
    parent = parent if isinstance(parent, dict) else {}
    found = [parent[path[-1]]] if path[-1] in parent else []
    if kind == "splice":
        return [[*step, len(found[0]) if found and isinstance(found[0], list) else 0, [], []]]
    if kind == "put":
        return [[*step, found]]
    if found:
        return [[*step, *found]]
    return [["put", path, *arguments, len(parent), []]] if kind == "set" else []


class Migration(migrations.Migration):
    dependencies = [("rooms", "0006_keep_rooms_by_version")]
    operations = [migrations.RunPython(complete_steps)]
