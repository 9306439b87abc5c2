"""Finds the headings of plain text, such as "二、真相", "3. The cellar", "【开场】" or "THE INN" on a line."""

import re
from itertools import pairwise

from cards.formats.notes.markdown import KEEPER_LABEL, LINE, READ_ALOUD, SENTENCE_END, blocks_of, plain
from cards.formats.notes.sections import CHOSEN_KIND, HANDOUT, NUMERAL, Meaning
from cards.formats.notes.sheets import NAMES_IN_A_ROW, PART, STATISTIC

MAX_HEADING_BYTES = 120
# Each group is a style of heading.
MARKED = re.compile(
    rf"""(?P<chapter>(?i:(?:part|chapter|act|scene|appendix)\ (?:\d+|[ivx]+|[a-z]|one|two|three|four|five))\b
                    |第[\d{NUMERAL}]+(?:部分|[章节節幕]))
       | (?P<numeral>[{NUMERAL}]+[、.．\ ]) | (?P<bracketed>[(（][{NUMERAL}]+[)）]) | (?P<roman>[IVX]+\.\ )
       | (?P<decimal>\d\d?(?:\.\d\d?)+\.?\ ?[^\W\d]) | (?P<number>\d\d?[.．、)）](?!\d))
       | (?P<framed>【|\[[^\]]++\]$|[=~■◆★]|--\ )""",
    re.VERBOSE,
)
# A few words, or "Handout 2: The letter".
UNMARKED = re.compile(
    rf"(?>(?>[^\W\d]|['’&()（）-])++ ?){{1,7}}+[:：?]?|(?i:{HANDOUT.pattern}) ?\w{{0,3}}(?: ?[:：.–—-].*)?"
)
# Such a line is as often a headline in a handout, or a signature.
WEAK_STYLES = {"capitals", "bold", "bare"}
UNPUNCTUATED_OR_LABELLED = re.compile(r"[^\W\d].{0,60}(?<![.。,，;；…?？”\"」])$|\w{1,10}[:：]")


def with_headings(text: str) -> str:
    """Notes that have no heading but a title get a "##" on each line that stands for one."""
    if "\n## " in text:
        return text
    headings = [block for block in blocks_of(text) if block.level]
    if len(headings) > 1 or any(block.level > 1 or Meaning(block.title).is_special for block in headings):
        return text
    lines = [match[0] for match in LINE.finditer(text)]
    words = [plain(CHOSEN_KIND.sub("", line)) if len(line) < 1000 else line for line in lines]
    styles = _heading_styles(lines, words)
    # The styles rank in the order of their first use, but a bare line is under all others.
    levels = {"bare": 9}
    for start, end in pairwise([*styles, len(lines)]):
        style, meaning = styles[start], Meaning(words[start])
        if meaning.is_opening or meaning.is_handout or lines[start].rstrip().endswith(("{.opening}", "{.handout}")):
            # Players must not get the next section because its heading was missed.
            inner = [number for number in range(start + 1, end) if words[number]][1:-1]
            if missed := next((number for number in inner if _may_be_heading(words[number], style)), None):
                lines[missed] = KEEPER_LABEL + lines[missed]
        lines[start] = f"{'#' * levels.setdefault(style, len(levels) + 1)} {lines[start].strip()}"
    return "\n".join(lines)


def _heading_styles(lines: list[str], words: list[str]) -> dict[int, str]:
    """The style of each heading, by the number of its line. A weak style counts once it heads more than lore."""
    styles = dict(enumerate(map(_style_of, lines, words, ["", *words])))
    used = {style for number, style in styles.items() if style and Meaning(words[number]).is_special}
    used |= {style for number, style in styles.items() if CHOSEN_KIND.search(lines[number])}
    headings = {}
    for number, style in styles.items():
        is_in_list = style != "framed" and style in (styles.get(number - 1), styles.get(number + 1))
        if style in (used & WEAK_STYLES) or (style in MARKED.groupindex and not is_in_list):
            headings[number] = style
    return headings


def _style_of(line: str, words: str, above: str) -> str:
    """The style of heading that the line is in, or "" if it reads as text. `words` is the line without marks."""
    if len(words.encode()) > MAX_HEADING_BYTES or words.endswith(tuple(".。,，;；")) or "\n" in line:
        return ""
    if STATISTIC.search(words) or NAMES_IN_A_ROW.fullmatch(words) or PART.fullmatch(words) or READ_ALOUD.match(words):
        return ""
    if marked := MARKED.match(words):
        return str(marked.lastgroup)
    if not line.strip().lstrip("*= ")[:1].isalpha():
        return ""
    if words.isupper() and words.isascii():
        return "capitals"
    if line.startswith("**") and line.rstrip().endswith(("**", "}")):
        return "bold"
    return "bare" if UNMARKED.fullmatch(words) and (not above or SENTENCE_END.search(above)) else ""


def _may_be_heading(words: str, style: str) -> bool:
    if style in WEAK_STYLES:
        return bool(UNPUNCTUATED_OR_LABELLED.match(words))
    return bool((marked := MARKED.match(words)) and marked.lastgroup == style)
