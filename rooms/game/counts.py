"""Reads "3 torches" as a name and a count."""

import re
from collections.abc import Callable

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.game.people import unquoted

COUNT = r"(?P<count>\d{1,12}(?:[,，]\d{3}){0,3})"
MEASURE_WORD = "[个個枚把支根件张張瓶块塊只隻条條发發颗顆本份](?!子$)"
# A number that is part of a name: "10-foot pole", "9mm rounds", "7号电池", ".38 revolver".
MEASUREMENT = r"\d+(?:\.\d+)?(?:-[a-z]|(?:[cm]m|ft|st|nd|rd|th)\b|[号號级級环環年]|毫米|口[径徑]|英?[尺寸])|\.\d\d"
COUNT_FIRST = re.compile(
    rf"""(?!{MEASUREMENT}) {COUNT}
    (?> \s?{MEASURE_WORD}\s? | \s?[xｘ×*＊]?\s | (?=[一-鿿]) )  # 3个火把, 3x torch, 3 torches, 100金币
    (?!\d+\s) (?P<name>.+)                                    # not 1 000 gold""",
    re.IGNORECASE | re.VERBOSE,
)
COUNT_LAST = re.compile(rf"(?P<name>\D.*?)(?:(?<![a-z])[xｘ]|[×*＊]) ?{COUNT}", re.IGNORECASE)
# As in "2 torches, 3 ropes".
SEVERAL = re.compile(r"^[^\"“「]+[,，、;；] ?\d")
# Any other number at either end may be a count, or part of the name.
UNCLEAR = re.compile(
    rf"""^(?!{MEASUREMENT}) (?:[-+]\s?|[x×*.$])? \d                       # 1.5 gold, +1 sword, 2d6 gold
    | (?:[^!-~][x(]?|\*) [-+]?\d[\d.,/]* (?:\)|{MEASURE_WORD})? $         # gold 50, torch x1.5, 火把3个
    | ^(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|fifty|(?:a\s)?(?:dozen|hundred))\s
    | ^[一二两兩三四五六七八九十百千半几幾]+ (?:{MEASURE_WORD}|[盒包袋卷捆罐]|[金银銀铜銅][币幣])""",
    re.VERBOSE,
)


def name_and_count(text: str, is_known: Callable[[str], object]) -> tuple[str, int]:
    """A name that is in quotes, or is known already, may hold any number."""
    text = " ".join(text.split())
    match = COUNT_FIRST.fullmatch(text) or COUNT_LAST.fullmatch(text)
    if match and not SEVERAL.search(match["name"]):
        return unquoted(match["name"].strip()), int(re.sub("[,，]", "", match["count"]))
    if (match or UNCLEAR.search(fold(text))) and not is_known(text):
        message = _(
            "The count in “%(text).80s” is unclear. Put a whole number first, in digits and without a sign. "
            "If the number is part of the name, put the name in quotes."
        )
        raise Refusal(message, text=text)
    return unquoted(text), 1
