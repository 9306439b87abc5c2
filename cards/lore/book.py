from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cards.lore.decorators import Purpose
from cards.lore.entry import Lore
from cards.lore.keys import Key, KeyIndex
from cards.macros.passage import Passage, Voice

SCAN_DEPTH = 2


class Keys(NamedTuple):
    primary: tuple[Key, ...] = ()
    secondary: tuple[Key, ...] = ()
    additional: tuple[Key, ...] = ()
    excluded: tuple[Key, ...] = ()


class Triggers:
    """Some entries' keys, indexed, with the way back from a key to its entries."""

    def __init__(self, lore: Iterable[Lore], *, whole_words: bool, spell: Callable[[Lore, str], str]) -> None:
        self.keys = {item: _keys_of(item, whole_words, spell) for item in lore}
        self.holders: dict[Key, list[Lore]] = defaultdict(list)
        for item, keys in self.keys.items():
            for key in dict.fromkeys(key for kind in keys for key in kind):
                self.holders[key].append(item)
        self.index = KeyIndex(self.holders)


class Book:
    """A card's entries, sorted once so that a turn touches only those that it may use."""

    def __init__(self, lore: list[Lore], voice: Voice) -> None:
        self.name = voice.book
        self.fields = voice.fields
        self.lore = lore
        self._by_purpose: dict[Purpose, list[Lore]] = {purpose: [] for purpose in Purpose}
        for item in self.lore:
            if item.is_on:
                self._by_purpose[item.purpose].append(item)
        # MVU turns off SillyTavern's whole-word matching and speakers' names, and its cards count on that.
        self.whole_words = self.scans_names = not self.meant_for(Purpose.INITIAL_TREE)

        ordinary = self.meant_for(Purpose.LORE)
        self.constants = [item for item in ordinary if item.entry.constant or item.is_forced]
        self.constants += self.meant_for(Purpose.PROMPT_START) + self.meant_for(Purpose.PROMPT_END)
        # This also parses every entry's macros now, so that no turn has to.
        self.preprocessed = [item for item in ordinary if item.text.is_template and item.is_preprocessed]
        self.timed = {item.timer: item for item in ordinary if item.entry.sticky > 0 or item.entry.cooldown > 0}
        self.recursion_levels = {item.entry.recursion_level for item in ordinary if item.entry.recursion_level > 0}

        # Keys with macros or templates in them are indexed anew in each turn.
        self.live_keys = {item: keys for item in ordinary if (keys := _live_keys(item))}
        fixed = (item for item in ordinary if item not in self.live_keys)
        self.triggers = Triggers(fixed, whole_words=self.whole_words, spell=lambda _item, key: key)

    def meant_for(self, purpose: Purpose) -> list[Lore]:
        return self._by_purpose[purpose]


def _live_keys(item: Lore) -> dict[str, Passage]:
    passages = {key: item.passage(key, " (key)") for key in item.keys if "{{" in key or "<" in key}
    return {key: text for key, text in passages.items() if (item.is_preprocessed if text.is_template else text.macros)}


def _keys_of(item: Lore, whole_words: bool, spell: Callable[[Lore, str], str]) -> Keys:
    entry = item.entry
    settings = (
        bool(entry.case_sensitive),
        whole_words if entry.whole_words is None else entry.whole_words,
        SCAN_DEPTH if entry.scan_depth is None else max(entry.scan_depth, 0),
        entry.also_scans,
    )

    def keys(texts: tuple[str, ...]) -> tuple[Key, ...]:
        return tuple(Key(spelled, *settings) for text in texts if (spelled := spell(item, text))) if texts else ()

    secondary = entry.secondary_keys if entry.selective else ()
    return Keys(keys(entry.keys), keys(secondary), keys(item.additional_keys), keys(item.exclude_keys))
