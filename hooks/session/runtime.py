"""Keeps a turn's scripts loaded in an interpreter, starting another whenever one has to be ended."""

from collections.abc import Sequence

from django.conf import settings
from django.utils.translation import gettext as _

from hooks.api.effects import LOAD, CreatureChange, Effects
from hooks.api.events import Player
from hooks.api.host import Host, Variables
from hooks.api.scripts import Script, admit, skill_of
from hooks.api.trace import LoadStep, SandboxStep, Trace
from hooks.base import limits
from hooks.base.paths import Write
from hooks.sandbox import pool
from hooks.sandbox.interpreter import Answer, Interpreter, LimitExceeded, Request, WorkerLost
from hooks.sandbox.pool import Unavailable
from hooks.sandbox.protocol import Definition, Registration, WorkerReport
from hooks.session.collector import KINDS, Collector
from hooks.session.loaded import LoadedScript, lay_out

MAX_STARTS = 64
# A host with no dice and no clock.
BARE = Host()


def as_requests(changes: Sequence[Write | CreatureChange]) -> list[dict[str, object]]:
    return [
        {"op": change.op, "path": change.path, "value": change.value, "of": change.of}
        if isinstance(change, Write)
        else {"op": "creature", "name": change.name, "values": change.values}
        for change in changes
    ]


