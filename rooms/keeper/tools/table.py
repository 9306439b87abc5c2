"""The tools for dice and time."""

from typing import Annotated, Literal

from pydantic import Field

from hooks.errors import Refusal
from hooks.events import ClockAdvanced
from rooms.game import clock
from rooms.game.dice import Rolled, judge_over, judge_under
from rooms.keeper.tools.base import Tool
from rooms.turn.ledger import Ledger
from rooms.variables.world import AdvanceClock, SetClock

Name = Annotated[str, Field(max_length=120)]
Score = Annotated[int, Field(ge=-10_000, le=10_000)]


class RollDice(Tool):
    """Roll dice in the open, such as 1d20+5, 3d6 or 4d6kh3."""

    name = "roll_dice"
    expression: str
    actor: Name = ""

    async def perform(self, ledger: Ledger) -> str:
        rolled = Rolled(ledger.throw_dice(self.expression), self.actor or ledger.snapshot.actor.name)
        ledger.record_roll(self.name, rolled)
        return rolled.sentence


class SkillCheck(Tool):
    """Roll a check. Give target (d100, roll under) or dc with modifier (d20, meet or beat)."""

    name = "skill_check"
    skill_name: Name
    actor: Name = ""
    target: Score | None = None
    dc: Score | None = None
    modifier: Score = 0

    async def perform(self, ledger: Ledger) -> str:
        # Some models send 0 for the one that they do not mean.
        if self.target is not None and not self.dc:
            throw = ledger.throw_dice("1d100")
            target, outcome = self.target, judge_under(throw.total, self.target)
        elif self.dc is not None and not self.target:
            throw = ledger.throw_dice(f"1d20{self.modifier:+}" if self.modifier else "1d20")
            target, outcome = self.dc, judge_over(throw.total - self.modifier, throw.total, self.dc)
        else:
            raise Refusal("Give either target (d100, roll under) or dc (d20, meet or beat).")
        rolled = Rolled(throw, self.actor or ledger.snapshot.actor.name, self.skill_name, target, outcome)
        ledger.record_roll(self.name, rolled)
        return rolled.sentence


class GameClock(Tool):
    """Show the game's time, set it (value: 1926-03-15 14:00, or D1 09:00) or advance it (value: +30 minutes)."""

    name = "game_clock"
    action: Literal["show", "set", "advance"]
    value: str = ""

    async def perform(self, ledger: Ledger) -> str:
        world = ledger.world
        if self.action == "set":
            ledger.edit(SetClock(clock.read_face(self.value)))
        elif self.action == "advance":
            minutes, before = clock.read_delta(self.value), world.clock or clock.START
            ledger.edit(AdvanceClock(minutes))
            advance = {"from": before, "to": world.clock, "delta": self.value, "minutes": minutes}
            ledger.advances.append(ClockAdvanced.model_validate(advance))
        return f"It is now {world.clock}." if world.clock else "The clock has not been set."
