"""Dot commands. The chat and REST both run them from here."""

import difflib
from contextlib import nullcontext

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from hooks.base.errors import Refusal
from hooks.base.text import fold, text_in
from rooms.actions import Answer, LaterAnswer, inputs
from rooms.commands import characters, content, keeping, play, variables
from rooms.commands.base import Call, Command, CommandGroup, Upload, queued
from rooms.errors import Forbidden
from rooms.game.commands import ScriptFeatures, split_command
from rooms.store.kept import read_room
from rooms.store.members import Member

# These are not counted against a seat, nor their ids kept, since that would tell who sent them.
ANONYMOUS = ("x", "limits")

group = CommandGroup()


@group.for_anyone(".help", gettext_noop("List the commands."))
def show_help(call: Call) -> Answer:
    offered = commands_for(call.member.is_keeper, call.rules, call.member.room.locale)
    return Answer("\n".join(f"{command['usage']} — {command['help']}" for command in offered))


COMMANDS = [*group, *play.group, *characters.group, *keeping.group, *content.group, *variables.group]


def commands_for(is_keeper: bool, rules: ScriptFeatures, locale: str) -> list[dict[str, str]]:
    """As `.help` and the page's suggestions list them."""
    built_in = [
        {"name": command.name, "usage": _(command.usage), "help": _(command.help)}
        for command in COMMANDS
        if (is_keeper or command.for_players) and command.name not in rules.commands
    ]
    declared = [command.declaration for command in rules.commands.values()]
    return built_in + [
        {"name": one.name, "usage": text_in(one.usage, locale) or f".{one.name}", "help": text_in(one.help, locale)}
        for one in declared
        if is_keeper or not one.keepers
    ]


def run_command(
    member: Member, text: str, upload: Upload | None = None, input_id: str | None = None
) -> Answer | LaterAnswer:
    """Answers in the room's language. A seat's command with an id that it has sent before does nothing."""
    with translation.override(member.room.language):
        rules = read_room(member.room.pk, lambda kept: kept.rules)
        names = {*(command.name for command in COMMANDS), *rules.commands}
        if not (parts := split_command(text := inputs.read_input(text), names)):
            raise Refusal(_("That is not a command. .help lists them. To send it as an action, remove its first mark."))
        is_scripts = (name := fold(parts[0])) in rules.commands and name != "x"
        is_anonymous = name in ANONYMOUS and not is_scripts
        with nullcontext(member) if is_anonymous else inputs.admitting(member, input_id) as current:
            if not current:
                return Answer("", is_announced=True)
            if is_scripts:
                inputs.run_script_command(current, text)
                return queued()
            command, arguments = find_command(current, rules, name, parts[1])
            with translation.override(current.room.language):
                return command.run(Call(current, rules, command, arguments, upload))


def find_command(member: Member, rules: ScriptFeatures, name: str, rest: str) -> tuple[Command, str]:
    if not (family := [command for command in COMMANDS if command.name == name]):
        names = sorted({command["name"] for command in commands_for(member.is_keeper, rules, member.room.locale)})
        guesses = difflib.get_close_matches(name[:20], names, n=1) or ["help"]
        raise Refusal(_("There is no command .%(name).40s. Try .%(guess)s."), name=name, guess=guesses[0])
    verb, arguments = [*rest.split(maxsplit=1), "", ""][:2]
    # A bare .skill or .var lists.
    forms = {command.verb: command for command in family}
    command = forms.get(fold(verb) or "list") or forms.get("")
    if not (member.is_keeper or any(item.for_players for item in ([command] if command else family))):
        raise Forbidden(_("Only a keeper can do that."))
    if not command:
        raise Refusal(_("Write it like this: %(usage)s"), usage=" | ".join(_(item.usage) for item in family))
    return command, arguments if command.verb else rest
