"""Keeps a turn's scripts loaded in an interpreter, starting another whenever one has to be ended."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from django.conf import settings
from pydantic import JsonValue

from hooks import limits
from hooks.effects import LOAD, PER_TURN, EffectCollector
from hooks.events import EVENTS
from hooks.sandbox import pool
from hooks.sandbox.interpreter import Interpreter, LimitExceeded, OutOfMemory, OutOfTime, WorkerLost
from hooks.sandbox.protocol import Answer, Thrown
from hooks.sandbox.workers import Unavailable
from hooks.scripts import Script
from hooks.trace import ScriptTrace, Trace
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
class LoadedScript:
    """A script that is still taking part in the turn."""

    number: int
    script: Script
    # The event of each handler, as registered. None until the script has loaded.
    handlers: list[str] | None = None

    def line_of(self, error: Thrown | LimitExceeded | None) -> int | None:
        # An unclosed bracket is found on the line after the last.
        return min(error.line, self.script.source.count("\n") + 1) if error and error.line else None


def as_requests(writes: Sequence[Write]) -> list[dict[str, object]]:
    return [{"op": write.op, "path": write.path, "value": write.value} for write in writes]


class Runtime:
    def __init__(self, scripts: Sequence[Script], variables: Variables, trace: Trace, seed: int, now_ms: int) -> None:
        self.loaded_scripts = [LoadedScript(number, script) for number, script in enumerate(scripts)]
        self.variables = variables
        self.trace = trace
        self.seed = seed
        self.now_ms = now_ms
        self.offenders: set[str] = set()
        # How many more calls of each kind this turn allows, and the writes that it has accepted.
        self.remaining_calls = dict(PER_TURN)
        self.text_left = limits.MAX_RENDERED_PER_TURN
        self.writes: list[Write] = []
        self.seconds_left = limits.TURN_SECONDS
        self.starts = 0
        self.stopped = False
        self.interpreter: Interpreter | None = None
        # The script that took the interpreter past half of its memory.
        self.top_memory_user: LoadedScript | None = None

    async def ready(self) -> Interpreter:
        """Returns with every remaining script loaded, or raises Unavailable."""
        while self.interpreter is None:
            await self.start()
            for loaded in list(self.loaded_scripts):
                if self.interpreter:
                    await self.load(loaded)
        return self.interpreter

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

    async def load(self, loaded: LoadedScript) -> None:
        trace = ScriptTrace(self.trace, loaded.script.name, LOAD)
        collector = EffectCollector(LOAD, self.remaining_calls)
        room = collector.remaining_calls | {"on": limits.MAX_HANDLERS}
        try:
            answer = await self.ask(
                {"op": "load", "script": loaded.number, "source": loaded.script.source, "room": room}, loaded
            )
        except WorkerLost:
            return
        except LimitExceeded as exceeded:
            trace.ran("load", exceeded.seconds, "limit", events=[])
            self.disable_script(
                self.memory_culprit(exceeded) or loaded, loaded, exceeded, LOAD, "It was skipped in this turn"
            )
            return
        handlers = [call.event for call in answer.calls if call.kind == "on" and call.event in EVENTS]
        # Loading again after a restart would only repeat what the trace has.
        if loaded.handlers is None or answer.failure:
            events = [] if answer.failure else list(dict.fromkeys(handlers))
            trace.ran("load", answer.seconds, "failed" if answer.failure else "ok", events=events)
            collector.settle(answer.calls, trace, failed=bool(answer.failure))
            self.keep(collector)
        loaded.handlers = handlers[: limits.MAX_HANDLERS]
        if answer.failure:
            trace.warn(f"The script did not load. {answer.failure}", loaded.line_of(answer.error), code="load_failed")
            self.loaded_scripts.remove(loaded)

    async def ask(
        self,
        request: Mapping[str, object],
        loaded: LoadedScript | None = None,
        *,
        used: float = 0,
        template: str | None = None,
        program: str | None = None,
    ) -> Answer:
        """`used` is what the dispatch has taken so far. After an exception, call `ready` again."""
        assert self.interpreter is not None
        self.check_time()
        seconds = limits.DISPATCH_SECONDS - used
        was_half_full = self.interpreter.memory_half_full
        try:
            answer = await self.interpreter.ask(
                request, seconds=min(seconds, self.seconds_left), template=template, program=program
            )
        except BaseException as error:
            if not self.interpreter.memory_half_full:
                self.top_memory_user = None
            self.close()
            if isinstance(error, LimitExceeded):
                self.seconds_left -= error.seconds
                # It was the turn's time that ran out, and not this script's.
                if isinstance(error, OutOfTime) and error.seconds < seconds:
                    self.check_time()
            raise
        self.seconds_left -= answer.seconds
        if answer.memory_half_full and not was_half_full and program is None:
            self.top_memory_user = loaded
        return answer

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            raise Unavailable(f"scripts have used all of the turn's {limits.TURN_SECONDS:g} s")

    def memory_culprit(self, exceeded: LimitExceeded) -> LoadedScript | None:
        return (
            self.top_memory_user
            if isinstance(exceeded, OutOfMemory) and self.top_memory_user in self.loaded_scripts
            else None
        )

    def disable_script(
        self, guilty: LoadedScript, running: LoadedScript, exceeded: LimitExceeded, event: str, consequence: str
    ) -> None:
        self.loaded_scripts.remove(guilty)
        self.offenders.add(guilty.script.name)
        line = guilty.line_of(exceeded) if guilty is running else None
        self.trace.warn(
            f"The script {exceeded}. {consequence}.",
            code=exceeded.code,
            script=guilty.script.name,
            event=event,
            line=line,
        )

    def give_up(self, why: Exception, event: str) -> None:
        self.stopped = True
        self.close()
        if not isinstance(why, Unavailable):
            logger.error("%s The sandbox failed.", self.trace.label, exc_info=why)
        self.trace.warn(f"No more hooks or templates run in this turn: {why}.", code="sandbox_stopped", event=event)

    def keep(self, collector: EffectCollector) -> None:
        collector.spend(self.remaining_calls)
        self.writes += collector.effects.writes

    def close(self) -> None:
        interpreter, self.interpreter = self.interpreter, None
        if interpreter:
            interpreter.close()
