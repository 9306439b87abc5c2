"""The skill library's pages, and what all of the admin's pages are built from."""

from django.contrib import admin

from hooks.admin.skills import SkillAdmin
from hooks.models import Skill

admin.site.register(Skill, SkillAdmin)
