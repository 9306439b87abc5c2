"""All that turns need of a card, worked out once."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from cards.lore.entry import Lore, Purpose
from cards.lore.keys import KeyIndex
from cards.macros.syntax import FIELDS, CardText, MacroOwner
from cards.schema import CardData
from cards.values.tree import read_initial
from hooks.base.errors import Refusal
from hooks.base.text import estimate_tokens

# The first is served first from the budget.
FIELD_TITLES = {
    "system_prompt": "instructions",
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "post_history": "closing instructions",
    "depth_prompt": "note",
    "examples": "example dialogue",
}
# What the marks around a section's title cost.
SECTION_TOKENS = 6
# For the name that it prints.
TOKENS_PER_MACRO = 40
SPELLINGS_REMEMBERED = 32


@dataclass(frozen=True, slots=True)
class PromptSection:
    title: str
    text: str
    # The AI Keeper may use it, and must not tell it.
    secret: bool = False


class PreparedCard:
    """Its entries are sorted so that a turn touches only those that it may use. Rooms and threads share it."""

    def __init__(self, card: CardData, left_out: Container[int] = ()) -> None:
        """`left_out` holds the places of the entries that belong to the card's other half, if it is split by seals."""
        self.card = card
        self.owner = owner_of(card)
        self.lore = [item for item in lore_of(card, self.owner) if item.index not in left_out]
        self._by_purpose = {each: [it for it in self.lore if it.purpose is each and it.is_on] for each in Purpose}
        self.sealed_lore = [item for item in self.lore if item.entry.sealed]
        # The halves that `cards.prompt.sealed` has made of it, by what was revealed.
        self.splits: dict[frozenset[str], Any] = {}
        texts = {name: getattr(card, name) for name in FIELD_TITLES if getattr(card, name).strip()}
        self.fields = {name: CardText(f"{card.name}: {name}", text, self.owner) for name, text in texts.items()}
        self.initial_variables: dict[str, Any] = {}
        for item in self.meant_for(Purpose.INITIAL_VARIABLES):
            # The import report has named an entry that cannot be read.
            with suppress(Refusal):
                self.initial_variables |= read_initial(item.source, unwraps_root=False).data
        # MVU turns off SillyTavern's whole-word matching and speakers' names, and its cards count on that.
        self.uses_mvu = bool(self.meant_for(Purpose.INITIAL_TREE))

        ordinary = self.meant_for(Purpose.LORE)
        in_prompt = self.meant_for(Purpose.LORE, Purpose.PROMPT_START, Purpose.PROMPT_END)
        self.constants = [item for item in in_prompt if item.entry.constant or item.is_forced]
        # This also parses every entry's macros now, so that no turn has to.
        self.preprocessed = [item for item in ordinary if item.text.is_template and item.is_preprocessed]
        self.timed = {item.timer: item for item in ordinary if item.duration}
        self.recursion_levels = {item.entry.recursion_level for item in ordinary if item.entry.recursion_level > 0}
        occasional = [item for item in ordinary if not item.always_fires]
        self.occasional_tokens = sum(section_tokens(lore_heading(item.title), item.source) for item in occasional)

        # The prompt lists the titles of the entries that it does not always hold.
        self.always_listed: list[Lore] = []
        self.sometimes_listed: list[Lore] = []
        for item in occasional:
            if item.can_be_looked_up and item.source.strip():
                is_conditional = item.conditions or item.entry.delay > 0 or item.number("is_greeting") is not None
                varies = is_conditional or item.heading.varies_with
                (self.sometimes_listed if varies else self.always_listed).append(item)

        # A module's sections are chosen by all their words, and not by keys.
        keyed = [] if card.notes else ordinary
        self.varying_keys = {(item, key): text for item in keyed for key in item.keys if (text := _varying(item, key))}
        varying = {item for item, _key in self.varying_keys}
        self._index = KeyIndex([item for item in keyed if item not in varying], {}, whole_words=not self.uses_mvu)
        self.indexes = lru_cache(maxsize=SPELLINGS_REMEMBERED)(self._indexes)

    def meant_for(self, *purposes: Purpose) -> list[Lore]:
        """Those that are switched on."""
        return [item for purpose in purposes for item in self._by_purpose[purpose]]

    def _indexes(self, expanded: tuple[str, ...]) -> list[KeyIndex]:
        """Keys with macros are indexed for each way in which turns spell them. `expanded` spells `varying_keys`."""
        lore = list(dict.fromkeys(item for item, _key in self.varying_keys))
        spellings = dict(zip(self.varying_keys, expanded, strict=True))
        return [self._index, KeyIndex(lore, spellings, whole_words=not self.uses_mvu)] if lore else [self._index]

    @cached_property
    def lore_tokens(self) -> dict[Lore, int]:
        """Of each section of a module, or of each entry that another card has in every prompt."""
        lore = self.lore if self.card.notes else self.constants
        return {item: _tokens_of(lore_heading(item.title), item.source) for item in lore}

    @cached_property
    def tokens(self) -> int:
        return sum(self.lore_tokens.values()) + sum(_tokens_of(text.name, text.source) for text in self.fields.values())


def _varying(item: Lore, key: str) -> CardText | None:
    """The key as a text to expand, if it has macros, or a template that runs."""
    text = item.card_text(key, " (key)") if "{{" in key or "<" in key else None
    return text if text and (item.is_preprocessed if text.is_template else text.macros) else None


def lore_heading(title: str) -> str:
    return f"Lore: {title}" if title else "Lore"


def section_tokens(title: str, text: str) -> int:
    return SECTION_TOKENS + estimate_tokens(title) + estimate_tokens(text)


def _tokens_of(title: str, text: str) -> int:
    return section_tokens(title, text) + TOKENS_PER_MACRO * text.count("{{")


def owner_of(card: CardData) -> MacroOwner:
    char = None if card.is_book else card.nickname.strip() or card.name
    fields = {name: getattr(card, name) for name in FIELDS.values()}
    return MacroOwner(card.name, char, fields, is_prose=card.notes is not None)


def lore_of(card: CardData, owner: MacroOwner) -> list[Lore]:
    return [Lore(entry, index, owner) for index, entry in enumerate(card.entries)]
