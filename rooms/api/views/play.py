"""The routes that a player's seat may use too."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from hooks.values import clean_text
from rooms.actions import messages, reading
from rooms.actions.answers import Answer
from rooms.api.access import RoomView
from rooms.api.shapes import AnswerSerializer, Shape, read
from rooms.commands import run_command
from rooms.commands.base import Upload
from rooms.downloads import story_file
from rooms.slots import wait_without_slot
from rooms.story.frames import frame_of


class CommandSerializer(Shape):
    text = serializers.CharField(help_text="As in the chat. `.help` lists the commands.")
    file = serializers.FileField(required=False, allow_empty_file=True, help_text="For `.import`.")


class PlaceSerializer(Shape):
    before = serializers.IntegerField(min_value=0, default=2**53, help_text="The `seq` of the oldest line you have.")
    ui = serializers.BooleanField(default=False, help_text="Also give inline `ui` frames and notices.")


class EditSerializer(Shape):
    text = serializers.CharField()
    was = serializers.CharField(
        required=False,
        trim_whitespace=False,
        help_text="The text that you began from. If it has changed, the answer is 409.",
    )


class TranscriptSerializer(Shape):
    results = serializers.ListField(child=serializers.DictField(), help_text="`narrative` and `dice` frames.")
    has_earlier = serializers.BooleanField()


class Commands(RoomView):
    @extend_schema(summary="Run a dot command", request=CommandSerializer, responses=AnswerSerializer)
    def post(self, request: Request, room_id: int) -> Response:
        member, given = self.member, read(CommandSerializer, request)
        file = given.get("file")
        answer = run_command(member, given["text"], Upload(file, file.name) if file else None)
        return Response(AnswerSerializer(answer if isinstance(answer, Answer) else wait_without_slot(answer)).data)


class Transcript(RoomView):
    @extend_schema(summary="Read a page of the story", parameters=[PlaceSerializer], responses=TranscriptSerializer)
    def get(self, request: Request, room_id: int) -> Response:
        place = PlaceSerializer(data=request.query_params)
        place.is_valid(raise_exception=True)
        page = reading.read_transcript(self.member, place.validated_data["before"], with_ui=place.validated_data["ui"])
        return Response({"results": page.frames, "has_earlier": page.has_earlier})


class OneMessage(RoomView):
    @extend_schema(
        summary="Edit a reply, by the id of its frame", request=EditSerializer, responses=OpenApiTypes.OBJECT
    )
    def patch(self, request: Request, room_id: int, key: str) -> Response:
        keeper, given = self.keeper, read(EditSerializer, request)
        reply = messages.edit_reply(keeper, given.get("text", ""), clean_text(key), given.get("was"))
        return Response(frame_of(reply, reading.user_of(keeper)))


class FileView(RoomView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """Whatever the client accepts, the file is of its own type and a refusal is JSON."""
        return super().perform_content_negotiation(request, force=True)


class Markdown(FileView):
    @extend_schema(summary="Download the story", responses={(200, "text/markdown"): str})
    def get(self, request: Request, room_id: int) -> HttpResponse:
        return story_file(self.member)


class Picture(FileView):
    @extend_schema(summary="Fetch a picture, by the url in its frame", responses={(200, "image/webp"): bytes})
    def get(self, request: Request, room_id: int, token: str) -> HttpResponse:
        with reading.fetch_picture(self.member, token) as file:
            return HttpResponse(file.read(), "image/webp", headers={"Cache-Control": "private, no-store"})
