"""A room's cards, openings, skills and scripts."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from cards.models import Card
from hooks.errors import Refusal
from hooks.models import Skill
from rooms.actions import cards, openings, scripts
from rooms.actions.answers import Answer
from rooms.admin.forms.base import RoomForm


class LibraryField(forms.ModelChoiceField[Any]):
    """Names are not unique: a library holds each version of a card, and a superuser sees every keeper's."""

    def __init__(self, label: Any, items: QuerySet[Any]) -> None:
        super().__init__(items.select_related("owner"), label=label, empty_label=_("Choose…"))

    def label_from_instance(self, obj: Any) -> str:
        return f"{obj} ({obj.owner or _('everyone')}, {obj.updated_at:%Y-%m-%d %H:%M})"


class Import(RoomForm):
    def report(self, answer: Answer) -> None:
        """The warnings can be many, and they stay beside the card."""
        notes = _("Notes in its import report: %(count)d.") % {"count": len(answer.warnings)}
        self.tell(answer.message, [notes] if answer.warnings else [])


class UploadCard(Import):
    file = forms.FileField(label=_("A card or lorebook"))

    def act(self, file: UploadedFile[bytes]) -> None:
        self.report(cards.import_file(self.keeper, file, file.name or ""))


class PickCard(Import):
    def prepare(self) -> None:
        library = Card.objects.usable_by(self.keeper.account).defer("content")
        self.fields["card"] = LibraryField(_("Or one from your library"), library)

    def act(self, card: Card) -> None:
        self.report(cards.import_world(self.keeper, card))


class RemoveCard(RoomForm):
    name = forms.CharField(strip=False)

    def act(self, name: str) -> None:
        self.tell(cards.remove_card(self.keeper, name).message)


class ChooseOpening(RoomForm):
    id = forms.IntegerField()

    def act(self, id: int) -> None:
        self.tell(_("The opening is changed."), openings.choose_opening(self.keeper, id))


class EnableSkill(RoomForm):
    def prepare(self) -> None:
        library = Skill.objects.usable_by(self.keeper.account)
        self.fields["skill"] = LibraryField(_("A skill from your library"), library)

    def act(self, skill: Skill) -> None:
        answer = scripts.enable_skill(self.keeper, skill)
        self.tell(answer.message, answer.warnings)


class DisableSkill(RoomForm):
    name = forms.CharField()

    def act(self, name: str) -> None:
        self.tell(scripts.disable_skill(self.keeper, name).message)


class SwitchScript(RoomForm):
    id = forms.IntegerField()
    on = forms.BooleanField(required=False)

    def act(self, id: int, on: bool) -> None:
        if not (hook := self.room.scripts.filter(pk=id).first()):
            raise Refusal(_("This room no longer has that script."))
        scripts.switch_script(self.keeper, hook, on)
        self.tell((_("%(script)s is switched on.") if on else _("%(script)s is switched off.")) % {"script": hook})
