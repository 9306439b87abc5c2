"""Reads numbers as rule books print them, and ready-made characters from tables of them."""

import re
from collections.abc import Collection, Iterable
from itertools import chain

from django.utils.translation import gettext as _

from cards.formats.notes.headings import KEEPER
from cards.formats.notes.markdown import TABLE, plain
from cards.formats.notes.public import cut_asides
from cards.schema import ReadyCharacter, SheetValue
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
    "POW": "power|意志",
    "EDU": "education|教育",
    "WIS": "wisdom|感知",
    "CHA": "charisma|魅力",
    "HP": "hit points|生命值|生命|体力|耐久",
    "MP": "magic points|魔法值",
    "SAN": "sanity|理智",
    "AC": "armor class|armour class|护甲等级|護甲等級",
    "Armor": "armour|护甲|護甲",
    "DB": "damage bonus|伤害加值|傷害加值",
    "Build": "体格|體格",
    "Move": "mov|移动|移動",
}
STATISTIC_NAMES = {name: key for key, others in STATISTICS.items() for name in (key.lower(), *others.split("|"))}
D20_NEEDS = ("STR", "DEX", "CON", "INT", "WIS", "CHA", "AC", "HP")
PERCENTILE_NEEDS = ("STR", "CON", "SIZ", "DEX", "APP", "INT", "POW", "EDU", "HP")

NUMERAL = r"[+-]?[0-9]{1,15}+(?:\.[0-9]{1,6}+)?+"
DICE = r"(?<!\d)\d{0,3}+[dD]\d++(?: ?[+-] ?(?:\d*+[dD]\d++|\d++|(?i:db)\b))*+"
# "Spot Hidden 65", "Firearms (Handgun): 45%", "Dodge (35)", "侦查70" and "Rifle 55% (27/11) (.30-06, 2d6+4)".
# Not the "1" of "Knife 1d4".
PAIR = re.compile(
    rf"[ /]*+(?P<name>(?:\.\d++ ?)?[^\W\d_](?:[^\d:=(+-]|\((?![\d+-])|-(?!\d))++)[:= (]*+(?P<number>{NUMERAL})"
    r"(?![a-zA-Z]\d)%?\)?(?: ?\(\d++/\d++\))?"
    rf"(?:,? ?(?P<weapon>\([^()]{{0,60}}?{DICE}[^()]*+\)|(?:(?i:damage|dmg)|[伤傷]害)?[: ]*+{DICE}.*))?"
)
SEPARATOR = re.compile(r"[,;、，；·•](?![^(（]{0,40}[)）])(?! ?(?:damage\b(?! bonus)|[伤傷]害(?!加)))", re.IGNORECASE)
# Ends the name of the value that holds a weapon's damage, as the rule skills read it.
WEAPON = " attack"

CELL_BORDER = re.compile(r"(?<!\\)\|")
# "65%", a full pool such as "11/11", and a score with what follows from it: "16 (+3)", "60 (30/12)".
NUMBER = re.compile(rf"({NUMERAL})(?: ?%?(?: ?\((?:[+-]\d++|\d++/\d++)\))?| ?/ ?\1)")
DESCRIPTION = re.compile(r"[,，;(（\[【]| [—–-] ")
BRACKETS = re.compile(r"^[(（\[【]([^)）\]】]*+)[)）\]】]")
# Columns in which "Colt 45" or "Room 12" is one text.
TEXT_COLUMN = re.compile(
    r"weapon|gear|equipment|items?\b|possession|address|home|room|cabin|seat|note|secret|background|occupation"
    r"|description|^class$|武器|装备|物品|住址|地址|房间|备注|秘密|背景|职业|描述"
)
KEEPERS_COLUMN = re.compile(rf"(?<![a-z]){KEEPER}(?![a-z])")
INDEX_COLUMN = ("#", "no", "序号", "编号")
EMPTY = ("", "-", "–", "—", "——", "/", "n/a")


def read_values(text: str) -> tuple[Values, list[str]]:
    """The skills and weapons in a list such as "Swim 40, Handgun 60 (.38, 1d10)", and the items that are neither."""
    values: Values = {}
    others = []
    for item in filter(None, map(str.strip, SEPARATOR.split(text))):
        if not (pairs := _pairs_in(narrow(item).strip(" .。"))):
            others.append(item)
        for pair in pairs:
            name, number, weapon = pair["name"].strip()[:200], to_value(pair["name"], pair["number"]), pair["weapon"]
            damage = re.sub(r"(?i)^(?:damage|dmg|[伤傷]害)?[:( ]*+|\)$", "", weapon or "")
            if damage and isinstance(number, str):
                values[name + WEAPON] = f"{number} to hit, {damage}"
            else:
                values |= {name: number} | ({name + WEAPON: damage} if damage else {})
    return values, others


def dice_of(names: Iterable[str]) -> str:
    """ "d20" or "d100", for the rules that these statistics belong to, or "" if they do not tell."""
    present = {STATISTIC_NAMES.get(fold(name)) for name in names}
    return "d20" if present & {"WIS", "CHA", "AC"} else "d100" if present & {"SIZ", "POW", "EDU", "SAN"} else ""


def missing_statistics(names: Collection[str]) -> list[str]:
    present = {STATISTIC_NAMES.get(fold(name)) for name in names}
    return [name for name in (D20_NEEDS if dice_of(names) == "d20" else PERCENTILE_NEEDS) if name not in present]


def to_value(name: str, numeral: str) -> SheetValue:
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


def read_characters(texts: list[str], warnings: list[str]) -> list[ReadyCharacter]:
    """Rows that give one name, in several tables, fill one sheet."""
    characters: dict[str, ReadyCharacter] = {}
    for table in (table for text in texts for table in TABLE.finditer(text)):
        (_names, *titles), *rows = upright(_cells_of(table))
        if hidden := [title for title in titles if KEEPERS_COLUMN.search(fold_name(title))]:
            message = _("The column “%(title).100s” is for the Keeper alone, and is on no sheet.")
            warnings.append(message % {"title": hidden[0]})
        for first, *cells in rows:
            name, description = name_and_description(first)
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


def upright(table: Table) -> Table:
    """With a character in each row, and the names first."""
    if len(STATISTIC_NAMES.keys() & (fold_name(row[0]) for row in table[1:])) >= 2:
        return [list(column) for column in zip(*table, strict=True)]
    is_index = fold_name(table[0][0]) in INDEX_COLUMN and len(table[0]) > 1
    return [row[1:] for row in table] if is_index else table


def name_and_description(cell: str) -> tuple[str, str]:
    end = match.start() if (match := DESCRIPTION.search(cell, 1)) else len(cell)
    name, rest = cell[:end].strip()[:200], cell[end:].strip()
    return "" if name.lower() in EMPTY else name, BRACKETS.sub(r"\1", rest).strip(" ,，;—–-")


def _values_of(title: str, cell: str) -> Values:
    if cell.lower() in EMPTY:
        return {}
    title = title[:200] or _("Notes")
    if number := NUMBER.fullmatch(narrow(cell)):
        return {title: to_value(title, number[1])}
    values, others = read_values(cell)
    if not values or (TEXT_COLUMN.search(fold_name(title)) and not any(name.endswith(WEAPON) for name in values)):
        return {title: cell}
    return values | ({title: ", ".join(others)} if others and title not in values else {})
