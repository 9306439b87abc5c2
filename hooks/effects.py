"""Decides what becomes of each thing that a script asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import JsonValue, ValidationError
from pydantic_core import to_json

from hooks import limits
from hooks.errors import Refusal
from hooks.events import EVENTS
from hooks.paths import check_path, format_path
from hooks.sandbox.protocol import Call, TextCall, UICall, WriteCall
from hooks.trace import EffectStatus, ScriptTrace
from hooks.ui import BLOCK, Block, Emission, Placement
from hooks.values import clean_text, clean_value, cleaned
from hooks.writes import Write

# The pseudo-events of a script's top level and of a template.
LOAD = "load"
TEMPLATE = "template"

PER_TURN = {
    "inject": limits.INJECTIONS.items,
    "narrate": limits.NARRATIONS.items,
    "log": limits.LOGS.items,
    "emitUI": limits.MAX_EMISSIONS,
    "write": limits.MAX_WRITES,
    "notice": 100,
}
LENGTHS = {
    "inject": limits.INJECTIONS.length,
    "narrate": limits.NARRATIONS.length,
    "log": limits.LOGS.length,
    "rewriteReply": limits.MAX_REPLY_LENGTH,
    "denyTool": limits.MAX_DENIAL_LENGTH,
}
ONLY_IN = {"inject": "turn_start", "denyTool": "tool_use", "rewriteReply": "reply_ready"}
# The kinds of call that work in each event. A notice is the worker's own remark about a call or a field.
KINDS = {
    LOAD: ("log", "notice"),
    TEMPLATE: ("log", "notice", "write"),
    **{
        event: ("log", "notice", "write", "narrate", "emitUI", *(kind for kind in ONLY_IN if ONLY_IN[kind] == event))
        for event in EVENTS
    },
}
DEFAULT_DENIAL = "The rules of this game do not allow this call."
PREVIEW_LENGTH = 4_000


@dataclass(slots=True)
class Effects:
    """What one dispatch yields."""

    writes: list[Write] = field(default_factory=list)
    injections: list[str] = field(default_factory=list)
    narrations: list[str] = field(default_factory=list)
    ui: list[Emission] = field(default_factory=list)
    reply: str | None = None
    denial: str | None = None


class EffectCollector:
    """Gathers one dispatch's effects, within what earlier dispatches have left of the turn's caps."""

    def __init__(self, event: str, left: dict[str, int]) -> None:
        self.event = event
        # How many more calls of each kind can be accepted.
        self.remaining_calls = {kind: left.get(kind, 1) for kind in KINDS[event]}
        self.effects = Effects()

    def spend(self, left: dict[str, int]) -> None:
        left.update({kind: count for kind, count in self.remaining_calls.items() if kind in PER_TURN})

    def settle(self, calls: Sequence[Call], trace: ScriptTrace, *, failed: bool) -> None:
        """Code that failed loses its effects. What it logged stays, since that helps to find the fault."""
        for call in calls:
            if call.kind == "excess":
                self.drop(call.of, call.count, trace, call.line)
            elif call.kind == "on" or call.kind == "chat" or call.kind == "activewi":
                continue
            elif self.remaining_calls.get(call.kind, 0) <= 0:
                self.drop(call.kind, 1, trace)
            elif call.kind == "notice":
                self.remaining_calls["notice"] -= 1
                trace.warn(call.text, call.line, code="bad_call")
            elif failed and call.kind != "log":
                trace.effect(
                    name_of(call), "rolled_back", requested_by(call), None, "rolled back, because its code failed"
                )
            else:
                self.accept(call, trace)

    def drop(self, kind: str, count: int, trace: ScriptTrace, line: int | None = None) -> None:
        if kind == "notice":
            trace.warn("Further warnings about single calls and fields were left out.", code="trace_full")
            return
        name = "A variable write" if kind == "write" else f"{kind}()"
        why = self.why_not(kind)
        trace.warn(f"{name} was dropped{f' {count} times' if count > 1 else ''}: {why}.", line, code="effect_dropped")
        trace.effect(kind, "dropped", None, None, f"dropped: {why}")

    def why_not(self, kind: str) -> str:
        if kind in ("on", "chat", "activewi"):
            return "there were too many"
        if kind in self.remaining_calls:
            return f"a turn allows {PER_TURN[kind]}" if kind in PER_TURN else "the first refusal stands"
        if self.event == LOAD:
            return "effects belong in a handler, not at the script's top level"
        return "it works only in hooks" if self.event == TEMPLATE else f"it works only in {ONLY_IN.get(kind)}"

    def accept(self, call: TextCall | WriteCall | UICall, trace: ScriptTrace) -> None:
        notes: list[str] = []
        requested = requested_by(call)
        applied: object
        if call.kind == "write":
            applied = requested if self.take_write(call, trace, notes) else None
        elif call.kind == "emitUI":
            applied = self.take_ui(call, notes)
        else:
            applied = self.take_text(call, notes)
        if call.kind != "rewriteReply":
            self.remaining_calls[call.kind] -= 1
        for note in notes:
            trace.warn(f"{name_of(call)}(): {note}.", code="effect_dropped" if applied is None else "effect_cut")
        if call.kind == "log":
            trace.log(str(applied))
        else:
            status: EffectStatus = "dropped" if applied is None else "cut" if notes else "applied"
            trace.effect(name_of(call), status, requested, applied, "; ".join(notes))

    def take_text(self, call: TextCall, notes: list[str]) -> str:
        text = call.text[: LENGTHS[call.kind]]
        if text != call.text:
            notes.append(f"the text was cut to {len(text):,} characters")
        match call.kind:
            case "inject":
                self.effects.injections.append(text)
            case "narrate":
                self.effects.narrations.append(text)
            case "rewriteReply":
                self.effects.reply = text
            case "denyTool":
                text = self.effects.denial = text or DEFAULT_DENIAL
        return text

    def take_write(self, call: WriteCall, trace: ScriptTrace, notes: list[str]) -> bool:
        try:
            path, value = check_path(call.path), clean_value(call.value)
        except Refusal as refusal:
            notes.append(f"the write was skipped. {str(refusal).rstrip('.')}")
            return False
        self.effects.writes.append(Write(call.op, path, value, script=trace.script, event=trace.event))
        return True

    def take_ui(self, call: UICall, notes: list[str]) -> object:
        if len(call.blocks) > limits.MAX_BLOCKS:
            notes.append(f"only the first {limits.MAX_BLOCKS} blocks were kept")
        given = enumerate(call.blocks[: limits.MAX_BLOCKS], 1)
        blocks = [block for number, data in given if (block := read_block(number, data, notes))]
        placement = read_placement(call.options, notes)
        if not blocks:
            notes.append("no block was left to show")
            return None
        emission = Emission(blocks=blocks, **placement)
        self.effects.ui.append(emission)
        return emission.frame()


def read_block(number: int, data: JsonValue, notes: list[str]) -> Block | None:
    cuts: list[str] = []
    try:
        block = BLOCK.validate_python(data, context=cuts)
    except ValidationError as error:
        notes.append(f"block {number} was dropped ({first_fault(error)})")
        return None
    notes.extend(f"in block {number}, {cut}" for cut in dict.fromkeys(cuts))
    return block


def read_placement(options: JsonValue, notes: list[str]) -> dict[str, Any]:
    """The options that fit. The others give way to their defaults."""
    if not isinstance(options, dict):
        if options is not None:
            notes.append("the options were ignored, since they are not an object")
        return {}
    placement = {}
    for name in Placement.model_fields:
        if (value := options.get(name)) is not None:
            try:
                placement[name] = getattr(Placement.model_validate({name: value}, context=notes), name)
            except ValidationError as error:
                notes.append(f"an option was ignored ({first_fault(error)})")
    return placement


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    # A union names each of its types in the location, and those mean nothing to an author.
    place = ".".join(str(part) for part in fault["loc"] if not str(part).startswith(("constrained", "bool")))
    return clean_text(f"{place}: {fault['msg']}".removeprefix(": ")[:300])


def name_of(call: TextCall | WriteCall | UICall) -> str:
    if call.kind == "write":
        return "incvar" if call.op == "add" else "setvar"
    return call.kind


def requested_by(call: TextCall | WriteCall | UICall) -> JsonValue:
    if call.kind == "write":
        return preview({"op": call.op, "path": format_path(call.path), "value": call.value})
    if call.kind == "emitUI":
        return preview({"blocks": call.blocks, "options": call.options})
    return call.text if len(call.text) <= PREVIEW_LENGTH else call.text[:PREVIEW_LENGTH] + "…"


def preview(value: JsonValue) -> JsonValue:
    """The value, or the start of its JSON where all of it would swell the trace."""
    text = to_json(value).decode()
    if len(text) > PREVIEW_LENGTH:
        return text[:PREVIEW_LENGTH] + "…"
    return cleaned(value) if "\\u0000" in text else value
