"""Making and copying a room, its settings, and the seats, links and accounts that have a place in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django import forms
from django.contrib import messages
from django.forms import BooleanField, CharField, ChoiceField, FileField, IntegerField
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from cards.library import bundled_module
from cards.models import Card
from cards.values.numbers import tidy
from hooks.admin.base import page_of
from hooks.base.errors import Refusal, require_found
from hooks.skills.library import find_skill
from rooms.actions import Answer, cards, copies, keepers, rooms, scripts, seats
from rooms.admin.forms.base import EditForm, OnceForm, RoomForm, action_form, button, register
from rooms.admin.forms.content import in_brief
from rooms.game.people import MAX_NAME
from rooms.models import ModelProfile, Room, Seat, Turn
from rooms.models.profile import default_endpoint
from rooms.models.room import LANGUAGE_CODES, default_locale
from rooms.store.members import Member, hash_of, link_warnings, play_url

MADE = _("The new room is ready. Its seats need new links: issue them under Players.")
SEAT_REMOVED = _("The seat is removed, and its link no longer works.")
LINK_REVOKED = _("The room's link no longer works. Those who came by it keep their seats.")

button("remove_seat", seats.remove_seat, SEAT_REMOVED, seat_id=IntegerField())
button("revoke_link", seats.revoke_room_link, LINK_REVOKED, seen=CharField())
button("add_keeper", keepers.add_keeper, username=CharField(label=_("Username")))


def show_link(form: RoomForm, key: str, *, is_room_key: bool = False) -> None:
    """Only the hash of a link's key is stored. The page shows the link beside the seat or room with that hash."""
    link = play_url(form.request.build_absolute_uri("/"), form.room, key, is_room_key=is_room_key)
    form.shown_once = {"link": link, "hash": hash_of(key)}
    for warning in link_warnings(link):
        messages.warning(form.request, warning)


@register("invite")
class Invite(RoomForm):
    name = CharField(label=_("Name"), max_length=MAX_NAME)
    role = ChoiceField(label=_("Role"), choices=Seat.Role)
    last_seat = IntegerField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        self.initial = {"last_seat": self.room.seats.values_list("number", flat=True).last() or 0}

    def act(self, name: str, role: str, last_seat: int) -> None:
        invite = seats.invite(self.keeper, name, role, last_seat)
        show_link(self, invite.key)
        self.tell(_("%(name)s has a seat.") % {"name": invite.seat.name})


@action_form("reissue_link", key=IntegerField(), seen=CharField())
def reissue_link(form: RoomForm, key: int, seen: str) -> None:
    invite = seats.reissue_link(form.keeper, key, seen)
    show_link(form, invite.key)
    form.tell(_("%(name)s has a new link, and the old one no longer works.") % {"name": invite.seat.name})


@register("open_table")
class OpenTable(RoomForm):
    def perform(self) -> None:
        """It opens another tab, so its page stays, and may send it again."""
        self.next_url = play_url(self.request.build_absolute_uri("/"), self.room, seats.own_seat_key(self.keeper))


@action_form("open_link", seen=CharField(required=False))
def open_link(form: RoomForm, seen: str) -> None:
    show_link(form, seats.open_room_link(form.keeper, seen), is_room_key=True)
    form.tell(_("Anyone who has the room's link can take a seat."))


class RoomFields(OnceForm):
    name = CharField(label=_("Name"), max_length=Room.MAX_NAME)
    locale = ChoiceField(label=_("Language"), choices=Room.Locale)
    model_profile = forms.ModelChoiceField(
        ModelProfile.objects.only("name"), label=_("Model"), required=False, empty_label=_("The server's default")
    )
    pace = ChoiceField(label=_("Pace"), choices=Room.Pace, widget=forms.RadioSelect)
    dice = ChoiceField(label=_("Dice"), choices=Room.Dice, widget=forms.RadioSelect)
    daily_tokens = Room._meta.get_field("daily_tokens").formfield(max_value=10**15)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not self.account.is_superuser:
            del self.fields["daily_tokens"]


