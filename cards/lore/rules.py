"""The rules that look at one entry alone. Each gives its reason in the trace's words."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from cards.lore.book import Keys
from cards.lore.entry import Lore
from cards.lore.keys import Key
from cards.scene import Scene
from cards.schema import Logic

LOGICS: dict[Logic, tuple[Callable[[list[bool]], bool], str]] = {
    Logic.AND_ANY: (any, "none of its secondary keys was found"),
    Logic.AND_ALL: (all, "not all of its secondary keys were found"),
    Logic.NOT_ANY: (lambda hits: not any(hits), "one of its secondary keys was found"),
    Logic.NOT_ALL: (lambda hits: not all(hits), "all of its secondary keys were found"),
}


class Verdict(NamedTuple):
    fired: bool
    reason: str


def too_early(item: Lore, scene: Scene) -> str | None:
    """Why the entry cannot fire at this point of the story."""
    if scene.message_count < item.entry.delay:
        return f"it is delayed until message {item.entry.delay}"
    if item.entry.triggers and "normal" not in item.entry.triggers:
        return "it is only for other kinds of generation"
    if not item.decorators:
        return None
    replies = scene.message_count // 2
    if replies < (after := item.number("activate_only_after") or 0):
        return f"it waits for {after} replies"
    if replies % (every := item.number("activate_only_every") or 1):
        return f"it fires only every {every} replies"
    if item.number("is_greeting") not in (None, scene.greeting):
        return "it belongs to another greeting"
    return None


def by_keys(item: Lore, keys: Keys, found: Mapping[Key, str]) -> Verdict | None:
    """None when nothing called for the entry."""
    primary = next((key for key in keys.primary if key in found), None)
    if not (primary or item.entry.constant):
        return None
    if excluded := next((key for key in keys.excluded if key in found), None):
        return Verdict(False, f"its excluded key “{excluded.text[:80]}” was found in {found[excluded]}")
    if item.entry.constant or primary is None:
        return Verdict(True, "it is constant")
    reason = f"its key “{primary.text[:80]}” was found in {found[primary]}"
    passes, failure = LOGICS[item.entry.logic]
    if keys.secondary and not passes([key in found for key in keys.secondary]):
        return Verdict(False, f"{reason}, but {failure}")
    if keys.additional and not any(key in found for key in keys.additional):
        return Verdict(False, f"{reason}, but none of its additional keys")
    return Verdict(True, reason)


def score(item: Lore, keys: Keys, found: Mapping[Key, str]) -> int:
    """The key hits that count in a group. Secondary keys count only where they are asked for."""
    secondary = keys.secondary if item.entry.logic in (Logic.AND_ANY, Logic.AND_ALL) else ()
    return sum(key in found for key in keys.primary + secondary)
