"""Tries scripts in the real sandbox, outside any room, and reports what is wrong with them."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from hooks import events
from hooks.effects import LOAD, PER_TURN
from hooks.scripts import Script
from hooks.session import HookSession, Variables
from hooks.trace import Step, Trace

FATAL_CODES = {"script_skipped", "load_failed", "time_limit", "memory_limit", "crashed"}

SAMPLE_ROLLS = [
    events.Roll(tool="roll_dice", result="Ada rolled 2d6: 7.", total=7, expression="2d6", actor="Ada", outcome=None),
    *(
        events.Roll(
            tool="skill_check", result=f"Ada: {word}", total=total, expression="1d100", actor="Ada", outcome=outcome
        )
        for word, total, outcome in (
            ("Critical success", 1, "critical"),
            ("Success", 30, "success"),
            ("Failure", 70, "failure"),
            ("Fumble", 100, "fumble"),
        )
    ),
]
SAMPLE_EVENTS: list[events.Event] = [
    events.TurnStart(user_message="I open the door.", actor="Ada"),
    events.ToolUse(tool="roll_dice", arguments={"expression": "2d6", "actor": "Ada"}),
    events.ToolUse(tool="skill_check", arguments={"skill_name": "Listen", "actor": "Ada", "target": 50}),
    events.ToolUse(tool="game_clock", arguments={"action": "advance", "value": "+2 hours"}),
    events.ToolUse(tool="define_variable", arguments={"var_id": "fear", "kind": "number"}),
    events.ToolUse(tool="set_variable", arguments={"var_id": "fear", "value": 2}),
    events.ToolUse(tool="adjust_variable", arguments={"var_id": "fear", "delta": 2}),
    events.ToolUse(tool="get_stat", arguments={"path": "lamp.oil"}),
    events.ToolUse(tool="adjust_stat", arguments={"path": "lamp.oil", "delta": -1}),
    events.ToolUse(tool="set_stat", arguments={"path": "lamp.oil", "value": 2}),
    events.DiceRolled(rolls=SAMPLE_ROLLS),
    events.ClockAdvanced(from_="D1 09:00", to="D1 11:00", delta="+2 hours", minutes=120),
    events.ReplyReady(reply="The door opens."),
    events.VariablesChanged(writes=[events.WriteNotice(path="fear", op="set")]),
]


@dataclass(frozen=True, slots=True)
class Problem:
    line: int | None
    message: str
    # The script would be skipped whole.
    fatal: bool


@dataclass(frozen=True, slots=True)
class Report:
    events: list[str]
    problems: list[Problem]


class QuietTrace(Trace):
    """Its warnings and log lines go to whoever asked for the run, and have no place in the server's log."""

    def warn(self, message: str, *, code: str = "", script: str = "", event: str = "", line: int | None = None) -> None:
        self.add("warning", script=script, event=event, code=code, message=message, line=line)

    def log(self, text: str, *, script: str, event: str) -> None:
        self.add("log", script=script, event=event, text=text)


def check_script(script: Script) -> Report:
    return check_scripts([script])[0]


def check_scripts(scripts: Sequence[Script]) -> list[Report]:
    """Loads the scripts together, as a room would. Where no JavaScript can run, that is a problem but not fatal."""
    return try_out(scripts, [], Variables())


def lint_script(script: Script, variables: Variables | None = None) -> Report:
    """Also fires sample events. Give the variables that the script expects, or reading them may throw."""
    return try_out([script], SAMPLE_EVENTS, variables or Variables())[0]


def try_out(scripts: Sequence[Script], samples: list[events.Event], variables: Variables) -> list[Report]:
    numbered = [Script(str(number), script.source) for number, script in enumerate(scripts)]
    trace = QuietTrace()
    session = HookSession(numbered, variables, trace, seed=0, now_ms=int(time.time() * 1000))
    # The calling thread may have an event loop of its own.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, play(session, samples)).result()
    steps: dict[str, list[Step]] = {script.name: [] for script in numbered} | {"": []}
    for step in trace.steps:
        steps[step.script].append(step)
    return [report_on(steps[script.name] or steps[""]) for script in numbered]


async def play(session: HookSession, samples: list[events.Event]) -> None:
    async with session:
        await session.load()
        for event in samples:
            # The samples do not make one turn, so they do not share its caps.
            session.runtime.remaining_calls = dict(PER_TURN)
            await session.fire(event)


def report_on(steps: list[Step]) -> Report:
    loads = [step.detail for step in steps if step.kind == "load"]
    warnings = [step for step in steps if step.kind == "warning"]
    loaded = bool(loads) and loads[-1]["outcome"] == "ok"
    problems = [
        Problem(step.detail["line"], step.detail["message"], step.event == LOAD and step.detail["code"] in FATAL_CODES)
        for step in warnings
    ]
    return Report(loads[-1]["events"] if loaded else [], list(dict.fromkeys(problems)))
