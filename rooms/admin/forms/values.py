"""Module variables, the card tree, the clock and characters' sheets, and what players see of them."""

import re
from collections import defaultdict
from typing import Any

from django import forms
from django.http import Http404, HttpRequest
from django.utils.translation import gettext_lazy as _

from cards.values.declarations import Declaration, parse_declaration
from cards.values.literals import parse_data
from cards.values.numbers import to_number
from hooks.admin.base import CodeField, EditorForm, TextField, page_of
from hooks.base.errors import Refusal, require_unchanged
from rooms.actions import characters, sheets, variables
from rooms.actions.variables import Target, Written
from rooms.admin.forms.base import EditForm, RoomForm, RowForm
from rooms.admin.values import compact, indented, options_of
from rooms.game.people import MAX_NAME
from rooms.game.sheets import Entry, read_entries
from rooms.models import Character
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


class ValueForm(RoomForm):
    def tell_value(self, name: str, written: Written) -> None:
        self.tell(f"{name} = {compact(written.value)[:300]}", written.warnings)


class DeclarationFields(ValueForm):
    label = forms.CharField(label=_("Label"), required=False)
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS)
    visibility = forms.ChoiceField(label=_("Seen by"), choices=AUDIENCES)
    minimum = forms.CharField(label=_("Minimum"), required=False)
    maximum = forms.CharField(label=_("Maximum"), required=False)
    default = TextField(label=_("Starting value"), required=False, widget=forms.Textarea({"rows": 1}))
    options = TextField(label=_("Options, one on each line"), required=False, widget=forms.Textarea({"rows": 1}))

    def clean_options(self) -> list[str]:
        return re.findall(r"\S.*", self.cleaned_data["options"])


class Declare(DeclarationFields):
    name = forms.CharField(label=_("Id"))
    per = forms.ChoiceField(label=_("Belongs to"), choices=HOLDERS)
    field_order = ["name", "label", "kind", "per"]

    def act(self, name: str, **fields: Any) -> None:
        declaration = parse_declaration(fields | {"id": name})
        self.tell_value(declaration.id, variables.define_variable(self.keeper, declaration, is_new=True))


class EditDeclaration(EditForm, DeclarationFields):
    """What the form does not show, such as aliases, stays as it was."""

    def __init__(self, request: HttpRequest, keeper: Member, name: str) -> None:
        world = variables.read_world(keeper)
        if name not in world.declarations:
            raise Http404(_("There is no variable “%(name)s”.") % {"name": name})
        self.declared, self.version = world.declarations[name], variables.variable_version(world, name)
        super().__init__(request, keeper, initial=fields_of(self.declared, keeper.room.locale))

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> None:
        require_unchanged(seen, {name: self.initial[name] for name in seen}, variables.changed_since(self.declared.id))
        fields = self.declared.model_dump() | edits
        if "label" in edits:
            fields["labels"] = {}
        if "maximum" in edits:
            fields["maximum_from"] = ""
        written = variables.define_variable(self.keeper, parse_declaration(fields), seen=self.declared)
        self.tell_value(self.declared.id, written)
        self.next_url = f"{page_of(self.room)}#variables"


def fields_of(declared: Declaration, locale: str) -> dict[str, str]:
    values = {
        "label": declared.label_in(locale),
        "kind": declared.kind,
        "visibility": declared.visibility,
        "minimum": declared.minimum,
        "maximum": declared.maximum_from or declared.maximum,
        "default": declared.default,
        "options": "\n".join(declared.options),
    }
    return {name: "" if value is None else as_text(value) for name, value in values.items()}


class SetVariable(RowForm, ValueForm):
    target: Target = "variable"

    def act(self, key: str, text: str, seen: Any) -> None:
        # A text stays a text, even where it spells a number.
        is_typed = not isinstance(seen, str)
        written = variables.write_variable(
            self.keeper, "set", key, text, is_typed=is_typed, target=self.target, seen=seen
        )
        self.tell_value(key, written)


class SetLeaf(SetVariable):
    target = "tree"


class AddValue(ValueForm):
    name = forms.CharField(label=_("Path"))
    value = forms.CharField(label=_("Value"), required=False)

    def act(self, name: str, value: str) -> None:
        self.tell_value(name, variables.write_variable(self.keeper, "set", name, value, is_typed=True, is_new=True))


