import secrets
from functools import cached_property
from typing import Self

from django.conf import settings
from django.contrib.auth.models import User
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cards.values.declarations import Declaration
from rooms.fields import JSONTextField
from rooms.llm.narrator import Endpoint
from rooms.llm.quirks import fitted
from rooms.models.profile import ModelProfile, default_endpoint

LANGUAGE_CODES = {"en": "en", "zh": "zh-hans"}


def default_locale() -> str:
    return settings.ROOM_LOCALE


def new_version() -> int:
    """Random, so that neither a restore nor a rollback can bring a version back with other rows behind it."""
    return secrets.randbits(62)


def new_seed() -> int:
    return secrets.randbits(32)


class RoomQuerySet(models.QuerySet["Room"]):
    def kept_by(self, account: User) -> Self:
        whole = self.filter(is_whole=True)
        return whole if account.is_superuser else whole.filter(keepers=account)


class Room(models.Model):
    class Locale(models.TextChoices):
        ENGLISH = "en", "English"
        CHINESE = "zh", "简体中文"

    class Pace(models.TextChoices):
        EACH = "each", _("The Keeper answers each action by itself. This suits one player.")
        ROUND = "round", _("The Keeper waits until everyone has acted, and answers all at once. This suits a group.")
        POST = "post", _("The Keeper waits for every player, online or not, for some hours. This suits a game by post.")

    class Referee(models.TextChoices):
        AUTO = "auto", _("The referee is on if the room has a rule skill, a script's tool or a sealed section.")
        ON = "on", _("The referee is on. It rules before each narration, and keeps the books after it.")
        OFF = "off", _("The referee is off. The narrator does every job, and reads sealed sections too.")

    class Dice(models.TextChoices):
        PLAYERS = "players", _("Players roll their own checks, with a button, and the Keeper waits for them.")
        KEEPER = "keeper", _("The Keeper rolls every check.")

    MAX_NAME = 100
    POST_HOURS, MAX_POST_HOURS = 24, 720

    name = models.CharField(_("name"), max_length=MAX_NAME)
    keepers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="rooms", verbose_name=_("keepers"))
    locale = models.CharField(_("language"), max_length=2, choices=Locale, default=default_locale)
    model_profile = models.ForeignKey(
        ModelProfile,
        models.PROTECT,
        null=True,
        blank=True,
        verbose_name=_("model"),
        help_text=_("Leave empty for the server's own model, or the rehearsal keeper if it has none."),
    )
    pace = models.CharField(_("pace"), max_length=10, choices=Pace, default=Pace.EACH)
    post_hours = models.FloatField(
        _("hours to wait by post"),
        default=POST_HOURS,
        validators=[MinValueValidator(0), MaxValueValidator(MAX_POST_HOURS)],
    )
    dice = models.CharField(_("dice"), max_length=10, choices=Dice, default=Dice.KEEPER)
    referee = models.CharField(_("referee"), max_length=4, choices=Referee, default=Referee.AUTO)
    referee_profile = models.ForeignKey(
        ModelProfile,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        verbose_name=_("referee's model"),
        help_text=_("For the ruling and the record. Leave empty for the room's model."),
    )
    journal_with_cards = models.BooleanField(
        _("keep the journal, inventories and deadlines with a SillyTavern card too"), default=False
    )
    daily_tokens = models.PositiveBigIntegerField(
        _("tokens a day"), null=True, blank=True, help_text=_("Leave empty for the server's own cap. 0 means no cap.")
    )
    # The hash of the key on which newcomers seat themselves. Empty while there is no such link.
    link_hash = models.CharField(max_length=64, blank=True, db_index=True, editable=False)
    # What cards' {{pick}} goes by. A copy of the room keeps it, and so picks the same.
    seed = models.PositiveBigIntegerField(default=new_seed, editable=False)
    # False while an import or a branch is still storing its story. Nobody can reach the room until then.
    is_whole = models.BooleanField(default=True, editable=False)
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
    def is_by_post(self) -> bool:
        return self.pace == self.Pace.POST

    @property
    def endpoint(self) -> Endpoint | None:
        """The room's model. Without one, the rehearsal keeper plays."""
        endpoint = self.model_profile.endpoint if self.model_profile else default_endpoint()
        return endpoint and fitted(endpoint)

    @property
    def referee_endpoint(self) -> Endpoint | None:
        return fitted(self.referee_profile.endpoint) if self.referee_profile else None

    @property
    def token_cap(self) -> int:
        """For one day. 0 means none."""
        return settings.DAILY_TOKENS if self.daily_tokens is None else self.daily_tokens


