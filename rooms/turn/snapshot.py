"""All that a turn knows, as plain values. Playing it needs no database."""

import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cards.prepared import PreparedCard
from cards.scene import Message, Scene
from hooks.scripts import Script
from hooks.session import HookSession, Variables
from hooks.trace import Trace
from rooms.game.clock import date_and_time
from rooms.llm.narrator import Endpoint
from rooms.variables.world import World


class PastTurn(NamedTuple):
    number: int
    actor: str
    text: str
    table_rolls: str
    reply: str


class Character(NamedTuple):
    name: str
    description: str = ""


class Advice(NamedTuple):
    skill: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    room_id: int = 0
    number: int = 1
    locale: str = "en"
    # Without one, the rehearsal keeper plays.
    endpoint: Endpoint | None = None

    actor: Character
    text: str
    table_rolls: str = ""
    party: Sequence[Character] = ()

    scripts: Sequence[Script] = ()
    advice: Sequence[Advice] = ()
    cards: Sequence[PreparedCard] = ()
    greeting: int = 0
    world: World = field(default_factory=World)

    opening: str = ""
    summary: str = ""
    # The latest turns that the summary does not cover, oldest first.
    history: Sequence[PastTurn] = ()
    turns_in_story: int = 0
    facts: Sequence[str] = ()

    seed: int = field(default_factory=lambda: secrets.randbits(32))
    now_ms: int = field(default_factory=lambda: time.time_ns() // 10**6)

    def session(self, trace: Trace) -> HookSession:
        variables = Variables(self.world.values, self.world.tree.data, self.world.tree.described)
        return HookSession(self.scripts, variables, trace, seed=self.seed, now_ms=self.now_ms)

    def scene(self, world: World, budget_tokens: int) -> Scene:
        """What the cards see, once the hooks have had their say at the turn's start."""
        messages = [Message("assistant", "", self.opening)] if self.opening and not self.summary else []
        for turn in self.history:
            messages += [Message("user", turn.actor, turn.text), Message("assistant", "", turn.reply)]
        return Scene(
            user=self.actor.name,
            persona=self.actor.description,
            party=[character.name for character in self.party],
            messages=[*messages, Message("user", self.actor.name, self.text)],
            message_count=bool(self.opening) + 2 * self.turns_in_story + 1,
            clock=world.clock,
            moment=date_and_time(world.clock),
            values=world.values,
            tree=world.tree.copy(),
            chat_variables=world.chat_variables,
            timers=world.lore_timers,
            greeting=self.greeting,
            seed=self.seed,
            room_seed=self.room_id,
            budget_tokens=budget_tokens,
        )
