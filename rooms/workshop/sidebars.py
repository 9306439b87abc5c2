"""`render` fires after a turn, so no trace holds it. It only reads the stored values, and can be fired again."""

import asyncio
from collections.abc import Sequence

from hooks.check import QuietTrace
from hooks.events import Render
from hooks.trace import Step
from rooms.turn.log import TurnLog
from rooms.turn.rendering import draw_sidebars
from rooms.turn.snapshot import Snapshot
from rooms.workshop.recordings import Recording


def has_render_handler(turn_steps: Sequence[Step]) -> bool:
    return any(step.kind == "load" and Render.name in step.detail["events"] for step in turn_steps)


def render_steps(after: Snapshot) -> list[Step]:
    log = TurnLog(after, QuietTrace())
    asyncio.run(draw_sidebars(log))
    return [step for step in log.trace.steps if step.event == Render.name]


def recorded_render_steps(recording: Recording) -> list[Step]:
    return render_steps(recording.snapshot(recording.record["after"])) if has_render_handler(recording.steps) else []
