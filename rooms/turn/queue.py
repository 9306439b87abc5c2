"""Queues turns, gathers rounds, and ends turns that will not be played."""

from collections.abc import Callable, Sequence
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from rooms.game.asks import Hold, holds_in
from rooms.game.audience import KEEPERS, Addressee, Audience
from rooms.game.lines import Line
from rooms.models import Message, Seat, Turn
from rooms.store.changes import RoomTransaction
from rooms.store.table import awaited
from rooms.story.history import NO_TURN, lines_of

Kind = Message.Kind

RESULTS_CUE = "(The awaited dice have fallen. Go on with what comes of them.)"


def queue_turn(change: RoomTransaction, seat: Seat | None, actor: str, **fields: Any) -> Turn:
    """Takes a turn's `kind`, `audience` and `created_at` too. The caller gives it its inputs."""
    if change.open_turns:
        change.refresh()
    return change.add_turn(seat_id=seat and seat.number, actor=actor, **fields)


def post_input(change: RoomTransaction, kind: str, seat: Seat | None, author: str, text: str, **fields: Any) -> None:
    portrait = seat.character.portrait.name if seat else ""
    details = {"seat": seat and seat.number} | ({"portrait": portrait} if portrait else {}) | fields.pop("details", {})
    change.post(kind, seat_id=seat and seat.number, author=author, text=text, details=details, **fields)


def queue_cue(change: RoomTransaction, seat: Seat | None, cue: str, audience: Audience = None) -> Turn:
    """Queues a turn in which the AI Keeper speaks though nobody has acted. It reads `cue` in the place of an input."""
    turn = queue_turn(change, seat, seat.speaker if seat else "", audience=audience)
    post_input(change, Kind.CUE, seat, turn.actor, "", turn=turn, audience=audience, model_text=cue)
    return turn


def tell_results(change: RoomTransaction, is_meant: Callable[[Hold], bool]) -> Turn | None:
    """Has the AI Keeper go on where all of a turn's asks are answered, unless a turn that waits will tell it anyway."""
    turn = None
    for hold in filter(is_meant, holds_in(change.kept.world).values()):
        is_told = any(one.kind == Turn.Kind.ACTION and hold.is_for(one.audience) for one in change.open_turns)
        if hold.is_finished and not is_told:
            seat = next((seat for seat in change.seats if seat.character.sheet_id == hold.actors[0]), None)
            turn = queue_cue(change, seat, RESULTS_CUE, hold.audience)
    return turn


def only(seat: Seat | None) -> Audience:
    """For that seat and the keepers. An account has no seat, and is a keeper."""
    return [Addressee(seat.number, seat.speaker)] if seat else KEEPERS


def gathered_inputs(change: RoomTransaction) -> list[Line]:
    """The stored inputs of the round that has yet to start."""
    return lines_of(change.kept.story, NO_TURN, Kind.INPUT)


def declare_for_round(change: RoomTransaction, seat: Seat) -> None:
    if seat.number not in change.state.declared_seats:
        change.save(declared_seats=[*change.state.declared_seats, seat.number])
    change.refresh()


def start_round_if_complete(change: RoomTransaction, *, needs_someone_online: bool = True, **fields: Any) -> None:
    """Inputs go on gathering while a reply or dice are awaited. If all who acted have left, it waits for one."""
    state, seats = change.state, change.seats
    if not state.declared_seats or awaited(change.kept):
        return
    is_attended = change.room.is_by_post or any(seat.online and seat.number in state.declared_seats for seat in seats)
    is_answering = any(turn.kind == Turn.Kind.ACTION and turn.audience is None for turn in change.open_turns)
    awaits_dice = any(hold.audience is None and not hold.is_finished for hold in holds_in(change.kept.world).values())
    is_due = (is_attended or not needs_someone_online) and not (is_answering or awaits_dice)
    if is_due and not start_round(change, **fields):
        with change.in_room_language():
            change.tell(_("Everyone has passed, so a new round begins."))


def start_round(change: RoomTransaction, **fields: Any) -> Turn | None:
    """Takes fields for the round's turn. Gives None if nobody has acted."""
    change.save(declared_seats=[], round_number=change.state.round_number + 1)
    change.refresh()
    stored = gathered_inputs(change)
    posted = [message for message in change.posted if message.kind == Kind.INPUT and not message.turn]
    inputs: list[Line | Message] = [*stored, *posted]
    if not inputs:
        return None
    turn = queue_turn(change, change.seat_numbered(inputs[0].seat_id), inputs[0].author, **fields)
    change.give_to_turn(stored, turn)
    for message in posted:
        message.turn = turn
    return turn


def end_unfinished(
    change: RoomTransaction, turn: Turn, status: str, cause: str = "", notice: str = "", **fields: Any
) -> None:
    """Stores a notice under the turn's input, by default of what happened. Only keepers learn the cause."""
    inputs = list(turn.messages.filter(kind__in=Message.INPUTS))
    audience = inputs[0].audience if inputs else turn.audience
    place: dict[str, Any] = {"turn": turn, "details": {"under": inputs[-1].key} if inputs else {}}
    with change.in_room_language():
        change.post(Kind.NOTICE, text=notice or notice_of(turn, status, inputs), audience=audience, **place)
    if cause:
        change.post(Kind.NOTICE, text=cause, audience=KEEPERS, **place)
    end_turn(change, turn, status=status, failure=cause, **fields)


def end_turn(change: RoomTransaction, turn: Turn, **fields: Any) -> None:
    change.end_turn(turn, finished_at=timezone.now(), **fields)
    # A round that waited for this turn counts as queued behind it, which `.retry` goes by.
    start_round_if_complete(change, created_at=turn.finished_at)


def notice_of(turn: Turn, status: str, inputs: Sequence[Message]) -> str:
    names = ", ".join(dict.fromkeys(message.author for message in inputs))
    facts = {"names": names or turn.actor, "number": turn.number}
    if status == Turn.Status.CANCELLED:
        return _("A keeper cancelled the turn of %(names)s, and nothing has changed.") % facts
    if turn.kind == Turn.Kind.COMMAND:
        return _("The command of %(names)s did not work, and nothing has changed.") % facts
    notice = _(
        "The Keeper could not answer %(names)s, and nothing has changed. "
        "A keeper can play it again with .retry %(number)d."
    )
    return notice % facts
