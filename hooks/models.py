import hashlib
import json
from typing import Self, TypeVar

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import get_language
from django.utils.translation import gettext_lazy as _

from hooks.api.scripts import Script
from hooks.base.text import text_in
from hooks.base.uploads import asset_names

Item = TypeVar("Item", bound=models.Model)


class LibraryQuerySet(models.QuerySet[Item]):
    """For skills and cards. An item without an `owner` is for everyone to use."""

    def usable_by(self, account: User | None) -> Self:
        if account and account.is_superuser:
            return self.all()
        return self.filter(models.Q(owner=account) | models.Q(owner=None))

    def nearest_first(self, account: User | None) -> Self:
        """The account's own items, then everyone's, then (for a superuser) other keepers'."""
        distance = models.Case(models.When(owner=account, then=0), models.When(owner=None, then=1), default=2)
        return self.usable_by(account).order_by(distance, "-updated_at")


class Skill(models.Model):
    slug = models.CharField(_("id"), max_length=64)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="skills", verbose_name=_("owner")
    )
    description = models.TextField(_("description"))
    # The description in other languages, by their codes.
    descriptions = models.JSONField(default=dict, editable=False)
    body = models.TextField(_("advice to the Keeper"), blank=True)
    source = models.TextField("hooks.js", blank=True)
    # Each picture's path from the skill's folder, and its name in storage.
    pictures = models.JSONField(default=dict, editable=False)
    # For a skill that is read from a folder: its name, and a digest of its files' sizes and times when last read.
    folder_name = models.CharField(max_length=255, blank=True, editable=False)
    folder_stamp = models.CharField(max_length=200, blank=True, editable=False)
    updated_at = models.DateTimeField(_("updated"), auto_now=True)

    objects = LibraryQuerySet.as_manager()

    class Meta:
        verbose_name = _("skill")
        verbose_name_plural = _("skills")
        ordering = ["slug"]
        constraints = [
            models.UniqueConstraint(fields=["owner", "slug"], name="one_skill_of_an_id_per_owner"),
            models.UniqueConstraint(fields=["slug"], condition=models.Q(owner=None), name="one_common_skill_of_an_id"),
        ]

    def __str__(self) -> str:
        return self.slug

    @property
    def local_description(self) -> str:
        """In the language that is active, if the skill has it."""
        return text_in(self.descriptions, get_language() or "en", default=self.description)

    @property
    def version(self) -> str:
        """Changes with any text that an editor shows."""
        return hashlib.sha256(json.dumps([self.description, self.body, self.source]).encode()).hexdigest()

    @property
    def script(self) -> Script:
        return Script(f"{self.slug}/hooks.js", self.source, asset_names(self.pictures))
