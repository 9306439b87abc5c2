"""Commands that anyone at the table can use: dice, talk, rounds, recaps, safety and the journal."""

import re
from itertools import chain

from django.core.paginator import Paginator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.actions import Answer, LaterAnswer, inputs, memory, messages, safety
from rooms.commands.base import Call, CommandGroup, queued, sent
from rooms.game.commands import is_command
from rooms.game.dice.wording import sentence_of

ENTRIES_A_PAGE = 20

group = CommandGroup()


@group.for_anyone(gettext_noop(".r <dice> [reason]"), gettext_noop("Roll dice in the open."))
@group.for_anyone(gettext_noop(".rh <dice> [reason]"), gettext_noop("Roll so that only you and the keepers see it."))
def roll(call: Call) -> Answer:
    rolls = messages.roll(call.member, call.arguments, in_secret=call.command.name == "rh")
    return Answer("\n".join(map(sentence_of, rolls)), is_announced=True)


@group.for_anyone(gettext_noop(".ooc <text>"), gettext_noop("Talk to the table, outside the story."))
def talk(call: Call) -> Answer:
    messages.talk(call.member, call.arguments)
    return sent()


@group.for_anyone(gettext_noop(".w <name> <text>"), gettext_noop("Whisper to someone at the table."))
def whisper(call: Call) -> Answer:
    if not call.arguments:
        raise call.misuse()
    messages.whisper(call.member, *call.seat_and_rest(call.arguments.removeprefix("@")))
    return sent()


@group.for_anyone(
    gettext_noop(".secret [@name] <action>"), gettext_noop("Act so that only you, those named and the keepers see it.")
)
def act_in_secret(call: Call) -> Answer:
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
    return queued()


@group.for_anyone(".pass", gettext_noop("Do nothing in this round."))
def pass_round(call: Call) -> Answer:
    inputs.pass_round(call.member, call.number())
    return Answer(_("You pass in this round."), is_announced=True)


@group.for_anyone(".go", gettext_noop("Go on without waiting for the others to act or roll."))
def go_on(call: Call) -> Answer:
    """An ask's buttons send `.go` with an option's name, since no script can replace this command."""
    if not call.arguments or call.arguments.isdecimal():
        inputs.go_on(call.member, call.number())
    elif call.arguments[0].isdecimal():
        inputs.answer_ask(call.member, call.arguments)
    else:
        raise call.misuse()
    return queued()


@group.for_anyone(
    ".recap [all]", gettext_noop("Hear the story so far. With “all”, a keeper gives it to the whole table.")
)
def give_recap(call: Call) -> Answer | LaterAnswer:
    return memory.recap(call.member, for_all=fold(call.arguments) == "all")


@group.for_anyone(
    gettext_noop(".x [topic]"), gettext_noop("Stop the Keeper, or cover its latest reply. Nobody is told who did.")
)
def use_x_card(call: Call) -> Answer:
    return safety.use_x_card(call.member, call.arguments)


@group.for_anyone(".limits list", gettext_noop("List what the story keeps away from."))
def list_limits(call: Call) -> Answer:
    return Answer("\n".join(chain(*safety.read_limits(call.member).values())) or _("This table has no limits yet."))


@group.for_anyone(gettext_noop(".limits add <topic>"), gettext_noop("Add a limit, unnamed."))
def add_limit(call: Call) -> Answer:
    return safety.add_limit(call.member, call.name())


@group.for_keepers(gettext_noop(".limits remove <topic>"), gettext_noop("Remove a limit."))
def remove_limit(call: Call) -> Answer:
    return safety.remove_limit(call.member, call.name())


@group.for_anyone(gettext_noop(".journal [words]"), gettext_noop("Read or search the journal."))
def read_journal(call: Call) -> Answer:
    if call.member.is_keeper and (word := fold(call.arguments)) in ("on", "off"):
        inputs.set_options(call.member, journal_with_cards=word == "on")
        return Answer(_("The settings are saved."))
    words, *number = re.split(r"[#＃](\d{1,4})$", call.arguments)
    entries = memory.read_journal(call.member, words := words.strip())
    page = Paginator(entries, ENTRIES_A_PAGE).get_page(number[0] if number else 1)
    lines = [f"{one['title']}: {one['text']}" for one in page]
    if page.has_next():
        more = " ".join([".journal", *words.split(), f"#{page.next_page_number()}"])
        lines.append(_("For older entries, use %(command)s") % {"command": more})
    return Answer("\n".join(lines) or _("There is no such entry."))


@group.for_anyone(
    gettext_noop(".journal add <title>: <text>"),
    gettext_noop("Write in the journal. A player's note is private until it is shared."),
)
def add_entry(call: Call) -> Answer:
    title, *text = re.split("[:：]", call.arguments, maxsplit=1)
    if not text:
        raise call.misuse()
    return Answer(_("“%(title)s” is in the journal.") % memory.write_entry(call.member, title=title, text=text[0]))


@group.for_anyone(gettext_noop(".share <title> [@name]"), gettext_noop("Share a private entry or handout."))
def share(call: Call) -> Answer:
    title, seats = call.title_and_seats()
    return memory.share(call.member, title, [seat.number for seat in seats])
