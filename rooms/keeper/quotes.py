"""Finds a record's quote in the narration, with the amounts and the sentence that it has there."""

import re
from functools import lru_cache
from typing import NamedTuple

from hooks.base.text import fold
from rooms.keeper.amounts import AMOUNT, SPAN, Amount, Span, amounts_in, spans_in

PLAIN_MARKS = str.maketrans("‘’“”「」『』", '\'\'""""""')
COUNTED = re.compile(r"[^\s*_~`]")
SENTENCE_END = re.compile(r"[.!?](?!\d)|[。\n]")
CLAUSE_END = re.compile(r"[.,:](?!\d)|[;!?，。；！？“”\"\n]")
# The spans of time that hold no amount.
PLAIN_SPAN = re.compile(r"\ban? (?:hour|day|week)\b|半个?(?:小时|天)|一个?(?:小时|刻|天)", re.IGNORECASE)
# More than the words around an amount, with a name that reaches into them.
MARGIN = 200
SPEECH = re.compile(r'"[^"\n]*"')
# Matches a sentence, up to an amount, that begins with a condition or whose last clause is only supposed.
SUPPOSED = re.compile(
    r"""^\W*(?:if|unless)\b | 如果|要是|假如|万一
      | (?: \b(?:would|could\ have|(?<!\b(?:his|her|its)\ )(?<!your\ )might)\b | 本来?会|差点|险些 )
        (?: (?!\bbut\b) [^,;但却] )* $""",
    re.VERBOSE,
)


class Quote(NamedTuple):
    """A stretch of a folded text."""

    text: str
    start: int
    end: int

    @property
    def sentence_start(self) -> int:
        return max((mark.end() for mark in SENTENCE_END.finditer(self.text, 0, self.start)), default=0)

    @property
    def sentence(self) -> str:
        after = SENTENCE_END.search(self.text, self.end - 1)
        return self.text[self.sentence_start : after.end() if after else None]

    @property
    def amount_places(self) -> list[tuple[int, int]]:
        """Where its amounts stand. Without any, where the whole quote does."""
        found = (one for pattern in (AMOUNT, SPAN) for one in pattern.finditer(self.text, self.start, self.end))
        return [one.span() for one in found if one.lastgroup] or [(self.start, self.end)]

    @property
    def is_supposed(self) -> bool:
        """Whether its first amount is what would have happened, or will happen if."""
        _start, end = min(self.amount_places)
        return bool(SUPPOSED.search(self.text[self.sentence_start : end]))

    @property
    def is_speech(self) -> bool:
        """Whether all of its amounts are only spoken."""
        speeches = [said.span() for said in SPEECH.finditer(self.text)]
        return all(any(first <= start and end <= last for first, last in speeches) for start, end in self.amount_places)

    def in_paragraph(self) -> "Quote":
        """With only its own lines and the words beside them, for checks that read the text many times."""
        first = max(self.text.rfind("\n", 0, self.start) - MARGIN, 0)
        rest_of_line = self.text[self.end :].partition("\n")[0]
        return Quote(self.text[first : self.end + len(rest_of_line) + MARGIN], self.start - first, self.end - first)

    def overlaps(self, other: "Quote") -> bool:
        return self.start < other.end and other.start < self.end

    def without(self, name: str) -> "Quote":
        """With that name blanked out, wherever it stands whole."""
        pattern = r"(?<![a-z]){}(?![a-z\d])".format(" ?".join(map(re.escape, fold(name).split())))
        return self._replace(text=re.sub(pattern, lambda found: "x" * len(found[0]), self.text))

    def amounts(self) -> list[Amount]:
        return list(amounts_in(self.text, self.start, self.end))

    def spans(self) -> list[Span]:
        """Those of its whole clauses, since it may be only the "hour" of "half an hour"."""
        start = max((mark.end() for mark in CLAUSE_END.finditer(self.text, 0, self.start)), default=0)
        after = CLAUSE_END.search(self.text, self.end - 1)
        return spans_in(re.sub("[*_`]", "", self.text[start : after.start() if after else None]))


def find_quote(quote: str, narration: str) -> Quote | None:
    """Spaces, letter case and emphasis aside."""
    text, counted, places = searchable(narration)
    wanted = "".join(COUNTED.findall(fold(quote).translate(PLAIN_MARKS))).strip(".,;:!?。\"'")
    if not wanted or (at := counted.find(wanted)) < 0:
        return None
    return Quote(text, places[at], places[at + len(wanted) - 1] + 1)


@lru_cache(maxsize=4)
def searchable(narration: str) -> tuple[str, str, list[int]]:
    """Its folded text, the characters of it that count, and the place of each. Every call of a record asks."""
    text = fold(narration).translate(PLAIN_MARKS)
    return text, "".join(COUNTED.findall(text)), [match.start() for match in COUNTED.finditer(text)]


def clauses_with_amounts(text: str) -> list[str]:
    clauses = (clause.strip() for clause in CLAUSE_END.split(text))
    return [one for one in clauses if PLAIN_SPAN.search(one) or any(AMOUNT.findall(fold(one)))]
