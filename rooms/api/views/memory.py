from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from rooms.actions import facts
from rooms.api.access import RoomView
from rooms.api.shapes import Shape, earlier_text, read
from rooms.models import Fact, Summary


class FactSerializer(serializers.ModelSerializer[Fact]):
    class Meta:
        model = Fact
        fields = ["id", "text", "turn_number"]
        read_only_fields = ["turn_number"]


class CorrectionSerializer(FactSerializer):
    was = earlier_text()

    class Meta(FactSerializer.Meta):
        fields = ["text", "was"]


class SummarySerializer(Shape):
    through = serializers.IntegerField(help_text="The last turn that it covers, or 0.")
    text = serializers.CharField()


class Facts(RoomView):
    @extend_schema(summary="List the pinned facts", responses=FactSerializer(many=True))
    def get(self, request: Request, room_id: int) -> Response:
        return Response(FactSerializer(self.keeper.room.facts.all(), many=True).data)

    @extend_schema(summary="Pin a fact", request=FactSerializer, responses={201: FactSerializer})
    def post(self, request: Request, room_id: int) -> Response:
        return Response(FactSerializer(facts.pin_fact(self.keeper, **read(FactSerializer, request))).data, 201)


class OneFact(RoomView):
    @property
    def fact(self) -> Fact:
        return get_object_or_404(self.keeper.room.facts, pk=self.kwargs["fact_id"])

    @extend_schema(summary="Correct a fact", request=CorrectionSerializer, responses=FactSerializer)
    def put(self, request: Request, room_id: int, fact_id: int) -> Response:
        facts.correct_fact(self.keeper, self.fact.pk, **read(CorrectionSerializer, request))
        return Response(FactSerializer(self.fact).data)

    @extend_schema(summary="Unpin a fact", responses={204: None})
    def delete(self, request: Request, room_id: int, fact_id: int) -> Response:
        facts.unpin_fact(self.keeper, self.fact.pk)
        return Response(status=204)


class RunningSummary(RoomView):
    @extend_schema(summary="Read the summary of older turns", responses=SummarySerializer)
    def get(self, request: Request, room_id: int) -> Response:
        return Response(SummarySerializer(self.keeper.room.summaries.first() or Summary(through=0)).data)
