"""What an account brings to its rooms: cards, skills and model profiles."""

import asyncio
from functools import partial
from typing import Any

from django.db.models import ProtectedError
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.serializers import BooleanField, CharField, ModelSerializer

from cards.editing import edit_notes, notes_text, write_notes
from cards.library import delete_card, download_card, prepared_card, upload_card
from cards.models import Card
from cards.schema import CardData
from hooks.base.errors import Refusal
from hooks.base.request_slots import wait_without_slot
from hooks.models import Skill
from hooks.skills.files import SkillFiles
from hooks.skills.library import delete_skill, find_skill, sync_folders, upload_skill, write_skill
from rooms.actions.profiles import try_model
from rooms.api.base import AccountView
from rooms.api.routing import delete, get, patch, post, put, with_fields
from rooms.api.shapes import FileSerializer, Shape, WarningsSerializer, earlier_version, texts
from rooms.errors import Forbidden
from rooms.models import ModelProfile
from rooms.models.profile import validate_base_url

ORIGINAL = {(200, "application/octet-stream"): bytes}


class LibraryView(AccountView):
    def own(self, item: Any) -> Any:
        if not (self.account.is_superuser or item.owner_id == self.account.pk):
            raise Forbidden(_("That is for everyone to use, so only a superuser can change it."))
        return item


class CardSerializer(ModelSerializer[Card]):
    warnings = texts()

    class Meta:
        model = Card
        fields = ["id", "name", "filename", "entry_count", "script_count", "warnings"]


class NotesTextSerializer(Shape):
    text = CharField(trim_whitespace=False, help_text="Markdown.")


class CardLibrary(LibraryView):
    """The cards, lorebooks and modules that you can use."""

    def card(self, card_id: int) -> Card:
        return get_object_or_404(Card.objects.usable_by(self.account).defer("content"), pk=card_id)

    @get("cards/", gives=CardSerializer(many=True))
    def list_usable_cards(self) -> object:
        return Card.objects.usable_by(self.account).defer("content")

    @post("cards/", takes=FileSerializer, gives=CardSerializer, status=201)
    def upload_card_lorebook_or_module(self) -> object:
        return upload_card(self.account, self.given["file"], self.given["file"].name)

    @get("cards/<int:card_id>/", gives=CardData)
    def read_texts_lore_and_scripts(self, card_id: int) -> object:
        return prepared_card(self.card(card_id).digest).card.model_dump(mode="json", exclude={"card_scripts"})

    @delete("cards/<int:card_id>/")
    def delete_version_that_no_room_plays(self, card_id: int) -> None:
        try:
            delete_card(self.own(self.card(card_id)))
        except ProtectedError as error:
            refusal = _("Rooms that play with it: %(count)d. Remove it from them first.")
            raise Refusal(refusal, count=len(error.protected_objects)) from None

    @get("cards/<int:card_id>/file/", gives=ORIGINAL)
    def download_file_as_uploaded(self, card_id: int) -> object:
        return download_card(self.card(card_id))

    @post("notes/", takes=NotesTextSerializer, gives=CardSerializer, status=201)
    def write_notes_as_new_module(self) -> object:
        return write_notes(self.account, **self.given)

    @get("cards/<int:card_id>/notes/", gives=NotesTextSerializer)
    def read_notes(self, card_id: int) -> object:
        return {"text": notes_text(self.card(card_id))}

    @post("cards/<int:card_id>/notes/", takes=NotesTextSerializer, gives=CardSerializer, status=201)
    def save_notes_as_new_version(self, card_id: int) -> object:
        """It keeps the module's pictures and script. To apply it, import the new id in the room."""
        card = self.card(card_id)
        return edit_notes(card, self.given["text"], owner=card.owner or self.account)


class SkillSerializer(Shape):
    id = CharField(source="slug")
    description = CharField()


class SkillTextsSerializer(Shape):
    description = CharField()
    body = CharField(allow_blank=True, default="", help_text="Advice for the AI Keeper.")
    # DRF takes declared fields off the class, so this does not hide `Field.source`.
    source = CharField(allow_blank=True, default="", trim_whitespace=False, help_text="Its hooks.js.")  # type: ignore[assignment]


