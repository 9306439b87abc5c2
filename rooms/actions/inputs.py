"""What a player does: speak, and roll dice."""

from django.conf import settings
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from hooks.values import clean_text
from rooms import frames
from rooms.changes import Change, changing
from rooms.errors import Forbidden, TooFast, TooLong
from rooms.game.dice import Rolled, throw_dice
from rooms.members import Member
from rooms.models import Event, Seat, Turn
from rooms.rows import open_turns, seat_by_id
from rooms.throttle import spend
from rooms.turn.runner import runner

MAX_INPUT = 8_000
MAX_OPEN_TURNS = 50
MAX_REASON = 200
INPUT_IDS_KEPT = 50
TABLE_ROLLS_KEPT = 20


def say(seat: Seat, text: str, input_id: str | None = None) -> Turn | None:
    """Stores the input and queues its turn. None if an input of this id was taken before."""
    if not (text := read_input(text)):
        raise Refusal(_("There is nothing to send."))
    with changing(seat.room_id) as change:
        if not (current := admit_input(seat, input_id)):
            return None
        table_rolls = "\n".join(change.state.table_rolls)
        if table_rolls:
            change.state.table_rolls = []
            change.save("table_rolls")
        return queue_turn(change, current, current.speaker, text, table_rolls)


def read_input(text: str) -> str:
    if len(text) > MAX_INPUT:
        refusal = _("That is %(length)d characters, and the limit is %(limit)d.")
        raise TooLong(refusal % {"length": len(text), "limit": MAX_INPUT})
    return clean_text(text).strip()


def admit_input(seat: Seat, input_id: str | None) -> Seat | None:
    """Counts an input against its seat, inside a change. Gives the seat as it is now, or None for a repeated id."""
    if not (current := next(iter(seat_by_id(seat.pk)), None)):
        raise Forbidden(_("Your seat at this table has been removed."))
    if input_id in current.recent_inputs:
        return None
    limit = settings.INPUTS_PER_MINUTE
    spend(f"input:{seat.pk}", limit, _("A seat may send %(count)d inputs a minute. Wait a little.") % {"count": limit})
    if input_id:
        current.recent_inputs = [*current.recent_inputs, input_id][-INPUT_IDS_KEPT:]
        current.save(update_fields=["recent_inputs"])
    return current


def queue_turn(change: Change, seat: Seat | None, actor: str, text: str, table_rolls: str) -> Turn:
    room, state = change.room, change.state
    ahead = len(open_turns(room.pk))
    if ahead >= MAX_OPEN_TURNS:
        raise TooFast(_("%(count)d turns are waiting already. Let the Keeper catch up.") % {"count": ahead})
    state.last_turn += 1
    change.save("last_turn")
    turn = room.turns.create(number=state.last_turn, seat=seat, actor=actor, text=text, table_rolls=table_rolls)
    portrait = frames.portrait(seat.portrait.name) if seat else {}
    line = frames.player_line(turn.number, actor, text, turn.seat_id) | portrait
    change.announce(line, Event.Kind.STORY, turn.number)
    if ahead:
        change.refresh()
    else:
        change.then(lambda: runner.wake(room.pk))
    return turn


def roll(member: Member, expression: str, reason: str = "") -> Rolled:
    """Rolls in the open. The next turn tells the Keeper."""
    if len(reason) > MAX_REASON:
        raise Refusal(_("A roll's reason may be at most %(length)d characters.") % {"length": MAX_REASON})
    rolled = Rolled(throw_dice(expression), member.name, " ".join(clean_text(reason).split()))
    with changing(member.room.pk) as change:
        change.announce(frames.dice(f"roll-{change.state.last_event + 1}", rolled), Event.Kind.STORY)
        change.state.table_rolls = [*change.state.table_rolls, rolled.sentence][-TABLE_ROLLS_KEPT:]
        change.save("table_rolls")
    return rolled
