"""Reads the amounts in a narration's folded text: how much, which way it goes, and how long a span of time is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rooms.game import clock

ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
WORDS = {word: value for value, word in enumerate(f"{ONES} eighteen nineteen".split())}
WORDS |= {word: 10 * value for value, word in enumerate(TENS.split(), 2)} | {"a": 1, "两": 2, "兩": 2}
WORDS |= {digit: value for value, digit in enumerate("零一二三四五六七八九")}
SCALES = {"十": 10, "百": 100, "千": 1000, "dozen": 12, "hundred": 100, "thousand": 1000}
ENGLISH = "|".join(word for word in (*WORDS, *SCALES) if word.isascii() and word != "a")
NUMBER = rf"""\d+(?:,\d{{3}})*(?:\.\d+)? | [零一二两兩三四五六七八九十百千]+
    | \b(?:{ENGLISH})(?:(?:[ -]|(?<=hundred)\ and\ )(?:{ENGLISH}))*\b"""
# Dice are no amount. "A" and "一" are one only before "point".
AMOUNT = re.compile(
    rf"\d*d\d+ | 一(?![点點十百千]) | (?P<number>(?:{NUMBER})(?!\d*d\d) | \ba(?=(?:\ \w+){{0,2}}\ point\b))",
    re.VERBOSE | re.ASCII,
)

# The characters that are read on each side of an amount.
CONTEXT = 50
# The next patterns read the words around an amount, in which "#" stands for it, and a run of "x" for a name.
# "Down to 7" gives what is left, and not what was lost.
LEVEL = re.compile(
    r"(?:\b(?:to|at|has|have|now|left with)(?: only| just)?|→|[降减減跌升增加复復][低少落]?[到至为為]了?|剩[下余]?) ?#"
)
UNIT = re.compile(r"# ?(?:[点點]|points? of )?")
WORD_END = re.compile(r"(?<=[a-z])(?![a-z])|(?<=[^ -~])")
# All that may stand between a verb and its amount. A verb that is further off may be about something else.
FILLER = r"x++|him|his|her|them?|your?|an?|another|further|only|total of|by|for|from|[了他她你]|整整|足足|一\w"
TO_AMOUNT = rf"(?: ?(?:{FILLER}))* ?#"
# Whoever is healed of these has fewer, and whoever pays in them has more.
NO_BURDEN = r"(?!.{0,11}(?:stress|strain|fatigue|exhaustion|wound|harm|压力|壓力|疲|力竭))"
MENDS = r"\b(?:regain|restor|recover|heal|cure|mend|repair)[a-z]*|[恢回][复復]|治[疗療愈癒好]"
SPENDS = r"\b(?:spen[dt]|cost|expend)[a-z]*|消耗|耗[费費]|花[费費掉]?"
GAINS = r"\b(?:gain|increas)[a-z]*|\b(?:rises?|rose|up) by|[获獲]得|得到|增加|提[高升]|上升"
LOSES = r"\b(?:loses?|lost|losing|decreas[a-z]*|(?:drops?|falls?|reduced|down) by)|[损損丧喪]失|失去|[减減]少|扣[除掉]?"
HARM = re.compile(
    r"""\#(?:\ (?!and\b)[a-z]+){0,3}\ damage(?!\ (?:is|was|heal|fade|vanish)) | \#\ ?\w{0,5}[伤傷]害(?![被已])
      | \b(?:hit|strike|bite)s?\ \w+\ for\ \# | \b(?:takes?|took|suffers?)\ \#(?:\ hp|\ hit\ points?)?(?!\ [a-z])""",
    re.VERBOSE,
)
UP = re.compile(rf"(?:{MENDS}){TO_AMOUNT}{NO_BURDEN}|(?:{GAINS}){TO_AMOUNT}|\+#")
DOWN = re.compile(rf"(?:{SPENDS}){TO_AMOUNT}{NO_BURDEN}|(?:{LOSES}|掉|下降|降低){TO_AMOUNT}|(?<![\d-])[-−]#")
HEALING = re.compile(rf"(?:{MENDS}|\b(?:undo|remov|eras)[a-z]*|消除|抹去){TO_AMOUNT}|# (?:hp|hit points?) back")
# One side gains what the other loses.
TRANSFER = re.compile(r"#(?: \w+){1,2} (?:to|from) (?:x+|you)\b|#\w{0,5}[给給]")
# Items change hands, so these verbs count only beside a name.
GETS = re.compile(
    rf"\bx+ ?(?:{GAINS}|finds|receives|buys|pockets|picks up|[找收买買捡撿][到起下]?){TO_AMOUNT}", re.ASCII
)
GIVEN = re.compile(r"\b(?:gives|hands|pays) x+ #|[给給]了?x+ ?#")
PARTS_WITH = re.compile(rf"\bx+ ?(?:{SPENDS}|{LOSES}|pays|sells|uses|支?付出?|用掉){TO_AMOUNT}", re.ASCII)
# The sign that words give an amount, in each kind of value. The first pattern that matches decides.
Signs = dict[re.Pattern[str], int]
HEALTH_SIGNS: Signs = {HEALING: 1, HARM: -1, UP: 1, DOWN: -1}
VALUE_SIGNS: Signs = {TRANSFER: 0, UP: 1, DOWN: -1}
ITEM_SIGNS: Signs = {GETS: 1, GIVEN: 1, PARTS_WITH: -1}