class WholeSkillSerializer(SkillSerializer, SkillTextsSerializer):
    version = CharField()


class SkillLibrary(LibraryView):
    @get("skills/", gives=SkillSerializer(many=True))
    def list_usable_skills(self) -> object:
        sync_folders()
        return Skill.objects.usable_by(self.account)

    @post("skills/", takes=FileSerializer, gives=SkillSerializer, status=201)
    def add_or_replace_skill_from_zip(self) -> object:
        return upload_skill(self.account, **self.given)

    @get("skills/<str:skill_id>/", gives=WholeSkillSerializer)
    def read_skill(self, skill_id: str) -> object:
        return find_skill(self.account, skill_id)

    @put("skills/<str:skill_id>/", takes=SkillTextsSerializer, gives=WarningsSerializer)
    @with_fields(version=earlier_version())
    def write_skill(self, skill_id: str) -> object:
        """It is stored in your library, if its script loads. Rooms that run the skill get the change at once."""
        version = self.given.pop("version", None)
        _skill, problems = write_skill(self.account, SkillFiles(skill_id, **self.given), version=version)
        return {"warnings": problems}

    @delete("skills/<str:skill_id>/")
    def delete_skill_and_disable_it_in_its_rooms(self, skill_id: str) -> None:
        # By its exact id, since a near one could be another skill's.
        delete_skill(self.own(get_object_or_404(Skill.objects.nearest_first(self.account).filter(slug=skill_id)[:1])))


class ProfileNameSerializer(ModelSerializer[ModelProfile]):
    class Meta:
        model = ModelProfile
        fields = ["id", "name"]


class ProfileSerializer(ModelSerializer[ModelProfile]):
    class Meta:
        model = ModelProfile
        fields = [
            *("id", "name", "provider", "chat_model", "base_url", "api_key", "context_tokens", "tools", "timeout"),
            *("max_output_tokens", "temperature", "top_p", "reasoning_effort"),
        ]
        extra_kwargs = {"api_key": {"write_only": True}, "base_url": {"validators": [validate_base_url]}}

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if isinstance(self.instance, ModelProfile) and "api_key" not in attrs:
            self.instance.require_key_can_stay(attrs)
        return attrs


class TrialSerializer(Shape):
    is_ready = BooleanField()
    text = CharField(help_text="What the model can do.")


class ModelProfiles(AccountView):
    """Any keeper can pick one by name. Only a superuser reads or changes them, and nobody reads a key."""

    def require_superuser(self) -> None:
        if not self.account.is_superuser:
            raise Forbidden(_("Only a superuser can do that."))

    def profile(self, profile_id: int) -> ModelProfile:
        self.require_superuser()
        return get_object_or_404(ModelProfile, pk=profile_id)

    @get("models/", gives=ProfileNameSerializer(many=True))
    def list_profiles(self) -> object:
        return ModelProfile.objects.all()

    @post("models/", takes=ProfileSerializer, gives=ProfileSerializer, status=201)
    def add_profile(self) -> object:
        self.require_superuser()
        return ModelProfile.objects.create(**self.given)

    @get("models/<int:profile_id>/", gives=ProfileSerializer)
    def read_profile(self, profile_id: int) -> object:
        return self.profile(profile_id)

    @patch("models/<int:profile_id>/", takes=ProfileSerializer, gives=ProfileSerializer)
    def change_profile(self, profile_id: int) -> object:
        change = ProfileSerializer(self.profile(profile_id), self.request.data, partial=True)
        change.is_valid(raise_exception=True)
        return change.save()

    @delete("models/<int:profile_id>/")
    def delete_profile_that_no_room_uses(self, profile_id: int) -> None:
        try:
            self.profile(profile_id).delete()
        except ProtectedError as error:
            refusal = _("Rooms that use this model: %(count)d. Give them another first.")
            raise Refusal(refusal, count=len(error.protected_objects)) from None

    @post("models/<int:profile_id>/test/", gives=TrialSerializer)
    def try_model_in_short_exchange(self, profile_id: int) -> object:
        return wait_without_slot(partial(asyncio.to_thread, try_model, self.profile(profile_id).endpoint))
