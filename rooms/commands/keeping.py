"""Reads the arguments of a human keeper's commands, and words their answers."""

import re
import shlex
from contextlib import suppress
from typing import Any, cast

from django.conf import settings
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from cards.values.declarations import parse_declaration
from hooks.base.errors import Refusal
from hooks.base.paths import Op
from hooks.base.text import fold
from hooks.skills.library import find_skill
from rooms.actions import Answer, messages, modules, openings, rounds, scripts, sheets, variables, watching
from rooms.commands.base import Call, name_and_count
from rooms.game.clock import time_and_rest
from rooms.game.people import QUOTES, unquoted
from rooms.game.sheets import as_typed, read_entries
from rooms.game.world import World
from rooms.models import Room
from rooms.store.kept import read_world
from rooms.store.members import require_keeper

QUOTED = "|".join(f"{opening}[^{closing}]+{closing}" for opening, closing in QUOTES.items())
NAME_AND_VALUE = re.compile(rf"({QUOTED}|\S+)\s+(.+)", re.DOTALL)
# A creature's name that plainly ends: with a count such as x3, or with its quotes.
WHOLE_NAME = re.compile(rf"(?:{QUOTED}|[^\d=＝]+?)\s*(?<![a-z])[x×ｘ] ?\d+(?!\S)|{QUOTED}", re.IGNORECASE)
NUMBERED_NAME = re.compile(r"[^\d+-]+\d+")
# A creature's name has at most this many words before its numbers.
MAX_WORDS = 10
FIELDS = {"min", "max", "minimum", "maximum", "default", "options", "label", "visibility", "per", "aliases", "writers"}


def show(call: Call) -> Answer:
    if not (call.arguments or call.upload):
        titles = [playable.handout.title for playable in messages.list_handouts(call.member)]
        return Answer("\n".join(titles) or _("This room has no handouts."))
    title, to = call.title_and_seats()
    if call.upload:
        return messages.show_picture(call.member, call.upload, title, to)
    return messages.show_handout(call.member, title, to)


def pace(call: Call) -> Answer:
    if not (match := re.fullmatch(r"([^\s\d]*)\s*(?:(\d*\.?\d+)\s*(?:h|hours?|小时)?)?", fold(call.arguments))):
        raise call.misuse()
    if call.arguments:
        rounds.set_pace(call.member, match[1], float(match[2]) if match[2] else None)
    now = watching.read_round(call.member)
    wait = _("Hours to wait: %(hours)g.") % now if "hours" in now else ""
    return Answer(f"{Room.Pace(now['pace']).label} {wait}".strip())


def choose(call: Call) -> Answer:
    """For the room's option of the command's name. Without an argument, it only says how that is set."""
    option = call.command.name
    choices = Room.Dice if option == "dice" else Room.Referee
    if (choice := fold(call.arguments)) in choices.values:
        rounds.set_options(call.member, **{option: choice})
    elif choice:
        raise call.misuse()
    return Answer(str(choices(choice or getattr(call.member.room, option)).label))


def reveal(call: Call) -> Answer:
    if call.arguments:
        return modules.reveal(call.member, call.name())
    return Answer("\n".join(modules.sealed_lore(call.member).titles) or _("Nothing is sealed."))


def list_creatures(call: Call) -> Answer:
    room = call.member.room
    return Answer(sheets.describe_creatures(read_world(room.pk), room.locale) or _("There are no creatures."))


def add_creatures(call: Call) -> Answer:
    counted, stats = name_and_stats(call.text(), read_world(call.member.room.pk))
    # A count that is misspelt or out of place would be read as a value called x.
    if any(fold(entry.name) in ("x", "×") for entry in read_entries(stats)):
        raise call.misuse()
    return sheets.add_creatures(call.member, *name_and_count(counted, NUMBERED_NAME.fullmatch), stats)


