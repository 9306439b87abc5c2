"""What the exam asks: the model-labelled files in data/."""

import re
from importlib.resources import files
from typing import Literal, get_args

import yaml
from pydantic import BaseModel

from rooms.authoring.scratch_room import Players

Step = Literal["ruling", "record", "narration"]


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
    by_file = {path.name: ExamRoom.model_validate(yaml.safe_load(path.read_bytes())) for path in paths}
    chosen = [
        (f"{name.removesuffix('.yaml')} {number}", room, situation)
        for step in get_args(Step)
        for name, room in by_file.items()
        for number, situation in enumerate(room.situations, 1)
        if situation.step == step and (situation.held_out or not held_out)
    ]
    return chosen[::5] if short else chosen
