"""Forms that call an action, and the code editor."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from django_stubs_ext import StrOrPromise

from hooks.errors import Refusal
from hooks.loading import Unloadable


class ActionForm(forms.Form):
    """The rules live in the action that `act` calls. Its refusal becomes the form's error, so what was typed stays."""

    def __init__(self, request: HttpRequest, *, bound: bool | None = None, **options: Any) -> None:
        if request.method == "POST" if bound is None else bound:
            options |= {"data": request.POST, "files": request.FILES}
        super().__init__(label_suffix="", **options)
        self.request = request

    def act(self, *args: Any, **fields: Any) -> None:
        """Takes the form's cleaned fields, by name."""
        raise NotImplementedError

    def attempt(self) -> bool:
        """Says whether the form was sent, and its action done."""
        if not self.is_valid():
            return False
        try:
            self.act(**self.cleaned_data)
        except Unloadable as refusal:
            self.fields["source"].widget.attrs["data-error-line"] = refusal.line or ""
            self.add_error("source", str(refusal))
        except Refusal as refusal:
            self.add_error(None, str(refusal))
        return not self.errors

    def tell(self, message: StrOrPromise, warnings: Iterable[str] = ()) -> None:
        messages.success(self.request, message)
        for warning in warnings:
            messages.warning(self.request, warning)


class TextField(forms.CharField):
    """Browsers send a textarea's line ends as CRLF."""

    widget = forms.Textarea

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class CodeField(TextField):
    """keeping/editor.js puts an editor in the textarea's place."""

    def __init__(self, language: str, **options: Any) -> None:
        widget = forms.Textarea({"data-code": language, "spellcheck": "false"})
        super().__init__(required=False, strip=False, widget=widget, **options)
