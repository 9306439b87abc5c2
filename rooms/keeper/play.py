"""Plays one turn on its snapshot: hooks, cards and the narrator, in the order of the hook contract."""

from dataclasses import replace

from cards.prompt.compose import compose
from cards.prompt.expander import filled_in
from cards.replies.reply import read_reply, without_hidden_html
from hooks.api import events
from hooks.base.paths import format_path
from rooms.game.lines import Line, LineKind, TurnKind
from rooms.game.world import World
from rooms.keeper import steps
from rooms.keeper.asks import answer_asks, take_results
from rooms.keeper.blocks import stored_options
from rooms.keeper.context import TurnContext
from rooms.keeper.narration import narrate
from rooms.keeper.pending import for_keepers, place_of
from rooms.keeper.prompt.layout import PromptParts, TurnStep
from rooms.keeper.prompt.wording import paragraphs
from rooms.keeper.record import Record, finish_record, is_fight_awaited
from rooms.keeper.ruling import Ruling


async def play_on(context: TurnContext) -> None:
    """Fills its pending turn. Raises NarratorFailure if the narrator cannot answer, or CommandFailure."""
    pending = context.pending
    match pending.snapshot.kind:
        case TurnKind.COMMAND if pending.snapshot.cue:
            await answer_asks(context)
            await fire_consequences(context)
        case TurnKind.COMMAND:
            await context.run_command(pending.snapshot.text, pending.snapshot.actor)
            if places := pending.owned_places:
                pending.edit_with(World.close_to_record, places)
            await fire_consequences(context)
        case TurnKind.NARRATION:
            await finish_reply(context, await take_dictation(context))
        case _:
            narration = await answer_inputs(context)
            await fire_consequences(context)
            await finish_reply(context, narration)
    if pending.writes:
        writes = [events.WriteNotice(path=format_path(place_of(write)), op=write.op) for write in pending.writes]
        await context.fire(events.VariablesChanged(writes=writes))
    narrated = "\n".join(pending.narrations)
    pending.reply, pending.model_reply = paragraphs(pending.reply, narrated), paragraphs(pending.model_reply, narrated)


async def answer_inputs(context: TurnContext) -> str:
    """The AI Keeper's part of the turn: the ruling, the narration and the record. Gives the narration."""
    pending, snapshot = context.pending, context.snapshot
    injections = await start_turn(context)
    settled = take_results(context)
    follows_dice = bool(snapshot.cue and settled)
    step = steps.narration(pending, is_ruled=snapshot.is_refereed)
    # A round of a fight is ruled before its dice fall and recorded after, once each.
    if snapshot.is_refereed and not (follows_dice and all(hold.is_fight for hold in settled)):
        ruling = Ruling(context)
        parts = await compose_prompt(context, injections, ruling.step, step)
        step = await ruling.make(parts, follows_dice=follows_dice)
    else:
        parts = await compose_prompt(context, injections, step)
    narration = await narrate(context, step, parts)
    if snapshot.is_refereed and not is_fight_awaited(pending) and (told := without_hidden_html(narration)):
        await Record(context, told).make(parts)
    pending.set_part("skipped_writes", pending.skipped_writes)
    return narration


async def start_turn(context: TurnContext) -> list[str]:
    """Gives what the scripts inject."""
    snapshot = context.snapshot
    inputs = [events.Input(actor=actor.name, text=text, player=actor.player) for actor, text in snapshot.inputs if text]
    actor, is_secret = snapshot.actor, snapshot.audience is not None
    start = events.TurnStart(
        user_message=snapshot.text, actor=actor.name, player=actor.player, inputs=inputs, secret=is_secret
    )
    return (await context.fire(start)).injections


async def compose_prompt(context: TurnContext, injections: list[str], *steps: TurnStep) -> PromptParts:
    """Call it once a turn: it runs the cards' templates, keeps their writes, and moves the lore's timers on.

    The sealed lore comes apart from the rest, and what its templates write is not kept.
    """
    pending, snapshot, world, lore = context.pending, context.snapshot, context.pending.world, context.sealed_lore
    shaped = snapshot
    if any(rule.on_prompt for card in snapshot.card_scripts for rule in card.rules):
        shaped = snapshot.reworded(await context.presenter.for_prompt(snapshot.chat_lines()))
    parts = PromptParts(shaped, injections, steps, pending.trace)
    budget = parts.lore_budget(world) if snapshot.cards else 0
    sealed_budget = lore.share_of(budget)
    scene = snapshot.scene(world, budget - sealed_budget)
    composed = await compose(lore.open_cards, scene, context.session, pending.trace)
    pending.write_each(composed.writes)
    pending.set_part("lore_memory", composed.lore_memory)
    pending.set_part("chat_variables", composed.chat_variables)
    parts.add_lore(composed)
    scene = replace(scene, budget_tokens=sealed_budget, can_read_lore=True)
    parts.sealed_lore = await compose(lore.sealed_cards, scene, context.sealed_session, pending.trace, is_sealed=True)
    timers, sealed_timers = composed.timers, parts.sealed_lore.timers
    pending.set_part("lore_timers", timers | {book: timers.get(book, {}) | own for book, own in sealed_timers.items()})
    return parts


async def take_dictation(context: TurnContext) -> str:
    """A human keeper's writes are not the model's, so no schema or `writers` holds them back."""
    pending = context.pending
    user = next(iter(context.snapshot.party), context.snapshot.actor).name
    reply = read_reply(context.snapshot.text)
    writes = filled_in(reply.writes, context.snapshot.cards, replace(context.snapshot.scene(pending.world), user=user))
    for problem in reply.problems:
        pending.trace.warn(problem, code="update_unreadable", event="model")
    pending.write_each(replace(write, event="UpdateVariable") for write in writes)
    return reply.prompt_text.strip()


async def fire_consequences(context: TurnContext) -> None:
    if context.pending.rolls:
        await context.fire(events.DiceRolled(rolls=context.pending.rolls))
    # A copy, because these handlers can advance the clock themselves.
    for advance in list(context.pending.advances):
        await context.fire(advance)


async def finish_reply(context: TurnContext, narration: str) -> None:
    pending = context.pending
    earlier_advances = len(pending.advances)
    rewritten = (await context.fire(events.ReplyReady(reply=narration))).reply
    for advance in pending.advances[earlier_advances:]:
        await context.fire(advance)
    pending.model_reply = narration if rewritten is None else rewritten
    shown = await context.presenter.show(without_hidden_html(pending.model_reply))
    pending.reply = shown.text
    if shown.problem:
        pending.after_reply.append(for_keepers(f"{shown.problem}\n\n{pending.model_reply}", retry=True))
    if shown.choices:
        options = Line(LineKind.BLOCKS, audience=context.snapshot.audience, details=stored_options(shown.choices))
        pending.after_reply.insert(0, options)
    finish_record(pending)
