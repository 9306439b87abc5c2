"""The accounts that keep a room."""

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from rooms.changes import changing
from rooms.members import Member, require_keeper
from rooms.models import Seat


def add_keeper(keeper: Member, username: str) -> User:
    require_keeper(keeper)
    name = User.normalize_username(username).strip()
    if not (account := User.objects.filter(username=name, is_active=True, is_staff=True).first()):
        raise Refusal(_("There is no keeper's account called “%(name)s”.") % {"name": name})
    keeper.room.keepers.add(account)
    return account


def remove_keeper(keeper: Member, username: str) -> None:
    """The keeper seats that the account issued go too, since it may still hold their keys."""
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        room = change.room
        if not (account := room.keepers.filter(username=username).first()):
            raise Refusal(_("“%(name)s” does not keep this room.") % {"name": username})
        if room.keepers.count() == 1:
            raise Refusal(_("A room needs at least one keeper."))
        room.keepers.remove(account)
        room.seats.filter(role=Seat.Role.KEEPER, issued_by=account).delete()
        change.refresh()
