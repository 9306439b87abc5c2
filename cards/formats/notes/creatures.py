"""Reads stat blocks, as they are printed in a line, a list or a table."""

import re
from collections.abc import Iterator

from django.utils.translation import gettext as _

from cards.formats.notes import sheets
from cards.formats.notes.headings import unnumbered
from cards.formats.notes.markdown import WIKI_LINK
from cards.formats.notes.sections import Section
from cards.formats.notes.sheets import DICE, MAX_SHEET_VALUES, STATISTIC_NAMES, WEAPON, Table, Values, read_values
from cards.schema import Creature
from hooks.base.errors import OverLimit
from hooks.base.text import fold, narrow

NAMES = "|".join(sorted(STATISTIC_NAMES, key=len, reverse=True))
# "STR 80", "Hit Points: 11 (2d8 + 2)", "STR 4D6×5 70", "DB +1d4" and "APP —".
STATISTIC = re.compile(
    rf"(?<![a-z])(?P<name>{NAMES})[:= ]*+(?:\(?{DICE}\)? ?[×x] ?5[ ,]*+)?"
    rf"(?P<value>[+-]?{DICE}|[+-]?\d{{1,5}}+(?!/\d*+d)|[—–-]++|n/a)(?:/\d++)?%?(?: ?\([^()]*+\)|-point.*)?",
    re.IGNORECASE,
)
NAMES_IN_A_ROW = re.compile(rf"(?:(?:{NAMES}) *+){{3,}}+", re.IGNORECASE)
DIGIT = re.compile(r"\d")
SCORE = re.compile(r"\d++(?: ?\([^()]*+\))?|[—–-]")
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
NOT_SKILLS = re.compile(r"senses|challenge|cr\b|speed|per round|init|prof|感官|挑[战戰]|速度", re.IGNORECASE)
SKILL = re.compile(r"\d%|\+\d")
# "Bite. Melee Weapon Attack: +4 to hit, reach 5 ft. Hit: 7 (2d4 + 2) piercing damage".
ATTACK = re.compile(
    r"(?P<name>[^\W\d_][^.。:+]{0,40}?)[.。:][^+]{0,60}?(?:Attack|攻[击擊])[^+]{0,12}(?P<bonus>[+-]\d++)"
    rf".{{0,120}}?(?P<damage>{DICE})\)? ?(?P<kind>[a-zA-Z]*+)"
)
MAX_CREATURES = 2_000


def read_creatures(sections: list[Section], warnings: list[str]) -> list[Creature]:
    """Also changes the kind of each section that is named after its creature."""
    creatures: dict[str, Creature] = {}
    for section, lines in _candidates(sections):
        heading = _name_in(section.heading)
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


def _candidates(sections: list[Section]) -> Iterator[tuple[Section, list[str]]]:
    """The sections that may hold stat blocks, each with the subsections that are parts of one, such as "Actions"."""
    groups: list[list[Section]] = []
    for section in sections:
        if groups and PART.fullmatch(section.heading) and section.parent in groups[-1]:
            groups[-1].append(section)
        elif section.kind in ("lore", "sealed", "creature") and section.chosen_kind != "lore":
            groups.append([section])
    for group in groups:
        lines = (line for section in group for block in section.blocks for line in block.lines)
        short = [WIKI_LINK.sub(r"\1", narrow(line)) for line in lines if len(line) < sheets.MAX_CELL_CHARACTERS]
        # Most of a module is prose, which has few digits.
        if DIGIT.search("".join(short)):
            yield group[0], list(_without_tables(short))


def _without_tables(lines: list[str]) -> Iterator[str]:
    """Rewrites each table, and each row of names over a row of scores, as lines of names and values."""
    table: Table = []
    names: list[str] = []
    for line in [*lines, ""]:
        words = MARKS.sub("", line).strip()
        if words.count("|") > 1:
            table += [[cell.strip() for cell in words.strip("|").split("|")]] if words.strip("|-: ") else []
            continue
        yield from _lines_of(table) if table else []
        table = []
        if NAMES_IN_A_ROW.fullmatch(words):
            names = re.findall(NAMES, words, re.IGNORECASE)
        elif words:
            yield " ".join(map(" ".join, zip(names, SCORE.findall(words), strict=False))) or line
            names = []


def _lines_of(table: Table) -> Iterator[str]:
    if any(len(row) != len(table[0]) for row in table) or STATISTIC.search(" ".join(table[0])):
        yield from map(" ".join, table)
    elif not any(fold(title) in STATISTIC_NAMES for title in table[0]) and len(table[0]) == 2:
        yield from map(" ".join, table[1:])
    else:
        header, *rows = sheets.upright(table)
        for row in rows:
            has_name = fold(header[0]) not in STATISTIC_NAMES
            yield from [f"**{row[0]}**"] if has_name and not re.match(r"averag|roll|平均", row[0], re.I) else []
            cells = list(zip(header, row, strict=True))[has_name:]
            yield ", ".join(f"{title} {cell}" if SCORE.match(cell.lstrip("+")) else cell for title, cell in cells)


def _blocks_in(lines: list[str], name: str) -> Iterator[tuple[str, Values]]:
    """A name starts a new block only once statistics follow it, since an attack's name is in bold too."""
    values: Values = {}
    next_name = ""
    for line in lines:
        words = MARKS.sub("", line).strip()
        found = list(STATISTIC.finditer(words)) if DIGIT.search(words) else []
        # One number in a sentence is a rule: "It takes STR 50 to lift."
        if len(found) == 1 and len(words[: found[0].start()].split()) > 1 and not values:
            continue
        before = words[: found[0].start()] if found else words
        given, statistics = _name_given(line, before, has_statistics=bool(found)), _statistics_of(found)
        is_new = not values or statistics.keys() & values.keys() or (given and len(statistics) > 1)
        if (next_name := given or next_name) and statistics and is_new:
            yield name, values
            name, next_name, values = next_name, "", {}
        if values or statistics:
            rest = STATISTIC.sub(",", words[len(before) :]) if found and not SAVES.match(words) else words
            values |= {key: value for key, value in (statistics | _skills_in(rest)).items() if key not in values}
    yield name, values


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
    return sheets.name_and_description(re.split("[:：]", unnumbered(heading.strip(" :(—–-")))[-1].strip())[0]


def _statistics_of(found: list[re.Match[str]]) -> Values:
    values: Values = {}
    for match in found:
        name, value = STATISTIC_NAMES[match["name"].lower()], match["value"].replace(" ", "").lower()
        # "Dex +4" is a saving throw, and "Sanity 1d6" a loss.
        if value.isdecimal() or (name in ("DB", "Build") and value[-1].isdecimal()):
            values.setdefault(name, value if "d" in value else sheets.to_value(name, value))
    return values


def _skills_in(words: str) -> Values:
    if attack := ATTACK.match(words):
        return {attack["name"] + WEAPON: "{bonus} to hit, {damage} {kind}".format_map(attack).strip()}
    if label := SAVES.match(words):
        return {f"{name} save": value for name, value in read_values(words[label.end() :])[0].items()}
    if resistances := RESISTANCES.match(words):
        return {resistances[1]: resistances[2]}
    values = read_values(words[label.end() :] if (label := PART.match(words)) else words)[0]
    return {
        name: value for name, value in values.items() if not (fold(name) in STATISTIC_NAMES or NOT_SKILLS.match(name))
    }
