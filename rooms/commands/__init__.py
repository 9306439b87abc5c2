"""Dot commands. The chat and REST both run them from here."""

import difflib
import re
import unicodedata

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from hooks.errors import Refusal
from rooms.actions.answers import Answer
from rooms.actions.inputs import admit_input, read_input
from rooms.changes import changing
from rooms.commands import content, play, variables
from rooms.commands.base import Call, Command, Upload
from rooms.errors import Forbidden, TooFast, TooLong
from rooms.members import Member
from rooms.models import Seat

# Its letters may be full-width, and dice may follow .r with no space between.
COMMAND = re.compile(r"\s*[.。/．／]([rRｒＲ](?=[dDｄＤ]?\d)|[a-zA-Zａ-ｚＡ-Ｚ]+(?=\s|$))\s*(.*)", re.DOTALL)


def show_help(call: Call) -> Answer:
    return Answer("\n".join(f"{command.usage} — {command.help}" for command in commands_for(call.member.is_keeper)))


COMMANDS = [
    Command("help", ".help", gettext_lazy("List the commands."), show_help, for_players=True),
    *play.COMMANDS,
    *content.COMMANDS,
    *variables.COMMANDS,
]
NAMES = sorted({command.name for command in COMMANDS})


def commands_for(is_keeper: bool) -> list[Command]:
    return [command for command in COMMANDS if is_keeper or command.for_players]


def folded(word: str) -> str:
    return unicodedata.normalize("NFKC", word).lower()


def is_command(text: str) -> bool:
    """A misspelt command counts, because it may hold a secret. ".I wait" and "...and then" are play."""
    match = COMMAND.match(text)
    return bool(match and (match[1].islower() or difflib.get_close_matches(folded(match[1][:20]), NAMES, cutoff=0.75)))


def run_command(member: Member, text: str, upload: Upload | None = None, input_id: str | None = None) -> Answer:
    """Answers in the room's language. A seat's command with an id that it has sent before does nothing."""
    with translation.override(member.room.language):
        if not (match := COMMAND.match(read_input(text))):
            raise Refusal(_("That is not a command. .help lists them."))
        if member.seat:
            with changing(member.room.pk):
                if not (seat := admit_input(member.seat, input_id)):
                    return Answer("", is_announced=True)
            member = Member.of_seat(seat)
        command, arguments = find_command(member, folded(match[1]), match[2])
        return command.run(Call(member, command, arguments, upload))


def find_command(member: Member, name: str, rest: str) -> tuple[Command, str]:
    if name not in NAMES:
        guesses = difflib.get_close_matches(name[:20], NAMES, n=1) or ["help"]
        raise Refusal(_("There is no command .%(name).40s. Try .%(guess)s.") % {"name": name, "guess": guesses[0]})
    family = [command for command in COMMANDS if command.name == name]
    verb, arguments = [*rest.split(maxsplit=1), "", ""][:2]
    # A bare .skill or .var lists.
    command = next((command for command in family if command.verb in ("", folded(verb) or "list")), None)
    if not (member.is_keeper or any(item.for_players for item in ([command] if command else family))):
        raise Forbidden(_("Only a keeper can do that."))
    if not command:
        raise Refusal(_("Write it like this: %(usage)s") % {"usage": " | ".join(str(item.usage) for item in family)})
    return command, arguments if command.verb else rest


def run_typed_command(seat: Seat, text: str, input_id: str | None) -> list[tuple[str, str]]:
    """Gives the levels and texts that answer a command in the chat."""
    try:
        answer = run_command(Member.of_seat(seat), text, input_id=input_id)
    except (Forbidden, TooFast, TooLong):
        raise
    except Refusal as refusal:
        return [("warn", str(refusal))]
    if answer.is_announced:
        return []
    return [("info", answer.message), *([("warn", "\n".join(answer.warnings))] if answer.warnings else [])]
