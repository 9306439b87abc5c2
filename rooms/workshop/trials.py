"""Plays an author's scenarios through the real turn, with no database and no model."""

import asyncio
import json
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from cards.prepared import PreparedCard
from cards.start import initial_tree
from hooks.check import QuietTrace
from hooks.errors import Refusal
from hooks.loading import located
from hooks.paths import parse_path
from hooks.scripts import Script
from hooks.writes import Write
from rooms.game.clock import read_face
from rooms.game.dice import Throw, throw_dice
from rooms.game.world import World
from rooms.llm.narrator import Answer, ToolCall, ToolResult
from rooms.models import Message
from rooms.story.history import Line, PastTurn
from rooms.turn.log import TurnLog
from rooms.turn.play import play_turn
from rooms.turn.snapshot import Advice, Input, Participant, Snapshot
from rooms.workshop.expectations import Mismatch, mismatches
from rooms.workshop.scenarios import Scenario, ScriptedTurn, Suite

# What `Date` shows: noon on 1 January 2000.
NOW_MS = 946_728_000_000


@dataclass(frozen=True)
class Module:
    """What is being tried: a skill, a card, or both."""

    scripts: Sequence[Script] = ()
    advice: Sequence[Advice] = ()
    cards: Sequence[PreparedCard] = ()


class ScriptedKeeper:
    """Makes the calls in order, and then narrates."""

    def __init__(self, turn: ScriptedTurn) -> None:
        moves = [turn.keeper] if isinstance(turn.keeper, str) else turn.keeper
        tools = [item for move in moves if isinstance(move, dict) for item in move.items()]
        self.calls = [ToolCall(str(number), name, json.dumps(given)) for number, (name, given) in enumerate(tools)]
        self.narration = "\n\n".join(move for move in moves if isinstance(move, str))
        self.totals = deque(turn.dice)

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> Answer:
        return Answer("", self.calls) if self.calls and not results else Answer(self.narration)

    def throw_dice(self, expression: str) -> Throw:
        throw = throw_dice(expression)
        if not self.totals:
            raise Refusal(_("The turn's “dice:” gives no total for %(dice)s.") % {"dice": throw.expression})
        return replace(throw, faces=[], total=self.totals.popleft())


def starting_world(module: Module, suite: Suite | None = None, scenario: Scenario | None = None) -> World:
    world = World(clock=read_face(scenario.clock) if scenario and scenario.clock else "")
    declarations = [declared for prepared in module.cards for declared in prepared.card.declarations]
    for prepared in module.cards:
        world.tree.adopt(initial_tree(prepared.card, user=ScriptedTurn().actor, greeting=0)[0])
    for declared in [*declarations, *(suite.variables if suite else ())]:
        world.declare(declared)
    for name, value in scenario.values.items() if scenario else ():
        world.write(Write("set", parse_path(name), value))
    return world


def try_scenario(module: Module, suite: Suite, scenario: Scenario) -> tuple[int, list[Mismatch]]:
    """Stops at the first turn that is not as expected, and gives its number and how it differs."""
    world, history = starting_world(module, suite, scenario), list[PastTurn]()
    for number, turn in enumerate(scenario.turns, 1):
        snapshot = Snapshot(
            number=number,
            locale=suite.language,
            inputs=[Input(Participant(turn.actor), turn.player)],
            participants=[Participant(turn.actor)],
            world=world,
            history=history,
            turns_in_story=len(history),
            seed=(scenario.seed + number) % 2**32,
            now_ms=NOW_MS,
            **vars(module),
        )
        log = play_scripted(snapshot, ScriptedKeeper(turn))
        # A warning fails the turn unless it is expected.
        expected = {"warnings": [], **turn.expect}
        if found := list(mismatches(expected, observed(log, turn.expect.get("values")))):
            return number, found
        world, history = (
            log.world,
            [
                *history,
                PastTurn(
                    number, [Line(Message.Kind.INPUT, turn.player, turn.actor), Line(Message.Kind.REPLY, log.reply)]
                ),
            ],
        )
    return len(history), []


def play_scripted(snapshot: Snapshot, keeper: ScriptedKeeper) -> TurnLog:
    log = TurnLog(snapshot, QuietTrace(), throw_dice=keeper.throw_dice)
    asyncio.run(play_turn(log, lambda log, prompt, tools: keeper))
    return log


def observed(log: TurnLog, names: object) -> dict[str, Any]:
    steps, prompt = log.trace.steps, log.layout and log.layout.prompt

    def applied(effect: str) -> list[Any]:
        effects = [step.detail for step in steps if step.kind == "effect" and step.detail["name"] == effect]
        return [detail["applied"] for detail in effects if detail["applied"] is not None]

    return {
        "injected": applied("inject"),
        "refused": applied("denyTool"),
        "narrated": log.narrations,
        "reply": log.reply,
        "ui": [{"type": "ui"} | message.details for message in log.after_reply if "blocks" in message.details],
        "values": {name: log.world.read(parse_path(name)) for name in (names if isinstance(names, dict) else ())},
        "clock": log.world.clock,
        "logged": [step.detail["text"] for step in steps if step.kind == "log"],
        "prompt": prompt and f"{prompt.system}\n\n{prompt.latest}",
        "warnings": list(warnings_in(log)),
    }


def warnings_in(log: TurnLog) -> Iterator[str]:
    """A scripted call that fails is a mistake in the scenario, so it counts too."""
    for step in log.trace.steps:
        if step.kind == "warning":
            yield located(Script(step.script or step.event, ""), step.detail["line"], step.detail["message"])
        elif step.kind == "tool" and step.detail["outcome"] == "error":
            yield f"{step.detail['tool']}: {step.detail['result']}"
