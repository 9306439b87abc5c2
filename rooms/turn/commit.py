"""Ends a turn in one transaction: with all of its changes, or with none."""

from dataclasses import asdict
from typing import Any

from django.db.models.functions import Now
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from cards.declarations import Declaration
from hooks.errors import Refusal
from hooks.trace import Trace
from hooks.writes import Write
from rooms import frames
from rooms.changes import Change, changing
from rooms.models import Event, Fact, HookScript, Turn
from rooms.models.content import STRIKES_TO_SUSPEND
from rooms.standing import why_suspended
from rooms.turn.claim import Claim
from rooms.turn.ledger import Ledger, warn_of_write
from rooms.turn.records import store_record
from rooms.variables.store import editing_world, undoable
from rooms.variables.world import World


class ClaimLost(Exception):
    """The turn was cancelled, or given up for dead, while it was being played."""


def commit_turn(claim: Claim, ledger: Ledger) -> bool:
    """Says whether another turn is waiting."""
    number = claim.snapshot.number
    with changing(claim.snapshot.room_id) as change:
        with editing_world(change) as world, undoable(world) as patch:
            replay_edits(ledger, world)
        count_strikes(change, claim, ledger)
        close(change, claim, ledger, world, status=Turn.Status.DONE, reply=ledger.reply, undo_patch=patch)
        Fact.objects.bulk_create(Fact(room=change.room, text=text, turn_number=number) for text in ledger.facts)
        change.state.turns_in_story += 1
        change.save("turns_in_story")
        for frame in ledger.dice:
            change.announce(frame, Event.Kind.STORY, number)
        line = frames.keeper_line(frames.reply_id(number), ledger.reply) | frames.portrait(change.state.portrait)
        change.announce(line, Event.Kind.STORY if ledger.reply else Event.Kind.PASSING, number)
        for emission in ledger.ui:
            change.announce(emission.frame(), turn=number)
        change.announce(frames.idle(), turn=number)
    return change.state.last_turn > number


def replay_edits(ledger: Ledger, world: World) -> None:
    """The edits meet the rows as they are now, so what a keeper changed during the turn survives."""
    for edit in ledger.edits:
        if isinstance(edit, Declaration) and edit.id in world.declarations:
            continue
        try:
            world.apply(edit)
        except Refusal as refusal:
            if isinstance(edit, Write):
                warn_of_write(ledger.trace, edit, refusal)
            else:
                ledger.trace.warn(str(refusal), event="commit")
    world.lore_timers, world.chat_variables = ledger.world.lore_timers, ledger.world.chat_variables


def fail_turn(claim: Claim, ledger: Ledger, cause: str) -> bool:
    """Says whether another turn is waiting."""
    ledger.trace.warn(cause, event="model")
    with changing(claim.snapshot.room_id) as change:
        count_strikes(change, claim, ledger)
        close(change, claim, ledger, claim.snapshot.world, status=Turn.Status.FAILED, failure=cause)
        announce_failure(change, claim.snapshot.number, cause)
    return change.state.last_turn > claim.snapshot.number


def fail_lapsed_turns() -> None:
    lapsed = Turn.objects.filter(status=Turn.Status.RUNNING, lease_until__lt=Now())
    for turn_id, room_id, number in list(lapsed.values_list("pk", "room_id", "number")):
        with changing(room_id) as change, translation.override(change.room.language):
            cause = _("The server stopped while it was playing this turn.")
            trace = Trace(f"room={room_id} turn={number}")
            trace.warn(cause, event="model")
            ending = {"status": Turn.Status.FAILED, "failure": cause, "warnings": warnings_of(trace)}
            if lapsed.filter(pk=turn_id).update(finished_at=timezone.now(), **ending):
                announce_failure(change, number, cause)


def announce_failure(change: Change, number: int, cause: str) -> None:
    notice = _(
        "The Keeper could not finish this turn, and nothing has changed. A keeper can play it again with .retry."
    )
    announce_end(change, number, notice, cause)


def announce_end(change: Change, number: int, notice: str, cause: str = "") -> None:
    """Discards the turn's draft. Only keepers learn the cause."""
    change.announce(frames.keeper_line(frames.reply_id(number), ""), turn=number)
    change.announce(frames.system("warn", notice), turn=number)
    if cause:
        change.announce(frames.system("warn", cause), turn=number, keepers_only=True)
    change.announce(frames.idle(), turn=number)
    change.refresh()


def close(change: Change, claim: Claim, ledger: Ledger, after: World, **fields: Any) -> None:
    fields |= asdict(ledger.usage) | {"warnings": warnings_of(ledger.trace), "finished_at": timezone.now()}
    if not Turn.objects.filter(pk=claim.turn_id, status=Turn.Status.RUNNING).update(**fields):
        raise ClaimLost
    store_record(claim.turn_id, ledger, after)


def warnings_of(trace: Trace) -> list[dict[str, Any]]:
    return [{"script": step.script, "event": step.event} | step.detail for step in trace.warnings]


def count_strikes(change: Change, claim: Claim, ledger: Ledger) -> None:
    for hook in claim.hooks:
        strikes = hook.current_strikes + 1 if hook.name in ledger.offenders else 0
        if not (strikes or hook.strikes):
            continue
        # If the row has changed, the keeper has given the script a fresh start during the turn.
        unchanged = HookScript.objects.filter(pk=hook.pk, strikes=hook.strikes)
        if unchanged.update(strikes=strikes, struck_digest=hook.digest) and strikes >= STRIKES_TO_SUSPEND:
            ledger.trace.warn(why_suspended(), script=hook.name, event="commit")
            change.announce(frames.system("warn", f"{hook.name}: {why_suspended()}"), keepers_only=True)
