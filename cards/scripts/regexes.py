"""Shapes the story for the model and for the players by the cards' regex scripts. What is stored stays whole.

They run in the sandbox. A script may hide a secret, so one that cannot run there is not simply skipped: it gets a
second try on the engine that matches lore keys, and the caller is told if that fails too.
"""

import asyncio
import hashlib
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import regex
from asgiref.sync import sync_to_async
from cachetools import LRUCache, cached
from django.utils.translation import gettext as _
from pydantic import BaseModel, TypeAdapter

from cards.lore.patterns import QUICK_SECONDS, TooLarge, compile_pattern
from cards.macros.expansion import Macros, for_pattern
from cards.macros.scene import Scene
from cards.macros.syntax import STATE, VARIABLES, Call, CardText, MacroOwner, without_tags
from cards.replies.markup import Markup, read_markup
from cards.schema import CardScripts, PatternMacros, Placement, RegexRule
from cards.values.tree import Tree
from hooks.api.effects import Choices
from hooks.api.host import ChatMessage
from hooks.base import limits
from hooks.base.text import clean_text
from hooks.sandbox.pool import can_run_scripts
from hooks.session.hook_session import HookSession, Program

EVENT = "regex"
MAX_TEXT_LENGTH = 1_000_000
MAX_PARSED_CHARACTERS = 8_000_000

# Inner slashes need no escape. Any other pattern is a bare source without flags.
WITH_FLAGS = re.compile(r"/(.+)/([dgimsuvy]*)\s*", re.DOTALL)
CAPTURE = re.compile(r"(\$\d{1,9}|\$<\w{1,100}>|\{\{match\}\})", re.IGNORECASE)
# Stands for a "$" that a macro printed, so that a player called "$1" is no capture. No stored text holds a NUL.
PRINTED_DOLLAR = "\0"
CANNOT_MATCH = (TimeoutError, MemoryError, TooLarge, SyntaxError)
PLACEMENTS = {"user": Placement.INPUT, "assistant": Placement.REPLY}
ASSERTION = re.compile(r"\\[bB]|\(\?!|[^\[]\^")
# More tags and pictures to convert, or more time for the patterns on a draft, would hold up other rooms.
MAX_TAGS_ON_LOOP = 200
MAX_SECONDS_ON_LOOP = 0.03
# A part that is longer than this, and than the rest of its reply, is taken for the story.
MAX_PANEL_LENGTH = 200

# By size, since a pattern of a few characters can take megabytes.
cached_pattern = cached(LRUCache(16 * 2**20, getsizeof=sys.getsizeof), lock=Lock())(compile_pattern)
# What a text became, by a digest of it and its rules. Rooms share it. An entry's key and tables take 400 bytes.
shaped_history: LRUCache[bytes, str] = LRUCache(64 * 2**20, getsizeof=lambda text: 400 + sys.getsizeof(text))
_history_lock = Lock()


class RegexResult(BaseModel):
    texts: list[str]
    # Why a pattern is not valid, by its rule's index.
    invalid: dict[int, str]


PROGRAM = Program(Path(__file__).parent / "js/regex.js", TypeAdapter(RegexResult))


@dataclass(frozen=True, eq=False)
class Substitution:
    """A rule with its macros expanded. That is done first, so what a rule captures is never read for macros."""

    rule: RegexRule
    source: str
    flags: str
    # The replacement: texts, with the number or name of a capture between each two.
    parts: tuple[str | int, ...]
    trimmed: tuple[str, ...]

    @property
    def payload(self) -> dict[str, object]:
        return {"source": self.source, "flags": self.flags, "parts": self.parts, "trimmed": self.trimmed}

    def apply(self, text: str, timeout: float) -> str:
        """What js/regex.js does. Raises one of CANNOT_MATCH."""
        if timeout <= 0:
            # Compiling takes time too, and cannot be stopped.
            raise TimeoutError
        room_left = MAX_TEXT_LENGTH

        def fill(match: regex.Match[str]) -> str:
            nonlocal room_left
            captures = dict(enumerate([match[0], *match.groups("")])) | match.groupdict("")
            for unwanted in self.trimmed:
                captures = {group: capture.replace(unwanted, "") for group, capture in captures.items()}
            pieces = []
            for index, part in enumerate(self.parts):
                pieces.append(captures.get(part, "") if index % 2 else str(part))
                room_left -= len(pieces[-1]) + 1
                if room_left < 0:
                    raise TooLarge
            return "".join(pieces)

        pattern = cached_pattern(self.source, self.flags)
        return str(pattern.sub(fill, text, count=0 if "g" in self.flags else 1, timeout=timeout, concurrent=True))


@cached(LRUCache(MAX_PARSED_CHARACTERS, getsizeof=lambda text: 1_000 + len(text.source)), lock=Lock())
def _replacement_of(rule: RegexRule) -> CardText:
    replacement = rule.replacement
    if rule.is_application:
        # Of the page, only the lines with a capture or its label, and then the captures that only its script reads.
        lines = pairwise([*filter(None, read_markup(replacement).text.splitlines()), ""])
        kept = [line for line, following in lines if CAPTURE.search(line) or CAPTURE.fullmatch(following)]
        shown = CAPTURE.findall("\n".join(kept))
        kept += dict.fromkeys(capture for capture in CAPTURE.findall(replacement) if capture not in shown)
        replacement = "".join(f"<div>{line}</div>" for line in kept)
    return CardText(rule.label, without_tags(replacement), MacroOwner(rule.card, rule.char, {}))


