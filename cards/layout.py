"""Where each text goes in the prompt, and what is left out when they do not all fit."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from cards.lore.decorators import Purpose
from cards.lore.entry import Lore
from cards.macros.passage import Passage
from cards.prepared import PreparedCard
from cards.schema import Position
from cards.tokens import cut_to_tokens, estimate_tokens

ORDER = (
    *(Purpose.PROMPT_START, "system_prompt", Position.BEFORE_CHARACTER, "description", "personality", "scenario"),
    *(Position.AFTER_CHARACTER, Position.BEFORE_EXAMPLES, "examples", Position.AFTER_EXAMPLES),
    *(Position.ABOVE_NOTE, "depth_prompt", Position.BELOW_NOTE, Position.IN_CHAT, "post_history", Purpose.PROMPT_END),
)
SLOTS = {place: slot for slot, place in enumerate(ORDER)}
# From here on, authors mean their text to stand near the end of the chat.
AFTER_HISTORY = SLOTS[Position.ABOVE_NOTE]
# In the order of their claim on the budget.
FIELD_TITLES = {
    "system_prompt": "instructions",
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "post_history": "closing instructions",
    "depth_prompt": "note",
    "examples": "example dialogue",
}
LORE_TITLE = "Lore"


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    text: str
    # The Keeper may use it, and must not tell it.
    secret: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    passage: Passage
    title: str
    # Its slot, then its depth, order and place among the room's entries.
    place: tuple[float, ...]
    always_there: bool = True
    lore: Lore | None = None

    @property
    def is_secret(self) -> bool:
        return bool(self.lore and self.lore.entry.secret)

    def is_stable(self, steady_macros: frozenset[str]) -> bool:
        reads_alike = not self.passage.is_template and self.passage.varies_with <= steady_macros
        return self.always_there and reads_alike and self.place[0] < AFTER_HISTORY


def field_pieces(cards: Sequence[PreparedCard]) -> list[Piece]:
    return [
        Piece(card.fields[name], f"{card.card.name}: {title}", (SLOTS[name], rank))
        for name, title in FIELD_TITLES.items()
        for rank, card in enumerate(cards)
        if name in card.fields
    ]


def is_outlet(item: Lore) -> bool:
    return item.purpose is Purpose.LORE and item.entry.position is Position.OUTLET


def lore_piece(item: Lore, place_in_line: tuple[int, int]) -> Piece:
    entry = item.entry
    slot = SLOTS[entry.position if item.purpose is Purpose.LORE else item.purpose]
    depth = entry.depth if entry.position is Position.IN_CHAT else 0
    return Piece(item.text, LORE_TITLE, (slot, -depth, entry.order, *place_in_line), item.always_fires, item)


def in_prompt_order(pieces: Iterable[Piece]) -> list[Piece]:
    return sorted(pieces, key=lambda piece: piece.place)


def fit(texts: Mapping[Piece, str], budget: int) -> dict[Piece, str]:
    """Takes texts in the order given while they fit. A field is cut short; an entry is whole or absent."""
    kept = {}
    for piece, text in texts.items():
        budget -= estimate_tokens(piece.title)
        if piece.lore is None and (start := cut_to_tokens(text, budget)):
            kept[piece] = start
        budget -= estimate_tokens(text)
        if budget < 0:
            break
        kept[piece] = text
    return kept


def sections_of(texts: Mapping[Piece, str]) -> list[Section]:
    """Neighbouring entries share a section, since one often opens a tag that another closes."""
    runs = groupby(in_prompt_order(texts), key=lambda piece: (piece.title, piece.is_secret))
    return [Section(title, "\n".join(texts[piece] for piece in run), secret) for (title, secret), run in runs]
