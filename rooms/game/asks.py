"""Asks: the AI Keeper's calls that wait for a player to roll, and the calls that wait behind those.

Only turns change them, and a room plays one turn at a time, so a turn replaces the whole part.
"""

from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue

from hooks.api.effects import Offer
from hooks.api.events import Outcome, StepName
from rooms.game.audience import Audience, seats_of
from rooms.game.world import World


class Pick(StrEnum):
    """The answers to an ask, besides a command that was offered."""

    ROLL = "roll"
    ACCEPT = "accept"
    ROLL_AND_ACCEPT = "roll and accept"


class HeldCall(BaseModel):
    id: str
    tool: str
    arguments: dict[str, JsonValue]
    step: StepName
    # An ask goes through them all, or is done as soon as it is rolled. Any other call is "waiting" and then "done".
    stage: Literal["waiting", "asked", "tapped", "offered", "done"] = "waiting"
    # Of the character who is asked.
    roller_id: str = ""
    roller: str = ""
    label: str = ""
    # Whether the roll is against someone, so that its place in the order matters.
    is_aimed: bool = False
    # Whether the first result stands.
    is_accepted: bool = False
    offers: list[Offer] = []
    # Counts what has run for it, so that a button of an earlier step answers nothing.
    runs: int = 0
    result: str = ""
    # Of the roller's latest roll, for the rehearsal keeper.
    outcome: Outcome | None = None

    @property
    def is_open(self) -> bool:
        return self.stage in ("asked", "offered")

    def options(self) -> dict[str, Offer]:
        """By the name that `.go` takes. Each `input` is a Pick or a command."""
        first = [Offer(label=_("Roll"), input=Pick.ROLL)]
        later = [*self.offers, Offer(label=_("Accept the result"), input=Pick.ACCEPT)]
        options = {"asked": first, "offered": later}.get(self.stage, [])
        return {f"{self.id}.{self.runs}.{number}": option for number, option in enumerate(options, 1)}


class Hold(BaseModel):
    """The calls that one turn held back. It stays until the AI Keeper has been told their results."""

    audience: Audience
    # The ids of the characters who acted in that turn.
    actors: list[str] = Field(min_length=1)
    calls: list[HeldCall] = []
    # The places that they have changed. These are closed to the record until then, however many turns come between.
    changed: list[list[str]] = []

    @property
    def is_finished(self) -> bool:
        return all(call.stage == "done" for call in self.calls)

    @property
    def is_fight(self) -> bool:
        return all(call.is_aimed for call in self.calls if call.roller_id)

    def is_for(self, audience: Audience) -> bool:
        return seats_of(audience) == seats_of(self.audience)


def holds_in(world: World) -> dict[str, Hold]:
    """By the number of the turn that made each. Changing them changes nothing until they are stored again."""
    return {number: Hold.model_validate(stored) for number, stored in world.asks.items()}


def dump_holds(holds: Mapping[str, Hold]) -> dict[str, Any]:
    return {key: hold.model_dump(mode="json", exclude_defaults=True) for key, hold in holds.items()}


def calls_in(world: World) -> Iterator[tuple[Hold, HeldCall]]:
    return ((hold, call) for hold in holds_in(world).values() for call in hold.calls)


def item_of(ask: HeldCall) -> dict[str, Any]:
    """As `state.asks` has it."""
    options = [{"label": option.label, "input": f".go {name}"} for name, option in ask.options().items()]
    return {"id": ask.id, "label": ask.label, "options": options, "rolled": ask.stage == "offered"}
