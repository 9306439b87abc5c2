"""Commands for the story and its turns."""

import re
import unicodedata

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from rooms.actions import inputs, turns
from rooms.actions.answers import Answer
from rooms.commands.base import Call, Command
from rooms.memory.recap import recap

# The dice run up to the first space that is not beside an operator, or the first character that is not ASCII.
DICE_THEN_REASON = re.compile(r"((?:\s*[-+*/×−]\s*(?=[\d(]|[dD]\d)|[!-~])+)(.*)", re.DOTALL)


def roll(call: Call) -> Answer:
    if not (match := DICE_THEN_REASON.match(unicodedata.normalize("NFKC", call.arguments))):
        raise call.misuse()
    return Answer(inputs.roll(call.member, match[1], match[2].strip()).sentence, is_announced=True)


def give_recap(call: Call) -> Answer:
    return Answer(recap(call.member))


def undo(call: Call) -> Answer:
    turns.undo(call.member, count := call.number(default=1))
    return Answer(_("Turns taken back: %(count)d.") % {"count": count})


def retry(call: Call) -> Answer:
    call.require_no_arguments()
    turns.retry(call.member)
    return Answer(_("The last input is being played again."))


def cancel(call: Call) -> Answer:
    call.require_no_arguments()
    turns.cancel(call.member)
    return Answer(_("The turn is cancelled."), is_announced=True)


COMMANDS = [
    Command("r", gettext_lazy(".r <dice> [reason]"), gettext_lazy("Roll dice in the open."), roll, for_players=True),
    Command("recap", ".recap", gettext_lazy("Hear the story so far."), give_recap, for_players=True),
    Command("undo", ".undo [n]", gettext_lazy("Take back the last turn, or the last n."), undo),
    Command("retry", ".retry", gettext_lazy("Play the last input again."), retry),
    Command("cancel", ".cancel", gettext_lazy("Stop the running turn."), cancel),
]
