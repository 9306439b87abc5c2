"""The AI Keeper's `read_lore` tool, which finds entries whether or not they have fired, and its lists of titles."""

import asyncio
from collections.abc import Container, Iterable, Sequence
from itertools import islice

from cards.lore.entry import Lore, Purpose
from cards.lore.ranking import terms_of
from cards.macros.scene import Scene
from cards.prompt.expander import TextExpander
from cards.prompt.prepared import PreparedCard, PromptSection, lore_heading, section_tokens
from hooks.api.trace import Trace
from hooks.base.text import estimate_tokens, fold
from hooks.session.hook_session import HookSession

MAX_RESULTS = 5
# Conditions and templates may run JavaScript, so only the best matches are tried.
MAX_TRIED = 30
MAX_QUERY_CHARACTERS = 200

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
    # Searching a large book takes long enough to hold up other rooms.
    matches = await asyncio.to_thread(_search, query[:MAX_QUERY_CHARACTERS], cards, scene, expander)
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


def _search(query: str, cards: Sequence[PreparedCard], scene: Scene, expander: TextExpander) -> list[Lore]:
    """A whole title gives only its entries. Else they rank by a whole key, a title in the query, and rare words."""
    query = " ".join(fold(query).split()).removesuffix(" (secret)")
    lore = [item for card in cards for item in card.meant_for(Purpose.LORE) if item.can_be_looked_up]
    names = {item: list(map(fold, expander.names_of(item))) for item in lore if _is_available(item, scene) is not False}
    if titled := [item for item in names if query and names[item][0] == query]:
        return titled
    # Nearly every entry shares some Chinese character with a query.
    terms = terms_of(query, with_characters=False)
    scores = {item: score for card in cards for item, score in card.word_index.scores(terms).items()}

    def rank(item: Lore) -> tuple[bool, bool, float]:
        title, *keys = names[item]
        return query in keys, bool(item in scores and title and title in query), scores.get(item, 0)

    return sorted((item for item in names if any(rank(item))), key=rank, reverse=True)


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
