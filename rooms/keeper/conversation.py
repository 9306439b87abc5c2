"""Asks the model for one step of a turn, reads its answer, and carries out its calls."""

import json
import re
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

from django.utils.translation import gettext as _
from pydantic import AliasChoices, BaseModel, Field, JsonValue, field_validator, model_validator

from hooks.api.events import ToolUse
from hooks.api.trace import ModelStep
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.text import cut_to_tokens
from rooms.game.frames import TurnStepBegun
from rooms.game.lines import as_data
from rooms.game.world import World
from rooms.keeper.asks import hold_back
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn, for_keepers
from rooms.keeper.prompt.layout import NARRATION, RECORD, PromptParts, TurnStep
from rooms.keeper.rehearsal import RehearsalKeeper
from rooms.keeper.tools.registry import Denial, find_tool, outcome_of
from rooms.llm.narrator import ModelNarrator, Narrator, NarratorReply, Prompt, ToolCall, ToolResult

MAX_CALLS_PER_ROUND = 64
# However full the prompt is, a result has this many tokens to say what happened.
MIN_RESULT_TOKENS = 60
MAX_RESULT_TOKENS = 6_000
END_OF_REASONING = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)
DECODER = json.JSONDecoder(strict=False)
MAX_OBJECTS_TRIED, MAX_REPAIRS = 50, 8

Checks = AbstractAsyncContextManager[None]


class Lenient(BaseModel, coerce_numbers_to_str=True, extra="allow"):
    @model_validator(mode="before")
    @classmethod
    def drop_nulls(cls, given: Any) -> Any:
        return {name: value for name, value in given.items() if value is not None} if isinstance(given, dict) else given


class AskedCall(Lenient):
    tool: str = Field("", validation_alias=AliasChoices("tool", "name"))
    arguments: JsonValue = Field(None, validation_alias=AliasChoices("arguments", "parameters", "args"))
    quote: str = ""
    kind: str = "event"

    @property
    def call(self) -> ToolCall:
        """Small models also put the arguments beside the tool's name, or in a string."""
        return ToolCall.of(self.tool, self.model_extra if self.arguments is None else self.arguments)


class StepAnswer(Lenient):
    calls: list[AskedCall] = Field([], max_length=MAX_CALLS_PER_ROUND)
    # What a ruling says of the players' actions before it calls.
    actions: JsonValue = None
    direction: str = ""
    invented: list[str] = []

    @field_validator("invented", mode="before")
    @classmethod
    def as_quotes(cls, given: Any) -> list[str]:
        """Models also give them in the shape of a call, or one alone. That must not cost the record its calls."""
        items = given if isinstance(given, list) else [given]
        return [str(item.get("quote", "") if isinstance(item, dict) else item) for item in items]


def room_narrator(pending: PendingTurn, prompt: Prompt, step: TurnStep) -> Narrator:
    if not (endpoint := pending.snapshot.endpoint_for(step.name)):
        return RehearsalKeeper(pending, step.name)
    return ModelNarrator(endpoint, prompt, step.tools if endpoint.tools else (), pending.count, as_json=step.as_json)


def begin_step(context: TurnContext, step: TurnStep, parts: PromptParts) -> Narrator:
    """Lays out the step's prompt, and gives whoever answers it."""
    pending, snapshot = context.pending, context.snapshot
    # Only once for a step: a second ruling would give a hidden roll away.
    if snapshot.is_refereed and step.name != context.step:
        pending.show(TurnStepBegun(type="turn_step", step=step.name, turn=snapshot.number), snapshot.audience)
    if step.name != RECORD and snapshot.audience is None:
        ring_alarms(pending, parts)
    context.step, layout = step.name, parts.lay_out(step, pending.world)
    pending.layouts.append((step.name, layout))
    return (pending.narrator_for or room_narrator)(pending, layout.prompt, step)


def ring_alarms(pending: PendingTurn, parts: PromptParts) -> None:
    """Hands the AI Keeper the deadlines that the clock has reached."""
    for key in pending.world.due_alarms():
        alarm = pending.world.alarms[key]
        pending.edit_with(World.remove_alarms, key)
        parts.add_alarm(alarm["note"])
        notice = _("The deadline at %(due)s has come: %(note)s") % alarm
        pending.before_reply.append(for_keepers(notice, level="info"))


