"""Watching a room, as far as the reader may see it. Who is online is in the database, for all processes."""

import uuid
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models.functions import Now
from django.http import HttpResponse
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.storage import read_file
from rooms.errors import Forbidden, Missing, RoomGone, TooFast
from rooms.models import Connection, RoomState, Seat
from rooms.models.seat import PresentSeat
from rooms.store.broadcast import EventBatch, listeners
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import KeptRoom, read_room
from rooms.store.members import Member, require_member, seat_of, seat_removed
from rooms.store.table import state_frame, table_state, values_state
from rooms.story.frames import events_since, kinds_sent, picture_for
from rooms.story.transcript import MAX_MISSED, Page, as_markdown, read_missed, read_page
from rooms.turn.queue import start_round_if_complete

PROCESS = uuid.uuid4()
LIFETIME = timedelta(seconds=20)
MAX_SOCKETS_PER_SEAT = 20


class Arrival(NamedTuple):
    backlog: Page
    # Has no events: the table as it stands after the backlog.
    present: EventBatch
    # The seat has acted in the round that is being gathered, which may have been waiting for it to come back.
    has_declared: bool


def arrive(socket_id: uuid.UUID, seat: Seat, after: int | None, wants_blocks: bool) -> Arrival:
    """Puts the seat online. The backlog is all that followed the event `after`, or else the latest page."""
    with lock_room(seat.room_id) as change:
        connect(change, socket_id, seat)

    def read(kept: KeptRoom) -> Arrival:
        room_id, kinds, last = seat.room_id, kinds_sent(blocks=wants_blocks), kept.state.last_event
        missed = read_missed(room_id, seat, kinds, after, kept.user) if after is not None and after <= last else None
        backlog = missed or read_page(room_id, seat, kinds, last, kept.user)
        return Arrival(backlog, table_for(kept, seat), seat.number in kept.state.declared_seats)

    return read_room(seat.room_id, read)


def connect(change: RoomTransaction, socket_id: uuid.UUID, seat: Seat) -> None:
    if seat.connections.filter(expires_at__gt=Now()).count() >= MAX_SOCKETS_PER_SEAT:
        refusal = _("This seat is already open in %(count)d places. Close one of them.")
        raise TooFast(refusal, count=MAX_SOCKETS_PER_SEAT)
    if not current_seat(change.kept, seat).online:
        change.refresh()
    lease = {"expires_at": Now() + LIFETIME}
    Connection.objects.update_or_create(id=socket_id, seat=seat, process=PROCESS, defaults=lease)


def current_seat(kept: KeptRoom, seat: Seat) -> PresentSeat:
    if (current := seat_of(kept, Member.of_seat(seat))).key_hash != seat.key_hash:
        raise seat_removed()
    return current


def table_for(kept: KeptRoom, seat: Seat) -> EventBatch:
    last, values = kept.state.last_event, values_state(kept, [current_seat(kept, seat)])
    return EventBatch(last, last, [], listeners(kept.seats), table_state(kept), values)


def catch_up(seat: Seat, after: int) -> EventBatch | None:
    """All that has happened since an event. None if that is too much."""

    def read(kept: KeptRoom) -> EventBatch | None:
        present, events = table_for(kept, seat), events_since(seat.room_id, after, kept.user, 10 * MAX_MISSED)
        return None if events is None else replace(present, after=after, events=events)

    return read_room(seat.room_id, read)


def last_events(room_ids: list[int]) -> dict[int, int]:
    return dict(RoomState.objects.filter(room_id__in=room_ids).values_list("room_id", "last_event"))


def leave(socket_id: uuid.UUID, seat: Seat) -> bool:
    """Says whether a round is being gathered, which may now be complete."""
    with lock_room(seat.room_id) as change:
        Connection.objects.filter(id=socket_id).delete()
        if not seat.connections.exists():
            change.refresh()
    return bool(change.state.declared_seats)


def renew(sockets: dict[uuid.UUID, Seat]) -> None:
    """Keeps these sockets online. Any others of this process, and all those of a dead one, lapse."""
    ours = Connection.objects.filter(process=PROCESS, id__in=sockets)
    if sockets and ours.update(expires_at=Now() + LIFETIME) < len(sockets):
        # They lapsed while the database was away.
        for socket_id in sockets.keys() - set(ours.values_list("id", flat=True)):
            with suppress(Refusal), lock_room(sockets[socket_id].room_id) as change:
                connect(change, socket_id, sockets[socket_id])
                change.refresh_values(renders=False)
    lapsed = Connection.objects.filter(expires_at__lte=Now())
    for room_id in set(lapsed.values_list("seat__room_id", flat=True)):
        with suppress(RoomGone), lock_room(room_id) as change:
            lapsed.filter(seat__room_id=room_id).delete()
            change.refresh()
            start_round_if_complete(change)


def read_transcript(member: Member, before: int, *, with_ui: bool = False) -> Page:
    require_member(member)
    return read_page(member.room.pk, member, kinds_sent(blocks=with_ui), before - 1, user_of(member))


def story_file(member: Member) -> HttpResponse:
    require_member(member)
    text = as_markdown(member.room, member, user_of(member))
    headers = {"Content-Disposition": f'attachment; filename="transcript-{member.room.pk}.md"'}
    return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


def fetch_picture(member: Member, token: str) -> HttpResponse:
    require_member(member)
    if not (name := picture_for(member, member.room.pk, token)):
        raise Forbidden(_("That picture has not been shown to you."))
    if not (content := read_file(name)):
        raise Missing(_("The server has lost that picture. A keeper can upload it again."))
    return HttpResponse(content, "image/webp", headers={"Cache-Control": "private, no-store"})


def user_of(member: Member) -> str:
    return read_room(member.room.pk, lambda kept: kept.user)


def read_state(member: Member) -> str:
    """The seat's `state` frame, encoded."""

    def read(kept: KeptRoom) -> str:
        seat = seat_of(kept, member)
        return state_frame(seat, table_state(kept, for_keeper=seat.is_keeper), values_state(kept, [seat]))

    return read_room(member.room.pk, read)


def read_round(member: Member) -> dict[str, Any]:
    require_member(member)
    common = read_room(member.room.pk, table_state).common
    return {"pace": common["pace"]} | common.get("round", {"declared": [], "waiting": []})
