"""Module variables, the card tree, the clock, and what players see of them."""

import hashlib
import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from cards.declarations import parse_declaration
from cards.mvu.literals import parse_data
from hooks.admin.forms import CodeField, TextField
from hooks.errors import Refusal
from rooms.actions import variables
from rooms.admin.forms.base import RoomForm
from rooms.admin.values import compact, indented

KINDS = [("number", _("number")), ("bool", _("yes or no")), ("text", _("text")), ("enum", _("one of a list"))]
AUDIENCES = [("player", _("players and keepers")), ("keeper", _("keepers only"))]


class Declare(RoomForm):
    """With `?declare=<id>` in the page's address, it starts from that variable's declaration."""

    id = forms.CharField(label=_("Id"))
    label = forms.CharField(label=_("Label"), required=False)
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS)
    visibility = forms.ChoiceField(label=_("Seen by"), choices=AUDIENCES)
    minimum = forms.CharField(label=_("Minimum"), required=False)
    maximum = forms.CharField(label=_("Maximum"), required=False)
    default = forms.CharField(label=_("Starting value"), required=False)
    options = TextField(label=_("Options, one on each line"), required=False, widget=forms.Textarea({"rows": 1}))

    def prepare(self) -> None:
        if variable := self.room.variables.filter(name=self.request.GET.get("declare", "")).first():
            declared = variable.declaration
            shown = {"label": declared.label_in(self.room.locale), "options": "\n".join(declared.options)}
            self.initial = declared.model_dump() | shown

    def act(self, options: str, **fields: Any) -> None:
        if self.initial.get("id") == fields["id"] and "label" not in self.changed_data:
            fields["labels"] = self.initial["labels"]
        declaration = parse_declaration(fields | {"options": re.findall(r"\S.*", options)})
        self.tell(f"{declaration.id} = {compact(variables.define_variable(self.keeper, declaration).value)}")


class SetValue(RoomForm):
    name = forms.CharField(label=_("Path"))
    value = TextField(label=_("Value"), required=False, widget=forms.TextInput)
    # A text stays a text, even where it spells a number.
    is_text = forms.BooleanField(required=False, widget=forms.HiddenInput)

    def act(self, name: str, value: str, is_text: bool) -> None:
        held = variables.write_variable(self.keeper, "set", name, value, is_typed=not is_text)
        self.tell(f"{name} = {compact(held.value)}")


class AddValue(SetValue):
    """The same write, from the form under the tree instead of a leaf's row."""


class DeleteValue(RoomForm):
    name = forms.CharField()
    is_declared = forms.BooleanField(required=False)

    def act(self, name: str, is_declared: bool) -> None:
        if is_declared:
            variables.delete_variable(self.keeper, name)
        else:
            variables.write_variable(self.keeper, "delete", name)
        self.tell(_("%(name)s is deleted.") % {"name": name})


class Expose(RoomForm):
    name = forms.CharField(label=_("A branch, or * for the whole tree"))
    shown = forms.BooleanField(required=False)

    def act(self, name: str, shown: bool) -> None:
        answer = variables.expose(self.keeper, name.replace("＊", "*"), shown)
        self.tell(answer.message, answer.warnings)


class ExposePath(Expose):
    """The same rule, from the form under the tree instead of a row."""


class ReplaceTree(RoomForm):
    tree = CodeField("json", label=_("The whole tree, as JSON or YAML"))
    # A digest of the tree that the keeper began from.
    seen = forms.CharField(widget=forms.HiddenInput)

    def prepare(self) -> None:
        text = indented(variables.read_world(self.keeper).tree.data)
        self.initial = {"tree": text, "seen": hashlib.sha256(text.encode()).hexdigest()}

    def act(self, tree: str, seen: str) -> None:
        if seen != self.initial["seen"]:
            self.data = self.request.POST.dict() | {"seen": self.initial["seen"]}
            raise Refusal(_("The tree has changed since you opened it. Save again to overwrite those changes."))
        variables.replace_tree(self.keeper, parse_data(tree))
        self.tell(_("The card tree is saved."))


class SetClock(RoomForm):
    face = forms.CharField(
        label=_("Game clock"), required=False, widget=forms.TextInput({"placeholder": "1926-03-15 14:00"})
    )

    def prepare(self) -> None:
        self.initial = {"face": self.room.state.clock}

    def act(self, face: str) -> None:
        variables.set_clock(self.keeper, face)
        self.tell(_("The clock is set.") if face else _("The clock is unset."))
