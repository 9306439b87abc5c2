from collections.abc import Iterable

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from rooms.models.room import Room

MAX_NAME = 60


class Seat(models.Model):
    """A place at the table. Whoever holds its key acts as it, with no account."""

    class Role(models.TextChoices):
        PLAYER = "player", _("player")
        KEEPER = "keeper", _("keeper")

    room = models.ForeignKey(Room, models.CASCADE, related_name="seats", verbose_name=_("room"))
    name = models.CharField(_("name"), max_length=MAX_NAME)
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.PLAYER)
    key_hash = models.CharField(max_length=64, unique=True, editable=False)
    # A keeper's seat draws on this account's libraries.
    issued_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, editable=False, related_name="+"
    )
    character_name = models.CharField(_("character"), max_length=MAX_NAME, blank=True)
    character_description = models.TextField(_("character description"), blank=True)
    portrait = models.FileField(_("portrait"), max_length=200, blank=True)
    # Ids of the latest inputs, so that one sent again after a dropped link is not played twice.
    recent_inputs = models.JSONField(default=list, editable=False)
    created_at = models.DateTimeField(_("created"), auto_now_add=True)

    class Meta:
        verbose_name = _("seat")
        verbose_name_plural = _("seats")
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_keeper(self) -> bool:
        return self.role == self.Role.KEEPER

    @property
    def speaker(self) -> str:
        """The name that this seat goes by in the story."""
        return self.character_name or self.name


def first_player(seats: Iterable[Seat]) -> str:
    """Who {{user}} is where nobody acts."""
    return next((seat.speaker for seat in seats if not seat.is_keeper), str(_("Traveller")))


class Connection(models.Model):
    """An open socket. Its process keeps renewing it, so those of a dead process lapse."""

    id = models.UUIDField(primary_key=True)
    seat = models.ForeignKey(Seat, models.CASCADE, related_name="connections")
    process = models.UUIDField(db_index=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.id)
