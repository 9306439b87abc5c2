"""Makes JSON from outside fit to store."""

import sys

from django.utils.translation import gettext as _
from pydantic import JsonValue

from hooks.base.errors import OverLimit, Refusal
from hooks.base.limits import MAX_DEPTH, MAX_VALUE_SIZE
from hooks.base.text import clean_text


def clean_value(value: object, *, limit: int = MAX_VALUE_SIZE) -> JsonValue:
    """A copy with clean strings. Refuses what is not JSON, too large or too deep."""
    measure(value, limit)
    return cleaned(value)


def measure(value: object, limit: int) -> int:
    """About the length of the value's JSON. Stops at the limit, so that shared or circular parts cost little."""
    size = 0
    level = [value]
    for _depth in range(MAX_DEPTH + 1):
        below: list[object] = []
        for item in level:
            if isinstance(item, dict):
                size += 2 + sum(len(str(key)) + 3 for key in item)
                below.extend(item.values())
            elif isinstance(item, list):
                size += 2
                below.extend(item)
            else:
                size += size_of_scalar(item)
            if size + len(below) > limit:
                raise OverLimit(_("The value is larger than %(limit)d characters."), limit=limit)
        if not below:
            return size
        level = below
    raise OverLimit(_("The value is nested more than %(limit)d levels deep."), limit=MAX_DEPTH)


def size_of_scalar(value: object) -> int:
    if isinstance(value, str):
        return len(value) + 3
    if value is None or (isinstance(value, int | float) and abs(value) <= sys.float_info.max):
        return 5
    if isinstance(value, int | float):
        raise Refusal(_("A number must be finite."))
    raise Refusal(_("A value must be text, a number, true, false, null, a list or an object."))


def cleaned(value: object) -> JsonValue:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, dict):
        return {clean_text(str(key)): cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [cleaned(item) for item in value]
    return value if isinstance(value, int | float) else None
