"""What a room's cards add to one turn's prompt, and where each text goes.

Providers cache what stands before the history, and one changed character there costs everything that follows. So a text
that could change goes there only while it has been seen not to, and each change makes it wait longer.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from django.utils.translation import gettext as _

from cards.lore.entry import Lore, Purpose
from cards.macros.scene import Scene
from cards.macros.syntax import ANY_USER, EVER_CHANGING, STATE, WRITE_ONLY, CardText
from cards.prompt.activation import OVER_BUDGET, RESERVED_SHARE, Activation, Verdict
from cards.prompt.expander import TextExpander
from cards.prompt.lookup import CHANGING_SHARE, STABLE_SHARE, title_lists
from cards.prompt.modules import steady_lore
from cards.prompt.prepared import FIELD_TITLES, PreparedCard, PromptSection, lore_heading, section_tokens
from cards.schema import Position
from cards.values.tree import Tree
from hooks.api.trace import LoreStep, Trace
from hooks.base.paths import Write
from hooks.base.text import cut_to_tokens, estimate_tokens
from hooks.session.hook_session import HookSession

# An entry that `activewi` activated may activate others.
MAX_ACTIVEWI_ROUNDS = 5
MAX_LORE_STEPS = 500
# What a module may fill when other cards need room for their titles and their keyed entries.
SHARE_BESIDE_OTHERS = 1 - STABLE_SHARE - CHANGING_SHARE - RESERVED_SHARE
# The macros that can print the tree.
PRINTERS = {*STATE, "outlet"}

ORDER = (
    *(Purpose.PROMPT_START, "system_prompt", Position.BEFORE_CHARACTER, "description", "personality", "scenario"),
    *(Position.AFTER_CHARACTER, Position.BEFORE_EXAMPLES, "examples", Position.AFTER_EXAMPLES),
    *(Position.ABOVE_NOTE, "depth_prompt", Position.BELOW_NOTE, Position.IN_CHAT, "post_history", Purpose.PROMPT_END),
)
SLOTS = {place: slot for slot, place in enumerate(ORDER)}
# The turns for which a text must read the same, by how often it has changed. The first is for one that reads the game.
PATIENCE = (3, 10, 40)
READS_THE_GAME = re.compile(
    r"(get|inc|dec)\w*var|variables|getwi|getWorldInfo|Message|Injected|random|sample|Date", re.I
)
# Authors put some texts near the end of the chat for emphasis. Up to this size, that is worth more than caching them.
MAX_CLOSING_TOKENS = 1_000
MAX_REMEMBERED = 500
# How far after its key a printed value of the tree may start, and how much of a value is compared.
MAX_GAP = 80
COMPARED_CHARACTERS = 20


@dataclass(frozen=True, slots=True)
class Composed:
    # The same from turn to turn, so that providers can cache the start of the prompt.
    stable: list[PromptSection] = field(default_factory=list)
    changing: list[PromptSection] = field(default_factory=list)
    # The sections show the whole card tree, so the prompt need not show it again.
    prints_tree: bool = False
    writes: list[Write] = field(default_factory=list)
    # These three belong in the next turn's scene.
    timers: dict[str, Any] = field(default_factory=dict)
    chat_variables: dict[str, Any] = field(default_factory=dict)
    lore_memory: dict[str, list[int]] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class PlacedText:
    """A card's field or a lore entry, with its place in the prompt."""

    card_text: CardText
    title: str
    # Texts are sorted by this. It starts with the slot.
    place: tuple[float, ...]
    always_there: bool = True
    lore: Lore | None = None
    # What the model reads, once macros and templates have run.
    text: str = ""

    @property
    def section(self) -> PromptSection:
        return PromptSection(self.title, self.text, secret=bool(self.lore and self.lore.entry.secret))

    @property
    def varies_with(self) -> frozenset[str]:
        return self.card_text.varies_with | (self.lore.heading.varies_with if self.lore else frozenset())


