"""Finds the command that a line names, and runs it."""

import difflib
from contextlib import nullcontext
from typing import IO

from django.utils import translation
from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.actions import Answer, inputs
from rooms.commands.base import QUEUED, Call, Command, Outcome, done, misuse_of
from rooms.commands.catalogue import COMMANDS, commands_for
from rooms.errors import Forbidden
from rooms.game.commands import ScriptFeatures, split_command
from rooms.store.kept import read_room
from rooms.store.members import Member

# These are not counted against a seat, nor their ids kept, since that would tell who sent them.
ANONYMOUS = ("x", "limits")


def run_command(member: Member, text: str, upload: IO[bytes] | None = None, input_id: str | None = None) -> Outcome:
    """Answers in the room's language. A seat's command with an id that it has sent before does nothing."""
    with translation.override(member.room.language):
        rules = read_room(member.room.pk, lambda kept: kept.rules)
        names = {*(command.name for command in COMMANDS), *rules.commands}
        if not (parts := split_command(text := inputs.read_input(text), names)):
            message = _("That is not a command. .help lists them. To send it as an action, remove its first mark.")
            raise Refusal(gettext(message))
        is_scripts = (name := fold(parts[0])) in rules.commands and name != "x"
        is_anonymous = name in ANONYMOUS and not is_scripts
        with nullcontext(member) if is_anonymous else inputs.admitting(member, input_id) as current:
            if not current:
                return Answer("", is_announced=True)
            if is_scripts:
                inputs.run_script_command(current, text)
                return done(QUEUED)
            command, arguments = find_command(current, rules, name, parts[1])
            with translation.override(current.room.language):
                return command.run(Call(current, rules, command, arguments, upload))


def find_command(member: Member, rules: ScriptFeatures, name: str, rest: str) -> tuple[Command, str]:
    if not (family := [command for command in COMMANDS if command.name == name]):
        names = sorted({command["name"] for command in commands_for(member.is_keeper, rules, member.room.locale)})
        guesses = difflib.get_close_matches(name[:20], names, n=1) or ["help"]
        raise Refusal(gettext("There is no command .%(name).40s. Try .%(guess)s."), name=name, guess=guesses[0])
    verb, arguments = [*rest.split(maxsplit=1), "", ""][:2]
    # A bare .skill or .var lists.
    forms = {command.verb: command for command in family}
    command = forms.get(fold(verb) or "list") or forms.get("")
    if not (member.is_keeper or any(item.for_players for item in ([command] if command else family))):
        raise Forbidden(gettext("Only a keeper can do that."))
    if not command:
        raise misuse_of(*family)
    return command, arguments if command.verb else rest
