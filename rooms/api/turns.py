"""A room's turns: reading and replaying them, and taking them back."""

from dataclasses import asdict
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.serializers import CharField, DictField, IntegerField, ListField

from rooms.actions import turns
from rooms.api.base import JSONParser, RoomView
from rooms.api.routing import get, post, with_fields
from rooms.api.shapes import AnswerSerializer, Shape, texts
from rooms.models import Turn
from rooms.replay.recording import require_recording
from rooms.replay.rerun import replay
from rooms.turn.traces import read_record

MAX_NUMBER = 2**31 - 1


class WarningSerializer(Shape):
    script = CharField()
    event = CharField()
    code = CharField(default="", help_text="What kind of warning it is. It can be empty.")
    message = CharField()
    line = IntegerField(allow_null=True)
    file = CharField(required=False, help_text="In a skill of several files, the one that `line` is in.")


class TurnSerializer(serializers.ModelSerializer[Turn]):
    text = CharField()
    reply = CharField()
    warnings = WarningSerializer(many=True)

    class Meta:
        model = Turn
        fields = [
            *("number", "kind", "status", "actor", "text", "reply", "failure", "warnings"),
            *("input_tokens", "cached_tokens", "output_tokens", "created_at", "finished_at"),
        ]
        read_only_fields = ["created_at"]


class TracedTurnSerializer(TurnSerializer):
    trace = serializers.SerializerMethodField(help_text="Null before the turn ends, and once its trace is pruned.")

    class Meta(TurnSerializer.Meta):
        fields = [*TurnSerializer.Meta.fields, "trace"]

    def get_trace(self, turn: Turn) -> dict[str, Any] | None:
        return read_record(turn)


class RetrySerializer(TurnSerializer):
    undo_warnings = texts(help_text="From taking the earlier turn back.")

    class Meta(TurnSerializer.Meta):
        fields = [*TurnSerializer.Meta.fields, "undo_warnings"]


class SeenTurnSerializer(Shape):
    turn = IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_NUMBER,
        help_text="The turn that you mean. If the request would act on another, the answer is 409.",
    )


class ReplayInputSerializer(Shape):
    sources = DictField(
        child=CharField(allow_blank=True, trim_whitespace=False), required=False, help_text="By script name."
    )
    variables = serializers.JSONField(required=False)
    events = serializers.JSONField(required=False)


class ReplaySerializer(Shape):
    recorded = ListField(child=DictField())
    replayed = ListField(child=DictField())
    differences = ListField(child=DictField(), help_text="Each has `change` and `outcome`.")


class TurnPages(PageNumberPagination):
    page_size = 50

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        """DRF marks the links as `nullable`, which means nothing in OpenAPI 3.1."""
        page = super().get_paginated_response_schema(schema)
        for name in ("next", "previous"):
            page["properties"][name]["type"] = ["string", "null"]
        return page


class Turns(RoomView):
    pagination_class = TurnPages

    def turn(self, number: int) -> Turn:
        return get_object_or_404(self.keeper.room.turns, number=number)

    @get("turns/", gives=TurnSerializer(many=True))
    def list_turns_newest_first(self) -> object:
        newest_first = self.keeper.room.turns.defer("undo_patch").prefetch_related("messages").order_by("-number")
        pages = TurnPages()
        page = pages.paginate_queryset(newest_first, self.request)
        return pages.get_paginated_response(TurnSerializer(page, many=True).data)

    @get("turns/<int:number>/", gives=TracedTurnSerializer)
    def read_turn_with_its_trace(self, number: int) -> object:
        return self.turn(number)

    @get("turns/<int:number>/replay/", gives=ReplayInputSerializer)
    def read_what_a_replay_starts_from(self, number: int) -> object:
        return require_recording(self.turn(number)).inputs

    @post(
        "turns/<int:number>/replay/", takes=ReplayInputSerializer, gives=ReplaySerializer, parser_classes=[JSONParser]
    )
    def replay_hooks(self, number: int) -> object:
        """What you leave out is as it was recorded. The room does not change."""
        return asdict(replay(self.keeper, self.turn(number), **self.given))

    @post("undo/", takes=SeenTurnSerializer, gives=AnswerSerializer)
    @with_fields(count=IntegerField(default=1, max_value=MAX_NUMBER))
    def take_back_latest_turns(self) -> object:
        """A value that someone has changed since stays as it is, and a warning names it."""
        return turns.undo(self.keeper, **self.given)

    @post("retry/", takes=SeenTurnSerializer, gives=RetrySerializer, status=202)
    def play_failed_or_latest_turn_again(self) -> object:
        answer = turns.retry(self.keeper, **self.given)
        return Response(TurnSerializer(answer.value).data | {"undo_warnings": answer.warnings}, 202)

    @post("reword/", takes=SeenTurnSerializer, gives=AnswerSerializer, status=202)
    @with_fields(wording=IntegerField(required=False, help_text="An earlier wording, from 1. Leave out for a new one."))
    def reword_latest_reply_with_same_dice(self) -> object:
        return turns.reword(self.keeper, **self.given)

    @post("cancel/", takes=SeenTurnSerializer)
    def cancel_running_turn(self) -> None:
        turns.cancel(self.keeper, **self.given)
