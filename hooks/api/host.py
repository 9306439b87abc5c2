"""What the room lends to scripts and templates: variables, characters, dice, the clock, the chat and the lore."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NoReturn

from django.utils.translation import gettext as _
from pydantic import JsonValue

from hooks.api.effects import Throw
from hooks.base.errors import Refusal
from hooks.base.paths import Path, Write
from hooks.base.text import fold

CREATURE_PREFIX = "npc:"
# What `getPromptsInjected` prints: its key, between two code points that Unicode keeps for a program's own use.
# Once all templates have run, the caller puts what `getPromptsInjected(key, [], false)` gives in its place.
INJECTION_PLACE = re.compile("\ufdd2([^\ufdd2\ufdd3]*+)\ufdd3")


def creature_id(name: str) -> str:
    """Made from the name, so that a turn, a script and a keeper agree on it with no counter to share."""
    return CREATURE_PREFIX + fold(name)


@dataclass(frozen=True)
class Character:
    id: str
    name: str
    online: bool = False
    # False for a human keeper's character, for one that nobody has claimed, and for a creature.
    in_party: bool = True
    # Its declared variables, where they differ from `Variables.character_defaults`, and its free tree.
    values: Mapping[str, JsonValue] = field(default_factory=dict)
    tree: Mapping[str, JsonValue] = field(default_factory=dict)
    # Only a creature has one: `seen` and `state`.
    look: Mapping[str, JsonValue] | None = None


@dataclass(frozen=True)
class Variables:
    """A snapshot. The sandbox never changes it."""

    values: Mapping[str, JsonValue] = field(default_factory=dict)
    tree: Mapping[str, JsonValue] = field(default_factory=dict)
    described: Sequence[Path] = ()
    characters: Sequence[Character] = ()
    # The first value of each variable that is declared for every character.
    character_defaults: Mapping[str, JsonValue] = field(default_factory=dict)
    # The id that each alias stands for.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # By character id, the count of each item.
    inventory: Mapping[str, Mapping[str, int]] = field(default_factory=dict)

    def for_worker(self) -> dict[str, object]:
        return {
            "values": dict(self.values),
            "tree": dict(self.tree),
            "described": list(self.described),
            "characters": [
                {"id": each.id, "name": each.name, "online": each.online, "inParty": each.in_party, "look": each.look}
                for each in self.characters
            ],
            "sheets": {each.id: {"values": dict(each.values), "tree": dict(each.tree)} for each in self.characters},
            "inventory": dict(self.inventory),
            "defaults": dict(self.character_defaults),
            "aliases": dict(zip(fold_all(tuple(self.aliases)), self.aliases.values(), strict=True)),
        }

    def find_character(self, reference: str) -> Character | None:
        """By id, or else by name. store.js has the same rule."""
        by_id = (each for each in self.characters if each.id == reference)
        by_name = (each for each in self.characters if fold(each.name) == fold(reference))
        return next(by_id, None) or next(by_name, None)


@lru_cache(maxsize=128)
def fold_all(names: tuple[str, ...]) -> tuple[str, ...]:
    """A rule system has hundreds of aliases, and they are the same in each turn."""
    return tuple(map(fold, names))


@dataclass(frozen=True, slots=True)
class Clock:
    time: str = ""
    minutes: int = 0


def not_offered(*arguments: object) -> NoReturn:
    raise Refusal(_("There are no dice and no game clock here."))


@dataclass(frozen=True, slots=True)
class Host:
    locale: str = "en"
    pace: str = "each"
    # These two raise Refusal for text that they cannot read. A span is given in minutes.
    throw_dice: Callable[[str], Throw] = not_offered
    read_span: Callable[[str], int] = not_offered
    # The time that the clock shows, so many minutes after the given one.
    advance_face: Callable[[str, int], str] = not_offered
    # The clock as it now stands, with the effects of earlier dispatches applied.
    clock: Callable[[], Clock] = Clock
    # The room's tools, those of scripts too, and their arguments. Without them, guards on tools are not checked.
    tools: Mapping[str, Collection[str]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Template:
    # Names the template in warnings.
    name: str
    source: str
    # The source is a bare expression, as after `@@if`. It renders as "true" or "".
    condition: bool = False
    # `@@private`: its declarations do not reach later templates.
    private: bool = False
    # The book that `getwi` and `activewi` search when the template names none.
    book: str = ""


@dataclass(frozen=True, slots=True)
class LoreEntry:
    """An entry as `getwi` and `activewi` find it."""

    book: str
    uid: str
    title: str
    # Called only for an entry that `getwi` renders. What it gives is run as a template.
    content: Callable[[], str]


@dataclass(frozen=True, slots=True)
class ChatMessage:
    role: Literal["user", "assistant"]
    name: str
    text: str


@dataclass(frozen=True, slots=True)
class TemplateContext:
    user: str
    char: str
    # The latest messages, oldest first, and how many the whole chat has.
    messages: Sequence[ChatMessage] = ()
    message_count: int = 0
    # Read only when a template asks for an entry, so a long or lazy sequence costs nothing.
    entries: Sequence[LoreEntry] = ()
    chat_variables: Mapping[str, JsonValue] = field(default_factory=dict)
    # From `[InitialVariables]` entries. Chat variables hide them.
    initial_variables: Mapping[str, JsonValue] = field(default_factory=dict)
    # Variables that templates read in place of the session's. What the templates write to them is thrown away.
    dry_run: Variables | None = None


@dataclass(slots=True)
class Rendered:
    # One for each template. None where it failed, which the trace then explains.
    texts: list[str | None]
    # All of the chat variables, as the templates left them.
    chat_variables: dict[str, JsonValue]
    writes: list[Write] = field(default_factory=list)
    # Each entry's place in `TemplateContext.entries`, and whether it is forced.
    activated: list[tuple[int, bool]] = field(default_factory=list)
