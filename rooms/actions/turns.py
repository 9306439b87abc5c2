"""Taking back turns or one recorded change, playing a turn again, and stopping one.

`turn` is the number of the turn that was on screen, if there was one. An action refuses if it would act on another.
"""

from typing import Any

from django.utils.translation import gettext as _

from cards.replies.reply import read_reply
from cards.values.numbers import is_number
from hooks.base.errors import Refusal, Stale, require_unchanged
from hooks.base.json_data import clean_value
from hooks.base.paths import Write
from rooms.actions import Answer
from rooms.actions.inputs import require_place_in_queue
from rooms.actions.messages import forget_summaries, moved_on
from rooms.actions.modules import follow_chapter
from rooms.game.audience import can_see
from rooms.game.patches import same
from rooms.game.sidebar import of_scripts
from rooms.game.undo import take_back
from rooms.game.world import World
from rooms.models import Message, Seat, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.members import Member, lock_as_keeper, lock_as_member
from rooms.store.table import latest_turns, turn_to_retry
from rooms.store.throttle import require_budget
from rooms.turn import queue

Kind = Message.Kind
MAX_LINES_SEARCHED = 200


def undo(keeper: Member, count: int | None = None, turn: int | None = None) -> Answer:
    """Takes back the latest turn, or so many, failed ones included, with all that they changed."""
    count = 1 if count is None else count
    with lock_as_keeper(keeper) as change:
        latest = latest_turns(change.room.pk, count + 1 if count > 0 else change.state.last_turn)
        require_as_seen(turn, latest)
        require_no_open_turn(change)
        available = len(latest)
        if not 1 <= count <= available:
            refusal = _("You can take back from 1 to %(count)d turns.") % {"count": available}
            raise Refusal(refusal if available else _("There is no turn to take back."))
        is_cued = latest[count - 1].messages.filter(kind=Kind.CUE).exists()
        if is_cued and count < available and latest[count].messages.filter(kind=Kind.PICK).exists():
            # The AI Keeper went on by itself. The answer that let it goes too, so that the ask is open again.
            count += 1
        first = latest[count - 1].number
        turns = change.room.turns.filter(status__in=Turn.IN_TRANSCRIPT, number__gte=first).order_by("-number")
        warnings = take_back_turns(change, list(turns)) + seal_again(change, first)
    return Answer(_("Turns taken back: %(count)d.") % {"count": count}, warnings)


def retry(keeper: Member, turn: int | None = None) -> Answer:
    """Takes back a failed turn or the latest one, and queues its inputs again. The answer's value is the new turn."""
    with lock_as_keeper(keeper) as change:
        latest = latest_turns(change.room.pk)
        old = turn_to_retry(latest) if turn is None else change.room.turns.filter(number=turn).first()
        if not (old and (old.status in Turn.UNFINISHED or (old.status == Turn.Status.DONE and old in latest[:1]))):
            if turn is not None:
                raise Stale(_("Turn %(number)d is neither a failed turn nor the latest one."), number=turn)
            require_no_open_turn(change)
            raise Refusal(_("There is no turn to take back."))
        # A rewording that failed still keeps its dice.
        kept = {"wordings": old.wordings, "wording": old.wording} if old.status in Turn.UNFINISHED else {}
        new, warnings = play_again(change, old, **kept)
    return Answer(_("The turn is being played again."), warnings, value=new)


