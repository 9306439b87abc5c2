"""What people send to start a turn: an action, a script's command, or a human keeper's narration."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import clean_text
from rooms.actions.asks import pick_typed, roll_awaited
from rooms.actions.characters import reveal_secrets
from rooms.errors import Forbidden, OverBudget, TooFast, TooLong
from rooms.game.audience import EVERYONE, KEEPERS, Addressee, Audience
from rooms.models import Message, Room, Seat, Turn
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.members import Member, lock_as_member, require_keeper, seat_of
from rooms.store.throttle import count_input, require_budget
from rooms.turn import queue

Kind = Message.Kind

MAX_INPUT = 8_000
MAX_OPEN_TURNS = 50
MAX_TURNS_PER_SEAT = 10


def act(player: Member, text: str, input_id: str | None = None) -> None:
    """Stores the input, and queues its turn or adds it to the round. An id that was taken before does nothing."""
    text = require_input(text)
    with lock_room(player.room.pk) as change:
        if not count_input(change, seat := seat_of(change, player), input_id):
            return
        require_budget(change.state)
        roll_awaited(change, seat)
        reveal_secrets(change, seat.character)
        if change.room.pace != Room.Pace.EACH:
            add_to_round(change, seat, text)
        else:
            require_place_in_queue(change, seat)
            turn = queue.queue_turn(change, seat, seat.speaker)
            queue.post_input(change, Kind.INPUT, seat, seat.speaker, text, key=f"input-{turn.number}", turn=turn)


def act_in_secret(player: Member, text: str, companions: Sequence[int] = ()) -> Turn:
    """Queues a turn for this player, the seats of those ids and keepers. It plays by itself, also in a round."""
    text = require_input(text)
    with lock_room(player.room.pk) as change:
        seat = seat_of(change, player)
        require_budget(change.state)
        require_place_in_queue(change, seat)
        roll_awaited(change, seat)
        reveal_secrets(change, seat.character)
        turn = queue.queue_turn(change, seat, seat.speaker, audience=audience_of(change, [seat.number, *companions]))
        queue.post_input(change, Kind.INPUT, seat, seat.speaker, text, turn=turn, audience=turn.audience)
    return turn


def run_script_command(member: Member, text: str, *, in_secret: bool = False, companions: Sequence[int] = ()) -> Turn:
    """Queues a turn for a command that one of the room's scripts declares. `text` is the whole line."""
    text = require_input(text)
    with lock_as_member(member) as (change, seat):
        if not (command := change.kept.rules.command_in(text)):
            raise Refusal(_("That is not a command. .help lists them."))
        if command.declaration.keepers and not member.is_keeper:
            raise Forbidden(_("Only a keeper can do that."))
        require_place_in_queue(change, seat)
        if turn := pick_typed(change, seat, text):
            return turn
        author = seat.speaker if seat else member.name
        audience = audience_of(change, [*([seat.number] if seat else []), *companions]) if in_secret else EVERYONE
        turn = queue.queue_turn(change, seat, author, kind=Turn.Kind.COMMAND, audience=audience)
        queue.post_input(change, Kind.COMMAND, seat, author, text, turn=turn, audience=queue.only(seat))
    return turn


def narrate(keeper: Member, text: str) -> Turn:
    """Queues a turn whose reply is these words."""
    require_keeper(keeper)
    text = require_input(text)
    with lock_as_member(keeper) as (change, seat):
        require_place_in_queue(change, seat)
        turn = queue.queue_turn(change, seat, keeper.name, kind=Turn.Kind.NARRATION)
        queue.post_input(change, Kind.DICTATION, seat, keeper.name, text, turn=turn, audience=KEEPERS)
    return turn


def add_to_round(change: RoomTransaction, seat: Seat, text: str) -> None:
    earlier = queue.gathered_inputs(change) if seat.number in change.state.declared_seats else []
    if sum(message.seat_id == seat.number for message in earlier) >= MAX_TURNS_PER_SEAT:
        raise too_many_waiting()
    queue.post_input(change, Kind.INPUT, seat, seat.speaker, text, details={"gathered": True})
    queue.declare_for_round(change, seat)
    if len(change.open_turns) < MAX_OPEN_TURNS:
        queue.start_round_if_complete(change)


@contextmanager
def admitting(member: Member, input_id: str | None) -> Iterator[Member | None]:
    """Counts a command against its seat. Gives the member as it is now, or None if that id was taken before."""
    if not member.seat:
        yield member
        return
    with lock_room(member.room.pk) as change:
        seat = seat_of(change, member)
        is_new = count_input(change, seat, input_id)
    try:
        yield Member(change.room, member.account, seat) if is_new else None
    except (TooFast, OverBudget):
        # It has not run, so it may come again under the same id.
        if input_id:
            with lock_room(member.room.pk) as change:
                seat = seat_of(change, member)
                seat.recent_inputs = [other for other in seat.recent_inputs if other != input_id]
                seat.save(update_fields=["recent_inputs"])
        raise


def read_input(text: str, limit: int = MAX_INPUT) -> str:
    if len(text) > limit:
        raise TooLong(_("That is %(length)d characters, and the limit is %(limit)d."), length=len(text), limit=limit)
    return clean_text(text).strip()


def require_input(text: str, limit: int = MAX_INPUT) -> str:
    if not (text := read_input(text, limit)):
        raise Refusal(_("There is nothing to send."))
    return text


def audience_of(change: RoomTransaction, seat_ids: Sequence[int]) -> Audience:
    names = {seat.number: seat.speaker for seat in change.seats}
    if not names.keys() >= set(seat_ids):
        raise Refusal(_("That seat has left the table."))
    return [Addressee(seat_id, names[seat_id]) for seat_id in dict.fromkeys(seat_ids)]


def require_place_in_queue(change: RoomTransaction, seat: Seat | None) -> None:
    """However full the queue is, a seat that has no turn in it can add one."""
    seat_id = seat.number if seat else None
    own = sum(turn.seat_id == seat_id for turn in change.open_turns)
    if own >= MAX_TURNS_PER_SEAT:
        raise too_many_waiting()
    if own and len(change.open_turns) >= MAX_OPEN_TURNS:
        raise TooFast(_("%(count)d turns are waiting already. Let the Keeper catch up."), count=len(change.open_turns))


def too_many_waiting() -> TooFast:
    refusal = _("%(count)d of your inputs are waiting already. Let the Keeper catch up.")
    return TooFast(refusal, count=MAX_TURNS_PER_SEAT)
