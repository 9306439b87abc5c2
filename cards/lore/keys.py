"""An index of a card's keys, and a turn's search for them in the messages and in other lore."""

import operator
import string
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, islice
from typing import NamedTuple

import ahocorasick
import regex
from asgiref.sync import sync_to_async
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from cards.lore.entry import Lore
from cards.lore.patterns import QUICK_SECONDS, TooLarge, compile_pattern, words_of_key
from hooks.api.host import ChatMessage
from hooks.api.trace import Trace
from hooks.base.text import fold

SCAN_DEPTH = 2
MAX_SCAN_DEPTH = 100
WORD_CHARACTERS = frozenset(string.ascii_letters + string.digits + "_")
TEXTS_REMEMBERED = 20_000
# Keeps a search linear even where keys lie inside each other, as in “a”, “aa”, “aaa” and so on.
MAX_HITS_PER_CHARACTER = 16
# What one search for a pattern key may take, and all those of a turn, in processor time.
SEARCH_SECONDS = 0.1
TURN_SECONDS = 1.0

# `text % values`, once it is read. Thousands of entries may fire in a turn, and the trace words only the first.
filled_later = lazy(operator.mod, str)


@dataclass(eq=False)
class Key:
    """A key, with everything that decides whether it is found. Entries that agree on all of that share it."""

    text: str
    case_sensitive: bool
    whole_words: bool
    # How many of the latest messages it looks at.
    depth: int
    also_scans: tuple[str, ...]
    is_pattern: bool = False
    holders: list[Lore] = field(default_factory=list)

    @cached_property
    def _pattern(self) -> regex.Pattern[str]:
        source, _slash, flags = self.text[1:].rpartition("/")
        try:
            return compile_pattern(source, flags)
        except SyntaxError:
            return regex.compile(regex.escape(self.text), regex.IGNORECASE, cache_pattern=False)

    def matches(self, text: str) -> bool:
        """For a pattern. Raises TimeoutError."""
        # Handing the interpreter to other threads costs more than most searches do, so only a slow one does it.
        try:
            return bool(self._pattern.search(text, timeout=QUICK_SECONDS, concurrent=False))
        except TimeoutError:
            return bool(self._pattern.search(text, timeout=SEARCH_SECONDS, concurrent=True))


class Keys(NamedTuple):
    primary: tuple[Key, ...] = ()
    secondary: tuple[Key, ...] = ()
    additional: tuple[Key, ...] = ()
    excluded: tuple[Key, ...] = ()


class KeyIndex:
    def __init__(self, lore: Sequence[Lore], expanded: Mapping[tuple[Lore, str], str], *, whole_words: bool) -> None:
        """`expanded` holds what an entry's key reads as, where it has macros."""
        keys: dict[tuple[object, ...], Key] = {}

        def keys_for(item: Lore, texts: tuple[str, ...]) -> Iterator[Key]:
            entry = item.entry
            depth = SCAN_DEPTH if entry.scan_depth is None else min(max(entry.scan_depth, 0), MAX_SCAN_DEPTH)
            is_whole = whole_words if entry.whole_words is None else entry.whole_words
            for text in filter(None, (expanded.get((item, text), text) for text in texts)):
                settings = text, bool(entry.case_sensitive), is_whole, depth, entry.also_scans
                key = keys.setdefault(settings, Key(*settings))
                key.holders.append(item)
                yield key

        self.keys_of = {
            item: Keys(*[tuple(keys_for(item, texts)) if texts else () for texts in item.keys_by_kind]) for item in lore
        }
        self.depth = max((key.depth for key in keys.values()), default=0)
        self.also_scans = sorted({name for key in keys.values() for name in key.also_scans})
        # Patterns that name no word for the index to look out for, and so are tried on every text.
        self.unindexed: list[Key] = []
        # One searches the text as it is, and one the folded text.
        self._automata: dict[Callable[[str], str], ahocorasick.Automaton] = defaultdict(ahocorasick.Automaton)
        for key in keys.values():
            self._add(key)
        for automaton in self._automata.values():
            automaton.make_automaton()
        # For lore, which is scanned again in every turn that it fires in.
        self.find_cached = lru_cache(maxsize=TEXTS_REMEMBERED)(self.find)

    def find(self, text: str) -> tuple[Key, ...]:
        """The plain keys that the text holds, and the patterns whose words it holds."""
        searches = (_search(automaton, spell(text)) for spell, automaton in self._automata.items() if automaton)
        return tuple(dict.fromkeys(chain.from_iterable(searches)))

    def _add(self, key: Key) -> None:
        try:
            words = words_of_key(key.text)
        except TooLarge:
            # The import report has named it.
            return
        key.is_pattern = words is not None
        if key.is_pattern and not words:
            self.unindexed.append(key)
        spell = str if key.case_sensitive and not key.is_pattern else _folded
        automaton = self._automata[spell]
        for word in map(spell, [key.text] if words is None else words):
            _word, keys = known = automaton.get(word, (word, []))
            keys.append(key)
            automaton.add_word(word, known)


