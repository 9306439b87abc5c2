"""Bodies that several routes share."""

import json
from collections.abc import Sequence
from typing import Any

from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

Shape = serializers.Serializer[Any]

# For routes whose body was fixed before they had any warnings to give.
WARNINGS_HEADER = OpenApiParameter(
    "Loreweaver-Warnings",
    location=OpenApiParameter.HEADER,
    response=True,
    description="A JSON list of texts, if there are warnings.",
)
# Proxies refuse an answer whose headers pass 4 KB.
MAX_HEADER = 3000


def read(shape: type[serializers.BaseSerializer[Any]], request: Request) -> Any:
    serializer = shape(data=request.data, partial=request.method == "PATCH")
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


def warnings_header(warnings: Sequence[str]) -> dict[str, str]:
    """Holds as many of them as fit, and says if there were more."""
    kept: list[str] = []
    for warning in warnings:
        kept.append(warning if len(warning) <= 400 else f"{warning[:400]}…")
        if len(json.dumps(kept)) > MAX_HEADER:
            kept[-1] = "…"
            break
    return {WARNINGS_HEADER.name: json.dumps(kept)} if kept else {}


def earlier_text(**options: Any) -> serializers.CharField:
    help_text = "The text that you began from. If it has changed since, the answer is 409."
    return serializers.CharField(
        required=False, allow_blank=True, trim_whitespace=False, help_text=help_text, **options
    )


def earlier_version() -> serializers.CharField:
    help_text = "The `version` that you began from. If it has changed since, the answer is 409."
    return serializers.CharField(required=False, help_text=help_text)


def earlier_values(**options: Any) -> serializers.DictField:
    help_text = "By name, values that you began from. If one has changed since, the answer is 409."
    return serializers.DictField(required=False, help_text=help_text, **options)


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


UPLOAD = {"multipart/form-data": FileSerializer}
