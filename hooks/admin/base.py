"""What the admin's forms and pages are built from. Any active staff account is a keeper."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.crypto import salted_hmac
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from hooks.api.declarations import Declarations
from hooks.api.scripts import Script
from hooks.base.errors import Refusal, Stale
from hooks.checks import Unloadable, read_all_declarations
from hooks.models import LibraryQuerySet

CHANGED = _("This has changed since you opened it, so nothing was saved. Open it again.")
SHOWN_BELOW = _(
    "This has changed since you opened it, so nothing was saved. The stored version is shown under yours. "
    "Save again to replace it."
)
Item = TypeVar("Item", bound=Model)
View = Callable[..., HttpResponseBase]


def account_of(request: HttpRequest) -> User:
    """The admin site has turned away everyone who is not logged in."""
    return cast(User, request.user)


class ActionForm(forms.Form):
    """The rules live in the action that `act` calls. Its refusal becomes the form's error, so what was typed stays.

    `instance` is what the form changes, if the page's address names something.
    """

    def __init__(self, request: HttpRequest, instance: Any = None, bound: bool | None = None, **options: Any) -> None:
        is_sent = request.method == "POST" if bound is None else bound
        if is_sent:
            options |= {"data": request.POST, "files": request.FILES}
        super().__init__(label_suffix="", **options)
        self.request, self.account, self.instance = request, account_of(request), instance
        # Where the browser goes once the action is done.
        self.next_url = request.get_full_path()
        self.prepare()

    def prepare(self) -> None:
        """Fits choices and initial values to what is stored."""

    def act(self, *args: Any, **fields: Any) -> Any:
        """Takes the form's cleaned fields, by name."""
        raise NotImplementedError

    def attempt(self) -> bool:
        """Says whether the form was sent, and its action done."""
        if self.is_valid():
            try:
                self.perform()
            except Refusal as refusal:
                self.refuse(refusal)
        # Pages are long, so errors join the messages, which stay in view.
        for name, errors in self.errors.items():
            label = self[name].label if name in self.fields else ""
            for error in errors:
                messages.error(self.request, f"{label}: {error}" if label else str(error))
        return self.is_bound and not self.errors

    def perform(self) -> None:
        self.act(**self.cleaned_data)

    def refuse(self, refusal: Refusal) -> None:
        if isinstance(refusal, Unloadable) and "source" in self.fields:
            self.fields["source"].widget.attrs["data-error-line"] = refusal.line or ""
        self.add_error(None, str(refusal))

    def tell(self, message: StrOrPromise, warnings: Iterable[str] = ()) -> None:
        messages.success(self.request, message)
        for warning in warnings:
            messages.warning(self.request, warning)


class EditorForm(ActionForm):
    """For long texts. `seen` names the version that the editor began from, and the action refuses any other."""

    seen = forms.CharField(widget=forms.HiddenInput)
    is_stale = False

    def refuse(self, refusal: Refusal) -> None:
        """The page now shows the stored version too, so a second Save replaces what the person has seen."""
        self.is_stale = isinstance(refusal, Stale)
        if self.is_stale:
            self.data = self.request.POST.dict() | {"seen": self.initial["seen"]}
        super().refuse(Stale(SHOWN_BELOW) if self.is_stale else refusal)

    @property
    def stored_texts(self) -> list[tuple[StrOrPromise, str]]:
        """By label, those that differ from what was typed."""
        return [(field.label, field.initial) for field in self.visible_fields() if field.name in self.changed_data]


class FreshModelForm(forms.ModelForm[Any]):
    """For Django's own change pages, whose forms would save every field of a stale tab."""

    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial["seen"] = self.version_of(self.instance)

    def version_of(self, row: Any) -> str:
        values = forms.model_to_dict(row, list(self.fields))
        return salted_hmac(__name__, repr(values), algorithm="sha256").hexdigest()

    def clean(self) -> dict[str, Any] | None:
        """The admin runs this in the transaction that saves the row."""
        stored = type(self.instance).objects.select_for_update().filter(pk=self.instance.pk).first()
        if stored and self.cleaned_data.get("seen") != self.version_of(stored):
            self.add_error(None, CHANGED)
        return super().clean()


