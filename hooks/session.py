"""One turn's hooks and templates. Whatever they do, nothing here raises: every loss is a warning in the trace."""

import logging
import re
from collections.abc import Sequence
from typing import Any, Self

from django.conf import settings

from hooks.dispatch import Dispatch
from hooks.effects import LOAD, TEMPLATE, Effects
from hooks.events import Event, ReplyReady
from hooks.programs import Program, Result, run_program
from hooks.rendering import Rendering
from hooks.runtime import MAX_STARTS, Runtime, Variables, as_requests
from hooks.sandbox.interpreter import LimitExceeded, WorkerLost
from hooks.sandbox.workers import find_quickjs
from hooks.scripts import Script, admit
from hooks.templates import Rendered, Template, TemplateContext
from hooks.trace import ScriptTrace, Trace
from hooks.writes import Write

__all__ = ["Effects", "HookSession", "Variables"]

logger = logging.getLogger(__name__)

# The name itself, and the ways of reaching a global without writing its name.
REACHES_REWRITE = re.compile(r"rewriteReply|globalThis\b(?!\.)|this\b(?!\.| \w)|eval\b|Function\(|\.constructor|\\u00")


class HookSession:
    """Use it with `async with`, and await one call at a time."""

    def __init__(
        self, scripts: Sequence[Script], variables: Variables, trace: Trace, *, seed: int, now_ms: int
    ) -> None:
        self.scripts, skipped = admit(scripts)
        for script, why in skipped:
            trace.warn(why, code="script_skipped", script=script.name, event=LOAD)
        self.trace = trace
        self.runtime = Runtime(self.scripts, variables, trace, seed, now_ms)
        self.events_fired = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        if not self.runtime.starts:
            logger.debug("%s started no interpreter.", self.trace.label)
        self.runtime.close()

    @property
    def offenders(self) -> set[str]:
        """The names of the scripts that have hit a limit in this turn."""
        return self.runtime.offenders

    @property
    def can_render(self) -> bool:
        """Whether JavaScript is switched on and installed."""
        return settings.ENABLE_JAVASCRIPT and find_quickjs() is not None

    @property
    def may_rewrite(self) -> bool:
        return self.has_handlers(ReplyReady.name) and any(
            REACHES_REWRITE.search(script.source) for script in self.scripts
        )

    def has_handlers(self, event: str) -> bool:
        loaded_scripts = () if self.runtime.stopped else self.runtime.loaded_scripts
        return any(loaded.handlers is None or event in loaded.handlers for loaded in loaded_scripts)

    async def load(self) -> None:
        """Loads the scripts now. `fire` and `render` do so themselves when they need to."""
        try:
            if self.runtime.loaded_scripts and not self.runtime.stopped:
                await self.runtime.ready()
        except Exception as why:
            self.runtime.give_up(why, LOAD)

    async def fire(self, event: Event) -> Effects:
        fields = event.model_dump()
        self.trace.add("event", event=event.name, **fields)
        self.events_fired += 1
        seed = self.runtime.seed_for(MAX_STARTS + self.events_fired)
        while self.has_handlers(event.name):
            try:
                await self.runtime.ready()
                return await Dispatch(self.runtime, event.name, fields, seed).run()
            except WorkerLost:
                self.trace.warn(
                    "The interpreter had been ended from outside, and was started again.",
                    code="worker_lost",
                    event=event.name,
                )
            except LimitExceeded:
                break
            except Exception as why:
                self.runtime.give_up(why, event.name)
        return Effects()

    async def render(self, templates: Sequence[Template], context: TemplateContext) -> Rendered:
        rendering = Rendering(self.runtime, context)
        texts, interpreter = rendering.rendered.texts, self.runtime.interpreter
        try:
            for template in () if self.runtime.stopped else templates:
                texts.append(await rendering.render(template))
        except Exception as why:
            self.runtime.give_up(why, TEMPLATE)
        if unrun := templates[len(texts) :]:
            message = f"The template cannot run, and was left out with {len(unrun) - 1} more."
            self.trace.warn(message, code="template_skipped", script=unrun[0].name, event=TEMPLATE)
            texts += [None] * len(unrun)
        is_restarted = interpreter is not None and interpreter is not self.runtime.interpreter
        if self.scripts and (is_restarted or rendering.rendered.writes):
            restart = self.runtime.starts - bool(self.runtime.interpreter) if is_restarted else None
            self.trace.add("imprint", event=TEMPLATE, writes=as_requests(rendering.rendered.writes), restart=restart)
        return rendering.rendered

    async def run_program(self, program: Program[Result], payload: object, *, label: str, event: str) -> Result | None:
        """Gives None if the program fails or hits a limit, with a warning in the name of `label`."""
        trace = ScriptTrace(self.trace, label, event)
        try:
            if not self.runtime.stopped:
                return await run_program(self.runtime, program, payload, trace)
        except Exception as why:
            self.runtime.give_up(why, event)
        trace.warn("It cannot run, and was skipped.", code="program_skipped")
        return None

    async def apply_template_writes(self, writes: list[dict[str, Any]], restart: int | None) -> None:
        """Leaves the hooks as a recorded turn's templates did, without running those."""
        runtime = self.runtime
        runtime.writes += [Write(write["op"], tuple(write["path"]), write["value"]) for write in writes]
        runtime.remaining_calls["write"] -= len(writes)
        if restart is not None:
            runtime.close()
            runtime.starts = restart
        if runtime.interpreter:
            try:
                await runtime.ask({"op": "assume", "writes": writes})
            except Exception as why:
                runtime.give_up(why, TEMPLATE)
