"""Completes the undo steps of release 0.1.0, and moves the turn orders of 0.2.0 with the steps that change them.

Each undoes a room on a copy, from its latest turn to its opening, and writes into the steps what it finds on the way.
A whole step is one of these:

    ["set", path, earlier, made]
    ["remove", path, made]
    ["put", path, earlier, position, a list that holds the value if the key was added again]
    ["splice", path, start, made, earlier, the list's length, fingerprints of the items before, and of those after]
"""

import json
from copy import deepcopy
from typing import Any

from django.conf import settings
from django.db import migrations

Step = list[Any]
Patch = list[Step]

LENGTHS = {"set": 4, "remove": 3, "put": 5, "splice": 8}
COLUMNS = ("tree", "shape", "clock", "sheets", "sidebar", "lore_timers", "chat_variables")
TURN_ORDER = {"id": "turn_order", "kind": "text", "internal": True, "temporary": True}


def patches_of(apps: Any, room_id: int) -> dict[int, Patch]:
    """By the id of their turn, the latest first."""
    done = apps.get_model("rooms", "Turn").objects.filter(room=room_id, status="done")
    return dict(done.order_by("-number").values_list("pk", "undo_patch"))


def look_up(world: dict[str, Any], path: list[str]) -> tuple[dict[str, Any], list[Any]]:
    """The object that the path's last key is for, and a list that holds the key's value if it has one."""
    parent: Any = world
    for name in path[:-1]:
        parent = parent.get(name) if isinstance(parent, dict) else None
    parent = parent if isinstance(parent, dict) else {}
    return parent, [parent[path[-1]]] if path[-1] in parent else []


def take_back(world: dict[str, Any], step: Step) -> None:
    """As undo does, it leaves a value that someone has changed since."""
    kind, path, *arguments = deepcopy(step)
    parent, found = look_up(world, path)
    if kind == "splice":
        start, made, earlier = arguments[:3]
        if found and isinstance(items := found[0], list) and items[start : start + len(made)] == made:
            items[start : start + len(made)] = earlier
    elif kind == "remove":
        if found == arguments:
            del parent[path[-1]]
    elif found == (arguments[1:] if kind == "set" else arguments[2]):
        parent[path[-1]] = arguments[0]


def complete_steps(apps: Any, schema_editor: Any) -> None:
    """A step of release 0.1.0 did not record what its turn had made, and took back whatever it found."""
    states, turns, variables = (apps.get_model("rooms", name).objects for name in ("RoomState", "Turn", "Variable"))
    for room_id in list(states.values_list("pk", flat=True)):
        state, patches = states.get(pk=room_id), patches_of(apps, room_id)
        if not any(is_short(step) for patch in (*patches.values(), state.opening_patch) for step in patch):
            continue
        world = {name: getattr(state, name) for name in COLUMNS}
        world["values"] = dict(variables.filter(room=room_id).values_list("name", "value"))
        for turn_id, patch in patches.items():
            if (whole := undo_and_complete(world, patch)) != patch:
                turns.filter(pk=turn_id).update(undo_patch=whole)
        states.filter(pk=room_id).update(opening_patch=undo_and_complete(world, state.opening_patch))


def is_short(step: Step) -> bool:
    return len(step) < LENGTHS[step[0]]


def undo_and_complete(world: dict[str, Any], patch: Patch) -> Patch:
    whole: Patch = []
    for stored in patch:
        if step := deepcopy(completed(world, stored)) if is_short(stored) else stored:
            take_back(world, step)
            whole.append(step)
    return whole


def completed(world: dict[str, Any], step: Step) -> Step | None:
    """None for a step that would do nothing."""
    kind, path, *arguments = step
    parent, found = look_up(world, path)
    if kind == "splice":
        return [*step, len(found[0]) if found and isinstance(found[0], list) else 0, [], []]
    if kind == "put":
        return [*step, found]
    if found:
        return [*step, *found]
    return ["put", path, *arguments, len(parent), []] if kind == "set" else None


def move_turn_orders(apps: Any, schema_editor: Any) -> None:
    """The bundled skill `initiative` kept its order in the card tree, and now keeps it in a variable, as JSON."""
    if (settings.DATA_DIR / "skills/initiative/SKILL.md").exists():
        # The server's own copy plays in its place, and still looks in the tree.
        return
    states, turns, variables = (apps.get_model("rooms", name).objects for name in ("RoomState", "Turn", "Variable"))
    scripts = apps.get_model("rooms", "HookScript").objects.filter(enabled_skill__skill__folder_name="initiative")
    for room_id, script in list(scripts.exclude(room__variables__name="turn_order").values_list("room", "name")):
        state = states.get(pk=room_id)
        if not isinstance(fight := state.tree.get("initiative"), dict) or "order" not in fight:
            continue
        world = {"tree": {"initiative": state.tree.pop("initiative")}}
        state.save(update_fields=["tree"])
        variables.create(
            room_id=room_id, name="turn_order", definition=TURN_ORDER, value=order_in(world), declared_by=script
        )
        for turn_id, patch in patches_of(apps, room_id).items():
            if steps := [step for step in patch if step[1][:2] == ["tree", "initiative"]]:
                made = order_in(world)
                for step in steps:
                    take_back(world, step)
                others = [step for step in patch if step not in steps]
                moved = ["set", ["values", "turn_order"], order_in(world), made]
                turns.filter(pk=turn_id).update(undo_patch=[*others, moved])


def order_in(world: dict[str, Any]) -> str:
    fight = world["tree"].get("initiative")
    return json.dumps(fight, ensure_ascii=False, separators=(",", ":")) if fight else ""


class Migration(migrations.Migration):
    dependencies = [("hooks", "0002_skill_pictures_and_folder_name"), ("rooms", "0004_drop_stored_frames")]

    operations = [migrations.RunPython(complete_steps), migrations.RunPython(move_turn_orders)]
