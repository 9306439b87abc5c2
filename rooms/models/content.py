"""The skills and cards that a room plays with, and their scripts."""

import hashlib

from django.db import models
from django.utils.translation import gettext_lazy as _

from cards.models import Card
from hooks.models import Skill
from hooks.scripts import Script
from rooms.models.room import Room

STRIKES_TO_SUSPEND = 3


class EnabledSkill(models.Model):
    room = models.ForeignKey(Room, models.CASCADE, related_name="enabled_skills", verbose_name=_("room"))
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="uses", verbose_name=_("skill"))

    class Meta:
        verbose_name = _("enabled skill")
        verbose_name_plural = _("enabled skills")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["room", "skill"], name="a_skill_is_enabled_once")]

    def __str__(self) -> str:
        return str(self.skill)


class ImportedCard(models.Model):
    room = models.ForeignKey(Room, models.CASCADE, related_name="imported_cards", verbose_name=_("room"))
    card = models.ForeignKey(Card, models.PROTECT, related_name="imports", verbose_name=_("card"))
    name = models.CharField(_("name"), max_length=200)
    # Which of the card's greetings opened the room, if it was this card that did.
    greeting = models.PositiveIntegerField(_("opening"), null=True, blank=True)
    # {"message": …, "warnings": […]}, as the import answered.
    report = models.JSONField(_("import report"), default=dict)

    class Meta:
        verbose_name = _("imported card")
        verbose_name_plural = _("imported cards")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["room", "name"], name="one_card_of_a_name_per_room")]

    def __str__(self) -> str:
        return self.name


class HookScript(models.Model):
    """A script's place and standing in one room. A card's script is the room's own copy; a skill's is not."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="scripts", verbose_name=_("room"))
    enabled_skill = models.OneToOneField(EnabledSkill, models.CASCADE, null=True, related_name="script")
    imported_card = models.ForeignKey(ImportedCard, models.CASCADE, null=True, related_name="scripts")
    name = models.CharField(_("name"), max_length=220)
    card_source = models.TextField(_("source"), blank=True)
    switched_on = models.BooleanField(_("switched on"), default=True)
    # Turns in a row in which the script hit a limit. They count only against the source that earned them.
    strikes = models.PositiveSmallIntegerField(default=0)
    struck_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        verbose_name = _("hook script")
        verbose_name_plural = _("hook scripts")
        ordering = [
            models.F("enabled_skill_id").asc(nulls_last=True),
            models.F("imported_card_id").asc(),
            "id",
        ]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(enabled_skill=None) ^ models.Q(imported_card=None), name="a_script_has_one_origin"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def script(self) -> Script:
        return Script(self.name, self.enabled_skill.skill.source if self.enabled_skill else self.card_source)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.script.source.encode()).hexdigest()

    @property
    def current_strikes(self) -> int:
        return self.strikes if self.strikes and self.struck_digest == self.digest else 0

    @property
    def is_suspended(self) -> bool:
        return self.current_strikes >= STRIKES_TO_SUSPEND
