"""Bodies that several routes share."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

Shape = serializers.Serializer[Any]


def read(shape: type[serializers.BaseSerializer[Any]], request: Request) -> Any:
    serializer = shape(data=request.data, partial=request.method == "PATCH")
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class CardFactsSerializer(Shape):
    name = serializers.CharField()
    entries = serializers.IntegerField()
    hooks = serializers.IntegerField()


class WarningsSerializer(Shape):
    warnings = texts()


class AnswerSerializer(Shape):
    message = serializers.CharField()
    warnings = texts()
    card = CardFactsSerializer(required=False, help_text="Only for an import.")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {name: value for name, value in super().to_representation(instance).items() if value is not None}


class FileSerializer(Shape):
    # The readers say more about an empty file than DRF would.
    file = serializers.FileField(allow_empty_file=True)
