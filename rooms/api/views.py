import json
from dataclasses import asdict
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import translation
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from cards.declarations import parse_declaration
from hooks.skills.library import upload_skill
from hooks.values import clean_value
from rooms.actions import rooms, seats, variables
from rooms.api.access import AccountView, RoomView
from rooms.commands import run_command
from rooms.commands.base import Upload
from rooms.keys import seat_url
from rooms.live.transcript import as_markdown, read_page
from rooms.models import Room, Seat, Turn
from rooms.models.seat import first_player
from rooms.turn.records import read_record


def parsed(request: Request, **fields: Any) -> Any:
    serializer = type("Input", (serializers.Serializer,), fields)(data=request.data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def invited(request: Request, invite: seats.Invite) -> Response:
    seat = invite.seat
    url = seat_url(request.build_absolute_uri("/"), seat.room, invite.key)
    return Response({"id": seat.pk, "name": seat.name, "role": seat.role, "key": invite.key, "url": url}, 201)


class Rooms(AccountView):
    def post(self, request: Request) -> Response:
        account = self.account
        data = parsed(
            request, name=serializers.CharField(), locale=serializers.ChoiceField(Room.Locale, required=False)
        )
        room = rooms.create_room(account, **data)
        return Response({"id": room.pk, "name": room.name}, 201)


class Seats(RoomView):
    def post(self, request: Request, room_id: int) -> Response:
        keeper = self.keeper
        data = parsed(request, name=serializers.CharField(), role=serializers.ChoiceField(Seat.Role, default="player"))
        return invited(request, seats.invite(keeper, **data))


class OneSeat(RoomView):
    def delete(self, request: Request, room_id: int, seat_id: int) -> Response:
        seats.remove_seat(self.keeper, get_object_or_404(self.keeper.room.seats, pk=seat_id).pk)
        return Response(status=204)


class Join(APIView):
    authentication_classes = ()
    permission_classes = ()

    def post(self, request: Request) -> Response:
        data = parsed(request, link=serializers.CharField(), name=serializers.CharField())
        return invited(request, seats.join_by_link(**data))


class Commands(RoomView):
    def post(self, request: Request, room_id: int) -> Response:
        member = self.member
        data = parsed(
            request, text=serializers.CharField(), file=serializers.FileField(required=False, allow_empty_file=True)
        )
        file = data.get("file")
        answer = run_command(member, data["text"], Upload(file, file.name) if file else None)
        return Response(
            {name: value for name, value in asdict(answer).items() if value is not None and name != "is_announced"}
        )


class Variables(RoomView):
    def get(self, request: Request, room_id: int) -> Response:
        return Response([row.definition | {"value": row.value} for row in self.keeper.room.variables.all()])

    def post(self, request: Request, room_id: int) -> Response:
        keeper = self.keeper
        declaration = parse_declaration(clean_value(request.data))
        return Response(declaration.model_dump() | {"value": variables.define_variable(keeper, declaration)}, 201)


class StatData(RoomView):
    def get(self, request: Request, room_id: int) -> Response:
        return Response(variables.read_world(self.keeper).tree.data)


class TurnSerializer(serializers.ModelSerializer[Turn]):
    class Meta:
        model = Turn
        fields = ["number", "status", "actor", "text", "reply", "failure", "warnings"]


class Turns(RoomView):
    def get(self, request: Request, room_id: int) -> Response:
        pages = PageNumberPagination()
        pages.page_size = 50
        page = pages.paginate_queryset(self.keeper.room.turns.order_by("-number"), request)
        return pages.get_paginated_response(TurnSerializer(page, many=True).data)


class OneTurn(RoomView):
    def get(self, request: Request, room_id: int, number: int) -> Response:
        turn = get_object_or_404(self.keeper.room.turns, number=number)
        return Response(TurnSerializer(turn).data | {"trace": read_record(turn)})


class Transcript(RoomView):
    def get(self, request: Request, room_id: int) -> Response:
        room = self.member.room
        before = serializers.IntegerField(min_value=0, max_value=2**62).run_validation(
            request.query_params.get("before", 2**62)
        )
        with translation.override(room.language):
            page = read_page(room.pk, before - 1, first_player(room.seats.all()))
        return Response({"results": [json.loads(frame) for frame in page.frames], "has_earlier": page.has_earlier})


class Markdown(RoomView):
    def get(self, request: Request, room_id: int) -> HttpResponse:
        room = self.member.room
        with translation.override(room.language):
            text = "".join(as_markdown(room, _("Keeper")))
        headers = {"Content-Disposition": f'attachment; filename="transcript-{room.pk}.md"'}
        return HttpResponse(text, content_type="text/markdown; charset=utf-8", headers=headers)


class Skills(AccountView):
    def post(self, request: Request) -> Response:
        account = self.account
        return Response({"id": upload_skill(account, parsed(request, file=serializers.FileField())["file"]).slug}, 201)
