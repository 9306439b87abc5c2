"""The page of each script that a room runs."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from hooks.admin.base import CodeField, EditorForm, account_of, with_reports
from hooks.models import Skill
from hooks.skills.library import required_scripts
from rooms.actions.scripts import edit_script
from rooms.admin.rooms import ROOM_FILTER, RoomPartAdmin
from rooms.models import HookScript
from rooms.store.members import Member
from rooms.store.script_status import scripts_of


class ScriptForm(EditorForm):
    source = CodeField("javascript", label=_("Source"))

    def prepare(self) -> None:
        self.initial = {"source": self.instance.card_source, "seen": self.instance.digest}

    def act(self, source: str, seen: str) -> None:
        answer = edit_script(Member(self.instance.room, self.account), self.instance, source, seen)
        self.tell(answer.message, answer.warnings)


@admin.register(HookScript)
class HookScriptAdmin(RoomPartAdmin[HookScript]):
    """A card's script is edited here, and a skill's in the library."""

    list_display = ["name", "room", "switched_on"]
    list_filter = [ROOM_FILTER]
    search_fields = ["name"]

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        found = self.find(request, object_id)
        # As a turn would read it, with a skill's folder as it is now.
        hook = next((hook for hook in scripts_of(found.room_id)[0].hooks if hook == found), found)
        form = ScriptForm(request, hook)
        if form.attempt():
            return redirect(request.path)
        skill = Skill.objects.usable_by(account_of(request)).filter(uses__script=hook).first()
        scripts = with_reports([hook.script], required_scripts(skill) if skill else ())
        context = {"room": found.room, "hook": hook, "skill": skill, "form": form, "scripts": scripts}
        return self.page(request, "room/script", hook, **context)
