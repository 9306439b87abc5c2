"""The card library: upload a card or write notes, and read all of it before a room does."""

from typing import Any, cast

from django import forms
from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.files.uploadedfile import UploadedFile
from django.core.paginator import Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.formats import localize
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from cards import library
from cards.formats.notes.sheets import dice_of
from cards.formats.notes.sources import open_notes
from cards.formats.reading import read_module
from cards.lore.entry import Lore
from cards.macros.syntax import is_template
from cards.models import Card, CardQuerySet
from cards.reports import describe, what_was_found
from cards.values.tree import Tree
from hooks.admin.base import CHANGED, ActionForm, CodeField, EditorForm, LibraryAdmin, page_of, with_reports
from hooks.api.scripts import Script
from hooks.base.errors import Refusal, Stale
from hooks.base.text import fold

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
KINDS = {
    "lore": _("Lore"),
    "sealed": _("Sealed"),
    "opening": _("Opening"),
    "handout": _("Handout"),
    "characters": _("Characters"),
    "creature": _("Creature"),
}
FIRST_NOTES = _(
    "# The name of your module\n\n"
    "## Opening\n\nPlayers read this section when the game begins.\n\n"
    "## The truth\n\nOnly the Keeper reads sections like this one.\n\n"
    "## Handout: A letter\n\nPlayers read this word for word, once it is shown to them.\n"
)


class CardForm(ActionForm):
    def stored(self, card: Card) -> None:
        if card.versions.count() > 1:
            message = _("This is now the newest version of %(name)s in your library. Rooms keep the version they have.")
        else:
            message = _("%(name)s is in your library.")
        self.tell(message % {"name": card.name})
        self.next_url = page_of(card)


class UploadForm(CardForm):
    file = forms.FileField(label=_("A card, a lorebook or notes"))

    def act(self, file: UploadedFile[bytes]) -> None:
        self.stored(library.upload_card(self.account, file, file.name or ""))


class NewNotesForm(CardForm):
    text = CodeField("markdown", label=_("Notes, in Markdown"), initial=FIRST_NOTES)

    def act(self, text: str) -> None:
        self.stored(library.write_notes(self.account, text))


class NotesForm(CardForm, EditorForm):
    """Edits the newest version. Saving adds another, so even two saves at one instant lose nothing."""

    text = CodeField("markdown", label=_("Notes, in Markdown"))

    def prepare(self) -> None:
        self.initial = {"text": library.notes_text(self.instance), "seen": self.instance.digest}

    def act(self, text: str, seen: str) -> None:
        if "text" in self.changed_data and seen != self.instance.digest:
            raise Stale(str(CHANGED))
        self.stored(library.edit_notes(self.instance, text, owner=self.account))


class SealEntry(CardForm):
    index = forms.IntegerField()
    sealed = forms.BooleanField(required=False)

    def act(self, index: int, sealed: bool) -> None:
        self.stored(library.seal_entry(self.account, self.instance, index, sealed))


class NewestVersions(ChangeList):
    def get_queryset(self, request: HttpRequest, *args: Any, **kwargs: Any) -> QuerySet[Card]:
        return cast(CardQuerySet, super().get_queryset(request, *args, **kwargs)).newest_versions()


@admin.register(Card)
class CardAdmin(LibraryAdmin):
    list_display = ["picture", "name", "filename", "entry_count", "script_count", "library", "updated_at"]
    list_display_links = ["name"]
    search_fields = ["name", "filename"]
    pages = {"outline": "outline/", "download": "<object_id>/download/", "notes": "<object_id>/notes/"}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Card]:
        return super().get_queryset(request).defer("content")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NewestVersions

    @admin.display(description=_("portrait"))
    def picture(self, card: Card) -> str:
        return format_html('<img class="portrait" src="/{}" alt="">', card.portrait.name) if card.portrait else ""

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "write" in request.GET:
            return self.form_page(NewNotesForm(request), "keeping/notes", _("Write notes"))
        return self.form_page(UploadForm(request), "keeping/add_card", _("Add a card"))

    def notes_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        newest = self.find(request, object_id).versions[0]
        return self.form_page(NotesForm(request, newest), "keeping/notes", newest)

    def outline_view(self, request: HttpRequest) -> HttpResponse:
        """What each section of the text in the editor becomes. It stores nothing."""
        context: dict[str, Any] = {"kinds": KINDS}
        try:
            context["card"] = read_module(open_notes(request.POST.get("text", "").encode(), "notes.md")).card
        except Refusal as refusal:
            context["problem"] = refusal
        return render(request, "admin/keeping/outline.html", context)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        card = self.find(request, object_id)
        if request.method == "POST":
            form = SealEntry(request, card)
            form.attempt()
            return redirect(form.next_url)
        prepared, words = library.prepared_card(card.digest), request.GET.get("q", "")
        data = prepared.card
        texts = [(str(label), getattr(data, name)) for name, label in TEXTS.items() if getattr(data, name)]
        greetings = [] if data.notes else data.greetings
        texts += [(_("Opening %(number)s") % {"number": n}, text) for n, text in enumerate(greetings, 1)]
        scripts = [Script(f"{card.name}#{number}", source) for number, source in enumerate(data.scripts, 1)]
        report = describe(data.card_scripts, data, Tree())
        entries = entries_with(prepared.lore, words)
        return self.page(
            request,
            "keeping/card",
            card,
            card=card,
            data=data,
            texts=[(label, text, is_template(text) and not prepared.owner.is_prose) for label, text in texts],
            versions=card.versions.annotate(rooms=Count("imports")),
            facts=report.runs,
            found=what_was_found(data.notes) if data.notes else [],
            dice=dice_of(name for sheet in data.notes.sheets for name in sheet.values) if data.notes else "",
            problems=[*card.warnings, *report.warnings],
            scripts=with_reports(scripts),
            words=words,
            entries=Paginator(entries, ENTRIES_PER_PAGE).get_page(request.GET.get("page")),
            may_delete=self.has_delete_permission(request, card),
        )

    def download_view(self, request: HttpRequest, object_id: str) -> HttpResponseBase:
        return library.download_card(self.find(request, object_id))

    def delete_model(self, request: HttpRequest, obj: Card) -> None:
        library.delete_card(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts the rooms instead of naming them, since some may be other keepers'."""
        [card] = objs
        rooms = card.imports.count()
        in_use = _("Rooms that play with it: %(count)d. Remove it from them first.") % {"count": rooms}
        version = _("%(name)s, in its version of %(date)s. Any other version stays.")
        deleted = version % {"name": card.name, "date": localize(card.updated_at)}
        return [deleted], {Card._meta.verbose_name_plural: 1}, set(), [in_use] if rooms else []


def entries_with(lore: list[Lore], words: str) -> list[Lore]:
    """Those that hold every word, in their title, keys, condition or text."""
    if not (wanted := fold(words).split()):
        return lore
    entries = (item.entry for item in lore)
    texts = (fold(" ".join([e.title, *e.keys, *e.secondary_keys, e.condition, e.content])) for e in entries)
    return [item for item, text in zip(lore, texts, strict=True) if all(word in text for word in wanted)]
