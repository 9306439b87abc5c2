"""Applies regex scripts to texts.

They run in the sandbox. A script may hide a secret, so one that cannot run there is not simply skipped: it gets a
second try on the engine that matches lore keys, and the caller is told if that fails too.
"""

import asyncio
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

import regex
from cachetools import LRUCache, cached
from django.utils.translation import gettext as _
from pydantic import BaseModel, TypeAdapter

from cards.lore.patterns import TooLarge, compile_pattern
from cards.macros.expansion import Macros, for_pattern
from cards.macros.scene import Scene
from cards.macros.syntax import STATE, VARIABLES, Call, CardText, MacroOwner, without_tags
from cards.replies.markup.markdown import read_markup
from cards.schema import PatternMacros, RegexRule
from hooks.base import limits
from hooks.base.text import clean_text
from hooks.session import HookSession, Program

EVENT = "regex"
MAX_TEXT_LENGTH = 1_000_000
MAX_PARSED_CHARACTERS = 8_000_000

# Inner slashes need no escape. Any other pattern is a bare source without flags.
WITH_FLAGS = re.compile(r"/(.+)/([dgimsuvy]*)\s*", re.DOTALL)
CAPTURE = re.compile(r"(\$\d{1,9}|\$<\w{1,100}>|\{\{match\}\})", re.IGNORECASE)
# Stands for a "$" that a macro printed, so that a player called "$1" is no capture. No stored text holds a NUL.
PRINTED_DOLLAR = "\0"
CANNOT_MATCH = (TimeoutError, MemoryError, TooLarge, SyntaxError)

# By size, since a pattern of a few characters can take megabytes.
cached_pattern = cached(LRUCache(16 * 2**20, getsizeof=sys.getsizeof), lock=Lock())(compile_pattern)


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
    replacement = _in_place_of_application(rule.replacement) if rule.is_application else rule.replacement
    return CardText(rule.label, without_tags(replacement), MacroOwner(rule.card, rule.char, {}))


def _in_place_of_application(page: str) -> str:
    """What the page inserts of the match. A page that shows several captures without its script has their labels."""
    captures = dict.fromkeys(CAPTURE.findall(page))
    if len(captures) > 1 and captures.keys() <= set(CAPTURE.findall(read_markup(page).text)):
        return page
    return "".join(f"<div>{capture}</div>" for capture in captures)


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
        for each in used:
            if results := await self._in_sandbox(jobs, [each]) or await asyncio.to_thread(self._in_python, jobs, each):
                jobs = [(result, own) for result, (_text, own) in zip(results, jobs, strict=True)]
            else:
                skipped.append(each.rule)
        return [text for text, _own in jobs], skipped

    async def _in_sandbox(self, jobs: Sequence[Job], used: list[Substitution]) -> list[str] | None:
        session = self.session
        if not session.can_render or session.stopped or any(each.rule in self.failed for each in used):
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
