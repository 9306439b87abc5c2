"""Parts notes at their headings, and decides what each section becomes. A heading in doubt leaves it as lore."""

import re
from functools import cached_property
from typing import cast, get_args

from django.utils.translation import gettext as _

from cards.formats.notes.images import resolve_references
from cards.formats.notes.markdown import (
    KEEPER_ONLY_FROM_HERE,
    TABLE,
    Block,
    as_callouts,
    blocks_of,
    plain,
    without_comments,
)
from cards.schema import SectionKind
from hooks.base.errors import OverLimit
from hooks.base.text import fold

MAX_SECTIONS = 20_000
MAX_HEADING_CHARACTERS = 200
ANCHOR = re.compile(r"\{#[^{}]*+\}$")
# "## The cellar {.sealed}" says what its section becomes.
CHOSEN_KIND = re.compile(rf" ?\{{\.({'|'.join(get_args(SectionKind))})\}}")

KEEPER = r"(?:keeper|game ?master|referee|gm|dm|kp|守秘人|守密人|主持人)"
NUMERAL = "一二三四五六七八九十百零〇壹贰叁"
# "2.", "3.1", "IV.", "(a)", "一、", "第二章", "Part 1:", "Appendix B:", and symbols such as an emoji.
NUMBERING = re.compile(
    rf"""^[\W_]*+(?:
        (?:part|chapter|section|scene|act|appendix)\ (?:\d+|[ivx]+|[a-z]|one|two|three|four|five)\b
      | 第[\d{NUMERAL}]+(?:部分|[章节節幕]) | 附[录錄]\ ?[\d{NUMERAL}a-z]?
      | \d+(?>\.\d+)*+ | (?:[ivx]+|[a-z])[.)] | [{NUMERAL}]+[、.)\ ]
    )?[\W_]*+""",
    re.IGNORECASE | re.VERBOSE,
)
# The heading ends here, or goes on in a bracket or after a colon.
ALONE = r"(?:[\W_]*+$|[】\]」》]? ?[:(\[【「《])"
OPENING = re.compile(
    rf"(?:(?:the )?opening(?: (?:scene|narration|text))?|greeting"
    rf"|(?:开场|開場)(?:白|[叙敘描]述|[场場]景)?|[开開]幕){ALONE}"
)
ENGLISH_HANDOUT = r"(?:player['’]?s?['’]? )?hand-?out"
CHINESE_HANDOUT = r"(?:(?:玩家)?(?:手卡|[线線]索卡片?|展示材料|文字材料|[讲講][义義])|玩家[资資]料)"
HANDOUT = re.compile(rf"{ENGLISH_HANDOUT}s?(?![a-z-])|{CHINESE_HANDOUT}", re.IGNORECASE)
# What stands over a group of them, or tells the Keeper about them.
HANDOUT_LIST = re.compile(
    rf"{ENGLISH_HANDOUT}(?:s(?![a-z-])| (?:notes|locations|list|index|summary)$)"
    rf"|{CHINESE_HANDOUT}(?:[说說]明|列表|一[览覽]|[汇彙][总總]|使用.*)$"
)
HANDOUT_NUMBER = re.compile(
    r"[】\] ]*+(?:(?:#|No\.)? ?\d{1,3}+(?!\d)(?>[.-]\d++)*+[a-z]?(?![a-z])|[①-⑳]"
    rf"|(?:[A-Z]\d*+|[IVX]++|[{NUMERAL}]++)(?= ?(?:[^\w ']|$)))?"
)
CHARACTERS = re.compile(
    r"(?>(?:choose|pick|meet|an?|the|y?our|two|three|four|five|six|player(?:s'|'s)?|playable|sample|example"
    r"|ready[- ]made|pre[- ]?(?:made|generated|gen|rolled))[ -])*+"
    r"(?:characters?|investigators?|pcs|pre-?gens|party|heroes|adventurers)"
    r"(?: (?:sheets|stats|list|roster|table|to (?:play|claim|choose from)|for (?:the players|players|this \w++)))?"
    rf"{ALONE}|(?>[预預](?:[设設制置]|生成)的?|玩家|可[选選]|示例|推[荐薦])*+(?:[调調]查[员員]|角色|人物|pc)(?:卡|表|列表|名[单單]|一[览覽])?{ALONE}"
)
PLAYERS_WORD = re.compile(r"characters|investigators|[调調]查[员員]|角色")
# With such a column and no numbers, a table of "Characters" is the story's cast.
CAST_COLUMN = re.compile(r"\brole|motive|alibi|knows|[动動][机機]|身[份分]", re.IGNORECASE)
NOT_PLAYERS = re.compile(r"npc|non[- ]?play|非玩家|villain|enem(?:y|ies)|suspects|反派|敌人")
KEEPER_ONLY = re.compile(
    rf"{KEEPER}(?:'?s)?(?: eyes)?[ -]only|for (?:the )?{KEEPER}\b(?! to read|')|(?:do not|don't|never) (?:read|show)"
    r"|not (?:for players|to be (?:read|shown))"
    rf"|(?:[(\[【:] ?|[—–-] ){KEEPER}(?:'?s)?(?: notes?| info\w*| version| copy| map|版本?|用)?(?:[)\]】]|$)"
    rf"|[(\[【](?:secret|spoilers?|秘密)[)\]】]|[仅僅][限供]?{KEEPER}|{KEEPER}(?:[专專]用|[须須]知|信息|[备備][注註])"
    r"|(?:玩家|pl)(?:不可[见見]|[请請]?勿[看读讀])|hidden from (?:the )?players?"
    r"|(?:勿|不要)(?:朗[读讀]|展示|[念读讀])"
)
# "The truth about Tam" and "Tam (SECRET)", but not "The secret door" or "Hall of Secrets".
SEALED = re.compile(
    r"(?<!\bof )(?<!\bno )\b(?:secrets?|truths?|solutions?|spoilers?|(?:the|plot|big) (?:twists?|reveal|culprit))"
    r"(?: ?(?:$|[^\w '-])| -| (?:of|about|behind|to|for|and|is|in|revealed|ahead|below|warning|alert"
    r"|history|background|backstory|identit\w++|plans?|motives?|info\w*+)\b)"
    r"|\bwhat(?:'s| is| has)? (?:really|actually|truly) (?:happen|going on)|\bwho ?(?:dunn?it|did it)|\bwho killed"
    r"|\bbehind the (?:scenes|screen)|\b(?:real|true) (?:story|identit|plan|motive)"
    r"|真相|[谜謎]底|幕[后後](?:黑手|故事|真)|真[凶兇]|[隐隱]情|真[实實](?:情[况況]|身[份分]|目的)|[隐隱]藏(?:[剧劇]情|信息|背景|[设設]定)"
    r"|(?<![无無不])[剧劇]透|(?:秘密|[机機]密|解答|幕[后後]|[内內]幕)(?!\w)"
    # Published scenarios tell what is going on under "Keeper's information".
    rf"|(?<![a-z]){KEEPER}(?:'?s)? ?(?:information|background|信息|背景)"
)
BACKGROUND = re.compile(r"background|backstory|背景")
APPENDIX = re.compile(r"appendi|附[录錄]")
TRAILING_REMARK = re.compile(r" ?[(（\[【][^()（）\[\]【】]*+[)）\]】]$")
PUNCTUATION = " :：.．、,，-–—|·"
WRAPPED = re.compile(r"[(（\[【「《“\"]([^()（）\[\]【】「」《》“”\"]++)[)）\]】」》”\"]")


