"""The skill library: upload a zip, write a skill in the browser, or start from a copy of another."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from hooks.admin.access import account_of
from hooks.admin.forms import ActionForm, CodeField, TextField
from hooks.admin.library import LibraryAdmin, with_reports
from hooks.errors import Refusal
from hooks.models import Skill
from hooks.skills.files import SkillFiles, check_slug
from hooks.skills.library import sync_folders, upload_skill, write_skill


class UploadForm(ActionForm):
    file = forms.FileField(
        label=_("A zip of the skill's folder"),
        help_text=_("It replaces any skill of yours that has the same id."),
        widget=forms.FileInput({"accept": ".zip"}),
    )

    def act(self, file: UploadedFile[bytes]) -> None:
        self.skill = upload_skill(account_of(self.request), file)
        self.tell(_("The skill %(id)s is in your library.") % {"id": self.skill.slug})


class SkillForm(ActionForm):
    slug = forms.CharField(label=_("Id"), help_text=_("Letters, digits and hyphens."))
    description = TextField(label=_("Description"), widget=forms.Textarea({"rows": 2}))
    body = TextField(
        label=_("Advice to the Keeper"),
        required=False,
        help_text=_("The AI Keeper reads this in every turn."),
        widget=forms.Textarea({"rows": 6}),
    )
    source = CodeField("javascript", label="hooks.js")

    def __init__(self, request: HttpRequest, skill: Skill | None = None, **options: Any) -> None:
        super().__init__(request, **options)
        self.skill = skill
        self.fields["slug"].disabled = skill is not None

    def act(self, **fields: str) -> None:
        owner = self.skill.owner if self.skill else account_of(self.request)
        if not self.skill and Skill.objects.filter(owner=owner, slug__iexact=check_slug(fields["slug"])).exists():
            raise Refusal(_("You have a skill called “%(id)s” already.") % {"id": fields["slug"]})
        self.skill, problems = write_skill(owner, SkillFiles(**fields))
        self.tell(_("The skill %(id)s is saved.") % {"id": self.skill.slug}, problems)


class SkillAdmin(LibraryAdmin):
    list_display = ["slug", "summary", "library", "updated_at"]
    search_fields = ["slug", "description"]

    def has_change_permission(self, request: HttpRequest, obj: Skill | None = None) -> bool:
        """A skill that comes from a folder is changed there."""
        return super().has_change_permission(request, obj) and not (obj and obj.folder_stamp)

    @admin.display(description=_("description"))
    def summary(self, skill: Skill) -> str:
        return Truncator(skill.local_description).chars(140)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        for problem in sync_folders().values():
            messages.warning(request, problem)
        return super().changelist_view(request, extra_context)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        is_upload = "upload" in request.POST
        original = vars(self.find(request, request.GET["copy"])) if "copy" in request.GET else {}
        upload = UploadForm(request, bound=is_upload)
        form = SkillForm(request, bound=request.method == "POST" and not is_upload, initial=original)
        sent = upload if is_upload else form
        if sent.attempt() and sent.skill:
            return redirect("admin:hooks_skill_change", sent.skill.pk)
        return self.page(
            request, "keeping/new_skill", _("Add a skill"), upload=upload, form=form, is_copy=bool(original)
        )

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        sync_folders()
        skill = self.find(request, object_id)
        form = SkillForm(request, skill, initial=vars(skill)) if self.has_change_permission(request, skill) else None
        if request.method == "POST" and not form:
            raise PermissionDenied
        if form and form.attempt():
            return redirect(request.path)
        return self.page(request, "keeping/skill", skill, skill=skill, form=form, scripts=with_reports([skill.script]))

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts the rooms instead of naming them, since some may be other keepers'."""
        [skill] = objs
        return [skill.slug], {_("rooms that lose it"): skill.uses.count()}, set(), []
