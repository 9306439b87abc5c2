"""Runs scripts in the real sandbox, outside any room, to read what they declare and to find what is wrong with them.

These functions wait for the sandbox, so keep them out of transactions.
"""

import asyncio
import math
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils.translation import activate, get_language
from django.utils.translation import gettext as _
from pydantic import ValidationError

from hooks.api import events
from hooks.api.declarations import DROPPED, Declarations, declared_name
from hooks.api.effects import LOAD
from hooks.api.guards import dead_guards, named_in_calls, unawaited_calls, wrong_case
from hooks.api.host import Host, Variables
from hooks.api.scripts import Problem, Script
from hooks.api.trace import Trace
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults
from hooks.base.json_data import measure
from hooks.sandbox.interpreter import LIMIT_CODES
from hooks.session.hook_session import HookSession
from hooks.session.loaded import LoadedScript

FATAL_CODES = ("script_skipped", "load_failed", *LIMIT_CODES)
SAMPLE_CHECK = partial(events.Roll, tool="skill_check", expression="1d100", actor="Ada")
SAMPLE_ROLLS = [
    events.Roll(tool="roll_dice", result="Ada rolled 2d6: 7.", total=7, expression="2d6", actor="Ada", outcome=None),
    SAMPLE_CHECK(result="Ada: Critical success", total=1, outcome="critical"),
    SAMPLE_CHECK(result="Ada: Success", total=30, outcome="success"),
    SAMPLE_CHECK(result="Ada: Failure", total=70, outcome="failure"),
    SAMPLE_CHECK(result="Ada: Fumble", total=100, outcome="fumble"),
]
SAMPLE_ARGUMENTS: dict[str, dict[str, Any]] = {
    "roll_dice": {"expression": "2d6", "actor": "Ada"},
    "skill_check": {"skill_name": "Listen", "actor": "Ada", "target": 50},
    "game_clock": {"action": "advance", "value": "+2 hours"},
    "define_variable": {"var_id": "fear", "kind": "number"},
    "set_variable": {"var_id": "fear", "value": 2},
    "adjust_variable": {"var_id": "fear", "delta": 2},
    "get_stat": {"path": "lamp.oil"},
    "adjust_stat": {"path": "lamp.oil", "delta": -1},
    "set_stat": {"path": "lamp.oil", "value": 2},
}


class Unloadable(Refusal):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def require_loadable(script: Script, required: Sequence[Script] = ()) -> list[str]:
    """Gives the script's lesser problems."""
    problems = read_declarations(script, required).warnings
    if fatal := next((problem for problem in problems if problem.fatal), None):
        raise Unloadable(script.describe(fatal), fatal.line)
    return [script.describe(problem) for problem in problems]


def read_declarations(script: Script, required: Sequence[Script] = ()) -> Declarations:
    return read_all_declarations([*required, script])[-1]


def read_all_declarations(scripts: Sequence[Script]) -> list[Declarations]:
    """Loads the scripts together, as a room would. Where no JavaScript can run, that is a problem but not fatal."""
    # Their names need not differ.
    numbered = [replace(script, name=f"{script.name}#{number}") for number, script in enumerate(scripts)]
    session = run_alone(numbered, Variables(), Host(locale=get_language() or "en"))
    return [declarations_of(script, session) for script in numbered]


def declarations_of(script: Script, session: HookSession) -> Declarations:
    if not any(step.script == script.name for step in session.trace.steps):
        return Declarations(status="unread", warnings=problems_of([""], session))
    declared = Declarations(status="failed", warnings=problems_of([script.name], session), outline=script.outline)
    for loaded in session.loaded_scripts:
        if loaded.script is script and loaded.handlers is not None:
            declared.status, declared.events = "ok", loaded.events
            declared.warnings += dead_guards(loaded.text, loaded.events, session.variables)
            declared.warnings += unawaited_calls(loaded.text)
            add_definitions(declared, loaded)
    return declared


