"""What a command is, and the ways in which its arguments are read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from hooks.base.errors import Refusal
from hooks.base.text import fold
from rooms.actions import Answer, LaterAnswer
from rooms.game.commands import ScriptFeatures
from rooms.game.people import People, find_person, person_and_rest, unquoted
from rooms.models import Character
from rooms.store.kept import read_world
from rooms.store.members import Member

Outcome = Answer | LaterAnswer
Handler = Callable[["Call"], Outcome]

QUEUED = gettext_noop("The turn is queued.")
SENT = gettext_noop("Sent.")

COUNT = r"(?P<count>\d{1,12}(?:[,，]\d{3}){0,3})"
MEASURE_WORD = "[个個枚把支根件张張瓶块塊只隻条條发發颗顆本份](?!子$)"
# A number that is part of a name: "10-foot pole", "9mm rounds", "7号电池", ".38 revolver".
MEASUREMENT = r"\d+(?:\.\d+)?(?:-[a-z]|(?:[cm]m|ft|st|nd|rd|th)\b|[号號级級环環年]|毫米|口[径徑]|英?[尺寸])|\.\d\d"
COUNT_FIRST = re.compile(
    rf"""(?!{MEASUREMENT}) {COUNT}
    (?> \s?{MEASURE_WORD}\s? | \s?[xｘ×*＊]?\s | (?=[一-鿿]) )  # 3个火把, 3x torch, 3 torches, 100金币
    (?!\d+\s) (?P<name>.+)                                    # not 1 000 gold""",
    re.IGNORECASE | re.VERBOSE,
)
COUNT_LAST = re.compile(rf"(?P<name>\D.*?)(?:(?<![a-z])[xｘ]|[×*＊]) ?{COUNT}", re.IGNORECASE)
# As in "2 torches, 3 ropes".
SEVERAL = re.compile(r"^[^\"“「]+[,，、;；] ?\d")
# Any other number at either end may be a count, or part of the name.
UNCLEAR = re.compile(
    rf"""^(?!{MEASUREMENT}) (?:[-+]\s?|[x×*.$])? \d                       # 1.5 gold, +1 sword, 2d6 gold
    | (?:[^!-~][x(]?|\*) [-+]?\d[\d.,/]* (?:\)|{MEASURE_WORD})? $         # gold 50, torch x1.5, 火把3个
    | ^(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|fifty|(?:a\s)?(?:dozen|hundred))\s
    | ^[一二两兩三四五六七八九十百千半几幾]+ (?:{MEASURE_WORD}|[盒包袋卷捆罐]|[金银銀铜銅][币幣])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Command:
    # Both are in English, and are translated when they are shown. The usage gives the command its name.
    usage: str
    help: str
    run: Handler
    for_players: bool

    @property
    def name(self) -> str:
        return self.usage.split()[0].removeprefix(".")

    @property
    def verb(self) -> str:
        """The second word, for a command that has several forms."""
        return next((word for word in self.usage.split()[1:2] if word.isalpha()), "")


@dataclass(frozen=True)
class Call:
    member: Member
    rules: ScriptFeatures
    # The command, and then any other forms of it that may have been meant.
    forms: list[Command]
    arguments: str
    upload: IO[bytes] | None

    @property
    def command(self) -> Command:
        return self.forms[0]

    def misuse(self) -> Refusal:
        return Refusal(_("Write it like this: %(usage)s"), usage=" | ".join(_(form.usage) for form in self.forms))

    def text(self) -> str:
        """All the arguments, which may be missing unless the usage asks for some."""
        if not self.arguments and "<" in self.command.usage:
            raise self.misuse()
        return self.arguments

    def name(self) -> str:
        """All the arguments as one name."""
        if not (name := unquoted(self.arguments)):
            raise self.misuse()
        return name

    def number(self) -> int | None:
        if self.arguments and not (self.arguments.isdecimal() and len(self.arguments) < 10):
            raise self.misuse()
        return int(self.arguments) if self.arguments else None

    def seat_and_rest(self, text: str) -> tuple[int, str]:
        """Gives the seat's id."""
        character, rest = person_and_rest(text, *self.people(seated=True))
        return character.seat.number if character.seat else 0, rest

    def title_and_seats(self) -> tuple[str, list[int]]:
        """Reads "<title> @name @name". Gives the seats' ids."""
        title, *names = map(str.strip, re.split("[@＠]", self.arguments))
        if not (title or self.upload):
            raise self.misuse()
        characters = [find_person(unquoted(name.strip(" ,，")), *self.people(seated=True)) for name in names]
        return unquoted(title), [one.seat.number for one in characters if one.seat]

    def people(self, *, seated: bool) -> tuple[People[Character], set[str]]:
        """Those whom a name can mean, and all the names that it could be meant for."""
        everyone = self.member.room.characters.filter(Character.IN_PLAY).select_related("seat")
        meant = (one for one in everyone if one.seat or not seated)
        people = {one: [one.name, one.seat.name] if one.seat else [one.name] for one in meant}
        return people, {*read_world(self.member.room.pk).names_used, *(one.name for one in everyone)}


anyone = partial(Command, for_players=True)
keepers = partial(Command, for_players=False)


def calls(action: Callable[..., Any], read: Callable[[Call], object] | None = None, *, says: str = "") -> Handler:
    """A handler that only calls the action, with the argument that it reads. It answers as that does, or `says` so."""

    def run(call: Call) -> Answer:
        if call.arguments and not read:
            raise call.misuse()
        answer: Answer = action(call.member, read(call)) if read else action(call.member)
        return done(says) if says else answer

    return run


def done(message: str) -> Answer:
    """For what the table sees happen."""
    return Answer(_(message), is_announced=True)


def name_and_count(text: str, is_known: Callable[[str], object]) -> tuple[str, int]:
    """Reads "3 torches". A name that is in quotes, or is known already, may hold any number."""
    text = " ".join(text.split())
    match = COUNT_FIRST.fullmatch(text) or COUNT_LAST.fullmatch(text)
    if match and not SEVERAL.search(match["name"]):
        return unquoted(match["name"].strip()), int(re.sub("[,，]", "", match["count"]))
    if (match or UNCLEAR.search(fold(text))) and not is_known(text):
        message = _(
            "The count in “%(text).80s” is unclear. Put a whole number first, in digits and without a sign. "
            "If the number is part of the name, put the name in quotes."
        )
        raise Refusal(message, text=text)
    return unquoted(text), 1
