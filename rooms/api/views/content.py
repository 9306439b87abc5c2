from typing import Any

from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cards.models import Card
from hooks.errors import Refusal
from hooks.skills.library import find_skill
from hooks.values import clean_text
from rooms.actions import cards, openings, scripts
from rooms.api.access import RoomView
from rooms.api.shapes import AnswerSerializer, Shape, WarningsSerializer, read
from rooms.api.views.library import SkillSerializer
from rooms.models import ImportedCard
from rooms.store.script_status import State


class ImportedCardSerializer(serializers.ModelSerializer[ImportedCard]):
    class Meta:
        model = ImportedCard
        fields = ["id", "name", "card", "report"]


class ImportSerializer(Shape):
    file = serializers.FileField(required=False, allow_empty_file=True)
    card = serializers.IntegerField(required=False, help_text="A card in your library, in place of a file.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise Refusal(_("Send either a file or the id of a card."))
        return attrs


class OpeningSerializer(Shape):
    card = serializers.CharField(source="imported.name")
    text = serializers.CharField()
    is_current = serializers.BooleanField()


class OpeningChoiceSerializer(Shape):
    number = serializers.IntegerField(help_text="Its place in the list, from 1.")


class SkillChoiceSerializer(Shape):
    id = serializers.CharField()


class ScriptSerializer(Shape):
    id = serializers.IntegerField(source="hook.pk")
    name = serializers.CharField(source="hook.name")
    state = serializers.ChoiceField(State.choices)
    why = serializers.CharField()
    code = serializers.CharField(source="hook.script.source")


class ScriptChangeSerializer(Shape):
    switched_on = serializers.BooleanField(help_text="Switching a script on lifts its suspension.")
    code = serializers.CharField(
        allow_blank=True, trim_whitespace=False, help_text="Only for a card's script, and only if it loads."
    )


class RoomCards(RoomView):
    @extend_schema(summary="List the room's cards, with their reports", responses=ImportedCardSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        return Response(ImportedCardSerializer(self.keeper.room.imported_cards.all(), many=True).data)

    @extend_schema(summary="Import a card as the world", request=ImportSerializer, responses=AnswerSerializer)
    def post(self, request: Request, room_id: int) -> Response:
        keeper, given = self.keeper, read(ImportSerializer, request)
        if "file" in given:
            answer = cards.import_file(keeper, given["file"], given["file"].name)
        else:
            library = Card.objects.usable_by(keeper.account).defer("content")
            answer = cards.import_world(keeper, get_object_or_404(library, pk=given["card"]))
        return Response(AnswerSerializer(answer).data)


class RoomCard(RoomView):
    @extend_schema(summary="Remove a card's lore and scripts", responses={204: None})
    def delete(self, request: Request, room_id: int, import_id: int) -> Response:
        cards.remove_card(self.keeper, get_object_or_404(self.keeper.room.imported_cards, pk=import_id).name)
        return Response(status=204)


class Openings(RoomView):
    @extend_schema(summary="List the cards' openings", responses=OpeningSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        return Response(OpeningSerializer(openings.list_openings(self.keeper), many=True).data)

    @extend_schema(summary="Pick the opening", request=OpeningChoiceSerializer, responses=WarningsSerializer)
    def post(self, request: Request, room_id: int) -> Response:
        return Response({"warnings": openings.choose_opening(self.keeper, **read(OpeningChoiceSerializer, request))})


class RoomSkills(RoomView):
    @extend_schema(summary="List the enabled skills", responses=SkillSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        enabled = self.keeper.room.enabled_skills.select_related("skill")
        return Response(SkillSerializer([item.skill for item in enabled], many=True).data)

    @extend_schema(summary="Enable a skill", request=SkillChoiceSerializer, responses=AnswerSerializer)
    def post(self, request: Request, room_id: int) -> Response:
        skill = find_skill(self.keeper.account, read(SkillChoiceSerializer, request)["id"])
        return Response(AnswerSerializer(scripts.enable_skill(self.keeper, skill)).data)


class RoomSkill(RoomView):
    @extend_schema(summary="Disable a skill", responses={204: None})
    def delete(self, request: Request, room_id: int, skill_id: str) -> Response:
        scripts.disable_skill(self.keeper, clean_text(skill_id))
        return Response(status=204)


class Scripts(RoomView):
    @extend_schema(summary="List the scripts in order, with their states", responses=ScriptSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        return Response(ScriptSerializer(scripts.list_scripts(self.keeper), many=True).data)


class OneScript(RoomView):
    @extend_schema(summary="Edit or switch a script", request=ScriptChangeSerializer, responses=WarningsSerializer)
    def patch(self, request: Request, room_id: int, script_id: int) -> Response:
        hook = get_object_or_404(self.keeper.room.scripts, pk=script_id)
        given = read(ScriptChangeSerializer, request)
        warnings = scripts.edit_script(self.keeper, hook, given["code"]) if "code" in given else []
        if "switched_on" in given:
            scripts.switch_script(self.keeper, hook, given["switched_on"])
        return Response({"warnings": warnings})
