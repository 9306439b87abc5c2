"""The pages of what belongs to a room. A card's script is edited here, and a skill's in the library."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from hooks.admin.base import CodeField, EditorForm, Item, KeeperAdmin, account_of, with_reports
from hooks.models import Skill
from hooks.skills.library import required_scripts
from rooms.actions.scripts import edit_script
from rooms.models import HookScript, Room
from rooms.store.members import Member
from rooms.store.script_status import scripts_of


class RoomFilter(admin.SimpleListFilter):
    """Django's own filter would name every room on the server."""

    title = _("room")
    parameter_name = "in"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(pk), name) for pk, name in Room.objects.kept_by(account_of(request)).values_list("pk", "name")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (room_id := self.value()) is None:
            return queryset
        is_listed = room_id in dict(self.lookups(request, None))
        return queryset.filter(room=room_id) if is_listed else queryset.none()


class RoomPartAdmin(KeeperAdmin[Item]):
    """For a model with a `room`. Its rows come and go with what keepers do on the room's page."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Item]:
        rooms = Room.objects.kept_by(account_of(request))
        return super().get_queryset(request).filter(room__in=rooms).select_related("room")

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Item | None = None) -> bool:
        return False


class ScriptForm(EditorForm):
    source = CodeField("javascript", label=_("Source"))

    def __init__(self, request: HttpRequest, hook: HookScript) -> None:
        super().__init__(request, initial={"source": hook.card_source, "seen": hook.digest})
        self.hook = hook

    def act(self, source: str, seen: str) -> None:
        problems = edit_script(Member(self.hook.room, self.account), self.hook, source, seen)
        self.tell(_("The script is saved. It applies from the next turn."), problems)


class HookScriptAdmin(RoomPartAdmin[HookScript]):
    list_display = ["name", "room", "switched_on"]
    list_filter = [RoomFilter]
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
        return self.page(
            request, "room/script", hook, room=found.room, hook=hook, skill=skill, form=form, scripts=scripts
        )
