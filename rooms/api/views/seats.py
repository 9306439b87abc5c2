from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from rooms.actions import seats
from rooms.api.access import RoomView
from rooms.api.shapes import Shape, read
from rooms.models import Seat
from rooms.store.keys import room_url, seat_url


class SeatSerializer(serializers.ModelSerializer[Seat]):
    online = serializers.BooleanField(read_only=True)
    character_name = serializers.SerializerMethodField(help_text="Empty while the seat goes by its own name.")

    class Meta:
        model = Seat
        fields = ["id", "name", "role", "character_name", "online"]

    def get_character_name(self, seat: Seat) -> str:
        return seat.speaker if seat.character.is_imported or seat.speaker != seat.name else ""


class LinkSerializer(Shape):
    key = serializers.CharField(help_text="It is shown only once.")
    url = serializers.CharField()


class InviteSerializer(LinkSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    role = serializers.CharField()


class JoinSerializer(Shape):
    link = serializers.CharField(help_text="The key in the room's link.")
    name = serializers.CharField()


def invited(request: Request, invite: seats.Invite) -> Response:
    url = seat_url(request.build_absolute_uri("/"), invite.seat.room, invite.key)
    return Response(InviteSerializer(vars(invite.seat) | {"key": invite.key, "url": url}).data, 201)


class Seats(RoomView):
    @extend_schema(summary="List the seats", responses=SeatSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        return Response(SeatSerializer(self.keeper.room.seats.with_presence(), many=True).data)

    @extend_schema(summary="Invite someone", request=SeatSerializer, responses={201: InviteSerializer})
    def post(self, request: Request, room_id: int) -> Response:
        return invited(request, seats.invite(self.keeper, **read(SeatSerializer, request)))


class OneSeat(RoomView):
    @extend_schema(summary="Remove a seat, and close its sockets", responses={204: None})
    def delete(self, request: Request, room_id: int, seat_id: int) -> Response:
        seats.remove_seat(self.keeper, get_object_or_404(self.keeper.room.seats, pk=seat_id).pk)
        return Response(status=204)


class SeatLink(RoomView):
    @extend_schema(
        summary="Give a seat a new link in place of its old", request=None, responses={201: InviteSerializer}
    )
    def post(self, request: Request, room_id: int, seat_id: int) -> Response:
        return invited(
            request, seats.reissue_link(self.keeper, get_object_or_404(self.keeper.room.seats, pk=seat_id).pk)
        )


class RoomLink(RoomView):
    @extend_schema(summary="Make or replace the room's link", request=None, responses={201: LinkSerializer})
    def post(self, request: Request, room_id: int) -> Response:
        key = seats.open_room_link(self.keeper)
        return Response({"key": key, "url": room_url(request.build_absolute_uri("/"), self.keeper.room, key)}, 201)

    @extend_schema(summary="Revoke the room's link", responses={204: None})
    def delete(self, request: Request, room_id: int) -> Response:
        seats.revoke_room_link(self.keeper)
        return Response(status=204)


class Join(APIView):
    authentication_classes = ()
    permission_classes = ()

    @extend_schema(summary="Take a seat by a room's link", request=JoinSerializer, responses={201: InviteSerializer})
    def post(self, request: Request) -> Response:
        return invited(
            request, seats.join_by_link(**read(JoinSerializer, request), address=request.META["REMOTE_ADDR"])
        )
