"""A card file's limits, and its JSON, read leniently. Every refusal names the place in the file."""

import json
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any, NoReturn

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import clean_text

MEGABYTE = 2**20
# Published cards reach a few megabytes.
MAX_FILE_BYTES = 100 * MEGABYTE
# The card's JSON, as a file of its own or unpacked from a PNG or a CHARX.
MAX_JSON_BYTES = 64 * MEGABYTE
# Strings, commas and opening brackets. Parsed, a small value takes twenty times its bytes.
MAX_JSON_TOKENS = 3_000_000
# Greetings, scripts, declarations, and the keys of one entry.
MAX_LIST_ITEMS = 2_000
TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]', re.DOTALL)


@dataclass(frozen=True, slots=True)
class JsonNode:
    """A value and where it stands in the file. A null or an empty string counts as absent everywhere."""

    value: Any
    where: str
    warnings: list[str]

    def __bool__(self) -> bool:
        return self.value not in (None, "", [], {})

    def fields(self) -> dict[str, Any]:
        if self and not isinstance(self.value, dict):
            self.refuse(_("an object is expected here."))
        return self.value or {}

    def get(self, name: str) -> Any:
        """The raw field, or None. Unlike `child`, it never refuses a value of the wrong type."""
        return self.value.get(name) if isinstance(self.value, dict) else None

    def child(self, *names: str) -> "JsonNode":
        """The first of these fields that is present."""
        children = [JsonNode(self.get(name), f"{self.where}.{name}".lstrip("."), self.warnings) for name in names]
        return next(filter(None, children), children[0])

    def items(self, limit: int = MAX_LIST_ITEMS) -> list["JsonNode"]:
        """A lone value stands for a list of one."""
        if not isinstance(self.value, list):
            return [self] if self else []
        self.check_length(limit)
        nodes = (JsonNode(item, f"{self.where}[{index}]", self.warnings) for index, item in enumerate(self.value))
        return list(filter(None, nodes))

    def text(self) -> str:
        """A list of strings reads as lines."""
        lines = self.value if isinstance(self.value, list) else [self.value]
        if any(line and isinstance(line, dict | list) for line in lines):
            self.refuse(_("text is expected here."))
        written = (line for line in lines if type(line) in (str, int, float))
        text = "\n".join(line if isinstance(line, str) else str(line).removesuffix(".0") for line in written)
        return clean_text(text).replace("\r\n", "\n").removeprefix("\ufeff")

    def check_length(self, limit: int) -> None:
        if len(self.value) > limit:
            message = _("it has %(count)d items, and the limit is %(limit)d.")
            self.refuse(message % {"count": len(self.value), "limit": limit})

    def refuse(self, problem: object) -> NoReturn:
        message = _("The card cannot be read at %(where).200s: %(problem)s")
        raise Refusal(message, where=clean_text(self.where), problem=clean_text(str(problem)))


def parse_document(content: bytes) -> JsonNode:
    if len(content) > MAX_JSON_BYTES:
        refuse_large_json()
    # The quick count includes punctuation inside strings, so only a file that fails it needs the exact one.
    may_have_too_many = sum(map(content.count, b'",[{')) > MAX_JSON_TOKENS
    if may_have_too_many and any(islice(TOKEN.finditer(content), MAX_JSON_TOKENS, None)):
        raise Refusal(_("The card’s JSON has more than %(limit)d values and separators."), limit=MAX_JSON_TOKENS)
    try:
        value = json.loads(content, strict=False)
    except json.JSONDecodeError as error:
        message = _("This is not a PNG or CHARX card, nor valid JSON: line %(line)d, column %(column)d: %(error)s.")
        raise Refusal(message, line=error.lineno, column=error.colno, error=error.msg) from error
    except UnicodeDecodeError as error:
        message = _("This is not a PNG or CHARX card, nor UTF-8 text (see byte %(byte)d). Save JSON as UTF-8.")
        raise Refusal(message, byte=error.start) from error
    except ValueError as error:
        raise Refusal(_("The card’s JSON holds a number with thousands of digits.")) from error
    except RecursionError as error:
        raise Refusal(_("The card’s JSON is nested too deeply.")) from error
    if not isinstance(value, dict):
        raise Refusal(_("This JSON is not a card or a lorebook: it should be one object, starting with “{”."))
    return JsonNode(value, "", [])


def refuse_large_json() -> NoReturn:
    raise Refusal(_("The card’s JSON, unpacked, is larger than %(limit)d MB."), limit=MAX_JSON_BYTES // MEGABYTE)
