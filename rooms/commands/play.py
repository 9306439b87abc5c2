"""Reads the arguments of the commands that anyone at the table can use, and words their answers."""

import io
import re
from collections.abc import Sequence
from itertools import chain

from django.core.paginator import Paginator
from django.utils.translation import gettext as _

from cards.library import find_card, read_original
from hooks.base.errors import Refusal
from hooks.base.text import fold
from hooks.models import Skill
from hooks.skills.library import sync_folders
from rooms.actions import Answer, asks, cards, characters, inputs, memory, messages, recaps, rounds, safety, sheets
from rooms.commands.base import QUEUED, SENT, Call, Outcome, done, name_and_count
from rooms.game.commands import is_command
from rooms.game.creatures import creature_names
from rooms.game.dice.wording import sentence_of
from rooms.game.people import person_and_rest, unquoted
from rooms.game.sheets import as_typed, read_entries
from rooms.models import Character
from rooms.store.kept import read_world
from rooms.store.members import require_keeper, require_member

ENTRIES_A_PAGE = 20


def roll(call: Call) -> Answer:
    rolls = messages.roll(call.member, call.arguments, in_secret=call.command.name == "rh")
    return Answer("\n".join(map(sentence_of, rolls)), is_announced=True)


def whisper(call: Call) -> Answer:
    messages.whisper(call.member, *call.seat_and_rest(call.text().lstrip("@＠")))
    return done(SENT)


def secret(call: Call) -> Answer:
    text, companions = call.arguments, []
    while text.startswith(("@", "＠")):
        seat_id, text = call.seat_and_rest(text[1:])
        companions.append(seat_id)
    if not text:
        raise call.misuse()
    if not is_command(text):
        inputs.act_in_secret(call.member, text, companions)
    elif call.rules.command_in(text):
        inputs.run_script_command(call.member, text, in_secret=True, companions=companions)
    else:
        raise Refusal(_("Only an action or a script's command can be secret. For a secret roll, use .rh."))
    return done(QUEUED)


def go_on(call: Call) -> Answer:
    """An ask's buttons send `.go` with an option's name, since no script can replace this command."""
    if not call.arguments or call.arguments.isdecimal():
        rounds.go_on(call.member, call.number())
    elif call.arguments[0].isdecimal():
        asks.answer_ask(call.member, call.arguments)
    else:
        raise call.misuse()
    return done(QUEUED)


def recap(call: Call) -> Outcome:
    return recaps.recap(call.member, for_all=fold(call.arguments) == "all")


def list_limits(call: Call) -> Answer:
    return Answer("\n".join(chain(*safety.read_limits(call.member).values())) or _("This table has no limits yet."))


def read_journal(call: Call) -> Answer:
    words, *number = re.split(r"[#＃](\d{1,4})$", call.arguments)
    entries = memory.read_journal(call.member, words := words.strip())
    page = Paginator(entries, ENTRIES_A_PAGE).get_page(number[0] if number else 1)
    lines = [f"{one['title']}: {one['text']}" for one in page]
    if page.has_next():
        more = " ".join([".journal", *words.split(), f"#{page.next_page_number()}"])
        lines.append(_("For older entries, use %(command)s") % {"command": more})
    return Answer("\n".join(lines) or _("There is no such entry."))


def add_entry(call: Call) -> Answer:
    # The colon of a time such as 10:30 ends no title.
    title, *text = re.split(r"(?<!\d)[:：]|[:：](?!\d\d)", call.arguments, maxsplit=1)
    if not text:
        raise call.misuse()
    return memory.write_entry(call.member, title=title, text=text[0])


def share(call: Call) -> Answer:
    return memory.share(call.member, *call.title_and_seats())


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
        return sheets.write_sheet(member, character, read_entries(text))
    items = sheets.read_sheet(member, character)
    values = ", ".join(f"{item['label']} {as_typed(item['value'])}" for item in items)
    return Answer(f"{character}: {values}" if values else _("The sheet is empty. Fill it as in .st hp=9."))


def list_free(call: Call) -> Answer:
    lines = [" — ".join(filter(None, [one.name, one.description[:200]])) for one in characters.list_free(call.member)]
    return Answer("\n".join(lines) or _("No character is free to claim."))


def claim(call: Call) -> Answer:
    return Answer(_("You now play %(name)s.") % {"name": characters.claim_character(call.member, call.name())})


def export(call: Call) -> Answer:
    if call.arguments:
        raise call.misuse()
    card = characters.export_character(call.member)
    file = {"name": f"{card['data']['name']}.json", "content": card}
    return Answer(_("Here is your character. Import this file in any room."), file=file)


def owner_and_rest(call: Call) -> tuple[Character, str]:
    if call.arguments.startswith(("@", "＠")):
        return person_and_rest(call.arguments[1:].lstrip(), *call.people(seated=False))
    if not call.member.seat or re.search(r"\s[@＠]", call.arguments):
        raise Refusal(_("Say whose inventory you mean, as in .inv add @Ada torch."))
    return call.member.seat.character, call.arguments


def item_and_count(call: Call, owner: Character, text: str) -> tuple[str, int]:
    if not text:
        raise call.misuse()
    world, of = read_world(call.member.room.pk), owner.sheet_id
    return name_and_count(text, lambda name: world.item_called(of, name) in world.inventory.get(of, ()))


def show_inventory(call: Call) -> Answer:
    owner, rest = owner_and_rest(call)
    if rest:
        raise call.misuse()
    items = ", ".join("{item} × {count}".format_map(one) for one in sheets.read_inventory(call.member, owner))
    return Answer(f"{owner}: {items or '—'}")


def change_item(call: Call) -> Answer:
    owner, rest = owner_and_rest(call)
    item, count = item_and_count(call, owner, rest)
    return sheets.change_item(call.member, owner.number, item, count if call.command.verb == "add" else -count)


def give(call: Call) -> Answer:
    if not call.member.seat:
        raise Refusal(_("That needs a seat at the table."))
    receiver, rest = person_and_rest(call.text().lstrip("@＠"), *call.people(seated=True))
    giver = call.member.seat.character
    return sheets.give_item(call.member, giver.number, receiver.number, *item_and_count(call, giver, rest))


def import_card(call: Call) -> Answer:
    member, upload = call.member, call.upload
    name, *as_world = re.split(r"(?:^|\s)(world|世界)$", call.arguments, flags=re.IGNORECASE)
    if as_world:
        require_keeper(member)
        if upload:
            return cards.import_file(member, upload, upload.name)
        if not name:
            raise call.misuse()
        return cards.import_world(member, find_card(member.account, unquoted(name.strip())))
    if upload:
        return characters.import_character(member, upload, upload.name)
    if not member.is_keeper:
        raise Refusal(_("Attach the card's file to the command."))
    card = find_card(member.account, call.name())
    return characters.import_character(member, io.BytesIO(read_original(card)), card.filename)


def list_skills(call: Call) -> Answer:
    """A player is shown the room's skills and the server's, but not a keeper's own library."""
    member = call.member
    require_member(member)
    problems = sync_folders()
    skills = {use.skill.slug: use.skill for use in member.room.enabled_skills.select_related("skill")}
    enabled = set(skills)
    for skill in Skill.objects.nearest_first(member.account).only("slug", "description", "descriptions"):
        skills.setdefault(skill.slug, skill)
    lines = [f"{'✓' if slug in enabled else '·'} {slug} — {skill.local_description}" for slug, skill in skills.items()]
    warnings = list(problems.values()) if member.is_keeper else []
    return Answer("\n".join(lines) or _("There are no skills yet."), warnings)
