"""The list of rooms, and the page from which a keeper runs one."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import BadRequest
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from hooks.admin.access import KeeperAdmin, account_of
from hooks.skills.library import sync_folders
from rooms.actions.rooms import delete_room
from rooms.admin.forms import FORMS
from rooms.admin.forms.base import RoomForm
from rooms.admin.forms.table import NewRoom
from rooms.admin.room_page import RoomPage
from rooms.downloads import story_file
from rooms.models import Room
from rooms.store.members import Member


class RoomAdmin(KeeperAdmin[Room]):
    list_display = ["name", "kept_by", "seat_count", "turn_count", "locale", "model_profile", "created_at"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Room]:
        rooms = Room.objects.kept_by(account_of(request)).select_related("state", "model_profile")
        return rooms.prefetch_related("keepers").annotate(seat_count=Count("seats")).order_by("-id")

    @admin.display(description=_("keepers"))
    def kept_by(self, room: Room) -> str:
        return ", ".join(account.username for account in room.keepers.all())

    @admin.display(description=_("seats"), ordering="seat_count")
    def seat_count(self, room: Any) -> int:
        return int(room.seat_count)

    @admin.display(description=_("turns"), ordering="state__turns_in_story")
    def turn_count(self, room: Room) -> int:
        return room.state.turns_in_story

    def get_urls(self) -> list[URLPattern]:
        transcript = self.admin_site.admin_view(self.transcript)
        return [path("<object_id>/transcript.md", transcript, name="rooms_room_transcript"), *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = NewRoom(request)
        if form.attempt():
            return redirect("admin:rooms_room_change", form.room.pk)
        return self.page(request, "keeping/form", _("New room"), form=form, button=_("Create the room"))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        sync_folders()
        keeper = Member(self.find(request, object_id), account_of(request))
        sent = None
        if request.method == "POST":
            sent = sent_form(request, keeper)
            if sent.attempt() and not sent.link:
                return redirect(request.get_full_path() if self.get_object(request, object_id) else "admin:index")
            report_errors(sent)
            keeper = Member(self.find(request, object_id), keeper.account)
        return self.page(request, "room/page", keeper.room, room=keeper.room, page=RoomPage(request, keeper, sent))

    def transcript(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return story_file(Member(self.find(request, object_id), account_of(request)))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load and list every turn and event of a campaign."""
        [room] = objs
        return [room.name], {_("seats"): room.seat_count, _("turns"): room.turns.count()}, set(), []

    def delete_model(self, request: HttpRequest, obj: Room) -> None:
        delete_room(Member(obj, account_of(request)))


def sent_form(request: HttpRequest, keeper: Member) -> RoomForm:
    if not (form := FORMS.get(request.POST.get("do", ""))):
        raise BadRequest("The room page has no such form.")
    return form(request, keeper)


def report_errors(form: RoomForm) -> None:
    """The page is long, so errors join the messages, which stay in view."""
    for name, errors in form.errors.items():
        label = form[name].label if name in form.fields else ""
        for error in errors:
            messages.error(form.request, f"{label}: {error}" if label else str(error))
