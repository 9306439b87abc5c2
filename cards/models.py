from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from hooks.ownership import LibraryQuerySet


class Card(models.Model):
    """One card file. Its content never changes: a new version of a card is a new row."""

    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="cards", verbose_name=_("owner")
    )
    name = models.CharField(_("name"), max_length=200)
    filename = models.CharField(_("file name"), max_length=200)
    original = models.FileField(_("original file"), max_length=200)
    portrait = models.FileField(_("portrait"), max_length=200, blank=True)
    # A CardData as JSON, and its SHA-256. Text, because PostgreSQL's jsonb would reorder keys.
    content = models.TextField(editable=False)
    digest = models.CharField(max_length=64, db_index=True, editable=False)
    entry_count = models.PositiveIntegerField(_("lore entries"))
    script_count = models.PositiveIntegerField(_("scripts"))
    warnings = models.JSONField(_("warnings"), default=list, editable=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    objects = LibraryQuerySet.as_manager()

    class Meta:
        verbose_name = _("card")
        verbose_name_plural = _("cards")
        ordering = ["name", "-updated_at"]

    def __str__(self) -> str:
        return self.name
