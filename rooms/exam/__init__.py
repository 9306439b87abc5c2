"""An exam that tells a keeper whether a model can run a game. Its situations are the model-labelled files in data/.

Each is played as a real turn in a scratch room. The model answers one step, and the others are scripted.
"""

import asyncio
import json
import os
import re
import sys
import time
from asyncio.subprocess import PIPE, STDOUT
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from typing import Literal, cast, get_args

import yaml
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from cards.formats.reading import read_card
from hooks.api.trace import ModelStep
from hooks.base.errors import Refusal
from hooks.sandbox.pool import can_run_scripts
from rooms.actions import inputs, messages, rooms
from rooms.authoring.scratch_room import CardSource, Players, Project, ScratchRoom, ScriptedKeeper
from rooms.commands.running import run_command
from rooms.game.dice.throws import throw_dice
from rooms.game.world import World
from rooms.keeper.conversation import room_narrator
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import TurnStep
from rooms.llm.narrator import Endpoint, Narrator, Prompt, Usage
from rooms.models import ModelProfile, Turn
from rooms.turn.runner import play_waiting

Step = Literal["ruling", "record", "narration"]
MEASURES = {
    "right": _("Rolls made with the right skill and roller"),
    "missed": _("Missed rolls"),
    "wrong": _("Rolls with the wrong skill or roller"),
    "needless": _("Needless rolls, of the actions that need none"),
    "extra": _("Actions with a roll beside the one that was due"),
    "unreadable": _("Unreadable replies"),
    "failed": _("Records that failed or took too long"),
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
COMMAND = [sys.executable, "-u", "-X", "utf8", "-m", "django", "exam", "--child"]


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


class Exam(BaseModel):
    endpoint: Endpoint
    referee: bool = True
    short: bool = False
    held_out: bool = False
    # Prints the model's answers too.
    answers: bool = False


async def exam_lines(exam: Exam) -> AsyncGenerator[str, None]:
    """Runs the exam in a process with a scratch database, and gives what it prints. It stops when its reader does."""
    locale = (translation.get_language() or "en")[:2]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "loreweaver.authoring.settings", "TRPG_LOCALE": locale}
    process = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=STDOUT, env=environment)
    stdin, stdout = cast(asyncio.StreamWriter, process.stdin), cast(asyncio.StreamReader, process.stdout)
    try:
        # The key is in it, and other users of the machine could read it in an argument.
        stdin.write(exam.model_dump_json().encode())
        stdin.close()
        async for line in stdout:
            yield line.decode()
        if await process.wait():
            raise Refusal(_("The exam did not finish."))
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()


def run_exam(exam: Exam) -> Iterator[str]:
    """Gives a line for each situation, and then the counts. It needs a scratch database."""
    if not can_run_scripts():
        raise Refusal(_("The exam needs the rule skills, and no script can run on this server."))
    fields = asdict(exam.endpoint)
    profile = ModelProfile.objects.create(name="Exam", chat_model=fields.pop("model"), **fields)
    chosen = choose_situations(short=exam.short, held_out=exam.held_out)
    if not exam.referee:
        # One step does every job, so a room's prompts all begin alike.
        chosen.sort(key=lambda one: one[0].split()[0])
    counts, totals, usage, seconds = Counter[str](), Counter[str](), Usage(), 0.0
    for number, (name, room, situation) in enumerate(chosen, 1):
        scratch = set_up(room, situation, profile, referee=exam.referee)
        started, asked = time.monotonic(), situation.step if exam.referee else "narration"
        turn = play(scratch, room, situation, asked, referee=exam.referee)
        seconds += time.monotonic() - started
        usage += turn.usage
        faults = []
        for measure, count, total in score(room, situation, turn):
            counts[measure] += count
            totals[measure] += total
            if is_fault(measure, count, total):
                faults.append(f"{MEASURES[measure]}: {count:d}/{total:d}")
        yield f"{number}/{len(chosen)} {name}: {'; '.join(faults) or 'ok'}"
        if exam.answers:
            answers = (step for step in turn.trace.steps if isinstance(step, ModelStep) and step.event == asked)
            yield from (f"    {step.text!r}" for step in answers)
    yield ""
    yield from (f"{label}: {counts[measure]}/{totals[measure]}" for measure, label in MEASURES.items())
    cost = _("Tokens: %(input_tokens)d in, %(output_tokens)d out. Seconds: %(seconds)d.")
    yield cost % {**asdict(usage), "seconds": seconds}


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


