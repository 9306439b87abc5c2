"""Plays events to real scripts in the real sandbox, without a room."""

import asyncio
from dataclasses import dataclass

from hooks.api import events
from hooks.api.effects import Effects, Emission, Narration
from hooks.api.host import Rendered, Variables
from hooks.api.scripts import Script
from hooks.api.trace import Trace
from hooks.base.paths import Write
from hooks.session.hook_session import HookSession

START = events.TurnStart(user_message="I knock.", actor="Ada")
TOOL = events.ToolUse(tool="roll_dice", arguments={"expression": "1d6"})
ROLL = events.Roll(tool="skill_check", result="Fumble", total=100, expression="1d100", actor="Ada", outcome="fumble")
DICE = events.DiceRolled(rolls=[ROLL])
CLOCK = events.ClockAdvanced(from_="D1 09:00", to="D1 11:00", delta="+2 hours", minutes=120)
REPLY = events.ReplyReady(reply="Fog.")
CHANGED = events.VariablesChanged(writes=[events.WriteNotice(path="fear", op="add")])
EVERY_EVENT = [START, TOOL, DICE, CLOCK, REPLY, CHANGED]

HEALTHY = 'on("reply_ready", () => narrate("alive"))'
SPINNER = 'on("turn_start", () => { for (;;); })'


def session_of(*sources, values=None, tree=None, described=(), seed=1, now_ms=0):
    scripts = [Script(f"s{number}", source) for number, source in enumerate(sources)]
    return HookSession(scripts, Variables(values or {}, tree or {}, described), Trace(), seed=seed, now_ms=now_ms)


def narrated(effects):
    """The lines that are for everyone."""
    return [line.text for line in effects.of(Narration) if line.to is None]


@dataclass
class Turn:
    session: HookSession
    effects: list

    def gathered(self, kind):
        given = (Effects(each.writes) if isinstance(each, Rendered) else each for each in self.effects)
        return [item for effects in given for item in effects.of(kind)]

    @property
    def narrations(self):
        return [text for effects in self.effects for text in narrated(effects)]

    @property
    def writes(self):
        return [(write.op, ".".join(write.path), write.value) for write in self.gathered(Write)]

    @property
    def frames(self):
        return [emission.frame() for emission in self.gathered(Emission)]

    @property
    def warnings(self):
        return "\n".join(step.detail["message"] for step in self.session.trace.warnings)

    @property
    def codes(self):
        return [step.detail["code"] for step in self.session.trace.warnings]

    def steps(self, kind):
        return [step for step in self.session.trace.steps if step.kind == kind]


async def fire_all(session, fire=(START, REPLY)):
    async with session:
        return Turn(session, [await session.fire(event) for event in fire])


def play(*sources, fire=(START, REPLY), **state):
    return asyncio.run(fire_all(session_of(*sources, **state), fire))


def handle(body, **state):
    """Plays a turn whose one script is this body of a `reply_ready` handler."""
    return play(f'on("reply_ready", async e => {{ {body} }})', **state)
