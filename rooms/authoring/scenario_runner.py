"""Plays an author's scenario in a scratch room, and compares each turn with what it expects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from hooks.api.effects import LOAD
from hooks.api.scripts import Declarations
from hooks.api.trace import EffectStep, LogStep, Step, ToolStep, WarningStep
from hooks.base.errors import Refusal
from hooks.base.json_data import parse_path
from rooms.actions import inputs, turns
from rooms.authoring.scenarios import Mismatch, Scenario, ScriptedTurn, Suite, mismatches
from rooms.authoring.scratch_room import Project, ScratchRoom
from rooms.authoring.stand_ins import ScriptedDice
from rooms.commands import run_command
from rooms.game.asks import calls_in
from rooms.game.audience import names_in
from rooms.game.commands import is_command
from rooms.game.creatures import creatures_for
from rooms.game.lines import Line, LineKind
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.models import Room, Turn
from rooms.models.room import LANGUAGE_CODES
from rooms.store.script_status import combined
from rooms.turn.declarations import declare_variables

# These fail a turn unless it expects them.
NO_TROUBLE: dict[str, Any] = {"error": None, "warnings": []}


@dataclass(frozen=True)
class Failure:
    # 0 if the scenario could not begin.
    turn: int
    # What the scenario asks for and no room could do.
    mistakes: list[str]
    mismatches: list[Mismatch] = field(default_factory=list)
    logged: list[str] = field(default_factory=list)

    def lines(self) -> Iterator[str]:
        turn = _("Turn %(number)d") % {"number": self.turn} if self.turn else _("At the start")
        yield from (f"{turn}: {mistake}" for mistake in self.mistakes)
        for mismatch in self.mismatches:
            yield " › ".join([turn, *mismatch.place])
            yield from mismatch.both_values()
        yield from (f"log: {text}" for text in self.logged)


def notes_on_variables(project: Project, suite: Suite) -> Iterator[str]:
    in_room = ScratchRoom(project).world.declarations if suite.variables else {}
    if names := [declared.id for declared in suite.variables if in_room.get(declared.id) != declared]:
        note = _(
            "Only the test file declares %(names)s like this, so a room will lack these bounds and defaults. "
            "Use defineVariable in the script."
        )
        yield note % {"names": ", ".join(names)}


def try_scenario(project: Project, suite: Suite, scenario: Scenario) -> Failure | None:
    """Stops at the first turn that is not as expected."""
    number = 0
    with translation.override(LANGUAGE_CODES[suite.language]):
        try:
            room = ScratchRoom(project, suite.language).begin(suite, scenario)
            of_scripts = declare_rules(room.world, room.declarations())
            for number, turn in enumerate(scenario.turns, 1):
                dice = ScriptedDice(turn.dice)
                seen = take_turn(room, turn, dice, of_scripts if number == 1 else [])
                found = list(mismatches({**NO_TROUBLE, **turn.expect}, seen))
                if found or dice.mistakes:
                    return Failure(number, dice.mistakes, found, seen["logged"])
        except Refusal as refusal:
            return Failure(number, [str(refusal)])
    return None


def declare_rules(world: World, declared: Sequence[tuple[str, Declarations]]) -> list[str]:
    """Declares the scripts' variables, and gives the warnings of their declarations, which no turn repeats."""
    dropped = [
        declarations.outline.locate(script, problem.line, problem.message)
        for script, declarations in declared
        for problem in declarations.warnings
        if problem.code == "declaration_dropped"
    ]
    taken = [f"{script}: {message}" for script, message in combined(declared).warnings]
    return [*dropped, *taken, *declare_variables(world, declared)]


