"""The AI Keeper's `read_lore` tool, which finds entries whether or not they have fired, and its lists of titles."""

import asyncio
import math
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import islice

from cards.lore.entry import Lore, Purpose
from cards.macros.scene import Scene
from cards.prompt.expander import TextExpander
from cards.prompt.prepared import PreparedCard, PromptSection, lore_heading, section_tokens
from hooks.api.trace import Trace
from hooks.base.text import estimate_tokens, fold, search_terms
from hooks.session.hook_session import HookSession

MAX_RESULTS = 5
# Conditions and templates may run JavaScript, so only the best matches are tried.
MAX_TRIED = 30
MAX_QUERY_CHARACTERS = 200
# What a term is worth in a title or key, against 1 in the text.
NAME_WEIGHT = 4

HEADING = "Lore that read_lore can look up, by title"
CHANGING_HEADING = "More lore that read_lore can look up now"
SEPARATOR = " | "
# The shares of the cards' budget that the two lists may take, and the most for each.
STABLE_SHARE, CHANGING_SHARE, MAX_TOKENS = 0.1, 0.02, 4_000
MAX_CONDITIONS_TRIED = 200


async def read_lore(
    query: str, cards: Sequence[PreparedCard], scene: Scene, session: HookSession, trace: Trace
) -> list[PromptSection]:
    """The best matches, best first, as the prompt would show them now. Nothing that they write is kept."""
    expander = TextExpander(cards, scene, session, trace, dry_run=True)
    lore = [item for card in cards for item in card.meant_for(Purpose.LORE) if item.can_be_looked_up]
    lore = [item for item in lore if _is_available(item, scene) is not False]
    # Searching a large book takes long enough to hold up other rooms.
    matches = await asyncio.to_thread(_search, query[:MAX_QUERY_CHARACTERS], lore, expander.names_of)
    sections = []
    for item in matches[:MAX_TRIED]:
        if await expander.failed_conditions([item]):
            continue
        if text := (await expander.finished(item.text)).strip():
            sections.append(PromptSection(lore_heading(expander.title_of(item)), text, item.entry.secret))
        if len(sections) == MAX_RESULTS:
            break
    return sections


def _is_available(item: Lore, scene: Scene) -> bool | None:
    """None when it takes JavaScript to tell."""
    outcomes = {test.holds(scene) for test in item.conditions}
    if item.why_not_yet(scene) or False in outcomes:
        return False
    return None if None in outcomes else True


def _search(query: str, lore: list[Lore], names_of: Callable[[Lore], list[str]]) -> list[Lore]:
    """A whole title gives only its entries. Else they rank by a whole key, a title in the query, and rare words."""
    # It reads the entries each time, since an index like a module's would double the memory of a large card.
    query = " ".join(fold(query).split()).removesuffix(" (secret)")
    names = {item: [fold(name) for name in names_of(item)] for item in lore}
    if titled := [item for item in lore if query and names[item][0] == query]:
        return titled
    texts = {item: ("\n".join(names[item]), fold(item.source)) for item in lore}
    scores: dict[Lore, float] = defaultdict(float)
    for term in search_terms(query):
        # A word matches at the start of a word, so "bell" finds "bells" and not "rebellion".
        search = re.compile(rf"(?<![a-z0-9]){term}" if term.isascii() else term).search
        weights = {
            item: weight
            for item, (name, text) in texts.items()
            if (weight := NAME_WEIGHT * bool(search(name)) + bool(term in text and search(text)))
        }
        for item, weight in weights.items():
            scores[item] += weight * math.log(1 + len(lore) / len(weights))

    def rank(item: Lore) -> tuple[bool, bool, float]:
        title, *keys = names[item]
        return query in keys, bool(scores[item] and title and title in query), scores[item]

    return sorted((item for item in lore if any(rank(item))), key=rank, reverse=True)


def title_lists(
    cards: Sequence[PreparedCard], scene: Scene, expander: TextExpander, steady: Container[Lore]
) -> tuple[list[PromptSection], list[PromptSection]]:
    """The sections for the stable and the changing part of the prompt.

    The second names entries whose title or condition depends on the turn. An entry whose condition needs JavaScript is
    in neither, since listing it would run that code in every turn.
    """
    fixed = (item for card in cards for item in card.always_listed if item not in steady)
    varying = islice((item for card in cards for item in card.sometimes_listed), MAX_CONDITIONS_TRIED)
    available = (item for item in varying if _is_available(item, scene))
    return (
        _listed(HEADING, fixed, expander, scene.budget_tokens * STABLE_SHARE),
        _listed(CHANGING_HEADING, available, expander, scene.budget_tokens * CHANGING_SHARE),
    )


def _listed(heading: str, lore: Iterable[Lore], expander: TextExpander, budget: float) -> list[PromptSection]:
    more = "… and more"
    tokens_left = min(budget, MAX_TOKENS) - section_tokens(heading, SEPARATOR + more)
    kept: dict[str, None] = {}
    for item in lore:
        title = expander.title_of(item)
        if not title or (title := f"{title} (secret)" if item.entry.secret else title) in kept:
            continue
        if (tokens_left := tokens_left - estimate_tokens(title + SEPARATOR)) < 0:
            return [PromptSection(heading, SEPARATOR.join([*kept, more]))] if kept else []
        kept[title] = None
    return [PromptSection(heading, SEPARATOR.join(kept))] if kept else []
