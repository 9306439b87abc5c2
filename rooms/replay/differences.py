"""What scripts did in a turn, read from its trace, and how two runs or two worlds differ."""

import json
import math
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.values.numbers import is_number, to_number
from hooks.api.effects import LOAD
from hooks.api.events import EVENTS, CommandCall, Render, ToolCall, ToolUse
from hooks.api.trace import EffectStep, EventStep, LogStep, Status, Step, ToolStep, WarningStep, WriteStep
from hooks.base.errors import Refusal
from hooks.base.paths import Path, format_path
from hooks.session.collector import KINDS
from rooms.game.world import World
from rooms.keeper.tools.built_in import read_lore, reveal, search_story

WRITERS = ("setvar", "incvar")
# In the order of a turn.
DISPATCHES = [LOAD, CommandCall.name, *EVENTS, Render.name]
DISPATCHES.insert(DISPATCHES.index(ToolUse.name) + 1, ToolCall.name)
# These read the story and the lore, which a replay lacks. No script sees their results.
LOOKUPS = (search_story.name, read_lore.name, reveal.name)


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
        # Nor does the order of keys count, which follows that of our models' fields.
        return self.script, self.name, json.dumps(self.value, sort_keys=True), self.status, held_at


@dataclass(frozen=True)
class Difference:
    change: Literal["removed", "added"]
    outcome: ScriptOutput


@dataclass(frozen=True)
class Value:
    name: str
    # A variable's are JSON. Empty where there was no such value.
    before: str
    after: str


@dataclass(frozen=True)
class Replay:
    # What the scripts did.
    recorded: list[ScriptOutput]
    replayed: list[ScriptOutput]
    differences: list[Difference]
    # The tool calls, the reply and the values that came out differently, as recorded and as replayed.
    results: list[Value]
    # The replay's own trace.
    steps: list[Step]
    notes: list[str]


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
                line = step.source_line or step.line
                yield ScriptOutput(*place, "warning", step.message, line=line, place=step.place)


def compare(before: list[ScriptOutput], after: list[ScriptOutput]) -> Iterator[Difference]:
    """Dispatch by dispatch, so that refusing another tool call in the same words counts as a difference."""
    dispatches: defaultdict[tuple[int, int], list[list[ScriptOutput]]] = defaultdict(lambda: [[], []])
    for side, outcomes in enumerate([before, after]):
        for outcome in outcomes:
            dispatches[DISPATCHES.index(outcome.event), outcome.occurrence][side].append(outcome)
    for _dispatch, (old, new) in sorted(dispatches.items()):
        matcher = SequenceMatcher(a=[outcome.gist for outcome in old], b=[outcome.gist for outcome in new])
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag != "equal":
                yield from (Difference("removed", outcome) for outcome in old[old_start:old_end])
                yield from (Difference("added", outcome) for outcome in new[new_start:new_end])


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
    if write.op in ("set", "add") and is_number(write.after):
        start = write.before if write.op == "add" and is_number(write.before) else 0
        with suppress(Refusal):
            if not math.isclose(start + to_number(write.requested), write.after, abs_tol=1e-9):
                return "clamped", _("It is held at %(after)s, within the variable's bounds.") % {"after": write.after}
    return "applied", ""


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


def match_calls(recorded: Iterable[Step], replayed: Iterable[Step]) -> Iterator[Value]:
    """The old and the new result of each call that was repeated. A repeated look-up is given its old result."""
    # Not by place: a replay may ask for fewer rulings.
    calls: defaultdict[tuple[str, str], deque[ToolStep]] = defaultdict(deque)
    for step in recorded:
        if isinstance(step, ToolStep):
            calls[step.tool, step.arguments].append(step)
    for new in replayed:
        if isinstance(new, ToolStep) and (same := calls[new.tool, new.arguments]):
            old = same.popleft()
            if new.tool in LOOKUPS and new.outcome == "ok":
                new.result = old.result if old.outcome == "ok" else _("A replay looks nothing up.")
            yield Value(f"{old.tool} {old.arguments}", old.result, new.result)
