"""Sealed lore: the entries that only the ruling reads, until they are revealed."""

import html
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from django.utils.translation import gettext as _

from cards.lore.entry import Purpose
from cards.prompt.prepared import PreparedCard
from cards.schema import Entry
from hooks.base.errors import Refusal
from hooks.base.text import find_by_name, fold

# In bytes of UTF-8, without spaces and punctuation: about six words of English, or eight Chinese characters.
RUN = 24
# A heading or a text that is shorter than a run counts only whole, and only from half that size.
HALF_RUN = RUN // 2
MAX_SPLITS = 32
# Such entries print nothing, and set up what the others count on. So the sealed half has the open ones too.
SETUP = (Purpose.PRELOAD, Purpose.INITIAL_VARIABLES, Purpose.INITIAL_TREE)


class SplitCard:
    """A card in two halves. No template, outlet or list of titles in the open one can reach the other."""

    def __init__(self, whole: PreparedCard, revealed: frozenset[str]) -> None:
        self.lore = [
            item
            for item in whole.sealed_lore
            if revealed.isdisjoint(key_of(whole, title) for title in (item.title, *item.entry.within))
        ]
        self.titles = dict.fromkeys(title for item in self.lore for title in (*item.entry.within, item.title))
        places = {item.index for item in self.lore}
        others = {item.index for item in whole.lore if item.purpose not in SETUP} - places
        card = whole.card.model_copy(update={"entries": [without_headings(e, self.titles) for e in whole.card.entries]})
        self.open = PreparedCard(card, left_out=places) if places else whole
        self.sealed = PreparedCard(whole.card, left_out=others)
        # The open half puts the card's fields in the prompt.
        self.sealed.fields = {}
        self._all_secrets = b" ".join(letters_of(text) for item in self.lore for text in (item.title, item.source))
        self._secrets = self._all_secrets.split()

    def runs_in(self, letters: bytes) -> Iterator[bytes]:
        yield from (text for text in self._secrets if HALF_RUN <= len(text) < RUN and text in letters)
        secrets, halves = self._all_secrets, stretches_of(letters, HALF_RUN)
        # Every run of the secrets holds one of these halves, so a long module is read once, and in steps.
        found = (at for at in range(0, len(secrets), HALF_RUN) if secrets[at : at + HALF_RUN] in halves)
        runs = (secrets[start : start + RUN] for at in found for start in range(max(at - HALF_RUN, 0), at + 1))
        yield from stretches_of(letters, RUN).intersection(runs)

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
        # A lorebook borrows the name and fields of the room's first character, whose half may hold nothing else.
        character = next((card for card in cards if card.owner.char), None)
        if self.sealed_cards and character and not (character in self.halves and self.halves[character].lore):
            self.sealed_cards.insert(0, split_card(character, keys).sealed)

    @property
    def titles(self) -> list[str]:
        return list(dict.fromkeys(title for half in self.halves.values() for title in half.titles))

    def share_of(self, budget: int) -> int:
        """Of the lore's budget: what the open lore leaves, or a third, and no more than the sealed lore can use."""
        # Its titles, and the entries that do not always fire, need room too.
        wanted = sum(2 * max(card.tokens, card.occasional_tokens) for card in self.sealed_cards)
        return wanted and min(wanted, max(budget - sum(card.tokens for card in self.open_cards) * 9 // 8, budget // 3))

    def keys_of(self, wanted: str) -> tuple[str, list[str]]:
        """The section's whole title, and the keys that reveal it."""
        # Those that are open by now count too, or a second request for one would open a near namesake.
        entries = (item for card in self.halves for item in card.sealed_lore)
        known = {title for item in entries for title in (*item.entry.within, item.title)}
        title = find_by_name(wanted, list(known), str)
        if not title or title not in self.titles:
            raise Refusal(_("No section that is still sealed is called “%(title).80s”."), title=wanted)
        return title, [key_of(card, title) for card, half in self.halves.items() if title in half.titles]

    def opened_since(self, earlier: "SealedLore") -> Iterator[str]:
        """The titles that those entries have now."""
        for card, half in self.halves.items():
            places = {item.index for item in earlier.halves[card].lore}
            yield from (item.title for item in half.open.lore if item.index in places)

    def is_quoted_in(self, text: str, known: Iterable[str]) -> bool:
        """Whether it shares a run with sealed text. A run that the open lore or the `known` texts hold is no secret."""
        letters, halves = letters_of(text), self.halves.values()
        shared = [run for half in halves for run in half.runs_in(letters)]
        no_secrets = [*(half.open_text for half in halves), *map(letters_of, known)] if shared else []
        return any(not any(run in piece for piece in no_secrets) for run in shared)


def key_of(card: PreparedCard, title: str) -> str:
    """The next module of a campaign may have a section of the same title."""
    return f"{card.card.name}: {title}"


def without_headings(entry: Entry, sealed: Collection[str]) -> Entry:
    """Notes may name a section in its subsections, and one of those can be revealed while the section is not."""
    for heading in (title for title in entry.within if title in sealed):
        title, content = entry.title.removeprefix(f"{heading}: "), entry.content.removeprefix(f"(Under “{heading}”)\n")
        entry = entry.model_copy(update={"title": title, "content": content})
    return entry


def stretches_of(letters: bytes, size: int) -> set[bytes]:
    return {letters[at : at + size] for at in range(len(letters) - size + 1)}


def letters_of(text: str) -> bytes:
    """If it holds HTML, then after a space also those that a reader would see."""
    readings = dict.fromkeys([text, html.unescape(re.sub(r"<[^<>]*>", "", text))])
    return " ".join(re.sub(r"[\W_]+", "", fold(one)) for one in readings).encode(errors="ignore")