async def compose(
    cards: Sequence[PreparedCard], scene: Scene, session: HookSession, trace: Trace, *, is_sealed: bool = False
) -> Composed:
    if not cards:
        return Composed(chat_variables=scene.chat_variables)
    steady = dict.fromkeys(steady_lore(cards, int(scene.budget_tokens * (SHARE_BESIDE_OTHERS if cards[1:] else 1))))
    expander = TextExpander(cards, scene, session, trace, dry_run=is_sealed)
    await expander.preload()

    stable_titles, changing_titles = title_lists(cards, scene, expander, steady) if scene.can_read_lore else ([], [])
    titles = stable_titles + changing_titles
    budget = scene.budget_tokens - sum(section_tokens(section.title, section.text) for section in titles)
    fields = _place_fields(cards)
    lore_budget = budget - sum(section_tokens(placed.title, expander.preview(placed.card_text)) for placed in fields)
    activation = Activation(cards, scene, expander, trace, budget=lore_budget)
    await activation.run(steady)

    texts = await _write_all(fields, activation, expander)
    kept = _within_budget(texts, budget, activation, trace)
    _record(activation.verdicts, trace, is_sealed=is_sealed)

    stable, lore_memory = _stable_texts(kept, scene)
    kept.sort(key=attrgetter("place"))
    printed = [placed.text for placed in kept if placed.card_text.is_template or placed.varies_with & PRINTERS]
    return Composed(
        stable=[placed.section for placed in kept if placed in stable] + stable_titles,
        changing=changing_titles + [placed.section for placed in kept if placed not in stable],
        prints_tree=bool(printed) and _is_printed(scene.tree, "\n".join(printed)),
        writes=expander.writes,
        timers=activation.next_timers(),
        chat_variables=expander.macros.variables.stored,
        lore_memory=lore_memory,
    )


async def _write_all(fields: list[PlacedText], activation: Activation, expander: TextExpander) -> list[PlacedText]:
    """The texts that are not empty, in the order in which they were chosen."""
    texts: list[PlacedText] = []
    lore = list(activation.admitted)
    for _round in range(MAX_ACTIVEWI_ROUNDS):
        await expander.fill_outlets([item for item in lore if item.is_outlet])
        lore = [item for item in lore if not item.is_outlet]
        placed_texts = fields + [
            _place_lore(item, expander.title_of(item), activation.ranks[item.owner], item in activation.steady)
            for item in lore
        ]
        written = await expander.write([placed.card_text for placed in sorted(placed_texts, key=attrgetter("place"))])
        for placed in placed_texts:
            placed.text = written[placed.card_text] or ""
            if placed.lore and written[placed.card_text] is None:
                activation.cut(placed.lore, "template_failed", _("its template did not run"))
        texts += placed_texts
        asked_for, expander.activated = expander.activated, []
        fields, lore = [], [item for item, force in asked_for if await activation.activate(item, force=force)]
        if not lore:
            break
    for item in lore:
        reason = _("templates had already activated entries %d levels deep") % MAX_ACTIVEWI_ROUNDS
        activation.cut(item, "recursion", reason)
    for placed in texts:
        placed.text = (await expander.with_injections(placed.text)).strip()
    return [placed for placed in texts if placed.text]


def _within_budget(texts: list[PlacedText], budget: int, activation: Activation, trace: Trace) -> list[PlacedText]:
    """Takes texts while they fit. A field is cut short; an entry is whole or absent."""
    # The model's context is a hard limit, so an entry that ignores the budget is only served first.
    texts = sorted(texts, key=lambda placed: bool(placed.lore and not placed.lore.entry.ignore_budget))
    tokens_left = budget
    for placed in texts:
        tokens_left -= section_tokens(placed.title, placed.text)
        if tokens_left < 0 and placed.lore:
            placed.text, activation.verdicts[placed.lore] = "", OVER_BUDGET
        elif tokens_left < 0:
            placed.text = cut_to_tokens(placed.text, estimate_tokens(placed.text) + tokens_left)
            message = _("It does not fit the prompt's budget and was cut.")
            trace.warn(message, code="field_cut", script=placed.card_text.name, event="lore")
    if dropped := [item for item, verdict in activation.verdicts.items() if verdict.code == "budget"]:
        message = _("The lore budget of %(tokens)d tokens is used up. Entries left out, from this one on: %(count)d.")
        message %= {"tokens": budget, "count": len(dropped)}
        trace.warn(message, code="lore_budget", script=dropped[0].text.name, event="lore")
    return [placed for placed in texts if placed.text]


def _record(verdicts: Mapping[Lore, Verdict], trace: Trace, *, is_sealed: bool) -> None:
    """An entry that nothing triggered leaves no step."""
    items = list(verdicts)
    wording = _("%s (sealed, so only the ruling may read it)") if is_sealed else "%s"
    for item in items[:MAX_LORE_STEPS]:
        verdict, book = verdicts[item], item.owner.book
        reason = wording % str(verdict.reason)
        trace.add(LoreStep(item.title, item.entry.uid, verdict.fired, reason, verdict.code, script=book))
    if rest := items[MAX_LORE_STEPS:]:
        reason = _("of these, %d fired") % sum(verdicts[item].fired for item in rest)
        trace.add(LoreStep(_("%d more entries") % len(rest), uid="", fired=False, reason=reason, code="more"))