def record_answer(answer: NarratorReply, context: TurnContext) -> None:
    pending = context.pending
    calls = [call.name for call in answer.calls]
    pending.trace.add(ModelStep(answer.text, calls, event=context.step, **asdict(answer.usage)))
    for message in answer.warnings:
        pending.trace.warn(message, code="model_answer", event="model")
    if answer.estimate_factor and context.step == NARRATION:
        pending.token_factor = answer.estimate_factor


async def ask_for_answer(context: TurnContext, step: TurnStep, parts: PromptParts) -> StepAnswer | None:
    """For a ruling or a record, which answer in JSON. None if it cannot be read."""
    narrator = begin_step(context, step, parts)
    reply = await narrator.answer((), may_call_tools=False, on_text=lambda chunk: None)
    record_answer(reply, context)
    return read_answer(reply.text)


def read_answer(text: str) -> StepAnswer | None:
    """Of several objects the last counts, since a model may first repeat the form, or a player's words."""
    text, found, end = END_OF_REASONING.split(text)[-1], None, 0
    # A small model may answer, and then go on to make up another question and its answer.
    if text.lstrip().startswith("{"):
        text = text.partition("<step ")[0]
    for number, brace in enumerate(islice(re.finditer(r"\{(?=\s*[\"}])", text), MAX_OBJECTS_TRIED)):
        if brace.start() >= end:
            with suppress(ValueError, RecursionError):
                given, end = decode(text, brace.start())
                # Any other object may be a part of a broken answer.
                if given.keys() & {"calls", "direction", "invented"}:
                    found = given
                elif '"calls"' in text[brace.start() : end]:
                    # The answer is wrapped in another object.
                    end = brace.end()
                elif number == 0 and "{" not in text[end:]:
                    found = {"calls": [given]} if given.keys() & {"tool", "name"} else given
    with suppress(ValueError, Refusal):
        return StepAnswer.model_validate(clean_value(found))
    return None


def decode(text: str, start: int, repairs: int = MAX_REPAIRS) -> tuple[dict[str, Any], int]:
    """Gives the object and its end. Small models leave a stray brace or quotation mark, and write +6 for 6."""
    try:
        return DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        if not repairs or text[error.pos : error.pos + 1] not in ("}", '"', "+"):
            raise
        return decode(f"{text[: error.pos]} {text[error.pos + 1 :]}", start, repairs - 1)


async def run_call(
    call: ToolCall, context: TurnContext, checks: Checks | None = None, quote: str | None = None
) -> ToolResult:
    """The tool runs inside `checks`, which may refuse what it has done."""
    try:
        run, arguments = find_tool(context, call.name), read_arguments(call.arguments)
        use = ToolUse(tool=call.name, arguments=arguments, player=context.snapshot.actor.player)
        if (denial := (await context.fire(use)).denial) is not None:
            raise Denial(f"The game's rules refused this call, so it did not run. {denial}")
        async with checks or nullcontext():
            text = await hold_back(context, call.name, arguments) or await run(context, arguments)
    except Refusal as refusal:
        outcome, text = outcome_of(refusal)
    else:
        outcome = "ok"
    context.trace_call(call, outcome, text, quote)
    return ToolResult(call, as_data(text), failed=outcome != "ok")


def read_arguments(text: str) -> dict[str, JsonValue]:
    try:
        arguments = clean_value(json.loads(text.strip() or "{}"))
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise Refusal("The arguments must be a JSON object.")
    return arguments


def arguments_of(call: ToolCall) -> dict[str, JsonValue]:
    try:
        return read_arguments(call.arguments)
    except Refusal:
        return {}


def shortened(result: ToolResult, tokens: int = MAX_RESULT_TOKENS) -> ToolResult:
    text = cut_to_tokens(result.text, min(max(tokens, MIN_RESULT_TOKENS), MAX_RESULT_TOKENS))
    return result if text == result.text else replace(result, text=f"{text}… (cut short)")