def first_settings() -> dict[str, Any]:
    """What the admin proposes for a new room. It gets a model, even if the server has none of its own."""
    profile = None if default_endpoint() else ModelProfile.objects.order_by("pk").first()
    # English is also what a browser gets that asks for neither language, so it does not overrule the server's.
    locale = Room.Locale.CHINESE if get_language() == LANGUAGE_CODES["zh"] else default_locale()
    return {"locale": locale, "model_profile": profile, "pace": Room.Pace.EACH, "dice": Room.Dice.PLAYERS}


class NewRoom(RoomFields):
    def prepare(self) -> None:
        self.initial = first_settings()

    def act(self, **fields: Any) -> None:
        self.next_url = page_of(rooms.create_room(self.account, **fields))


class NewInvestigation(NewRoom):
    # The module's notes set them.
    pace = dice = None  # type: ignore[assignment]

    def prepare(self) -> None:
        self.initial = first_settings() | {"name": _("Line Nine")}

    def act(self, **fields: Any) -> None:
        with room_for_import(self, **fields) as keeper:
            answer = cards.import_file(keeper, *bundled_module(keeper.room.locale))
        ready = _("The investigation is ready. Invite your players, and each can claim a character.")
        self.tell(ready, answer.warnings)


class NewRoomWithCard(OnceForm):
    card = IntegerField()
    rules = CharField(required=False)

    def act(self, card: int, rules: str) -> None:
        own = Card.objects.usable_by(self.account).defer("content").filter(pk=card).first()
        found = require_found(own, str(_("That card is not in your library.")))
        with room_for_import(self, name=found.name[: Room.MAX_NAME], **first_settings()) as keeper:
            if rules:
                scripts.enable_skill(keeper, find_skill(self.account, rules))
            answer = cards.import_world(keeper, found)
        self.tell(_("The room is ready. Invite your players."), in_brief(answer).warnings)


@contextmanager
def room_for_import(form: OnceForm, **fields: Any) -> Iterator[Member]:
    """Makes a room, to which the form then leads. If the import is refused, the room is deleted again."""
    keeper = Member(rooms.create_room(form.account, **fields), form.account)
    try:
        yield keeper
    except Refusal:
        rooms.delete_room(keeper)
        raise
    form.next_url = page_of(keeper.room)


@register("settings")
class Settings(EditForm, RoomFields):
    post_hours = forms.FloatField(label=_("Hours to wait by post"), min_value=0.01, max_value=Room.MAX_POST_HOURS)
    referee = ChoiceField(label=_("Referee"), choices=Room.Referee, widget=forms.RadioSelect)
    referee_profile = forms.ModelChoiceField(
        ModelProfile.objects.only("name"), label=_("Referee's model"), required=False, empty_label=_("The same model")
    )
    journal_with_cards = Room._meta.get_field("journal_with_cards").formfield(required=False)
    field_order = ["name", "locale", "model_profile", "referee_profile", "pace", "post_hours", "dice", "referee"]

    def prepare(self) -> None:
        self.initial = forms.model_to_dict(self.room, list(self.fields)) | {"post_hours": tidy(self.room.post_hours)}

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> Answer:
        rooms.update_room(self.keeper, seen, **edits)
        return Answer(str(_("The settings are saved.")))


@action_form("remove_keeper", name=CharField(), revoke_links=BooleanField(required=False))
def remove_keeper(form: RoomForm, name: str, revoke_links: bool) -> Answer:
    answer = keepers.remove_keeper(form.keeper, name, revoke_links)
    if not Room.objects.kept_by(form.account).filter(pk=form.room.pk).exists():
        form.next_url = reverse("admin:index")
    return answer


class ImportRoom(OnceForm):
    file = FileField(label=_("A room's export"))

    def act(self, file: IO[bytes]) -> None:
        copy = copies.import_room(self.account, file)
        self.next_url = page_of(copy.room)
        self.tell(MADE, copy.warnings)


@register("branch")
class Branch(RoomForm):
    turn = IntegerField(label=_("Copy the room as it stood after turn"), min_value=0)

    def prepare(self) -> None:
        done = self.room.turns.filter(status=Turn.Status.DONE).order_by("number")
        self.initial = {"turn": done.values_list("number", flat=True).last() or 0}

    def act(self, turn: int) -> None:
        copy = copies.branch_room(self.keeper, turn)
        self.next_url = page_of(copy.room)
        self.tell(MADE, copy.warnings)