def substitutions_of(rules: Sequence[RegexRule], scene: Scene, *, prints_state: bool) -> list[Substitution]:
    def in_replacement(text: str, call: Call) -> str:
        is_state = call.name in STATE or call.name in VARIABLES
        return "" if is_state and not prints_state else text.replace("$", PRINTED_DOLLAR)

    substitutions = []
    macros = Macros(scene, MacroOwner("", None, {}))
    for rule in rules:
        replacement, pattern = _replacement_of(rule), rule.pattern
        if rule.pattern_macros is not PatternMacros.KEPT:
            quote = for_pattern if rule.pattern_macros is PatternMacros.ESCAPED else None
            pattern = macros.expand(CardText(rule.label, pattern, replacement.owner), quote)
        source, flags = match.groups() if (match := WITH_FLAGS.fullmatch(pattern)) else (pattern, "")
        trimmed = tuple(macros.expand(CardText(rule.label, text, replacement.owner)) for text in rule.trimmed)
        pieces = enumerate(CAPTURE.split(macros.expand(replacement, in_replacement)))
        parts = tuple(_group_of(piece) if index % 2 else piece.replace(PRINTED_DOLLAR, "$") for index, piece in pieces)
        substitutions.append(Substitution(rule, source, flags, parts, trimmed))
    return substitutions


def _group_of(capture: str) -> str | int:
    if capture.startswith("$<"):
        return capture[2:-1]
    return int(capture[1:]) if capture.startswith("$") else 0


# A text, and the substitutions that apply to it.
Job = tuple[str, Sequence[Substitution]]


class RegexRunner:
    """Serves one turn."""

    def __init__(self, session: HookSession) -> None:
        self.session = session
        # These have failed in the sandbox, and are not sent there again.
        self.failed: set[RegexRule] = set()
        self.invalid: set[RegexRule] = set()
        self._seconds_left = limits.DISPATCH_SECONDS

    async def run(self, jobs: Sequence[Job], in_order: Sequence[Substitution]) -> tuple[list[str], list[RegexRule]]:
        """The texts that result, and the rules that could not be applied to them."""
        wanted = {each for _text, own in jobs for each in own}
        used = [each for each in in_order if each in wanted]
        if len(used) > 1 and (results := await self._in_sandbox(jobs, used)):
            return results, []
        # A limit ends the whole call, so only calling once for each rule finds the one at fault.
        skipped = []
        in_python = sync_to_async(self._in_python, thread_sensitive=False)
        for each in used:
            if results := await self._in_sandbox(jobs, [each]) or await in_python(jobs, each):
                jobs = [(result, own) for result, (_text, own) in zip(results, jobs, strict=True)]
            else:
                skipped.append(each.rule)
        return [text for text, _own in jobs], skipped

    async def _in_sandbox(self, jobs: Sequence[Job], used: list[Substitution]) -> list[str] | None:
        session = self.session
        if not can_run_scripts() or session.stopped or any(each.rule in self.failed for each in used):
            return None
        indexes = {each: index for index, each in enumerate(used)}
        numbered = [(text, [indexes[each] for each in own if each in indexes]) for text, own in jobs]
        payload = {"rules": [each.payload for each in used], "jobs": numbered, "maxLength": MAX_TEXT_LENGTH}
        label = f"{used[0].rule.card}: regex scripts" if used[1:] else used[0].rule.label
        outcome = await session.run_program(PROGRAM, payload, label=label, event=EVENT)
        if outcome is None:
            self.failed.update([] if used[1:] else [used[0].rule])
            return None
        for index, why in outcome.invalid.items():
            self.invalid.add(used[index].rule)
            message = _("The regex script’s pattern is not valid, so it matches nothing: %s") % clean_text(why)
            session.trace.warn(message, code="regex_failed", script=used[index].rule.label, event=EVENT)
        return [clean_text(text) for text in outcome.texts]

    def _in_python(self, jobs: Sequence[Job], substitution: Substitution) -> list[str] | None:
        texts = []
        for text, own in jobs:
            started = time.thread_time()
            try:
                texts.append(substitution.apply(text, self._seconds_left) if substitution in own else text)
            except CANNOT_MATCH:
                message = _("The regex script could not be applied without JavaScript either.")
                self.session.trace.warn(message, code="regex_failed", script=substitution.rule.label, event=EVENT)
                return None
            finally:
                self._seconds_left -= time.thread_time() - started
        return texts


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
        missing: list[tuple[int, bytes]] = []
        jobs: list[Job] = []
        for index, message in enumerate(messages if rules else ()):
            reaching = [each for each in rules if each.rule.reaches(PLACEMENTS[message.role], len(texts) - 1 - index)]
            key = hashlib.sha256(b"".join(digests[each] for each in reaching) + message.text.encode()).digest()
            with _history_lock:
                known = shaped_history.get(key)
            if known is not None:
                texts[index] = known
            elif reaching:
                missing.append((index, key))
                jobs.append((message.text, reaching))

        results, _skipped = await self._runner.run(jobs, rules)
        for (index, key), result in zip(missing, results, strict=True):
            # A text that a rule failed on is kept too, or that rule would cost every later turn its time limit.
            with _history_lock:
                shaped_history[key] = texts[index] = result if result == texts[index] else result.strip()
        return texts

    @cached_property
    def display_rules(self) -> list[Substitution]:
        # Only a human keeper decides which variables players see, and an earlier message may have been secret.
        scene = replace(self._scene, values={}, tree=Tree(), chat_variables={}, messages=[])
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