def reword(keeper: Member, wording: int | None = None, turn: int | None = None) -> Answer:
    """Plays the latest turn again with its ruling and its dice: in new words, or in those of that wording, from 1."""
    with lock_as_keeper(keeper) as change:
        latest = latest_turns(change.room.pk, 1)
        require_as_seen(turn, latest)
        require_no_open_turn(change)
        if latest and latest[0].is_covered:
            raise Refusal(_("That reply was covered with the X-card. To play the turn anew, use .retry."))
        if not latest or not (old := latest[0]).can_be_reworded:
            raise Refusal(_("Only the AI Keeper's reply can be reworded, and only while its turn is the latest."))
        if wording is not None and not 1 <= wording <= old.wording_count:
            raise Refusal(_("The reply has wordings from 1 to %(count)d."), count=old.wording_count)
        numbers = list(old.wordings)
        is_edited = any("edited" in reply.details for reply in old.messages.filter(kind=Kind.REPLY))
        if old.status == Turn.Status.DONE and (old.wording == len(numbers) or is_edited):
            numbers[old.wording : old.wording + 1] = [old.number]
        if not change.room.turns.filter(number=numbers[wording - 1 if wording else -1], trace__isnull=False).exists():
            raise Refusal(_("The trace that held this wording is gone. To play the turn anew, use .retry."))
        _new, warnings = play_again(change, old, wordings=numbers, wording=wording - 1 if wording else len(numbers))
    return Answer(_("The reply is being reworded."), warnings)


def cancel(keeper: Member, turn: int | None = None) -> Answer:
    """Stops the running turn, or the one that is about to run."""
    with lock_as_keeper(keeper) as change:
        require_as_seen(turn, change.open_turns)
        if not change.open_turns:
            raise Refusal(_("No turn is running."))
        queue.end_unfinished(change, change.open_turns[0], Turn.Status.CANCELLED)
    return Answer(_("The turn is cancelled."), is_announced=True)


def take_back_change(member: Member, key: str = "") -> Answer:
    """Takes the id of the change's line. Without one, it is the latest that the member can see."""
    with lock_as_member(member) as (change, _seat), change.in_room_language(), change.editing_world() as world:
        notices = change.room.messages.standing().filter(kind=Message.Kind.NOTICE, **{"key": key} if key else {})
        latest = notices.with_turn_numbers().order_by("-seq")[:MAX_LINES_SEARCHED]
        line = next((one for one in latest if one.details.get("take_back") and can_see(member, one.audience)), None)
        if not line:
            raise Stale(_("There is no such change to take back."))
        for of, path, before, after in reversed(line.details["changes"]):
            world.write(reversal(world, of, tuple(path), before, after))
        names = {"name": member.name, "owner": line.details["owner"]}
        change.revise(line, text=_("Taken back: %(change)s") % {"change": line.text}, details={"level": "info"})
        notice = _("%(name)s took back a change to the sheet of %(owner)s.") % names
        audience = line.turn.audience if line.turn and line.audience else line.audience
        change.tell(notice, audience, turn=line.turn)
    return Answer(notice, is_announced=True)


def reversal(world: World, of: str, path: tuple[str, ...], before: object, after: object) -> Write:
    """A number goes back by its amount, so that later changes stay."""
    if is_number(before) and is_number(after):
        return Write("add", path, before - after, of=of)
    if not same(world.read(path, of), after):
        raise Refusal(_("The value has changed again since, so change it by hand."))
    return Write("delete", path, of=of) if before is None else Write("set", path, clean_value(before), of=of)


def play_again(change: RoomTransaction, old: Turn, **fields: Any) -> tuple[Turn, list[str]]:
    if old.starts_chapter:
        raise Refusal(_("The start of a chapter cannot be played again. Edit its opening, or undo it."))
    if old.kind == Turn.Kind.ACTION:
        require_budget(change.state)
    require_place_in_queue(change, seat := change.seat_numbered(old.seat_id))
    inputs = list(old.messages.filter(kind__in=Message.INPUTS))
    reply = old.messages.filter(kind=Kind.REPLY).first()
    if old.kind == Turn.Kind.NARRATION and reply and reply.details.get("edited"):
        # A human keeper's narration plays in the words that they have given it since, and with its update blocks.
        blocks = (f"<{one.tag.name}>{one.body}</{one.tag.name}>" for one in read_reply(inputs[0].text).blocks)
        inputs[0].text = (reply.model_text or reply.text) + "".join(blocks)
    corrected = [*old.corrected, *take_back(change.kept.world.copy(), old.undo_patch, old.number)]
    warnings = take_back_turns(change, [old])
    as_old = {"kind": old.kind, "audience": old.audience, "created_at": old.created_at, "corrected": corrected}
    new = queue.queue_turn(change, seat, old.actor, **as_old, **fields)
    for line in inputs:
        sender = change.seat_numbered(line.seat_id)
        rest = {"turn": new, "audience": line.audience, "model_text": line.model_text}
        queue.post_input(change, line.kind, sender, line.author, line.text, **rest)
    # Actions that have been sent for the next round stay below this one.
    gathered = change.room.messages.standing().filter(turn=None, kind=Kind.INPUT)
    for line in gathered:
        change.post(line.kind, seat_id=line.seat_id, author=line.author, text=line.text, details=line.details)
    change.remove(gathered)
    return new, warnings


