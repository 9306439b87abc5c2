"""The tools for dice, time, and what only some players learn."""

import re
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cards.replies.reply import read_reply
from cards.values.numbers import is_number
from hooks.api.effects import Rolled, Throw
from hooks.api.trace import ThrowStep
from hooks.base.errors import Refusal
from hooks.base.text import fold_name
from rooms.game import clock
from rooms.game.audience import KEEPERS, Audience, known_to, names_in
from rooms.game.dice import as_percentile, judge_over, judge_under
from rooms.game.dice.wording import sentence_of
from rooms.game.lines import Line, LineKind
from rooms.game.world import World
from rooms.keeper.blocks import stored_handout
from rooms.keeper.context import TurnContext
from rooms.keeper.snapshot import Participant, Snapshot, handout_called
from rooms.keeper.tools.base import Tool

Name = Annotated[str, Field(max_length=120)]
Score = Annotated[int, Field(ge=-10_000, le=10_000)]
ThrowDice = Callable[[str], Throw]

MAX_WHISPER = 8_000


class Rolling(Tool):
    steps = ("ruling",)
    actor: Name = ""
    hidden: bool = False

    def roller(self, context: TurnContext) -> str:
        """Any name will do, but a creature is given its own, so that its numbers are kept from the players."""
        names = [f" {fold_name(one['name'])} " for one in context.pending.world.creatures.values()]
        for actor in (self.actor, re.sub(r"(?i)^(?:the|an?) ", "", self.actor)):
            if actor and any(f" {fold_name(actor)} " in name for name in names):
                return context.find(actor).name
        return self.actor or context.snapshot.actor.name

    @abstractmethod
    def roll(self, context: TurnContext, throw_dice: ThrowDice) -> Rolled: ...

    def players_roll(self, context: TurnContext, throw_dice: ThrowDice) -> tuple[Participant, Rolled] | None:
        """Plain dice with no actor may be anyone's, such as a table of encounters."""
        rolled = self.roll(context, throw_dice)
        player = context.player_called(rolled.actor)
        return (player, rolled) if player and not self.hidden and (self.actor or rolled.label) else None

    async def perform(self, context: TurnContext) -> str:
        rolled = self.roll(context, context.pending.throw_dice)
        audience = KEEPERS if self.hidden else context.snapshot.audience
        context.pending.trace.add(ThrowStep(rolled.throw.expression, rolled.throw.for_trace()))
        context.pending.record_roll(self.name, rolled, audience, hidden=self.hidden)
        remark = " (Hidden: do not tell the players the roll or its outcome.)" if self.hidden else ""
        return sentence_of(rolled) + remark


class RollDice(Rolling):
    """Roll dice, such as 1d20+5 or 4d6kh3. Players see the roll, unless it is hidden."""

    name = "roll_dice"
    expression: str

    def roll(self, context: TurnContext, throw_dice: ThrowDice) -> Rolled:
        return Rolled(throw_dice(as_percentile(self.expression)), self.roller(context))


class SkillCheck(Rolling):
    """Roll a check. Give target (d100, roll under) or dc with modifier (d20, meet or beat). Players see the skill, the
    roll and its outcome, unless it is hidden."""

    name = "skill_check"
    skill_name: Name
    target: Score | None = None
    dc: Score | None = None
    modifier: Score = 0

    def roll(self, context: TurnContext, throw_dice: ThrowDice) -> Rolled:
        if context.step == "ruling" and not self.dc and (score := self.score_on_sheet(context)):
            self.target = score
        # Some models send 0 for the one that they do not mean.
        if self.target is not None and not self.dc:
            throw = throw_dice("1d100")
            target, outcome = self.target, judge_under(throw.total, self.target)
        elif self.dc is not None and not self.target:
            throw = throw_dice(f"1d20{self.modifier:+}" if self.modifier else "1d20")
            target, outcome = self.dc, judge_over(throw.total - self.modifier, throw.total, self.dc)
        else:
            raise Refusal("Give either target (d100, roll under) or dc (d20, meet or beat).")
        return Rolled(throw, self.roller(context), self.skill_name, target, outcome)

    def score_on_sheet(self, context: TurnContext) -> int | None:
        """Small models make a target up."""
        with suppress(Refusal):
            world, of = context.pending.world, context.find(self.actor or context.snapshot.actor.name).id
            score = world.read((world.sheet_key(self.skill_name, of),), of)
            return int(score) if is_number(score) else None
        return None


class GameClock(Tool):
    """Show the game's time, set it (value: 1926-03-15 14:00, or D1 09:00) or advance it (value: +30 minutes). Players
    see the clock."""

    name = "game_clock"
    steps = ("ruling", "record")
    action: Literal["show", "set", "advance"]
    value: str = ""

    async def perform(self, context: TurnContext) -> str:
        pending = context.pending
        if self.action == "set":
            pending.edit_with(World.set_clock, clock.read_face(self.value))
        elif self.action == "advance":
            pending.advance_clock(self.value, clock.read_delta(self.value))
        return f"It is now {pending.world.clock}." if pending.world.clock else "The clock has not been set."


class Whisper(Tool):
    """Tell one player something, or several (to: Ada, Bo). Only they see the text, just before your reply."""

    name = "whisper"
    to: Name
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_WHISPER)]

    async def perform(self, context: TurnContext) -> str:
        audience = audience_named(context, self.to)
        shown = await context.presenter.show(read_reply(self.text).narration)
        if shown.problem or not shown.text:
            raise Refusal("The text holds nothing that a player could read.")
        context.pending.before_reply.append(Line(LineKind.ASIDE, shown.text, audience=audience))
        return f"Only {', '.join(names_in(audience or ()))} will see it. Do not repeat it in your reply."


class ShowHandout(Tool):
    """Show a handout word for word, just before your reply. All players see it, or only those named in to."""

    name = "show_handout"
    title: Name
    to: Name = ""

    @classmethod
    def is_offered(cls, snapshot: Snapshot) -> bool:
        return bool(snapshot.handouts)

    async def perform(self, context: TurnContext) -> str:
        snapshot = context.snapshot
        playable = handout_called(self.title, snapshot.handouts)
        audience = audience_named(context, self.to) if self.to else snapshot.audience
        context.pending.before_reply.append(
            Line(LineKind.HANDOUT, audience=audience, **stored_handout(playable, snapshot.actor.name))
        )
        return f"The handout “{playable.handout.title}” is shown{known_to(audience)}. Do not copy it into your reply."


def audience_named(context: TurnContext, names: str) -> Audience:
    """One name, or several with commas between them."""
    is_one = any(names == participant.name for participant in context.snapshot.participants)
    parts = [names] if is_one else [part.strip() for part in re.split("[,，、]", names) if part.strip()]
    return context.pending.audience_of([context.find(name).id for name in parts or [names]])