class RoomState(models.Model):
    """What play changes in a room. Its row is the room's lock: write it only through `rooms.store.changes`."""

    room = models.OneToOneField(Room, models.CASCADE, primary_key=True, related_name="state")
    # Every write to the room replaces it, which tells other processes that the room they keep in memory is out of date.
    version = models.PositiveBigIntegerField(default=new_version)

    # `rooms.game.world.World` describes these.
    tree = JSONTextField(_("card tree"), default=dict)
    shape = JSONTextField(default=dict)
    exposure = JSONTextField(default=list)
    clock = models.CharField(_("game clock"), max_length=200, blank=True)
    sheets = JSONTextField(default=dict)
    sidebar = JSONTextField(default=dict)
    facts = JSONTextField(default=dict)
    journal = JSONTextField(default=dict)
    hand_edits = JSONTextField(default=dict)
    chapter = models.PositiveBigIntegerField(default=0)
    parts = JSONTextField(default=dict)

    # Takes back what the opening did to the world, so that the keeper can pick another.
    opening_patch = JSONTextField(default=list)
    portrait = models.CharField(max_length=200, blank=True)
    summary = models.ForeignKey("Summary", models.SET_NULL, null=True, related_name="+")

    # What the running scripts add to the room: a `rooms.game.commands.ScriptFeatures`.
    rules = JSONTextField(default=dict)
    # What `render` handlers drew, as {"seats": regions by seat id, "warnings": […]}, and the event that outdated it.
    rendered = JSONTextField(default=dict)
    render_due = models.PositiveBigIntegerField(null=True, db_index=True)

    # The ids of the seats that have acted or passed in the round that is being gathered.
    declared_seats = JSONTextField(default=list)
    round_number = models.PositiveIntegerField(default=1)
    # In play by post, when the table began to wait for the round and for each ask: see `rooms.store.table`.
    waiting_since = JSONTextField(default=dict)
    turns_in_story = models.PositiveIntegerField(default=0)
    last_turn = models.PositiveIntegerField(default=0)
    last_event = models.PositiveBigIntegerField(default=0)
    # The TraceTexts that the latest trace refers to.
    trace_digests = JSONTextField(default=list)

    # Real tokens for each estimated one, which depends on the language as well as on the model.
    token_factor = models.FloatField(default=1)
    usage_day = models.DateField(null=True)
    usage_tokens = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return str(self.room)

    @property
    def tokens_today(self) -> int:
        return self.usage_tokens if self.usage_day == timezone.now().date() else 0


class InChapter(models.Model):
    """A row that is in play only during one chapter. It stays meanwhile, so that undo can bring it back."""

    IN_PLAY = models.Q(chapter=None) | models.Q(chapter=models.F("room__state__chapter"))

    # None for every chapter.
    chapter = models.PositiveBigIntegerField(null=True, editable=False)

    class Meta:
        abstract = True


class Variable(models.Model):
    """A module variable: its declaration and its value. Write it through `rooms.store.changes`."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="variables", verbose_name=_("room"))
    name = models.CharField(_("id"), max_length=200)
    definition = JSONTextField(_("declaration"))
    value = JSONTextField(_("value"))
    # The name of the script that declared it. Empty if a keeper or a card did.
    declared_by = models.CharField(max_length=220, blank=True)

    class Meta:
        verbose_name = _("variable")
        verbose_name_plural = _("variables")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["room", "name"], name="one_variable_of_a_name_per_room")]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def declaration(self) -> Declaration:
        return Declaration.model_validate(self.definition)
