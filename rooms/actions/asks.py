"""Answering asks: the rolls that the AI Keeper has left to players."""

import json
from collections.abc import Collection

from django.utils.translation import gettext as _

from hooks.base.errors import Stale
from hooks.base.text import fold
from rooms.errors import Forbidden
from rooms.game.asks import HeldCall, Hold, Pick, holds_in
from rooms.game.audience import can_see
from rooms.game.commands import split_command
from rooms.models import Message, Seat, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.members import Member, lock_as_member
from rooms.store.table import open_asks, queued_picks
from rooms.turn import queue


def answer_ask(member: Member, name: str) -> Turn:
    """`name` is from the option's input. Only the first pick counts."""
    with lock_as_member(member) as (change, seat):
        for hold, ask in open_asks(change.kept):
            if (option := ask.options().get(name)) and can_see(member, hold.audience):
                if not (member.is_keeper or is_own(ask, seat)):
                    raise Forbidden(_("That roll is for %(name)s to make."), name=ask.roller)
                return queue_picks(change, seat, hold, {ask.id: option.input}, f"{ask.label}: {option.label}")
    raise Stale(_("That roll has been answered already."))


def pick_typed(change: RoomTransaction, seat: Seat | None, text: str) -> Turn | None:
    """A command that one of the seat's asks offers counts as picking it."""

    def name_in(line: str) -> str:
        return fold((split_command(line, change.kept.rules.commands) or [""])[0])

    for hold, ask in open_asks(change.kept):
        if is_own(ask, seat) and ask.stage == "offered" and name_in(text) in (name_in(one.input) for one in ask.offers):
            return queue_picks(change, seat, hold, {ask.id: text}, text)
    return None


def roll_awaited(
    change: RoomTransaction, seat: Seat | None, *, for_all: bool = False, overdue: Collection[str] = ()
) -> Turn | None:
    """Rolls every ask, or else the seat's own, absent players' and the `overdue` ids'. Gives the last turn, if any."""
    turn = None
    present = {one.character.sheet_id for one in change.seats if one.online or change.room.is_by_post}
    settled = [of for of, pick in queued_picks(change.kept).items() if pick == Pick.ROLL_AND_ACCEPT]
    for hold in holds_in(change.kept.world).values():
        if not (for_all or overdue or (seat and can_see(seat, hold.audience))):
            continue
        calls = [
            call
            for call in hold.calls
            if call.stage != "done" and not call.is_accepted and call.id not in settled
            if for_all or call.id in overdue or is_own(call, seat) or (call.roller_id and call.roller_id not in present)
        ]
        if calls:
            picks = {call.id: Pick.ROLL_AND_ACCEPT.value for call in calls}
            turn = queue_picks(change, seat, hold, picks, ", ".join(call.label or call.tool for call in calls))
    return turn


def is_own(ask: HeldCall, seat: Seat | None) -> bool:
    return bool(seat and seat.character.sheet_id == ask.roller_id)


def queue_picks(change: RoomTransaction, seat: Seat | None, hold: Hold, picks: dict[str, str], text: str) -> Turn:
    """`text` is for keepers, who see it in the list of turns."""
    author = seat.speaker if seat else _("Keeper")
    turn = queue.queue_turn(change, seat, author, kind=Turn.Kind.COMMAND, audience=hold.audience)
    line = {"turn": turn, "audience": hold.audience, "model_text": json.dumps(picks)}
    queue.post_input(change, Message.Kind.PICK, seat, author, text, **line)
    change.refresh()
    return turn
