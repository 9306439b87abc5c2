"""The facts that are pinned for the AI Keeper to read in every turn. Players never see them."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from rooms.game.parts import Parts, part

MAX_FACT_LENGTH = 500
MAX_FACTS = 500


@dataclass
class PinnedFacts(Parts):
    # By number: {"text", "turn_number": the turn that pinned it, or None for a human keeper}. No two have one text.
    facts: dict[str, dict[str, Any]] = part(dict, traced=False, records=True)

    @property
    def fact_list(self) -> list[dict[str, Any]]:
        """Oldest first, each with its `id`."""
        return [{"id": number, **self.facts[str(number)]} for number in sorted(map(int, self.facts))]

    @property
    def fact_texts(self) -> list[str]:
        return [fact["text"] for fact in self.fact_list]

    def pin(self, text: str, turn_number: int | None = None) -> str:
        """Gives the fact's number, which is the old one if these words are pinned already."""
        if known := next((number for number, fact in self.facts.items() if fact["text"] == text), None):
            return known
        if len(self.facts) >= MAX_FACTS:
            raise Refusal(_("A room holds at most %(count)d pinned facts."), count=MAX_FACTS)
        number = str(self.new_number())
        self.facts = self.facts | {number: {"text": text, "turn_number": turn_number}}
        return number

    def unpin(self, text: str) -> None:
        self.facts = {number: fact for number, fact in self.facts.items() if fact["text"] != text}

    def drop_repeated_facts(self) -> None:
        """The newest stays."""
        newest = {fact["text"]: str(fact["id"]) for fact in self.fact_list}
        self.facts = {number: fact for number, fact in self.facts.items() if newest[fact["text"]] == number}
