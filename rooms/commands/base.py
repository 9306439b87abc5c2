"""What a command is, and the ways in which its arguments are read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from hooks.base.errors import Refusal
from rooms.actions import Answer, LaterAnswer
from rooms.game.commands import ScriptFeatures
from rooms.game.people import QUOTES, People, find_person, person_and_rest, unquoted
from rooms.models import Character
from rooms.store.kept import read_world
from rooms.store.members import Member

Outcome = Answer | LaterAnswer
Handler = Callable[["Call"], Outcome]

QUEUED = gettext_noop("The turn is queued.")
SENT = gettext_noop("Sent.")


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
    command: Command
    # Those whose usage a misuse shows.
    forms: list[Command]
    arguments: str
    upload: IO[bytes] | None

    def misuse(self) -> Refusal:
        return misuse_of(self.forms)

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

    def name_and_rest(self) -> tuple[str, str]:
        """A first word, or a name in quotes, and what follows it."""
        text = self.arguments
        end = text.find(QUOTES[text[0]], 1) if text[:1] in QUOTES else -1
        is_quoted = end > 0 and text[end + 1 : end + 2].isspace()
        parts = [text[1:end], text[end + 1 :].strip()] if is_quoted else text.split(maxsplit=1)
        if len(parts) < 2 or not all(parts):
            raise self.misuse()
        return parts[0], parts[1]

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


def misuse_of(commands: list[Command]) -> Refusal:
    return Refusal(_("Write it like this: %(usage)s"), usage=" | ".join(_(command.usage) for command in commands))
