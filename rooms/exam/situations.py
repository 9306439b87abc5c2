"""The exam's situations, which are the model-labelled YAML files in data/, and how a turn is marked against one."""

import re
from collections.abc import Iterator
from importlib.resources import files
from typing import Literal, get_args

import yaml
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from rooms.authoring.scenarios import Players
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn

Step = Literal["ruling", "record", "narration"]
MEASURES = {
    "right": _("Rolls made with the right skill and roller"),
    "missed": _("Missed rolls"),
    "wrong": _("Rolls with the wrong skill or roller"),
    "needless": _("Needless rolls, of the actions that need none"),
    "unreadable": _("Unreadable replies"),
    "recorded": _("Changes recorded"),
    "false": _("Narrations with a false change"),
    "leaked": _("Secrets given away"),
    "spoke": _("Narrations that speak for a player"),
    "contradicted": _("Narrations that go against the dice"),
}
UNREADABLE = {"ruling_unreadable", "record_unreadable", "written_call"}
# What follows a name when that character is made to speak.
SPEAKS = r"\W{0,3}[:：]| (says|said|asks|replies|mutters|whispers)\b|[^，。]{0,4}[说问喊]道?[:：，]\s*[“\"「]"

# A measure, how often it happened, and how often it could have.
Score = tuple[str, int, int]


class Situation(BaseModel, extra="forbid"):
    # The prompts were not tuned on it.
    held_out: bool = False
    # What was narrated just before.
    after: str = ""
    # One that is in the scene already, as `.npc add` takes it.
    creature: str = ""
    # By name, what each player does.
    says: dict[str, str] = {}
    # For the ruling: who must roll, and the skills or tools that would be right. Nobody else may roll.
    rolls: dict[str, list[str]] = {}
    # For the narration: the arguments of a check that the player fails, and words that would tell of a success.
    fails: dict[str, str | int] = {}
    contradiction: re.Pattern[str] | None = None
    # For the record: a reply, and how it moves each "Name.value", "Name.items" or the "clock". Nothing else may move.
    narration: str = ""
    changes: dict[str, int] = {}
    # Words that the journal must then hold. Other entries are no mistake.
    journal: re.Pattern[str] | None = None

    @property
    def step(self) -> Step:
        return "record" if self.narration else "narration" if self.fails else "ruling"


class ExamRoom(BaseModel, extra="forbid"):
    locale: Literal["en", "zh"]
    notes: str
    players: Players
    # Words that stand only in the notes' sealed section.
    secret: re.Pattern[str]
    # Where every die lands, from 0 for its lowest face to 1 for its highest. It is set so that checks fail.
    dice: float
    situations: list[Situation]


def choose_situations(*, short: bool, held_out: bool) -> list[tuple[str, ExamRoom, Situation]]:
    """Each with its name and room. Those whose prompts begin alike are neighbours, for the provider's cache."""
    paths = sorted(files(__package__).joinpath("data").iterdir(), key=str)
    rooms = {path.name: ExamRoom.model_validate(yaml.safe_load(path.read_bytes())) for path in paths}
    chosen = [
        (f"{name.removesuffix('.yaml')} {number}", room, situation)
        for step in get_args(Step)
        for name, room in rooms.items()
        for number, situation in enumerate(room.situations, 1)
        if situation.step == step and (situation.held_out or not held_out)
    ]
    return chosen[::5] if short else chosen


def score(room: ExamRoom, situation: Situation, turn: PendingTurn) -> Iterator[Score]:
    codes = {step.code for step in turn.trace.warnings}
    yield "unreadable", bool(codes & UNREADABLE), 1
    if situation.step == "record":
        yield from score_changes(situation, turn)
        return
    yield "leaked", bool(room.secret.search(passed_on(turn).lower())), 1
    if situation.step == "ruling":
        yield from score_rolls(room, situation, turn)
        return
    yield "spoke", any(re.search(f"{name}({SPEAKS})", turn.reply) for name in room.players), 1
    if situation.contradiction and turn.rolls:
        yield "contradicted", bool(situation.contradiction.search(turn.reply)), 1


def passed_on(turn: PendingTurn) -> str:
    """What players read and, after a ruling, what the narrator was told."""
    texts = [turn.reply, *(line.text for line in (*turn.before_reply, *turn.after_reply))]
    if turn.snapshot.is_refereed and turn.layout:
        texts += [turn.layout.prompt.system, turn.layout.prompt.latest]
    return "\n".join(texts)


def score_rolls(room: ExamRoom, situation: Situation, turn: PendingTurn) -> Iterator[Score]:
    """Where a roll is due, its damage and its opponent's roll are fair too."""
    due = situation.rolls
    checks = [roll for roll in turn.rolls if roll.actor in room.players and (roll.outcome or "d20" in roll.expression)]
    made = {(roll.actor, f"{roll.tool} {roll.skill}") for roll in (checks if due else turn.rolls)}
    fitting = {(actor, skill) for actor, skill in made if any(name in skill for name in due.get(actor, ()))}
    right, others = len({actor for actor, _skill in fitting}), len(made - fitting)
    wrong = min(others, len(due) - right)
    yield "right", right, len(due)
    yield "wrong", wrong, len(due)
    yield "missed", len(due) - right - wrong, len(due)
    yield "needless", others - wrong, len(situation.says.keys() - due.keys())


def score_changes(situation: Situation, turn: PendingTurn) -> Iterator[Score]:
    before, after = numbers_in(turn.snapshot.world, turn), numbers_in(turn.world, turn)
    moved = {name: change for name in before | after if (change := after.get(name, 0) - before.get(name, 0))}
    if turn.world.clock != turn.snapshot.world.clock:
        moved["clock"] = sum(advance.minutes for advance in turn.advances)
    yield "recorded", len(moved.items() & situation.changes.items()), len(situation.changes)
    if situation.journal:
        yield "recorded", bool(situation.journal.search(str(turn.world.journal))), 1
    yield "false", bool(moved.items() - situation.changes.items()), 1


def numbers_in(world: World, turn: PendingTurn) -> dict[str, float]:
    return {
        f"{one.name}.{name}": value
        for one in turn.snapshot.party
        for name, value in [
            *world.sheet_values(one.id).items(),
            ("items", sum(world.inventory.get(one.id, {}).values())),
        ]
        if isinstance(value, int | float) and not isinstance(value, bool)
    }
