from typing import Self

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _

from rooms.fields import JSONTextField
from rooms.llm.narrator import Endpoint
from rooms.models.profile import ModelProfile, default_endpoint

LANGUAGE_CODES = {"en": "en", "zh": "zh-hans"}


def default_locale() -> str:
    return settings.ROOM_LOCALE


class RoomQuerySet(models.QuerySet["Room"]):
    def kept_by(self, account: User) -> Self:
        return self.all() if account.is_superuser else self.filter(keepers=account)


class Room(models.Model):
    class Locale(models.TextChoices):
        ENGLISH = "en", "English"
        CHINESE = "zh", "简体中文"

    MAX_NAME = 100

    name = models.CharField(_("name"), max_length=MAX_NAME)
    keepers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="rooms", verbose_name=_("keepers"))
    locale = models.CharField(_("language"), max_length=2, choices=Locale, default=default_locale)
    model_profile = models.ForeignKey(
        ModelProfile,
        models.SET_NULL,
        null=True,
        blank=True,
        verbose_name=_("model"),
        help_text=_("Leave empty for the server's own model, or the rehearsal keeper if it has none."),
    )
    # The hash of the key on which newcomers seat themselves. Empty while there is no such link.
    link_hash = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    objects = RoomQuerySet.as_manager()

    class Meta:
        verbose_name = _("room")
        verbose_name_plural = _("rooms")
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    @property
    def language(self) -> str:
        """Django's code for the room's language."""
        return LANGUAGE_CODES[self.locale]

    @property
    def endpoint(self) -> Endpoint | None:
        """The room's model. Without one, the rehearsal keeper plays."""
        return self.model_profile.endpoint if self.model_profile else default_endpoint()


class RoomState(models.Model):
    """What play changes in a room. Its row is the room's lock: write it only through `rooms.changes`."""

    room = models.OneToOneField(Room, models.CASCADE, primary_key=True, related_name="state")
    tree = JSONTextField(_("card tree"), default=dict)
    # The tree's described leaves and $meta rules.
    shape = JSONTextField(default=dict)
    # [path, shown] pairs. The longest path that matches a leaf decides.
    exposure = JSONTextField(default=list)
    clock = models.CharField(_("game clock"), max_length=200, blank=True)
    lore_timers = JSONTextField(default=dict)
    chat_variables = JSONTextField(default=dict)
    opening = models.TextField(_("opening"), blank=True)
    # Takes back what the opening did to the variables, so that the keeper can pick another.
    opening_patch = JSONTextField(default=list)
    portrait = models.CharField(max_length=200, blank=True)
    # What players have rolled by hand since the last input. The next turn tells the Keeper.
    table_rolls = JSONTextField(default=list)
    turns_in_story = models.PositiveIntegerField(default=0)
    last_turn = models.PositiveIntegerField(default=0)
    last_event = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.room)