def take_turn(
    room: ScratchRoom, turn: ScriptedTurn, dice: ScriptedDice, warnings: Sequence[str] = ()
) -> dict[str, Any]:
    """Gives what happened, in the shapes that `expect` describes. `warnings` go before the turn's own."""
    error = send(room, turn)
    played = room.play(turn, dice)
    # A render outside a turn has no input. It loads the scripts again, and must not repeat what that says.
    answered = [pending for pending in played if pending.snapshot.text or pending.snapshot.cue]
    steps = [step for pending in answered for step in pending.trace.steps]
    steps += [step for pending in played for step in pending.render_trace.steps if step.event != LOAD]
    numbers = [pending.snapshot.number for pending in answered]
    if failed := room.room.turns.filter(number__in=numbers, status=Turn.Status.FAILED).first():
        error = failed.failure or _("The command did not work.")
    world, sheets = room.world, named if isinstance(named := turn.expect.get("sheets"), dict) else {}
    return seen_in(answered) | {
        "injected": applied(steps, "inject"),
        "refused": applied(steps, "denyTool"),
        "results": [step.result for step in steps if isinstance(step, ToolStep)],
        "logged": [step.text for step in steps if isinstance(step, LogStep)],
        "values": values_named(world, turn.expect.get("values")),
        "sheets": {name: values_named(world, names, room.character_id(name)) for name, names in sheets.items()},
        "creatures": {one["name"]: one["values"] for one in creatures_for(world, is_keeper=True)},
        "asks": [
            {"actor": ask.roller, "label": ask.label, "options": [option.label for option in ask.options().values()]}
            for _hold, ask in calls_in(world)
            if ask.is_open
        ],
        "sidebars": room.sidebars(),
        "clock": world.clock,
        "error": error,
        "warnings": list(map(room.with_path, [*warnings, *warnings_in(steps)])),
    }


def send(room: ScratchRoom, turn: ScriptedTurn) -> str | None:
    """Does what the people at the table do in this turn. Gives the refusal that they would be told."""
    actor, in_round = room.member(turn.actor), [(room.member(name), text) for name, text in turn.round.items()]
    text = f"{'.secret ' if turn.secret else ''}{turn.command or turn.player}"
    try:
        if turn.undo:
            turns.undo(room.keeper)
        elif turn.tap:
            own = (ask for _hold, ask in calls_in(room.world) if ask.roller_id == room.character_id(turn.actor))
            names = [name for ask in own for name, option in ask.options().items() if option.label == turn.tap]
            inputs.answer_ask(actor, names[0] if names else "")
        elif in_round:
            inputs.set_pace(room.keeper, Room.Pace.ROUND)
            for player, words in in_round:
                inputs.act(player, words)
            if len(in_round) < len(room.seats) - 1:
                inputs.go_on(room.keeper)
        elif turn.command or is_command(text):
            run_command(actor, text)
        else:
            inputs.set_pace(room.keeper, Room.Pace.EACH)
            inputs.act(actor, text)
    except Refusal as refusal:
        return str(refusal)
    return None


def seen_in(played: Sequence[PendingTurn]) -> dict[str, Any]:
    lines = [line for pending in played for line in (*pending.before_reply, *pending.after_reply)]
    prompts = [pending.layout.prompt for pending in played if pending.layout]
    return {
        "narrated": [text for pending in played for text in pending.narrations],
        "private": [addressed(one, text=one.text) for one in lines if one.kind in (LineKind.ASIDE, LineKind.ANSWER)],
        "handouts": [
            addressed(one, title=one.details["handout"], text=one.text) for one in lines if one.kind == LineKind.HANDOUT
        ],
        "dice": [described_roll(line) for pending in played for line in pending.dice],
        "reply": "\n\n".join(pending.reply for pending in played),
        "ui": [addressed(one, type="ui", **one.details) for one in lines if "blocks" in one.details],
        "prompt": "\n\n".join(f"{prompt.system}\n\n{prompt.latest}" for prompt in prompts) or None,
    }


def addressed(line: Line, /, **fields: Any) -> dict[str, Any]:
    return fields | {"to": None if line.audience is None else names_in(line.audience)}


def described_roll(line: Line) -> dict[str, Any]:
    details, outcome = line.details, line.details.get("outcome", {})
    return addressed(
        line,
        actor=details["actor"],
        expression=details["expr"],
        total=details["total"],
        faces=details["rolls"],
        skill=details.get("label") or details.get("reason", ""),
        target=details.get("target"),
        outcome=outcome.get("id"),
        label=outcome.get("label", ""),
        result=line.text,
    )


def applied(steps: Iterable[Step], effect: str) -> list[Any]:
    effects = [step for step in steps if isinstance(step, EffectStep) and step.name == effect]
    return [step.applied for step in effects if step.applied is not None]


def values_named(world: World, names: object, of: str | None = None) -> dict[str, Any]:
    return {name: world.read(parse_path(name), of) for name in (names if isinstance(names, dict) else ())}


def warnings_in(steps: Iterable[Step]) -> Iterator[str]:
    """A scripted call that fails is a mistake in the scenario, so it counts. A note on what players see does not."""
    for step in steps:
        if isinstance(step, WarningStep) and step.code != "visibility":
            yield str(step)
        elif isinstance(step, ToolStep) and step.outcome in ("error", "dropped"):
            yield f"{step.tool}: {step.result}"
