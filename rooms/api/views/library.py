from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from cards.library import prepared_card, upload_card
from cards.models import Card
from cards.schema import CardData
from hooks.models import Skill
from hooks.skills.library import find_skill, sync_folders, upload_skill
from hooks.values import clean_text
from rooms.api.access import AccountView
from rooms.api.shapes import FileSerializer, read, texts

UPLOAD = {"multipart/form-data": FileSerializer}


class CardSerializer(serializers.ModelSerializer[Card]):
    warnings = texts()

    class Meta:
        model = Card
        fields = ["id", "name", "filename", "entry_count", "script_count", "warnings"]


class SkillSerializer(serializers.ModelSerializer[Skill]):
    id = serializers.CharField(source="slug")

    class Meta:
        model = Skill
        fields = ["id", "description"]


class WholeSkillSerializer(SkillSerializer):
    class Meta(SkillSerializer.Meta):
        fields = [*SkillSerializer.Meta.fields, "body", "source"]


class Cards(AccountView):
    @extend_schema(summary="List the cards that you can use", responses=CardSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(CardSerializer(Card.objects.usable_by(self.account).defer("content"), many=True).data)

    @extend_schema(summary="Add a card or lorebook to your library", request=UPLOAD, responses={201: CardSerializer})
    def post(self, request: Request) -> Response:
        file = read(FileSerializer, request)["file"]
        return Response(CardSerializer(upload_card(self.account, file, file.name)).data, 201)


class OneCard(AccountView):
    @extend_schema(summary="Read a card's texts, lore and scripts", responses=CardData)
    def get(self, request: Request, card_id: int) -> Response:
        card = get_object_or_404(Card.objects.usable_by(self.account).only("digest"), pk=card_id)
        return Response(prepared_card(card.digest).card.model_dump(mode="json"))


class Skills(AccountView):
    @extend_schema(summary="List the skills that you can use", responses=SkillSerializer(many=True))
    def get(self, request: Request) -> Response:
        sync_folders()
        return Response(SkillSerializer(Skill.objects.usable_by(self.account), many=True).data)

    @extend_schema(summary="Add or replace a skill, from a zip", request=UPLOAD, responses={201: SkillSerializer})
    def post(self, request: Request) -> Response:
        return Response(SkillSerializer(upload_skill(self.account, read(FileSerializer, request)["file"])).data, 201)


class OneSkill(AccountView):
    @extend_schema(summary="Read a skill's advice and script", responses=WholeSkillSerializer)
    def get(self, request: Request, skill_id: str) -> Response:
        return Response(WholeSkillSerializer(find_skill(self.account, clean_text(skill_id))).data)
