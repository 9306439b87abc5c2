"""Which of a module's sections are in the prompt: all if they fit, and else its start and those that match best."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nlargest

from cards.lore.entry import Lore
from cards.lore.ranking import terms_of
from cards.prompt.prepared import PreparedCard
from hooks.api.host import ChatMessage

# Of the budget, for the start of a long module. That is in every prompt, so providers can cache it.
START_SHARE = 0.4
MESSAGES_MATCHED = 6
# What a message counts for, beside the one after it. The inputs that the turn answers all count in full.
FADING = 0.5
MAX_SECTIONS_TRIED = 300
# A word that nearly all sections have tells none apart.
MIN_RARITY = 0.1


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
    totals: dict[Lore, float] = defaultdict(float)
    weight = 1.0
    for message in reversed(messages[-MESSAGES_MATCHED:]):
        if weight < 1 or message.role != "user":
            weight *= FADING
        for card in modules:
            scores = card.word_index.scores(terms_of(message.text), MIN_RARITY)
            # A long message counts for no more than a short one.
            best = max(scores.values(), default=1)
            for item, score in scores.items():
                totals[item] += weight * score / best
    return nlargest(MAX_SECTIONS_TRIED, totals, key=totals.__getitem__)
