"""Says what pydantic found wrong with an input, in the reader's language."""

import re

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from hooks.base.text import clean_text

MAX_FAULT_LENGTH = 300
# A union adds the name of each of its types to a fault's location. They mean nothing to whoever wrote the input.
TYPE_NAME = re.compile(r"int|float|str|bool|list|dict|constrained-\w+|[\w-]+\[.*\]")
# pydantic speaks only English, so the faults that people make have texts here, by their types.
FAULTS = {
    "missing": gettext_noop("Field required"),
    "extra_forbidden": gettext_noop("Extra inputs are not permitted"),
    "literal_error": gettext_noop("Input should be {expected}"),
    "greater_than_equal": gettext_noop("Input should be greater than or equal to {ge}"),
    "less_than_equal": gettext_noop("Input should be less than or equal to {le}"),
    "finite_number": gettext_noop("Input should be a finite number"),
    "too_long": gettext_noop("Input should have at most {max_length} items"),
    "too_short": gettext_noop("Input should have at least {min_length} items"),
    "string_too_long": gettext_noop("String should have at most {max_length} characters"),
    "string_too_short": gettext_noop("String should have at least {min_length} characters"),
    "string_pattern_mismatch": gettext_noop("String should match pattern '{pattern}'"),
    "union_tag_invalid": gettext_noop("{discriminator} should be one of {expected_tags}"),
    "union_tag_not_found": gettext_noop("{discriminator} is required"),
    # These stand for each fault whose type begins so, such as "int_type" and "int_parsing".
    "string": gettext_noop("Input should be a valid string"),
    "int": gettext_noop("Input should be a valid integer"),
    "float": gettext_noop("Input should be a valid number"),
    "bool": gettext_noop("Input should be a valid boolean"),
    "list": gettext_noop("Input should be a valid list"),
    "dict": gettext_noop("Input should be an object"),
    "model": gettext_noop("Input should be an object"),
}


def describe_faults(error: ValidationError, most: int = 1) -> str:
    """The first faults, each as "path.to.field: what is wrong". The input is left out, since it may be secret."""
    faults = (f"{'.'.join(map(str, fault_path(fault)))}: {fault_message(fault)}" for fault in error.errors()[:most])
    return "; ".join(clean_text(fault.removeprefix(": ")[:MAX_FAULT_LENGTH]) for fault in faults)


def fault_path(fault: ErrorDetails) -> list[str | int]:
    return [part for part in fault["loc"] if not TYPE_NAME.fullmatch(str(part))]


def fault_message(fault: ErrorDetails) -> str:
    """In the active language. A ValueError of our own validators comes without the words that pydantic puts first."""
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    message = FAULTS.get(fault["type"]) or FAULTS.get(fault["type"].partition("_")[0])
    return _(message).format_map(fault.get("ctx", {})) if message else fault["msg"]
