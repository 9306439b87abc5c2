"""Keeps a turn's scripts loaded in an interpreter, starting another whenever one has to be ended."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.conf import settings
from pydantic import JsonValue

from hooks import limits
from hooks.effects import LOAD, PER_TURN, Ledger
from hooks.events import EVENTS
from hooks.sandbox import pool
from hooks.sandbox.interpreter import Breach, Interpreter, OutOfMemory, OutOfTime, Vanished
from hooks.sandbox.protocol import Answer, Thrown
from hooks.sandbox.workers import Unavailable
from hooks.scripts import Script
from hooks.trace import Author, Trace
from hooks.writes import Path, Write

logger = logging.getLogger(__name__)

MAX_STARTS = 64


@dataclass(frozen=True, slots=True)
class Variables:
    """The turn's snapshot. The sandbox never changes it."""

    values: Mapping[str, JsonValue] = field(default_factory=dict)
    tree: Mapping[str, JsonValue] = field(default_factory=dict)
    described: Sequence[Path] = ()


@dataclass(eq=False, slots=True)
class Guest:
    """A script that is still taking part in the turn."""

    number: int
    script: Script
    # The event of each handler, as registered. None until the script has loaded.
    handlers: list[str] | None = None

    def line_of(self, error: Thrown | Breach | None) -> int | None:
        # An unclosed bracket is found on the line after the last.
        return min(error.line, self.script.source.count("\n") + 1) if error and error.line else None


def as_requests(writes: Sequence[Write]) -> list[dict[str, object]]:
    return [{"op": write.op, "path": write.path, "value": write.value} for write in writes]


class Runtime:
    def __init__(self, scripts: Sequence[Script], variables: Variables, trace: Trace, seed: int, now_ms: int) -> None:
        self.guests = [Guest(number, script) for number, script in enumerate(scripts)]
        self.variables = variables
        self.trace = trace
        self.seed = seed
        self.now_ms = now_ms
        self.offenders: set[str] = set()
        # How many more calls of each kind this turn allows, and the writes that it has accepted.
        self.left = dict(PER_TURN)
        self.text_left = limits.MAX_RENDERED_PER_TURN
        self.writes: list[Write] = []
        self.seconds_left = limits.TURN_SECONDS
        self.starts = 0
        self.inert = False
        self.interpreter: Interpreter | None = None
        # The script that took the interpreter past half of its memory.
        self.hoarder: Guest | None = None

    async def ready(self) -> None:
        """Returns with every remaining script loaded, or raises Unavailable."""
        while self.interpreter is None:
            await self.start()
            for guest in list(self.guests):
                if self.interpreter:
                    await self.load(guest)

    async def start(self) -> None:
        if not settings.ENABLE_JAVASCRIPT:
            raise Unavailable("JavaScript is switched off (TRPG_ENABLE_FULL_EJS)")
        self.check_time()
        if self.starts == MAX_STARTS:
            raise Unavailable("the interpreter had to be started again too often")
        self.trace.add("sandbox", seed=self.seed, now_ms=self.now_ms)
        state = {
            "seed": self.seed_for(self.starts),
            "now": self.now_ms,
            "values": dict(self.variables.values),
            "tree": dict(self.variables.tree),
            "described": list(self.variables.described),
            "writes": as_requests(self.writes),
        }
        self.starts += 1
        self.interpreter = await Interpreter.start(pool.shared, state)

    def seed_for(self, occasion: int) -> int:
        """Each start and each dispatch has its own, so what came before does not move its random numbers."""
        return (self.seed + occasion * 0x9E3779B9) % 2**32

    async def load(self, guest: Guest) -> None:
        author = Author(self.trace, guest.script.name, LOAD)
        ledger = Ledger(LOAD, self.left)
        room = ledger.room | {"on": limits.MAX_HANDLERS}
        try:
            answer = await self.ask(
                {"op": "load", "script": guest.number, "source": guest.script.source, "room": room}, guest
            )
        except Vanished:
            return
        except Breach as breach:
            author.ran("load", breach.seconds, "limit", events=[])
            self.convict(self.hoarder_of(breach) or guest, guest, breach, LOAD, "It was skipped in this turn")
            return
        handlers = [call.event for call in answer.calls if call.kind == "on" and call.event in EVENTS]
        # Loading again after a restart would only repeat what the trace has.
        if guest.handlers is None or answer.failure:
            events = [] if answer.failure else list(dict.fromkeys(handlers))
            author.ran("load", answer.seconds, "failed" if answer.failure else "ok", events=events)
            ledger.settle(answer.calls, author, failed=bool(answer.failure))
            self.keep(ledger)
        guest.handlers = handlers[: limits.MAX_HANDLERS]
        if answer.failure:
            author.warn(f"The script did not load. {answer.failure}", guest.line_of(answer.error))
            self.guests.remove(guest)

    async def ask(
        self,
        request: Mapping[str, object],
        guest: Guest | None = None,
        *,
        used: float = 0,
        template: str | None = None,
    ) -> Answer:
        """`used` is what the dispatch has taken so far. After Breach or Vanished, `ready` has to come again."""
        assert self.interpreter is not None
        self.check_time()
        seconds = limits.DISPATCH_SECONDS - used
        was_crowded = self.interpreter.crowded
        try:
            answer = await self.interpreter.ask(request, seconds=min(seconds, self.seconds_left), template=template)
        except BaseException as error:
            if not self.interpreter.crowded:
                self.hoarder = None
            self.close()
            if isinstance(error, Breach):
                self.seconds_left -= error.seconds
                # It was the turn's time that ran out, and not this script's.
                if isinstance(error, OutOfTime) and error.seconds < seconds:
                    self.check_time()
            raise
        self.seconds_left -= answer.seconds
        if answer.crowded and not was_crowded:
            self.hoarder = guest
        return answer

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise Unavailable(f"scripts have used all of the turn's {limits.TURN_SECONDS:g} s")

    def hoarder_of(self, breach: Breach) -> Guest | None:
        return self.hoarder if isinstance(breach, OutOfMemory) and self.hoarder in self.guests else None

    def convict(self, guilty: Guest, running: Guest, breach: Breach, event: str, consequence: str) -> None:
        self.guests.remove(guilty)
        self.offenders.add(guilty.script.name)
        line = guilty.line_of(breach) if guilty is running else None
        self.trace.warn(f"The script {breach}. {consequence}.", script=guilty.script.name, event=event, line=line)

    def give_up(self, why: Exception, event: str) -> None:
        self.inert = True
        self.close()
        if not isinstance(why, Unavailable):
            logger.error("%s The sandbox failed.", self.trace.label, exc_info=why)
        self.trace.warn(f"No more hooks or templates run in this turn: {why}.", event=event)

    def keep(self, ledger: Ledger) -> None:
        ledger.spend(self.left)
        self.writes += ledger.effects.writes

    def close(self) -> None:
        interpreter, self.interpreter = self.interpreter, None
        if interpreter:
            interpreter.close()
