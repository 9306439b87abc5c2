"""Counts what the model did right and wrong in one situation."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext_lazy as _

from rooms.exam.situations import ExamRoom, Situation
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn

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
