"""Sealed lore: the entries that only the ruling reads, until they are revealed."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from django.utils.translation import gettext as _

from cards.prompt.prepared import FIELD_TITLES, PreparedCard
from cards.schema import Entry
from hooks.base.errors import Refusal
from hooks.base.text import find_by_name, fold

# In bytes of UTF-8, without spaces and punctuation: about six words of English, or eight Chinese characters.
RUN = 24
# A heading or a text that is shorter than a run counts only whole, and only from half that size.
HALF_RUN = RUN // 2
MAX_SPLITS = 32


class SplitCard:
    """A card in two halves. No template, outlet or list of titles in the open one can reach the other."""

    def __init__(self, whole: PreparedCard, revealed: frozenset[str]) -> None:
        card = whole.card
        self.lore = [
            item
            for item in whole.sealed_lore
            if revealed.isdisjoint(key_of(whole, title) for title in (item.title, *item.entry.within))
        ]
        places = {item.index for item in self.lore}
        # A blank keeps the places of the others, which their timers go by.
        rest = [Entry(enabled=False) if place in places else entry for place, entry in enumerate(card.entries)]
        only_sealed = {"entries": [card.entries[place] for place in sorted(places)], **dict.fromkeys(FIELD_TITLES, "")}
        self.open = PreparedCard(card.model_copy(update={"entries": rest})) if places else whole
        self.sealed = PreparedCard(card.model_copy(update=only_sealed))

    @cached_property
    def sealed_texts(self) -> list[bytes]:
        return [letters_of(text) for item in self.lore for text in (item.title, item.source)]

    @cached_property
    def half_runs(self) -> set[bytes]:
        """Each run of a sealed text holds one of these, which saves searching a long module for every run."""
        return {text[at : at + HALF_RUN] for text in self.sealed_texts for at in range(0, len(text), HALF_RUN)}

    def runs_in(self, letters: bytes) -> Iterator[bytes]:
        yield from (text for text in self.sealed_texts if HALF_RUN <= len(text) < RUN and text in letters)
        found = (at for at in range(len(letters)) if letters[at : at + HALF_RUN] in self.half_runs)
        for start in {start for at in found for start in range(max(at - HALF_RUN, 0), at + 1)}:
            if len(run := letters[start : start + RUN]) == RUN and any(run in text for text in self.sealed_texts):
                yield run

    @cached_property
    def open_text(self) -> bytes:
        return letters_of(" ".join(f"{item.entry.title} {item.source}" for item in self.open.lore))


def split_card(card: PreparedCard, revealed: frozenset[str]) -> SplitCard:
    """Splitting a large card is slow, so the card keeps its halves."""
    if not (split := card.splits.get(revealed)):
        if len(card.splits) >= MAX_SPLITS:
            card.splits.clear()
        split = card.splits[revealed] = SplitCard(card, revealed)
    return split


class SealedLore:
    """What is still sealed in a room's cards. `revealed` holds the keys of the sections that are not: None for all."""

    def __init__(self, cards: Sequence[PreparedCard], revealed: Collection[str] | None) -> None:
        keys = frozenset(revealed or ())
        self.halves = {card: split_card(card, keys) for card in cards if card.sealed_lore and revealed is not None}
        self.open_cards = [self.halves[card].open if card in self.halves else card for card in cards]
        self.sealed_cards = [half.sealed for half in self.halves.values() if half.lore]

    @property
    def titles(self) -> list[str]:
        lore = [item for half in self.halves.values() for item in half.lore]
        return list(dict.fromkeys(title for item in lore for title in (*item.entry.within, item.title)))

    def share_of(self, budget: int) -> int:
        """Of the lore's budget: what the open lore leaves, or a third, and no more than the sealed lore can use."""
        # Its titles, and the entries that do not always fire, need room too.
        wanted = sum(2 * max(card.tokens, card.occasional_tokens) for card in self.sealed_cards)
        return wanted and min(wanted, max(budget - sum(card.tokens for card in self.open_cards) * 9 // 8, budget // 3))

    def keys_of(self, wanted: str) -> tuple[str, list[str]]:
        """The section's whole title, and the keys that reveal it."""
        if not (title := find_by_name(wanted, self.titles, str)):
            raise Refusal(_("No section that is still sealed is called “%(title).80s”."), title=wanted)
        holders = [card for card in self.halves if any(title in (i.title, *i.entry.within) for i in card.sealed_lore)]
        return title, [key_of(card, title) for card in holders]

    def is_quoted_in(self, text: str, known: Iterable[str]) -> bool:
        """Whether it shares a run with sealed text. A run that the open lore or the `known` texts hold is no secret."""
        letters, halves = letters_of(text), self.halves.values()
        shared = [run for half in halves for run in half.runs_in(letters)]
        no_secrets = [*(half.open_text for half in halves), *map(letters_of, known)] if shared else []
        return any(not any(run in piece for piece in no_secrets) for run in shared)


def key_of(card: PreparedCard, title: str) -> str:
    """The next module of a campaign may have a section of the same title."""
    return f"{card.card.name}: {title}"


def letters_of(text: str) -> bytes:
    return re.sub(r"[\W_]+", "", fold(text)).encode(errors="ignore")
