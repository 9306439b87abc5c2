"""Plays each situation as a real turn in a scratch room. The model answers one step, and the others are scripted."""

import asyncio
import json
import os
import sys
import time
from asyncio.subprocess import PIPE, STDOUT
from collections import Counter
from collections.abc import AsyncGenerator, Iterator
from dataclasses import asdict
from functools import partial
from typing import cast

from django.utils import translation
from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel

from cards.formats.reading import read_card
from hooks.api.trace import ModelStep
from hooks.base.errors import Refusal
from hooks.sandbox.pool import can_run_scripts
from rooms.actions import inputs, messages, rooms
from rooms.authoring.scratch_room import CardSource, Project, ScratchRoom, ScriptedKeeper
from rooms.commands.running import run_command
from rooms.exam.scoring import MEASURES, is_fault, score
from rooms.exam.situations import ExamRoom, Situation, choose_situations
from rooms.game.dice.throws import throw_dice
from rooms.keeper.conversation import room_narrator
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import TurnStep
from rooms.llm.narrator import Endpoint, Narrator, Prompt, Usage
from rooms.models import ModelProfile, Turn
from rooms.turn.runner import play_waiting

COMMAND = [sys.executable, "-u", "-X", "utf8", "-m", "django", "exam", "--child"]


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
