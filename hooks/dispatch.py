"""Takes one event to each of its handlers in turn."""

from collections import defaultdict
from typing import Any

from hooks.effects import EffectCollector, Effects
from hooks.runtime import LoadedScript, Runtime
from hooks.sandbox.interpreter import LimitExceeded, OutOfTime
from hooks.trace import ScriptTrace


class Dispatch:
    def __init__(self, runtime: Runtime, event: str, fields: dict[str, Any], seed: int) -> None:
        self.runtime = runtime
        self.event = event
        self.fields = fields
        self.seed = seed
        self.collector = EffectCollector(event, runtime.remaining_calls)
        self.seconds: defaultdict[LoadedScript, float] = defaultdict(float)

    async def run(self) -> Effects:
        first_step = len(self.runtime.trace.steps)
        try:
            await self.call_handlers()
        except BaseException:
            self.mark_rolled_back(first_step)
            raise
        self.runtime.keep(self.collector)
        return self.collector.effects

    async def call_handlers(self) -> None:
        for loaded in list(self.runtime.loaded_scripts):
            for number, event in enumerate(loaded.handlers or ()):
                if event == self.event:
                    await self.call(loaded, number)

    async def call(self, loaded: LoadedScript, handler: int) -> None:
        trace = ScriptTrace(self.runtime.trace, loaded.script.name, self.event)
        reply = self.collector.effects.reply
        request = {
            "op": "call",
            "script": loaded.number,
            "handler": handler,
            "event": self.event,
            "fields": self.fields if reply is None else {"reply": reply},
            "room": self.collector.remaining_calls,
            # Only for the first handler. The others carry on from it.
            "seed": None if self.seconds else self.seed,
        }
        try:
            answer = await self.runtime.ask(request, loaded, used=sum(self.seconds.values()))
        except LimitExceeded as exceeded:
            self.seconds[loaded] += exceeded.seconds
            trace.ran("handler", exceeded.seconds, "limit")
            consequence = "This event yields no effects, and the script sits out the rest of the turn"
            self.runtime.disable_script(self.culprit(exceeded, loaded), loaded, exceeded, self.event, consequence)
            raise
        self.seconds[loaded] += answer.seconds
        trace.ran("handler", answer.seconds, "failed" if answer.failure else "ok")
        self.collector.settle(answer.calls, trace, failed=bool(answer.failure))
        if answer.failure:
            trace.warn(
                f"A handler failed and lost its effects. {answer.failure}",
                loaded.line_of(answer.error),
                code="handler_failed",
            )

    def culprit(self, exceeded: LimitExceeded, running: LoadedScript) -> LoadedScript:
        """Scripts share the time and the memory, so the one that is running may only have used the last of it."""
        if isinstance(exceeded, OutOfTime):
            return max(self.seconds, key=self.seconds.__getitem__)
        return self.runtime.memory_culprit(exceeded) or running

    def mark_rolled_back(self, first_step: int) -> None:
        for step in self.runtime.trace.steps[first_step:]:
            if step.kind == "effect" and step.detail["applied"] is not None:
                step.detail.update(status="rolled_back", applied=None, note="rolled back, because the dispatch failed")
