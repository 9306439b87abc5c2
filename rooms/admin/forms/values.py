"""Module variables, the card tree, the clock and characters' sheets, and what players see of them."""

import re
from functools import partial
from typing import Any

from django import forms
from django.forms import BooleanField, CharField, ChoiceField, IntegerField
from django.http import Http404
from django.utils.translation import gettext_lazy as _

from cards.values.declarations import Declaration, parse_declaration
from cards.values.literals import parse_data
from cards.values.numbers import to_number
from hooks.admin.base import CodeField, EditorForm, TextField, page_of
from hooks.base.errors import Refusal, require_unchanged
from rooms.actions import Answer, characters, sheets, variables
from rooms.admin.forms.base import ROW, EditForm, RoomForm, SeenField, action_form, button, register
from rooms.admin.room_page import indented, options_of, sheet_variables
from rooms.game.people import MAX_NAME
from rooms.game.sheets import Entry, read_entries
from rooms.store.members import Member
from rooms.story.values import as_text

KINDS = [("number", _("number")), ("bool", _("yes or no")), ("text", _("text")), ("enum", _("one of a list"))]
AUDIENCES = [
    ("player", _("players and keepers")),
    ("owner", _("its player and keepers")),
    ("keeper", _("keepers only")),
]
HOLDERS = [("room", _("the room")), ("character", _("each character"))]
# Keeps a sheet's own names apart from the form's other fields.
VALUE = "value:"
EXPOSURE = {"prefix": CharField(), "shown": BooleanField(required=False)}
VALUE_ROW = ROW | {"seen": SeenField()}

button("expose_variable", partial(variables.expose, target="variable"), version=CharField(), **EXPOSURE)
button("expose_leaf", partial(variables.expose, target="tree"), seen=SeenField(), **EXPOSURE)
button("delete_variable", variables.delete_variable, name=CharField(), version=CharField())
button(
    "expose_branch",
    partial(variables.expose, target="tree"),
    prefix=CharField(label=_("A branch, or * for the whole tree")),
    keep_hidden=BooleanField(label=_("Keep hidden what I have hidden inside it"), required=False, initial=True),
    shown=BooleanField(required=False),
)
add_value = partial(variables.write_variable, op="set", is_typed=True, is_new=True)
button("add_value", add_value, name=CharField(label=_("Path")), value=CharField(label=_("Value"), required=False))
delete_leaf = partial(variables.write_variable, op="delete", target="tree")
button("delete_leaf", delete_leaf, name=CharField(), seen=SeenField())
button("set_clock", variables.set_clock, text=ROW["text"], seen=ROW["seen"])
button(
    "set_alarm",
    variables.set_alarm,
    at=CharField(label=_("When, as in 23:00 or +2h")),
    note=CharField(label=_("What happens then")),
)
button("remove_alarm", variables.remove_alarm, _("The deadline is removed."), key=CharField())
button(
    "make_character",
    characters.make_character,
    _("%(name)s is free to claim. Open the sheet to fill it in."),
    name=CharField(label=_("A character for a player to claim"), max_length=MAX_NAME),
)
button("delete_character", characters.delete_character, _("The character is deleted."), character_id=IntegerField())
button(
    "add_creatures",
    sheets.add_creatures,
    name=CharField(label=_("A new creature")),
    count=IntegerField(label=_("How many"), min_value=1, initial=1),
    stats=CharField(label=_("Numbers, as in hp=11 ac=13"), required=False),
)
button("remove_creature", sheets.remove_creature, name=CharField())


class DeclarationFields(RoomForm):
    label = CharField(label=_("Label"), required=False)
    kind = ChoiceField(label=_("Kind"), choices=KINDS)
    visibility = ChoiceField(label=_("Seen by"), choices=AUDIENCES)
    minimum = CharField(label=_("Minimum"), required=False)
    maximum = CharField(label=_("Maximum"), required=False)
    default = TextField(label=_("Starting value"), required=False, widget=forms.Textarea({"rows": 1}))
    options = TextField(label=_("Options, one on each line"), required=False, widget=forms.Textarea({"rows": 1}))

    def clean_options(self) -> list[str]:
        return re.findall(r"\S.*", self.cleaned_data["options"])


@register("declare")
class Declare(DeclarationFields):
    name = CharField(label=_("Id"))
    per = ChoiceField(label=_("Belongs to"), choices=HOLDERS)
    field_order = ["name", "label", "kind", "per"]

    def act(self, name: str, **fields: Any) -> Answer:
        return variables.define_variable(self.keeper, parse_declaration(fields | {"id": name}), is_new=True)