class Section:
    """A heading and its own text, up to the next heading of any level. Level 0 is the text before the first."""

    def __init__(self, title: str = "", level: int = 0, line_number: int = 0, parent: "Section | None" = None) -> None:
        title, mark, _rest = title.partition(KEEPER_ONLY_FROM_HERE)
        words = plain(title[: 5 * MAX_HEADING_CHARACTERS])
        self.heading = ANCHOR.sub("", CHOSEN_KIND.sub("", words))[:MAX_HEADING_CHARACTERS].strip()
        self.meaning = Meaning(self.heading)
        self.chosen_kind = cast(SectionKind, chosen[1]) if (chosen := CHOSEN_KIND.search(words)) else None
        self.kind: SectionKind = "lore"
        self.level = level
        self.line_number = line_number
        self.parent = parent
        # The nearest first.
        self.ancestors: list[Section] = [parent, *parent.ancestors] if parent else []
        self.has_subsections = False
        # The Keeper reads the lines. The blocks are without comments, and all that players get is made from them.
        self.lines: list[str] = []
        self.blocks = [Block("paragraph", [mark])] if mark else []
        # Tells the model what else the section became.
        self.remark = ""
        self.kept_back: list[str] = []

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n").rstrip()


class Meaning:
    """What a heading says of its section."""

    def __init__(self, heading: str) -> None:
        whole = fold(heading).replace("’", "'").replace("_", " ")
        start = unnumbered(whole)
        self.is_keepers = bool(KEEPER_ONLY.search(whole))
        self.is_sealed = bool(SEALED.search(whole) or (self.is_keepers and BACKGROUND.search(whole)))
        self.is_npcs = bool(NOT_PLAYERS.search(whole))
        self.is_opening = bool(OPENING.match(start)) and not self.is_keepers
        self.is_handout = bool(HANDOUT.match(start)) and not self.is_keepers
        self.is_handout_list = bool(HANDOUT_LIST.match(start))
        # Chinese has no plural, so this may be one handout or several.
        self.may_be_handout_list = self.is_handout_list or bool(re.fullmatch(CHINESE_HANDOUT, start))
        self.is_appendix = bool(APPENDIX.match(whole)) or self.may_be_handout_list
        may_be_players = not (self.is_npcs or self.is_keepers)
        self.is_characters = bool(CHARACTERS.match(start)) and may_be_players
        # As "Characters of the valley" does, whom the players may or may not be meant to play.
        self.mentions_characters = bool(PLAYERS_WORD.search(whole)) and may_be_players
        self.is_special = self.is_sealed or self.is_opening or self.is_handout


