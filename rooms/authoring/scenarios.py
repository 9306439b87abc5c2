"""Reads an author's test file, which docs/hooks.md describes, and plays its scenarios in a scratch room."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, Self

from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue, ValidationError, model_validator

from cards.values.declarations import Declaration
from cards.values.literals import parse_data
from hooks.api.declarations import Declarations
from hooks.api.effects import LOAD
from hooks.api.trace import EffectStep, LogStep, Step, ToolStep, WarningStep
from hooks.base.errors import Refusal
from hooks.base.faults import fault_message, fault_path
from hooks.base.paths import Write, parse_path
from rooms.actions import asks, inputs, rounds, turns, variables
from rooms.authoring.scratch_room import KEEPER, Move, Players, Project, ScratchRoom, ScriptedKeeper
from rooms.authoring.scripted_dice import ScriptedDice
from rooms.commands.running import run_command
from rooms.game.asks import calls_in
from rooms.game.audience import names_in
from rooms.game.commands import is_command
from rooms.game.creatures import creatures_for
from rooms.game.lines import Line, LineKind
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import RECORD, RULING, TurnStep
from rooms.keeper.rehearsal import as_answer
from rooms.llm.narrator import Prompt
from rooms.models import Room, Turn
from rooms.models.room import LANGUAGE_CODES
from rooms.store.members import editing_as_keeper
from rooms.store.script_status import combined
from rooms.turn.declarations import declare_variables

Aspect = Literal[
    "injected",
    "refused",
    "results",
    "narrated",
    "private",
    "handouts",
    "dice",
    "reply",
    "ui",
    "values",
    "sheets",
    "creatures",
    "asks",
    "sidebars",
    "clock",
    "logged",
    "prompt",
    "error",
    "warnings",
]
# The keys that search a text or a list, and whether the search must succeed.
SEARCHES = {"contains": True, "lacks": False}
# The keys that make a turn something other than a player's action, and those that go with each.
ALLOWED_BESIDE = {
    "undo": {"expect"},
    "command": {"actor", "secret", "dice", "expect"},
    "tap": {"actor", "ruling", "keeper", "record", "dice", "expect"},
    "round": {"ruling", "keeper", "record", "dice", "expect"},
}
# These fail a turn unless it expects them.
DEFAULT_EXPECTATIONS: dict[str, Any] = {"error": None, "warnings": []}


class StrictModel(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    pass


class ScriptedTurn(StrictModel):
    player: str = "I wait."
    # By name, what each player does.
    round: dict[str, str] = {}
    command: str = ""
    # The label of an option of one of the actor's asks.
    tap: str = ""
    undo: bool = False
    actor: str = ""
    secret: bool = False
    keeper: list[Move] | str = "Nothing stirs."
    # Either of these has the turn played with the referee.
    ruling: list[Move] | None = None
    record: list[Move] | None = None
    # For each throw in order, its total or what each of its dice shows.
    dice: list[int | list[int]] = []
    expect: dict[Aspect, JsonValue] = {}

    @model_validator(mode="after")
    def require_one_kind(self) -> Self:
        for kind, allowed in ALLOWED_BESIDE.items():
            if getattr(self, kind) and (others := self.model_fields_set - allowed - {kind}):
                raise ValueError(_("“%(one)s” cannot go with “%(other)s”.") % {"one": kind, "other": min(others)})
        return self

    def narrator_for(self, pending: PendingTurn, prompt: Prompt, step: TurnStep) -> ScriptedKeeper:
        """A ruling's text is its direction. A record's text is its quote, which is otherwise the whole narration."""
        narrator, ruling, record = (ScriptedKeeper(moves or []) for moves in (self.keeper, self.ruling, self.record))
        if step.name == RULING:
            calls = ruling.calls if len(pending.layouts) == 1 else ()
            return ScriptedKeeper(as_answer(calls, direction=ruling.narration))
        if step.name == RECORD:
            return ScriptedKeeper(as_answer(record.calls, quote=record.narration or narrator.narration))
        return narrator


class Scenario(StrictModel):
    name: str
    players: Players = {}
    values: dict[str, JsonValue] = {}
    clock: str = ""
    seed: int = Field(default=0, ge=0, lt=2**32)
    turns: list[ScriptedTurn] = Field(min_length=1)


class Suite(StrictModel):
    # A card or a module's notes, as a path from the test file's folder.
    card: str = ""
    # Other skills to enable first, each by its id or its path.
    skills: list[str] = []
    language: Literal["en", "zh"] = "en"
    variables: list[Declaration] = []
    players: Players = {}
    scenarios: list[Scenario] = Field(min_length=1)

    def players_in(self, scenario: Scenario) -> Players:
        """Where the file names none, they are Ada and whoever acts."""
        actors = ["Ada", *(name for turn in scenario.turns for name in (turn.actor, *turn.round))]
        return scenario.players or self.players or {name: None for name in actors if name not in ("", KEEPER)}


def read_suite(text: str) -> Suite:
    if not isinstance(data := parse_data(text), dict):
        raise Refusal(_("A test file must hold “scenarios:”, and a list of them."))
    try:
        return Suite.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        # People count from 1.
        place = " › ".join(str(part + 1) if isinstance(part, int) else part for part in fault_path(fault))
        raise Refusal(f"{place}: {fault_message(fault)}") from None


def mismatches(expected: Any, actual: Any, place: str = "") -> Iterator[str]:
    """Gives the lines of a report. An object need only have the expected fields. A list must match item for item."""
    match expected, actual:
        case dict(), str() | list() if expected and expected.keys() <= SEARCHES.keys():
            if any(is_found(part, actual) is not SEARCHES[search] for search, part in expected.items()):
                yield from both_values(place, expected, actual)
        case dict(), dict() if expected:
            for name, field in expected.items():
                yield from mismatches(field, actual.get(name), f"{place} › {name}")
        case list(), list() if len(expected) == len(actual):
            for number, pair in enumerate(zip(expected, actual, strict=True), 1):
                yield from mismatches(*pair, f"{place} › {number}")
        # To Python, true is 1.
        case _ if expected != actual or isinstance(expected, bool) != isinstance(actual, bool):
            yield from both_values(place, expected, actual)


def is_found(part: Any, whole: str | list[Any]) -> bool:
    if isinstance(whole, str):
        return str(part) in whole
    return any(not list(mismatches(part, item)) for item in whole)


def both_values(place: str, expected: Any, actual: Any) -> Iterator[str]:
    yield place
    for label, value in ((_("expected:"), expected), (_("but got: "), actual)):
        if isinstance(value, list) and value:
            yield f"  {label}".rstrip()
            yield from (f"    - {json.dumps(item, ensure_ascii=False)}" for item in value)
        else:
            yield f"  {label} {json.dumps(value, ensure_ascii=False)}"


def notes_on_variables(project: Project, suite: Suite) -> Iterator[str]:
    in_room = ScratchRoom(project).world.declarations if suite.variables else {}
    if names := [declared.id for declared in suite.variables if in_room.get(declared.id) != declared]:
        note = _(
            "Only the test file declares %(names)s like this, so a room will lack these bounds and defaults. "
            "Use defineVariable in the script."
        )
        yield note % {"names": ", ".join(names)}


def try_scenario(project: Project, suite: Suite, scenario: Scenario) -> list[str]:
    """Gives the lines of a report on the first turn that is not as expected, or none if the scenario passes."""
    place, language = _("At the start"), LANGUAGE_CODES[suite.language]
    try:
        with translation.override(language):
            room = set_up(project, suite, scenario)
            load_warnings = declare_rules(room.world, room.declarations())
        for number, turn in enumerate(scenario.turns, 1):
            place, dice = _("Turn %(number)d") % {"number": number}, ScriptedDice(turn.dice)
            with translation.override(language):
                seen = take_turn(room, turn, dice, scenario.seed, load_warnings if number == 1 else [])
            faults = [f"{place}: {mistake}" for mistake in dice.mistakes]
            faults += mismatches({**DEFAULT_EXPECTATIONS, **turn.expect}, seen, place)
            if faults:
                return faults + [f"log: {text}" for text in seen["logged"]]
    except Refusal as refusal:
        return [f"{place}: {refusal}"]
    return []


def set_up(project: Project, suite: Suite, scenario: Scenario) -> ScratchRoom:
    room = ScratchRoom(project, suite.language)
    with editing_as_keeper(room.keeper) as world:
        for declaration in suite.variables:
            # As if it came before the scripts, so that their defaults do not stay.
            if declaration.id in world.declared_by:
                world.forget(declaration.id)
            world.declare(declaration)
    room.seat_everyone(suite.players_in(scenario))
    with editing_as_keeper(room.keeper) as world:
        for name, value in scenario.values.items():
            if world.declared(path := parse_path(name), room.character_id(KEEPER)) and not world.has(path):
                raise Refusal(_("Each character has a “%(name)s” of its own. Set it under “players:”."), name=name)
            world.write(Write("set", path, value))
    if scenario.clock:
        variables.set_clock(room.keeper, scenario.clock)
    return room


def declare_rules(world: World, declared: Sequence[tuple[str, Declarations]]) -> list[str]:
    """Declares the scripts' variables, and gives the warnings of what did not load or was not declared."""
    dropped = [
        declarations.outline.locate(script, problem.line, problem.message)
        for script, declarations in declared
        for problem in declarations.warnings
        if problem.fatal or problem.code == "declaration_dropped"
    ]
    taken = [f"{script}: {message}" for script, message in combined(declared).warnings]
    return [*dropped, *taken, *declare_variables(world, declared)]


