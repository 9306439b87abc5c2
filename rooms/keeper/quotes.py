"""Finds a record's quote in the narration, with the amounts and the sentence that it has there."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hooks.base.text import fold

PLAIN_MARKS = str.maketrans("‘’“”「」『』", '\'\'""""""')
COUNTED = re.compile(r"[^\s*_~`]")
SENTENCE_END = re.compile(r"[.!?](?!\d)|[。\n]")
CLAUSE_END = re.compile(r"[.,:](?!\d)|[;!?，。；！？“”\"\n]")
SPAN = re.compile(r"\ban? (?:hour|day|week)\b|半个?(?:小时|天)|一个?(?:小时|刻|天)", re.IGNORECASE)
SPEECH = re.compile(r'"[^"\n]*"')
# Matches a sentence, up to an amount, that begins with a condition or whose last clause is only supposed.
SUPPOSED = re.compile(
    r"^\W*(?:if|unless)\b|如果|要是|假如|万一|(?:\b(?:would|might|could have)\b|本来?会|差点|险些)[^,;]*$"
)

ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(f"{ONES} eighteen nineteen".split())}
WORDS |= {word: 10 * value for value, word in enumerate(TENS.split(), 2)} | {"a": 1, "两": 2, "兩": 2}
WORDS |= {digit: value for value, digit in enumerate("零一二三四五六七八九")}
SCALES = {"十": 10, "百": 100, "千": 1000, "dozen": 12, "hundred": 100, "thousand": 1000}
ENGLISH = "|".join(word for word in (*WORDS, *SCALES) if word.isascii() and word != "a")
# Dice are no amount. "A" and "一" are one only before "point".
AMOUNT = re.compile(
    rf"""\d*d\d+ | (?P<digits>\d+(?:,\d{{3}})*(?:\.\d+)?)(?!\d*d\d) | 一(?![点點十百千])
      | (?P<words>\b(?:{ENGLISH})(?:[ -](?:{ENGLISH}))*\b | \ba(?=(?:\ \w+){{0,2}}\ point\b)
        | [零一二两兩三四五六七八九十百千]+)""",
    re.VERBOSE | re.ASCII,
)
# "Down to 7" gives what is left, and not what was lost.
BEFORE_LEVEL = re.compile(
    r"(?:\b(?:to|at|has|have|now)(?: only| just)?|[降减減跌升增加复復][低少落]?[到至为為]了?|剩[下余]?)[\s*_]*$"
)


class Amount(NamedTuple):
    value: float
    is_level: bool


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
    def is_supposed(self) -> bool:
        """Whether its first amount is what would have happened, or will happen if."""
        amounts = (found for found in AMOUNT.finditer(self.text, self.start, self.end) if found.lastgroup)
        return bool(SUPPOSED.search(self.text[self.sentence_start : next(map(re.Match.end, amounts), self.end)]))

    @property
    def is_speech(self) -> bool:
        return any(said.start() <= self.start and self.end <= said.end() for said in SPEECH.finditer(self.text))

    def overlaps(self, other: "Quote") -> bool:
        return self.start < other.end and other.start < self.end

    def without(self, name: str) -> "Quote":
        """With that name blanked out, wherever it stands whole."""
        pattern = r"(?<![a-z]){}(?![a-z\d])".format(" ?".join(map(re.escape, fold(name).split())))
        return self._replace(text=re.sub(pattern, lambda found: "x" * len(found[0]), self.text))

    def amounts(self) -> Iterator[Amount]:
        """Read from the whole text, so that "takes 4" is no amount where it says "takes 40"."""
        for match in AMOUNT.finditer(self.text):
            if match.lastgroup and self.start <= match.start() and match.end() <= self.end:
                value = float(match["digits"].replace(",", "")) if match["digits"] else value_of(match["words"])
                yield Amount(value, bool(BEFORE_LEVEL.search(self.text, max(match.start() - 12, 0), match.start())))


def find_quote(quote: str, narration: str) -> Quote | None:
    """Spaces, letter case and emphasis aside."""
    text = fold(narration).translate(PLAIN_MARKS)
    wanted = "".join(COUNTED.findall(fold(quote).translate(PLAIN_MARKS))).strip(".,;:!?。\"'")
    if not wanted or (at := "".join(COUNTED.findall(text)).find(wanted)) < 0:
        return None
    places = [match.start() for match in COUNTED.finditer(text)]
    return Quote(text, places[at], places[at + len(wanted) - 1] + 1)


def clauses_with_amounts(text: str) -> list[str]:
    clauses = (clause.strip() for clause in CLAUSE_END.split(text))
    return [one for one in clauses if SPAN.search(one) or any(found.lastgroup for found in AMOUNT.finditer(fold(one)))]


def value_of(words: str) -> int:
    total = part = 0
    for word in re.findall(r"[a-z]+|\w", words):
        if word in SCALES:
            total, part = total + (part or 1) * SCALES[word], 0
        else:
            part += WORDS[word]
    return total + part