class ExposeBranch(RoomForm):
    name = forms.CharField(label=_("A branch, or * for the whole tree"))
    keep_hidden = forms.BooleanField(label=_("Keep hidden what I have hidden inside it"), required=False, initial=True)
    shown = forms.BooleanField(required=False)

    def act(self, name: str, keep_hidden: bool, shown: bool) -> None:
        answer = variables.expose(self.keeper, name.replace("＊", "*"), shown, keep_hidden=keep_hidden, target="tree")
        self.tell(answer.message, answer.warnings)


class ReplaceTree(RoomForm, EditorForm):
    tree = CodeField("json", label=_("The whole tree, as JSON or YAML"))

    def prepare(self) -> None:
        world = variables.read_world(self.keeper)
        self.initial = {"tree": indented(world.tree.data), "seen": variables.tree_version(world)}

    def act(self, tree: str, seen: str) -> None:
        self.tell(_("The card tree is saved."), variables.replace_tree(self.keeper, parse_data(tree), seen))


class SetClock(RowForm):
    def act(self, key: str, text: str, seen: object) -> None:
        variables.set_clock(self.keeper, text, seen=str(seen))
        self.tell(_("The clock is set.") if text.strip() else _("The clock is unset."))


class ValueField(TextField):
    """Shows any JSON value as text."""

    def __init__(self, label: str, declared: Declaration | None) -> None:
        options = [(option, option) for option in options_of(declared)]
        widget = forms.Select(choices=options) if options else forms.Textarea({"rows": 1, "data-enter-sends": True})
        super().__init__(label=label, required=False, widget=widget)
        self.is_number = bool(declared and declared.kind == "number")

    def validate(self, value: str) -> None:
        """The action would refuse it too, but could not point to one box among sixty."""
        if self.is_number:
            try:
                to_number(value)
            except Refusal as refusal:
                raise forms.ValidationError(str(refusal)) from refusal

    def prepare_value(self, value: Any) -> str:
        return as_text(value)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return data is not None and self.to_python(as_text(initial)) != self.to_python(data)


class EditCharacter(EditForm):
    name = forms.CharField(label=_("Name"), max_length=MAX_NAME)
    description = TextField(label=_("Description"), required=False, strip=False, widget=forms.Textarea({"rows": 3}))

    def __init__(self, request: HttpRequest, keeper: Member, character: Character, **options: Any) -> None:
        self.character = character
        super().__init__(request, keeper, initial=forms.model_to_dict(character, ["name", "description"]), **options)

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> None:
        character = characters.edit_character(self.keeper, self.character.number, seen=seen, **edits)
        self.tell(_("%(name)s is saved.") % {"name": character.name})


class EditSheet(EditForm):
    more = forms.CharField(
        label=_("Further values"),
        required=False,
        help_text=_('Write them as in hp=9, Spot Hidden 65, job="private eye". To delete one, empty its box above.'),
    )

    def __init__(self, request: HttpRequest, keeper: Member, character: Character, **options: Any) -> None:
        self.character = character
        super().__init__(request, keeper, **options)

    def prepare(self) -> None:
        world, locale = variables.read_world(self.keeper), self.room.locale
        self.declared = {
            one.id: one for one in world.declarations.values() if one.per == "character" and not one.internal
        }
        self.initial = {"more": ""}
        self.headings = {}
        values = world.sheet_values(self.character.sheet_id)
        for name in {**self.declared, **values}:
            declared = self.declared.get(name)
            self.fields[VALUE + name] = ValueField(declared.label_in(locale) if declared else name, declared)
            self.initial[VALUE + name] = values[name]
            self.headings[VALUE + name] = declared.group_in(locale) if declared else str(_("Other values"))

    @property
    def groups(self) -> dict[str, list[forms.BoundField]]:
        groups = defaultdict(list)
        for name, heading in self.headings.items():
            groups[heading].append(self[name])
        return dict(groups)

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> None:
        more = read_entries(edits.pop("more", ""))
        before = {name.removeprefix(VALUE): seen[name] for name in edits}
        entries = [self.entry_for(name, edits[VALUE + name], value) for name, value in before.items()]
        changes = sheets.write_sheet(self.keeper, self.character, [*entries, *more], before)
        self.tell(f"{self.character}: {changes[:500]}")

    def entry_for(self, name: str, text: str, before: Any) -> Entry:
        if name in self.declared:
            return Entry(name, "set", text)
        if not text:
            return Entry(name, "delete", None)
        return Entry(name, "set", text if isinstance(before, str) else variables.typed_over(before, text, (name,)))
