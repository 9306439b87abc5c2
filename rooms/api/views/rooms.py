from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from hooks.values import clean_text
from rooms.actions import keepers, rooms
from rooms.api.access import AccountView, RoomView
from rooms.api.shapes import Shape, read
from rooms.models import ModelProfile, Room


class RoomSerializer(serializers.ModelSerializer[Room]):
    keepers = serializers.ListField(child=serializers.CharField(), source="keepers.all", read_only=True)
    model_profile = serializers.PrimaryKeyRelatedField(
        queryset=ModelProfile.objects.all(), pk_field=serializers.IntegerField(), required=False, allow_null=True
    )

    class Meta:
        model = Room
        fields = ["id", "name", "locale", "model_profile", "pace", "daily_tokens", "keepers"]


class ModelSerializer(serializers.ModelSerializer[ModelProfile]):
    class Meta:
        model = ModelProfile
        fields = ["id", "name"]


class KeeperSerializer(Shape):
    username = serializers.CharField()


class Rooms(AccountView):
    @extend_schema(summary="List the rooms that you keep", responses=RoomSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(RoomSerializer(Room.objects.kept_by(self.account).prefetch_related("keepers"), many=True).data)

    @extend_schema(summary="Make a room", request=RoomSerializer, responses={201: RoomSerializer})
    def post(self, request: Request) -> Response:
        return Response(RoomSerializer(rooms.create_room(self.account, **read(RoomSerializer, request))).data, 201)


class OneRoom(RoomView):
    @extend_schema(summary="Read a room's settings", responses=RoomSerializer)
    def get(self, request: Request, room_id: int) -> Response:
        return Response(RoomSerializer(self.keeper.room).data)

    @extend_schema(summary="Change a room's settings", request=RoomSerializer, responses=RoomSerializer)
    def patch(self, request: Request, room_id: int) -> Response:
        return Response(RoomSerializer(rooms.update_room(self.keeper, **read(RoomSerializer, request))).data)

    @extend_schema(summary="Delete a room and its story", responses={204: None})
    def delete(self, request: Request, room_id: int) -> Response:
        rooms.delete_room(self.keeper)
        return Response(status=204)


class Keepers(RoomView):
    @extend_schema(summary="Share the room with an account", request=KeeperSerializer, responses={204: None})
    def post(self, request: Request, room_id: int) -> Response:
        keepers.add_keeper(self.keeper, **read(KeeperSerializer, request))
        return Response(status=204)


class OneKeeper(RoomView):
    @extend_schema(summary="Take the room from an account", responses={204: None})
    def delete(self, request: Request, room_id: int, username: str) -> Response:
        keepers.remove_keeper(self.keeper, clean_text(username))
        return Response(status=204)


class Models(AccountView):
    @extend_schema(summary="List the model profiles that a room can pick", responses=ModelSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(ModelSerializer(ModelProfile.objects.all(), many=True).data)
