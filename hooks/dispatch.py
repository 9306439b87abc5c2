"""Takes one event to each of its handlers in turn."""

from collections import defaultdict
from typing import Any

from hooks.effects import Effects, Ledger
from hooks.runtime import Guest, Runtime
from hooks.sandbox.interpreter import Breach, OutOfTime
from hooks.trace import Author


class Dispatch:
    def __init__(self, runtime: Runtime, event: str, fields: dict[str, Any], seed: int) -> None:
        self.runtime = runtime
        self.event = event
        self.fields = fields
        self.seed = seed
        self.ledger = Ledger(event, runtime.left)
        self.seconds: defaultdict[Guest, float] = defaultdict(float)

    async def run(self) -> Effects:
        first_step = len(self.runtime.trace.steps)
        try:
            await self.call_handlers()
        except BaseException:
            self.strike_out(first_step)
            raise
        self.runtime.keep(self.ledger)
        return self.ledger.effects

    async def call_handlers(self) -> None:
        for guest in list(self.runtime.guests):
            for number, event in enumerate(guest.handlers or ()):
                if event == self.event:
                    await self.call(guest, number)

    async def call(self, guest: Guest, handler: int) -> None:
        author = Author(self.runtime.trace, guest.script.name, self.event)
        reply = self.ledger.effects.reply
        request = {
            "op": "call",
            "script": guest.number,
            "handler": handler,
            "event": self.event,
            "fields": self.fields if reply is None else {"reply": reply},
            "room": self.ledger.room,
            # Only for the first handler. The others carry on from it.
            "seed": None if self.seconds else self.seed,
        }
        try:
            answer = await self.runtime.ask(request, guest, used=sum(self.seconds.values()))
        except Breach as breach:
            self.seconds[guest] += breach.seconds
            author.ran("handler", breach.seconds, "limit")
            consequence = "This event yields no effects, and the script sits out the rest of the turn"
            self.runtime.convict(self.culprit(breach, guest), guest, breach, self.event, consequence)
            raise
        self.seconds[guest] += answer.seconds
        author.ran("handler", answer.seconds, "failed" if answer.failure else "ok")
        self.ledger.settle(answer.calls, author, failed=bool(answer.failure))
        if answer.failure:
            author.warn(f"A handler failed and lost its effects. {answer.failure}", guest.line_of(answer.error))

    def culprit(self, breach: Breach, running: Guest) -> Guest:
        """Scripts share the time and the memory, so the one that is running may only have used the last of it."""
        if isinstance(breach, OutOfTime):
            return max(self.seconds, key=self.seconds.__getitem__)
        return self.runtime.hoarder_of(breach) or running

    def strike_out(self, first_step: int) -> None:
        for step in self.runtime.trace.steps[first_step:]:
            if step.kind == "effect" and step.detail["applied"] is not None:
                step.detail.update(applied=None, note="rolled back, because the dispatch failed")
