"""What starts a turn: an action, a round, the answer to an ask, a script's command, or a human keeper's narration."""

import json
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal, Stale, require_unchanged
from hooks.base.text import clean_text, fold
from rooms.actions.characters import reveal_secrets
from rooms.errors import Forbidden, OverBudget, RoomGone, TooFast, TooLong
from rooms.game.asks import HeldCall, Hold, Pick, holds_in
from rooms.game.audience import EVERYONE, KEEPERS, Addressee, Audience, can_see
from rooms.game.commands import split_command
from rooms.models import Message, Room, RoomState, Seat, Turn
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.members import Member, lock_as_keeper, lock_as_member, require_keeper, seat_of
from rooms.store.table import ROUND, awaited, open_asks, queued_picks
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


def pass_round(player: Member, seen: int | None = None) -> None:
    with lock_room(player.room.pk) as change:
        seat = seat_of(change, player)
        require_rounds(change)
        require_round_seen(change, seen)
        queue.declare_for_round(change, seat)
        queue.start_round_if_complete(change, needs_someone_online=False)


def go_on(member: Member, seen: int | None = None) -> Turn:
    """Stops waiting: for the dice that are awaited or, if none are, for those who have not acted in the round."""
    with lock_as_member(member) as (change, seat):
        require_round_seen(change, seen)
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
    set_options(keeper, pace=pace, **{"post_hours": hours or Room.POST_HOURS} if pace == Room.Pace.POST else {})


def set_options(keeper: Member, **fields: object) -> None:
    """For the room's settings that a keeper's seat may change too: the pace, the dice, the referee and the journal."""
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
    queue.post_input(change, Kind.PICK, seat, author, text, **line)
    change.refresh()
    return turn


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


def require_round_seen(change: RoomTransaction, seen: int | None) -> None:
    """If a round's number was on screen, it has to be this one's."""
    require_unchanged(seen, change.state.round_number, _("That round is over, so nothing was done."))


def require_rounds(change: RoomTransaction) -> None:
    if change.room.pace == Room.Pace.EACH:
        raise Refusal(_("This room does not play in rounds. A keeper can change that with .pace round."))
