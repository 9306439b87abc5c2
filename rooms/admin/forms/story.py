"""Turns, and what the AI Keeper remembers."""

from django import forms
from django.utils.translation import gettext_lazy as _

from rooms.actions import facts, turns
from rooms.admin.forms.base import RoomForm


class PinFact(RoomForm):
    text = forms.CharField(label=_("A new fact"))

    def act(self, text: str) -> None:
        facts.pin_fact(self.keeper, text)
        self.tell(_("The fact is pinned."))


class CorrectFact(RoomForm):
    id = forms.IntegerField()
    text = forms.CharField(label=_("Fact"))

    def act(self, id: int, text: str) -> None:
        facts.correct_fact(self.keeper, id, text)
        self.tell(_("The fact is corrected."))


class UnpinFact(RoomForm):
    id = forms.IntegerField()

    def act(self, id: int) -> None:
        facts.unpin_fact(self.keeper, id)
        self.tell(_("The fact is unpinned."))


class Undo(RoomForm):
    count = forms.IntegerField(label=_("Turns to take back"), initial=1, min_value=1)

    def act(self, count: int) -> None:
        turns.undo(self.keeper, count)
        self.tell(_("Turns taken back: %(count)d.") % {"count": count})


class Retry(RoomForm):
    def act(self) -> None:
        turns.retry(self.keeper)
        self.tell(_("The last input is being played again."))


class Cancel(RoomForm):
    def act(self) -> None:
        turns.cancel(self.keeper)
        self.tell(_("The turn is cancelled."))
