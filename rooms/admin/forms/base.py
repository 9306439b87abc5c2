"""What the forms of a room's pages are built from."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django import forms
from django.forms import CharField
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

Act = Callable[..., Answer | None]
# Messages float over the page, so they must not cover much of it.
MAX_MESSAGE = 500


class OnceForm(ActionForm):
    """Each page puts a random `once` in its forms. The same form from the same page acts once, however it is resent.

    If `act` gives an `Answer`, the keeper is told it.
    """

    def perform(self) -> None:
        request = self.request
        files = [(file.name, file.size) for file in request.FILES.getlist("file")]
        sent = [request.path, sorted(request.POST.lists()), files]
        key = f"form:{hashlib.sha256(ascii(sent).encode()).hexdigest()}"
        spend(key, 1, _("That form was sent twice, and has acted once."))
        try:
            answer = self.act(**self.cleaned_data)
        except Refusal:
            refund(key)
            raise
        if answer:
            self.tell(Truncator(answer.message).chars(MAX_MESSAGE), answer.warnings)


class RoomForm(OnceForm):
    def __init__(self, request: HttpRequest, keeper: Member, instance: Any = None, **options: Any) -> None:
        self.keeper, self.room = keeper, keeper.room
        # What the action gave that no later page can show. No redirect follows then.
        self.shown_once: dict[str, str] = {}
        super().__init__(request, instance, **options)


# The forms of the live pages, by the name that a page sends in `do`.
FORMS: dict[str, type[RoomForm]] = {}


def register(do: str) -> Callable[[type[RoomForm]], type[RoomForm]]:
    return lambda form_class: FORMS.setdefault(do, form_class)


def action_form(do: str, /, **fields: forms.Field) -> Callable[[Act], Act]:
    """Registers a form of these fields. The decorated function is its `act`."""

    def decorate(act: Act) -> Act:
        FORMS[do] = type(do, (RoomForm,), {"act": act, **fields})
        return act

    return decorate


def button(do: str, action: Callable[..., object], done: StrOrPromise = "", /, **fields: forms.Field) -> None:
    """Registers a form that only calls `action(keeper, **fields)`.

    The keeper is told the action's `Answer`, or else `done`, which may name a field, as in %(name)s.
    """

    @action_form(do, **fields)
    def act(form: RoomForm, **values: object) -> Answer:
        result = action(form.keeper, **values)
        return result if isinstance(result, Answer) else Answer(done % values)


class SeenField(CharField):
    """What was on screen, as JSON. Django's JSONField would take "", [] and null for a missing value."""

    widget = forms.HiddenInput

    def __init__(self, kind: type = object) -> None:
        super().__init__()
        self.kind = kind

    def clean(self, value: Any) -> Any:
        with suppress(ValueError, RecursionError):
            if isinstance(seen := json.loads(super().clean(value)), self.kind):
                return seen
        raise forms.ValidationError(self.error_messages["required"])


# The fields that change one text in a list. The template tag `row_form` draws them.
ROW = {"key": CharField(strip=False), "text": TextField(label="", required=False, strip=False), "seen": SeenField(str)}


class EditForm(RoomForm):
    """Saves only the fields that were edited, so a stale tab cannot put the others back."""

    seen = SeenField(dict)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["seen"] = json.dumps(self.initial)

    def save(self, edits: dict[str, Any], seen: dict[str, Any]) -> Answer:
        """Takes the edited fields, and what they held on screen. The action checks those under the room's lock."""
        raise NotImplementedError

    def act(self, seen: dict[str, Any], **fields: Any) -> Answer:
        self.edited = [
            name for name in fields if name in seen and self.fields[name].has_changed(seen[name], self[name].data)
        ]
        return self.save({name: fields[name] for name in self.edited}, {name: seen[name] for name in self.edited})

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
