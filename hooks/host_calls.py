"""Answers what a running handler asks of the host: a throw of the dice, or the time after a span."""

from dataclasses import asdict

from hooks import limits
from hooks.effects import ClockAdvance
from hooks.errors import Refusal
from hooks.host import Clock, Throw
from hooks.runtime import Runtime
from hooks.sandbox.protocol import HostRequest
from hooks.trace import ScriptTrace


class HostCalls:
    """Nothing counts until the handler has finished. Its calls then name these results by number."""

    def __init__(self, runtime: Runtime, clock: Clock, trace: ScriptTrace) -> None:
        self.runtime = runtime
        self.clock = clock
        self.trace = trace
        self.throws: dict[int, Throw] = {}
        self.advances: dict[int, ClockAdvance] = {}

    def answer(self, request: HostRequest) -> dict[str, object]:
        self.runtime.host_calls += 1
        number = self.runtime.host_calls
        try:
            if number > limits.MAX_HOST_CALLS:
                raise Refusal(f"Scripts have asked for dice or the clock {limits.MAX_HOST_CALLS} times in this turn.")
            result = self.throw(number, request.text) if request.kind == "roll" else self.advance(number, request.text)
        except Refusal as refusal:
            return {"refusal": str(refusal)}
        return {"number": number, "result": result}

    def throw(self, number: int, dice: str) -> dict[str, object]:
        try:
            throw = self.throws[number] = self.runtime.host.throw_dice(dice)
        except Refusal as refusal:
            self.record(dice=dice, refusal=str(refusal))
            raise
        self.record(dice=dice, throw=throw.model_dump())
        return {"total": throw.total, "faces": throw.faces, "expression": throw.expression}

    def record(self, **detail: object) -> None:
        # Replay needs every throw, so these do not count against the script's share of the trace.
        self.runtime.trace.add("throw", script=self.trace.script, event=self.trace.event, **detail)

    def advance(self, number: int, delta: str) -> dict[str, object]:
        host = self.runtime.host
        minutes = host.read_span(delta)
        self.clock = Clock(host.advance_face(self.clock.time, minutes), self.clock.minutes + minutes)
        self.advances[number] = ClockAdvance(delta, minutes, self.trace.script, self.trace.event)
        return asdict(self.clock)
