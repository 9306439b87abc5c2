"""The transaction in which a room changes. It locks the room, and tells the table once it has committed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from rooms.frames import Frame, encode
from rooms.live.hub import hub
from rooms.live.notices import Notice
from rooms.live.view import notice_of, view_of
from rooms.models import Event, RoomState, Variable
from rooms.rows import PresentSeat, locked_state, seats_of, variables_of


class Change:
    def __init__(self, state: RoomState) -> None:
        self.state = state
        self.room = state.room
        self.events: list[Event] = []
        self.changed_fields: set[str] = set()
        self.refreshes = False
        self.sequels: list[Callable[[], None]] = []

    @cached_property
    def variables(self) -> list[Variable]:
        return variables_of(self.room.pk)

    @cached_property
    def seats(self) -> list[PresentSeat]:
        """Read once, so change a seat before asking for them."""
        return seats_of(self.room.pk)

    def save(self, *fields: str) -> None:
        """Marks fields of the state to be written when the change ends."""
        self.changed_fields.update(fields)

    def announce(
        self, frame: Frame, kind: Event.Kind = Event.Kind.PASSING, turn: int | None = None, keepers_only: bool = False
    ) -> None:
        seq = self.state.last_event + len(self.events) + 1
        text = encode(frame | ({"turn": turn} if turn else {}) | {"seq": seq})
        event = Event(room=self.room, seq=seq, kind=kind, turn_number=turn, keepers_only=keepers_only, frame=text)
        self.events.append(event)

    def refresh(self) -> None:
        """Sends the table its state and presence, if they come out different."""
        self.refreshes = True

    def then(self, sequel: Callable[[], None]) -> None:
        """Runs it once the change has committed and the table has been told."""
        self.sequels.append(sequel)

    def finish(self) -> Notice | None:
        after = self.state.last_event
        if self.events or self.refreshes:
            # A refresh takes a number too, so that a process that misses it can tell.
            self.state.last_event += len(self.events) or 1
            self.save("last_event")
        Event.objects.bulk_create(self.events)
        self.state.save(update_fields=self.changed_fields)
        if self.state.last_event == after:
            return None
        view = view_of(self.state, self.seats, self.variables) if self.refreshes else None
        return notice_of(self.state, after, self.events, view)


@contextmanager
def changing(room_id: int) -> Iterator[Change]:
    """Keep the block short: on SQLite it holds the write lock of every room. Do not nest it."""
    with transaction.atomic():
        if not (states := locked_state(room_id)):
            raise Refusal(_("This room no longer exists."))
        change = Change(*states)
        yield change
        with translation.override(change.room.language):
            notice = change.finish()
        if notice:
            transaction.on_commit(lambda: hub.publish(notice), robust=True)
        for sequel in change.sequels:
            transaction.on_commit(sequel, robust=True)
