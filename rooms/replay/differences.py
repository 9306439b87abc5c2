"""What scripts did in a turn, read from its trace, and how two runs or two worlds differ."""

import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.values.numbers import is_number, to_number
from hooks.api import events
from hooks.api.effects import LOAD
from hooks.api.trace import EffectStep, EventStep, LogStep, Status, Step, ToolStep, WarningStep, WriteStep
from hooks.base.errors import Refusal
from hooks.base.json_data import Path, format_path
from hooks.session.collector import KINDS
from rooms.game.world import World
from rooms.story.values import as_text

WRITERS = ("setvar", "incvar")
# In the order of a turn.
DISPATCHES = [
    LOAD,
    events.CommandCall.name,
    events.TurnStart.name,
    events.ToolUse.name,
    events.ToolCall.name,
    events.DiceRolled.name,
    events.ClockAdvanced.name,
    events.ReplyReady.name,
    events.VariablesChanged.name,
    events.Render.name,
]


@dataclass(frozen=True)
class ScriptOutput:
    """One effect, log line or warning."""

    event: str
    # Which of the turn's events of that name, counting from 1.
    occurrence: int
    script: str
    # The function that the script called, or "warning".
    name: str
    # What was applied. If nothing was, it is what was asked for, and the note says why.
    value: JsonValue
    note: str = ""
    # A warning's: the line of the whole source, and the file and line that it is shown by.
    line: int | None = None
    place: str = ""
    # An effect's: "applied", "cut", "dropped", "rolled_back", "clamped" or "refused".
    status: str = ""

    @property
    def gist(self) -> tuple[str, ...]:
        """Without the line, which any edit above it moves, or a stored note, which another release words otherwise."""
        held_at = self.note if self.status == "clamped" else ""
        return self.script, self.name, as_text(self.value), self.status, held_at


@dataclass(frozen=True)
class Difference:
    change: Literal["removed", "added"]
    outcome: ScriptOutput


def read_outcomes(steps: Iterable[Step], scripts: Collection[str]) -> Iterator[ScriptOutput]:
    fired = Counter([LOAD])
    for step in with_verdicts(steps):
        if step.event not in DISPATCHES or (step.script and step.script not in scripts):
            continue
        place = step.event, fired[step.event], step.script
        match step:
            case EventStep():
                fired[step.event] += 1
            case EffectStep():
                value = step.requested if step.applied is None else step.applied
                yield ScriptOutput(*place, step.name, value, step.note, status=step.status)
            case LogStep():
                yield ScriptOutput(*place, "log", step.text)
            case WarningStep():
                yield ScriptOutput(
                    *place, "warning", step.message, line=step.source_line or step.line, place=step.place
                )


def compare(before: list[ScriptOutput], after: list[ScriptOutput]) -> Iterator[Difference]:
    """Dispatch by dispatch, so that refusing another tool call in the same words counts as a difference."""
    old_ones, new_ones = by_dispatch(before), by_dispatch(after)
    for dispatch in sorted(old_ones | new_ones):
        old, new = old_ones[dispatch], new_ones[dispatch]
        matcher = SequenceMatcher(a=[outcome.gist for outcome in old], b=[outcome.gist for outcome in new])
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                yield from (Difference("removed", outcome) for outcome in old[old_start:old_end])
                yield from (Difference("added", outcome) for outcome in new[new_start:new_end])


def by_dispatch(outcomes: list[ScriptOutput]) -> defaultdict[tuple[int, int], list[ScriptOutput]]:
    dispatches = defaultdict(list)
    for outcome in outcomes:
        dispatches[DISPATCHES.index(outcome.event), outcome.occurrence].append(outcome)
    return dispatches


