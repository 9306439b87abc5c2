"""Turns a card's texts into what the model reads: macros first, then templates."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import cast

from django.utils.functional import SimpleLazyObject

from cards.lore.entry import Condition, Lore, Purpose
from cards.lore.patterns import PATTERN_KEY
from cards.macros.expansion import ChatVariables, Macros, UserKeys, as_code, for_pattern, unmask
from cards.macros.scene import Scene
from cards.macros.syntax import CardText, MacroOwner
from cards.prompt.prepared import PreparedCard
from hooks.api.host import INJECTION_PLACE, LoreEntry, Template, TemplateContext, Variables
from hooks.api.trace import Trace
from hooks.base.paths import Write
from hooks.session.hook_session import HookSession

MAX_INJECTION_KEYS = 100
MAX_INJECTED_CHARACTERS = 2_000_000
MAX_TITLE_CHARACTERS = 200


def macros_of(cards: Sequence[PreparedCard], scene: Scene) -> Macros:
    owners = sorted((card.owner for card in cards), key=lambda owner: not owner.char)
    return Macros(scene, owners[0] if owners else MacroOwner("", "Keeper", {}))


def filled_in(writes: Sequence[Write], cards: Sequence[PreparedCard], scene: Scene) -> list[Write]:
    """The writes of update commands, with `{{user}}`, `{{char}}` and their kin replaced."""
    return list(map(UserKeys(scene.tree, scene.user, macros_of(cards, scene).expand_in_update).write, writes))


class TextExpander:
    """Serves one turn, and collects what the turn's macros and templates change.

    In a `dry_run`, templates read the scene's variables and not the session's, and hooks never see what they write.
    """

    def __init__(
        self, cards: Sequence[PreparedCard], scene: Scene, session: HookSession, trace: Trace, *, dry_run: bool = False
    ) -> None:
        self.macros = macros_of(cards, scene)
        self.writes: list[Write] = []
        # The entries that templates asked for with `activewi`, and whether by force.
        self.activated: list[tuple[Lore, bool]] = []
        self._scratch = self.macros.scratch()
        self._dry_run = dry_run
        self._injections: dict[str, str] = {}
        self._injected_characters = 0
        self._cards = cards
        self._scene = scene
        self._session = session
        self._trace = trace
        self._written_ahead: dict[CardText, str | None] = {}

    async def write(self, card_texts: Sequence[CardText]) -> dict[CardText, str | None]:
        """None stands for a template that failed. The trace says why."""
        texts: dict[CardText, str | None] = {}
        templates: dict[CardText, str] = {}
        for card_text in card_texts:
            if card_text in self._written_ahead:
                texts[card_text] = self._written_ahead[card_text]
            else:
                (templates if card_text.is_template else texts)[card_text] = self.macros.expand(card_text)
        for problem, name in self.macros.problems.items():
            self._trace.warn(problem, code="macro_failed", script=name, event="macro")
        self.macros.problems.clear()
        return texts | await self._render(templates)

    async def finished(self, card_text: CardText) -> str:
        """For a text that no other follows. It is empty if its template failed."""
        return await self.with_injections((await self.write([card_text]))[card_text] or "")

    async def with_injections(self, text: str) -> str:
        """Fills the places that `getPromptsInjected` left. Call it once all templates that may inject have run."""
        for key in dict.fromkeys(INJECTION_PLACE.findall(text)):
            if key not in self._injections and len(self._injections) < MAX_INJECTION_KEYS:
                source = f'<%- getPromptsInjected("{as_code(key)}", [], false) %>'
                card_text = CardText(f"getPromptsInjected({key[:40]})", source, self.macros.room_owner)
                self._injections[key] = INJECTION_PLACE.sub("", (await self.write([card_text]))[card_text] or "")
        return INJECTION_PLACE.sub(self._take_injection, text)

    async def write_ahead(self, card_texts: Sequence[CardText]) -> None:
        """Renders these now. `write` and `preview` then give this text without running them again."""
        self._written_ahead |= await self.write(card_texts)

    async def fill_outlets(self, lore: Sequence[Lore]) -> None:
        lore = sorted(lore, key=lambda item: (item.entry.order, item.index))
        written = await self.write([item.text for item in lore])
        for item in lore:
            if text := written[item.text]:
                self.macros.outlets.setdefault(item.entry.outlet, []).append(text)

    async def preload(self) -> None:
        """Runs `@@only_preload` entries for what they define. SillyTavern does that once, so their writes are lost."""
        variables = self.macros.variables
        texts = (item.text for card in self._cards for item in card.meant_for(Purpose.PRELOAD))
        await self._render({each: self._scratch.expand(each) for each in texts if each.is_template})
        self.macros.variables, self.writes = variables, []

    def preview(self, card_text: CardText) -> str:
        """The text as far as it is known without running a template."""
        if card_text in self._written_ahead:
            return self._written_ahead[card_text] or ""
        return self._scratch.preview(card_text)

    def title_of(self, item: Lore) -> str:
        # Hundreds of titles are listed in every turn, and few hold a macro.
        if not item.heading.macros:
            return item.heading.source
        return " ".join(self._scratch.expand(item.heading).split())[:MAX_TITLE_CHARACTERS]

    def names_of(self, item: Lore) -> list[str]:
        """The entry's title, and then its plain keys."""
        keys = (self._scratch.expand(item.card_text(key)) if "{{" in key else key for key in item.plain_keys)
        return [self.title_of(item), *keys]

    async def expand_keys(self, keys: Sequence[CardText]) -> tuple[str, ...]:
        texts = await self.write([key for key in keys if key.is_template])
        for key in (key for key in keys if not key.is_template):
            texts[key] = self._scratch.expand(key, for_pattern if PATTERN_KEY.fullmatch(key.source) else None)
        return tuple((texts[key] or "").strip() for key in keys)

    async def failed_conditions(self, lore: Sequence[Lore]) -> list[tuple[Lore, Condition]]:
        outcomes = {(item, test): test.holds(self._scene) for item in lore for test in item.conditions}
        undecided = [test.text for (_item, test), holds in outcomes.items() if holds is None]
        texts = await self.write(undecided) if undecided else {}
        # One that fails to run hides its entry, which may be a secret that it guards.
        return [(item, test) for (item, test), holds in outcomes.items() if not (holds or texts.get(test.text))]

    def _take_injection(self, place: re.Match[str]) -> str:
        """A template could leave thousands of places, each of which repeats a long text."""
        text = self._injections.get(place[1], "")
        self._injected_characters += len(text)
        return text if self._injected_characters <= MAX_INJECTED_CHARACTERS else ""

    async def _render(self, sources: dict[CardText, str]) -> dict[CardText, str | None]:
        texts: dict[CardText, str | None] = {}
        for char, run in groupby(sources, key=self.macros.char_of):
            card_texts = list(run)
            templates = [
                Template(p.name, sources[p], condition=p.is_condition, private=p.is_private, book=p.owner.book)
                for p in card_texts
            ]
            rendered = await self._session.render(templates, self._context(char))
            texts.update(zip(card_texts, (text and unmask(text) for text in rendered.texts), strict=True))
            self.macros.variables = ChatVariables(rendered.chat_variables, self._scene.values)
            self.writes += rendered.writes
            self.activated += [(self._lore[index], force) for index, force in rendered.activated]
        return texts

    @cached_property
    def _lore(self) -> list[Lore]:
        return [item for card in self._cards for item in card.lore]

    @cached_property
    def _entries(self) -> list[LoreEntry]:
        """Every entry in the room, disabled ones too, as `getwi` finds them."""
        expand = self._scratch.expand_for_getwi
        return [LoreEntry(it.owner.book, it.entry.uid, it.entry.title, partial(expand, it.text)) for it in self._lore]

    def _context(self, char: str) -> TemplateContext:
        return TemplateContext(
            user=self._scene.user,
            char=char,
            messages=self._scene.messages,
            message_count=self._scene.message_count,
            # Few templates ask for an entry, and a room may have thousands.
            entries=cast(Sequence[LoreEntry], SimpleLazyObject(lambda: self._entries)),
            chat_variables=self.macros.variables.stored,
            initial_variables={name: value for card in self._cards for name, value in card.initial_variables.items()},
            dry_run=Variables(self._scene.values, self._scene.tree.data) if self._dry_run else None,
        )
