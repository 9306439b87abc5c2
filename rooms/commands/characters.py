"""Commands for characters and creatures, with their sheets and inventories."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from hooks.base.errors import Refusal
from hooks.base.text import narrow
from rooms.actions import Answer, characters, sheets
from rooms.commands.base import Call, CommandGroup
from rooms.game.creatures import creature_names
from rooms.game.people import QUOTES, person_and_rest, unquoted
from rooms.game.sheets import read_entries
from rooms.game.world import World
from rooms.models import Character
from rooms.store.kept import read_world

COUNT = re.compile(r"(?<![a-z])[x×ｘ]([1-9１-９]\d{0,3})(?:\s|$)", re.IGNORECASE)
# A creature's name has at most this many words before its numbers.
MAX_WORDS = 10
# "3 torches", "3个火把", or "torch x3".
COUNTED = re.compile(r"(?P<count>\d{1,12})(?:\s*[个個枚把支根件张瓶块]|[x×]?\s|(?=[^ -~]))\s*(?P<item>.+)", re.DOTALL)
COUNTED_AFTER = re.compile(r"(?P<item>.+?)(?<![a-z])[x×*] ?(?P<count>\d{1,12})", re.DOTALL)

group = CommandGroup()


@group.for_anyone(
    gettext_noop(".st [name=value …]"), gettext_noop("Show your sheet, or change it. .st del <name> clears a value.")
)
def use_sheet(call: Call) -> Answer:
    member, text = call.member, call.arguments
    if text.startswith(("@", "＠")):
        people, others = call.people(seated=False)
        foes = creature_names(read_world(member.room.pk)) if member.is_keeper else {}
        everyone: dict[Character | str, Sequence[str]] = dict([*people.items(), *foes.items()])
        character, text = person_and_rest(text[1:].lstrip(), everyone, others)
    elif member.seat:
        character = member.seat.character
    else:
        raise Refusal(_("Say whose sheet you mean, as in .st @Ada hp=9."))
    text = "" if text.casefold() == "show" else text
    if isinstance(character, str):
        return sheets.change_creature(member, everyone[character][0], text)
    if text:
        return Answer(f"{character}: {sheets.write_sheet(member, character, read_entries(text))}")
    items = sheets.read_sheet(member, character)
    values = ", ".join(f"{item['label']} {json.dumps(item['value'], ensure_ascii=False)}" for item in items)
    return Answer(f"{character}: {values}" if values else _("The sheet is empty. Fill it as in .st hp=9."))


@group.for_anyone(".pc list", gettext_noop("List the characters that are free."))
def list_free(call: Call) -> Answer:
    lines = [" — ".join(filter(None, [one.name, one.description[:200]])) for one in characters.list_free(call.member)]
    return Answer("\n".join(lines) or _("No character is free to claim."))


@group.for_anyone(gettext_noop(".pc claim <name>"), gettext_noop("Play a free character."))
def claim(call: Call) -> Answer:
    return Answer(_("You now play %(name)s.") % {"name": characters.claim_character(call.member, call.name())})


@group.for_anyone(".pc drop", gettext_noop("Stop playing an imported or claimed character."))
def drop(call: Call) -> Answer:
    call.require_no_arguments()
    return characters.drop_character(call.member)


@group.for_anyone(".pc export", gettext_noop("Save your character as a file."))
def export(call: Call) -> Answer:
    call.require_no_arguments()
    card = characters.export_character(call.member)
    file = {"name": f"{card['data']['name']}.json", "content": card}
    return Answer(_("Here is your character. Import this file in any room."), file=file)


@group.for_keepers(".npc list", gettext_noop("List the creatures, with their numbers."))
def list_creatures(call: Call) -> Answer:
    return Answer(sheets.describe_creatures(read_world(call.member.room.pk)) or _("There are no creatures."))


@group.for_keepers(
    gettext_noop(".npc add <name> [x3] [hp=11 …]"),
    gettext_noop("Add creatures. Without numbers, they take the module's."),
)
def add_creatures(call: Call) -> Answer:
    text = call.name()
    if count := COUNT.search(text, 1):
        name, stats = unquoted(text[: count.start()].strip()), text[count.end() :]
        return sheets.add_creatures(call.member, name, int(count[1]), stats)
    name, stats = call.name_and_rest() if text[0] in QUOTES else name_and_stats(text, read_world(call.member.room.pk))
    return sheets.add_creatures(call.member, name, stats=stats)


def name_and_stats(text: str, world: World) -> tuple[str, str]:
    """The numbers begin with a name that sheets have, or else with one word. "Deep One hp 9" is a Deep One."""
    gaps = list(re.finditer(r"\s+", text))[:MAX_WORDS]
    for gap in gaps:
        with suppress(Refusal):
            first = read_entries(text[gap.end() :])[0].name
            if " " not in first or world.declared((first,), ""):
                return text[: gap.start()], text[gap.end() :]
    # What looks like numbers and cannot be read is refused as such, and not taken for a name.
    has_numbers = gaps and re.search(r"[=＝]|\d\s", text)
    return (text[: gaps[0].start()], text[gaps[0].end() :]) if has_numbers else (text, "")


@group.for_keepers(gettext_noop(".npc remove <name>"), gettext_noop("Remove a creature."))
def remove_creature(call: Call) -> Answer:
    return sheets.remove_creature(call.member, call.name())


def owner_and_rest(call: Call) -> tuple[Character, str]:
    if call.arguments.startswith(("@", "＠")):
        return call.character_and_rest(call.arguments[1:].lstrip())
    if not call.member.seat:
        raise Refusal(_("Say whose inventory you mean, as in .inv add @Ada torch."))
    return call.member.seat.character, call.arguments


def item_and_count(call: Call, text: str) -> tuple[str, int]:
    if not text:
        raise call.misuse()
    match = COUNTED.fullmatch(text) or COUNTED_AFTER.fullmatch(narrow(text))
    return (unquoted(match["item"].strip()), int(match["count"])) if match else (unquoted(text), 1)


@group.for_anyone(".inv", gettext_noop("Show your inventory."))
def show_inventory(call: Call) -> Answer:
    owner, rest = owner_and_rest(call)
    if rest:
        raise call.misuse()
    items = ", ".join("{item} × {count}".format_map(one) for one in sheets.read_inventory(call.member, owner))
    return Answer(f"{owner}: {items or '—'}")


@group.for_anyone(gettext_noop(".inv add [n] <item>"), gettext_noop("Add to your inventory."))
@group.for_anyone(gettext_noop(".inv drop [n] <item>"), gettext_noop("Take out of your inventory."))
def change_item(call: Call) -> Answer:
    owner, rest = owner_and_rest(call)
    item, count = item_and_count(call, rest)
    return sheets.change_item(call.member, owner.number, item, count if call.command.verb == "add" else -count)


@group.for_anyone(gettext_noop(".give <name> [n] <item>"), gettext_noop("Hand an item over."))
def give(call: Call) -> Answer:
    if not call.member.seat:
        raise Refusal(_("That needs a seat at the table."))
    receiver, rest = call.character_and_rest(call.name().lstrip("@＠"), seated=True)
    giver = call.member.seat.character
    return sheets.give_item(call.member, giver.number, receiver.number, *item_and_count(call, rest))
