"""The skill library: upload a zip, write a skill in the browser, or start from a copy of another."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from hooks.admin.base import ActionForm, CodeField, EditorForm, LibraryAdmin, TextField, page_of, with_reports
from hooks.base.errors import Refusal
from hooks.models import Skill
from hooks.skills import library
from hooks.skills.files import SkillFiles, check_slug


class UploadForm(ActionForm):
    file = forms.FileField(
        label=_("A zip of the skill's folder"),
        help_text=_("It replaces any skill of yours that has the same id, unless its script does not load."),
        widget=forms.FileInput({"accept": ".zip"}),
    )

    def act(self, file: UploadedFile[bytes]) -> None:
        earlier = set(self.account.skills.values_list("pk", flat=True))
        skill = library.upload_skill(self.account, file)
        if skill.pk in earlier:
            message = _("The skill %(id)s has replaced its earlier version, also in the rooms that use it.")
        else:
            message = _("The skill %(id)s is in your library.")
        self.tell(message % {"id": skill.slug})
        self.next_url = page_of(skill)


class SkillTextsForm(ActionForm):
    description = TextField(label=_("Description"), widget=forms.Textarea({"rows": 2}))
    body = TextField(
        label=_("Advice to the Keeper"),
        required=False,
        help_text=_("The AI Keeper reads this in every turn."),
        widget=forms.Textarea({"rows": 6}),
    )
    source = CodeField(
        "javascript",
        label=_("Script"),
        help_text=_("To build on another skill, begin with a line such as: //# requires coc7"),
    )

    def write(self, owner: User | None, files: SkillFiles, **options: Any) -> None:
        skill, problems = library.write_skill(owner, files, **options)
        self.tell(_("The skill %(id)s is saved.") % {"id": skill.slug}, problems)
        self.next_url = page_of(skill)


class NewSkillForm(SkillTextsForm):
    slug = forms.CharField(label=_("Id"), help_text=_("Letters, digits and hyphens."))
    field_order = ["slug"]

    def prepare(self) -> None:
        """Its `instance` is the skill that it copies, if any."""
        self.initial = forms.model_to_dict(self.instance) if self.instance else {}

    def act(self, slug: str, description: str, body: str, source: str) -> None:
        if library.with_id(self.account.skills.only("slug", "owner"), check_slug(slug)):
            raise Refusal(_("You have a skill called “%(id)s” already."), id=slug)
        self.write(self.account, SkillFiles(slug, description, body, source), original=self.instance)


class SkillForm(SkillTextsForm, EditorForm):
    def prepare(self) -> None:
        self.initial = forms.model_to_dict(self.instance) | {"seen": self.instance.version}

    def act(self, description: str, body: str, source: str, seen: str) -> None:
        self.write(self.instance.owner, SkillFiles(self.instance.slug, description, body, source), version=seen)


@admin.register(Skill)
class SkillAdmin(LibraryAdmin):
    list_display = ["slug", "summary", "library", "updated_at"]
    search_fields = ["slug", "description"]

    def has_change_permission(self, request: HttpRequest, obj: Skill | None = None) -> bool:
        """A skill that comes from a folder is changed there."""
        return super().has_change_permission(request, obj) and not (obj and obj.folder_stamp)

    def has_delete_permission(self, request: HttpRequest, obj: Skill | None = None) -> bool:
        return super().has_change_permission(request, obj) and (obj is None or library.is_deletable(obj))

    @admin.display(description=_("description"))
    def summary(self, skill: Skill) -> str:
        return Truncator(skill.local_description).chars(140)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        for problem in library.sync_folders().values():
            messages.warning(request, problem)
        return super().changelist_view(request, extra_context)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """An upload and the editor have a page each, so that a refused zip cannot take typed code with it."""
        original = self.find(request, request.GET["copy"]) if "copy" in request.GET else None
        if original or "write" in request.GET:
            return self.form_page(NewSkillForm(request, original), "keeping/text", _("Write a skill"))
        return self.form_page(UploadForm(request), "keeping/upload", _("Add a skill"))

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        library.sync_folders()
        skill = self.find(request, object_id)
        form = SkillForm(request, skill) if self.has_change_permission(request, skill) else None
        if request.method == "POST" and not form:
            raise PermissionDenied
        if form and form.attempt():
            return redirect(request.path)
        context = {
            "scripts": with_reports([skill.script], library.required_scripts(skill)),
            "has_lost_folder": bool(skill.folder_name) and library.is_deletable(skill),
            "may_delete": self.has_delete_permission(request, skill),
        }
        return self.page(request, "keeping/skill", skill, skill=skill, form=form, **context)

    def delete_model(self, request: HttpRequest, obj: Skill) -> None:
        library.delete_skill(obj)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Counts the rooms instead of naming them, since some may be other keepers'."""
        [skill] = objs
        return [skill.slug], {_("rooms that lose it"): skill.uses.count()}, set(), []
