"""Who may come to the table."""

from django import forms
from django.utils.translation import gettext_lazy as _

from rooms.actions import rooms, seats
from rooms.admin.forms.base import RoomForm
from rooms.models import Seat
from rooms.models.seat import MAX_NAME
from rooms.store.keys import room_url, seat_url


class SeatLinkForm(RoomForm):
    def show_link(self, invite: seats.Invite) -> None:
        self.link = seat_url(self.origin, self.room, invite.key)
        self.link_label = _("Send this link to %(name)s. It is shown only once.") % {"name": invite.seat.name}


class Invite(SeatLinkForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_NAME)
    role = forms.ChoiceField(label=_("Role"), choices=Seat.Role)
    last_seat = forms.IntegerField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.initial = {"last_seat": self.room.seats.values_list("pk", flat=True).last() or 0}

    def act(self, name: str, role: str, last_seat: int) -> None:
        self.show_link(invite := seats.invite(self.keeper, name, role, last_seat))
        self.tell(_("%(name)s has a seat.") % {"name": invite.seat.name})


class ReissueLink(SeatLinkForm):
    key = forms.IntegerField()

    def act(self, key: int) -> None:
        self.show_link(invite := seats.reissue_link(self.keeper, key))
        self.tell(_("%(name)s has a new link, and the old one no longer works.") % {"name": invite.seat.name})


class RemoveSeat(RoomForm):
    key = forms.IntegerField()

    def act(self, key: int) -> None:
        seats.remove_seat(self.keeper, key)
        self.tell(_("The seat is removed, and its link no longer works."))


class OpenTable(RoomForm):
    def perform(self) -> None:
        """It opens another tab, so its page stays, and may send it again."""
        self.next_url = seat_url(self.origin, self.room, rooms.own_seat_key(self.keeper))


class OpenLink(RoomForm):
    seen = forms.CharField(required=False)

    def act(self, seen: str) -> None:
        self.link = room_url(self.origin, self.room, seats.open_room_link(self.keeper, seen))
        self.link_label = str(_("Send this link. It is shown only once."))
        self.tell(_("Anyone who has the room's link can take a seat."))


class RevokeLink(RoomForm):
    def act(self) -> None:
        seats.revoke_room_link(self.keeper)
        self.tell(_("The room's link no longer works. Those who came by it keep their seats."))
