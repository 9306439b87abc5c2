"""Who may come to the table."""

from collections.abc import Callable

from django import forms
from django.utils.translation import gettext_lazy as _

from rooms.actions import rooms, seats
from rooms.admin.forms.base import RoomForm
from rooms.models import Room, Seat
from rooms.models.seat import MAX_NAME
from rooms.store.keys import hash_of, room_url, seat_url


class LinkForm(RoomForm):
    """Only the hash of a link's key is stored. The page shows the link beside the seat or room with that hash."""

    is_shown_once = True
    link = link_hash = ""

    def show_link(self, url_for: Callable[[str, Room, str], str], key: str) -> None:
        self.link, self.link_hash = url_for(self.request.build_absolute_uri("/"), self.room, key), hash_of(key)


class Invite(LinkForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_NAME)
    role = forms.ChoiceField(label=_("Role"), choices=Seat.Role)
    last_seat = forms.IntegerField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.initial = {"last_seat": self.room.seats.values_list("pk", flat=True).last() or 0}

    def act(self, name: str, role: str, last_seat: int) -> None:
        invite = seats.invite(self.keeper, name, role, last_seat)
        self.show_link(seat_url, invite.key)
        self.tell(_("%(name)s has a seat.") % {"name": invite.seat.name})


class ReissueLink(LinkForm):
    key = forms.IntegerField()
    seen = forms.CharField()

    def act(self, key: int, seen: str) -> None:
        invite = seats.reissue_link(self.keeper, key, seen)
        self.show_link(seat_url, invite.key)
        self.tell(_("%(name)s has a new link, and the old one no longer works.") % {"name": invite.seat.name})


class RemoveSeat(RoomForm):
    key = forms.IntegerField()

    def act(self, key: int) -> None:
        seats.remove_seat(self.keeper, key)
        self.tell(_("The seat is removed, and its link no longer works."))


class OpenTable(RoomForm):
    def perform(self) -> None:
        """It opens another tab, so its page stays, and may send it again."""
        self.next_url = seat_url(self.request.build_absolute_uri("/"), self.room, rooms.own_seat_key(self.keeper))


class OpenLink(LinkForm):
    seen = forms.CharField(required=False)

    def act(self, seen: str) -> None:
        self.show_link(room_url, seats.open_room_link(self.keeper, seen))
        self.tell(_("Anyone who has the room's link can take a seat."))


class RevokeLink(RoomForm):
    seen = forms.CharField()

    def act(self, seen: str) -> None:
        seats.revoke_room_link(self.keeper, seen)
        self.tell(_("The room's link no longer works. Those who came by it keep their seats."))