class TextField(forms.CharField):
    """Browsers send a textarea's line ends as CRLF."""

    widget = forms.Textarea

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class CodeField(TextField):
    """keeping/editor.js puts an editor in the textarea's place."""

    def __init__(self, language: str, **options: Any) -> None:
        widget = forms.Textarea({"data-code": language, "spellcheck": "false", "autocomplete": "off"})
        super().__init__(required=False, strip=False, widget=widget, **options)


def page_of(item: Model) -> str:
    return reverse(f"admin:{item._meta.app_label}_{item._meta.model_name}_change", args=[item.pk])


class RuledAdmin(admin.ModelAdmin[Item]):
    """`has_module_permission` answers all of Django's questions about permission."""

    # The paths of further pages. One called "tree" is served by `tree_view`, at a URL named like `rooms_room_tree`.
    pages: dict[str, str] = {}

    def get_urls(self) -> list[URLPattern]:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        further = [
            path(route, self.admin_site.admin_view(getattr(self, f"{name}_view")), name=f"{prefix}_{name}")
            for name, route in self.pages.items()
        ]
        return [*further, *super().get_urls()]

    def page(self, request: HttpRequest, template: str, title: object, **context: Any) -> HttpResponse:
        context |= self.admin_site.each_context(request) | {"opts": self.opts, "title": title}
        return render(request, f"admin/{template}.html", context)

    def has_view_permission(self, request: HttpRequest, obj: Item | None = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Item | None = None) -> bool:
        return self.has_module_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Item | None = None) -> bool:
        return self.has_change_permission(request, obj)


class SuperuserAdmin(RuledAdmin[Item]):
    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_superuser


class KeeperAdmin(RuledAdmin[Item]):
    """Open to every keeper, so `get_queryset` must hold only what the request's account may see.

    Subclasses replace `add_view` and `change_view`. Django's own run in a transaction, which on SQLite would stop
    every room for as long as an import or a script check takes.
    """

    actions = None
    show_facets = admin.ShowFacets.NEVER

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and request.user.is_staff

    @property
    def urls(self) -> list[URLPattern]:
        return [path(str(url.pattern), self.explaining_absence(url.callback), name=url.name) for url in self.get_urls()]

    def explaining_absence(self, view: View) -> View:
        """The page's subject may go at any moment. One that is another keeper's gets the same answer."""

        @wraps(view)
        def explained(request: HttpRequest, **route: str) -> HttpResponseBase:
            try:
                return view(request, **route)
            except (Http404, Refusal) as absence:
                # An item's own page tells why one of its further pages, such as a download, was refused.
                if isinstance(absence, Refusal) and "object_id" in route and not request.path.endswith("/change/"):
                    messages.error(request, str(absence))
                    return redirect(page_of(self.model(pk=route["object_id"])))
                response = self.page(request, "keeping/gone", _("Not here"), cause=str(absence))
                response.status_code = 404
                return response

        return explained

    def find(self, request: HttpRequest, object_id: str) -> Item:
        if (item := self.get_object(request, object_id)) is None:
            why = _("This %(kind)s has been deleted, or is not shared with you.")
            raise Http404(why % {"kind": self.opts.verbose_name})
        return item

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        title = capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def form_page(self, form: ActionForm, template: str, title: object, **context: Any) -> HttpResponse:
        if form.attempt():
            return redirect(form.next_url)
        return self.page(form.request, template, title, form=form, **context)


class LibraryAdmin(KeeperAdmin[Any]):
    """A keeper changes their own items, and reads those that are for everyone."""

    list_select_related = ["owner"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return cast(LibraryQuerySet[Any], super().get_queryset(request)).usable_by(account_of(request))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_own = obj is None or obj.owner_id == request.user.pk
        return self.has_module_permission(request) and (is_own or request.user.is_superuser)

    @admin.display(description=_("owner"), ordering="owner")
    def library(self, item: Any) -> str:
        return str(item.owner or _("everyone"))


def with_reports(scripts: Sequence[Script], required: Sequence[Script] = ()) -> list[tuple[Script, Declarations]]:
    """Loads the scripts in the sandbox, to learn what each listens to and declares."""
    scripts = [script for script in scripts if script.source.strip()]
    return list(zip(scripts, read_all_declarations([*required, *scripts])[len(required) :], strict=True))
