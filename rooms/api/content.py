"""What a room is played with: its cards, skills and scripts."""

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.serializers import BooleanField, CharField, ChoiceField, FileField, IntegerField, ListField

from cards.library import download_card
from cards.models import Card
from cards.reports.card import status_branches
from hooks.base.errors import Refusal
from hooks.base.paths import Path
from hooks.skills.library import find_skill
from rooms.actions import cards, openings, scripts, variables
from rooms.actions.scripts import TURNS_WATCHED
from rooms.api.base import RoomView
from rooms.api.errors import JSONParser
from rooms.api.library import ORIGINAL, SkillSerializer
from rooms.api.routing import delete, get, patch, post, put, with_fields
from rooms.api.shapes import AnswerSerializer, FileSerializer, Shape, WarningsSerializer, earlier_version, texts
from rooms.models import ImportedCard
from rooms.store.kept import room_card
from rooms.store.script_status import State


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
        return status_branches(room_card(self.imported(import_id)).card_scripts, variables.read_world(self.keeper).tree)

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

    @get("cards/<int:import_id>/file/", gives=ORIGINAL)
    def download_card_as_uploaded(self, import_id: int) -> object:
        return download_card(self.imported(import_id).card)

    @get("cards/<int:import_id>/regexes/", gives=RegexSerializer(many=True))
    def list_regex_scripts(self, import_id: int) -> object:
        imported = self.imported(import_id)
        rules, off = room_card(imported).card_scripts.rules, imported.regexes_off
        return [vars(rule) | {"switched_on": rule.id not in off, "runs": rule.runs} for rule in rules]

    @put("cards/<int:import_id>/regexes/<path:regex_id>/", parser_classes=[JSONParser])
    @with_fields(switched_on=BooleanField())
    def switch_regex_script(self, import_id: int, regex_id: str) -> None:
        if not any(rule.id == regex_id for rule in room_card(self.imported(import_id)).card_scripts.rules):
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
    limit_hits = IntegerField(help_text=f"In how many of the last {TURNS_WATCHED} turns it hit a limit.")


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
