"""The room's pace and other options of play, and what ends the wait for a round or a roll."""

import time
from contextlib import suppress

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal, require_unchanged
from rooms.actions.asks import roll_awaited
from rooms.actions.inputs import require_place_in_queue
from rooms.actions.messages import moved_on
from rooms.errors import RoomGone
from rooms.game.audience import can_see
from rooms.models import Room, RoomState, Turn
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.members import Member, lock_as_keeper, lock_as_member, seat_of
from rooms.store.table import ROUND, awaited, open_asks
from rooms.turn import queue


def pass_round(player: Member, seen: int | None = None) -> None:
    with lock_room(player.room.pk) as change:
        seat = seat_of(change, player)
        require_rounds(change)
        require_round_seen(change, seen)
        queue.declare_for_round(change, seat)
        queue.start_round_if_complete(change, needs_someone_online=False)


def go_on(member: Member, seen: int | None = None, last_turn: int | None = None) -> Turn:
    """Stops waiting: for the dice that are awaited or, if none are, for those who have not acted in the round.

    `last_turn` is the latest that was on screen. A later one may have asked for other dice.
    """
    with lock_as_member(member) as (change, seat):
        require_round_seen(change, seen)
        require_unchanged(last_turn, change.state.last_turn, moved_on())
        require_place_in_queue(change, seat)
        turn = roll_awaited(change, seat, for_all=member.is_keeper)
        if turn := turn or queue.tell_results(change, lambda hold: can_see(member, hold.audience)):
            return turn
        if names := {ask.roller for hold, ask in open_asks(change.kept) if seat and can_see(seat, hold.audience)}:
            raise Refusal(_("The table is waiting for %(names)s to roll."), names=", ".join(sorted(names)))
        require_rounds(change)
        if not (turn := queue.start_round(change)):
            raise Refusal(_("Nobody has acted in this round yet."))
    return turn


def set_pace(keeper: Member, pace: str, hours: float | None = None) -> None:
    """`hours` is how long play by post waits."""
    if pace not in Room.Pace.values:
        raise Refusal(_("The pace is “each”, “round” or “post”."))
    if hours is not None and not (pace == Room.Pace.POST and 0 < hours <= Room.MAX_POST_HOURS):
        refusal = _("Only play by post takes hours: more than 0, and at most %(limit)d.")
        raise Refusal(refusal, limit=Room.MAX_POST_HOURS)
    wait = {"post_hours": hours or Room.POST_HOURS} if pace == Room.Pace.POST else {}
    set_options(keeper, pace=pace, **wait)


def set_options(keeper: Member, **fields: object) -> None:
    """For the room's settings that a keeper's seat may change too: the pace, the dice and the referee."""
    with lock_as_keeper(keeper) as change:
        save_settings(change, **fields)


def save_settings(change: RoomTransaction, **fields: object) -> None:
    """With a new pace, it plays any round that no longer has to wait."""
    change.save_room(**fields)
    change.refresh()
    if fields.get("pace") == Room.Pace.EACH and change.state.declared_seats:
        queue.start_round(change)
    elif "pace" in fields:
        queue.start_round_if_complete(change)


def check_round(room_id: int) -> None:
    with lock_room(room_id) as change:
        queue.start_round_if_complete(change)


def end_overdue_waits() -> None:
    """In rooms that play by post, those whose time is up pass in the round, and their asks are rolled for them."""

    def overdue(waiting_since: dict[str, float], hours: float) -> list[str]:
        return [key for key, since in waiting_since.items() if since + hours * 3600 <= time.time()]

    rooms = RoomState.objects.filter(room__pace=Room.Pace.POST).values_list("pk", "waiting_since", "room__post_hours")
    for room_id in [room_id for room_id, since, hours in rooms if overdue(since, hours)]:
        with suppress(RoomGone), lock_room(room_id) as change, change.in_room_language():
            keys = overdue(change.state.waiting_since, change.room.post_hours)
            roll_awaited(change, None, overdue=keys)
            for seat in awaited(change.kept) if ROUND in keys else ():
                queue.declare_for_round(change, seat)
            queue.start_round_if_complete(change)


def require_round_seen(change: RoomTransaction, seen: int | None) -> None:
    """If a round's number was on screen, it has to be this one's."""
    require_unchanged(seen, change.state.round_number, _("That round is over, so nothing was done."))


def require_rounds(change: RoomTransaction) -> None:
    if change.room.pace == Room.Pace.EACH:
        raise Refusal(_("This room does not play in rounds. A keeper can change that with .pace round."))