def with_verdicts(steps: Iterable[Step]) -> list[Step]:
    """A script's write is traced when it asks, and again when the room answers. This puts the answer in the first.

    Such an effect gains the status "clamped" or "refused" where that applies, and the room's step as `stored`.
    Any other write gains a `status` and a `note`.
    """
    merged: list[Step] = []
    # The room answers a script's writes in the order that it asked.
    waiting: defaultdict[tuple[str, str], deque[EffectStep]] = defaultdict(deque)
    for step in map(copy, steps):
        asked = waiting[step.script, step.event]
        match step:
            case EventStep():
                waiting.clear()
            case EffectStep() if step.name in WRITERS and step.applied is not None:
                asked.append(step)
            case WarningStep(code="write_skipped") if asked:
                effect = asked.popleft()
                effect.status, effect.applied, effect.note = "refused", None, _("The room turned it down.")
            case WriteStep() if asked:
                effect = asked.popleft()
                effect.stored = step
                effect.status, effect.note = step.status, step.note = verdict_on(step)
                continue
            case WriteStep(status="rolled_back") if step.event in KINDS:
                # The script's own step says so too.
                continue
            case WriteStep(status=None):
                step.status, step.note = verdict_on(step)
        merged.append(step)
    return merged


def verdict_on(write: WriteStep) -> tuple[Status, str]:
    if was_clamped(write.op, write.requested, write.before, write.after):
        return "clamped", _("It is held at %(after)s, within the variable's bounds.") % {"after": write.after}
    return "applied", ""


def was_clamped(op: str, requested: Any, before: Any, after: Any) -> bool:
    if op not in ("set", "add") or not is_number(after):
        return False
    try:
        expected = to_number(requested) + (before if op == "add" and is_number(before) else 0)
    except Refusal:
        return False
    return not math.isclose(expected, after, abs_tol=1e-9)


@dataclass(frozen=True)
class Value:
    name: str
    # A variable's are JSON. Empty where there was no such value.
    before: str
    after: str


def compare_worlds(before: dict[str, Any], after: dict[str, Any]) -> list[Value]:
    """Gives every value that either has, changed or not."""
    old, new = flatten(before), flatten(after)
    return [Value(key[1], old.get(key, ""), new.get(key, "")) for key in old | new]


def flatten(world: dict[str, Any]) -> dict[tuple[object, str], str]:
    """Keyed by origin and name, since a variable, a leaf and the clock may share a name."""
    described = {tuple(path) for path in world["described"]}
    flat: dict[tuple[object, str], Any] = {("variable", name): value for name, value in world["values"].items()}
    flat |= {(path, format_path(path)): value for path, value in leaves(world["tree"], (), described) if path}
    for each in world["characters"]:
        # Every sheet has the defaults, but a human keeper does not play with them.
        defaults = world["character_defaults"] if each["in_party"] or (each["values"] and not each.get("look")) else {}
        sheet = each["tree"] | defaults | each["values"]
        own = leaves(sheet, (), set())
        flat |= {(each["id"], f"{each['name']}: {format_path(path)}"): value for path, value in own if path}
    for part in filter(world.get, World.part_names("traced")):
        own = leaves(world[part], (_("game clock") if part == "clock" else part,), set())
        flat |= {(part, ".".join(path)): value for path, value in own}
    return {key: json.dumps(value, ensure_ascii=False) for key, value in flat.items()}


def leaves(value: Any, path: Path, described: set[Path]) -> Iterator[tuple[Path, Any]]:
    if path in described:
        yield path, value[0]
    elif isinstance(value, dict) and value:
        for key, child in value.items():
            yield from leaves(child, (*path, key), described)
    elif isinstance(value, list) and any(isinstance(child, dict | list) for child in value):
        for index, child in enumerate(value):
            yield from leaves(child, (*path, str(index)), described)
    else:
        yield path, value


def repeated_calls(steps: Iterable[Step], recorded: Iterable[Step]) -> Iterator[tuple[ToolStep, ToolStep]]:
    """Pairs tool calls with those that they repeat. Not by place: a replay may ask for fewer rulings."""
    calls: defaultdict[tuple[str, str], deque[ToolStep]] = defaultdict(deque)
    for step in recorded:
        if isinstance(step, ToolStep):
            calls[step.tool, step.arguments].append(step)
    for step in steps:
        if isinstance(step, ToolStep) and (same := calls[step.tool, step.arguments]):
            yield step, same.popleft()


def compare_calls(before: Iterable[Step], after: Iterable[Step]) -> Iterator[Value]:
    for new, old in repeated_calls(after, before):
        if old.result != new.result:
            yield Value(f"{old.tool} {old.arguments}", old.result, new.result)