def read_sections(text: str, last_line: int, warnings: list[str]) -> list[Section]:
    """`last_line` is the number that the text's last line has in its file."""
    text = as_callouts(text) + "\n"
    written = text.split("\n")
    visible = resolve_references(without_comments(text, last_line + 1, warnings)).split("\n")
    # A line that held only a comment must not part a paragraph.
    numbers = [number for number, line in enumerate(visible) if line.strip() or not written[number].strip()]
    blocks = blocks_of("\n".join(visible[number] for number in numbers))
    check_section_count(sum(block.kind == "heading" for block in blocks))

    sections = [section := Section()]
    starts, count = [0, *numbers[1:], len(written)], 0
    for block in blocks:
        lines = written[starts[count] : starts[count + len(block.lines)]]
        if block.kind == "heading":
            parent = next((above for above in (section, *section.ancestors) if 0 < above.level < block.level), None)
            if parent:
                parent.has_subsections = True
            line_number = last_line + 2 - len(written) + numbers[count]
            sections.append(section := Section(block.title, block.level, line_number, parent))
            # A comment in the heading stays with the Keeper's text.
            section.lines += [line for line in lines if line not in block.lines]
        else:
            section.lines += lines
            section.blocks.append(block)
        count += len(block.lines)
    return [section for section in sections if section.level or section.text]


def check_section_count(count: int) -> None:
    if count > MAX_SECTIONS:
        raise OverLimit(_("The notes have more than %(limit)d sections."), limit=MAX_SECTIONS)


def title_among(sections: list[Section], *, has_file_name: bool) -> Section | None:
    """The first `#` heading, unless it is only the first of several chapters."""
    tops = [section for section in sections if section.level == 1]
    if not tops or tops[0].meaning.is_opening or tops[0].meaning.is_handout:
        return None
    first, *others = tops
    has_chapters = not all(section.meaning.is_appendix for section in others)
    is_first_heading = first is next(section for section in sections if section.level)
    is_secret = first.meaning.is_sealed and (has_chapters or not is_first_heading)
    return None if is_secret or (has_chapters and has_file_name) else first


def decide_kinds(sections: list[Section], title: Section | None, warnings: list[str]) -> None:
    """Only a keeper's own choice gives "creature" here. `read_creatures` finds the others."""
    openings = [section for section in sections if section.chosen_kind == "opening"]
    openings += [section for section in sections if not section.chosen_kind and section.meaning.is_opening]
    handout_groups = {section.parent for section in sections if section.meaning.is_handout}
    # The sections whose subsections are sealed.
    sealing: set[Section] = set()
    for section in sections:
        meaning = section.meaning
        kind: SectionKind | None = section.chosen_kind if section.chosen_kind != "opening" else None
        if section in openings[:1]:
            kind = "opening"
        elif not kind and (meaning.is_handout_list or (meaning.may_be_handout_list and section.has_subsections)):
            if section not in handout_groups:
                message = _("What is under “%(heading)s” stays lore. Begin a heading with “Handout:” to show it.")
                warnings.append(message % {"heading": section.heading})
        elif not kind and meaning.is_handout:
            kind = "handout"
        elif not (kind or section.parent in sealing or meaning.is_sealed):
            kind = _roster_kind(section, warnings)
        is_secret = section is not title and not kind and meaning.is_sealed
        if kind == "sealed" or is_secret or (section.parent in sealing and kind != "lore"):
            sealing.add(section)
        section.kind = kind or ("sealed" if section in sealing else "lore")


def handout_title(heading: str) -> str:
    """ "Handout 2: The letter (after the storm)" is "The letter" to players. "Handout 2" has no other title."""
    words = unnumbered(heading)
    label = HANDOUT.match(words)
    number = HANDOUT_NUMBER.match(words, label.end()) if label else None
    if not number:
        return words
    title = words[number.end() :].lstrip(PUNCTUATION + "】]")
    # In "Handout 2 (after the storm)" the brackets hold a remark, and in "Handout (The letter)" all the title there is.
    is_numbered = any(map(str.isalnum, number[0]))
    title = TRAILING_REMARK.sub("", title) or ("" if is_numbered and title.startswith(("(", "（")) else title)
    if wrapped := WRAPPED.fullmatch(title):
        title = wrapped[1]
    return title.strip() or words[: number.end()].strip(" 】]")


def unnumbered(heading: str) -> str:
    return NUMBERING.sub("", heading, count=1) or heading


def _roster_kind(section: Section, warnings: list[str]) -> SectionKind | None:
    meaning = section.meaning
    if not (meaning.is_characters or meaning.mentions_characters):
        return None
    tables = [table for block in section.blocks if block.kind != "code" and (table := TABLE.search(block.text))]
    chapters = [(above.level, above.meaning) for above in section.ancestors]
    if not tables or any(chapter.is_npcs or (level > 1 and chapter.is_keepers) for level, chapter in chapters):
        return None
    is_cast = CAST_COLUMN.search(tables[0]["titles"]) and not any(re.search(r"\d", table["rows"]) for table in tables)
    if meaning.is_characters and not is_cast:
        return "characters"
    message = _("The table under “%(heading)s” stays lore. Add {.characters} to the heading to let players claim it.")
    warnings.append(message % {"heading": section.heading})
    return None
