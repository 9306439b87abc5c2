from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from rooms.actions import sheets
from rooms.api.access import RoomView
from rooms.api.shapes import Shape
from rooms.models import Character


class CharacterSerializer(Shape):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)
    seat = serializers.IntegerField(read_only=True, allow_null=True, help_text="Null while it is free to claim.")
    values = serializers.DictField(required=False)


def shown(character: Character, values: dict[str, Any]) -> dict[str, Any]:
    facts = {"id": character.pk, "name": character.name, "description": character.description}
    return facts | {"seat": character.seat_id, "values": values}


class Characters(RoomView):
    @extend_schema(summary="List the characters, with their sheets", responses=CharacterSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        return Response([shown(*pair) for pair in sheets.list_sheets(self.member)])
