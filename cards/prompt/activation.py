"""Chooses a turn's lore in passes. Each pass looks only at the entries whose keys the last one found."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from cards.lore.entry import Lore, Purpose
from cards.lore.keys import Scanned, Scanner, filled_later
from cards.macros.scene import Scene
from cards.prompt.expander import TextExpander
from cards.prompt.modules import MAX_SECTIONS_TRIED, best_matches
from cards.prompt.prepared import PreparedCard, lore_heading, section_tokens
from cards.schema import Logic
from hooks.api.trace import Trace
from hooks.base.text import estimate_tokens

# A long chain of entries yields to the event loop after this many passes.
PASSES_AT_A_TIME = 50
# Entries that always fire are served first, so that the cached start of the prompt does not depend on which others do.
# They leave up to this share of the budget to those others.
RESERVED_SHARE = 1 / 8
MAX_WEIGHT = 1e9

# The codes of lore steps in the trace: why an entry fired, or why it did not.
Trigger = Literal["constant", "forced", "sticky", "key", "match", "template"]
Unmet = Literal["excluded_key", "secondary_keys", "dont_activate", "not_yet", "other_generation", "cooldown"]
Cut = Literal["recursion", "condition", "group", "chance", "budget", "template_failed"]
TRIGGERS = get_args(Trigger)


class Verdict(NamedTuple):
    code: Trigger | Unmet | Cut
    reason: StrOrPromise

    @property
    def fired(self) -> bool:
        return self.code in TRIGGERS

    def but(self, code: Trigger | Unmet | Cut, why_not: StrOrPromise) -> "Verdict":
        return Verdict(code, filled_later(_("%(why)s, but %(why_not)s"), {"why": self.reason, "why_not": why_not}))


OVER_BUDGET = Verdict("budget", _("the lore budget is used up"))


class Activation:
    def __init__(
        self, cards: Sequence[PreparedCard], scene: Scene, expander: TextExpander, trace: Trace, *, budget: int
    ) -> None:
        # Whether each triggered entry fired, and why.
        self.verdicts: dict[Lore, Verdict] = {}
        # An ordered set: the first is served first from the budget.
        self.admitted: dict[Lore, None] = {}
        self.steady: Collection[Lore] = ()
        self.ranks = {card.owner: rank for rank, card in enumerate(cards)}
        self._cards = cards
        self._scene = scene
        self._expander = expander
        self._scanner = Scanner(trace)
        self._tokens_left = budget
        reserved = min(int(budget * RESERVED_SHARE), sum(card.occasional_tokens for card in cards))
        self._constant_tokens_left = budget - reserved
        self._chance = random.Random(scene.seed)
        self._settled: set[Lore] = set()
        self._filled_groups: set[str] = set()
        # What has fired since the last scan.
        self._unscanned: list[Scanned] = []
        # Entries that wait for a level of recursion. Level 0 is the first pass.
        self._waiting: dict[int, list[Lore]] = defaultdict(list)
        self._level = 0
        # How many messages the room had when a timer began. One from the future is of a turn that was taken back.
        now = scene.message_count
        self._timers = {
            item: began
            for card in cards
            for timer, began in scene.timers.get(card.owner.book, {}).items()
            if (item := card.timed.get(timer)) and began < now < began + item.duration
        }
        self._sticky = {item for item, began in self._timers.items() if now < began + item.entry.sticky}

    async def run(self, steady: Collection[Lore]) -> None:
        """`steady` holds the sections of modules that are in every prompt."""
        self.steady = steady
        for item in steady:
            self._admit_section(item, Verdict("constant", _("it is chosen in every turn")))
        await self._expander.write_ahead([item.text for card in self._cards for item in card.preprocessed])
        triggered, messages = list(self._sticky), self._scene.messages
        for card in self._cards:
            triggered += card.constants
            fields = {**card.owner.fields, "persona": self._scene.persona}
            for index in card.indexes(await self._expander.expand_keys(list(card.varying_keys.values()))):
                triggered += await self._scanner.scan_chat(index, messages, fields, scans_names=not card.uses_mvu)
        await self._pass(triggered)
        await self._recurse()
        if long_modules := [card for card in self._cards if card.card.notes and card.lore_tokens.keys() - steady]:
            await self._fill_budget(long_modules)

    async def _fill_budget(self, modules: list[PreparedCard]) -> None:
        """With the best matches for the latest messages, and then with the other sections in order."""
        # Indexing a long module, the first time, would hold up other rooms.
        matches = await asyncio.to_thread(best_matches, modules, self._scene.messages)
        reason = _("its words are match number %d for the latest messages")
        for place, item in enumerate(matches, 1):
            self._admit_section(item, Verdict("match", filled_later(reason, place)))
        next_in_line = Verdict("match", _("it comes next in the module"))
        for item in (item for card in modules for item in card.lore[:MAX_SECTIONS_TRIED]):
            self._admit_section(item, next_in_line)

    def _admit_section(self, item: Lore, verdict: Verdict) -> None:
        """If there is room for it. One that is too long does not keep out a later one."""
        if item not in self.admitted and estimate_tokens(item.source) < self._tokens_left:
            tokens = section_tokens(lore_heading(item.title), self._expander.preview(item.text))
            if tokens < self._tokens_left:
                self._tokens_left -= tokens
                self.admitted[item], self.verdicts[item] = None, verdict

    async def activate(self, item: Lore, *, force: bool) -> bool:
        """For `activewi`: fires an entry without its keys, and if forced also past its timers, chance and groups."""
        if item.purpose is not Purpose.LORE or item in self.admitted:
            return False
        obstacle = None if force else self._obstacle(item)
        self.verdicts[item] = obstacle or Verdict("template", _("a template activated it"))
        if force:
            self._admit(item)
        elif obstacle is None:
            await self._filter([item])
        return self.verdicts[item].fired

    def cut(self, item: Lore, code: Cut, reason: StrOrPromise) -> None:
        self.verdicts[item] = self.verdicts[item].but(code, reason)

    def next_timers(self) -> dict[str, dict[str, int]]:
        """What the room stores, by card and entry. Firing again extends nothing."""
        begun = {item: self._scene.message_count for item in self._still_firing(self.admitted) if item.duration}
        stored: dict[str, dict[str, int]] = {}
        for item, began in (begun | self._timers).items():
            stored.setdefault(item.owner.book, {})[item.timer] = began
        return stored

    async def _recurse(self) -> None:
        """Scans what has fired until nothing new does, then opens the next level of recursion."""
        levels = sorted({level for card in self._cards for level in card.recursion_levels}, reverse=True) or [1]
        self._level = levels.pop()
        passes = 0
        while (self._unscanned or levels) and self._tokens_left > 0:
            triggered = self._waiting.pop(self._level, [])
            if not self._unscanned:
                self._level = levels.pop()
                triggered += self._waiting.pop(self._level, [])
            fresh, self._unscanned = self._unscanned, []
            await self._pass(triggered + await self._scanner.scan_lore(fresh))
            if (passes := passes + 1) % PASSES_AT_A_TIME == 0:
                await asyncio.sleep(0)

    async def _pass(self, triggered: Iterable[Lore]) -> None:
        candidates = []
        for item in sorted(set(triggered) - self._settled, key=self._priority):
            if verdict := self._trigger_of(item):
                obstacle = verdict.fired and (self._obstacle(item) or self._recursion_obstacle(item))
                self.verdicts[item] = verdict.but(*obstacle) if obstacle else verdict
                candidates.append(item)
        await self._filter(self._still_firing(candidates))

    def _priority(self, item: Lore) -> tuple[bool, bool, float, int, int]:
        return not item.always_fires, item not in self._sticky, -item.entry.order, self.ranks[item.owner], item.index

    def _trigger_of(self, item: Lore) -> Verdict | None:
        if item.is_forced:
            return Verdict("forced", _("it is marked to fire in every turn"))
        verdict = Verdict("sticky", _("it is still sticky")) if item in self._sticky else self._by_keys(item)
        if verdict and "dont_activate" in item.decorators:
            return Verdict("dont_activate", _("it is marked @@dont_activate"))
        return verdict

    def _by_keys(self, item: Lore) -> Verdict | None:
        """None when the entry is not constant and none of its keys was found."""
        keys, found, logic = self._scanner.keys_of(item), self._scanner.found, item.entry.logic
        primary, secondary, additional, excluded = ([key for key in kind if key in found] for kind in keys)
        if not (primary or item.entry.constant):
            return None
        if excluded:
            reason = _("its excluded key “%(key).80s” was found in %(place)s")
            return Verdict("excluded_key", filled_later(reason, {"key": excluded[0].text, "place": found[excluded[0]]}))
        if item.entry.constant:
            return Verdict("constant", _("it is constant"))
        reason = _("its key “%(key).80s” was found in %(place)s")
        verdict = Verdict("key", filled_later(reason, {"key": primary[0].text, "place": found[primary[0]]}))
        if keys.secondary and (unmet := _unmet_logic(logic, len(secondary), len(keys.secondary))):
            return verdict.but("secondary_keys", unmet)
        if keys.additional and not additional:
            return verdict.but("secondary_keys", _("none of its additional keys"))
        return verdict

    def _obstacle(self, item: Lore) -> Verdict | None:
        if item in self._timers and item not in self._sticky:
            return Verdict("cooldown", _("it is cooling down"))
        if not_yet := item.why_not_yet(self._scene):
            return Verdict("not_yet", not_yet)
        if item.entry.triggers and "normal" not in item.entry.triggers:
            return Verdict("other_generation", _("it is only for other kinds of generation"))
        if self._scene.message_count // 2 % (every := item.number("activate_only_every") or 1):
            return Verdict("not_yet", _("it fires only every %d replies") % every)
        return None

    def _recursion_obstacle(self, item: Lore) -> Verdict | None:
        if item in self._sticky:
            return None
        if item.entry.recursion_level > self._level:
            self._waiting[item.entry.recursion_level].append(item)
            return Verdict("recursion", _("it waits for recursion level %d") % item.entry.recursion_level)
        if self._level and item.entry.exclude_recursion:
            return Verdict("recursion", _("other entries may not call it up"))
        return None

    async def _filter(self, candidates: list[Lore]) -> None:
        """Admits those that pass their conditions, their groups and their chance."""
        self._settled.update(candidates)
        if conditional := [item for item in candidates if item.conditions]:
            for item, condition in await self._expander.failed_conditions(conditional):
                self.cut(item, "condition", _("its condition “%.200s” does not hold") % condition.text.source)
        if grouped := [item for item in candidates if item.entry.groups]:
            self._settle_groups(self._still_firing(grouped))
        for item in self._still_firing(candidates):
            is_drawn = item.entry.use_probability and item not in self._sticky
            if is_drawn and self._chance.random() * 100 >= item.entry.probability:
                self.cut(item, "chance", _("it missed its chance of %g%%") % item.entry.probability)
            else:
                self._admit(item)

    def _settle_groups(self, candidates: list[Lore]) -> None:
        """One entry of a group fires. Candidates come highest order first."""
        groups: dict[str, list[Lore]] = defaultdict(list)
        for item in candidates:
            for group in item.entry.groups:
                groups[group].append(item)
        for group, members in groups.items():
            running = self._still_firing(members)
            winners = self._sticky.intersection(running)
            if running and not winners and group not in self._filled_groups:
                winners = {self._group_winner(running)}
            for item in set(running) - winners:
                self.cut(item, "group", _("another entry took its group “%.80s”") % group)

    def _group_winner(self, members: list[Lore]) -> Lore:
        best = max(map(self._key_hits, members))
        members = [item for item in members if not item.entry.group_scoring or self._key_hits(item) == best]
        if preferred := next((item for item in members if item.entry.group_override), None):
            return preferred
        weights = [min(max(item.entry.group_weight, 0), MAX_WEIGHT) for item in members]
        return self._chance.choices(members, weights if any(weights) else None)[0]

    def _key_hits(self, item: Lore) -> int:
        """Secondary keys count only where they are asked for."""
        keys = self._scanner.keys_of(item)
        secondary = keys.secondary if item.entry.logic in (Logic.AND_ANY, Logic.AND_ALL) else ()
        return sum(key in self._scanner.found for key in keys.primary + secondary)

    def _still_firing(self, candidates: Iterable[Lore]) -> list[Lore]:
        return [item for item in candidates if self.verdicts[item].fired]

    def _admit(self, item: Lore) -> None:
        text = self._expander.preview(item.text) if self._tokens_left > 0 or item.entry.ignore_budget else ""
        # A template's size is known only once it has run, and the prompt is fitted again then.
        tokens = 0 if item.text.is_template else section_tokens(lore_heading(item.title), text)
        if not (item.entry.ignore_budget or self._spend(tokens, is_constant=item.always_fires)):
            self.verdicts[item] = OVER_BUDGET
            return
        self.admitted[item] = None
        self._filled_groups.update(item.entry.groups)
        if item.purpose is Purpose.LORE and not item.entry.prevent_recursion:
            text = "\n".join([text, *self._expander.macros.hidden_keys.get(item.text, ())])
            is_constant = not (item.text.varies_with or item.is_preprocessed)
            self._unscanned.append(Scanned(text, filled_later(_("the entry “%s”"), item.title), is_constant))

    def _spend(self, tokens: int, *, is_constant: bool) -> bool:
        """Whether the tokens fit. Once over budget, all later entries of the same kind are skipped."""
        if is_constant:
            self._constant_tokens_left -= tokens
            if self._constant_tokens_left <= 0:
                return False
        self._tokens_left -= tokens
        return self._tokens_left > 0


def _unmet_logic(logic: Logic, found: int, of: int) -> StrOrPromise | None:
    is_unmet, reason = {
        Logic.AND_ANY: (found == 0, _("none of its secondary keys was found")),
        Logic.AND_ALL: (found < of, _("not all of its secondary keys were found")),
        Logic.NOT_ANY: (found > 0, _("one of its secondary keys was found")),
        Logic.NOT_ALL: (found == of, _("all of its secondary keys were found")),
    }[logic]
    return reason if is_unmet else None
