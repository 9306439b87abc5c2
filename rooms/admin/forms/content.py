"""A room's cards, openings, skills and scripts."""

from functools import partial
from itertools import accumulate
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.forms import BooleanField, CharField, FileField, IntegerField
from django.utils.translation import gettext_lazy as _

from cards.library import edit_notes, notes_text
from cards.models import Card
from hooks.admin.base import CodeField, EditorForm
from hooks.base.errors import Refusal
from hooks.base.paths import parse_path
from hooks.models import Skill
from rooms.actions import Answer, cards, openings, scripts, variables
from rooms.admin.forms.base import MAX_MESSAGE, RoomForm, action_form, button, register

REGEX = {"import_id": IntegerField(), "rule_id": CharField(strip=False)}

button("remove_card", cards.remove_card, name=CharField(strip=False), seen=IntegerField())
button("start_chapter", cards.start_chapter, name=CharField(strip=False))
button("begin", openings.begin, _("The AI Keeper is opening the story."))
button("regex_on", partial(cards.switch_regex, on=True), _("The regex script is switched on."), **REGEX)
button("regex_off", partial(cards.switch_regex, on=False), _("The regex script is switched off."), **REGEX)
button("disable_skill", scripts.disable_skill, slug=CharField())
button("switch_script", scripts.switch_script, script_id=IntegerField(), on=BooleanField(required=False))


class LibraryField(forms.ModelChoiceField[Any]):
    """Names are not unique: a library holds each version of a card, and a superuser sees every keeper's."""

    def __init__(self, label: Any, items: QuerySet[Any]) -> None:
        super().__init__(items.select_related("owner"), label=label, empty_label=_("Choose…"))

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj} ({obj.owner or _('everyone')}, {obj.updated_at:%Y-%m-%d %H:%M})"


def in_brief(answer: Answer) -> Answer:
    """An import's whole report is long, and stays beside the card."""
    fitting = sum(length <= MAX_MESSAGE for length in accumulate(map(len, answer.warnings)))
    warnings = list(answer.warnings[:fitting])
    if len(answer.warnings) > fitting:
        warnings.append(_("Read the card's import report. Warnings: %(count)d.") % {"count": len(answer.warnings)})
    return Answer(answer.message.partition("\n")[0], warnings)


@action_form("upload_card", file=FileField(label=_("A card, a lorebook or notes")))
def upload_card(form: RoomForm, file: UploadedFile[bytes]) -> Answer:
    return in_brief(cards.import_file(form.keeper, file, file.name or ""))


@register("pick_card")
class PickCard(RoomForm):
    # The version that the room played when a newer one was offered.
    replaces = IntegerField(required=False, widget=forms.HiddenInput)

    def prepare(self) -> None:
        library = Card.objects.usable_by(self.keeper.account).defer("content")
        self.fields["card"] = LibraryField(_("Or one from your library"), library)

    def act(self, card: Card, replaces: int | None) -> Answer:
        return in_brief(cards.import_world(self.keeper, card, replaces))


class ApplyNotes(RoomForm, EditorForm):
    """Saves an imported card's notes as a new version in this keeper's library, and imports that."""

    text = CodeField("markdown", label=_("Notes, in Markdown"))
    template = "admin/keeping/notes_editor.html"

    def prepare(self) -> None:
        self.initial = {"text": notes_text(self.instance.card), "seen": self.instance.card_id}
        self.fields["seen"] = IntegerField(widget=forms.HiddenInput)

    def act(self, text: str, seen: int) -> None:
        card = edit_notes(self.instance.card, text, owner=self.keeper.account)
        answer = cards.import_world(self.keeper, card, replaces=seen)
        self.tell(_("The notes are saved, and the room plays by them from its next turn."), answer.warnings)


@action_form("choose_opening", number=IntegerField(), card=IntegerField(), greeting=IntegerField())
def choose_opening(form: RoomForm, number: int, card: int, greeting: int) -> Answer:
    return openings.choose_opening(form.keeper, number, seen=(card, greeting))


@action_form("show_status")
def show_status(form: RoomForm) -> None:
    """The branches that were ticked in an import report."""
    if not (ticked := form.request.POST.getlist("branch")):
        raise Refusal(_("Tick at least one branch."))
    variables.show_branches(form.keeper, [parse_path(branch) for branch in ticked])
    form.tell(_("Players now see those branches in their panel."))


@action_form("upload_schema", card=IntegerField(), file=FileField(label=_("The schema's file")))
def upload_schema(form: RoomForm, card: int, file: UploadedFile[bytes]) -> Answer:
    return in_brief(cards.upload_schema(form.keeper, card, file))


@register("enable_skill")
class EnableSkill(RoomForm):
    def prepare(self) -> None:
        library = Skill.objects.usable_by(self.keeper.account).defer("body", "source")
        self.fields["skill"] = LibraryField(_("A skill from your library"), library)

    def act(self, skill: Skill) -> Answer:
        return scripts.enable_skill(self.keeper, skill)