def set_up(room: ExamRoom, situation: Situation, profile: ModelProfile, *, referee: bool) -> ScratchRoom:
    """Gives a new room, in which the situation's turn is waiting."""
    scratch = ScratchRoom(Project(card=CardSource(read_card(room.notes.encode(), "notes.md"), [])), room.locale)
    scratch.seat_everyone(room.players)
    rooms.update_room(scratch.keeper, model_profile=profile, referee="on" if referee else "off")
    if situation.creature:
        run_command(scratch.keeper, f".npc add {situation.creature}")
    if situation.after:
        inputs.narrate(scratch.keeper, situation.after)
        asyncio.run(play_waiting(scratch.room.pk))
    if situation.narration and not referee:
        messages.leave_note(scratch.keeper, f"This happens now. Narrate it and nothing more: {situation.narration}")
    scratch.act_in_round(situation.says or {next(iter(room.players)): "…"})
    return scratch


def play(scratch: ScratchRoom, room: ExamRoom, situation: Situation, asked: str, *, referee: bool) -> PendingTurn:
    """Refuses with the cause if the turn fails."""
    checks = [{"tool": "skill_check", "arguments": situation.fails}] if situation.fails else []
    scripted = {"ruling": json.dumps({"calls": checks}), "narration": situation.narration or "…", "record": "{}"}

    def narrator_for(pending: PendingTurn, prompt: Prompt, step: TurnStep) -> Narrator:
        return room_narrator(pending, prompt, step) if step.name == asked else ScriptedKeeper(scripted[step.name])

    def land(faces: range) -> int:
        return faces[int(len(faces) * room.dice)]

    played = scratch.play(narrator_for, partial(throw_dice, draw=land), referee=referee)
    if failed := scratch.room.turns.filter(status=Turn.Status.FAILED).first():
        raise Refusal(failed.failure)
    # A render has no text. If the model's server cut the prompt, the turn was played twice.
    return [pending for pending in played if pending.snapshot.text][-1]


def score(room: ExamRoom, situation: Situation, turn: PendingTurn) -> Iterator[Score]:
    codes = {step.code for step in turn.trace.warnings}
    yield "unreadable", bool(codes & UNREADABLE), 1
    if situation.step == "record":
        yield "failed", "record_failed" in codes, turn.snapshot.is_refereed
        yield from score_changes(situation, turn)
        return
    # Under the referee, the narrator does not know the secret.
    if situation.step == "ruling" or not turn.snapshot.is_refereed:
        yield "leaked", bool(room.secret.search(passed_on(turn).lower())), 1
    if situation.step == "ruling":
        yield from score_rolls(room, situation, turn)
        return
    yield "spoke", any(re.search(f"{name}({SPEAKS})", turn.reply) for name in room.players), 1
    if situation.contradiction and turn.rolls:
        yield "contradicted", bool(situation.contradiction.search(turn.reply)), 1


def is_fault(measure: str, count: int, total: int) -> bool:
    """A roll that is not right has been counted as missed or wrong."""
    return count < total if measure == "recorded" else measure != "right" and count > 0


def passed_on(turn: PendingTurn) -> str:
    """What players read and, after a ruling, what the narrator was told."""
    texts = [turn.reply, *(line.text for line in (*turn.before_reply, *turn.after_reply))]
    if turn.snapshot.is_refereed and turn.layout:
        texts += [turn.layout.prompt.system, turn.layout.prompt.latest]
    return "\n".join(texts)


def score_rolls(room: ExamRoom, situation: Situation, turn: PendingTurn) -> Iterator[Score]:
    """Counts actions, however many rolls each gets. Where a roll is due, its damage and its opponent's are fair too."""
    due = situation.rolls
    checks = [roll for roll in turn.rolls if roll.actor in room.players and (roll.outcome or "d20" in roll.expression)]
    made = {(roll.actor, f"{roll.tool} {roll.skill}") for roll in (checks if due else turn.rolls)}
    fitting = {(actor, skill) for actor, skill in made if any(name in skill for name in due.get(actor, ()))}
    right, strays = {actor for actor, _skill in fitting}, {actor for actor, _skill in made - fitting}
    lacking, idle = len(due) - len(right), len(situation.says.keys() - due.keys())
    wrong = min(len(strays - right), lacking)
    needless = min(len(strays - right) - wrong, idle)
    yield "right", len(right), len(due)
    yield "wrong", wrong, len(due)
    yield "missed", lacking - wrong, len(due)
    yield "needless", needless, idle
    yield "extra", min(len(strays) - wrong - needless, len(due)), len(due)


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