def _place_fields(cards: Sequence[PreparedCard]) -> list[PlacedText]:
    return [
        PlacedText(card.fields[name], f"{card.card.name}: {title}", (SLOTS[name], rank))
        for name, title in FIELD_TITLES.items()
        for rank, card in enumerate(cards)
        if name in card.fields
    ]


def _place_lore(item: Lore, title: str, book_rank: int, is_steady: bool) -> PlacedText:
    entry = item.entry
    slot = SLOTS[entry.position if item.purpose is Purpose.LORE else item.purpose]
    depth = entry.depth if entry.position is Position.IN_CHAT else 0
    # Of a book's entries with equal order, SillyTavern puts the last first.
    place = (slot, -depth, entry.order, book_rank, -item.index)
    return PlacedText(item.text, lore_heading(title), place, is_steady or item.always_fires, item)


def _stable_texts(texts: Iterable[PlacedText], scene: Scene) -> tuple[set[PlacedText], dict[str, list[int]]]:
    """The texts that belong before the history, and the next turn's `Scene.lore_memory`."""
    # Where one person plays, their name and description do not change.
    fixed_macros = {"user", "persona"} if scene.party == [scene.user] else set()
    stable: set[PlacedText] = set()
    memory: dict[str, list[int]] = {}
    for placed in texts:
        macros = placed.varies_with - fixed_macros - WRITE_ONLY
        if not placed.always_there or macros & EVER_CHANGING:
            continue
        if not (macros or placed.card_text.is_template):
            stable.add(placed)
        elif len(memory) < MAX_REMEMBERED:
            name = f"{zlib.crc32((placed.card_text.name + placed.card_text.source).encode()):x}"
            reads_the_game = bool(macros or READS_THE_GAME.search(placed.card_text.source))
            memory[name] = _updated_history(placed.text, scene.lore_memory.get(name), reads_the_game=reads_the_game)
            # The whole tree changes in most turns, however long it has just stood still.
            if not memory[name][-1] and not _is_printed(scene.tree, placed.text):
                stable.add(placed)
    closing = [placed for placed in stable if placed.place[0] >= SLOTS[Position.ABOVE_NOTE]]
    # Entries stay together, since one often opens a tag that another closes.
    for group in [[placed for placed in closing if placed.lore], *([placed] for placed in closing if not placed.lore)]:
        if sum(estimate_tokens(placed.text) for placed in group) <= MAX_CLOSING_TOKENS:
            stable.difference_update(group)
    return stable, memory


def _updated_history(text: str, remembered: list[int] | None, *, reads_the_game: bool) -> list[int]:
    """The text's checksum, how often it has changed, and how many more turns it must stay the same."""
    checksum = zlib.crc32(text.encode(errors="replace"))
    if remembered is None:
        return [checksum, 0, PATIENCE[0] if reads_the_game else 0]
    last_checksum, changes, wait = remembered
    if last_checksum == checksum:
        return [checksum, changes, max(wait - 1, 0)]
    changes = min(changes + 1, len(PATIENCE) - 1)
    return [checksum, changes, PATIENCE[changes]]


def _is_printed(tree: Tree, text: str) -> bool:
    """Whether the text has every key with its value. Templates print in any format, so only their output can tell."""
    position, has_leaves = 0, False
    for key, spellings in _leaves(tree):
        # Leaves usually come in the tree's order, which keeps the search linear.
        found = _find(text, key, spellings, position)
        if (position := _find(text, key, spellings, 0) if found < 0 else found) < 0:
            return False
        has_leaves = True
    return has_leaves


def _leaves(tree: Tree) -> Iterator[tuple[str, set[str]]]:
    """Each leaf's key (none for an item of a list), and the ways in which the start of its value may be spelled."""
    for path, value in tree.leaves():
        if not any(key.startswith("$") for key in path):
            first = next(iter(value), "") if isinstance(value, list) else value
            start = (first if isinstance(first, str) else json.dumps(first)).partition(ANY_USER)[0]
            start = start[:COMPARED_CHARACTERS].partition("\n")[0]
            spellings = {start, json.dumps(start, ensure_ascii=False)[1:-1], start.replace("'", "''")}
            yield "" if path[-1].isdecimal() else path[-1], spellings


def _find(text: str, key: str, spellings: set[str], position: int) -> int:
    if not key:
        return max(text.find(spelling, position) for spelling in spellings)
    while (position := text.find(key, position)) >= 0:
        position += len(key)
        if any(text.find(spelling, position, position + MAX_GAP + len(spelling)) >= 0 for spelling in spellings):
            break
    return position
