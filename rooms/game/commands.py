"""What a room's running scripts add to it, as far as has to be known without reading the scripts."""

import re
from collections.abc import Collection

import regex
from pydantic import BaseModel

from hooks.api.declarations import CommandDeclaration
from hooks.base.text import INVISIBLE, fold, narrow, without_invisible

COMMAND_PREFIXES = ".。/．／"
# Scripts cannot take these names. Add none: a script's own command replaces any other that is built in, so that a new
# release breaks no script. Only the safety command `.x` has to work in every room.
RESERVED_COMMANDS = frozenset(
    {
        *("help", "r", "rh", "recap", "ooc", "w", "secret", "pass", "go", "st", "pc", "import", "skill"),
        *("undo", "retry", "cancel", "narrate", "note", "edit", "pace", "show", "card", "opening", "hooks", "var"),
        "x",
    }
)
# The same goes for tools.
RESERVED_TOOLS = frozenset(
    {
        *("roll_dice", "game_clock", "whisper", "show_handout", "search_story", "read_lore", "pin_fact", "unpin_fact"),
        *("define_variable", "set_variable", "adjust_variable", "get_stat", "set_stat", "adjust_stat"),
    }
)
COMMAND = regex.compile(rf"[\s{INVISIBLE}]*[{COMMAND_PREFIXES}](\S+)(.*)", regex.DOTALL)
# A letter after one mark, or a small letter after two or after a key that lies beside the mark's. A private command's
# name counts after any sign or two, except those that open speech or emphasis.
ATTEMPT = regex.compile(
    r"""\s*(?:[./。]\s*\p{L}|(?:[./。]{2}|[,、\\])\s*[a-z]|[^\w\s"'“‘「(\[*]{1,2}(?i:w|rh|secret)\s)"""
)
LATIN_WORD = re.compile(r"[a-zA-Zａ-ｚＡ-Ｚ]+")
# These may stand between a name and its arguments, as in ".note: he did it".
SEPARATORS = ":：,，"
ARGUMENT_START = re.compile(rf'[^\W_]|[-+@=＋－＠＝{SEPARATORS}(（"“「]')
# Dice may follow .r with no space between.
DICE_COMMAND = re.compile(r"[rRｒＲ][hHｈＨ]?(?=[dDｄＤ]?\d)")


class ScriptCommand(BaseModel):
    script: str
    declaration: CommandDeclaration


class ScriptFeatures(BaseModel):
    commands: dict[str, ScriptCommand] = {}
    renders: bool = False

    def command_in(self, text: str) -> ScriptCommand | None:
        """The one that a line begins with."""
        parts = split_command(text, self.commands)
        return self.commands.get(fold(parts[0])) if parts else None


def is_command(text: str) -> bool:
    """A mistyped command counts, because it may hold a secret. "...and then" and ".45 calibre" are play."""
    return bool(ATTEMPT.match(narrow(without_invisible(text))))


def split_command(text: str, names: Collection[str]) -> tuple[str, str] | None:
    """The name as it was typed, and all that follows it. None if the text is not shaped like a command."""
    if not (match := COMMAND.match(text)):
        return None
    word = match[1]
    if fold(word) in names or LATIN_WORD.fullmatch(word):
        return word, match[2].strip()
    # Chinese puts no space after the name, as in ".ra侦查", and nor do those who type ".sc1/1d6" or ".hp-3".
    start = LATIN_WORD.match(word)
    is_known = start and fold(start[0]) in names and ARGUMENT_START.match(word, start.end())
    if name := (start if is_known else DICE_COMMAND.match(word)):
        return name[0], (word[name.end() :] + match[2]).lstrip(SEPARATORS).strip()
    return None
