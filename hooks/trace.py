"""The record of one turn, in time order. Keepers and authors read it; players never do."""

import logging
import time
from dataclasses import dataclass, field
from typing import Any

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Step:
    kind: str
    at_ms: float
    script: str
    event: str
    detail: dict[str, Any]


@dataclass
class Trace:
    # Names the turn in the server's log.
    label: str = ""
    steps: list[Step] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)

    def add(self, kind: str, *, script: str = "", event: str = "", **detail: Any) -> None:
        at_ms = round((time.perf_counter() - self.started) * 1000, 2)
        self.steps.append(Step(kind, at_ms, script, event, detail))

    def warn(self, message: str, *, script: str = "", event: str = "", line: int | None = None) -> None:
        self.add("warning", script=script, event=event, message=message, line=line)
        # %r keeps a stranger's text on one line of the log.
        logger.warning("%s script=%r event=%r line=%s %r", self.label, script, event, line, message)

    @property
    def warnings(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "warning"]
