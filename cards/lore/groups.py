"""Inclusion groups: of the entries that share a group, one fires."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from cards.lore.entry import Lore

MAX_WEIGHT = 1e9


def group_losers(
    candidates: Sequence[Lore],
    *,
    filled: Collection[str],
    sticky: Collection[Lore],
    score: Callable[[Lore], int],
    chance: random.Random,
) -> dict[Lore, str]:
    """Each candidate that is left out, with the group that it lost in. Candidates come highest order first."""
    groups: dict[str, list[Lore]] = defaultdict(list)
    for item in candidates:
        for group in item.entry.groups:
            groups[group].append(item)
    losers: dict[Lore, str] = {}
    for group, members in groups.items():
        running = [item for item in members if item not in losers]
        winners = {item for item in running if item in sticky}
        if running and not winners and group not in filled:
            winners = {_winner(running, score, chance)}
        losers |= {item: group for item in running if item not in winners}
    return losers


def _winner(members: list[Lore], score: Callable[[Lore], int], chance: random.Random) -> Lore:
    if any(item.entry.group_scoring for item in members):
        best = max(map(score, members))
        members = [item for item in members if not item.entry.group_scoring or score(item) == best]
    if preferred := next((item for item in members if item.entry.group_override), None):
        return preferred
    weights = [min(max(item.entry.group_weight, 0), MAX_WEIGHT) for item in members]
    return chance.choices(members, weights if any(weights) else None)[0]
