"""One function for each thing that a person can do. Each checks its own permission."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from cards.schema import CardData


@dataclass(frozen=True)
class Answer:
    """What an action has to tell whoever asked for it."""

    message: str
    warnings: list[str] = field(default_factory=list)
    # For an import: the file's name and counts.
    card: dict[str, Any] | None = None
    # A JSON file to save, as {"name", "content"}.
    file: dict[str, Any] | None = None
    # The table has been told already, so the chat need not repeat it.
    is_announced: bool = False
    is_markdown: bool = False
    # What the action has made or written, for REST to give back.
    value: Any = None


# An answer that needs a model. The caller awaits it once it holds no thread or request slot that others need.
LaterAnswer = Callable[[], Awaitable[Answer]]


def card_facts(card: CardData) -> dict[str, Any]:
    return {"name": card.name, "entries": len(card.entries), "hooks": len(card.scripts)}
