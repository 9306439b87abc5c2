"""The record of one turn, step by step. Keepers and authors read it; players never do."""

import logging
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Literal, dataclass_transform

from django.utils.translation import gettext as _

from hooks.api.scripts import Outline
from hooks.base.limits import MAX_TRACE_STEPS
from hooks.base.paths import Op

logger = logging.getLogger(__name__)

RunOutcome = Literal["ok", "failed", "limit"]
ToolOutcome = Literal["ok", "denied", "error", "dropped"]
# "clamped" and "refused" are never stored. The inspector works them out.
Status = Literal["applied", "cut", "dropped", "rolled_back", "clamped", "refused"]
STEP_KINDS: dict[str, type["Step"]] = {}


@dataclass_transform()
@dataclass(kw_only=True)
class Step:
    """Each subclass is a dataclass. Its name and its fields are stored as JSON, so a new field needs a default."""

    kind: ClassVar[str]
    at_ms: float = 0
    script: str = ""
    event: str = ""

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        cls.kind = cls.__name__.removesuffix("Step").lower()
        STEP_KINDS[cls.kind] = dataclass(cls, kw_only=kw_only)

    @property
    def detail(self) -> dict[str, Any]:
        """The fields of its own kind, without those that have their default."""
        own = (each for each in fields(self) if each.name not in Step.__dataclass_fields__)
        return {each.name: getattr(self, each.name) for each in own if getattr(self, each.name) != each.default}


def read_step(kind: str, at_ms: float, script: str, event: str, detail: dict[str, Any]) -> Step:
    own = {"fields": detail} if kind == EventStep.kind else detail
    return STEP_KINDS[kind](at_ms=at_ms, script=script, event=event, **own)


class SandboxStep(Step):
    """An interpreter starts, with these values for `Math.random` and `Date`."""

    seed: int
    now_ms: int


class EventStep(Step):
    """An event, command or tool is dispatched, whether or not anyone listens."""

    fields: dict[str, Any]

    @property
    def detail(self) -> dict[str, Any]:
        return self.fields


class PlacedStep(Step, kw_only=True):
    """Give it a line of the script's source. If the script has several files, the trace finds the file and its line."""

    line: int | None = 0
    file: str = ""
    source_line: int | None = None

    @property
    def place(self) -> str:
        line = _("line %(line)d") % {"line": self.line} if self.line else ""
        return ", ".join(filter(None, [self.file, line]))


class WarningStep(PlacedStep):
    # Code branches on the code, and people read the message.
    code: str
    message: str

    def __str__(self) -> str:
        return Outline().locate(self.file or self.script or self.event, self.line, self.message)


class RunStep(Step):
    ms: float
    outcome: RunOutcome


class LoadStep(RunStep):
    # Those that the script listens to.
    events: list[str]


class HandlerStep(RunStep, PlacedStep):
    name: str = ""


class TemplateStep(RunStep):
    """Its `script` is the template's name."""


class ProgramStep(RunStep):
    """Its `script` is the label that the caller gave."""


class ImprintStep(Step):
    """What templates wrote, and whether they cost a restart. Replay needs it, since it runs no templates."""

    writes: list[dict[str, Any]]
    restart: int | None


class EffectStep(Step):
    name: str
    status: Status
    requested: Any
    applied: Any
    # Why those two differ.
    note: str
    # For the inspector: the room's answer to a write.
    stored: "WriteStep | None" = None


class WriteStep(Step):
    op: Op
    path: str
    requested: Any
    before: Any
    after: Any
    reason: str
    of: str | None = None
    # A write that is rolled back gets these, as an effect does.
    status: Status | None = None
    applied: Literal[True] | None = True
    note: str = ""


class ThrowStep(Step):
    dice: str
    # What `Throw.for_trace` gives, unless the dice were refused.
    throw: dict[str, Any] | None = None
    refusal: str = ""


class LogStep(Step):
    text: str


class DirectionStep(Step):
    text: str


class LoreStep(Step):
    entry: str
    uid: str
    fired: bool
    reason: str
    code: str = ""


class ModelStep(Step):
    text: str
    calls: list[str]
    input_tokens: int
    output_tokens: int
    cached_tokens: int


class ToolStep(Step):
    tool: str
    arguments: str
    outcome: ToolOutcome
    result: str
    # For the record: the narration's words that the call rests on.
    quote: str | None = None


@dataclass
class Trace:
    # Names the turn in the server's log.
    label: str = ""
    steps: list[Step] = field(default_factory=list)
    started: float = field(default_factory=time.perf_counter)
    steps_by_script: Counter[str] = field(default_factory=Counter)
    # By script name.
    outlines: dict[str, Outline] = field(default_factory=dict)
    # False where the warnings and log lines go to whoever asked for the run, and not to the server's log.
    is_logged: bool = True

    def add(self, step: Step) -> None:
        step.at_ms = round((time.perf_counter() - self.started) * 1000, 2)
        self.steps.append(step)
        if isinstance(step, PlacedStep) and step.script in self.outlines:
            file, line = self.outlines[step.script].place_of(step.script, step.line)
            if line != step.line:
                step.source_line = step.line
                step.file, step.line = file, line
        # %r keeps a stranger's text on one line of the log.
        if isinstance(step, WarningStep) and self.is_logged:
            file = step.file or step.script
            logger.warning("%s script=%r event=%r line=%s %r", self.label, file, step.event, step.line, step.message)
        elif isinstance(step, LogStep) and self.is_logged:
            logger.info("%s script=%r event=%r log %r", self.label, step.script, step.event, step.text)

    def warn(self, message: str, *, code: str = "", script: str = "", event: str = "", line: int | None = None) -> None:
        self.add(WarningStep(code, message, script=script, event=event, line=line))

    def roll_back(self, first_step: int, note: str = "", keep: Collection[str] = ()) -> None:
        """Marks the writes, and the effects but those named in `keep`, from that step on as lost."""
        for step in self.steps[first_step:]:
            if isinstance(step, WriteStep) or (
                isinstance(step, EffectStep) and step.applied is not None and step.name not in keep
            ):
                step.status, step.applied = "rolled_back", None
                step.note = note or _("rolled back, because the dispatch failed")

    @property
    def warnings(self) -> list[WarningStep]:
        return [step for step in self.steps if isinstance(step, WarningStep)]


@dataclass(slots=True)
class ScriptTrace:
    """Adds steps for one script during one event, up to the limit on a script's steps in a turn."""

    trace: Trace
    script: str
    event: str

    def add(self, step: Step) -> None:
        self.trace.steps_by_script[self.script] += 1
        if (count := self.trace.steps_by_script[self.script]) < MAX_TRACE_STEPS:
            step.script, step.event = self.script, self.event
            self.trace.add(step)
        elif count == MAX_TRACE_STEPS:
            message = _("The trace shows no more of this script in this turn.")
            self.trace.warn(message, code="trace_full", script=self.script, event=self.event)

    def warn(self, message: str, line: int | None = None, *, code: str) -> None:
        self.add(WarningStep(code, message, line=line))
