"""What the forms of a room's pages are built from."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from hooks.admin.base import ActionForm, TextField
from hooks.base.errors import Refusal, Stale
from rooms.actions import Answer
from rooms.store.members import Member
from rooms.store.throttle import refund, spend
from rooms.story.values import as_text


class OnceForm(ActionForm):
    """Each page puts a random `once` in its forms. The same form from the same page acts once, however it is resent."""

    def perform(self) -> None:
        request = self.request
        files = [(file.name, file.size) for file in request.FILES.getlist("file")]
        sent = [request.path, sorted(request.POST.lists()), files]
        key = f"form:{hashlib.sha256(ascii(sent).encode()).hexdigest()}"
        spend(key, 1, _("That form was sent twice, and has acted once."))
        try:
            super().perform()
        except Refusal:
            refund(key)
            raise


class RoomForm(OnceForm):
    # Whether the action gives something that no later page can show, so that no redirect may follow it.
    is_shown_once = False

    def __init__(self, request: HttpRequest, keeper: Member, **options: Any) -> None:
        self.keeper, self.room = keeper, keeper.room
        options.setdefault("auto_id", f"{type(self).__name__}-%s")
        super().__init__(request, **options)
        self.prepare()

    def prepare(self) -> None:
        """Fits choices and initial values to the room."""


def button(action: Callable[..., object], done: StrOrPromise = "", /, **fields: forms.Field) -> type[RoomForm]:
    """A form that only calls `action(keeper, **fields)`.

    The keeper is told the action's `Answer`, or else `done`, which may name a field, as in %(name)s.
    """

    def act(form: RoomForm, **values: object) -> None:
        result = action(form.keeper, **values)
        form.tell(result.message if isinstance(result, Answer) else done % values, getattr(result, "warnings", ()))

    return type("Button", (RoomForm,), {"act": act, **fields})


class SeenField(forms.CharField):
    """What was on screen, as JSON. Django's JSONField would take "", [] and null for a missing value."""

    widget = forms.HiddenInput

    def clean(self, value: Any) -> Any:
        try:
            return json.loads(super().clean(value))
        except (ValueError, RecursionError):
            raise forms.ValidationError(self.error_messages["required"]) from None


class RowForm(RoomForm):
    """Changes one text or value in a list. The template tag `row_form` draws it."""

    key = forms.CharField(strip=False)
    text = TextField(label="", required=False, strip=False)
    seen = SeenField()


class EditForm(RoomForm):
    """Saves only the fields that were edited, so a stale tab cannot put the others back."""

    seen = SeenField()

    def __init__(self, request: HttpRequest, keeper: Member, **options: Any) -> None:
        super().__init__(request, keeper, **options)
        self.initial["seen"] = json.dumps(self.initial)

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> None:
        """Takes the edited fields, and what they held on screen. The action checks those under the room's lock."""
        raise NotImplementedError

    def clean_seen(self) -> dict[str, Any]:
        if not isinstance(seen := self.cleaned_data["seen"], dict):
            raise forms.ValidationError(self.fields["seen"].error_messages["required"])
        return seen

    def act(self, seen: dict[str, Any], **fields: Any) -> None:
        self.edited = [
            name for name in fields if name in seen and self.fields[name].has_changed(seen[name], self[name].data)
        ]
        self.save({name: fields[name] for name in self.edited}, {name: seen[name] for name in self.edited})

    def refuse(self, refusal: Refusal) -> None:
        """The form comes back with the edits on top of today's values, and names those that they would replace."""
        super().refuse(refusal)
        if isinstance(refusal, Stale):
            seen = self.cleaned_data["seen"]
            for name in self.edited:
                if self.initial[name] != seen[name]:
                    now = Truncator(self.describe(name)).chars(200)
                    self.add_error(name, _("It is now “%(value)s”. Save again to replace that.") % {"value": now})
            self.data = dict(self.initial) | {name: self[name].data for name in self.edited}

    def describe(self, name: str) -> str:
        """A field's stored value, as the form would show it."""
        value = "" if self.initial[name] is None else as_text(self.initial[name])
        return next(
            (str(label) for key, label in getattr(self.fields[name], "choices", ()) if str(key) == value), value
        )