def name_and_stats(text: str, world: World) -> tuple[str, str]:
    """The numbers begin with a name that sheets have, or else with one word. "Deep One hp 9" is a Deep One."""
    if name := WHOLE_NAME.match(text):
        return name[0], text[name.end() :]
    gaps = list(re.finditer(r"\s+", text))[:MAX_WORDS]
    for gap in gaps:
        with suppress(Refusal, IndexError):
            first = read_entries(text[gap.end() :])[0].name
            if " " not in first or world.declared((first,), ""):
                return text[: gap.start()], text[gap.end() :]
    # What looks like numbers and cannot be read is refused as such, and not taken for a name.
    has_numbers = gaps and re.search(r"[=＝]|\s\D*\d+\s", text)
    return (text[: gaps[0].start()], text[gaps[0].end() :]) if has_numbers else (text, "")


def list_cards(call: Call) -> Answer:
    require_keeper(call.member)
    cards = call.member.room.imported_cards.only("name")
    names = [one.name if one.is_in_play else _("%(name)s (not in play)") % {"name": one.name} for one in cards]
    return Answer("\n".join(names) or _("This room has no cards."))


def pick_opening(call: Call) -> Answer:
    if (chosen := call.number()) is not None:
        return openings.choose_opening(call.member, chosen)
    lines = [
        f"{number}. {'✓ ' if choice.is_current else ''}{Truncator(' '.join(choice.text[:400].split())).chars(80)}"
        for number, choice in enumerate(openings.list_openings(call.member), 1)
    ]
    return Answer("\n".join(lines) or _("This room's cards have no openings."))


def enable_skill(call: Call) -> Answer:
    return scripts.enable_skill(call.member, find_skill(call.member.account, call.name()))


def list_hooks(call: Call) -> Answer:
    lines = [f"{item.hook.name}: {item.state.label}. {item.why}".strip() for item in scripts.list_scripts(call.member)]
    warnings = [] if settings.ENABLE_JAVASCRIPT else [scripts.switched_off()]
    return Answer("\n".join(lines) or _("This room has no scripts."), warnings)


def list_variables(call: Call) -> Answer:
    items, is_cut = variables.list_variables(call.member, unquoted(call.arguments))
    hidden = f" ({_('hidden')})"
    lines = [f"{item['id']} = {as_typed(item['value'])}{hidden if item.get('hidden') else ''}" for item in items]
    nothing = _("There is nothing at %(path)s.") % {"path": call.arguments}
    warnings = [_("There are more values than fit here. Name a branch, as in .var list npcs.")] if is_cut else []
    return Answer("\n".join(lines) or (nothing if call.arguments else _("This room has no variables.")), warnings)


def define(call: Call) -> Answer:
    try:
        name, kind, *options = shlex.split(re.sub("[“”]", '"', call.arguments).replace("\u3000", " "))
    except ValueError:
        raise call.misuse() from None
    fields: dict[str, Any] = {"id": name, "kind": kind}
    for option in options:
        key, mark, value = option.replace("＝", "=").partition("=")
        if not mark or key.lower() not in FIELDS:
            raise call.misuse()
        fields[key.lower()] = re.split("[,，、|]", value) if key.lower() in ("options", "aliases") else value
    return variables.define_variable(call.member, parse_declaration(fields))


def write(call: Call) -> Answer:
    if not (match := NAME_AND_VALUE.fullmatch(call.arguments)):
        raise call.misuse()
    name, value = unquoted(match[1]), match[2]
    return variables.write_variable(call.member, cast(Op, call.command.verb), name, value, is_typed=True)


def delete(call: Call) -> Answer:
    name = call.name()
    declared, _path = variables.find(variables.read_world(call.member), name, "any")
    if declared:
        return variables.delete_variable(call.member, declared.id)
    return variables.write_variable(call.member, "delete", name)


def expose(call: Call) -> Answer:
    name, *option = re.split(r"\s+--(keep|all)$", call.name())
    return variables.expose(call.member, unquoted(name), call.command.verb == "expose", keep_hidden="all" not in option)


def set_alarm(call: Call) -> Answer:
    if call.arguments:
        return variables.set_alarm(call.member, *time_and_rest(call.arguments))
    lines = ["{due} — {note}".format_map(one) for one in variables.read_world(call.member).alarm_list]
    return Answer("\n".join(lines) or _("There are no deadlines."))
