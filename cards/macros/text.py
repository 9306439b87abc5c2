"""A card's texts, which may hold macros and EJS tags."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from cards.macros.syntax import CONSTANT, FIELDS, NAME, Call, Parser, Parts, tokens_of

EJS_TAG = re.compile(r"<%.*?(?:%>|\Z)", re.DOTALL)


def is_template(text: str) -> bool:
    return "<%" in text


def without_tags(text: str) -> str:
    # A space keeps a "<" before the tag and a "%" after it apart.
    return EJS_TAG.sub(" ", text)


@dataclass(frozen=True, eq=False)
class MacroOwner:
    """The card that a text belongs to, as macros see it. A lorebook has no `char`, and uses the room's first."""

    book: str
    char: str | None
    fields: Mapping[str, str]
    # A keeper's notes: they hold no templates or title tags, and no macros but the two names.
    is_prose: bool = False

    @cached_property
    def field_texts(self) -> dict[str, "CardText"]:
        """The fields as `{{description}}` and its kin print them. They quote no field, since that might never end."""
        owner = MacroOwner(self.book, self.char or self.book, {})
        return {name: CardText(name, without_tags(text), owner) for name, text in self.fields.items()}


@dataclass(eq=False)
class CardText:
    """A text by a card's author. Only these are ever read for macros or run as templates."""

    name: str
    source: str
    owner: MacroOwner
    is_condition: bool = False
    is_private: bool = False
    # Gives two entries with one title different random numbers.
    salt: int = 0
    parts: Parts = field(init=False)

    def __post_init__(self) -> None:
        if self.owner.is_prose:
            pieces = enumerate(NAME.split(self.source))
            self.parts = tuple(Call(piece.lower()) if index % 2 else piece for index, piece in pieces)
        else:
            self.parts = Parser().parse(self.source, self.is_condition) if tokens_of(self.source) else (self.source,)

    @cached_property
    def is_template(self) -> bool:
        return self.is_condition or (is_template(self.source) and not self.owner.is_prose)

    @cached_property
    def macros(self) -> frozenset[str]:
        names, waiting = set(), list(self.parts)
        while waiting:
            if isinstance(part := waiting.pop(), Call):
                names.add(part.name)
                waiting += chain(*part.arguments)
        return frozenset(names)

    @cached_property
    def varies_with(self) -> frozenset[str]:
        """The macros that can make it read differently in another turn."""
        names = self.macros - FIELDS.keys()
        for macro in self.macros & FIELDS.keys():
            quoted = self.owner.field_texts.get(FIELDS[macro])
            names |= quoted.macros - FIELDS.keys() if quoted else {macro}
        return names - CONSTANT