# In "the wolf bites your arm for 4" and "you lose 4 as the wolf bites", the amount is not the wolf's.
DONE_TO_YOU = re.compile(
    r"""
    # It is done to you, and nobody else comes between that and the amount, or takes it.
      (?: \b(?!(?:as|and|but|when|while)\b)[a-z]+\ your?\b | (?![但而当當被])[一-鿿]你
        | \byou\ are\ \w+\ by\ (?:the\ )?x+ | 你[^x。]{0,8}被x* )
      (?: (?! \b(?:x+|s?he|it|they|him|her|them|tak(?:es|ing)|suffers|los(?:es|ing))\b | [他她它却.!?。] ) . )*
      \# (?![a-z\ ]*\ to\ (?:the\ )?x)
    | \#[a-z\ ]*\ to\ you\b""",
    re.VERBOSE | re.ASCII,
)
YOUR_CHANGE = re.compile(
    rf"(?:(?:\byou |\byour \w+(?: points)? |你(?:的[^x,。]+)?)(?:{MENDS}|{GAINS}|{LOSES}|{SPENDS}|下降|受到|[-+])"
    rf"|\b(?:you|and) (?:take|suffer|lose)){TO_AMOUNT}"
)
# Nor is it in "the wolf lunges, dealing 4". This reads a whole sentence, which mentions nobody else.
DEALS = re.compile(
    r"(?:the )?x+\b(?! is| was|被)(?!.*(?:\bx+\b|\byou|你))"
    r".*(?:\b(?:deal|inflict)|\b(?:hit|strike|bite)s [a-z ]*for |造成)",
    re.ASCII,
)
# What no wound is counted in.
MEASURE = re.compile(
    r"#[ -]?(?:(?:f[eo]{2}t|yard|met[er]{2}|mile|step|minute|hour|day|coin|gold)s?\b"
    r"|英?[尺里]|[米步天枚块塊]|分[钟鐘]|[个個]?小[时時])"
)

# In minutes. "分" alone is also a score, and "日" a date.
UNITS: dict[str, float] = {unit: size for unit, size in clock.UNITS.items() if unit not in list("dmw分时時日")}
UNITS |= {"seconds": 1 / 60, "秒": 1 / 60, "刻钟": 15, "刻鐘": 15, "时辰": 120, "時辰": 120, "鐘頭": 60}
UNITS |= dict.fromkeys(["month", "months", "个月", "個月"], 30 * clock.DAY)
SPAN = re.compile(
    rf"""
    # No spans: a certain day, "a long while", "all around", "minute by minute", and a fraction in digits.
      \b(?:another|a\ long)\ day\b | 第[^天]{{1,3}}天 | (?:[这那有]|新的|星期)[一二三四五六]天
    | 半天 | 四周 | 一分一秒 | 一(?P<repeated>天|分钟)一?(?P=repeated) | [/⁄]\d+\ ?[a-z]*
    # How many. A plural with no number, as in "hours pass", is a few.
    | (?: (?P<quarters>(?:three[ -])?quarters?(?:\ of\ an)?) | (?P<half>half(?:[ -]an?)?|半)
        | (?P<number>{NUMBER}) (?:\ [a-z]+(?<!s)(?=\ (?:minutes|hours|days)))?
        | \b(?P<one>an?|another)\b | [几幾数數] | \b(?=[a-z]+s\b) )
      (?P<half_before>\ and\ a\ half|[个個]半)?
      (?:[ -]?(?:more|long|full|whole|good|further|[个個多来來几幾整]|漫长的))*[ -]?
      (?P<unit>{"|".join(sorted(UNITS, key=len, reverse=True))})(?![a-z])
      (?P<half_after>\ and\ a\ half|半(?!夜))?
    # A number with no unit is passed over whole, so that a long one is read only once.
    | {NUMBER}""",
    re.VERBOSE | re.ASCII,
)
# This reads the words around a span, in which "#" stands for it.
ROUGHLY = re.compile(
    rf"""(?: \b(?:about|around|nearly|almost|roughly|barely|some|over|under|than|least|(?:part|most)\ of|or|to)
        | [\d十一二两三四五六七八九]\ ?[-–~到至] | [约約近大] | 不到 | 超过 ) \ ?\#
      | \#\ ?(?:or\b | 左右 | 多 | {NUMBER})""",
    re.VERBOSE,
)
# A time of day that is waited for says more than any span beside it.
UNTIL = re.compile(r"\b(?:until|till|through the) (?:dawn|dusk|morning|noon|(?:mid)?night)|到(?:天[亮黑明]|黎明|深夜)")
# As in "十几分钟", "一个多小时" and "两三天".
ROUGH_NUMBER = re.compile(r"[多来來几幾]|[一二两兩三四五六七八九]{2}")
ROUGH_LEEWAY = 3
# A span with no number counts as so many, with as much leeway: from 1 of its unit to about 60.
FEW = 8


