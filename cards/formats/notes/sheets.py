"""Reads the sheets of ready-made characters and of creatures, from tables and stat blocks as books print them."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from django.utils.translation import gettext as _

from cards.formats.notes.markdown import SENTENCE_END, TABLE, WIKI_LINK, plain
from cards.formats.notes.public import cut_asides, roster_text
from cards.formats.notes.sections import KEEPER, KEEPER_ONLY, Section, unnumbered
from cards.schema import Creature, ReadyCharacter, SheetValue
from hooks.base.errors import OverLimit
from hooks.base.text import fold, fold_name, narrow

Table = list[list[str]]
Values = dict[str, SheetValue]

MAX_READY_CHARACTERS = 100
MAX_SHEET_VALUES = 300
MAX_CELL_CHARACTERS = 4_000

# Each statistic by the name that `.st` takes, with the other names that it is printed under.
STATISTICS = {
    "STR": "strength|力量",
    "CON": "constitution|体质|體質",
    "SIZ": "size|体型|體型",
    "DEX": "dexterity|敏捷",
    "APP": "appearance|外貌",
    "INT": "intelligence|智力",
    "POW": "power|意志力|意志",
    "EDU": "education|教育",
    "WIS": "wisdom|感知",
    "CHA": "charisma|魅力",
    "HP": "hit points|生命值|生命|体力|體力|耐久值|耐久",
    "MP": "magic points|魔法值",
    "SAN": "sanity|理智值|理智",
    "AC": "armor class|armour class|护甲等级|護甲等級",
    "Armor": "armour|护甲|護甲",
    "DB": "damage bonus|伤害加值|傷害加值|伤害加深|伤害奖励",
    "Build": "体格|體格",
    "Move": "mov|移动力|移动|移動力|移動",
}
STATISTIC_NAMES = {name: key for key, others in STATISTICS.items() for name in (key.lower(), *others.split("|"))}
D20_NEEDS = ("STR", "DEX", "CON", "INT", "WIS", "CHA", "AC", "HP")
PERCENTILE_NEEDS = ("STR", "CON", "SIZ", "DEX", "APP", "INT", "POW", "EDU", "HP")

NUMERAL = r"[+-]?[0-9]{1,15}+(?!,[0-9]{3}\b)(?>\.[0-9]{1,6}+)?+"
DICE = r"(?<!\d)\d{0,3}+[dD]\d++(?> ?[+-] ?(?:\d*+[dD]\d++|\d++|(?i:db)\b))*+"
# "Spot Hidden 65", "Firearms (Handgun): 45%", "Dodge (35)", "侦查70" and ".22 Rifle 55% (27/11) (1d6+1)".
# Not the "1" of "Knife 1d4".
PAIR = re.compile(
    r"(?>[ /。]|\.(?!\d))*+(?P<name>(?:\.\d++(?:-06)? ?|\d++ ?-?(?=gauge|mm))?"
    r"[^\W\d_](?>[^\d:=(+-]|\((?![\d+-])|-(?!\d))++)"
    rf"[:= (]*+(?P<number>{NUMERAL})(?![a-zA-Z]\d)%?\)?(?: ?\(\d++/\d++\)|/\d++/\d++)?"
    rf"(?:,? ?(?P<weapon>\([^()]{{0,60}}?{DICE}[^()]*+\)"
    # In a PDF, the next attack may follow on the same line.
    rf"|(?:(?i:damage|dmg)|[伤傷]害)?[: ]*+{DICE}(?:(?! [.\w][^%()+]{{0,30}}\d%).)*))?"
)
SEPARATOR = re.compile(
    r"[,;、，；·•](?![^(（]{0,40}[)）])(?! ?(?:damage\b(?! bonus)|[伤傷]害(?![加奖])|\d++d\d))", re.IGNORECASE
)
# Books print a minus as a dash: "DB –1" and "1d4 – 1".
DASH_AS_MINUS = re.compile(r"(?<![^\s:(|*])–(?=\d)|(?P<die>[dD]\d++ ?)–(?= ?\d)")
# Ends the name of the value that holds a weapon's damage, as the rule skills read it.
WEAPON = " attack"

CELL_BORDER = re.compile(r"(?<!\\)\|")
# "65%", a pool such as "11/11" or "55/99", and a score with what follows from it: "16 (+3)", "60 (30/12)", "60/30/12".
NUMBER = re.compile(rf"({NUMERAL})(?: ?%?(?: ?\((?:[+-]\d++|\d++/\d++)\))?| ?/ ?(?:\1|99|[+-]\d++|\d++/\d++))")
# A statistic may have any remark: "18 (plate)".
SCORE = re.compile(r"(\d++)(?: ?\([^()]*+\))?|[—–-]")
DESCRIPTION = re.compile(r"[,，;(（\[【]| [—–-] ")
BRACKETS = re.compile(r"^[(（\[【]([^)）\]】]*+)[)）\]】]")
# Columns in which "Colt 45" or "Room 12" is one text.
TEXT_COLUMN = re.compile(
    r"weapon|gear|equipment|items?\b|possession|address|home|room|cabin|seat|note|secret|background|occupation"
    r"|description|^class$|武器|装备|物品|住址|地址|房间|备注|秘密|背景|职业|描述"
)
KEEPERS_COLUMN = re.compile(rf"(?<![a-z]){KEEPER}(?![a-z])|{KEEPER_ONLY.pattern}|\btruth\b|真相")
INDEX_COLUMN = ("#", "no", "序号", "编号")
EMPTY = ("", "-", "–", "—", "——", "/", "n/a")
NAMES = "|".join(sorted(STATISTIC_NAMES, key=len, reverse=True))
# "STR 80", "Hit Points: 11 (2d8 + 2)", "STR 4D6×5 70", "DB +1d4" and "APP —".
STATISTIC = re.compile(
    rf"(?<![a-z])(?<!被[动動])(?P<name>(?a:{NAMES}))[:= ]*+(?:\(?{DICE}\)? ?[×x] ?5[ ,]*+)?"
    rf"(?P<value>[+-]?{DICE}|[+-]?\d{{1,5}}+(?!/\d*+d|,\d{{3}}\b)|[—–-]++|n/a)(?:/\d++)?%?(?: ?\([^()]*+\)|-point.*)?",
    re.IGNORECASE,
)
NAMES_IN_A_ROW = re.compile(rf"(?>(?:{NAMES}) *+){{3,}}+", re.IGNORECASE)
DIGITS = re.compile(r"\d+")
MARKS = re.compile(r"^[\s>]*+(?:#++|[-*+•] )?|[*_`]|::|\[![^\]]*+\]")
BOLD = re.compile(r"\*\*([^*]{1,60})\*\*|^[\s>]*+#++ (.{1,60})|^[\s>]*+name: (.{1,60})", re.IGNORECASE)
# What heads a part of a stat block, and so names no creature.
PART = re.compile(
    r"(?:stat(?:s|istics| ?block)|characteristics|attributes|abilities|(?:\w++ )?(?:re)?actions|attacks?|combat|skills"
    r"|traits|weapons?|[属屬]性|[数數][据據值]|技能|[战戰][斗鬥]|攻[击擊]|[动動]作|武器)(?:[: ]++|$)",
    re.IGNORECASE,
)
SAVES = re.compile(r"(?:saving throws|saves|豁免)[: ]*+", re.IGNORECASE)
RESISTANCES = re.compile(r"((?:damage )?(?:resistances|immunities|vulnerabilities))[: ]*+(.{1,200})", re.IGNORECASE)
NOT_SKILLS = re.compile(
    r"senses|challenge|cr\b|speed|per round|init|prof|感官|被[动動]|挑[战戰]|速度|每[回轮輪]|先攻", re.IGNORECASE
)
SKILL = re.compile(r"\d%|\+\d")
# "Bite. Melee Weapon Attack: +4 to hit, reach 5 ft. Hit: 7 (2d4 + 2) piercing damage".
ATTACK = re.compile(
    r"(?P<name>[^\W\d_][^.。:+]{0,40}?(?:\+\d)?)[.。:][^+]{0,60}?(?:Attack|攻[击擊])[^+]{0,12}(?P<bonus>[+-]\d++)"
    rf"(?:(?! damage).){{0,120}}?(?P<damage>{DICE}|(?<=Hit: )\d++(?= \w++ damage))\)? ?(?P<kind>[a-zA-Z]*+)"
)
# Titles of columns that name no creature.
SCORE_TITLE = re.compile(r"score|value|mod|save|averag|rolls?$|平均|[数數]值|[调調]整|豁免", re.IGNORECASE)
# A heading over several creatures, whose names may be plain lines.
GROUP = re.compile(r"creatures|monsters|enemies|bestiary|npc|stat|怪物|[敌敵]人|[数數][据據]", re.IGNORECASE)
# The line under a name, such as "Medium beast, unaligned", is none.
PLAIN_NAME = re.compile(r"(?!(?:tiny|small|medium|large|huge|gargantuan)\b|.{1,2}型)(?>[^\W\d]|[ ,'’·-])++", re.I)
# Other ways to write a stat block, each with its usual form.
USUAL_FORMS = [
    (WIKI_LINK, r"\1"),
    # "体 质", in a justified line.
    (re.compile(r"(?<![一-鿿])([一-鿿]) ([一-鿿])(?![一-鿿])"), r"\1\2"),
    # A list of skills that runs over the end of a line.
    (re.compile(r"([%)],(?: [^\d\n,]{1,40}+)?) *+\n(?=[^\n\d:]{0,40}+\d++%)"), r"\1 "),
    (re.compile(r"\b(\d{1,3}),(\d{3})\b(?= ?(?:\(|$))", re.MULTILINE), r"\1\2"),
    (re.compile(rf"(?:^|(?<=[,;:] )|(?<=\())(\d++) ({NAMES})(?=[,;.)]|$)", re.IGNORECASE | re.MULTILINE), r"\2 \1"),
    # The YAML of Obsidian's Fantasy Statblocks.
    (re.compile(r"stats: \[" + r"\W*+(\d++)" * 6 + r" ?\]"), r"STR \1 DEX \2 CON \3 INT \4 WIS \5 CHA \6"),
    (re.compile(rf"^ ++- ({NAMES}): (?=\d)", re.IGNORECASE | re.MULTILINE), r"Saves \1 +"),
    (re.compile(r"^ ++- ([a-z ]++): (?=1?\d$)", re.IGNORECASE | re.MULTILINE), r"\1 +"),
    (re.compile(r'- name: "?([^"\n]++)"?\n *+desc: "?'), r"\1. "),
]
MAX_CREATURES = 2_000


def dice_of(names: Iterable[str]) -> str:
    """ "d20" or "d100", for the rules that these statistics belong to, or "" if they do not tell."""
    present = {STATISTIC_NAMES.get(fold(name)) for name in names}
    return "d20" if present & {"WIS", "CHA", "AC"} else "d100" if present & {"SIZ", "POW", "EDU", "SAN"} else ""


def missing_statistics(names: Collection[str]) -> list[str]:
    present = {STATISTIC_NAMES.get(fold(name)) for name in names}
    return [name for name in (D20_NEEDS if dice_of(names) == "d20" else PERCENTILE_NEEDS) if name not in present]


def read_characters(sections: list[Section], warnings: list[str]) -> list[ReadyCharacter]:
    """Rows that give one name, in several tables, fill one sheet."""
    characters: dict[str, ReadyCharacter] = {}
    for table in (table for section in sections for table in TABLE.finditer(roster_text(section))):
        (_names, *titles), *rows = _upright(_cells_of(table))
        if hidden := [title for title in titles if KEEPERS_COLUMN.search(fold_name(title))]:
            message = _("The column “%(title).100s” is for the Keeper alone, and is on no sheet.")
            warnings.append(message % {"title": hidden[0]})
        for first, *cells in rows:
            name, description = _name_and_description(first)
            if not name:
                continue
            character = characters.setdefault(fold_name(name), ReadyCharacter(name=name))
            character.description = character.description or description
            given = (_values_of(title, cell) for title, cell in zip(titles, cells, strict=True) if title not in hidden)
            for key, value in chain.from_iterable(map(dict.items, given)):
                if character.values.setdefault(key, value) != value:
                    message = _("%(character)s has two values for “%(name)s”. The first is used.")
                    warnings.append(message % {"character": character.name, "name": key})
            if len(characters) > MAX_READY_CHARACTERS or len(character.values) > MAX_SHEET_VALUES:
                raise _too_many_characters()
    return list(characters.values())


def read_creatures(sections: list[Section], warnings: list[str]) -> list[Creature]:
    """Also changes the kind of each section that is named after its creature."""
    creatures: dict[str, Creature] = {}
    for section, lines in _candidates(sections):
        named = section.parent if section.parent and PART.fullmatch(section.heading) else section
        heading = _name_in(named.heading)
        for name, values in _blocks_in(lines, heading):
            # Fewer statistics than this are a rule in the prose, unless the keeper has said otherwise.
            needed = 2 if "HP" in values else 4
            count = len(STATISTIC_NAMES.keys() & map(fold, values))
            if not name or count < (1 if section.kind == "creature" else needed):
                continue
            if len(creatures) == MAX_CREATURES or len(values) > MAX_SHEET_VALUES:
                message = _("Notes may have %(count)d creatures, each with %(values)d values, at most.")
                raise OverLimit(message, count=MAX_CREATURES, values=MAX_SHEET_VALUES)
            creature = Creature(name=name, values=values, sealed=section.kind == "sealed")
            if creatures.setdefault(fold(name), creature).values != values:
                warnings.append(_("There are two stat blocks for “%(name)s”. The first is used.") % {"name": name})
            if name == heading and section.kind == "lore":
                section.kind = "creature"
    return list(creatures.values())


def _read_values(text: str) -> tuple[Values, list[str]]:
    """The skills and weapons in a list such as "Swim 40, Handgun 60 (.38, 1d10)", and the items that are neither."""
    values: Values = {}
    others = []
    for item in filter(None, map(str.strip, SEPARATOR.split(text))):
        if not (pairs := _pairs_in(_as_typed(item).rstrip(" .。"))):
            others.append(item)
        for pair in pairs:
            name, number, weapon = pair["name"].strip()[:200], _to_value(pair["name"], pair["number"]), pair["weapon"]
            damage = re.sub(r"(?i)^(?:damage|dmg|[伤傷]害)?[: ]*+", "", BRACKETS.sub(r"\1", weapon or ""))
            if damage and isinstance(number, str):
                values[name + WEAPON] = f"{number} to hit, {damage}"
            else:
                values |= {name: number} | ({name + WEAPON: damage} if damage else {})
    return values, others


def _as_typed(text: str) -> str:
    return DASH_AS_MINUS.sub(r"\g<die>-", narrow(text)) if "–" in text else narrow(text)


def _to_value(name: str, numeral: str) -> SheetValue:
    """A number with a sign is a modifier, which rule skills tell from a score by its being text."""
    if numeral[0] in "+-" and STATISTIC_NAMES.get(fold(name)) != "Build":
        return numeral
    return float(numeral) if "." in numeral else int(numeral)


def _pairs_in(item: str) -> list[re.Match[str]]:
    """Nothing, unless the whole item is names and numbers."""
    pairs, position = [], 0
    while position < len(item):
        if not (pair := PAIR.match(item, position)) or len(pair["name"].split()) > 5:
            return []
        pairs.append(pair)
        position = pair.end()
    return pairs


def _cells_of(table: re.Match[str]) -> Table:
    """Each row is as long as the row of titles."""
    lines = (line.lstrip("> \t").rstrip() for line in (table["titles"] + table["rows"]).split("\n"))
    rows = [CELL_BORDER.split(line.removeprefix("|").removesuffix("|")) for line in lines]
    width = len(rows[0])
    if max(width, len(rows)) > 2 * MAX_SHEET_VALUES:
        raise _too_many_characters()
    return [[_words_of(cell.strip()) for cell in row[:width]] + [""] * (width - len(row)) for row in rows]


def _too_many_characters() -> OverLimit:
    message = _("Notes may have %(count)d characters to claim, each with %(values)d values, at most.")
    return OverLimit(message, count=MAX_READY_CHARACTERS, values=MAX_SHEET_VALUES)


def _words_of(cell: str) -> str:
    if len(cell) > MAX_CELL_CHARACTERS:
        message = _("A cell in the table of characters has more than %(limit)d characters: “%(start).40s…”")
        raise OverLimit(message, limit=MAX_CELL_CHARACTERS, start=cell)
    return plain(cut_asides(cell.replace(r"\|", "|"))[0])


def _upright(table: Table) -> Table:
    """With a character in each row, and the names first."""
    if len(STATISTIC_NAMES.keys() & (fold_name(row[0]) for row in table[1:])) >= 2:
        return [list(column) for column in zip(*table, strict=True)]
    is_index = fold_name(table[0][0]) in INDEX_COLUMN and len(table[0]) > 1
    return [row[1:] for row in table] if is_index else table


def _name_and_description(cell: str) -> tuple[str, str]:
    end = match.start() if (match := DESCRIPTION.search(cell, 1)) else len(cell)
    name, rest = cell[:end].strip()[:200], cell[end:].strip()
    return "" if name.lower() in EMPTY else name, BRACKETS.sub(r"\1", rest).strip(" ,，;—–-")


def _values_of(title: str, cell: str) -> Values:
    if cell.lower() in EMPTY:
        return {}
    title = title[:200] or _("Notes")
    typed = _as_typed(cell)
    if number := NUMBER.fullmatch(typed) or (fold(title) in STATISTIC_NAMES and SCORE.fullmatch(typed)):
        return {title: _to_value(title, number[1])}
    values, others = _read_values(cell)
    if not values or (TEXT_COLUMN.search(fold_name(title)) and not any(name.endswith(WEAPON) for name in values)):
        return {title: cell}
    return values | ({title: ", ".join(others)} if others and title not in values else {})


def _candidates(sections: list[Section]) -> Iterator[tuple[Section, list[str]]]:
    """The sections that may hold stat blocks, each with the subsections that are parts of one, such as "Actions"."""
    groups: list[list[Section]] = []
    for section in sections:
        if groups and PART.fullmatch(section.heading) and section.parent in groups[-1]:
            groups[-1].append(section)
        elif section.kind in ("lore", "sealed", "creature") and section.chosen_kind != "lore":
            groups.append([section])
    for group in groups:
        lines = [line for section in group for block in section.blocks for line in block.lines]
        # Most of a module is prose, which has few numbers.
        if group[0].kind == "creature" or len(DIGITS.findall("\n".join(lines))) > 1:
            text = _as_typed("\n".join(line for line in lines if len(line) < MAX_CELL_CHARACTERS))
            for pattern, usual in USUAL_FORMS:
                text = pattern.sub(usual, text)
            yield group[0], list(_without_tables(text.split("\n")))


def _without_tables(lines: list[str]) -> Iterator[str]:
    """Rewrites each table, and each row of names over a row of scores, as lines of names and values."""
    table: Table = []
    names: list[str] = []
    for line in [*lines, ""]:
        words = MARKS.sub("", line).strip()
        is_row = words.count("|") > 1
        # A second row of names has the row under it for its own.
        if table and (not is_row or NAMES_IN_A_ROW.fullmatch(words.replace("|", " ").strip())):
            yield from _lines_of(table)
            table = []
        if is_row:
            table += [[cell.strip() for cell in words.strip("|").split("|")]] if words.strip("|-: ") else []
        elif NAMES_IN_A_ROW.fullmatch(words):
            names = re.findall(NAMES, words, re.IGNORECASE)
        elif words:
            scores = (score[0] for score in SCORE.finditer(words))
            yield " ".join(map(" ".join, zip(names, scores, strict=False))) or line
            names = []


def _lines_of(table: Table) -> Iterator[str]:
    titles = table[0]
    has_statistics = any(fold(title) in STATISTIC_NAMES for title in titles)
    if any(len(row) != len(titles) for row in table) or STATISTIC.search(" ".join(titles)):
        yield from map(" ".join, table)
    elif not has_statistics and (len(titles) == 2 or any(map(SCORE_TITLE.match, titles[1:]))):
        yield from map(" ".join, table[1:])
    else:
        header, *rows = _upright(table)
        has_names = fold(header[0]) not in STATISTIC_NAMES
        for row in rows:
            if has_names and not SCORE_TITLE.match(row[0]):
                yield f"**{row[0]}**"
            cells = list(zip(header, row, strict=True))[has_names:]
            yield ", ".join(f"{title} {cell}" if SCORE.match(cell.lstrip("+")) else cell for title, cell in cells)


def _blocks_in(lines: list[str], heading: str) -> list[tuple[str, Values]]:
    """A name starts a new block only once statistics follow it, since an attack's name is in bold too."""
    values: Values = {}
    blocks, next_name = [(heading, values)], ""
    # The columns "#1" and "#2" of a table share the attacks that are printed under it.
    numbered: list[Values] = []
    for line in lines:
        words = MARKS.sub("", line).strip()
        found = list(STATISTIC.finditer(words)) if DIGITS.search(words) else []
        before = words[: found[0].start()] if found else words
        if not found and PLAIN_NAME.fullmatch(line.strip()) and (values or (GROUP.search(heading) and not next_name)):
            line = f"**{words}**"
        given, statistics = _name_given(line, before, has_statistics=bool(found)), _statistics_of(found)
        # A few numbers in a sentence are a rule: "It takes STR 50 to lift."
        is_sentence = before and SENTENCE_END.search(words) and not (given or "AC" in statistics or len(found) > 3)
        if found and not values and (is_sentence or (len(found) == 1 and len(before.split()) > 1)):
            continue
        next_name = given or next_name
        is_new = not values or statistics.keys() & values.keys() or (given and len(statistics) > 1)
        if next_name and statistics and is_new:
            values = {}
            numbered = [] if any(map(str.isalpha, next_name)) else [*numbered, values]
            # In a command, a number after a name is a count or a value, so they get letters.
            blocks.append((f"{heading} {chr(ord('A') + len(numbered) - 1)}" if numbered else next_name, values))
            next_name = ""
        if values or statistics:
            rest = STATISTIC.sub(",", words[len(before) :]) if found and not SAVES.match(words) else words
            for owner in numbered if numbered and not found else [values]:
                owner |= {key: value for key, value in (statistics | _skills_in(rest)).items() if key not in owner}
    return blocks


