"""A room's cards, openings, skills and scripts."""

from itertools import accumulate
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from cards.library import edit_notes, notes_text
from cards.models import Card
from hooks.admin.base import CodeField, EditorForm
from hooks.base.errors import Refusal
from hooks.base.json_data import parse_path
from hooks.models import Skill
from rooms.actions import Answer, cards, openings, scripts, variables
from rooms.admin.forms.base import RoomForm
from rooms.models import ImportedCard
from rooms.store.members import Member

# Messages float over the page, so they must not cover much of it.
MAX_WARNING_TEXT = 400


class LibraryField(forms.ModelChoiceField[Any]):
    """Names are not unique: a library holds each version of a card, and a superuser sees every keeper's."""

    def __init__(self, label: Any, items: QuerySet[Any]) -> None:
        super().__init__(items.select_related("owner"), label=label, empty_label=_("Choose…"))

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj} ({obj.owner or _('everyone')}, {obj.updated_at:%Y-%m-%d %H:%M})"


class Import(RoomForm):
    def report(self, answer: Answer) -> None:
        """The whole report is long, and stays beside the card."""
        fitting = sum(length <= MAX_WARNING_TEXT for length in accumulate(map(len, answer.warnings)))
        warnings = list(answer.warnings[:fitting])
        if len(answer.warnings) > fitting:
            warnings.append(_("Read the card's import report. Warnings: %(count)d.") % {"count": len(answer.warnings)})
        self.tell(answer.message.partition("\n")[0], warnings)


class UploadCard(Import):
    file = forms.FileField(label=_("A card, a lorebook or notes"))

    def act(self, file: UploadedFile[bytes]) -> None:
        self.report(cards.import_file(self.keeper, file, file.name or ""))


class PickCard(Import):
    # The version that the room played when a newer one was offered.
    replaces = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def prepare(self) -> None:
        library = Card.objects.usable_by(self.keeper.account).defer("content")
        self.fields["card"] = LibraryField(_("Or one from your library"), library)

    def act(self, card: Card, replaces: int | None) -> None:
        self.report(cards.import_world(self.keeper, card, replaces))


class ApplyNotes(RoomForm, EditorForm):
    """Saves the room's notes as a new version in this keeper's library, and imports that."""

    text = CodeField("markdown", label=_("Notes, in Markdown"))
    template = "admin/keeping/notes_editor.html"

    def __init__(self, request: HttpRequest, keeper: Member, imported: ImportedCard) -> None:
        super().__init__(request, keeper, initial={"text": notes_text(imported.card), "seen": imported.card_id})
        self.fields["seen"] = forms.IntegerField(widget=forms.HiddenInput)
        self.imported = imported

    def act(self, text: str, seen: int) -> None:
        card = edit_notes(self.imported.card, text, owner=self.keeper.account)
        answer = cards.import_world(self.keeper, card, replaces=seen)
        self.tell(_("The notes are saved, and the room plays by them from its next turn."), answer.warnings)


class ChooseOpening(RoomForm):
    number = forms.IntegerField()
    card = forms.IntegerField()
    greeting = forms.IntegerField()

    def act(self, number: int, card: int, greeting: int) -> None:
        warnings = openings.choose_opening(self.keeper, number, seen=(card, greeting))
        self.tell(_("The opening is changed."), warnings)


class ShowStatus(RoomForm):
    """The branches that were ticked in an import report."""

    def act(self) -> None:
        if not (ticked := self.request.POST.getlist("branch")):
            raise Refusal(_("Tick at least one branch."))
        variables.show_branches(self.keeper, [parse_path(branch) for branch in ticked])
        self.tell(_("Players now see those branches in their panel."))


class UploadSchema(Import):
    card = forms.IntegerField()
    file = forms.FileField(label=_("The schema's file"))

    def act(self, card: int, file: UploadedFile[bytes]) -> None:
        self.report(cards.upload_schema(self.keeper, card, file))


class EnableSkill(RoomForm):
    def prepare(self) -> None:
        library = Skill.objects.usable_by(self.keeper.account).defer("body", "source")
        self.fields["skill"] = LibraryField(_("A skill from your library"), library)

    def act(self, skill: Skill) -> None:
        twin = self.room.enabled_skills.filter(skill__slug=skill.slug).exclude(skill=skill).exists()
        answer = scripts.enable_skill(self.keeper, skill)
        replaced = [str(_("It replaces another skill of that id in this room."))] if twin else []
        self.tell(answer.message, [*replaced, *answer.warnings])
