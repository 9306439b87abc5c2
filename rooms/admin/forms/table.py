"""Who may come to the table, and the room's own settings."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from hooks.admin.access import account_of
from hooks.admin.forms import ActionForm
from rooms.actions import keepers, rooms, seats
from rooms.admin.forms.base import RoomForm
from rooms.models import ModelProfile, Room, Seat
from rooms.models.room import default_locale
from rooms.store.keys import room_url, seat_url


class RoomFields(forms.Form):
    name = forms.CharField(label=_("Name"))
    locale = forms.ChoiceField(label=_("Language"), choices=Room.Locale, initial=default_locale)
    model_profile = forms.ModelChoiceField(
        ModelProfile.objects.only("name"), label=_("Model"), required=False, empty_label=_("The server's default")
    )


class NewRoom(RoomFields, ActionForm):
    def act(self, **fields: Any) -> None:
        self.room = rooms.create_room(account_of(self.request), **fields)


class Settings(RoomFields, RoomForm):
    def prepare(self) -> None:
        self.initial = {"name": self.room.name, "locale": self.room.locale, "model_profile": self.room.model_profile_id}

    def act(self, **fields: Any) -> None:
        rooms.update_room(self.keeper, **fields)
        self.tell(_("The settings are saved."))


class Invite(RoomForm):
    name = forms.CharField(label=_("Name"))
    role = forms.ChoiceField(label=_("Role"), choices=Seat.Role)

    def act(self, name: str, role: str) -> None:
        invite = seats.invite(self.keeper, name, role)
        self.link = seat_url(self.origin, self.room, invite.key)
        self.tell(_("%(name)s has a seat.") % {"name": invite.seat.name})


class RemoveSeat(RoomForm):
    id = forms.IntegerField()

    def act(self, id: int) -> None:
        seats.remove_seat(self.keeper, id)
        self.tell(_("The seat is removed, and its link no longer works."))


class OpenLink(RoomForm):
    def act(self) -> None:
        self.link = room_url(self.origin, self.room, seats.open_room_link(self.keeper))
        self.tell(_("Anyone who has the room's link can take a seat."))


class RevokeLink(RoomForm):
    def act(self) -> None:
        seats.revoke_room_link(self.keeper)
        self.tell(_("The room's link no longer works. Those who came by it keep their seats."))


class AddKeeper(RoomForm):
    username = forms.CharField(label=_("Username"))

    def act(self, username: str) -> None:
        self.tell(_("%(name)s now keeps this room too.") % {"name": keepers.add_keeper(self.keeper, username)})


class RemoveKeeper(RoomForm):
    name = forms.CharField()

    def act(self, name: str) -> None:
        keepers.remove_keeper(self.keeper, name)
        self.tell(_("%(name)s no longer keeps this room.") % {"name": name})
