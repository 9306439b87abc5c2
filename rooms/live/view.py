"""Reads the state of a table, and the events that its sockets have missed."""

from collections.abc import Sequence

from django.db import transaction
from django.urls import reverse
from django.utils import translation

from rooms import frames
from rooms.frames import Frame, encode
from rooms.live.notices import Line, Notice, View
from rooms.models import Event, RoomState, Turn, Variable
from rooms.models.seat import first_player
from rooms.rows import PresentSeat, locked_state, open_turns, seats_of, variables_of
from rooms.variables.visibility import variables_shown


def view_of(state: RoomState, seats: list[PresentSeat], variables: list[Variable]) -> View:
    queue = sorted(open_turns(state.room_id), key=lambda turn: turn.number)
    running = next((turn for turn in queue if turn.status == Turn.Status.RUNNING), None)
    settled_turn = queue[0].number - 1 if queue else state.last_turn
    user = first_player(seats)
    online = sum(seat.online for seat in seats)
    table = {
        "type": "state",
        "party": [
            {"name": seat.speaker, "online": seat.online, "active": bool(running and running.seat_id == seat.pk)}
            | frames.portrait(seat.portrait.name)
            for seat in seats
            if not seat.is_keeper
        ],
        "initiative": [],
        "online": online,
        "keeper": "model" if state.room.endpoint else "rehearsal",
        "queue": [{"turn": turn.number, "actor": turn.actor, "running": turn is running} for turn in queue],
        **({"clock": {"time": state.clock}} if state.clock else {}),
        **frames.portrait(state.portrait),
    }
    for_players = for_keepers = encode(table | {"variables": variables_shown(state, variables, user, to_keeper=False)})
    if any(seat.is_keeper for seat in seats):
        shown = variables_shown(state, variables, user, to_keeper=True)
        for_keepers = encode(table | {"variables": shown} | last_turn(state.room_id, settled_turn))
    players = [{"id": seat.pk, "name": seat.speaker, "online": seat.online} for seat in seats]
    return View(
        state_for_players=for_players,
        state_for_keepers=for_keepers,
        presence=encode({"type": "presence", "players": players, "online": online}),
        seats=[seat.pk for seat in seats],
        busy=encode(frames.busy(running.number, running.actor)) if running else "",
        settled_turn=settled_turn,
        user=user,
    )


def last_turn(room_id: int, number: int) -> Frame:
    turns = Turn.objects.filter(room_id=room_id, number=number, status__in=Turn.IN_TRANSCRIPT)
    if not (turn := turns.only("warnings").first()):
        return {}
    url = reverse("admin:rooms_turn_change", args=[turn.pk])
    return {"last_turn": {"number": number, "warnings": turn.warnings, "url": url}}


def notice_of(state: RoomState, after: int, events: Sequence[Event], view: View | None) -> Notice:
    lines = [Line(event.text(view.user if view else ""), event.keepers_only) for event in events]
    return Notice(state.room_id, after, state.last_event, lines, view)


@transaction.atomic
def notice_since(room_id: int, after: int | None) -> Notice | None:
    """All that has happened since an event, or just the present view. None if the room has gone."""
    if not (state := next(iter(locked_state(room_id)), None)):
        return None
    after = state.last_event if after is None else after
    events = list(Event.objects.filter(room_id=room_id, seq__gt=after).order_by("seq"))
    with translation.override(state.room.language):
        view = view_of(state, seats_of(room_id), variables_of(room_id))
    return notice_of(state, after, events, view)


def last_events(room_ids: Sequence[int]) -> dict[int, int]:
    return dict(RoomState.objects.filter(room_id__in=room_ids).values_list("room_id", "last_event"))
