"""Entries for a sheet: reading them as they follow `.st`, and writing them.

They are typed as "hp=9", "hp-3", "Spot Hidden 65", "力量50敏捷60" as dice bots export it, or "del hp".
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.values.numbers import is_number, rounded, to_number
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.paths import Op, Write
from hooks.base.text import clean_text, narrow
from rooms.errors import Forbidden
from rooms.game.dice.throws import throw_dice
from rooms.game.world import World

MAX_NAME = 200
# Not the start of dice, a fraction, a power or a longer number, any of which would be misread.
NUMBER = r"\d++(?>\.\d++)?+(?![dDxX]\d|[eE][-+]?\d|[./_]\d)"
DICE = r"\d*+[dD]\d++(?:[-+]\d++(?![dD]))?"
# As in "Rifle 55 (27/11) (.30-06, 2d6+4)".
REMARK = r"(?>\s*\([^()]*\d[^()]*\))*+"
WEAPON = re.compile(r"\(([^()]*\d[dD]\d[^()]*)\)\W*$")
# Dice bots' players put their character's name first, as in "林晚-力量50".
OWNER = re.compile(r"^[^\d=:-]+-+(?=[一-鿿])")
ENTRY = re.compile(
    rf"""
    (?: "(?P<quoted>[^"]+)"
      | (?P<name>(?> [^\d=:+\-,;|、"] | [-+](?![\s=]*[dD]?\d) | :(?=[^\W\d]++\s*[-+=:]?{NUMBER}) )++) ) \s*
    (?: (?P<sign>[-+]) =? \s* (?: (?P<delta>{NUMBER}) | (?P<dice>{DICE}) ) {REMARK}
      | (?:[=:]\s*(?P<minus>[-+]?))? (?P<number>{NUMBER}) %? {REMARK}
      | [=:] \s* (?: (?P<quoted_text>"(?:[^"\\]|\\.)*") | (?P<text>[^,;|=]+?) (?=\s*(?:[,;|]|$)|\s+[^\s=,;|]+\s*=) )
    ) (?:[\s,;|、。]|\.(?!\d))*
    """,
    re.VERBOSE,
)
# A sign that would otherwise be read as the end of a name, so that "hp*2" or "hp/2" would set hp to 2.
STRAY_SIGN = re.compile(r'[^"\d=:]*?(?:[-+][\s=]*[-+]|[/×]=?|[a-zA-Z] ?\*)\s*\d')
DELETION = re.compile(r'(?:(?:del|delete|rm) |删除 ?)(?P<names>(?:"[^"]+"|[^\d=:"])+)', re.IGNORECASE)
QUOTED = re.compile(r'("(?:[^"\\]|\\.)*")')


class Entry(NamedTuple):
    name: str
    op: Op
    value: JsonValue


def read_entries(text: str) -> list[Entry]:
    # Chinese keyboards type full-width digits, signs and quotes.
    parts = (part if part.startswith('"') else re.sub("[“”]", '"', narrow(part)) for part in QUOTED.split(text))
    text = " ".join("".join(parts).split())
    if deletion := DELETION.fullmatch(text):
        names = (name.strip('" ') for name in re.findall(r'"[^"]+"|[^",;|、]+', deletion["names"]))
        return [Entry(name, "delete", None) for name in names if name]
    entries, position, text = [], 0, OWNER.sub("", text)
    while position < len(text):
        match = ENTRY.match(text, position)
        name = match and (match["quoted"] or match["name"]).strip()
        if not match or not name or len(name) > MAX_NAME or STRAY_SIGN.match(match[0]):
            refusal = _('“%(text).40s” cannot be read. Write hp=9, hp-3, Spot Hidden 65, or job="private eye".')
            raise Refusal(refusal, text=text[position:])
        entries += entries_of(name, match)
        position = match.end()
    return entries


def entries_of(name: str, match: re.Match[str]) -> list[Entry]:
    # Dice in brackets after a number are a weapon, and a sign before that number is then part of it.
    if (match["number"] or match["delta"]) and (weapon := WEAPON.search(match[0])):
        value = match["sign"] + match["delta"] if match["delta"] else to_number(match["number"])
        return [Entry(name, "set", value), Entry(f"{name} attack", "set", weapon[1])]
    if match["dice"]:
        return [Entry(name, "add", throw_dice(f"{match['sign']}({match['dice']})").total)]
    if match["delta"]:
        return [Entry(name, "add", to_number(match["sign"] + match["delta"]))]
    # In a dice bot's sheet a star marks a skill as trained, whatever its number.
    if match["number"] == "0" and name.endswith("*"):
        return [Entry(name, "set", 1)]
    if match["number"]:
        return [Entry(name, "set", to_number((match["minus"] or "") + match["number"]))]
    return [Entry(name, "set", match["text"] or unquoted(match["quoted_text"]))]


def unquoted(text: str) -> str:
    try:
        return clean_text(json.loads(text))
    except ValueError:
        return text[1:-1]


def as_typed(value: object) -> str:
    """As a command would read it back."""
    return json.dumps(value, ensure_ascii=False)


def write_entries(world: World, of: str, entries: Sequence[Entry], *, by_keeper: bool) -> None:
    """Maximums go first, so that "hp=12 hp_max=12" is not held at the old one."""
    maximums = {declared.maximum_from for declared in world.declarations.values()}
    for entry in sorted(entries, key=lambda entry: world.sheet_key(entry.name, of) in maximums, reverse=True):
        write_entry(world, of, entry, by_keeper)
    names = {world.sheet_key(entry.name, of) for entry in entries if entry.op == "set"}
    for declared in world.declarations.values():
        if declared.follows in names and declared.id not in names:
            # It rises to the value that it follows, and takes even a lower one if it has none of its own.
            own, followed = world.value_of(declared, of), world.read((declared.follows,), of)
            is_blank = declared.id not in world.sheet(of)["values"] and own == declared.initial
            if is_number(followed) and followed > (0 if is_blank else own):
                world.set_value(declared, followed, of)


def write_entry(world: World, of: str, entry: Entry, by_keeper: bool) -> None:
    declared = world.declared((name := world.sheet_key(entry.name, of),), of)
    if declared and not by_keeper and (declared.writers == "hooks" or declared.visibility == "keeper"):
        raise Forbidden(_("Only the rules or a keeper can change %(name)s."), name=entry.name)
    if declared and declared.signed and (entry.op == "add" or str(entry.value).startswith(("+", "-"))):
        # "Perception +2" is a bonus, which is kept as a free value under another name.
        entry = Entry(name := declared.signed, "set", to_number(entry.value))
        declared = None
    elif declared and declared.signed:
        world.unset(declared.signed, of)
    world.note_set("sheets", of, "values" if declared else "tree", name)
    if entry.op == "add" and not world.has((name,), of):
        raise Refusal(_("The sheet has no “%(name)s” to add to. Set it first, as in %(name)s=10."), name=name)
    if entry.op != "delete":
        world.write(Write(entry.op, (name,), clean_value(entry.value), of=of))
    elif world.has((name,), of):
        world.unset(name, of)
    else:
        raise Refusal(_("The sheet has no “%(name)s”."), name=name)


def remarks_on(before: World, after: World, of: str, entries: Sequence[Entry]) -> Iterator[str]:
    """Where a rule system has declared the sheet, a new name is often a slip."""
    yield from held_values(before, after, of, entries)
    new = [name for name in after.sheet(of)["tree"] if name not in before.sheet(of)["tree"]]
    if new and after.declarations.sheet_defaults:
        yield _("New on this sheet: %(names)s. If one is a slip, use .st del.") % {"names": ", ".join(new)}


def held_values(before: World, after: World, of: str, entries: Sequence[Entry]) -> Iterator[str]:
    """Says which numbers were held within their bounds, or rounded."""
    asked: dict[str, Entry] = {}
    for entry in entries:
        key = after.sheet_key(entry.name, of)
        start = asked[key].value if key in asked else before.read((key,), of)
        is_sum = entry.op == "add" and is_number(start) and is_number(entry.value)
        asked[key] = entry._replace(value=rounded(to_number(start) + to_number(entry.value))) if is_sum else entry
    for key, (name, _op, value) in asked.items():
        if is_number(value) and is_number(held := after.read((key,), of)) and held != value:
            yield _("%(name)s cannot be %(asked)s, so it is %(held)s.") % {"name": name, "asked": value, "held": held}


def fill_sheet(world: World, of: str, entries: Sequence[Entry], *, by_keeper: bool = True) -> list[str]:
    """A value that does not fit is left out, and the rest of the sheet stays. Gives the problems."""
    before, problems, fitting = world.copy(), [], []
    for entry in entries:
        try:
            write_entries(world.copy(), of, [entry], by_keeper=by_keeper)
        except Refusal as refusal:
            problems.append(f"{entry.name}: {refusal}")
        else:
            fitting.append(entry)
    write_entries(world, of, fitting, by_keeper=by_keeper)
    return [*problems, *held_values(before, world, of, fitting)]
