"""Plays one turn on its snapshot: hooks, cards and the narrator, in the order of the hook contract."""

from collections.abc import Callable

from cards.compose import compose
from hooks.events import DiceRolled, Event, ReplyReady, TurnStart, VariablesChanged
from hooks.session import Effects, HookSession
from rooms.keeper.conversation import converse
from rooms.keeper.prompt import PromptBuilder
from rooms.keeper.rehearsal import RehearsalKeeper
from rooms.keeper.tools import tool_specs
from rooms.llm.narrator import Narrator, Prompt
from rooms.llm.providers import ModelNarrator
from rooms.turn.ledger import Ledger


def room_narrator(ledger: Ledger, prompt: Prompt) -> Narrator:
    if endpoint := ledger.snapshot.endpoint:
        return ModelNarrator(endpoint, prompt, tool_specs() if endpoint.tools else ())
    return RehearsalKeeper(ledger)


async def play_turn(ledger: Ledger, narrator_for: Callable[[Ledger, Prompt], Narrator] = room_narrator) -> None:
    """Fills the ledger. Raises NarratorFailure if the narrator cannot answer."""
    snapshot = ledger.snapshot
    session = snapshot.session(ledger.trace)

    async def fire(event: Event) -> Effects:
        effects = await session.fire(event)
        ledger.keep(effects)
        ledger.offenders |= session.offenders
        return effects

    async with session:
        started = await fire(TurnStart(user_message=snapshot.text, actor=snapshot.actor.name))
        prompt = await build_prompt(ledger, session, started.injections)
        reply = await converse(narrator_for(ledger, prompt), ledger, fire, streams=not session.may_rewrite)
        if ledger.rolls:
            await fire(DiceRolled(rolls=ledger.rolls))
        for advance in ledger.advances:
            await fire(advance)
        rewritten = (await fire(ReplyReady(reply=reply))).reply
        if writes := ledger.writes:
            await fire(VariablesChanged(writes=writes))
    parts = [reply if rewritten is None else rewritten, "\n".join(ledger.narrations)]
    ledger.reply = "\n\n".join(filter(None, parts))


async def build_prompt(ledger: Ledger, session: HookSession, injections: list[str]) -> Prompt:
    snapshot, world = ledger.snapshot, ledger.world
    builder = PromptBuilder(snapshot, injections, tool_specs(), ledger.trace)
    composed = await compose(snapshot.cards, snapshot.scene(world, builder.lore_budget(world)), session, ledger.trace)
    ledger.write_each(composed.writes)
    world.lore_timers, world.chat_variables = composed.timers, composed.chat_variables
    ledger.layout = builder.finish(composed, world)
    return ledger.layout.prompt
