"""Reads JavaScript literals the way models write them, in one pass and without running anything.

Beyond JSON5 it takes words without quotes, sums, typographic quotes, full-width punctuation, a quote inside a text,
a line break in place of a comma, and missing closing brackets.
"""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.values.numbers import NUMERAL, calculate, to_number
from hooks.base.errors import OverLimit, Refusal
from hooks.base.limits import MAX_DEPTH

QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’"}
COMMAS, CALL_ENDS = ",，", ")）;；"
WORDS = {"true": True, "false": False, "null": None, "undefined": None, "True": True, "False": False, "None": None}
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "\n": ""}

GAP = re.compile(r"(?:\s++|//.*+|/\*(?s:.*?)(?:\*/|\Z))*+")
COLON = re.compile("[:：]")
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
ESCAPE_OR_QUOTE = re.compile(r"""\\.|["'`”’]""", re.DOTALL)
# A quote closes its text only before one of these, so that 'it's' and 'npc['Bo'].mood' stay whole.
AFTER_ARGUMENT = re.compile(r"[ \t]*+(?:[,，)）;；+\n]|//|/\*|</|\Z)")
AFTER_ITEM = re.compile(r"[ \t]*+(?:[,，)）;；+\n:：\]}]|//|/\*|</|\Z)")
# A full-width comma before a letter belongs to a Chinese sentence, and a colon before two slashes to an address.
WORD_BREAK = re.compile(r"[(（\[{)）\]},;；\n]|，(?![^\W\d])|(?<!:)//|/\*|</")
BARE_KEY = re.compile(r"(?:\{\{\w+\}\}|[^:：,\n{}\[\]])++")


class Reader:
    """Reads `text[position:end]`. The position only moves forward, also when it refuses."""

    def __init__(self, text: str) -> None:
        self.text, self.position, self.end = text, 0, len(text)

    def arguments(self) -> list[JsonValue]:
        """What follows the opening bracket of a call, up to its closing one."""
        values = []
        while self.peek() not in CALL_ENDS:
            values.append(self.value())
            if not self.comma():
                break
        return values

    def value(self, depth: int = 0) -> JsonValue:
        if depth > MAX_DEPTH:
            raise too_deep()
        first = self.peek()
        if first in QUOTES:
            return self.quoted(AFTER_ITEM if depth else AFTER_ARGUMENT)
        if first == "[":
            return [self.value(depth + 1) for _item in self.items("]")]
        if first == "{" and not self.text.startswith("{{", self.position):
            return {self.key(): self.value(depth + 1) for _item in self.items("}")}
        word = self.word()
        if word in WORDS:
            return WORDS[word]
        if NUMERAL.fullmatch(word) or word.lstrip("+-") in ("NaN", "Infinity"):
            return to_number(word)
        result = calculate(word)
        return word if result is None else result

    def items(self, closer: str) -> Iterator[None]:
        """Stops before each item of a container. It also ends, unclosed, where whatever holds it ends."""
        self.position += 1
        while self.peek() not in "]}" + CALL_ENDS and not self.text.startswith(("</", "```"), self.position):
            yield
            self.comma()
        if self.peek() == closer:
            self.position += 1

    def key(self) -> str:
        key = self.quoted(AFTER_ITEM) if self.peek() in QUOTES else self.take(BARE_KEY).strip()
        if not self.peek() or not self.take(COLON):
            raise self.unexpected()
        return key

    def comma(self) -> bool:
        """Takes a comma. Without one, only an end, another line or a bracket may follow a value."""
        start = self.position
        following = self.peek()
        if following and following in COMMAS:
            self.position += 1
            return True
        if following not in "]}[{<`" + CALL_ENDS and self.text.find("\n", start, self.position) < 0:
            raise self.unexpected()
        self.position = start
        return False

    def quoted(self, after: re.Pattern[str]) -> str:
        start, closer = self.position + 1, QUOTES[self.text[self.position]]
        for match in ESCAPE_OR_QUOTE.finditer(self.text, start, self.end):
            if match[0] == closer and after.match(self.text, match.end(), self.end):
                self.position = match.end()
                return ESCAPE.sub(unescape, self.text[start : match.start()])
        self.position = self.end
        raise Refusal(_("A quotation mark is not closed."))

    def word(self) -> str:
        start, self.position, depth = self.position, self.end, 0
        for match in WORD_BREAK.finditer(self.text, start, self.end):
            if match[0] in "(（[{":
                depth += 1
            elif depth and match[0] in ")）]}":
                depth -= 1
            elif not depth or match[0] not in COMMAS:
                self.position = match.start()
                break
        if self.position == start:
            raise self.unexpected()
        return self.text[start : self.position].rstrip()

    def peek(self) -> str:
        """The next character after space and comments, or "" at the end."""
        self.take(GAP)
        return self.text[self.position] if self.position < self.end else ""

    def take(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self.text, self.position, self.end)
        taken = match[0] if match else ""
        self.position += len(taken)
        return taken

    def unexpected(self) -> Refusal:
        if self.position >= self.end:
            return Refusal(_("The text ends too early."))
        rest = self.text[self.position : min(self.position + 20, self.end)].partition("\n")[0]
        return Refusal(_("“%(text)s” was not expected here."), text=rest)


def too_deep() -> OverLimit:
    return OverLimit(_("The value is nested more than %(limit)d levels deep."), limit=MAX_DEPTH)


def unescape(match: re.Match[str]) -> str:
    code = match[1] or match[2]
    return chr(int(code, 16)) if code else ESCAPES.get(match[3], match[3])
