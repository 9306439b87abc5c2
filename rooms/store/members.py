"""Who is acting in a room, and whether they may. The key in an invite link says who; only its hash is stored."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from rooms.errors import Forbidden, RoomGone
from rooms.game.world import World
from rooms.models import Room, Seat
from rooms.models.seat import PresentSeat
from rooms.store.changes import RoomTransaction, lock_room
from rooms.store.kept import KeptRoom


@dataclass(frozen=True)
class Member:
    """A keeper's account, or the holder of a seat's key. Making one proves nothing: each action checks it."""

    room: Room
    # Whose libraries a keeper draws on.
    account: User | None
    seat: Seat | None = None

    @classmethod
    def of_seat(cls, seat: Seat) -> Self:
        return cls(seat.room, seat.issued_by if seat.is_keeper else None, seat)

    @property
    def number(self) -> int | None:
        """With `is_keeper`, this makes a member a `Viewer`."""
        return self.seat.number if self.seat else None

    @property
    def is_keeper(self) -> bool:
        return self.seat is None or self.seat.is_keeper

    @property
    def name(self) -> str:
        """As the story shows it."""
        with translation.override(self.room.language):
            return self.seat.speaker if self.seat else _("Keeper")


def require_member(member: Member) -> None:
    """Asks the database, because a seat or an account can lose the room at any moment."""
    room_id = member.room.pk
    if member.seat:
        is_member = Seat.objects.valid().filter(pk=member.seat.pk, room=room_id).exists()
    else:
        accounts = User.objects.filter(pk=member.account.pk if member.account else 0, is_active=True, is_staff=True)
        is_member = accounts.filter(Q(is_superuser=True) | Q(rooms=room_id)).exists()
    if is_member:
        return
    if not Room.objects.filter(pk=room_id).exists():
        raise RoomGone
    raise seat_removed() if member.seat else Forbidden(_("You do not keep this room."))


def require_keeper(member: Member) -> None:
    if not member.is_keeper:
        raise Forbidden(_("Only a keeper can do that."))
    require_member(member)


def require_account(member: Member) -> None:
    """A keeper's seat runs the game, but cannot share or delete the room, or change its settings."""
    require_keeper(member)
    if member.seat:
        raise Forbidden(_("This needs a keeper's account token, not a seat key."))


@contextmanager
def lock_as_keeper(keeper: Member) -> Iterator[RoomTransaction]:
    with lock_room(keeper.room.pk) as change:
        require_keeper(keeper)
        yield change


@contextmanager
def editing_as_keeper(keeper: Member) -> Iterator[World]:
    with lock_as_keeper(keeper) as change, change.editing_world() as world:
        yield world


@contextmanager
def lock_as_member(member: Member) -> Iterator[tuple[RoomTransaction, Seat | None]]:
    """For what both seats and accounts can do. Gives the seat as it is now."""
    with lock_room(member.room.pk) as change:
        if not member.seat:
            require_member(member)
        yield change, seat_of(change, member) if member.seat else None


def seat_of(room: RoomTransaction | KeptRoom, member: Member) -> PresentSeat:
    """The member's seat as it is now."""
    if not member.seat:
        raise Refusal(_("That needs a seat at the table."))
    if not (seat := next((seat for seat in room.seats if seat.number == member.number), None)):
        raise seat_removed()
    return seat


def seat_removed() -> Forbidden:
    return Forbidden(_("Your seat at this table has been removed."))


def new_key() -> str:
    return secrets.token_urlsafe(24)


def hash_of(key: str) -> str:
    # A key is random and long, so a slow, salted hash would add nothing.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def seat_with_key(key: str) -> Seat | None:
    return Seat.objects.valid().select_related("room", "character", "issued_by").filter(key_hash=hash_of(key)).first()


def play_url(origin: str, room: Room, key: str, *, is_room_key: bool = False) -> str:
    """For a seat's key or the room's. Browsers send no fragment to a server, so it stays out of logs and referrers."""
    page = f"{settings.PUBLIC_URL or origin.rstrip('/')}{reverse('play')}?lang={room.locale}"
    return f"{page}#{'room' if is_room_key else 'key'}={key}"


def link_warnings(url: str) -> list[str]:
    if urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"):
        return []
    return [
        _(
            "This link works only on the server's own machine. For other people, start it with --host 0.0.0.0 and "
            "open it by its network address, or set TRPG_PUBLIC_URL."
        )
    ]
