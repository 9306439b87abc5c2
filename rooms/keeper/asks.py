"""Holds back the calls that a player is to roll, and runs them, with the calls behind them, as players answer."""

import json
from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext as _
from pydantic import JsonValue

from hooks.api.effects import Narration
from hooks.base.errors import Refusal
from rooms.game.asks import HeldCall, Hold, Pick, calls_in, dump_holds, holds_in
from rooms.game.dice.wording import label_of
from rooms.keeper.context import TurnContext
from rooms.keeper.prompt.layout import RECORD
from rooms.keeper.snapshot import Input, Participant
from rooms.keeper.tools.registry import find_built_in, find_tool, outcome_of, try_roll
from rooms.llm.narrator import ToolCall

MAX_HELD_CALLS = 64
MAX_RESULT_LENGTH = 2_000


async def hold_back(context: TurnContext, tool: str, arguments: dict[str, JsonValue]) -> str | None:
    """Keeps the call if it is an ask or follows one, and gives what the model is told. None if it is to run now."""
    if context.step == RECORD or getattr(find_built_in(context.snapshot, tool), "is_lookup", False):
        return None
    snapshot, holds, key = context.snapshot, holds_in(context.pending.world), str(context.snapshot.number)
    hold = holds.setdefault(key, Hold(audience=snapshot.audience, actors=[one.id for one, _text in snapshot.inputs]))
    call = HeldCall(id=f"{key}-w{len(hold.calls)}", tool=tool, arguments=arguments, step=context.step)
    if snapshot.players_roll:
        await ask_player(context, call)
    refuse_repeat(context, call)
    if not (call.is_open or hold.calls):
        return None
    if len(hold.calls) == MAX_HELD_CALLS:
        raise Refusal(f"{MAX_HELD_CALLS} calls are waiting for the players' dice already.")
    hold.calls.append(call)
    if call.is_open:
        # Asks are counted apart, so that a gap in their ids does not give a hidden roll away.
        call.id = f"{key}-{sum(other.is_open for other in hold.calls)}"
    context.pending.set_part("asks", dump_holds(holds))
    if call.is_open:
        return f"Not rolled yet: {call.roller} will roll {call.label}. Narrate only up to that moment, and stop."
    return f"Not done yet: {tool} follows the awaited roll. Do not narrate it or call it again."


async def ask_player(context: TurnContext, call: HeldCall) -> bool:
    """Makes an ask of the call if a player who can answer would see their own roll. Says whether it now waits."""
    if not (found := await try_roll(context, call.tool, call.arguments)):
        return False
    roller, rolled = found
    audience = context.snapshot.audience
    sees_turn = audience is None or any(name == roller.name for _seat_id, name in audience)
    if (roller.is_online or context.snapshot.pace == "post") and sees_turn:
        call.stage, call.roller_id, call.roller = "asked", roller.id, roller.name
        call.label, call.is_aimed = label_of(rolled) or rolled.throw.expression, bool(rolled.against)
    return call.is_open


def refuse_repeat(context: TurnContext, call: HeldCall) -> None:
    """A model that is told of a roll, or given its result, is apt to call for the same dice again."""
    for hold, old in (each for each in calls_in(context.snapshot.world) if each[0].is_for(context.snapshot.audience)):
        is_same_roll = call.is_open and (old.roller_id, old.label) == (call.roller_id, call.label)
        is_same = is_same_roll or (old.tool, old.arguments) == (call.tool, call.arguments)
        if is_same_roll and old.is_open:
            raise Refusal("That roll is awaited already.")
        if is_same and hold.is_finished and context.snapshot.cue:
            raise Refusal("That has been settled already, and its result is in the notes.")


def take_results(context: TurnContext) -> list[Hold]:
    """Removes the finished holds of the turn's audience, whose results its prompt has, and gives them."""
    holds, audience = holds_in(context.pending.world), context.snapshot.audience
    left = {key: hold for key, hold in holds.items() if not (hold.is_finished and hold.is_for(audience))}
    if len(left) < len(holds):
        context.pending.set_part("asks", dump_holds(left))
    return [hold for key, hold in holds.items() if key not in left]