def take_turn(
    room: ScratchRoom, turn: ScriptedTurn, dice: ScriptedDice, seed: int = 0, warnings: Sequence[str] = ()
) -> dict[str, Any]:
    """Gives what happened, in the shapes that `expect` describes. `warnings` go before the turn's own."""
    error = send(room, turn)
    is_refereed = turn.ruling is not None or turn.record is not None
    played = room.play(turn.narrator_for, dice.throw, referee=is_refereed, seed=seed)
    # A render outside a turn has no input. It loads the scripts again, and must not repeat what that says.
    answered = [pending for pending in played if pending.snapshot.text or pending.snapshot.cue]
    steps = [step for pending in answered for step in pending.trace.steps]
    steps += [step for pending in played for step in pending.render_trace.steps if step.event != LOAD]
    numbers = [pending.snapshot.number for pending in answered]
    if failed := room.room.turns.filter(number__in=numbers, status=Turn.Status.FAILED).first():
        error = failed.failure or _("The command did not work.")
    world, named = room.world, turn.expect.get("sheets")
    sheets = named if isinstance(named, dict) else {}
    not_repeated = [warning for warning in warnings if warning not in warnings_in(steps)]
    return output_of(answered) | {
        "injected": applied_effects(steps, "inject"),
        "refused": applied_effects(steps, "denyTool"),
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
        "warnings": list(map(room.with_path, [*not_repeated, *warnings_in(steps)])),
    }


