"""Reading a card takes much memory, so a process reads only a few at once. Nobody waits, as that holds a thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from rooms.errors import TooFast
from rooms.store.members import Member

MAX_IMPORTS = 6
MAX_IMPORTS_PER_PLAYER = 1
# For all of one room's players, so that one table cannot use up the process's share.
MAX_IMPORTS_PER_ROOM = 4

lock = threading.Lock()
running: list[Member] = []


@contextmanager
def import_slot(member: Member) -> Iterator[None]:
    with lock:
        players = [other for other in running if other.room == member.room and not other.is_keeper]
        own = [other for other in players if other.pk == member.pk]
        has_had_share = len(own) >= MAX_IMPORTS_PER_PLAYER or len(players) >= MAX_IMPORTS_PER_ROOM
        if len(running) >= MAX_IMPORTS or (has_had_share and not member.is_keeper):
            raise TooFast(_("Other files are being imported. Try again in a moment."))
        running.append(member)
    try:
        yield
    finally:
        with lock:
            running.remove(member)
