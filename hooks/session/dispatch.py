"""Takes one event, command or tool call to its handlers."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from hooks.api.declarations import declared_name
from hooks.api.effects import ClockAdvance, Effects
from hooks.api.events import Call, DiceRolled, Dispatchable, ToolCall, ToolUse
from hooks.api.guards import TOOL, compared_with
from hooks.api.host import Clock, Variables
from hooks.api.scripts import skill_of
from hooks.api.trace import HandlerStep, ScriptTrace, ThrowStep
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.sandbox.interpreter import LimitExceeded, Request
from hooks.sandbox.protocol import MissingArgument, Question, Registration, WorkerReport
from hooks.session.collector import Collector
from hooks.session.loaded import LoadedScript
from hooks.session.runtime import Runtime

Handler = tuple[LoadedScript, int, Registration]


def handlers_for(event: Dispatchable, scripts: list[LoadedScript], owner: str | None = None) -> list[Handler]:
    """A command or a tool has one handler, in the script that the room names as its owner."""
    is_all_hidden = isinstance(event, DiceRolled) and all(roll.hidden for roll in event.rolls)
    found = []
    for loaded in scripts:
        for number, handler in enumerate(loaded.handlers or ()):
            if handler.event != event.name or (is_all_hidden and not handler.hidden):
                continue
            if not isinstance(event, Call):
                found.append((loaded, number, handler))
            elif loaded.script.name == owner and declared_name(event.name, handler.name) == event.called:
                return [(loaded, number, handler)]
    return found


@dataclass
class Dispatch:
    runtime: Runtime
    event: Dispatchable
    seed: int | None
    # They take the snapshot's place.
    variables: Variables | None = None
    seconds: defaultdict[LoadedScript, float] = field(default_factory=lambda: defaultdict(float))
    effects: Effects = field(default_factory=Effects)
    has_failure: bool = False

    def __post_init__(self) -> None:
        self.remaining = self.runtime.allowed_in(self.event.name)
        self.clock = self.runtime.host.clock()
        self.first_step = len(self.runtime.trace.steps)

    async def run(self, handlers: list[Handler]) -> None:
        """Nothing counts until the runtime keeps `effects`."""
        try:
            for handler in handlers:
                await self.call(*handler)
        except BaseException:
            self.runtime.trace.roll_back(self.first_step)
            raise

    async def call(self, loaded: LoadedScript, number: int, handler: Registration) -> None:
        runtime, clock = self.runtime, self.clock
        variables = self.variables or runtime.variables
        collector = Collector(runtime.trace, loaded.script.name, self.event.name, variables, self.remaining, loaded)
        collector.player, collector.effects = runtime.player, self.effects
        request = {
            "op": "call",
            "script": loaded.number,
            "handler": number,
            "event": self.event.name,
            "fields": self.fields_for(handler),
            "remaining": self.remaining,
            "player": runtime.player and runtime.player.id,
            "clock": clock,
            "variables": self.variables and self.variables.for_worker(),
            "seed": self.seed,
        }
        # Later handlers carry on from the first one's random numbers.
        self.seed = None
        name, line = handler.name or handler.event, loaded.line_of(handler)
        try:
            report = await runtime.ask(request, loaded, sum(self.seconds.values()), partial(self.answer, collector))
        except LimitExceeded as exceeded:
            self.seconds[loaded] += exceeded.seconds
            collector.add(HandlerStep(*exceeded.for_trace(), name, line=line))
            # Scripts share the time, so the one that is running may only have used the last of it.
            suspect = max(self.seconds, key=self.seconds.__getitem__) if exceeded.code == "time_limit" else loaded
            consequence = _("This event yields no effects, and the script sits out the rest of the turn")
            runtime.disable(suspect, exceeded, self.event.name, consequence)
            raise
        self.seconds[loaded] += report.seconds
        collector.add(HandlerStep(*report.for_trace(), name, line=line))
        collector.settle(report)
        if isinstance(self.event, ToolUse):
            for read in report.calls_of(MissingArgument):
                self.check_argument(read, self.event.tool, loaded.text, collector)
        if report.failure:
            self.has_failure, self.clock = True, clock
            self.warn_of_failure(report, loaded, line)
        elif isinstance(self.event, ToolCall):
            self.effects.result = report.text[: limits.MAX_RESULT_LENGTH]
            if len(report.text) > limits.MAX_RESULT_LENGTH:
                message = _("The tool's result was cut to %(limit)s characters.")
                collector.warn(message % {"limit": f"{limits.MAX_RESULT_LENGTH:,}"}, code="effect_cut")

    def warn_of_failure(self, report: WorkerReport, loaded: LoadedScript, handler_line: int | None) -> None:
        """A house rule's function may fail inside a handler of the skill that it requires. It is the one to name."""
        skill = skill_of(loaded.script.name)
        dependants = (one for one in reversed(self.runtime.loaded_scripts) if skill in one.script.outline.requires)
        failed = next((one for one in dependants if one.line_of(report.error)), loaded)
        message = _("A handler failed and lost its effects. %(why)s") % {"why": report.failure}
        trace = ScriptTrace(self.runtime.trace, failed.script.name, self.event.name)
        trace.warn(message, failed.line_of(report.error) or handler_line, code="handler_failed")

    def fields_for(self, handler: Registration) -> dict[str, Any]:
        if self.effects.reply is not None:
            return {"reply": self.effects.reply}
        if isinstance(self.event, DiceRolled) and not handler.hidden:
            return {"rolls": [roll.model_dump() for roll in self.event.rolls if not roll.hidden]}
        return self.event.model_dump()

    def answer(self, collector: Collector, question: Question) -> Request:
        """Gives a running handler a throw, or the time after a span. Its calls then name the answer by its number."""
        host, text = self.runtime.host, question.text
        self.runtime.host_calls += 1
        if (number := self.runtime.host_calls) > limits.MAX_HOST_CALLS:
            message = _("Scripts have asked for dice or the clock %(count)s times in this turn.")
            return {"refusal": message % {"count": limits.MAX_HOST_CALLS}}
        # Replay needs every throw, so it is traced even past the limit on the script's steps.
        step = ThrowStep(text, script=collector.script, event=collector.event)
        try:
            if question.kind == "roll":
                self.runtime.trace.add(step)
                throw = collector.answers[number] = host.throw_dice(text)
                step.throw = throw.for_trace()
                return {"number": number, "result": throw.for_scripts()}
            minutes = host.read_span(text)
            self.clock = Clock(host.advance_face(self.clock.time, minutes), self.clock.minutes + minutes)
            collector.answers[number] = ClockAdvance(text, minutes, collector.script, collector.event)
            return {"number": number, "result": self.clock}
        except Refusal as refusal:
            step.refusal = str(refusal)
            return {"refusal": step.refusal}

    def check_argument(self, read: MissingArgument, tool: str, source: str, collector: Collector) -> None:
        """Warns of an argument that was not just left out of the call, but that the tool does not have."""
        tools = self.runtime.host.tools
        # A handler may read the arguments of several tools before it looks at which one is called.
        guarded = {name for name, _line in compared_with(TOOL, source)}
        candidates = guarded if tool in guarded else tools
        if tool in tools and not any(read.name in tools.get(name, ()) for name in candidates):
            message = _("%(tool)s has no argument “%(name)s”. Its arguments are %(names)s.")
            message %= {"tool": tool, "name": read.name, "names": ", ".join(tools[tool])}
            collector.warn_at(read, message, "unknown_argument")