def _folded(text: str) -> str:
    """Phones type a curly apostrophe."""
    return fold(text).replace("’", "'")


def _search(automaton: ahocorasick.Automaton, text: str) -> Iterator[Key]:
    # For each word that was met: whether it has stood as a whole word yet.
    seen_whole: dict[str, bool] = {}
    for last, (word, keys) in islice(automaton.iter(text), MAX_HITS_PER_CHARACTER * len(text)):
        # A phrase always counts as whole. A Chinese character beside a key counts as a boundary.
        first = last + 1 - len(word)
        is_whole = " " in word or WORD_CHARACTERS.isdisjoint(text[first - 1 : first] + text[last + 1 : last + 2])
        if word not in seen_whole or (is_whole and not seen_whole[word]):
            seen_whole[word] = is_whole
            yield from (key for key in keys if is_whole or key.is_pattern or not key.whole_words)


class Scanned(NamedTuple):
    text: str
    # Where the text is from, for the trace.
    origin: StrOrPromise
    # It reads the same in every turn, so what it holds is worth remembering.
    is_constant: bool = False


class Scanner:
    """Serves one turn. Both scans return the entries with a key that was just found."""

    def __init__(self, trace: Trace) -> None:
        # Where each key was first found.
        self.found: dict[Key, StrOrPromise] = {}
        self._trace = trace
        self._indexes: list[KeyIndex] = []
        self._too_slow: set[str] = set()
        self._seconds_left = TURN_SECONDS

    def keys_of(self, item: Lore) -> Keys:
        return next((index.keys_of[item] for index in self._indexes if item in index.keys_of), Keys())

    async def scan_chat(
        self, index: KeyIndex, messages: Sequence[ChatMessage], fields: Mapping[str, str], *, scans_names: bool
    ) -> list[Lore]:
        """Adds the index to the search. `fields` are the other texts that its keys may ask for."""
        self._indexes.append(index)
        latest = messages[::-1][: index.depth]
        # Patterns written for SillyTavern find the start of a message by this mark.
        lines = [f"\x01{m.name}: {m.text}" if scans_names and m.name else f"\x01{m.text}" for m in latest]
        window = cache(lambda depth: Scanned("\n".join(lines[:depth]), _("the messages")))
        candidates = [(key, window(key.depth)) for key in index.unindexed if key.depth]
        for age, line in enumerate(lines):
            origin = filled_later(_("message %d from the end"), age + 1) if age else _("the latest message")
            keys = (key for key in index.find(line) if key.depth > age)
            candidates += ((key, window(key.depth) if key.is_pattern else Scanned(line, origin)) for key in keys)
        for name in index.also_scans:
            text = Scanned(fields.get(name, ""), filled_later(_("the field %s"), name))
            candidates += ((key, text) for key in (*index.find(text.text), *index.unindexed) if name in key.also_scans)
        return await self._confirm(candidates)

    async def scan_lore(self, texts: Sequence[Scanned]) -> list[Lore]:
        candidates: list[tuple[Key, Scanned]] = []
        for index in self._indexes:
            for text in texts:
                keys = index.find_cached(text.text) if text.is_constant else index.find(text.text)
                candidates += ((key, text) for key in keys if key not in self.found)
            if index.unindexed and texts and self._seconds_left > 0:
                joined = Scanned("\n".join(text.text for text in texts), _("other entries"))
                candidates += ((key, joined) for key in index.unindexed)
        return await self._confirm(candidates)

    async def _confirm(self, candidates: list[tuple[Key, Scanned]]) -> list[Lore]:
        """A plain key is in its text for certain. A pattern still has to be matched against it."""

        def confirm() -> list[Lore]:
            touched = []
            for key, text in candidates:
                if key not in self.found and (not key.is_pattern or self._matches(key, text.text)):
                    self.found[key] = text.origin
                    touched += key.holders
            return touched

        has_pattern = any(key.is_pattern for key, _text in candidates)
        # Unlike asyncio's threads, asgiref's know the language of the warnings.
        return await sync_to_async(confirm, thread_sensitive=False)() if has_pattern else confirm()

    def _matches(self, key: Key, text: str) -> bool:
        if self._seconds_left <= 0 or key.text in self._too_slow:
            return False
        warn = partial(self._trace.warn, script=key.holders[0].text.name, event="lore")
        started, is_found = time.thread_time(), False
        try:
            is_found = key.matches(text)
        except TimeoutError:
            self._too_slow.add(key.text)
            warn(_("The key %.200s took too long and counts as not found.") % key.text, code="slow_pattern")
        self._seconds_left -= time.thread_time() - started
        if self._seconds_left <= 0:
            message = _("Pattern keys have used up their time in this turn. The rest count as not found.")
            warn(str(message), code="pattern_time")
        return is_found
