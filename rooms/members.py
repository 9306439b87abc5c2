from dataclasses import dataclass
from typing import Self

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from rooms.errors import Forbidden
from rooms.models import Room, Seat


@dataclass(frozen=True)
class Member:
    """Whoever acts in a room: a keeper's account, or the holder of a seat's key."""

    room: Room
    # Whose libraries a keeper draws on.
    account: User | None
    seat: Seat | None = None

    @classmethod
    def of_account(cls, room: Room, account: User) -> Self:
        if not Room.objects.kept_by(account).filter(pk=room.pk).exists():
            raise Forbidden(_("You do not keep this room."))
        return cls(room, account)

    @classmethod
    def of_seat(cls, seat: Seat) -> Self:
        return cls(seat.room, seat.issued_by if seat.is_keeper else None, seat)

    @property
    def is_keeper(self) -> bool:
        return self.seat is None or self.seat.is_keeper

    @property
    def name(self) -> str:
        return self.seat.speaker if self.seat else _("Keeper")


def require_keeper(member: Member) -> None:
    if not member.is_keeper:
        raise Forbidden(_("Only a keeper can do that."))
