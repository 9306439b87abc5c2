"""A table of two players and a keeper, with loaded dice, for scripts that run rules."""

import asyncio
import re
from dataclasses import replace

from hooks.api import events
from hooks.api.effects import Face, Throw
from hooks.api.host import Character, Clock, Host, Variables
from hooks.api.scripts import Script
from hooks.api.trace import Trace
from hooks.base.errors import Refusal
from hooks.checks import lint_script
from hooks.session.hook_session import HookSession
from tests.hooks.turns import Turn

ADA, BO = events.Player(id="1", name="Ada"), events.Player(id="2", name="Bo")
KIM = events.Player(id="3", name="Kim", role="keeper")
VARIABLES = Variables(
    values={"alarm": 1},
    characters=[
        Character("1", "Ada", online=True, values={"hp": 7}, tree={"bag": ["rope"]}),
        Character("2", "Bo"),
        Character("3", "Kim", in_party=False),
    ],
    character_defaults={"hp": 10, "coins": 10},
    aliases={"Hit Points": "hp", "体力": "hp", "Alert": "alarm"},
)
START = events.TurnStart(user_message="I knock.", actor="Ada", player=ADA)


def throw_threes(dice):
    if not (match := re.fullmatch(r"(\d)d\d+", dice)):
        raise Refusal(f"“{dice}” are not dice.")
    return Throw(expression=dice, total=3 * int(match[1]), faces=[Face(6, 3)] * int(match[1]))


def read_hours(span):
    if not re.fullmatch(r"\dh", span):
        raise Refusal(f"“{span}” is not a span.")
    return 60 * int(span[0])


HOST = Host(
    locale="zh",
    throw_dice=throw_threes,
    read_span=read_hours,
    advance_face=lambda face, minutes: f"{face}+{minutes}",
    clock=lambda: Clock("Dusk", 600),
    tools={
        "roll_dice": ["expression", "actor"],
        "set_variable": ["var_id", "value"],
        "set_stat": ["path", "value"],
        "whisper": ["to", "text"],
    },
)


def command(name="go", text="", player=ADA, script="s0"):
    return lambda session: session.dispatch(events.CommandCall(command=name, text=text, player=player), script)


def tool(name="go", variables=VARIABLES, script="s0", **arguments):
    call = events.ToolCall(tool=name, arguments=arguments, player=ADA)
    return lambda session: session.run_tool(script, call, variables)


def render(*players, variables=None):
    return lambda session: session.render_sidebars(players or [ADA, BO], variables)


def run(sources, *steps, variables=VARIABLES, **host):
    """Each step is an event, or one of the three above. The turn's `effects` are what each gave."""
    sources = [sources] if isinstance(sources, str) else sources
    scripts = [Script(f"s{number}", source, frozenset({"map.png"})) for number, source in enumerate(sources)]
    session = HookSession(scripts, variables, Trace(), seed=1, now_ms=0, host=replace(HOST, **host))

    async def run_all():
        async with session:
            return [await (step(session) if callable(step) else session.fire(step)) for step in steps]

    return Turn(session, asyncio.run(run_all()))


def lint(source, variables=VARIABLES, **host):
    return lint_script(Script("s", source, frozenset({"map.png"})), variables, replace(HOST, locale="en", **host))


def run_body(body, **options):
    """Runs a command of Ada's whose handler has this body."""
    return run(f'defineCommand("go", {{}}, async ({{player}}) => {{ {body} }})', command(), **options)
