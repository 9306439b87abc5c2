"""Where each text goes in the prompt, and what is left out when they do not all fit.

Providers cache what stands before the history, and one changed character there costs everything that follows. So a text
that could change goes there only while it has been seen not to, and each change makes it wait longer.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from cards.lore.entry import Lore, Purpose
from cards.macros.scene import Scene
from cards.macros.syntax import ANY_USER, EVER_CHANGING, WRITE_ONLY, CardText
from cards.schema import Position
from cards.values.tree import Tree
from hooks.base.text import cut_to_tokens, estimate_tokens

ORDER = (
    *(Purpose.PROMPT_START, "system_prompt", Position.BEFORE_CHARACTER, "description", "personality", "scenario"),
    *(Position.AFTER_CHARACTER, Position.BEFORE_EXAMPLES, "examples", Position.AFTER_EXAMPLES),
    *(Position.ABOVE_NOTE, "depth_prompt", Position.BELOW_NOTE, Position.IN_CHAT, "post_history", Purpose.PROMPT_END),
)
SLOTS = {place: slot for slot, place in enumerate(ORDER)}
# What the marks around a section's title cost.
SECTION_TOKENS = 6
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
class PromptSection:
    title: str
    text: str
    # The AI Keeper may use it, and must not tell it.
    secret: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class PlacedText:
    """A card's field or a lore entry, with its place in the prompt."""

    card_text: CardText
    title: str
    # Texts are sorted by this. It starts with the slot.
    place: tuple[float, ...]
    always_there: bool = True
    lore: Lore | None = None

    @property
    def varies_with(self) -> frozenset[str]:
        return self.card_text.varies_with | (self.lore.heading.varies_with if self.lore else frozenset())


def place_lore(item: Lore, title: str, book_rank: int, is_steady: bool) -> PlacedText:
    entry = item.entry
    slot = SLOTS[entry.position if item.purpose is Purpose.LORE else item.purpose]
    depth = entry.depth if entry.position is Position.IN_CHAT else 0
    # Of a book's entries with equal order, SillyTavern puts the last first.
    place = (slot, -depth, entry.order, book_rank, -item.index)
    return PlacedText(item.text, lore_heading(title), place, is_steady or item.always_fires, item)


def lore_heading(title: str) -> str:
    return f"Lore: {title}" if title else "Lore"


def section_tokens(title: str, text: str) -> int:
    return SECTION_TOKENS + estimate_tokens(title) + estimate_tokens(text)


def in_prompt_order(placed_texts: Iterable[PlacedText]) -> list[PlacedText]:
    return sorted(placed_texts, key=lambda placed: placed.place)


def fit(texts: Mapping[PlacedText, str], budget: int) -> dict[PlacedText, str]:
    """Takes texts in the order given while they fit. A field is cut short; an entry is whole or absent."""
    kept = {}
    for placed, text in texts.items():
        budget -= section_tokens(placed.title, "")
        if placed.lore is None and (start := cut_to_tokens(text, budget)):
            kept[placed] = start
        budget -= estimate_tokens(text)
        if budget < 0:
            break
        kept[placed] = text
    return kept


def stable_texts(texts: Mapping[PlacedText, str], scene: Scene) -> tuple[set[PlacedText], dict[str, list[int]]]:
    """The texts that belong before the history, and the next turn's `Scene.lore_memory`."""
    # Where one person plays, their name and description do not change.
    fixed_macros = {"user", "persona"} if scene.party == [scene.user] else set()
    stable: set[PlacedText] = set()
    memory: dict[str, list[int]] = {}
    for placed, text in texts.items():
        macros = placed.varies_with - fixed_macros - WRITE_ONLY
        if not placed.always_there or macros & EVER_CHANGING:
            continue
        if not (macros or placed.card_text.is_template):
            stable.add(placed)
        elif len(memory) < MAX_REMEMBERED:
            name = f"{zlib.crc32((placed.card_text.name + placed.card_text.source).encode()):x}"
            reads_the_game = bool(macros or READS_THE_GAME.search(placed.card_text.source))
            memory[name] = _updated_history(text, scene.lore_memory.get(name), reads_the_game=reads_the_game)
            # The whole tree changes in most turns, however long it has just stood still.
            if not memory[name][-1] and not is_printed(scene.tree, text):
                stable.add(placed)
    closing = [placed for placed in stable if placed.place[0] >= SLOTS[Position.ABOVE_NOTE]]
    # Entries stay together, since one often opens a tag that another closes.
    for group in [[placed for placed in closing if placed.lore], *([placed] for placed in closing if not placed.lore)]:
        if sum(estimate_tokens(texts[placed]) for placed in group) <= MAX_CLOSING_TOKENS:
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


def is_printed(tree: Tree, text: str) -> bool:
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
