"""One turn's hooks and templates. Whatever they do, nothing here raises: every loss is a warning in the trace."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, Self, TypeVar

from django.utils.translation import gettext as _
from pydantic import TypeAdapter, ValidationError

from hooks.api.effects import LOAD, TEMPLATE, Effects, Emission, Throw
from hooks.api.events import Call, Dispatchable, Event, Player, Render, ReplyReady, ToolCall
from hooks.api.guards import can_rewrite
from hooks.api.host import Rendered, Template, TemplateContext, Variables
from hooks.api.trace import EventStep, ImprintStep, ProgramStep, ScriptTrace, ThrowStep
from hooks.base import limits
from hooks.base.paths import Write
from hooks.sandbox.interpreter import LimitExceeded, Request, WorkerLost
from hooks.sandbox.pool import Unavailable
from hooks.sandbox.protocol import WorkerReport
from hooks.session.dispatch import Dispatch, handlers_for
from hooks.session.loaded import LoadedScript, lay_out
from hooks.session.runtime import MAX_STARTS, Runtime, as_requests
from hooks.session.templates import TemplateRun

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
# By event, the effect that scripts are asked for again after another script has hit a limit.
VERDICTS = {"tool_use": "denyTool", "reply_ready": "rewriteReply"}


@dataclass(frozen=True)
class Program(Generic[Result]):
    """JavaScript of the server's own, for a card's patterns or code. It and the hooks cannot see each other.

    The file's last expression is a function from JSON to JSON, which may be async.
    """

    path: Path
    returns: TypeAdapter[Result]
    # Scripts that are evaluated first, in the same context.
    requires: tuple[Path, ...] = ()

    @cached_property
    def sources(self) -> list[str]:
        return [path.read_text(encoding="utf-8") for path in (*self.requires, self.path)]


class HookSession(Runtime):
    """Use it with `async with`, and await one call at a time."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if not self.starts:
            logger.debug("%s started no interpreter.", self.trace.label)
        self.close()

    @property
    def may_rewrite(self) -> bool:
        return self.has_handlers(ReplyReady.name) and any(can_rewrite(script.source) for script in self.scripts)

    def has_handlers(self, event: str) -> bool:
        """Also true where a script has not loaded yet, and so might."""
        return not self.stopped and any(
            loaded.handlers is None or any(handler.event == event for handler in loaded.handlers)
            for loaded in self.loaded_scripts
        )

    async def load(self) -> None:
        """Loads the scripts now. The other methods do so themselves when they need to."""
        with self.surviving(LOAD):
            if self.loaded_scripts and not self.stopped:
                await self.ready()

    async def fire(self, event: Event) -> Effects:
        return await self.dispatch(event) or Effects()

    async def run_tool(self, script: str, call: ToolCall, variables: Variables) -> Effects | None:
        """The handler sees `variables` in the snapshot's place. Gives None if it did not work."""
        effects = await self.dispatch(call, script, variables)
        if effects and effects.changes:
            # The worker has gone back to the snapshot, and events see the writes of all hooks on top of that.
            await self.update_worker({"op": "apply", "writes": as_requests(effects.changes)}, call.name)
        return effects

    async def try_tool(
        self, script: str, call: ToolCall, variables: Variables, throw_dice: Callable[[str], Throw]
    ) -> Effects | None:
        """What the tool would do with these dice. It uses up no limit but time, and is traced only if it fails."""
        await self.load()
        first_step, step_counts = len(self.trace.steps), self.trace.steps_by_script.copy()
        before = self.host, self.remaining_calls, self.writes, self.host_calls
        self.host = replace(self.host, throw_dice=throw_dice)
        effects = await self.dispatch(call, script, variables)
        self.host, self.remaining_calls, self.writes, self.host_calls = before
        if effects:
            del self.trace.steps[first_step:]
            self.trace.steps_by_script = step_counts
        # A reworded turn repeats the trace's throws, and would give these to the real rolls that follow.
        self.trace.steps[first_step:] = [step for step in self.trace.steps[first_step:] if step.kind != ThrowStep.kind]
        return effects

    async def dispatch(
        self, event: Dispatchable, owner: str | None = None, variables: Variables | None = None
    ) -> Effects | None:
        """`owner` is the script whose command or tool is called. Gives None if that fails, and the trace says why."""
        seed, is_retry = self.announce(event), False
        while self.has_handlers(event.name):
            with self.surviving(event.name):
                await self.ready()
                if not (handlers := handlers_for(event, self.loaded_scripts, owner)):
                    break
                dispatch = Dispatch(self, event, seed, variables)
                try:
                    await dispatch.run(handlers)
                except LimitExceeded:
                    if event.name not in VERDICTS:
                        return None
                    is_retry = True
                    continue
                if is_retry:
                    # Only a refusal or a rewrite counts now, since losing one could let a secret out.
                    self.trace.roll_back(dispatch.first_step, keep=VERDICTS.values())
                    await self.ask(self.starting_state())
                    return Effects(reply=dispatch.effects.reply, denial=dispatch.effects.denial)
                self.keep(dispatch.remaining, dispatch.effects)
                return None if owner is not None and dispatch.has_failure else dispatch.effects
        if isinstance(event, Call):
            message = _("“%(name)s” cannot run, because its script is not running.") % {"name": event.called}
            self.trace.warn(message, code="no_handler", script=owner or "", event=event.name)
        return None

    def announce(self, event: Dispatchable) -> int:
        """Traces the event, and gives the seed for its dispatch."""
        self.trace.add(EventStep(event.model_dump(), event=event.name))
        self.player = getattr(event, "player", None) or self.player
        self.events_fired += 1
        return self.seed_for(MAX_STARTS + self.events_fired)

    @contextmanager
    def surviving(self, event: str) -> Iterator[None]:
        """Turns any fault of the sandbox into a warning. A limit has been traced already, where it was met."""
        try:
            yield
        except LimitExceeded:
            pass
        except WorkerLost:
            message = _("The interpreter had been ended from outside, and was started again.")
            self.trace.warn(message, code="worker_lost", event=event)
        except Exception as why:
            self.stopped = True
            self.close()
            if not isinstance(why, Unavailable):
                logger.error("%s The sandbox failed.", self.trace.label, exc_info=why)
            message = _("No more hooks or templates run in this turn: %(why)s.") % {"why": why}
            self.trace.warn(message, code="sandbox_stopped", event=event)

    async def render_sidebars(
        self, players: Sequence[Player], variables: Variables | None = None
    ) -> dict[str, list[Emission]]:
        """The sidebar's regions by character id. A script that hits a limit is left out, and the others draw again.

        At the end of a turn, give the `variables` that the turn leaves. Drawing then has limits of its own.
        """
        if variables:
            self.renew_caps()
            self.variables, self.writes = variables, []
            self.seconds_left, self.stopped = limits.TURN_SECONDS, False
            if self.offenders:
                # Scripts that sat the turn out take part again.
                self.close()
                self.loaded_scripts = list(lay_out(self.scripts))
            await self.update_worker(self.starting_state(), Render.name)
        while self.has_handlers(Render.name):
            first_step = len(self.trace.steps)
            with self.surviving(Render.name):
                await self.ready()
                seconds: defaultdict[LoadedScript, float] = defaultdict(float)
                return {player.id: await self.render_sidebar(player, seconds) for player in players}
            self.trace.roll_back(first_step)
        return {player.id: [] for player in players}

    async def render_sidebar(self, player: Player, seconds: defaultdict[LoadedScript, float]) -> list[Emission]:
        """Each seat has a turn's emissions, and all share the `seconds` of one dispatch."""
        event = Render(player=player)
        dispatch = Dispatch(self, event, self.announce(event), seconds=seconds)
        dispatch.remaining["emitUI"] = limits.CALLS_PER_TURN["emitUI"]
        await dispatch.run(handlers_for(event, self.loaded_scripts))
        self.keep(dispatch.remaining, dispatch.effects)
        regions: dict[str | int, Emission] = {}
        for number, emission in enumerate(dispatch.effects.of(Emission)):
            if emission.to is None or player.id in emission.to or player.role == "keeper":
                regions[number if emission.id is None else emission.id] = emission
        return [region for region in regions.values() if region.blocks]

    async def render(self, templates: Sequence[Template], context: TemplateContext) -> Rendered:
        run, interpreter = TemplateRun(self, context), self.interpreter
        texts = run.rendered.texts
        while len(texts) < len(templates) and not self.stopped:
            with self.surviving(TEMPLATE):
                texts.append(await run.render(templates[len(texts)]))
        if unrun := templates[len(texts) :]:
            message = _("The template cannot run, and was left out with %(count)s more.") % {"count": len(unrun) - 1}
            self.trace.warn(message, code="template_skipped", script=unrun[0].name, event=TEMPLATE)
            texts += [None] * len(unrun)
        is_restarted = interpreter is not None and interpreter is not self.interpreter
        if self.scripts and (is_restarted or run.rendered.writes):
            restart = self.starts - bool(self.interpreter) if is_restarted else None
            self.trace.add(ImprintStep(as_requests(run.rendered.writes), restart, event=TEMPLATE))
        return run.rendered

    async def run_program(self, program: Program[Result], payload: object, *, label: str, event: str) -> Result | None:
        """Gives None if the program fails or hits a limit, with a warning in the name of `label`."""
        trace = ScriptTrace(self.trace, label, event)
        while not self.stopped:
            with self.surviving(event):
                try:
                    report = await self.ask_program(str(program.path), program.sources, payload)
                    trace.add(ProgramStep(*report.for_trace()))
                    if not report.failure:
                        return program.returns.validate_json(report.text)
                    trace.warn(_("It failed. %(why)s") % {"why": report.failure}, code="program_failed")
                except ValidationError:
                    trace.warn(_("It gave a result that cannot be used, and was skipped."), code="program_result")
                except LimitExceeded as exceeded:
                    trace.add(ProgramStep(*exceeded.for_trace()))
                    trace.warn(_("It %(exceeded)s, and was stopped.") % {"exceeded": exceeded}, code=exceeded.code)
                return None
        trace.warn(_("It cannot run, and was skipped."), code="program_skipped")
        return None

    async def ask_program(self, name: str, sources: list[str], payload: object) -> WorkerReport:
        interpreter = await self.ready()
        if name not in interpreter.programs:
            request = {"op": "load_program", "program": name, "sources": sources, "seed": self.seed, "now": self.now_ms}
            if (report := await self.ask(request)).failure:
                return report
            interpreter.programs.add(name)
        return await self.ask({"op": "run_program", "program": name, "payload": payload})

    async def apply_template_writes(self, step: ImprintStep) -> list[Write]:
        """For replay: applies the writes and the restart that a recorded turn's templates caused. Gives the writes."""
        writes = [Write(each["op"], tuple(each["path"]), each["value"], of=each.get("of")) for each in step.writes]
        self.writes += writes
        self.remaining_calls["write"] -= len(writes)
        if step.restart is not None:
            self.close()
            self.starts = step.restart
        await self.update_worker({"op": "apply", "writes": step.writes}, TEMPLATE)
        return writes

    async def forget_writes_after(self, count: int) -> None:
        """For a tool whose call the room has refused after it ran."""
        if len(self.writes) > count:
            del self.writes[count:]
            await self.update_worker(self.starting_state(), ToolCall.name)

    async def update_worker(self, request: Request, event: str) -> None:
        """Tells a running interpreter how the variables have changed. A new one learns that as it starts."""
        with self.surviving(event):
            if self.interpreter:
                await self.ask(request)
