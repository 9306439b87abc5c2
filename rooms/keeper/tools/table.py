"""The tools for what happens at the table: dice, time, creatures, and what only some players learn."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field, JsonValue, StringConstraints

from cards.replies.reply import read_reply
from cards.values.numbers import is_number
from hooks.api.effects import Rolled, Throw
from hooks.api.events import StepName
from hooks.api.trace import ThrowStep
from hooks.base.errors import Refusal
from hooks.base.limits import MAX_CREATURE_NAME
from hooks.base.text import fold_name
from rooms.game import clock, creatures
from rooms.game.audience import Audience, known_to, names_in
from rooms.game.dice import as_percentile, judge_over, judge_under
from rooms.game.dice.wording import sentence_of
from rooms.game.lines import Line, LineKind
from rooms.game.world import World
from rooms.keeper.blocks import stored_handout
from rooms.keeper.context import TurnContext
from rooms.keeper.snapshot import Snapshot, handout_called
from rooms.keeper.tools.base import Name, Tool, tool

Score = Annotated[int, Field(ge=-10_000, le=10_000)]
CreatureName = Annotated[str, Field(max_length=MAX_CREATURE_NAME)]
Statistics = Annotated[str, Field(max_length=4_000)]
Count = Annotated[int, Field(ge=0)]
WhisperText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8_000)]
ThrowDice = Callable[[str], Throw]


class DiceTool(Tool):
    """Its function takes the dice too, and only gives the roll. So a call can be tried out with other dice."""

    def __init__(self, function: Callable[..., Rolled]) -> None:
        super().__init__(function, steps=("ruling",))

    def roll(self, context: TurnContext, throw_dice: ThrowDice, arguments: dict[str, JsonValue]) -> Rolled:
        rolled: Rolled = self.function(context, throw_dice, **dict(self.arguments.check(self.name, arguments)))
        return rolled

    async def run(self, context: TurnContext, arguments: dict[str, JsonValue]) -> str:
        rolled = self.roll(context, context.pending.throw_dice, arguments)
        context.pending.trace.add(ThrowStep(rolled.throw.expression, rolled.throw.for_trace()))
        context.pending.record_roll(self.name, rolled)
        remark = "" if rolled.to is None else " (Hidden: do not tell the players the roll or its outcome.)"
        return sentence_of(rolled) + remark


@DiceTool
def roll_dice(
    context: TurnContext, throw_dice: ThrowDice, *, actor: Name = "", hidden: bool = False, expression: str
) -> Rolled:
    """Roll dice, such as 1d20+5 or 4d6kh3. Players see the roll, unless it is hidden."""
    return Rolled(throw_dice(as_percentile(expression)), roller_called(context, actor), to=() if hidden else None)


@DiceTool
def skill_check(
    context: TurnContext,
    throw_dice: ThrowDice,
    *,
    actor: Name = "",
    hidden: bool = False,
    skill_name: Name,
    target: Score | None = None,
    dc: Score | None = None,
    modifier: Score = 0,
) -> Rolled:
    """Roll a check. Give target (d100, roll under) or dc with modifier (d20, meet or beat). Players see the skill, the
    roll and its outcome, unless it is hidden."""
    if context.step == "ruling" and not dc:
        # Small models make a target up.
        target = score_on_sheet(context, actor, skill_name) or target
    # Some models send 0 for the one that they do not mean.
    if target is not None and not dc:
        throw = throw_dice("1d100")
        outcome = judge_under(throw.total, target)
    elif dc is not None and not target:
        throw = throw_dice(f"1d20{modifier:+}" if modifier else "1d20")
        target, outcome = dc, judge_over(throw.total - modifier, throw.total, dc)
    else:
        raise Refusal("Give either target (d100, roll under) or dc (d20, meet or beat).")
    return Rolled(throw, roller_called(context, actor), skill_name, target, outcome, to=() if hidden else None)


def roller_called(context: TurnContext, actor: str) -> str:
    """Any name will do, but a creature is given its own, so that its numbers are kept from the players."""
    names = [f" {fold_name(one['name'])} " for one in context.pending.world.creatures.values()]
    for wanted in (actor, re.sub(r"(?i)^(?:the|an?) ", "", actor)):
        if wanted and any(f" {fold_name(wanted)} " in name for name in names):
            return context.find(wanted).name
    return actor or context.snapshot.actor.name


def score_on_sheet(context: TurnContext, actor: str, skill: str) -> int | None:
    with suppress(Refusal):
        world, of = context.pending.world, context.find(actor or context.snapshot.actor.name).id
        if is_number(score := world.read((world.sheet_key(skill, of),), of)):
            return int(score)
    return None


@tool(steps=("ruling", "record"))
async def game_clock(context: TurnContext, *, action: Literal["show", "set", "advance"], value: str = "") -> str:
    """Show the game's time, set it (value: 1926-03-15 14:00, or D1 09:00) or advance it (value: +30 minutes). Players
    see the clock."""
    pending = context.pending
    if action == "set":
        pending.edit_with(World.set_clock, clock.read_face(value))
    elif action == "advance":
        pending.advance_clock(value, clock.read_delta(value))
    return f"It is now {pending.world.clock}." if pending.world.clock else "The clock has not been set."


@tool()
async def whisper(context: TurnContext, *, to: Name, text: WhisperText) -> str:
    """Tell one player something, or several (to: Ada, Bo). Only they see the text, just before your reply."""
    audience = audience_named(context, to)
    shown = await context.presenter.show(read_reply(text).narration)
    if shown.problem or not shown.text:
        raise Refusal("The text holds nothing that a player could read.")
    context.pending.before_reply.append(Line(LineKind.ASIDE, shown.text, audience=audience))
    return f"Only {', '.join(names_in(audience or ()))} will see it. Do not repeat it in your reply."


@tool(needs=lambda snapshot, step: snapshot.handouts)
async def show_handout(context: TurnContext, *, title: Name, to: Name = "") -> str:
    """Show a handout word for word, just before your reply. All players see it, or only those named in to."""
    snapshot = context.snapshot
    playable = handout_called(title, snapshot.handouts)
    audience = audience_named(context, to) if to else snapshot.audience
    fields = stored_handout(playable, snapshot.actor.name)
    context.pending.before_reply.append(Line(LineKind.HANDOUT, audience=audience, **fields))
    return f"The handout “{playable.handout.title}” is shown{known_to(audience)}. Do not copy it into your reply."


def audience_named(context: TurnContext, names: str) -> Audience:
    """One name, or several with commas between them."""
    is_one = any(names == participant.name for participant in context.snapshot.participants)
    parts = [names] if is_one else [part.strip() for part in re.split("[,，、]", names) if part.strip()]
    return context.pending.audience_of([context.find(name).id for name in parts or [names]])


def may_have_creatures(snapshot: Snapshot, step: StepName | None) -> bool:
    has_blocks = any(prepared.card.notes and prepared.card.notes.creatures for prepared in snapshot.cards)
    return bool(snapshot.world.declarations.sheet_defaults or snapshot.world.creatures or has_blocks)


@tool(steps=("ruling",), needs=may_have_creatures)
async def add_creature(context: TurnContext, *, name: CreatureName, count: Count = 1, stats: Statistics = "") -> str:
    """Bring in a foe or other creature before it rolls or is attacked. Leave stats out if the module has its stat
    block, or else give them as in: hp=11 dex=60. Several are numbered. Players never see its numbers."""
    pending, snapshot = context.pending, context.snapshot
    cards = [prepared.card for prepared in snapshot.cards]
    may_unseal = context.step == "ruling" or not context.sealed_lore.sealed_cards
    entries = creatures.read_statistics(name, stats, cards, may_unseal=may_unseal)
    # Some models send 0 for a number that they mean to leave out.
    names = creatures.new_names(pending.world, name, count or 1, [one.name for one in snapshot.participants])
    for new_name in names:
        pending.edit_with(creatures.add_creature, new_name, entries)
    values = creatures.values_of(pending.world, creatures.find_creature(pending.world, names[0]))
    return f"Added {', '.join(names)}, with {values or 'no numbers'}."


@tool(steps=("ruling",), needs=may_have_creatures)
async def remove_creature(context: TurnContext, *, name: CreatureName) -> str:
    """Take a creature out of the game once it has left the story."""
    context.pending.edit_with(creatures.drop_creature, creatures.find_creature(context.pending.world, name))
    return "Removed."
