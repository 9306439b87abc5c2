"""The routes that a player's seat may use too."""

import json
from typing import Any

from django.http import HttpResponse
from django.utils import translation
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from rooms.api.access import RoomView
from rooms.api.shapes import AnswerSerializer, Shape, read
from rooms.commands import run_command
from rooms.commands.base import Upload
from rooms.live.transcript import download, read_page
from rooms.models.seat import first_player


class CommandSerializer(Shape):
    text = serializers.CharField(help_text="As in the chat. `.help` lists the commands.")
    file = serializers.FileField(required=False, allow_empty_file=True, help_text="For `.import`.")


class PlaceSerializer(Shape):
    before = serializers.IntegerField(min_value=0, default=2**53, help_text="The `seq` of the oldest line you have.")


class TranscriptSerializer(Shape):
    results = serializers.ListField(child=serializers.DictField(), help_text="`narrative` and `dice` frames.")
    has_earlier = serializers.BooleanField()


class Commands(RoomView):
    @extend_schema(summary="Run a dot command", request=CommandSerializer, responses=AnswerSerializer)
    def post(self, request: Request, room_id: int) -> Response:
        member, given = self.member, read(CommandSerializer, request)
        file = given.get("file")
        answer = run_command(member, given["text"], Upload(file, file.name) if file else None)
        return Response(AnswerSerializer(answer).data)


class Transcript(RoomView):
    @extend_schema(summary="Read a page of the story", parameters=[PlaceSerializer], responses=TranscriptSerializer)
    def get(self, request: Request, room_id: int) -> Response:
        room, place = self.member.room, PlaceSerializer(data=request.query_params)
        place.is_valid(raise_exception=True)
        with translation.override(room.language):
            page = read_page(room.pk, place.validated_data["before"] - 1, first_player(room.seats.all()))
        return Response({"results": [json.loads(frame) for frame in page.frames], "has_earlier": page.has_earlier})


class Markdown(RoomView):
    @extend_schema(summary="Download the story", responses={(200, "text/markdown"): str})
    def get(self, request: Request, room_id: int) -> HttpResponse:
        return download(self.member.room)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Whatever the client accepts, the story is Markdown and a refusal is JSON."""
        return super().perform_content_negotiation(request, force=True)