class Amount(NamedTuple):
    value: float
    # The words around it, with "#" in its place.
    context: str

    @property
    def is_level(self) -> bool:
        return bool(LEVEL.search(self.context))

    @property
    def is_yours(self) -> bool:
        return bool(DONE_TO_YOU.search(self.context) or YOUR_CHANGE.search(self.context))

    def sign(self, signs: Signs) -> int:
        """0 where the words do not say."""
        return next((sign for pattern, sign in signs.items() if pattern.search(self.context)), 0)

    def possible_units(self) -> list[str]:
        """The starts of the words that follow it, the longest first. Chinese does not show where a name ends."""
        words = UNIT.split(self.context)[-1]
        return [words[: end.start()] for end in WORD_END.finditer(words)][::-1]


class Span(NamedTuple):
    minutes: float
    # How many times longer or shorter it may be.
    leeway: int

    def allows(self, minutes: float) -> bool:
        return self.minutes / self.leeway - 1 < minutes < self.minutes * self.leeway + 1


def amounts_in(text: str, start: int, end: int) -> Iterator[Amount]:
    """Read from the whole text, so that "takes 4" is no amount where it says "takes 40"."""
    for found in AMOUNT.finditer(text):
        if found["number"] and start <= found.start() and found.end() <= end:
            yield Amount(value_of(found["number"]), context_of(found))


def context_of(found: re.Match[str]) -> str:
    start, end = found.span()
    sides = found.string[max(start - CONTEXT, 0) : start], found.string[end : end + CONTEXT]
    return "#".join(re.sub("[#*_`]", "", side) for side in sides)


def spans_in(text: str) -> list[Span]:
    """Spans that stand together, as in "an hour and ten minutes", are one."""
    if UNTIL.search(text):
        return []
    spans: list[Span] = []
    end = 0
    for found in (found for found in SPAN.finditer(text) if found["unit"]):
        count, unit = count_in(found), UNITS[found["unit"]]
        is_hedged = ROUGHLY.search(context_of(found)) or ROUGH_NUMBER.search(found[0])
        # A day's march is no 24 hours.
        is_rough = is_hedged or (count <= 1 and unit >= clock.DAY)
        span = Span(count * unit, ROUGH_LEEWAY if is_rough else 1) if count else Span(FEW * unit, FEW)
        if spans and text[end : found.start()].strip() in ("", "and", "又"):
            span = Span(spans.pop().minutes + span.minutes, span.leeway)
        spans.append(span)
        end = found.end()
    return spans


def count_in(span: re.Match[str]) -> float:
    """How many of its unit. 0 if it does not say."""
    if span["quarters"]:
        return 0.75 if "three" in span["quarters"] else 0.25
    whole = value_of(span["number"]) if span["number"] else bool(span["one"])
    return whole + (0.5 if span["half"] or span["half_before"] or span["half_after"] else 0)


def value_of(number: str) -> float:
    if number[0].isdigit():
        return float(number.replace(",", ""))
    total = part = 0
    for word in re.findall(r"[a-z]+|\w", number.replace(" and ", " ")):
        if word in SCALES:
            total, part = total + (part or 1) * SCALES[word], 0
        else:
            part += WORDS[word]
    return total + part
