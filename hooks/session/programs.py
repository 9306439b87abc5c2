"""Runs the server's own JavaScript programs in a turn's sandbox, for work on a card's patterns or code."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from hooks.api.trace import ProgramStep, ScriptTrace
from hooks.sandbox.interpreter import LimitExceeded
from hooks.sandbox.protocol import WorkerReport
from hooks.session.runtime import Runtime

Result = TypeVar("Result")


@dataclass(frozen=True)
class Program(Generic[Result]):
    """A file whose last expression is a function from JSON to JSON, which may be async.

    It has a JavaScript context of its own, so it and the hooks cannot see or change each other.
    """

    path: Path
    returns: TypeAdapter[Result]
    # Scripts that are evaluated first, in the same context.
    requires: tuple[Path, ...] = ()

    @cached_property
    def sources(self) -> list[str]:
        return [path.read_text(encoding="utf-8") for path in (*self.requires, self.path)]

    async def run(self, runtime: Runtime, payload: object, trace: ScriptTrace) -> Result | None:
        try:
            report = await self.ask(runtime, payload)
            trace.add(ProgramStep(*report.for_trace()))
            if not report.failure:
                return self.returns.validate_json(report.text)
            trace.warn(_("It failed. %(why)s") % {"why": report.failure}, code="program_failed")
        except ValidationError:
            trace.warn(_("It gave a result that cannot be used, and was skipped."), code="program_result")
        except LimitExceeded as exceeded:
            trace.add(ProgramStep(*exceeded.for_trace()))
            trace.warn(_("It %(exceeded)s, and was stopped.") % {"exceeded": exceeded}, code=exceeded.code)
        return None

    async def ask(self, runtime: Runtime, payload: object) -> WorkerReport:
        name, interpreter = str(self.path), await runtime.ready()
        if name not in interpreter.programs:
            request = {"sources": self.sources, "seed": runtime.seed, "now": runtime.now_ms}
            report = await runtime.ask({"op": "load_program", "program": name, **request})
            if report.failure:
                return report
            interpreter.programs.add(name)
        return await runtime.ask({"op": "run_program", "program": name, "payload": payload})
