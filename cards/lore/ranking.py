"""Ranks lore by the words that it shares with a text, much as BM25 does."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from cards.lore.entry import Lore
from hooks.base.text import fold, search_terms

# What a word is worth in a title or a key, beside 1 in a text of the usual length.
NAME_WEIGHT = 1.5
# A word is worth more in a shorter text, up to this.
MAX_TEXT_WEIGHT = 4
# Words that start with as many of the same letters are akin: "tarp" and "tarpaulin", or "boats" and "boathouse".
SHARED_START = 4
ENDING = re.compile(r"(?<=[a-z]{3})(?:(?<=(.))\1)?(?:ing|ed|er|ie|e|y)+$")


class WordIndex:
    def __init__(self, lore: Sequence[Lore]) -> None:
        self._count = len(lore)
        # The entries that have each term, and what it is worth in each.
        self._in_names: dict[str, dict[Lore, float]] = defaultdict(dict)
        self._in_texts: dict[str, dict[Lore, float]] = defaultdict(dict)
        names = {item: terms_of(" ".join([item.title, *item.entry.keys])) for item in lore}
        texts = {item: names[item] | terms_of(item.source) for item in lore}
        usual_length = sum(map(len, texts.values())) / (len(lore) or 1)
        for item, terms in texts.items():
            weight = min(usual_length / (len(terms) or 1), MAX_TEXT_WEIGHT)
            for term in terms:
                self._in_texts[term][item] = weight
            for term in names[item]:
                self._in_names[term][item] = NAME_WEIGHT

    def scores(self, terms: set[str], min_rarity: float = 0) -> dict[Lore, float]:
        """Names count apart, since a word that many texts mention may still be in the title of only one."""
        scores: dict[Lore, float] = defaultdict(float)
        for index in (self._in_names, self._in_texts):
            for term in sorted(terms & index.keys()):
                rarity = math.log((self._count + 1) / (len(index[term]) + 0.5))
                if rarity > min_rarity:
                    for item, weight in index[term].items():
                        scores[item] += rarity * weight
        return scores


def terms_of(text: str, *, with_characters: bool = True) -> set[str]:
    """Words without their endings, and their starts. Chinese words are of one character or two, so both count."""
    words = search_terms(fold(text))
    characters = {character for word in words if with_characters and word[0] > "\u2e80" for character in word}
    stems = {ENDING.sub("", word) for word in words}
    return characters | stems | {f"{stem[:SHARED_START]}-" for stem in stems if len(stem) >= SHARED_START}
