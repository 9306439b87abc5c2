"""Decides what becomes of each thing that a script asks for."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import JsonValue, ValidationError
from pydantic_core import to_json

from hooks import limits
from hooks.errors import Refusal
from hooks.paths import check_path, format_path
from hooks.sandbox.protocol import Call, Excess, Notice, TextCall, UICall, WriteCall
from hooks.trace import Author
from hooks.ui import BLOCK, Block, Emission, Placement
from hooks.values import clean_value, cleaned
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
DEFAULT_DENIAL = "The rules of this game do not allow this call."
PREVIEW_LENGTH = 2_000


@dataclass(slots=True)
class Effects:
    """What one dispatch yields."""

    writes: list[Write] = field(default_factory=list)
    injections: list[str] = field(default_factory=list)
    narrations: list[str] = field(default_factory=list)
    ui: list[Emission] = field(default_factory=list)
    reply: str | None = None
    denial: str | None = None


class Ledger:
    """Gathers one dispatch's effects, within what earlier dispatches have left of the turn's caps."""

    def __init__(self, event: str, spent: Counter[str]) -> None:
        self.event = event
        self.spent = spent.copy()
        self.effects = Effects()

    def room(self) -> dict[str, int]:
        """How many more calls of each kind can be accepted."""
        room = {kind: cap - self.spent[kind] for kind, cap in PER_TURN.items()}
        room |= {"rewriteReply": 1, "denyTool": int(self.effects.denial is None)}
        return {kind: count for kind, count in room.items() if self.belongs(kind)}

    def belongs(self, kind: str) -> bool:
        if kind in ("log", "notice"):
            return True
        if self.event in (LOAD, TEMPLATE):
            return kind == "write" and self.event == TEMPLATE
        return ONLY_IN.get(kind, self.event) == self.event

    def settle(self, calls: list[Call], author: Author, *, failed: bool) -> None:
        """Code that failed loses its effects. What it logged stays, since that helps to find the fault."""
        for call in calls:
            if isinstance(call, Excess):
                self.drop(call.of, call.count, author, call.line)
            elif not isinstance(call, Notice | TextCall | WriteCall | UICall):
                continue
            elif self.room().get(call.kind, 0) <= 0:
                self.drop(call.kind, 1, author)
            elif failed and call.kind not in ("log", "notice"):
                author.effect(name_of(call), requested_by(call), None, "rolled back, because its code failed")
            else:
                self.spent[call.kind] += 1
                self.accept(call, author)

    def drop(self, kind: str, count: int, author: Author, line: int | None = None) -> None:
        if kind == "notice":
            author.warn("Further warnings about single calls and fields were left out.")
            return
        name = "A variable write" if kind == "write" else f"{kind}()"
        why = self.why_not(kind)
        author.warn(f"{name} was dropped{f' {count} times' if count > 1 else ''}: {why}.", line)
        author.effect(kind, None, None, f"dropped: {why}")

    def why_not(self, kind: str) -> str:
        if kind in ("on", "chat", "activewi"):
            return "there were too many"
        if self.belongs(kind):
            return f"a turn allows {PER_TURN[kind]}" if kind in PER_TURN else "the first refusal stands"
        if self.event == LOAD:
            return "effects belong in a handler, not at the script's top level"
        return "it works only in hooks" if self.event == TEMPLATE else f"it works only in {ONLY_IN[kind]}"

    def accept(self, call: Notice | TextCall | WriteCall | UICall, author: Author) -> None:
        if isinstance(call, Notice):
            author.warn(call.text, call.line)
            return
        notes: list[str] = []
        if isinstance(call, TextCall):
            applied: object = self.take_text(call, notes)
        elif isinstance(call, WriteCall):
            applied = self.take_write(call, author, notes)
        else:
            applied = self.take_ui(call, notes)
        for note in notes:
            author.warn(f"{name_of(call)}(): {note}.")
        if call.kind == "log":
            author.log(str(applied))
        else:
            author.effect(name_of(call), requested_by(call), applied, "; ".join(notes))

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

    def take_write(self, call: WriteCall, author: Author, notes: list[str]) -> object:
        try:
            write = Write(call.op, check_path(call.path), clean_value(call.value))
        except Refusal as refusal:
            notes.append(f"the write was skipped. {str(refusal).rstrip('.')}")
            return None
        self.effects.writes.append(replace(write, script=author.script, event=author.event))
        return requested_by(call)

    def take_ui(self, call: UICall, notes: list[str]) -> object:
        if len(call.blocks) > limits.MAX_BLOCKS:
            notes.append(f"only the first {limits.MAX_BLOCKS} blocks were kept")
        given = enumerate(call.blocks[: limits.MAX_BLOCKS], 1)
        blocks = [block for number, data in given if (block := read_block(number, data, notes))]
        placement = read_placement(call.options, notes)
        if not blocks:
            notes.append("no block was left to show")
            return None
        emission = Emission(blocks=blocks, **dict(placement))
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


def read_placement(options: JsonValue, notes: list[str]) -> Placement:
    """An option that does not fit gives way to its default."""
    if not isinstance(options, dict):
        if options is not None:
            notes.append("the options were ignored, since they are not an object")
        return Placement()
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return Placement.model_validate(given, context=notes)
    except ValidationError as error:
        notes.append(f"an option was ignored ({first_fault(error)})")
        unfit = {fault["loc"][0] for fault in error.errors()}
        return Placement.model_validate({name: value for name, value in given.items() if name not in unfit})


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    # A union names each of its types in the location, and those mean nothing to an author.
    place = ".".join(str(part) for part in fault["loc"] if not str(part).startswith(("constrained", "bool")))
    return f"{place}: {fault['msg']}".removeprefix(": ")[:300]


def name_of(call: TextCall | WriteCall | UICall) -> str:
    if isinstance(call, WriteCall):
        return "incvar" if call.op == "add" else "setvar"
    return call.kind


def requested_by(call: TextCall | WriteCall | UICall) -> Any:
    if isinstance(call, TextCall):
        return call.text
    if isinstance(call, WriteCall):
        return {"op": call.op, "path": preview(format_path(call.path)), "value": preview(call.value)}
    return {"blocks": [preview(block) for block in call.blocks], "options": preview(call.options)}


def preview(value: JsonValue) -> JsonValue:
    """The value, or the start of its JSON where all of it would swell the trace."""
    text = to_json(value).decode()
    return cleaned(value) if len(text) <= PREVIEW_LENGTH else text[:PREVIEW_LENGTH] + "…"
