"""Plays a recorded turn again, with edited scripts and the model's recorded answers. It stores nothing."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import JsonValue

from hooks.api.effects import TEMPLATE, Throw
from hooks.api.events import CommandCall, ToolCall, ToolUse, TurnStart
from hooks.api.trace import EventStep, ImprintStep, Step, ThrowStep, ToolStep, Trace, WriteStep
from hooks.base.paths import Write, format_path
from rooms.errors import Forbidden
from rooms.game.dice.throws import read_dice, throw_dice
from rooms.keeper.context import CommandFailure, TurnContext
from rooms.keeper.pending import PendingTurn
from rooms.keeper.play import play_on
from rooms.keeper.prompt.layout import RULING
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.registry import tool_arguments
from rooms.keeper.wordings import rounds_in
from rooms.llm.narrator import NarratorFailure, NarratorReply, ToolResult
from rooms.models import Turn
from rooms.models.room import LANGUAGE_CODES
from rooms.replay.differences import Replay, Value, compare, compare_worlds, match_calls, read_outcomes
from rooms.replay.recording import Fired, Recording, read_events, require_recording, with_render
from rooms.store.members import Member, require_keeper
from rooms.turn.traces import mark_as_failed, world_parts

# How many tool calls had ended, and the event that was being handled.
Place = tuple[int, str]


def replay(
    keeper: Member,
    turn: Turn,
    *,
    sources: Mapping[str, str] | None = None,
    variables: JsonValue = None,
    events: JsonValue = None,
) -> Replay:
    """What is not given is as it was recorded. Edited events are fired as they stand, in the place of the turn."""
    require_keeper(keeper)
    if turn.room_id != keeper.room.pk:
        raise Forbidden(_("That turn belongs to another room."))
    recording = require_recording(turn)
    # One stays as it was, for the comparison.
    edited = Recording(turn, recording.record)
    edited.edit_sources(sources or {})
    if variables is not None:
        edited.edit_variables(variables)
    to_fire = None if events in (None, recording.inputs["events"]) else list(read_events(events))
    if not (edited.sources and any(isinstance(step, EventStep) for step in recording.steps)):
        return Replay([], [], [], [], [], [_("No script ran in this turn.")])
    return play_and_compare(recording, *edited.start(), to_fire)


def play_and_compare(recording: Recording, snapshot: Snapshot, notes: list[str], events: list[Fired] | None) -> Replay:
    trace = Trace(is_logged=False)
    dice = RecordedDice(recording.steps, trace, snapshot.seed)
    pending = PendingTurn(snapshot, trace, throw_dice=dice.throw)
    # What the server words for scripts, such as a roll's sentence, was in the room's language of that time.
    with translation.override(LANGUAGE_CODES[snapshot.locale]):
        is_done = asyncio.run(play_again(pending, recording, events))
        after = replace(snapshot, world=pending.world if is_done else snapshot.world)
        calls = list(match_calls(recording.steps, trace.steps))
        old_steps, new_steps = recording.steps_with_render(), with_render(trace.steps, after)

    recorded, replayed = (list(read_outcomes(steps, recording.sources)) for steps in (old_steps, new_steps))
    if thrown := ", ".join(dice.new):
        notes.append(_("The turn did not throw these dice, so the replay did: %(dice)s.") % {"dice": thrown})
    if events is not None:
        note = _("Your events were fired as they stand. The AI Keeper's calls did not run, and nothing else was fired.")
        notes.append(note)
    if not is_done:
        notes.append(_("The turn fails in this replay, so it would change nothing."))
    reply = Value(_("The reply"), recording.setting["reply"], pending.reply)
    values = compare_worlds(recording.record["after"], world_parts(after, after.world))
    changed = [each for each in (*calls, reply, *values) if each.before != each.after] if events is None else []
    return Replay(recorded, replayed, list(compare(recorded, replayed)), changed, new_steps, notes)


async def play_again(pending: PendingTurn, recording: Recording, events: list[Fired] | None) -> bool:
    """Says whether the turn came to its end."""
    async with TurnContext(pending, tool_arguments(pending.snapshot)) as context:
        keeper = RecordedKeeper(context, recording.steps, recording.turn.failure)
        try:
            if events is None:
                pending.narrator_for = lambda pending, prompt, step: keeper
                await play_on(context)
            else:
                await fire_all(context, events, recording.steps)
        except (NarratorFailure, CommandFailure):
            mark_as_failed(pending.trace)
            return False
    return True


async def fire_all(context: TurnContext, events: list[Fired], recorded: Sequence[Step]) -> None:
    snapshot, pending, session = context.snapshot, context.pending, context.session
    await session.load()
    for event in events:
        # Templates run after the turn's start, and before all else.
        if not isinstance(event, TurnStart):
            await repeat_templates(context, recorded)
            recorded = ()
        if isinstance(event, CommandCall):
            owner, _command = snapshot.declared.commands.get(event.called, ("", None))
            effects = await session.dispatch(event, owner)
        elif isinstance(event, ToolCall):
            owner, _tool = snapshot.declared.tools.get(event.called, ("", None))
            effects = await session.run_tool(owner, event, snapshot.variables(pending.world))
        else:
            effects = await session.fire(event)
        if effects:
            pending.keep(effects)


class RecordedKeeper:
    def __init__(self, context: TurnContext, steps: Sequence[Step], failure: str) -> None:
        self.context, self.failure = context, failure
        self.rounds = deque(rounds_in(steps))

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        # With other scripts, the ruling may be asked more often than it was, or less.
        while self.rounds and self.rounds[0].step == RULING != self.context.step:
            self.rounds.popleft()
        if self.context.step == RULING and self.rounds and self.rounds[0].step != RULING:
            return NarratorReply("{}")
        if not self.rounds:
            raise NarratorFailure(self.failure)
        recorded = self.rounds.popleft()
        await repeat_templates(self.context, recorded.earlier_steps)
        return NarratorReply(recorded.text, recorded.calls)


async def repeat_templates(context: TurnContext, steps: Sequence[Step]) -> None:
    """Templates read the story, which a trace does not hold. So they do not run, and what they wrote is written."""
    asked: list[Write] = []
    for step in steps:
        if isinstance(step, ImprintStep):
            asked += await context.session.apply_template_writes(step)
    # That step has a write's exact path, and the room's own step says that it was kept.
    for kept in (step for step in steps if isinstance(step, WriteStep) and step.event == TEMPLATE):
        for write in asked:
            declared = context.pending.world.declared(write.path, write.of)
            path = declared.id if declared else format_path(write.path)
            if (write.op, path, write.value) == (kept.op, kept.path, kept.requested):
                asked.remove(write)
                context.pending.write_each([replace(write, script=kept.script, event=TEMPLATE)])
                break


class RecordedDice:
    """A throw stays with its tool call or event, so refusing one call does not hand its dice to the next."""

    def __init__(self, steps: Sequence[Step], replay: Trace, seed: int) -> None:
        self.replay, self.random = replay, Random(seed)
        self.throws: defaultdict[tuple[Place, str], deque[Throw]] = defaultdict(deque)
        for place, step in with_places(steps):
            if isinstance(step, ThrowStep) and step.throw:
                throw = Throw.from_trace(step.throw)
                self.throws[place, throw.expression].append(throw)
        # The dice that the turn did not throw.
        self.new: list[str] = []

    def throw(self, typed: str) -> Throw:
        expression, _tree = read_dice(typed)
        *_earlier, (place, _step) = with_places(self.replay.steps)
        if recorded := self.throws[place, expression]:
            return recorded.popleft()
        self.new.append(expression)
        return throw_dice(typed, self.random.choice)


def with_places(steps: Sequence[Step]) -> Iterator[tuple[Place, Step]]:
    calls, event = 0, ""
    for step in steps:
        calls += isinstance(step, ToolStep)
        if isinstance(step, EventStep):
            # A script's tool may have taken the place of a built-in one.
            event = ToolUse.name if step.event == ToolCall.name else step.event
        yield (calls, event), step