def withdraw_inputs(change: RoomTransaction, seat: Seat) -> None:
    """For a seat that is being removed. Its waiting inputs go, and so does any open turn that answers nobody else."""
    change.remove(change.room.messages.filter(turn=None, kind=Kind.INPUT, seat_id=seat.number))
    change.save(declared_seats=[seat_id for seat_id in change.state.declared_seats if seat_id != seat.number])
    for turn in list(change.open_turns):
        # Dice that have been asked for belong to the story, and so does the narration of them.
        inputs = turn.messages.filter(kind__in=Message.INPUTS).exclude(kind__in=[Kind.PICK, Kind.CUE])
        if not (own := inputs.filter(seat_id=seat.number)):
            continue
        if not (next_input := inputs.exclude(seat_id=seat.number).first()):
            change.remove(turn.messages.all())
            queue.end_turn(change, turn, status=Turn.Status.UNDONE)
        elif turn.status == Turn.Status.QUEUED:
            change.remove_from_turn(own)
            change.update_turn(turn, seat_id=next_input.seat_id, actor=next_input.author)


def take_back_turns(change: RoomTransaction, turns: list[Turn]) -> list[str]:
    """Newest first. Gives what a keeper should know."""
    room, state = change.room, change.state
    done = [turn for turn in turns if turn.status == Turn.Status.DONE]
    messages = Message.objects.filter(turn__in=turns)
    messages.filter(kind__in=Message.FOR_NEXT_TURN).update(turn=None)
    change.remove(messages)
    room.turns.filter(pk__in=[turn.pk for turn in turns]).update(status=Turn.Status.UNDONE)
    change.refresh()
    if not done:
        return []
    # A recap that was given to the table since then retells what has been taken back.
    change.remove(room.messages.filter(kind=Kind.RECAP, seq__gt=min(turn.ended_seq or 0 for turn in done)))
    with change.editing_world(by_hand=False) as world:
        for turn in done:
            take_back(world, turn.undo_patch, turn.number)
        world.sidebar = of_scripts(world.sidebar, change.kept.scripts.switched_on)
    change.save(turns_in_story=state.turns_in_story - sum(turn.kind == Turn.Kind.ACTION for turn in done))
    forget_summaries(change, made_after__gte=done[-1].number)
    warnings = follow_chapter(change) if any(turn.starts_chapter for turn in done) else []
    return list(dict.fromkeys([*world.notices, *warnings]))


def seal_again(change: RoomTransaction, first_undone: int) -> list[str]:
    """What a keeper has revealed is no turn's change, so a retry leaves it open. An undo does not. Gives warnings."""
    if not (keys := [key for key, turn in change.kept.world.revealed.items() if turn >= first_undone]):
        return []
    with change.editing_world() as world:
        world.revealed = {key: turn for key, turn in world.revealed.items() if key not in keys}
    return [_("These are sealed again: %(titles)s.") % {"titles": ", ".join(keys)}]


def require_no_open_turn(change: RoomTransaction) -> None:
    if change.open_turns:
        raise Refusal(_("A turn is being played. Wait for it to end, or stop it with .cancel."))


def require_as_seen(number: int | None, turns: list[Turn]) -> None:
    """If a turn's number was on screen, it has to be that of the first of these."""
    require_unchanged(number, turns[0].number if turns else None, moved_on())
