"""Finds the command that a line names, and runs it."""

import difflib
import re
from contextlib import nullcontext
from typing import IO

from django.utils import translation
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.actions import Answer, inputs
from rooms.commands.base import QUEUED, Call, Outcome, done
from rooms.commands.catalogue import COMMANDS, commands_for
from rooms.errors import Forbidden
from rooms.game.commands import ScriptFeatures, split_command
from rooms.store.kept import read_room
from rooms.store.members import Member

# These are not counted against a seat, nor their ids kept, since that would tell who sent them.
ANONYMOUS = ("x", "limits")
# Chinese puts no space after it, as in ".inv add火把".
VERB = re.compile(r"[a-zａ-ｚ]+(?:\s+|$|(?=[一-鿿]))", re.IGNORECASE)


def run_command(member: Member, text: str, upload: IO[bytes] | None = None, input_id: str | None = None) -> Outcome:
    """Answers in the room's language. A seat's command with an id that it has sent before does nothing."""
    with translation.override(member.room.language):
        rules = read_room(member.room.pk, lambda kept: kept.rules)
        names = {*(command.name for command in COMMANDS), *rules.commands}
        if not (parts := split_command(text := inputs.read_input(text), names)):
            message = _("That is not a command. .help lists them. To send it as an action, remove its first mark.")
            raise Refusal(message)
        is_scripts = (name := fold(parts[0])) in rules.commands and name != "x"
        is_anonymous = name in ANONYMOUS and not is_scripts
        with nullcontext(member) if is_anonymous else inputs.admitting(member, input_id) as current:
            if not current:
                return Answer("", is_announced=True)
            if is_scripts:
                inputs.run_script_command(current, text)
                return done(QUEUED)
            with translation.override(current.room.language):
                call = read_call(current, rules, name, parts[1], upload)
                return call.command.run(call)


def read_call(member: Member, rules: ScriptFeatures, name: str, rest: str, upload: IO[bytes] | None) -> Call:
    if not (family := [command for command in COMMANDS if command.name == name]):
        names = sorted({command["name"] for command in commands_for(member.is_keeper, rules, member.room.locale)})
        guesses = difflib.get_close_matches(name[:20], names, n=1) or ["help"]
        raise Refusal(_("There is no command .%(name).40s. Try .%(guess)s."), name=name, guess=guesses[0])
    # A bare .skill or .var lists.
    verb = VERB.match(rest or "list")
    named = [command for command in family if verb and command.verb == fold(verb[0])]
    call = Call(member, rules, named or family, rest[verb.end() :] if verb and named else rest, upload)
    if not (member.is_keeper or any(command.for_players for command in call.forms)):
        raise Forbidden(_("Only a keeper can do that."))
    # A form that has no verb stands first in its family.
    if call.command.verb and not named:
        raise call.misuse()
    return call
