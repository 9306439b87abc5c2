"""A human keeper's commands for the story and its turns."""

import re

from django.db.models import TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from hooks.base.text import fold
from rooms.actions import Answer, inputs, messages, modules, turns, watching
from rooms.commands.base import Call, CommandGroup, queued
from rooms.models import Room

group = CommandGroup()


@group.for_keepers(gettext_noop(".narrate <text>"), gettext_noop("Narrate in the Keeper's voice."))
def narrate(call: Call) -> Answer:
    inputs.narrate(call.member, call.arguments)
    return queued()


@group.for_keepers(gettext_noop(".note <text>"), gettext_noop("Direct the AI Keeper's next turn, unseen."))
def leave_note(call: Call) -> Answer:
    messages.leave_note(call.member, call.arguments)
    return Answer(_("The Keeper will read it in its next turn."), is_announced=True)


@group.for_keepers(gettext_noop(".edit <text>"), gettext_noop("Replace the text of the latest reply."))
def edit(call: Call) -> Answer:
    if not call.arguments:
        raise call.misuse()
    messages.edit_reply(call.member, call.arguments)
    return Answer(_("The reply is changed."), is_announced=True)


@group.for_keepers(
    gettext_noop(".show <title> [@name]"), gettext_noop("Show a handout or an attached picture, or list the handouts.")
)
def show(call: Call) -> Answer:
    if not (call.arguments or call.upload):
        titles = [playable.handout.title for playable in messages.list_handouts(call.member)]
        return Answer("\n".join(titles) or _("This room has no handouts."))
    title, seats = call.title_and_seats()
    to = [seat.number for seat in seats]
    if call.upload:
        title = messages.show_picture(call.member, call.upload.file, title, to)
    else:
        title = messages.show_handout(call.member, title, to)
    return Answer(_("“%(title)s” is shown.") % {"title": title}, is_announced=True)


@group.for_keepers(
    gettext_noop(".pace [each|round|post [hours]]"), gettext_noop("Answer each action by itself, or a round at once.")
)
def set_pace(call: Call) -> Answer:
    if not (match := re.fullmatch(r"([^\s\d]*)\s*(?:(\d*\.?\d+)\s*(?:h|hours?|小时)?)?", fold(call.arguments))):
        raise call.misuse()
    if call.arguments:
        inputs.set_pace(call.member, match[1], float(match[2]) if match[2] else None)
    now = watching.read_round(call.member)
    wait = _("Hours to wait: %(hours)g.") % now if "hours" in now else ""
    return Answer(f"{Room.Pace(now['pace']).label} {wait}".strip())


@group.for_keepers(".dice [players|keeper]", gettext_noop("Say who rolls the players' checks."))
def set_dice(call: Call) -> Answer:
    return choose(call, "dice", Room.Dice)


@group.for_keepers(".referee [on|off|auto]", gettext_noop("Rule before each narration, and keep the books after it."))
def set_referee(call: Call) -> Answer:
    return choose(call, "referee", Room.Referee)


def choose(call: Call, option: str, choices: type[TextChoices]) -> Answer:
    """Without an argument, it only says how the option is set."""
    if (choice := fold(call.arguments)) in choices.values:
        inputs.set_options(call.member, **{option: choice})
    elif choice:
        raise call.misuse()
    return Answer(str(choices(choice or getattr(call.member.room, option)).label))


@group.for_keepers(
    gettext_noop(".reveal <title>"), gettext_noop("Open a sealed section to the narrator, or list them.")
)
def reveal(call: Call) -> Answer:
    if call.arguments:
        return modules.reveal(call.member, call.name())
    return Answer("\n".join(modules.sealed_lore(call.member).titles) or _("Nothing is sealed."))


@group.for_anyone(".takeback", gettext_noop("Take back the latest change that the record made to your sheet."))
def take_back(call: Call) -> Answer:
    return turns.take_back_change(call.member, call.arguments)


@group.for_keepers(".undo [n]", gettext_noop("Take back the last turn, or the last n."))
def undo(call: Call) -> Answer:
    return turns.undo(call.member, 1 if (count := call.number()) is None else count)


@group.for_keepers(".retry [n]", gettext_noop("Play a failed turn, or the last one, again."))
def retry(call: Call) -> Answer:
    _turn, warnings = turns.retry(call.member, call.number())
    return Answer(_("The turn is being played again."), warnings)


@group.for_keepers(".reword [n]", gettext_noop("Tell the latest reply anew with the same dice, or show its wording n."))
def reword(call: Call) -> Answer:
    return turns.reword(call.member, wording=call.number())


@group.for_keepers(".cancel", gettext_noop("Stop the running turn."))
def cancel(call: Call) -> Answer:
    call.require_no_arguments()
    turns.cancel(call.member)
    return Answer(_("The turn is cancelled."), is_announced=True)