def send(room: ScratchRoom, turn: ScriptedTurn) -> str | None:
    """Does what the people at the table do in this turn. Gives the refusal that they would be told."""
    actor = room.member(turn.actor)
    text = f"{'.secret ' if turn.secret else ''}{turn.command or turn.player}"
    try:
        if turn.undo:
            turns.undo(room.keeper)
        elif turn.tap:
            own = (ask for _hold, ask in calls_in(room.world) if ask.roller_id == room.character_id(turn.actor))
            names = [name for ask in own for name, option in ask.options().items() if option.label == turn.tap]
            asks.answer_ask(actor, names[0] if names else "")
        elif turn.round:
            room.act_in_round(turn.round)
        elif turn.command or is_command(text):
            run_command(actor, text)
        else:
            rounds.set_pace(room.keeper, Room.Pace.EACH)
            inputs.act(actor, text)
    except Refusal as refusal:
        return str(refusal)
    return None


def output_of(played: Sequence[PendingTurn]) -> dict[str, Any]:
    lines = [line for pending in played for line in (*pending.before_reply, *pending.after_reply)]
    handouts = [line for line in lines if line.kind == LineKind.HANDOUT]
    prompts = [pending.layout.prompt for pending in played if pending.layout]
    return {
        "narrated": [text for pending in played for text in pending.narrations],
        "private": [with_readers(one, text=one.text) for one in lines if one.kind in (LineKind.ASIDE, LineKind.ANSWER)],
        "handouts": [with_readers(one, title=one.details["handout"], text=one.text) for one in handouts],
        "dice": [described_roll(line) for pending in played for line in pending.dice],
        "reply": "\n\n".join(pending.reply for pending in played),
        "ui": [with_readers(one, type="ui", **one.details) for one in lines if "blocks" in one.details],
        "prompt": "\n\n".join(f"{prompt.system}\n\n{prompt.latest}" for prompt in prompts) or None,
    }


def with_readers(line: Line, /, **fields: Any) -> dict[str, Any]:
    return fields | {"to": None if line.audience is None else names_in(line.audience)}


def described_roll(line: Line) -> dict[str, Any]:
    details, outcome = line.details, line.details.get("outcome", {})
    return with_readers(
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


def applied_effects(steps: Iterable[Step], effect: str) -> list[Any]:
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