async def answer_asks(context: TurnContext) -> None:
    """Plays a turn whose cue holds the picks, by the ids of their calls."""
    picks, holds = json.loads(context.snapshot.cue), holds_in(context.pending.world)
    for hold in (hold for hold in holds.values() if any(call.id in picks for call in hold.calls)):
        # The calls run for those who acted in the turn that made them.
        actors = [Input(character(context, of), "") for of in hold.actors]
        context.snapshot = replace(context.snapshot, inputs=actors)
        ahead: list[HeldCall] = []
        for call in hold.calls:
            await take_pick(context, call, picks.get(call.id))
            await move_on(context, call, ahead)
            ahead += [] if call.stage == "done" else [call]
        hold.changed += context.pending.owned_places
    context.pending.set_part("asks", dump_holds(holds))


async def take_pick(context: TurnContext, call: HeldCall, pick: str | None) -> None:
    call.is_accepted |= pick == Pick.ROLL_AND_ACCEPT
    if call.stage == "asked" and pick in (Pick.ROLL, Pick.ROLL_AND_ACCEPT):
        call.stage = "tapped"
    elif call.stage == "offered" and pick in (Pick.ACCEPT, Pick.ROLL_AND_ACCEPT):
        call.stage = "done"
    elif call.stage == "offered" and pick and pick != Pick.ROLL:
        first_roll = len(context.pending.rolls)
        effects = await context.run_command(pick, character(context, call.roller_id))
        told = [roll.result for roll in context.pending.rolls[first_roll:] if not roll.hidden]
        told += [line.text for line in effects.of(Narration) if line.to is None]
        end_step(context, call, f"{call.result} Then {call.roller} used {pick}: {' '.join(told)}", first_roll)


async def move_on(context: TurnContext, call: HeldCall, ahead: Sequence[HeldCall]) -> None:
    """Runs the call if its time has come. `ahead` holds the calls before it that are not done."""
    if call.stage in ("offered", "done") or (ahead and not may_overtake(call, ahead)):
        return
    context.pending.offers, context.step, first_roll = [], call.step, len(context.pending.rolls)
    try:
        # What came before may have given it a roll to make, or have left it none.
        if call.stage != "tapped" and not call.is_accepted and await ask_player(context, call):
            return
        text = await find_tool(context, call.tool)(context, call.arguments)
    except Refusal as refusal:
        outcome, text = outcome_of(refusal)
    else:
        outcome = "ok"
    context.trace_call(ToolCall.of(call.tool, call.arguments), outcome, text)
    # A refusal may name what the narrator must not read.
    end_step(context, call, text if outcome != "error" else "It failed, and changed nothing.", first_roll)


def may_overtake(call: HeldCall, ahead: Sequence[HeldCall]) -> bool:
    """Different players' own checks cannot change one another, so their dice fall as they tap."""
    are_own_checks = all(other.roller_id and not other.is_aimed for other in (call, *ahead))
    return call.stage == "tapped" and are_own_checks and all(other.roller_id != call.roller_id for other in ahead)


def end_step(context: TurnContext, call: HeldCall, result: str, first_roll: int) -> None:
    call.result, call.runs = result[:MAX_RESULT_LENGTH], call.runs + 1
    rolls = context.pending.rolls[first_roll:]
    call.outcome = next((roll.outcome for roll in rolls if roll.actor == call.roller), None)
    offers = context.pending.offers if call.roller_id and not call.is_accepted else []
    call.offers = [offer for offer in offers if context.snapshot.command_in(offer.input)]
    if len(call.offers) < len(offers):
        message = _("An offer was dropped: its input must be a command that a script declares.")
        context.pending.trace.warn(message, code="effect_dropped", event="tool")
    call.stage = "offered" if call.offers else "done"


def character(context: TurnContext, of: str) -> Participant:
    """Their seat may have gone meanwhile."""
    return next((one for one in context.snapshot.participants if one.id == of), Participant("", of))
