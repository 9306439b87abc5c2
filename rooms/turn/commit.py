"""Ends a turn in one transaction: with all of its changes, or with none."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.db.models.functions import Now
from django.utils.translation import gettext as _

from hooks.api.trace import Trace, WarningStep
from rooms.errors import RoomGone
from rooms.game import frames
from rooms.game.lines import Line
from rooms.game.sidebar import of_scripts
from rooms.game.undo import behind_corrections, undoable
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.llm.narrator import Usage
from rooms.models import Message, Turn
from rooms.models.profile import note_reasoning
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.script_status import count_strikes, why_suspended
from rooms.store.throttle import count_tokens
from rooms.story.history import NO_TURN, lines_of
from rooms.turn.claim import Claim, participant_of, variable_identities
from rooms.turn.declarations import apply_rules
from rooms.turn.queue import end_turn, end_unfinished, tell_results
from rooms.turn.sidebars import Drawing, store_drawing
from rooms.turn.traces import mark_as_failed, store_record

Kind = Message.Kind


class ClaimLost(Exception):
    """The turn was cancelled, or given up for dead, while it was being played."""


def commit_turn(claim: Claim, pending: PendingTurn, drawing: Drawing | None = None) -> None:
    """`drawing` holds the sidebars as the turn's own worker drew them."""
    with lock_room(claim.snapshot.room_id) as change:
        turn, kept = still_running(change, claim), change.kept
        # The drawing holds only if the table, the world and the scripts are those that the turn was played with.
        is_same_table = list(map(participant_of, kept.seats)) == pending.snapshot.participants
        is_drawing_true = is_same_table and kept.world is claim.snapshot.world and kept.scripts is claim.scripts
        was, now = claim.variable_identities, variable_identities(kept)
        redeclared = {name for name in was | now if was.get(name) != now.get(name)}
        with change.editing_world(by_hand=False) as world, undoable(world) as patch:
            with behind_corrections(world, turn.corrected) as outranked:
                pending.apply_to(world, redeclared)
            if outranked:
                drop_outranked_lines(pending, world)
            # A script may have left the room meanwhile.
            world.sidebar = world.sidebar and of_scripts(world.sidebar, kept.scripts.switched_on)
        if drawing and is_drawing_true:
            store_drawing(change, drawing, claim.scripts.running)
        post_messages(change, turn, pending)
        for notice in dict.fromkeys(world.notices):
            pending.trace.warn(notice, code="visibility", event="commit")
            change.tell_keepers(notice, turn=turn)
        if turn.kind == Turn.Kind.ACTION:
            change.save(turns_in_story=change.state.turns_in_story + 1)
            told = {line.seq for line in pending.snapshot.waiting}
            change.give_to_turn([line for line in lines_of(kept.story, NO_TURN) if line.seq in told], turn)
        elif pending.snapshot.cue:
            tell_results(change, lambda hold: hold.is_for(turn.audience))
        fields = store_trace(change, claim, pending, world)
        end_turn(change, turn, status=Turn.Status.DONE, undo_patch=patch, **fields)


def drop_outranked_lines(pending: PendingTurn, world: World) -> None:
    """No line may tell of a change, and offer to take it back, where a correction has stayed in its place."""
    for call in pending.recorded:
        if any(world.read(one.path, one.of) != pending.world.read(one.path, one.of) for one in call.changes if one.of):
            call.lines = []


def still_running(change: RoomTransaction, claim: Claim) -> Turn:
    if claim.turn not in change.open_turns:
        raise ClaimLost
    return claim.turn


def post_messages(change: RoomTransaction, turn: Turn, pending: PendingTurn) -> None:
    portrait = {"portrait": change.state.portrait} if change.state.portrait else {}
    reaches_others = any(one.seat_id != turn.seat_id for line in pending.after_reply for one in line.audience or ())
    has_effect = turn.kind != Turn.Kind.COMMAND or any([reaches_others, pending.edits, pending.dice, pending.reply])
    lines = [*pending.dice, *pending.before_reply]
    if pending.reply or pending.model_reply:
        for_model = "" if pending.model_reply == pending.reply else pending.model_reply
        lines.append(Line(Kind.REPLY, pending.reply, "", turn.audience, for_model, key=frames.reply_key(turn.number)))
    for line in (*lines, *(line for call in pending.recorded for line in call.lines), *pending.after_reply):
        details = line.details | (portrait if line.kind in (Kind.ASIDE, Kind.REPLY) else {})
        body = {"text": line.text, "model_text": line.model_text, "details": details}
        kind = Kind.ANSWER if line.kind == Kind.ASIDE and not has_effect else line.kind
        change.post(kind, line.key, turn=turn, audience=line.audience, **body)


def store_trace(change: RoomTransaction, claim: Claim, pending: PendingTurn, after: World) -> dict[str, Any]:
    """With the strikes, the tokens and what was learnt of the model. Gives the fields that the turn's row keeps."""
    # Only a turn in which every script had its say clears their strikes.
    ran = {step.script for step in pending.trace.steps if step.event == "command"} | pending.offenders
    judged = [hook for hook in claim.scripts.running if claim.turn.kind == Turn.Kind.ACTION or hook.name in ran]
    if suspended := count_strikes(judged, pending.offenders):
        apply_rules(change)
    for hook in suspended:
        pending.trace.warn(why_suspended(), code="script_suspended", script=hook.name, event="commit")
        change.tell_keepers(f"{hook.name}: {why_suspended()}")
    count_tokens(change, pending.usage)
    snapshot, began = pending.snapshot, pending.began_in_reasoning
    change.save(token_factor=pending.token_factor or snapshot.token_factor)
    if snapshot.endpoint and began is not None and (began or snapshot.expects_reasoning):
        note_reasoning(snapshot.endpoint, began)
    store_record(change, claim.turn, pending, after)
    # Every seat's `render` may meet the same fault.
    drawn = {str(step): step for step in pending.render_trace.warnings if step.event == "render"}
    return asdict(pending.usage) | {"warnings": stored_warnings([*pending.trace.warnings, *drawn.values()])}


def fail_turn(claim: Claim, pending: PendingTurn, cause: str) -> None:
    mark_as_failed(pending.trace)
    if cause:
        pending.trace.warn(cause, code="turn_failed", event="model")
    with lock_room(claim.snapshot.room_id) as change:
        turn = still_running(change, claim)
        fields = store_trace(change, claim, pending, claim.snapshot.world)
        end_unfinished(change, turn, Turn.Status.FAILED, cause, **fields)


def count_lost_turn(claim: Claim, usage: Usage) -> None:
    """A turn that was cancelled has cost its tokens all the same."""
    with lock_room(claim.snapshot.room_id) as change:
        Turn.objects.filter(pk=claim.turn.pk).update(**asdict(usage))
        count_tokens(change, usage)


def fail_lapsed_turns() -> None:
    lapsed = Turn.objects.filter(status=Turn.Status.RUNNING, lease_until__lt=Now())
    for room_id in list(lapsed.values_list("room_id", flat=True)):
        with suppress(RoomGone), lock_room(room_id) as change, change.in_room_language():
            for turn in lapsed.filter(room_id=room_id):
                cause = _("The server stopped while it was playing this turn.")
                trace = Trace(f"room={room_id} turn={turn.number}")
                trace.warn(cause, code="turn_failed", event="model")
                end_unfinished(change, turn, Turn.Status.FAILED, cause, warnings=stored_warnings(trace.warnings))


def stored_warnings(warnings: list[WarningStep]) -> list[dict[str, Any]]:
    return [{"script": step.script, "event": step.event} | step.detail for step in warnings]
