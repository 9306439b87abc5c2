"""Taking turns back, playing one again, and stopping one."""

import json

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from rooms import frames
from rooms.actions.inputs import queue_turn
from rooms.changes import Change, changing
from rooms.members import Member, require_keeper
from rooms.models import Event, Turn
from rooms.turn.commit import announce_end
from rooms.turn.runner import runner
from rooms.variables.store import editing_world, take_back


def undo(keeper: Member, count: int = 1) -> None:
    """Takes back the latest turns, failed ones included, with all that they changed."""
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        take_back_turns(change, count)


def retry(keeper: Member) -> Turn:
    """Takes back the latest turn, and queues its input again."""
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        [last] = take_back_turns(change, 1)
        return queue_turn(change, last.seat, last.actor, last.text, last.table_rolls)


def cancel(keeper: Member) -> None:
    require_keeper(keeper)
    room = keeper.room
    with changing(room.pk) as change:
        if not (turn := room.turns.filter(status=Turn.Status.RUNNING).first()):
            raise Refusal(_("No turn is running."))
        turn.status, turn.finished_at = Turn.Status.CANCELLED, timezone.now()
        turn.save(update_fields=["status", "finished_at"])
        announce_end(change, turn.number, _("A keeper cancelled this turn, and nothing has changed."))
        change.then(lambda: runner.abandon(turn.pk))
        change.then(lambda: runner.wake(room.pk))


def take_back_turns(change: Change, count: int) -> list[Turn]:
    room, state = change.room, change.state
    if room.turns.filter(status__in=Turn.OPEN).exists():
        raise Refusal(_("A turn is being played. Wait for it to end, or stop it with .cancel."))
    standing = room.turns.filter(status__in=Turn.IN_TRANSCRIPT)
    if not (available := standing.count()):
        raise Refusal(_("There is no turn to take back."))
    if not 1 <= count <= available:
        raise Refusal(_("You can take back from 1 to %(count)d turns.") % {"count": available})
    turns = list(standing.order_by("-number")[:count])
    first = turns[-1].number
    with editing_world(change) as world:
        take_back(world, [step for turn in turns for step in turn.undo_patch])
    state.turns_in_story -= sum(turn.status == Turn.Status.DONE for turn in turns)
    change.save("turns_in_story")
    standing.filter(number__gte=first).update(status=Turn.Status.UNDONE)
    room.facts.filter(turn_number__gte=first).delete()
    room.summaries.filter(made_after__gte=first).delete()
    retract(change, room.events.filter(turn_number__gte=first, kind=Event.Kind.STORY), [turn.number for turn in turns])
    return turns


def retract(change: Change, lines: QuerySet[Event], turns: list[int]) -> None:
    ids = [json.loads(frame)["id"] for frame in lines.values_list("frame", flat=True)]
    lines.delete()
    change.announce(frames.retract(ids, turns), Event.Kind.RETRACTION)
