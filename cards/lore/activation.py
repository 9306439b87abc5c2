"""Chooses a turn's lore in passes. Each pass looks only at the entries that the last one gave a reason to."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

from cards.lore import rules
from cards.lore.book import Book, Triggers
from cards.lore.decorators import Purpose
from cards.lore.entry import Lore
from cards.lore.groups import group_losers
from cards.lore.rules import Verdict
from cards.lore.scanning import Scanned, Scanner
from cards.lore.timers import Timers
from cards.scene import Scene
from cards.tokens import estimate_tokens
from cards.writer import Writer
from hooks.trace import Trace

OVER_BUDGET = Verdict(False, "the lore budget is used up")
# A long chain of entries lets other rooms have the event loop this often.
PASSES_AT_A_TIME = 50


class Activation:
    def __init__(self, books: Sequence[Book], scene: Scene, writer: Writer, trace: Trace, *, budget: int) -> None:
        # The last word on every entry that something called for.
        self.verdicts: dict[Lore, Verdict] = {}
        # An ordered set: in the order of their claim on the budget.
        self.admitted: dict[Lore, None] = {}
        self.timers = Timers(books, scene)
        self._books = books
        self._rank = {book.name: rank for rank, book in enumerate(books)}
        self._scene = scene
        self._writer = writer
        self._scanner = Scanner(trace)
        self._tokens_left = budget
        self._chance = random.Random(scene.seed)
        self._settled: set[Lore] = set()
        self._filled_groups: set[str] = set()
        # Entries that wait for a level of recursion. Level 0 is the first pass.
        self._waiting: dict[int, list[Lore]] = defaultdict(list)
        self._level = 0

    async def run(self) -> None:
        await self._writer.write_ahead([item.text for book in self._books for item in book.preprocessed])
        triggers = {book: await self._triggers_of(book) for book in self._books}
        mentioned = await self._scanner.scan_chat(triggers, self._scene)
        constants = [item for book in self._books for item in book.constants]
        await self._recurse(await self._pass([*constants, *self.timers.sticky, *mentioned]))

    async def summon(self, item: Lore, *, force: bool) -> bool:
        """For `activewi`: fires an entry without its keys, and if forced also past its timers, chance and groups."""
        if item.purpose is not Purpose.LORE or item in self.admitted:
            return False
        obstacle = None if force else self._obstacle(item)
        self.verdicts[item] = Verdict(obstacle is None, obstacle or "a template activated it")
        if force:
            self._admit(item)
        elif obstacle is None:
            await self._filter([item])
        return self.verdicts[item].fired

    def cut(self, item: Lore, why: str) -> None:
        self.verdicts[item] = Verdict(False, f"{self.verdicts[item].reason}, but {why}")

    def place_in_line(self, item: Lore) -> tuple[int, int]:
        return self._rank[item.voice.book], item.index

    async def _triggers_of(self, book: Book) -> list[Triggers]:
        triggers = [book.triggers]
        if book.named:
            triggers.append(book.named_triggers(self._scene.user, self._writer.macros.char_of(book.named[0].text)))
        if book.live:
            triggers.append(book.index(book.live, await self._writer.expand_keys(book.keys_to_expand(book.live))))
        return triggers

    async def _recurse(self, fresh: list[Scanned]) -> None:
        """Scans what has fired until nothing new does, then opens the next level of recursion."""
        levels = sorted({level for book in self._books for level in book.recursion_levels}, reverse=True) or [1]
        self._level = levels.pop()
        passes = 0
        while (fresh or levels) and self._tokens_left > 0:
            called = self._waiting.pop(self._level, [])
            if not fresh:
                self._level = levels.pop()
                called += self._waiting.pop(self._level, [])
            fresh = await self._pass(called + await self._scanner.scan_lore(fresh))
            if (passes := passes + 1) % PASSES_AT_A_TIME == 0:
                await asyncio.sleep(0)

    async def _pass(self, called: Iterable[Lore]) -> list[Scanned]:
        """Returns the text that the next pass scans."""
        unsettled = sorted({item for item in called if item not in self._settled}, key=self._priority)
        verdicts = {item: verdict for item in unsettled if (verdict := self._judge(item))}
        self.verdicts |= verdicts
        return await self._filter([item for item, verdict in verdicts.items() if verdict.fired])

    def _priority(self, item: Lore) -> tuple[bool, float, tuple[int, int]]:
        return item not in self.timers.sticky, -item.entry.order, self.place_in_line(item)

    def _judge(self, item: Lore) -> Verdict | None:
        verdict = self._call_for(item)
        if verdict and verdict.fired and (obstacle := self._obstacle(item) or self._recursion_bar(item)):
            return Verdict(False, f"{verdict.reason}, but {obstacle}")
        return verdict

    def _call_for(self, item: Lore) -> Verdict | None:
        if item.is_forced or item.purpose is not Purpose.LORE:
            return Verdict(True, "it is marked to fire in every turn")
        if item in self.timers.sticky:
            verdict: Verdict | None = Verdict(True, "it is still sticky")
        else:
            verdict = rules.by_keys(item, *self._scanner.findings(item))
        return (
            Verdict(False, "it is marked @@dont_activate")
            if verdict and "dont_activate" in item.decorators
            else verdict
        )

    def _obstacle(self, item: Lore) -> str | None:
        return "it is cooling down" if item in self.timers.cooling else rules.too_early(item, self._scene)

    def _recursion_bar(self, item: Lore) -> str | None:
        if item in self.timers.sticky:
            return None
        if item.entry.recursion_level > self._level:
            self._waiting[item.entry.recursion_level].append(item)
            return f"it waits for recursion level {item.entry.recursion_level}"
        return "other entries may not call it up" if self._level and item.entry.exclude_recursion else None

    async def _filter(self, candidates: list[Lore]) -> list[Scanned]:
        self._settled.update(candidates)
        failed = await self._writer.failed_conditions([c for item in candidates for c in item.conditions])
        for item in candidates:
            for condition in failed.intersection(item.conditions):
                self.cut(item, f"its condition “{condition.passage.source[:200]}” does not hold")
        for item, group in self._group_losers(self._standing(candidates)).items():
            self.cut(item, f"another entry took its group “{group[:80]}”")
        for item in self._standing(candidates):
            is_drawn = item.entry.use_probability and item not in self.timers.sticky
            if is_drawn and self._chance.random() * 100 >= item.entry.probability:
                self.cut(item, f"it missed its chance of {item.entry.probability:g}%")
        return [text for item in self._standing(candidates) if (text := self._admit(item))]

    def _standing(self, candidates: list[Lore]) -> list[Lore]:
        return [item for item in candidates if self.verdicts[item].fired]

    def _group_losers(self, candidates: list[Lore]) -> dict[Lore, str]:
        return group_losers(
            candidates,
            filled=self._filled_groups,
            sticky=self.timers.sticky,
            score=lambda item: rules.score(item, *self._scanner.findings(item)),
            chance=self._chance,
        )

    def _admit(self, item: Lore) -> Scanned | None:
        """The first entry that does not fit takes all after it along."""
        if self._tokens_left <= 0 and not item.entry.ignore_budget:
            self.verdicts[item] = OVER_BUDGET
            return None
        text = self._writer.preview(item.text)
        # A template's size is known only once it has run, and the prompt is fitted again then.
        if not (item.entry.ignore_budget or item.text.is_template):
            self._tokens_left -= estimate_tokens(text)
            if self._tokens_left <= 0:
                self.verdicts[item] = OVER_BUDGET
                return None
        self.admitted[item] = None
        self._filled_groups.update(item.entry.groups)
        if item.entry.prevent_recursion or item.purpose is not Purpose.LORE:
            return None
        return Scanned(text, f"the entry “{item.title}”", recurs=not (item.text.varies_with or item.is_preprocessed))
