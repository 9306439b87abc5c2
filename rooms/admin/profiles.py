"""Model profiles. A key goes in, and never comes out again."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any

from asgiref.sync import sync_to_async
from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.decorators import method_decorator
from django.utils.html import escape
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters

from hooks.admin.base import FreshModelForm, SuperuserAdmin
from hooks.base.errors import Refusal
from hooks.base.request_slots import wait_without_slot
from rooms.actions.profiles import try_model
from rooms.exam.running import Exam, exam_lines
from rooms.models import ModelProfile, Room
from rooms.models.profile import validate_base_url

LIMITS = ["context_tokens", "tools", "timeout"]


class ProfileForm(FreshModelForm):
    """`api_key` is in no fieldset, so no page can show it."""

    new_key = forms.CharField(
        label=_("API key"),
        required=False,
        max_length=1000,
        widget=forms.PasswordInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("It is never shown again. Leave this empty to keep the stored key."),
    )
    forget_key = forms.BooleanField(label=_("Forget the stored key"), required=False)

    def clean_base_url(self) -> str:
        return validate_base_url(self.cleaned_data["base_url"])

    def clean(self) -> None:
        super().clean()
        typed = self.cleaned_data.get("new_key", "")
        if typed or self.cleaned_data.get("forget_key"):
            self.instance.api_key = typed
            return
        try:
            self.instance.require_key_can_stay(self.cleaned_data)
        except Refusal as refusal:
            self.add_error("new_key", str(refusal))

    def full_clean(self) -> None:
        super().full_clean()
        if self.errors and self.cleaned_data.get("new_key"):
            self.add_error("new_key", _("Nothing was saved, so type the key again."))


@admin.register(ModelProfile)
@method_decorator(sensitive_post_parameters("new_key"), name="changeform_view")
class ModelProfileAdmin(SuperuserAdmin[ModelProfile]):
    form = ProfileForm
    fieldsets = [
        (None, {"fields": ["name", "provider", "chat_model", "base_url", "new_key", "forget_key", *LIMITS]}),
        (_("Replies"), {"fields": ["max_output_tokens", "temperature", "top_p", "reasoning_effort"]}),
        (None, {"fields": ["seen"], "classes": ["hidden"]}),
    ]
    list_display = ["name", "provider", "chat_model", "base_url", "has_key"]
    pages = {"exam": "<int:pk>/exam/"}

    def exam_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        if not self.has_module_permission(request):
            raise PermissionDenied
        profile = get_object_or_404(ModelProfile, pk=pk)
        page = self.page(request, "rooms/modelprofile/exam", _("Exam"), profile=profile)
        if request.method != "POST":
            return page
        exam = Exam(endpoint=profile.endpoint, referee="referee" in request.POST, short="short" in request.POST)
        return StreamingHttpResponse(page_with_progress(page.text, exam), headers={"X-Accel-Buffering": "no"})

    @admin.display(description=_("API key"), boolean=True)
    def has_key(self, profile: ModelProfile) -> bool:
        return bool(profile.api_key)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django lets a list's URL filter by any column, which would spell out a key letter by letter."""
        return False

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        rooms = Room.objects.filter(Q(model_profile__in=objs) | Q(referee_profile__in=objs))
        in_use = _("The room “%(name)s” plays on it. Pick another model in that room's settings first.")
        return [profile.name for profile in objs], {}, set(), [in_use % {"name": room} for room in rooms]

    def save_model(self, request: HttpRequest, obj: ModelProfile, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if request.POST.get("_continue") == "test":
            transaction.on_commit(lambda: report_trial(request, obj))


def report_trial(request: HttpRequest, profile: ModelProfile) -> None:
    try:
        report = wait_without_slot(partial(sync_to_async(try_model), profile.endpoint))
        messages.add_message(request, messages.SUCCESS if report.is_ready else messages.WARNING, report.text)
    except Refusal as refusal:
        messages.error(request, _("The test failed. %(cause)s") % {"cause": refusal})


async def page_with_progress(page: str, exam: Exam) -> AsyncIterator[str]:
    """The exam's lines fill the page's <pre> as they come, so the browser shows progress without a script."""
    before, end_tag, after = page.rpartition("</pre>")
    yield before
    try:
        async with aclosing(exam_lines(exam)) as lines:
            async for line in lines:
                yield escape(line)
    except Refusal as refusal:
        yield escape(str(refusal))
    yield end_tag + after
