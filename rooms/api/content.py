"""What rooms are played with: cards, skills and models, in an account's library and in a room."""

import asyncio
from functools import partial
from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.serializers import BooleanField, CharField, ChoiceField, FileField, IntegerField, ListField

from cards.library import delete_card, download_card, edit_notes, notes_text, prepared_card, upload_card, write_notes
from cards.models import Card
from cards.reports import status_branches
from cards.schema import CardData
from hooks.base.errors import Refusal
from hooks.base.paths import Path
from hooks.base.request_slots import wait_without_slot
from hooks.models import Skill
from hooks.skills.files import SkillFiles
from hooks.skills.library import delete_skill, find_skill, sync_folders, upload_skill, write_skill
from rooms.actions import cards, openings, profiles, scripts, variables
from rooms.api.base import AccountView, JSONParser, RoomView
from rooms.api.routing import delete, get, patch, post, put, with_fields
from rooms.api.shapes import AnswerSerializer, FileSerializer, Shape, WarningsSerializer, earlier_version, texts
from rooms.errors import Forbidden
from rooms.models import ImportedCard, ModelProfile
from rooms.models.profile import validate_base_url
from rooms.store.kept import RoomCard
from rooms.store.script_status import State

UPLOADED_FILE = {(200, "application/octet-stream"): bytes}


class CardSerializer(serializers.ModelSerializer[Card]):
    warnings = texts()

    class Meta:
        model = Card
        fields = ["id", "name", "filename", "entry_count", "script_count", "warnings"]


class NotesTextSerializer(Shape):
    text = CharField(trim_whitespace=False, help_text="Markdown.")


class CardLibrary(AccountView):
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
        delete_card(self.own(self.card(card_id)))

    @get("cards/<int:card_id>/file/", gives=UPLOADED_FILE)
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


class SkillLibrary(AccountView):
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


class ProfileNameSerializer(serializers.ModelSerializer[ModelProfile]):
    class Meta:
        model = ModelProfile
        fields = ["id", "name"]


class ProfileSerializer(serializers.ModelSerializer[ModelProfile]):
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
        self.profile(profile_id).delete()

    @post("models/<int:profile_id>/test/", gives=TrialSerializer)
    def try_model_in_short_exchange(self, profile_id: int) -> object:
        return wait_without_slot(partial(asyncio.to_thread, profiles.try_model, self.profile(profile_id).endpoint))


class ImportedCardSerializer(serializers.ModelSerializer[ImportedCard]):
    class Meta:
        model = ImportedCard
        fields = ["id", "name", "card", "report", "is_in_play"]


class RegexSerializer(Shape):
    id = CharField()
    name = CharField()
    pattern = CharField()
    replacement = CharField()
    switched_on = BooleanField(help_text="False if a keeper has switched it off in this room.")
    runs = BooleanField(help_text="Also false if its card disables it, or it shapes neither a reply nor the prompt.")


class StatusSerializer(Shape):
    branches = ListField(child=texts(), allow_null=True, help_text="Null if it has no status page.")


class OpeningSerializer(Shape):
    card = CharField(source="imported.name")
    text = CharField()
    is_current = BooleanField()


