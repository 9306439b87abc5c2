"""Reads what a player types after `.r`: how many throws, the dice, and a reason."""

import re

from django.utils.translation import gettext as _

from hooks.api.effects import Throw
from hooks.base.errors import Refusal
from rooms.game.dice.notation import ADVANTAGE, DICE_MODIFIER, normalize, parse_start
from rooms.game.dice.throws import as_percentile, throw_dice

DEFAULT_DICE = "1d100"
MAX_THROWS = 20

REPEAT = re.compile(r"(\d{1,9})\s*[#＃]\s*")
# In `1d6 [fire]` the brackets are the reason, and in `1d6 [fire] + 2` they are part of the dice.
FINAL_ANNOTATIONS = re.compile(r"\s(?:\s*\[[^\]]*\])+$")
WORD_END = r"(?![a-z0-9])"
DICE_WORD = re.compile(rf"(?<![a-z0-9])[0-9]*d(?:[0-9]|[%f]{WORD_END})")
# A reason that starts like this may have been meant as more of the dice.
STRAY_NOTATION = re.compile(
    rf"[+=]|[<>](?![a-z])|!=|[-*/%!#]+$|[-*/]\s*[0-9]|[0-9]*d$|{DICE_WORD.pattern}|{ADVANTAGE.pattern}"
    rf"|(?:{DICE_MODIFIER.pattern})+{WORD_END}"
)


def roll_typed(text: str) -> tuple[list[Throw], str]:
    """Rolls `3#1d6`, `1d20+5 dis climb`, a bare reason or nothing at all. The reason keeps its characters."""
    text, count = text.strip(), 1
    if repeat := REPEAT.match(text):
        text, count = text[repeat.end() :], int(repeat[1])
    if not 1 <= count <= MAX_THROWS:
        raise Refusal(_("A roll can be repeated from 1 to %(count)d times, as in 3#1d6."), count=MAX_THROWS)
    dice, rest = split_after_dice(text)
    if is_ambiguous(dice, rest):
        raise Refusal(_("That cannot be rolled. Write the dice, then a space and the reason, as in .r 1d20+5 climb."))
    return [throw_dice(as_percentile(dice) or DEFAULT_DICE) for _throw in range(count)], rest.strip()


def split_after_dice(text: str) -> tuple[str, str]:
    # One character can become several, so each is normalized alone to find the same place in the typed text.
    characters = [normalize(character) for character in text]
    normalized = "".join(characters)
    _tree, length = parse_start(normalized)
    remaining = len(FINAL_ANNOTATIONS.sub("", normalized[:length]))
    end = 0
    while remaining > 0:
        remaining -= len(characters[end])
        end += 1
    return text[:end], text[end:]


def is_ambiguous(dice: str, rest: str) -> bool:
    reason = normalize(rest).strip()
    if STRAY_NOTATION.match(reason):
        return True
    if not dice:
        return bool(DICE_WORD.search(reason))
    # Chinese needs no space before a reason, so `1d6伤害` and `1d6（伤害）` are clear. `1d6x` and `1d6-力量` are not.
    touching = rest[:1].strip()
    return bool(touching and (touching.isascii() or re.match(r"[-*/%!<>a-z0-9]", reason)))
