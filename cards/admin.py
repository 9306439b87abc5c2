"""The card library: upload a card, and read all of it before a room does."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from cards.declarations import fold
from cards.ejs import is_template
from cards.library import delete_card, download_card, prepared_card, upload_card
from cards.lore.entry import Lore
from cards.machinery import describe, stored_machinery
from cards.models import Card, CardQuerySet
from cards.mvu.tree import Tree
from cards.notes.report import describe_notes
from hooks.admin.access import account_of
from hooks.admin.forms import ActionForm
from hooks.admin.library import LibraryAdmin, with_reports
from hooks.errors import Refusal
from hooks.scripts import Script

ENTRIES_PER_PAGE = 50
TEXTS = {
    "description": _("Description"),
    "personality": _("Personality"),
    "scenario": _("Scenario"),
    "system_prompt": _("Instructions"),
    "post_history": _("Instructions after the history"),
    "depth_prompt": _("Character's note"),
    "examples": _("Examples"),
    "creator_notes": _("Creator's notes"),
}


class UploadForm(ActionForm):
    file = forms.FileField(label=_("A card or lorebook"), help_text=_("JSON, PNG or CHARX, or notes in Markdown."))

    def act(self, file: UploadedFile[bytes]) -> None:
        self.card = upload_card(account_of(self.request), file, file.name or "")
        self.tell(_("%(name)s is in your library. Import it from a room's page.") % {"name": self.card.name})


class NewestVersions(ChangeList):
    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> QuerySet[Card]:
        return cast(CardQuerySet, super().get_queryset(request, *args, **kwargs)).newest_versions()


@admin.register(Card)
class CardAdmin(LibraryAdmin):
    list_display = ["picture", "name", "filename", "entry_count", "script_count", "library", "updated_at"]
    list_display_links = ["name"]
    search_fields = ["name", "filename"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Card]:
        return super().get_queryset(request).defer("content")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NewestVersions

    def get_urls(self) -> list[URLPattern]:
        download = self.admin_site.admin_view(self.download_view)
        return [path("<object_id>/download/", download, name="cards_card_download"), *super().get_urls()]

    @admin.display(description=_("portrait"))
    def picture(self, card: Card) -> str:
        return format_html('<img class="portrait" src="/{}" alt="">', card.portrait.name) if card.portrait else ""

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = UploadForm(request)
        if form.attempt():
            return redirect("admin:cards_card_change", form.card.pk)
        return self.page(request, "keeping/form", _("Add a card"), form=form, button=_("Upload"))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        card = self.find(request, object_id)
        prepared, words = prepared_card(card.digest), request.GET.get("q", "")
        data = prepared.card
        texts = [(str(label), getattr(data, name)) for name, label in TEXTS.items() if getattr(data, name)]
        texts += [(_("Opening %(number)s") % {"number": n}, text) for n, text in enumerate(data.greetings, 1)]
        scripts = [Script(f"{card.name}#{number}", source) for number, source in enumerate(data.scripts, 1)]
        machinery = stored_machinery(data, card.original.name or "")
        report = describe(machinery, data, Tree())
        entries = entries_with(prepared.book.lore, words)
        return self.page(
            request,
            "keeping/card",
            card,
            card=card,
            data=data,
            texts=[(label, text, is_template(text) and not prepared.voice.is_prose) for label, text in texts],
            versions=card.versions.annotate(rooms=Count("imports")),
            machinery=machinery,
            facts=[*describe_notes(data), *report.runs],
            problems=[*card.warnings, *report.warnings],
            scripts=with_reports(scripts),
            words=words,
            entries=Paginator(entries, ENTRIES_PER_PAGE).get_page(request.GET.get("page")),
            may_delete=self.has_delete_permission(request, card),
        )

    def download_view(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        card = self.find(request, object_id)
        try:
            return download_card(card)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("admin:cards_card_change", card.pk)

    def delete_model(self, request: HttpRequest, obj: Card) -> None:
        delete_card(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts the rooms instead of naming them, since some may be other keepers'."""
        [card] = objs
        rooms = card.imports.count()
        in_use = _("Rooms that play with it: %(count)d. Remove it from them first.") % {"count": rooms}
        return [card.name], {Card._meta.verbose_name_plural: 1}, set(), [in_use] if rooms else []


def entries_with(lore: list[Lore], words: str) -> list[Lore]:
    """Those that hold every word, in their title, keys, condition or text."""
    if not (wanted := fold(words).split()):
        return lore
    entries = (item.entry for item in lore)
    texts = (fold(" ".join([e.title, *e.keys, *e.secondary_keys, e.condition, e.content])) for e in entries)
    return [item for item, text in zip(lore, texts, strict=True) if all(word in text for word in wanted)]