class Cards(RoomView):
    def imported(self, import_id: int) -> ImportedCard:
        imports = self.keeper.room.imported_cards.select_related("card").defer("card__content")
        return get_object_or_404(imports, pk=import_id)

    def status_branches(self, import_id: int) -> list[Path] | None:
        return status_branches(RoomCard(self.imported(import_id)).card_scripts, variables.read_world(self.keeper).tree)

    @get("cards/", gives=ImportedCardSerializer(many=True))
    def list_cards_with_reports(self) -> object:
        return self.keeper.room.imported_cards.all()

    @post("cards/", gives=AnswerSerializer)
    @with_fields(
        file=FileField(required=False, allow_empty_file=True),
        card=IntegerField(required=False, help_text="A card in your library, in place of a file."),
        replaces=IntegerField(required=False, help_text="With `card`, the version to replace, whatever its name."),
    )
    def import_card_or_module_as_world(self) -> object:
        """One of the same name is replaced, and the room keeps its progress. So this applies edited notes too.

        If the room no longer plays the version that `replaces` names, the answer is 409.
        """
        keeper, given = self.keeper, self.given
        if set(given) not in ({"file"}, {"card"}, {"card", "replaces"}):
            raise Refusal(_("Send either a file or the id of a card."))
        if "file" in given:
            return cards.import_file(keeper, given["file"], given["file"].name)
        library = Card.objects.usable_by(keeper.account).defer("content")
        return cards.import_world(keeper, get_object_or_404(library, pk=given["card"]), given.get("replaces"))

    @delete("cards/<int:import_id>/")
    def remove_card_with_its_lore_and_scripts(self, import_id: int) -> None:
        cards.remove_card(self.keeper, self.imported(import_id).name)

    @get("cards/<int:import_id>/file/", gives=UPLOADED_FILE)
    def download_card_as_uploaded(self, import_id: int) -> object:
        return download_card(self.imported(import_id).card)

    @get("cards/<int:import_id>/regexes/", gives=RegexSerializer(many=True))
    def list_regex_scripts(self, import_id: int) -> object:
        imported = self.imported(import_id)
        rules, off = RoomCard(imported).card_scripts.rules, imported.regexes_off
        return [vars(rule) | {"switched_on": rule.id not in off, "runs": rule.runs} for rule in rules]

    @put("cards/<int:import_id>/regexes/<path:regex_id>/", parser_classes=[JSONParser])
    @with_fields(switched_on=BooleanField())
    def switch_regex_script(self, import_id: int, regex_id: str) -> None:
        if not any(rule.id == regex_id for rule in RoomCard(self.imported(import_id)).card_scripts.rules):
            raise NotFound(_("This card has no such regex script."))
        cards.switch_regex(self.keeper, import_id, regex_id, self.given["switched_on"])

    @post("cards/<int:import_id>/schema/", takes=FileSerializer, gives=AnswerSerializer)
    def upload_schema_that_card_would_fetch(self, import_id: int) -> object:
        return cards.upload_schema(self.keeper, self.imported(import_id).pk, **self.given)

    @get("cards/<int:import_id>/status/", gives=StatusSerializer)
    def list_branches_of_status_page(self, import_id: int) -> object:
        return {"branches": self.status_branches(import_id)}

    @post("cards/<int:import_id>/status/", gives=StatusSerializer)
    def show_branches_of_status_page(self, import_id: int) -> object:
        """Players get to see them. What you have hidden by name stays hidden."""
        if not (branches := self.status_branches(import_id)):
            raise Refusal(_("This card has no status page that names a branch of the tree."))
        variables.show_branches(self.keeper, branches)
        return {"branches": branches}

    @get("openings/", gives=OpeningSerializer(many=True))
    def list_openings(self) -> object:
        return openings.list_openings(self.keeper)

    @post("openings/", gives=WarningsSerializer)
    @with_fields(number=IntegerField(help_text="Its place in the list, from 1."))
    def choose_opening(self) -> object:
        return {"warnings": openings.choose_opening(self.keeper, **self.given)}

    @post("chapter/", gives=AnswerSerializer)
    @with_fields(name=CharField(help_text="A module of the room's, or of your library."))
    def start_next_module(self) -> object:
        return cards.start_chapter(self.keeper, **self.given)


class ScriptSerializer(Shape):
    id = IntegerField(source="hook.pk")
    name = CharField(source="hook.name")
    state = ChoiceField(State.choices)
    why = CharField()
    code = CharField(source="hook.script.source")
    version = CharField(source="hook.digest")
    limit_hits = IntegerField(help_text=f"In how many of the last {scripts.TURNS_WATCHED} turns it hit a limit.")


class Scripts(RoomView):
    @get("skills/", gives=SkillSerializer(many=True))
    def list_enabled_skills(self) -> object:
        return [enabled.skill for enabled in self.keeper.room.enabled_skills.select_related("skill")]

    @post("skills/", gives=AnswerSerializer)
    @with_fields(id=CharField())
    def enable_skill(self) -> object:
        return scripts.enable_skill(self.keeper, find_skill(self.keeper.account, self.given["id"]))

    @delete("skills/<str:skill_id>/")
    def disable_skill(self, skill_id: str) -> None:
        scripts.disable_skill(self.keeper, skill_id)

    @get("scripts/", gives=ScriptSerializer(many=True))
    def list_scripts_in_order(self) -> object:
        hits = scripts.count_limit_hits(self.member)
        return [vars(item) | {"limit_hits": hits[item.hook.name]} for item in scripts.list_scripts(self.member)]

    @patch("scripts/<int:script_id>/", gives=WarningsSerializer)
    @with_fields(
        switched_on=BooleanField(help_text="Switching a script on lifts its suspension."),
        code=CharField(allow_blank=True, trim_whitespace=False, help_text="Only for a card's script, if it loads."),
        version=earlier_version(),
    )
    def edit_or_switch_script(self, script_id: int) -> object:
        hook, given = get_object_or_404(self.keeper.room.scripts, pk=script_id), self.given
        warnings = []
        if "code" in given:
            warnings += scripts.edit_script(self.keeper, hook, given["code"], given.get("version"))
        if "switched_on" in given:
            warnings += scripts.switch_script(self.keeper, hook.pk, given["switched_on"]).warnings
        return {"warnings": list(dict.fromkeys(warnings))}
