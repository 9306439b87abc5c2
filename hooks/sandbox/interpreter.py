"""One turn's worker, watched from outside. Any limit ends the whole process, so nothing rests on QuickJS stopping."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Self

import psutil
from django.utils.translation import gettext as _
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_json

from hooks.api.trace import RunOutcome
from hooks.base import limits
from hooks.base.json_data import cleaned
from hooks.sandbox.pool import Pool, Unavailable, Worker
from hooks.sandbox.protocol import Question, Thrown, WorkerReport

# Its keys `template` and `program` travel beside the rest, since the worker reads those outside JavaScript.
Request = Mapping[str, object]
Answer = Callable[[Question], Request]

LIMIT_CODES = ("time_limit", "memory_limit", "crashed")
WATCH_INTERVAL = 0.025
# Filling the memory takes longer than this, so a `null` that comes sooner is one that the script threw itself.
SECONDS_TO_FILL_MEMORY = 0.02


class LimitExceeded(Exception):
    """Code ran into a limit, and the interpreter is of no more use. The text completes "It …"."""

    def __init__(self, reason: str, code: str = "crashed", seconds: float = 0, thrown: Thrown | None = None) -> None:
        super().__init__(reason)
        self.code = code
        self.seconds = seconds
        self.thrown = thrown

    def for_trace(self) -> tuple[float, RunOutcome]:
        return round(self.seconds * 1000, 2), "limit"


class WorkerLost(Exception):
    """The worker ended while it was idle, which no script can have caused."""


def out_of_time(seconds: float) -> LimitExceeded:
    reason = _("ran past the time limit of %(seconds)s s") % {"seconds": f"{limits.DISPATCH_SECONDS:g}"}
    return LimitExceeded(reason, "time_limit", seconds)


def check_limits(report: WorkerReport, seconds: float) -> None:
    if report.seconds > seconds:
        raise out_of_time(report.seconds)
    if error := report.error:
        # Where QuickJS has no memory left even for an error, it throws null.
        exhausted = error.null and (report.memory_half_full or report.seconds > SECONDS_TO_FILL_MEMORY)
        if exhausted or error.text.startswith("InternalError: out of memory"):
            reason = _("ran out of memory (%(size)s MiB)") % {"size": limits.MEMORY_BYTES // 2**20}
            raise LimitExceeded(reason, "memory_limit", report.seconds, error)


def encode(data: object) -> bytes:
    try:
        return to_json(data, inf_nan_mode="null")
    except PydanticSerializationError:
        return to_json(cleaned(data), inf_nan_mode="null")


class Interpreter:
    def __init__(self, pool: Pool, worker: Worker) -> None:
        self.pool = pool
        self.worker = worker
        # Taken from the first answer, which comes before any script has run.
        self.pid: int | None = None
        # The worker's CPU time when its last request ended.
        self.clock = 0.0
        # The names of the programs that are loaded.
        self.programs: set[str] = set()
        self.busy = False
        self.stop_reason: Exception | None = None

    @classmethod
    async def start(cls, pool: Pool, request: Request) -> Self:
        for attempt in range(3):
            interpreter = cls(pool, await pool.take())
            try:
                report = await interpreter.ask(request, limits.STALL_SECONDS)
                if report.failure:
                    raise Unavailable(_("the variables could not be loaded (%(why)s)") % {"why": report.failure})
            except (LimitExceeded, WorkerLost):
                interpreter.close()
                # Whatever ended this one is probably ending the zygote and the ready workers too.
                await asyncio.sleep(0.025 * attempt)
                pool.discard_ready()
            except BaseException:
                interpreter.close()
                raise
            else:
                interpreter.pid = report.pid
                return interpreter
        raise Unavailable(_("no worker could start"))

    async def ask(self, request: Request, seconds: float, answer: Answer | None = None) -> WorkerReport:
        """Allows so many seconds of the worker's own CPU time. Waiting for a CPU, or for `answer`, is not counted."""
        self.busy = True
        self.watch_later(seconds, time.monotonic() + limits.STALL_SECONDS)
        try:
            report = await self.exchange(request)
            while answer and report.question:
                report = await self.exchange(answer(report.question))
        finally:
            self.timer.cancel()
        self.busy, self.clock = False, report.clock
        check_limits(report, seconds)
        return report

    async def exchange(self, request: Request) -> WorkerReport:
        rest = dict(request)
        fields = (rest, rest.pop("template", None), rest.pop("program", None))
        line = b"\t".join(b"" if field is None else encode(field) for field in fields) + b"\n"
        try:
            line = await self.worker.exchange(line)
        except OSError as error:
            self.busy = self.stop_reason is not None
            raise self.stop_reason or WorkerLost() from error
        if self.stop_reason:
            raise self.stop_reason
        if len(line) >= limits.MAX_MESSAGE_BYTES:
            reason = _("asked for more than %(size)s MiB of effects at once")
            raise LimitExceeded(reason % {"size": limits.MAX_MESSAGE_BYTES // 2**20})
        try:
            return WorkerReport.model_validate_json(line)
        except ValidationError as error:
            raise LimitExceeded(_("crashed the interpreter")) from error

    def watch_later(self, seconds: float, deadline: float) -> None:
        self.timer = asyncio.get_running_loop().call_later(WATCH_INTERVAL, self.watch, seconds, deadline)

    def watch(self, seconds: float, deadline: float) -> None:
        if (used := self.cpu_clock() - self.clock) > seconds:
            self.stop_reason = out_of_time(used)
        elif time.monotonic() > deadline:
            self.stop_reason = Unavailable(_("the machine is too busy to run scripts"))
        else:
            self.watch_later(seconds, deadline)
            return
        self.worker.hang_up()

    def cpu_clock(self) -> float:
        if self.pid is not None:
            with suppress(psutil.Error):
                times = psutil.Process(self.pid).cpu_times()
                return float(times.user + times.system)
        return self.clock

    def close(self) -> None:
        # An idle worker exits when its input closes. It may be long gone, and its pid another's by now.
        if self.busy and self.pid is not None:
            with suppress(psutil.Error):
                psutil.Process(self.pid).kill()
        self.pool.retire(self.worker)