class EditDeclaration(EditForm, DeclarationFields):
    """What the form does not show, such as aliases, stays as it was."""

    def prepare(self) -> None:
        world, name = variables.read_world(self.keeper), self.request.GET.get("id", "")
        if not (declared := world.declarations.get(name)):
            raise Http404(_("There is no variable “%(name)s”.") % {"name": name})
        self.declared, self.version = declared, variables.variable_version(world, name)
        values = declared.model_dump(include={"kind", "visibility", "minimum", "default"}) | {
            "label": declared.label_in(self.room.locale),
            "maximum": declared.maximum_from or declared.maximum,
            "options": "\n".join(declared.options),
        }
        self.initial = {field: "" if value is None else as_text(value) for field, value in values.items()}

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> Answer:
        require_unchanged(seen, {name: self.initial[name] for name in seen}, variables.changed_since(self.declared.id))
        fields = self.declared.model_dump() | edits
        if "label" in edits:
            fields["labels"] = {}
        if "maximum" in edits:
            fields["maximum_from"] = ""
        self.next_url = f"{page_of(self.room)}#variables"
        return variables.define_variable(self.keeper, parse_declaration(fields), seen=self.declared)


def set_value(keeper: Member, key: str, text: str, seen: Any, target: variables.Target) -> Answer:
    # A text stays a text, even where it spells a number.
    is_typed = not isinstance(seen, str)
    return variables.write_variable(keeper, "set", key, text, is_typed=is_typed, target=target, seen=seen)


button("set_variable", partial(set_value, target="variable"), **VALUE_ROW)
button("set_leaf", partial(set_value, target="tree"), **VALUE_ROW)


class ReplaceTree(RoomForm, EditorForm):
    tree = CodeField("json", label=_("The whole tree, as JSON or YAML"))

    def prepare(self) -> None:
        world = variables.read_world(self.keeper)
        self.initial = {"tree": indented(world.tree.data), "seen": variables.tree_version(world)}

    def act(self, tree: str, seen: str) -> Answer:
        return variables.replace_tree(self.keeper, parse_data(tree), seen)


@action_form("change_creature", **ROW)
def change_creature(form: RoomForm, key: str, text: str, seen: str) -> Answer:
    return sheets.change_creature(form.keeper, key, text)


class ValueField(TextField):
    """Shows any JSON value as text."""

    def __init__(self, label: str, declared: Declaration | None) -> None:
        options = options_of(declared)
        widget = forms.Select(choices=options) if options else forms.Textarea({"rows": 1, "data-enter-sends": True})
        super().__init__(label=label, required=False, widget=widget)
        self.is_number = bool(declared and declared.kind == "number")

    def clean(self, value: Any) -> Any:
        """The action could not point to one box among sixty. A page lacks the boxes that were declared after it."""
        if self.is_number and value is not None:
            try:
                to_number(value)
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from refusal
        return super().clean(value)

    def prepare_value(self, value: Any) -> str:
        return as_text(value)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return data is not None and self.to_python(as_text(initial)) != self.to_python(data)


class EditCharacter(EditForm):
    name = CharField(label=_("Name"), max_length=MAX_NAME)
    description = TextField(label=_("Description"), required=False, strip=False, widget=forms.Textarea({"rows": 3}))

    def prepare(self) -> None:
        self.initial = forms.model_to_dict(self.instance, ["name", "description"])

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> Answer:
        character = characters.edit_character(self.keeper, self.instance.number, seen=seen, **edits)
        return Answer(_("%(name)s is saved.") % {"name": character.name})


class EditSheet(EditForm):
    more = CharField(
        label=_("Further values"),
        required=False,
        help_text=_('Write them as in hp=9, Spot Hidden 65, job="private eye". To delete one, empty its box above.'),
    )

    def prepare(self) -> None:
        world, locale = variables.read_world(self.keeper), self.room.locale
        self.declared = sheet_variables(world)
        self.initial = {"more": ""}
        self.groups: dict[str, list[forms.BoundField]] = {}
        values = world.sheet_values(self.instance.sheet_id)
        for name in {**self.declared, **values}:
            declared = self.declared.get(name)
            self.fields[VALUE + name] = ValueField(declared.label_in(locale) if declared else name, declared)
            self.initial[VALUE + name] = values[name]
            heading = declared.group_in(locale) if declared else str(_("Other values"))
            self.groups.setdefault(heading, []).append(self[VALUE + name])

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> Answer:
        more = read_entries(edits.pop("more", ""))
        before = {name.removeprefix(VALUE): seen[name] for name in edits}
        entries = [self.entry_for(name, edits[VALUE + name], value) for name, value in before.items()]
        return sheets.write_sheet(self.keeper, self.instance, [*entries, *more], before)

    def entry_for(self, name: str, text: str, before: Any) -> Entry:
        if name in self.declared:
            return Entry(name, "set", text)
        if not text:
            return Entry(name, "delete", None)
        return Entry(name, "set", text if isinstance(before, str) else variables.typed_over(before, text, (name,)))
