"""Who is online. It is kept in the database, so that it holds across processes."""

import uuid
from contextlib import suppress
from datetime import timedelta

from django.db.models.functions import Now
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from rooms.changes import changing
from rooms.errors import TooFast
from rooms.models import Connection, Seat

PROCESS = uuid.uuid4()
LIFETIME = timedelta(seconds=20)
MAX_SOCKETS_PER_SEAT = 20

# This process's open sockets.
open_sockets: dict[uuid.UUID, Seat] = {}


def arrive(socket_id: uuid.UUID, seat: Seat) -> None:
    with changing(seat.room_id) as change:
        if seat.connections.filter(expires_at__gt=Now()).count() >= MAX_SOCKETS_PER_SEAT:
            refusal = _("This seat is already open in %(count)d places. Close one of them.")
            raise TooFast(refusal % {"count": MAX_SOCKETS_PER_SEAT})
        if Seat.objects.filter(pk=seat.pk).exists():
            Connection.objects.get_or_create(id=socket_id, seat=seat, process=PROCESS, defaults=lease())
            change.refresh()


def leave(socket_id: uuid.UUID, seat: Seat) -> None:
    with suppress(Refusal), changing(seat.room_id) as change:
        Connection.objects.filter(id=socket_id).delete()
        change.refresh()


def lease() -> dict[str, object]:
    return {"expires_at": Now() + LIFETIME}


def renew(sockets: dict[uuid.UUID, Seat]) -> None:
    """Keeps these sockets online. Any others of this process, and all those of a dead one, lapse."""
    ours = Connection.objects.filter(process=PROCESS, id__in=sockets)
    if sockets and ours.update(**lease()) < len(sockets):
        # They lapsed while the database was away.
        for socket_id in sockets.keys() - set(ours.values_list("id", flat=True)):
            with suppress(Refusal):
                arrive(socket_id, sockets[socket_id])
    lapsed = Connection.objects.filter(expires_at__lte=Now())
    for room_id in set(lapsed.values_list("seat__room_id", flat=True)):
        with suppress(Refusal), changing(room_id) as change:
            lapsed.filter(seat__room_id=room_id).delete()
            change.refresh()
