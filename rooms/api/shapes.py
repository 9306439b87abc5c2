"""Fields and bodies that several operations share."""

from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework.serializers import CharField, DictField, FileField, IntegerField, ListField, Serializer

Shape = Serializer[Any]

IF_CHANGED = "that you began from. If it has changed since, the answer is 409."
# Serializers copy their fields, so several can share these.
EARLIER_TEXT = CharField(
    source="seen", required=False, allow_blank=True, trim_whitespace=False, help_text=f"The text {IF_CHANGED}"
)
EARLIER_VERSION = CharField(required=False, help_text=f"The `version` {IF_CHANGED}")
EARLIER_VALUES = DictField(source="seen", required=False, help_text=f"By name, each value {IF_CHANGED}")


def inline(name: str, /, many: bool = False, **fields: Any) -> Shape:
    """For a short answer that only one operation gives. The schema calls it by that name."""
    return inline_serializer(name, fields, many=many)


def texts(**options: Any) -> ListField:
    return ListField(child=CharField(), **options)


def seat_ids(**options: Any) -> ListField:
    return ListField(child=IntegerField(), required=False, max_length=200, **options)


class CardFactsSerializer(Shape):
    name = CharField()
    entries = IntegerField()
    hooks = IntegerField()


class WarningsSerializer(Shape):
    warnings = texts()


class AnswerSerializer(Shape):
    message = CharField()
    warnings = texts()
    card = CardFactsSerializer(required=False, help_text="Only for an import.")
    file = DictField(required=False, help_text="For `.pc export`, its `name` and its JSON `content`.")

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return {name: value for name, value in super().to_representation(instance).items() if value is not None}


class FileSerializer(Shape):
    # The readers say more about an empty file than DRF would.
    file = FileField(allow_empty_file=True)