class Runtime:
    def __init__(
        self, scripts: Sequence[Script], variables: Variables, trace: Trace, seed: int, now_ms: int, host: Host = BARE
    ) -> None:
        self.scripts, skipped = admit(scripts)
        for script, why in skipped:
            trace.warn(why, code="script_skipped", script=script.name, event=LOAD)
        trace.outlines |= {script.name: script.outline for script in self.scripts}
        # Those that are still taking part in the turn.
        self.loaded_scripts = list(lay_out(self.scripts))
        self.variables = variables
        self.trace = trace
        self.seed = seed
        self.now_ms = now_ms
        self.host = host
        # A turn has no use for declarations, so their options leave the worker only where this is set.
        self.reads_definitions = False
        # The last player that an event carried.
        self.player: Player | None = None
        # The names of the scripts that have hit a limit.
        self.offenders: set[str] = set()
        # How many more calls of each kind this turn allows, and the writes that it has accepted.
        self.remaining_calls = dict(limits.CALLS_PER_TURN)
        self.writes: list[Write | CreatureChange] = []
        self.host_calls = self.starts = self.events_fired = 0
        self.text_left = limits.MAX_RENDERED_PER_TURN
        self.seconds_left = limits.TURN_SECONDS
        self.stopped = False
        self.interpreter: Interpreter | None = None
        # While over half of the interpreter's memory is in use: the script that took it past that, if one did.
        self.is_memory_half_full = False
        self.hoarder: LoadedScript | None = None

    async def ready(self) -> Interpreter:
        """Returns with every remaining script loaded, or raises Unavailable."""
        while self.interpreter is None:
            await self.start()
            for loaded in list(self.loaded_scripts):
                if self.interpreter:
                    await self.load_script(loaded)
        return self.interpreter

    async def start(self) -> None:
        if not settings.ENABLE_JAVASCRIPT:
            raise Unavailable(_("JavaScript is switched off (TRPG_ENABLE_FULL_EJS)"))
        self.check_time()
        if self.starts == MAX_STARTS:
            raise Unavailable(_("the interpreter had to be started again too often"))
        self.trace.add(SandboxStep(self.seed, self.now_ms))
        state = self.starting_state()
        self.starts += 1
        self.is_memory_half_full, self.hoarder = False, None
        self.interpreter = await Interpreter.start(pool.shared, state)

    def starting_state(self) -> Request:
        return {
            "op": "start",
            "seed": self.seed_for(self.starts),
            "now": self.now_ms,
            "locale": self.host.locale,
            "pace": self.host.pace,
            "clock": self.host.clock(),
            "variables": self.variables.for_worker(),
            "writes": as_requests(self.writes),
        }

    def seed_for(self, number: int) -> int:
        """Each start and each dispatch has its own seed, so earlier code does not change its random numbers."""
        return (self.seed + number * 0x9E3779B9) % 2**32

    async def load_script(self, loaded: LoadedScript) -> None:
        collector = Collector(self.trace, loaded.script.name, LOAD, self.variables, self.allowed_in(LOAD), loaded)
        request = {
            "op": "load",
            "script": loaded.number,
            "source": loaded.text,
            "firstLine": loaded.lines.start,
            "skill": skill_of(loaded.script.name),
            "requires": loaded.script.outline.requires,
            "readsDefinitions": self.reads_definitions,
            "remaining": collector.remaining | {"on": limits.MAX_HANDLERS, "define": limits.MAX_DEFINITIONS},
        }
        try:
            report = await self.ask(request, loaded)
        except WorkerLost:
            return
        except LimitExceeded as exceeded:
            collector.add(LoadStep(*exceeded.for_trace(), events=[]))
            self.disable(loaded, exceeded, LOAD, _("It was skipped in this turn"))
            return
        is_first_load = loaded.handlers is None
        loaded.handlers = [] if report.failure else report.calls_of(Registration)[: limits.MAX_HANDLERS]
        loaded.definitions = report.calls_of(Definition)
        # Loading again after a restart would only repeat what the trace has.
        if is_first_load or report.failure:
            collector.add(LoadStep(*report.for_trace(), loaded.events))
            collector.settle(report)
            self.keep(collector.remaining, collector.effects)
        if report.failure:
            message = _("The script did not load. %(why)s") % {"why": report.failure}
            collector.warn(message, loaded.line_of(report.error), code="load_failed")
            self.loaded_scripts.remove(loaded)

    async def ask(
        self, request: Request, loaded: LoadedScript | None = None, used: float = 0, answer: Answer | None = None
    ) -> WorkerReport:
        """`used` is the time that the dispatch has taken so far. After an exception, call `ready` again."""
        assert self.interpreter is not None
        self.check_time()
        seconds = limits.DISPATCH_SECONDS - used
        try:
            report = await self.interpreter.ask(request, min(seconds, self.seconds_left), answer)
        except BaseException as error:
            self.close()
            if isinstance(error, LimitExceeded):
                self.seconds_left -= error.seconds
                # It was the turn's time that ran out, and not this script's.
                if error.code == "time_limit" and error.seconds < seconds:
                    self.check_time()
            raise
        self.seconds_left -= report.seconds
        if "program" not in request and report.memory_half_full != self.is_memory_half_full:
            self.is_memory_half_full = report.memory_half_full
            self.hoarder = loaded if report.memory_half_full else None
        return report

    def check_time(self) -> None:
        if self.seconds_left <= 0:
            message = _("scripts have used all of the turn's %(seconds)s s")
            raise Unavailable(message % {"seconds": f"{limits.TURN_SECONDS:g}"})

    def disable(self, suspect: LoadedScript, exceeded: LimitExceeded, event: str, consequence: str) -> None:
        """Scripts share the memory, so the `suspect` may only have used the last of it."""
        is_hoarded = exceeded.code == "memory_limit" and self.hoarder in self.loaded_scripts
        offender = self.hoarder if is_hoarded and self.hoarder else suspect
        self.loaded_scripts.remove(offender)
        self.offenders.add(offender.script.name)
        line = offender.line_of(exceeded.thrown) if offender is suspect else None
        message = _("The script %(exceeded)s. %(consequence)s.") % {"exceeded": exceeded, "consequence": consequence}
        self.trace.warn(message, code=exceeded.code, script=offender.script.name, event=event, line=line)

    def allowed_in(self, event: str) -> dict[str, int]:
        """How many calls of each kind can count. What has no cap for the turn counts once in a dispatch."""
        return {kind: self.remaining_calls.get(kind, 1) for kind in KINDS[event]}

    def keep(self, remaining: dict[str, int], effects: Effects) -> None:
        self.remaining_calls = {kind: remaining.get(kind, count) for kind, count in self.remaining_calls.items()}
        self.writes = [*self.writes, *effects.changes]

    def renew_caps(self) -> None:
        self.remaining_calls, self.host_calls = dict(limits.CALLS_PER_TURN), 0
        self.trace.steps_by_script.clear()

    def close(self) -> None:
        interpreter, self.interpreter = self.interpreter, None
        if interpreter:
            interpreter.close()