def add_definitions(declared: Declarations, loaded: LoadedScript) -> None:
    """One that is not valid becomes a warning."""
    seen: set[tuple[str, str]] = set()
    size = 0
    for definition in loaded.definitions:
        what, line = definition.what, loaded.line_of(definition)
        name = declared_name(what, definition.name)
        try:
            if (what, name) in seen:
                raise Refusal(_("The script has declared it already."))
            seen.add((what, name))
            size += measure(definition.options, limits.MAX_TOOL_SIZE if what == "tool" else limits.MAX_VALUE_SIZE)
            if size > limits.MAX_DECLARED_SIZE:
                message = _("A script's declarations may have %(limit)s characters in all.")
                raise Refusal(message, limit=f"{limits.MAX_DECLARED_SIZE:,}")
            declared.add(what, name, definition.options, line)
        except (Refusal, ValidationError) as error:
            why = f"{describe_faults(error)}." if isinstance(error, ValidationError) else error
            message = DROPPED[what] % {"name": name[:80], "why": why}
            declared.warnings.append(Problem(line, message, code="declaration_dropped"))


def run_alone(
    scripts: Sequence[Script], variables: Variables, host: Host, samples: Iterable[events.Dispatchable] = ()
) -> HookSession:
    """Loads the scripts, and dispatches the samples. Commands and tools go to the last script."""
    session = HookSession(scripts, variables, Trace(is_logged=False), seed=0, now_ms=int(time.time() * 1000), host=host)
    session.reads_definitions = True

    async def run() -> None:
        async with session:
            await session.load()
            for sample in samples:
                # The samples do not make one turn, so they do not share its caps.
                session.renew_caps()
                await session.dispatch(sample, scripts[-1].name)

    # The calling thread may have an event loop of its own. A new one has to be told the language of the warnings.
    with ThreadPoolExecutor(1, initializer=activate, initargs=(get_language() or "en",)) as thread:
        thread.submit(asyncio.run, run()).result()
    return session


def problems_of(names: Collection[str], session: HookSession) -> list[Problem]:
    problems = (
        Problem(step.source_line or step.line, step.message, step.event == LOAD and step.code in FATAL_CODES, step.code)
        for step in session.trace.warnings
        if step.script in names
    )
    return list(dict.fromkeys(problems))


def lint_script(script: Script, variables: Variables, host: Host, required: Sequence[Script] = ()) -> list[Problem]:
    """Also runs each handler on made-up events. Takes the variables and the host of a room that has a player."""
    declared = read_declarations(script, required)
    if declared.status != "ok":
        return declared.warnings
    session = run_alone([*required, script], variables, host, sample_events(declared, variables, host))
    problems = [
        *declared.warnings,
        *dead_guards(script.source, declared.events, variables, host.tools, [each.name for each in declared.commands]),
        *problems_of([script.name, ""], session),
        *wrong_case(named_in_calls(script.source), variables),
    ]
    return list(dict.fromkeys(problems))


def sample_events(declared: Declarations, variables: Variables, host: Host) -> Iterator[events.Dispatchable]:
    players = [events.Player(id=character.id, name=character.name) for character in variables.characters]
    player, keeper = players[0], players[0].model_copy(update={"role": "keeper"})
    yield events.TurnStart(user_message="I open the door.", actor="Ada", player=player)
    for tool, names in host.tools.items():
        yield events.ToolUse(tool=tool, arguments=SAMPLE_ARGUMENTS.get(tool, dict.fromkeys(names, "1")), player=player)
    yield events.DiceRolled(rolls=SAMPLE_ROLLS)
    yield events.ClockAdvanced(from_="D1 09:00", to="D1 11:00", delta="+2 hours", minutes=120)
    yield events.ReplyReady(reply="The door opens.")
    yield events.VariablesChanged(writes=[events.WriteNotice(path="fear", op="set")])
    for command in declared.commands:
        yield events.CommandCall(called=command.name, text="", player=keeper if command.keepers else player)
    for each in declared.tools:
        yield events.ToolCall(called=each.name, arguments=sample_value(each.parameters), player=player)
    yield from (events.Render(player=each) for each in players)


def sample_value(schema: dict[str, Any]) -> Any:
    """A value that fits, to try a tool with."""
    match schema["type"]:
        case "object":
            return {name: sample_value(schema["properties"][name]) for name in schema.get("required", ())}
        case "array":
            return [sample_value(schema["items"])] * min(schema.get("minItems", 1), schema.get("maxItems", 5), 5)
        case "string":
            return schema.get("enum", ["1"])[0]
        case "boolean":
            return False
    return min(max(1, schema.get("minimum", 1)), schema.get("maximum", math.inf))
