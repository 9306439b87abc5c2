"""Release 0.1.0 recorded no characters, declarations or throws. Its traces get what a replay needs of them."""

import json
from collections import deque
from collections.abc import Iterator
from typing import Any

from django.db import migrations

# A stored step is [kind, at_ms, script, event, detail].
Step = list[Any]


def complete_traces(apps: Any, schema_editor: Any) -> None:
    traces = apps.get_model("rooms", "TurnTrace").objects
    for pk in list(traces.values_list("pk", flat=True)):
        if "setting" not in (trace := traces.get(pk=pk)).record:
            complete(trace.record, trace.turn)
            trace.save(update_fields=["record"])


def complete(record: dict[str, Any], turn: Any) -> None:
    def before(part: str) -> Any:
        stored = record["before"][part]
        return json.loads(stored if isinstance(stored, str) else turn.room.trace_texts.get(digest=stored[0]).text)

    start = next(iter(events(record["steps"], "turn_start")), {})
    actor, values = start.get("actor", turn.actor), before("values")
    # The bounds of that time are lost, so today's stand in.
    declarations = [row.definition for row in turn.room.variables.all() if row.name in values]
    setting = {
        "locale": turn.room.locale,
        "inputs": [["0", actor, start.get("user_message", "")]],
        "declarations": [declared for declared in declarations if declared.get("per", "room") == "room"],
        "reply": turn.messages.filter(kind="reply").values_list("text", flat=True).first() or "",
        "shape": shape_describing(before("described")),
        **{name: {} for name in ("declared_by", "commands", "tools", "pictures")},
        **{"cards": [], "facts": []},
    }
    record["setting"] = as_stored(setting)
    character = {"id": "0", "name": actor, "online": True, "in_party": True, "values": {}, "tree": {}}
    for world in (record["before"], record["after"]):
        world.update(as_stored({"characters": [character], "character_defaults": {}}))
    record["steps"] = list(with_throws(record["steps"]))
    if turn.failure:
        mark_as_failed(record["steps"])


def as_stored(parts: dict[str, Any]) -> dict[str, str]:
    return {name: json.dumps(part, ensure_ascii=False) for name, part in parts.items()}


def events(steps: list[Step], name: str) -> list[dict[str, Any]]:
    return [detail for kind, _at_ms, _script, event, detail in steps if (kind, event) == ("event", name)]


def shape_describing(paths: list[list[str]]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    for path in paths:
        shape = root
        for key in path:
            shape = shape.setdefault("children", {}).setdefault(key, {})
        shape["described"] = True
    return root


def with_throws(steps: list[Step]) -> Iterator[Step]:
    """Each call that rolled has its total in the `dice_rolled` event."""
    rolls = deque(roll for event in events(steps, "dice_rolled") for roll in event["rolls"])
    for step in steps:
        kind, at_ms, _script, _event, detail = step
        if rolls and kind == "tool" and detail["tool"] in ("roll_dice", "skill_check") and detail["outcome"] == "ok":
            roll = rolls.popleft()
            throw = {"total": roll["total"], "faces": [], "expression": roll["expression"]}
            yield ["throw", at_ms, "", "", {"dice": roll["expression"], "throw": throw}]
        yield step


def mark_as_failed(steps: list[Step]) -> None:
    """A turn that failed kept nothing. Only what the model was told had its effect."""
    for kind, *_place, detail in steps:
        is_kept_effect = kind == "effect" and detail["applied"] is not None
        if kind == "write" or (is_kept_effect and detail["name"] not in ("inject", "denyTool")):
            detail.update(status="rolled_back", applied=None, note="rolled back, because the turn failed")


class Migration(migrations.Migration):
    dependencies = [("rooms", "0005_rewrite_undo_steps")]

    operations = [migrations.RunPython(complete_traces)]