def _name_given(line: str, before: str, *, has_statistics: bool) -> str:
    """From "**Wolf**", "> ## Wolf", "Wolf: AC 13" or "Two **wolves** (AC 13". `before` ends at the first statistic."""
    is_short = len(before.split()) <= 6 and len(before) <= 60 and not (PART.match(before) or SKILL.search(before))
    marked = [name for found in BOLD.findall(line) if (name := "".join(found).strip("* :")) in before]
    if has_statistics:
        is_label = is_short and before.rstrip().endswith((":", "(", "—", "–", "-"))
        return _name_in(marked[-1] if marked and not PART.match(marked[-1]) else before if is_label else "")
    is_whole_line = marked and before.partition(",")[0].removeprefix("name: ") == marked[0].partition(",")[0]
    return _name_in(marked[0]) if is_short and is_whole_line and not before.endswith((".", "。", ":")) else ""


def _name_in(heading: str) -> str:
    """ "3. Monster: The Dredger (undead)" is "The Dredger"."""
    return _name_and_description(re.split("[:：]", unnumbered(heading.strip(" :(—–-")))[-1].strip())[0]


def _statistics_of(found: list[re.Match[str]]) -> Values:
    values: Values = {}
    for match in found:
        name, value = STATISTIC_NAMES[match["name"].lower()], match["value"].replace(" ", "").lower()
        # "Dex +4" is a saving throw, and "Sanity 1d6" a loss.
        if value.isdecimal() or (name in ("DB", "Build") and value[-1].isdecimal()):
            values.setdefault(name, value if "d" in value else _to_value(name, value))
    return values


def _skills_in(words: str) -> Values:
    if attack := ATTACK.match(words):
        return {attack["name"] + WEAPON: "{bonus} to hit, {damage} {kind}".format_map(attack).strip()}
    if label := SAVES.match(words):
        return {f"{name} save": value for name, value in _read_values(words[label.end() :])[0].items()}
    if resistances := RESISTANCES.match(words):
        return {resistances[1]: resistances[2]}
    values = _read_values(words[label.end() :] if (label := PART.match(words)) else words)[0]
    return {
        name: value for name, value in values.items() if not (fold(name) in STATISTIC_NAMES or NOT_SKILLS.match(name))
    }
