"""The skills and cards that a room plays with, and their scripts."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from cards.models import Card
from hooks.api.scripts import Script
from hooks.base.limits import STRIKES_TO_SUSPEND
from hooks.models import Skill
from rooms.fields import JSONTextField
from rooms.models.room import InChapter, Room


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


class ImportedCard(InChapter):
    room = models.ForeignKey(Room, models.CASCADE, related_name="imported_cards", verbose_name=_("room"))
    card = models.ForeignKey(Card, models.PROTECT, related_name="imports", verbose_name=_("card"))
    name = models.CharField(_("name"), max_length=200)
    # Which of the card's greetings opened the room, if it was this card that did.
    greeting = models.PositiveIntegerField(_("opening"), null=True, blank=True)
    # {"message": …, "warnings": […]}, as the import answered.
    report = models.JSONField(_("import report"), default=dict)
    # The ids of the regex scripts that a keeper has switched off, and a schema uploaded in place of one behind a URL.
    regexes_off = models.JSONField(default=list, editable=False)
    schema_source = models.TextField(blank=True, editable=False)

    class Meta:
        verbose_name = _("imported card")
        verbose_name_plural = _("imported cards")
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["room", "name"], name="one_card_of_a_name_per_room")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_in_play(self) -> bool:
        return ImportedCard.objects.filter(self.IN_PLAY, pk=self.pk).exists()


class HookScript(models.Model):
    """A script's place and status in one room. A card's script is the room's own copy; a skill's is not."""

    room = models.ForeignKey(Room, models.CASCADE, related_name="scripts", verbose_name=_("room"))
    enabled_skill = models.OneToOneField(EnabledSkill, models.CASCADE, null=True, related_name="script")
    imported_card = models.ForeignKey(ImportedCard, models.CASCADE, null=True, related_name="scripts")
    name = models.CharField(_("name"), max_length=220)
    card_source = models.TextField(_("source"), blank=True)
    switched_on = models.BooleanField(_("switched on"), default=True)
    # Turns, and renders, in a row in which it hit a limit. They count only against the source that earned them.
    strikes = models.PositiveSmallIntegerField(default=0)
    render_strikes = models.PositiveSmallIntegerField(default=0)
    struck_digest = models.CharField(max_length=64, blank=True)
    # What the script declares at its top level, and the digest of the source that it was read from.
    declarations = JSONTextField(default=dict)
    declared_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        verbose_name = _("hook script")
        verbose_name_plural = _("hook scripts")
        ordering = [models.F("enabled_skill_id").asc(nulls_last=True), models.F("imported_card_id").asc(), "id"]
        constraints = [
            models.CheckConstraint(
                condition=models.Q(enabled_skill=None) ^ models.Q(imported_card=None), name="a_script_has_one_origin"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def source(self) -> str:
        return self.enabled_skill.skill.source if self.enabled_skill else self.card_source

    @property
    def script(self) -> Script:
        return Script(self.name, self.source)

    @property
    def digest(self) -> str:
        return self.script.digest

    @property
    def is_suspended(self) -> bool:
        return max(self.strikes, self.render_strikes) >= STRIKES_TO_SUSPEND and self.struck_digest == self.digest
