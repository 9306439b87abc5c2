"""The list of rooms, the pages from which a keeper runs one, and the page of each of its scripts."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotModified
from django.shortcuts import redirect
from django.utils.functional import SimpleLazyObject
from django.utils.translation import gettext_lazy as _

from cards.library import download_card
from hooks.admin.base import CodeField, EditorForm, Item, KeeperAdmin, account_of, with_reports
from hooks.models import Skill
from hooks.skills.library import required_scripts, sync_folders
from rooms.actions.copies import export_room
from rooms.actions.rooms import delete_room
from rooms.actions.scripts import edit_script
from rooms.actions.watching import story_file
from rooms.admin.forms.base import FORMS, RoomForm
from rooms.admin.forms.content import ApplyNotes
from rooms.admin.forms.room import ImportRoom, NewInvestigation, NewRoom, NewRoomWithCard
from rooms.admin.forms.values import EditCharacter, EditDeclaration, EditSheet, ReplaceTree
from rooms.admin.room_page import Context, all_panels, card_report, version_of
from rooms.models import HookScript, ImportedCard, Room
from rooms.store.kept import COLUMNS
from rooms.store.members import Member
from rooms.store.script_status import scripts_of


@admin.register(Room)
class RoomAdmin(KeeperAdmin[Room]):
    list_display = ["name", "kept_by", "seat_count", "turn_count", "tokens_today", "model_profile", "created_at"]
    search_fields = ["name"]
    pages = {
        "import": "import/",
        "investigation": "investigation/",
        "with_card": "with-card/",
        "export": "<object_id>/export/",
        "transcript": "<object_id>/transcript.md",
        "tree": "<object_id>/tree/",
        "variable": "<object_id>/variable/",
        "character": "<object_id>/characters/<int:character_id>/",
        "card": "<object_id>/cards/<int:import_id>/",
        "notes": "<object_id>/cards/<int:import_id>/notes/",
        "download": "<object_id>/cards/<int:import_id>/download/",
    }

    def get_queryset(self, request: HttpRequest) -> QuerySet[Room]:
        rooms = Room.objects.kept_by(account_of(request)).select_related("state", "model_profile")
        rooms = rooms.defer(*(f"state__{column}" for column in (*COLUMNS, "tree", "shape", "parts")))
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

    @admin.display(description=_("tokens today"))
    def tokens_today(self, room: Room) -> str:
        return f"{room.state.tokens_today:,}" + (f" / {room.token_cap:,}" if room.token_cap else "")

    def keeper_of(self, request: HttpRequest, object_id: str) -> Member:
        return Member(self.find(request, object_id), account_of(request))

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.form_page(NewRoom(request), "room/new", _("New room"))

    def with_card_view(self, request: HttpRequest) -> HttpResponse:
        form = NewRoomWithCard(request)
        return redirect(form.next_url if form.attempt() else "admin:index")

    def investigation_view(self, request: HttpRequest) -> HttpResponse:
        return self.form_page(NewInvestigation(request), "room/new", _("Start the investigation"))

    def import_view(self, request: HttpRequest) -> HttpResponse:
        return self.form_page(ImportRoom(request), "room/new", _("Import a room"))

    def export_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return export_room(self.keeper_of(request, object_id))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        keeper = self.keeper_of(request, object_id)
        if not is_poll(request):
            sync_folders()
        return self.live_page(request, keeper, "room/page", keeper.room, partial(all_panels, query=request.GET))

    def card_view(self, request: HttpRequest, object_id: str, import_id: int) -> HttpResponse:
        keeper = self.keeper_of(request, object_id)
        imported = find_import(keeper, import_id)
        return self.live_page(request, keeper, "room/card", imported, partial(card_report, imported=imported))

    def character_view(self, request: HttpRequest, object_id: str, character_id: int) -> HttpResponse:
        keeper = self.keeper_of(request, object_id)
        if not (character := keeper.room.characters.filter(number=character_id).first()):
            raise Http404(_("This room no longer has that character."))
        forms: dict[str, type[RoomForm]] = {"about": EditCharacter, "sheet": EditSheet}
        parts = {"secrets": character.claim.get("secrets", {})}
        return self.live_page(request, keeper, "room/character", character, lambda keeper: parts, forms)

    def live_page(
        self,
        request: HttpRequest,
        keeper: Member,
        template: str,
        subject: object,
        read_parts: Callable[[Member], Context],
        forms: dict[str, type[RoomForm]] = FORMS,
    ) -> HttpResponse:
        """A page that keeping/live.js keeps up to date. Its subject is its title, and the instance of its forms."""
        sent, do = None, request.POST.get("do", "")
        if request.method == "POST":
            if do not in forms:
                raise BadRequest("This page has no such form.")
            sent = forms[do](request, keeper, subject, auto_id=f"{do}-%s")
            if sent.attempt() and not sent.shown_once:
                return redirect(sent.next_url)
            keeper = self.keeper_of(request, str(keeper.room.pk))
        # Read first, so that a change made while the page is drawn still counts as new at the next poll.
        version = version_of(keeper.room)
        if is_poll(request) and request.headers["If-None-Match"] == f'"{version}"':
            return HttpResponseNotModified()
        context: Context = read_parts(keeper) | {"room": keeper.room, "version": version, "sent": sent}
        context["forms"] = {
            name: SimpleLazyObject(partial(form, request, keeper, subject, bound=False, auto_id=f"{name}-%s"))
            for name, form in forms.items()
        }
        if sent and sent.errors:
            # A refused form comes back as it was filled in.
            context["refused"] = context["forms"][do] = sent
        if is_poll(request):
            # They are for a page that another tab is about to load.
            context["messages"] = []
        return self.page(request, template, subject, **context)

    def tree_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        form = ReplaceTree(request, self.keeper_of(request, object_id))
        return self.form_page(form, "room/editor", _("Card tree"), room=form.room, button=_("Save the tree"))

    def notes_view(self, request: HttpRequest, object_id: str, import_id: int) -> HttpResponse:
        keeper = self.keeper_of(request, object_id)
        form = ApplyNotes(request, keeper, find_import(keeper, import_id))
        hint = _("The story, the variables and the characters stay as play has left them.")
        return self.form_page(form, "room/editor", form.instance, room=form.room, button=_("Save and apply"), hint=hint)

    def variable_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        form = EditDeclaration(request, self.keeper_of(request, object_id))
        return self.form_page(form, "room/variable", form.declared.id, room=form.room)

    def transcript_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        return story_file(self.keeper_of(request, object_id))

    def download_view(self, request: HttpRequest, object_id: str, import_id: int) -> HttpResponseBase:
        return download_card(find_import(self.keeper_of(request, object_id), import_id).card)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load and list every turn and message of a campaign."""
        [room] = objs
        return [room.name], {_("seats"): room.seat_count, _("turns"): room.turns.count()}, set(), []

    def delete_model(self, request: HttpRequest, obj: Room) -> None:
        delete_room(Member(obj, account_of(request)))


def is_poll(request: HttpRequest) -> bool:
    return request.method == "GET" and "If-None-Match" in request.headers


def find_import(keeper: Member, import_id: int) -> ImportedCard:
    imports = keeper.room.imported_cards.select_related("card").defer("card__content")
    if not (imported := imports.filter(pk=import_id).first()):
        raise Http404(_("This room no longer has that card."))
    return imported


class RoomFilter(admin.RelatedOnlyFieldListFilter):
    """Django's default filter would name every room on the server."""

    def has_output(self) -> bool:
        """Django drops a filter that has one choice, and would list that room's rows whichever room was asked for."""
        return True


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

    def prepare(self) -> None:
        self.initial = {"source": self.instance.card_source, "seen": self.instance.digest}

    def act(self, source: str, seen: str) -> None:
        answer = edit_script(Member(self.instance.room, self.account), self.instance, source, seen)
        self.tell(answer.message, answer.warnings)


@admin.register(HookScript)
class HookScriptAdmin(RoomPartAdmin[HookScript]):
    """A card's script is edited here, and a skill's in the library."""

    list_display = ["name", "room", "switched_on"]
    list_filter = [("room", RoomFilter)]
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
