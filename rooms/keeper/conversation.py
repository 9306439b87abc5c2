"""The rounds of one turn: the narrator speaks or calls tools, until it has nothing more to call."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace

from pydantic import JsonValue

from cards.mvu.reply import read_reply
from cards.tokens import cut_to_tokens, estimate_tokens
from hooks.errors import Refusal
from hooks.events import Event, ToolUse
from hooks.session import Effects
from hooks.values import clean_value
from rooms.keeper.draft import Draft
from rooms.keeper.tools import find_tool
from rooms.llm.narrator import Answer, Narrator, ToolCall, ToolResult
from rooms.turn.ledger import Ledger

MAX_TOOL_ROUNDS = 12
MAX_CALLS_PER_ROUND = 64
# However full the prompt is, a result has this many tokens to say what happened.
MIN_RESULT_TOKENS = 60
MAX_RESULT_TOKENS = 6_000

Fire = Callable[[Event], Awaitable[Effects]]


async def converse(narrator: Narrator, ledger: Ledger, fire: Fire, *, streams: bool) -> str:
    """Gives the narration, without its update blocks."""
    spare = ledger.layout.spare_tokens if ledger.layout else 0
    results: list[ToolResult] = []
    narration = []
    with Draft(ledger.snapshot.number, ledger.show if streams else lambda frame: None) as draft:
        for round_number in range(MAX_TOOL_ROUNDS + 1):
            may_call_tools = round_number < MAX_TOOL_ROUNDS and (round_number == 0 or spare > MIN_RESULT_TOKENS)
            answer = await narrator.answer(results, may_call_tools=may_call_tools, on_text=draft.feed)
            draft.end_round()
            narration.append(take_answer(answer, ledger))
            if not answer.calls:
                break
            if not may_call_tools:
                ledger.trace.warn("The Keeper's last tool calls did not run: the turn has no room left.", event="model")
                break
            spare -= estimate_tokens(answer.text + "".join(call.name + call.arguments for call in answer.calls))
            results = []
            for index, call in enumerate(answer.calls):
                result = await run_call(call, ledger, fire) if index < MAX_CALLS_PER_ROUND else too_many(call)
                results.append(shortened(result, spare // (len(answer.calls) - index + 1)))
                spare -= estimate_tokens(results[-1].text)
    return "\n\n".join(filter(None, narration))


def take_answer(answer: Answer, ledger: Ledger) -> str:
    ledger.usage += answer.usage
    ledger.trace.add("model", text=answer.text, calls=[call.name for call in answer.calls], **asdict(answer.usage))
    reply = read_reply(answer.text)
    for message in [*answer.warnings, *reply.problems]:
        ledger.trace.warn(message, event="model")
    ledger.write_each(replace(write, event="UpdateVariable") for write in reply.writes)
    return reply.narration.strip()


async def run_call(call: ToolCall, ledger: Ledger, fire: Fire) -> ToolResult:
    try:
        tool, arguments = find_tool(call.name), read_arguments(call.arguments)
        denial = (await fire(ToolUse(tool=call.name, arguments=arguments))).denial
        if denial is None:
            outcome, text = "ok", await tool.run(ledger, arguments)
        else:
            outcome, text = "denied", f"The game's rules refused this call, so it did not run. {denial}"
    except Refusal as refusal:
        outcome, text = "error", f"Error: {refusal}"
    ledger.trace.add("tool", tool=call.name, arguments=call.arguments, outcome=outcome, result=text)
    return ToolResult(call, text, failed=outcome != "ok")


def read_arguments(text: str) -> dict[str, JsonValue]:
    try:
        arguments = clean_value(json.loads(text.strip() or "{}"))
    except (ValueError, RecursionError) as error:
        raise Refusal(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise Refusal("The arguments must be a JSON object.")
    return arguments


def too_many(call: ToolCall) -> ToolResult:
    return ToolResult(call, f"Error: at most {MAX_CALLS_PER_ROUND} tools can be called at once.", failed=True)


def shortened(result: ToolResult, tokens: int) -> ToolResult:
    text = cut_to_tokens(result.text, min(max(tokens, MIN_RESULT_TOKENS), MAX_RESULT_TOKENS))
    return result if text == result.text else replace(result, text=f"{text}… (cut short)")
