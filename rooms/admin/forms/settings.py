"""A room's own settings, and the accounts that keep it."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from hooks.admin.access import account_of
from rooms.actions import keepers, rooms
from rooms.admin.forms.base import EditForm, OnceForm, RoomForm
from rooms.models import ModelProfile, Room
from rooms.models.room import default_locale


class RoomFields(OnceForm):
    name = forms.CharField(label=_("Name"), max_length=Room.MAX_NAME)
    locale = forms.ChoiceField(label=_("Language"), choices=Room.Locale, initial=default_locale)
    model_profile = forms.ModelChoiceField(
        ModelProfile.objects.only("name"), label=_("Model"), required=False, empty_label=_("The server's default")
    )
    pace = forms.ChoiceField(label=_("Pace"), choices=Room.Pace, initial=Room.Pace.EACH, widget=forms.RadioSelect)
    daily_tokens = forms.IntegerField(
        label=_("Tokens a day"),
        required=False,
        min_value=0,
        max_value=10**15,
        help_text=_("Leave empty for the server's own cap. 0 means no cap."),
    )

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(request, **options)
        if not request.user.is_superuser:
            del self.fields["daily_tokens"]


class NewRoom(RoomFields):
    def act(self, **fields: Any) -> None:
        self.room = rooms.create_room(account_of(self.request), **fields)


class Settings(EditForm, RoomFields):
    def prepare(self) -> None:
        self.initial = forms.model_to_dict(self.room, list(self.fields))

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> None:
        rooms.update_room(self.keeper, seen, **edits)
        self.tell(_("The settings are saved."))


class AddKeeper(RoomForm):
    username = forms.CharField(label=_("Username"))

    def act(self, username: str) -> None:
        self.tell(_("%(name)s now keeps this room too.") % {"name": keepers.add_keeper(self.keeper, username)})


class RemoveKeeper(RoomForm):
    name = forms.CharField()

    def act(self, name: str) -> None:
        answer = keepers.remove_keeper(self.keeper, name)
        self.tell(answer.message, answer.warnings)
        if not Room.objects.kept_by(account_of(self.request)).filter(pk=self.room.pk).exists():
            self.next_url = reverse("admin:index")
