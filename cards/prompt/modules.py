"""Which of a module's sections are in the prompt: all if they fit, and else its start and those that match best."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from weakref import WeakKeyDictionary

from cards.lore.entry import Lore
from cards.prompt.prepared import PreparedCard
from hooks.api.host import ChatMessage
from hooks.base.text import fold, search_terms

# Of the budget, for the start of a long module. That is in every prompt, so providers can cache it.
START_SHARE = 0.4
MESSAGES_MATCHED = 6
# What a message counts for, beside the one after it. The inputs that the turn answers all count in full.
FADING = 0.5
MAX_SECTIONS_TRIED = 300
# What a word is worth in a title or a key, beside 1 in a text of the usual length.
NAME_WEIGHT = 1.5
# A word is worth more in a shorter text, up to this.
MAX_TEXT_WEIGHT = 4
# A word that nearly all sections have tells none apart.
MIN_RARITY = 0.1
# Words that start with as many of the same letters are akin: "tarp" and "tarpaulin", or "boats" and "boathouse".
SHARED_START = 4
ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=(.))\1)?(?:ing|ed|er|ie|e|y)+$")

_indexes: WeakKeyDictionary[PreparedCard, "WordIndex"] = WeakKeyDictionary()


def steady_lore(cards: Sequence[PreparedCard], budget: int) -> list[Lore]:
    """The sections that are in every prompt. What other cards put in every prompt is served first."""
    left = budget - sum(card.tokens for card in cards if not card.card.notes)
    modules = sorted((card for card in cards if card.card.notes), key=lambda card: card.tokens)
    if sum(card.tokens for card in modules) < left:
        return [item for card in modules for item in card.lore]
    steady, left = [], int(left * START_SHARE)
    for served, card in enumerate(modules):
        others_share = left - left // (len(modules) - served)
        for item, tokens in card.lore_tokens.items():
            if left - tokens < others_share:
                break
            left -= tokens
            steady.append(item)
    return steady


def best_matches(modules: Sequence[PreparedCard], messages: Sequence[ChatMessage]) -> list[Lore]:
    """For the latest messages, best first."""
    indexes = [_indexes.get(card) or _indexes.setdefault(card, WordIndex(card.lore)) for card in modules]
    scores = Counter[Lore]()
    weight = 1.0
    for message in reversed(messages[-MESSAGES_MATCHED:]):
        if weight < 1 or message.role != "user":
            weight *= FADING
        for index in indexes:
            scores.update({item: weight * score for item, score in index.scores(message.text).items()})
    return [item for item, _score in scores.most_common(MAX_SECTIONS_TRIED)]


class WordIndex:
    """Ranks sections by the words that they share with a text, much as BM25 does."""

    def __init__(self, lore: Sequence[Lore]) -> None:
        self._in_names: dict[str, list[Lore]] = defaultdict(list)
        self._in_texts: dict[str, list[Lore]] = defaultdict(list)
        lengths = {}
        for item in lore:
            names = _terms_of(" ".join([item.title, *item.entry.keys]))
            terms = names | _terms_of(item.source)
            for index, own in ((self._in_names, names), (self._in_texts, terms)):
                for term in own:
                    index[term].append(item)
            lengths[item] = len(terms) or 1
        usual = sum(lengths.values()) / (len(lore) or 1)
        self._weights = {item: min(usual / length, MAX_TEXT_WEIGHT) for item, length in lengths.items()}

    def scores(self, text: str) -> dict[Lore, float]:
        """From 0 to 1, which is the best match's."""
        scores: dict[Lore, float] = defaultdict(float)
        terms = _terms_of(text)
        # Names count apart, since a word that many texts mention may still be in the title of only one.
        for index in (self._in_names, self._in_texts):
            for term in sorted(terms & index.keys()):
                rarity = math.log((len(self._weights) + 1) / (len(index[term]) + 0.5))
                if rarity > MIN_RARITY:
                    for item in index[term]:
                        scores[item] += rarity * (NAME_WEIGHT if index is self._in_names else self._weights[item])
        best = max(scores.values(), default=1)
        return {item: score / best for item, score in scores.items()}


def _terms_of(text: str) -> set[str]:
    """Words without their endings, and their starts. Chinese words are of one character or two, so both count."""
    words = search_terms(fold(text))
    characters = {character for word in words if word[0] > "\u2e80" for character in word}
    stems = {ENDING.sub("", word) for word in words}
    return characters | stems | {f"{stem[:SHARED_START]}-" for stem in stems if len(stem) >= SHARED_START}
