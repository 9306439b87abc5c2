"""The conversation of one step: the narrator speaks or calls tools, until it has nothing more to call."""

import asyncio
import json
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import asdict, replace

from django.utils.translation import gettext as _
from pydantic import JsonValue

from hooks.api.events import ToolUse
from hooks.api.trace import ModelStep, ToolOutcome, ToolStep
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.text import cut_to_tokens, estimate_tokens
from rooms.game.audience import KEEPERS
from rooms.game.frames import TurnStepBegun
from rooms.game.lines import Line, LineKind, as_data
from rooms.game.world import World
from rooms.keeper.asks import hold_back
from rooms.keeper.context import TurnContext
from rooms.keeper.draft import Draft
from rooms.keeper.narration import Narration
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import NARRATION, RECORD, PromptParts, TurnStep
from rooms.keeper.rehearsal import RehearsalKeeper
from rooms.keeper.tools import Denial, find_tool
from rooms.llm.narrator import ModelNarrator, Narrator, NarratorReply, Prompt, ToolCall, ToolResult

MAX_TOOL_ROUNDS = 12
MAX_CALLS_PER_ROUND = 64
# However full the prompt is, a result has this many tokens to say what happened.
MIN_RESULT_TOKENS = 60
MAX_RESULT_TOKENS = 6_000


def room_narrator(pending: PendingTurn, prompt: Prompt, step: TurnStep) -> Narrator:
    if endpoint := pending.snapshot.endpoint_for(step.name):
        return ModelNarrator(
            endpoint, prompt, step.tools if endpoint.tools else (), pending.count, as_json=step.as_json
        )
    return RehearsalKeeper(pending, step.name)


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
        pending.before_reply.append(Line(LineKind.NOTICE, notice, audience=KEEPERS, details={"level": "info"}))


async def ask_narrator(context: TurnContext, step: TurnStep, parts: PromptParts) -> str:
    """Streams the narration, and gives it with its update blocks applied and taken out."""
    pending, narrator = context.pending, begin_step(context, step, parts)
    spare = pending.layouts[-1][1].spare_tokens
    results: list[ToolResult] = []
    narration = Narration(context)
    with Draft(context) as draft:
        for round_number in range(MAX_TOOL_ROUNDS + 1):
            may_call_tools = round_number < MAX_TOOL_ROUNDS and (round_number == 0 or spare > MIN_RESULT_TOKENS)
            # A card's schema takes a while to load, which it can do while the model thinks.
            loading = asyncio.create_task(context.schemas.load())
            try:
                answer = await narrator.answer(results, may_call_tools=may_call_tools, on_text=draft.feed)
            finally:
                await loading
            draft.end_round()
            record_answer(answer, context)
            calls = await narration.read(answer)
            if not calls:
                break
            if not may_call_tools:
                message = _("The Keeper's last tool calls did not run: the turn has no room left.")
                pending.trace.warn(message, code="tool_rounds", event="model")
                break
            spare -= estimate_tokens(answer.text + "".join(call.name + call.arguments for call in answer.calls))
            results = []
            for index, call in enumerate(calls):
                result = await run_call(call, context) if index < MAX_CALLS_PER_ROUND else too_many(call)
                results.append(shortened(result, spare // (len(calls) - index + 1)))
                spare -= estimate_tokens(results[-1].text)
    return narration.text


def record_answer(answer: NarratorReply, context: TurnContext) -> None:
    pending = context.pending
    calls = [call.name for call in answer.calls]
    pending.trace.add(ModelStep(answer.text, calls, event=context.step, **asdict(answer.usage)))
    for message in answer.warnings:
        pending.trace.warn(message, code="model_answer", event="model")
    if answer.estimate_factor and context.step == NARRATION:
        pending.token_factor = answer.estimate_factor


async def run_call(
    call: ToolCall,
    context: TurnContext,
    checks: AbstractAsyncContextManager[None] | None = None,
    quote: str | None = None,
) -> ToolResult:
    """The tool runs inside `checks`, which may refuse what it has done."""
    outcome: ToolOutcome
    try:
        run, arguments = find_tool(context, call.name), read_arguments(call.arguments)
        use = ToolUse(tool=call.name, arguments=arguments, player=context.snapshot.actor.player)
        if (denial := (await context.fire(use)).denial) is None:
            async with checks or nullcontext():
                outcome, text = "ok", await hold_back(context, call.name, arguments) or await run(context, arguments)
        else:
            outcome, text = "denied", f"The game's rules refused this call, so it did not run. {denial}"
    except Denial as refusal:
        outcome, text = "denied", str(refusal)
    except Refusal as refusal:
        outcome, text = "error", f"Error: {refusal.for_model()}"
    trace_call(call, context, outcome, text, quote)
    return ToolResult(call, as_data(text), failed=outcome != "ok")


def trace_call(
    call: ToolCall, context: TurnContext, outcome: ToolOutcome, result: str, quote: str | None = None
) -> None:
    context.pending.trace.add(ToolStep(call.name, call.arguments, outcome, result, quote, event=context.step))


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


def too_many(call: ToolCall) -> ToolResult:
    return ToolResult(call, f"Error: at most {MAX_CALLS_PER_ROUND} tools can be called at once.", failed=True)


def shortened(result: ToolResult, tokens: int) -> ToolResult:
    text = cut_to_tokens(result.text, min(max(tokens, MIN_RESULT_TOKENS), MAX_RESULT_TOKENS))
    return result if text == result.text else replace(result, text=f"{text}… (cut short)")
