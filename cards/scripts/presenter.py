"""Shapes the story for its two readers, the model and the players, by the cards' rules. What is stored stays whole."""

import asyncio
import hashlib
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache
from django.utils.translation import gettext as _

from cards.lore.patterns import QUICK_SECONDS
from cards.macros.scene import Scene
from cards.replies.markup.markdown import Markup, read_markup
from cards.schema import CardScripts, Placement
from cards.scripts.regexes import CANNOT_MATCH, EVENT, Job, RegexRunner, Substitution, cached_pattern, substitutions_of
from cards.values.tree import Tree
from hooks.api.effects import Choices
from hooks.api.host import ChatMessage
from hooks.session import HookSession

PLACEMENTS = {"user": Placement.INPUT, "assistant": Placement.REPLY}
ASSERTION = re.compile(r"\\[bB]|\(\?!|[^\[]\^")
# What an entry's key and the cache's own tables take.
ENTRY_BYTES = 400
# More tags and pictures to convert, or more time for the patterns on a draft, would hold up other rooms.
MAX_TAGS_ON_LOOP = 200
MAX_SECONDS_ON_LOOP = 0.03
# A part that is longer than this, and than the rest of its reply, is taken for the story.
MAX_PANEL_LENGTH = 200

# A text and what it became, by the digests of its rules and the text. Rooms share it, and nothing in it goes stale.
HistoryKey = tuple[tuple[bytes, ...], str]
shaped_history: LRUCache[HistoryKey, tuple[str, str]] = LRUCache(
    64 * 2**20, getsizeof=lambda texts: ENTRY_BYTES + sum(map(sys.getsizeof, texts))
)
_history_lock = Lock()


class Shown(NamedTuple):
    # Markdown.
    text: str
    choices: Choices | None = None
    # For keepers: why `text` only says that the story is held back, and what to do.
    problem: str = ""


class Presenter:
    """Serves one turn or one opening."""

    def __init__(self, cards: Sequence[CardScripts], scene: Scene, session: HookSession) -> None:
        rules = [rule for card in cards for rule in card.rules if rule.runs]
        self._rules = sorted(rules, key=lambda rule: not rule.rewrites)
        self._scene = scene
        self._runner = RegexRunner(session)

    async def for_prompt(self, messages: Sequence[ChatMessage]) -> list[str]:
        """The texts of the history as the model reads them. The last message has depth 0."""
        texts = [message.text for message in messages]
        # If the history changed with the acting player or the turn's dice, no provider could cache it.
        scene = replace(self._scene, user=next(iter(self._scene.party), self._scene.user), seed=self._scene.room_seed)
        rules = substitutions_of([rule for rule in self._rules if rule.on_prompt], scene, prints_state=True)
        digests = {each: hashlib.sha256(ascii(each.payload).encode()).digest() for each in rules}
        missing: dict[int, HistoryKey] = {}
        jobs: list[Job] = []
        for index, message in enumerate(messages if rules else ()):
            reaching = [each for each in rules if each.rule.reaches(PLACEMENTS[message.role], len(texts) - 1 - index)]
            key = tuple(digests[each] for each in reaching), message.text
            with _history_lock:
                known = shaped_history.get(key)
            if known:
                texts[index] = known[1]
            elif reaching:
                missing[index] = key
                jobs.append((message.text, reaching))

        results, _skipped = await self._runner.run(jobs, rules)
        for (index, key), result in zip(missing.items(), results, strict=True):
            texts[index] = result if result == key[1] else result.strip()
            # A text that a rule failed on is kept too, or that rule would cost every later turn its time limit.
            with _history_lock:
                shaped_history[key] = key[1], texts[index]
        return texts

    @cached_property
    def display_rules(self) -> list[Substitution]:
        # Only a human keeper decides which variables players see.
        scene = replace(self._scene, values={}, tree=Tree(), chat_variables={})
        return substitutions_of([rule for rule in self._rules if rule.on_display], scene, prints_state=False)

    def untouched_length(self, draft: str, known: int) -> int:
        """How much of a draft no display rule can match, however it goes on. `known` is the last answer."""
        length, deadline = len(draft), time.thread_time() + MAX_SECONDS_ON_LOOP
        try:
            for each in self.display_rules:
                if time.thread_time() >= deadline:
                    return known
                pattern = cached_pattern(each.source, each.flags)
                # An assertion can fail only because the text ends there, so one character less is tried too.
                for end in (length, max(length - 1, known)) if ASSERTION.search(each.source) else (length,):
                    match = pattern.search(draft, known, end, partial=True, timeout=QUICK_SECONDS, concurrent=False)
                    length = min(length, match.start()) if match else length
        except CANNOT_MATCH:
            return known
        return length

    async def show(self, narration: str) -> Shown:
        """For a reply or a greeting, after its reasoning and update blocks have been taken out."""
        written = await _read(narration)
        if not (narration and self.display_rules):
            return Shown(written.text, written.choices)
        shown = await self._displayed(narration)
        if written.options and not shown.choices and all(option in shown.text for option in written.options):
            # A rule has redrawn the options without hiding them. Buttons do that better.
            shown = await self._displayed(written.source_without_options)
            return shown if shown.problem else Shown(shown.text, written.choices)
        return shown

    async def _displayed(self, text: str) -> Shown:
        rules = self.display_rules
        without_applications = [each for each in rules if not each.rule.is_application]
        jobs = [(text, rules)] if without_applications == rules else [(text, rules), (text, without_applications)]
        results, skipped = await self._runner.run(jobs, rules)
        if not skipped:
            markups = [await _read(result.strip()) for result in dict.fromkeys(results)]
            markup = markups[-1] if _loses_story(markups[0].text, markups[-1].text) else markups[0]
            return Shown(markup.text, markup.choices)
        # Nothing can tell which part the rule would have hidden.
        problem = _(
            "The regex script “%(name)s” could not be applied, so players were not shown this text. Edit the text "
            "to show it. Or switch the script off on the room’s page in the admin, and then use .retry or .opening."
        ) % {"name": skipped[0].label}
        self._runner.session.trace.warn(problem, code="text_withheld", event=EVENT)
        return Shown(_("(This part of the story is held back until a keeper has looked at it.)"), problem=problem)


def _loses_story(rest: str, whole: str) -> bool:
    """An application that takes the story's place would have read the story from the chat, and drawn it."""
    lost = len(whole) - len(rest)
    return lost > max(len(rest), MAX_PANEL_LENGTH) if any(map(str.isalnum, rest)) else lost > 0


async def _read(text: str) -> Markup:
    is_heavy = text.count("<") + text.count("![") > MAX_TAGS_ON_LOOP
    return await asyncio.to_thread(read_markup, text) if is_heavy else read_markup(text)
