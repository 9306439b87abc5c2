"""Plays each situation as a real turn in a scratch room. The model answers one step, and the others are scripted."""

import asyncio
import json
import os
import sys
import time
from asyncio.subprocess import PIPE, STDOUT
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from dataclasses import asdict, dataclass
from typing import cast

from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import TypeAdapter

from cards.formats.reading import read_card
from hooks.api.trace import ModelStep
from hooks.base.errors import Refusal
from rooms.actions import inputs, messages, rooms
from rooms.authoring.scenario_runner import send
from rooms.authoring.scenarios import Scenario, ScriptedTurn, Suite
from rooms.authoring.scratch_room import CardSource, Project, ScratchRoom
from rooms.authoring.stand_ins import ScriptedKeeper
from rooms.commands import run_command
from rooms.exam.situations import MEASURES, ExamRoom, Situation, choose_situations, score
from rooms.game.dice import read_dice, throw_tree
from rooms.game.dice.roller import Roller
from rooms.keeper.conversation import room_narrator
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import TurnStep
from rooms.llm.narrator import Endpoint, Narrator, Prompt, Usage
from rooms.models import ModelProfile, Turn
from rooms.turn.runner import play_waiting

SETTINGS = "loreweaver.authoring.settings"
COMMAND = [sys.executable, "-u", "-X", "utf8", "-m", "django", "exam", "--child"]


@dataclass(frozen=True)
class Exam:
    endpoint: Endpoint
    referee: bool = True
    short: bool = False
    held_out: bool = False
    # Prints the model's answers too.
    answers: bool = False


EXAM_JSON = TypeAdapter(Exam)


def run_exam(exam: Exam) -> Iterator[str]:
    """Gives a line for each situation, and then the counts. It needs a scratch database."""
    fields = asdict(exam.endpoint)
    profile = ModelProfile.objects.create(name="Exam", chat_model=fields.pop("model"), **fields)
    chosen = choose_situations(short=exam.short, held_out=exam.held_out)
    if not exam.referee:
        # One step does every job, so a room's prompts all begin alike.
        chosen.sort(key=lambda one: one[0].split()[0])
    counts, totals, usage, seconds = Counter[str](), Counter[str](), Usage(), 0.0
    for number, (name, room, situation) in enumerate(chosen, 1):
        scratch = set_up(room, situation, profile, referee=exam.referee)
        started = time.monotonic()
        turn = play(scratch, room, situation, asked := situation.step if exam.referee else "narration")
        seconds, usage = seconds + time.monotonic() - started, usage + turn.usage
        faults = []
        for measure, count, total in score(room, situation, turn):
            counts[measure] += count
            totals[measure] += total
            if count < total if measure == "recorded" else count and measure != "right":
                faults.append(f"{MEASURES[measure]}: {count:d}/{total}")
        yield f"{number}/{len(chosen)} {name}: {'; '.join(faults) or 'ok'}"
        if exam.answers:
            answers = (step for step in turn.trace.steps if isinstance(step, ModelStep) and step.event == asked)
            yield from (f"    {step.text!r}" for step in answers)
    yield ""
    yield from (f"{label}: {counts[measure]}/{totals[measure]}" for measure, label in MEASURES.items())
    cost = _("Tokens: %(input_tokens)d in, %(output_tokens)d out. Seconds: %(seconds)d.")
    yield cost % {**asdict(usage), "seconds": seconds}


def set_up(room: ExamRoom, situation: Situation, profile: ModelProfile, *, referee: bool) -> ScratchRoom:
    """Gives a new room, in which the situation's turn is waiting."""
    turn = ScriptedTurn(round=situation.says or {next(iter(room.players)): "…"})
    scenario = Scenario(name="Exam", players=room.players, turns=[turn])
    notes = CardSource(read_card(room.notes.encode(), "notes.md"), [])
    scratch = ScratchRoom(Project(card=notes), room.locale).begin(Suite(scenarios=[scenario]), scenario)
    rooms.update_room(scratch.keeper, model_profile=profile, referee="on" if referee else "off")
    if situation.creature:
        run_command(scratch.keeper, f".npc add {situation.creature}")
    if situation.after:
        inputs.narrate(scratch.keeper, situation.after)
        asyncio.run(play_waiting(scratch.room.pk))
    if situation.narration and not referee:
        messages.leave_note(scratch.keeper, f"This happens now. Narrate it and nothing more: {situation.narration}")
    if refusal := send(scratch, turn):
        raise Refusal(refusal)
    return scratch


def play(scratch: ScratchRoom, room: ExamRoom, situation: Situation, asked: str) -> PendingTurn:
    """Refuses with the cause if the turn fails."""
    checks = [{"tool": "skill_check", "arguments": situation.fails}] if situation.fails else []
    scripted = {"ruling": json.dumps({"calls": checks}), "narration": situation.narration or "…", "record": "{}"}
    played = []

    def narrator_for(pending: PendingTurn, prompt: Prompt, step: TurnStep) -> Narrator:
        return room_narrator(pending, prompt, step) if step.name == asked else ScriptedKeeper(scripted[step.name])

    def prepare(pending: PendingTurn) -> None:
        pending.narrator_for = narrator_for
        pending.throw_dice = lambda typed: throw_tree(*read_dice(typed), Roller(land))
        played.append(pending)

    def land(faces: range) -> int:
        return faces[int(len(faces) * room.dice)]

    asyncio.run(play_waiting(scratch.room.pk, prepare))
    if failed := scratch.room.turns.filter(status=Turn.Status.FAILED).first():
        raise Refusal(failed.failure)
    return played[0]


async def exam_lines(exam: Exam) -> AsyncGenerator[str, None]:
    """Runs the exam in a process with a scratch database, and gives what it prints. It stops when its reader does."""
    locale = (translation.get_language() or "en")[:2]
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": SETTINGS, "TRPG_LOCALE": locale}
    process = await asyncio.create_subprocess_exec(*COMMAND, stdin=PIPE, stdout=PIPE, stderr=STDOUT, env=environment)
    stdin, stdout = cast(asyncio.StreamWriter, process.stdin), cast(asyncio.StreamReader, process.stdout)
    try:
        # The key is in it, and other users of the machine could read it in an argument.
        stdin.write(EXAM_JSON.dump_json(exam))
        stdin.close()
        async for line in stdout:
            yield line.decode()
        if await process.wait():
            raise Refusal(_("The exam did not finish."))
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()
