"""The tools with which the Keeper remembers."""

from typing import Annotated

from pydantic import StringConstraints

from hooks.errors import Refusal
from rooms.database import in_database
from rooms.keeper.tools.base import Tool
from rooms.memory.search import search_story
from rooms.models.memory import MAX_FACT_LENGTH, MAX_FACTS
from rooms.turn.ledger import Ledger


class SearchStory(Tool):
    """Search all earlier turns by keywords."""

    name = "search_story"
    query: Annotated[str, StringConstraints(min_length=1, max_length=500)]

    async def perform(self, ledger: Ledger) -> str:
        snapshot = ledger.snapshot
        found = await in_database(search_story, snapshot.room_id, self.query) if snapshot.room_id else []
        return "\n\n".join(found) or "No earlier turn has those words."


class PinFact(Tool):
    """Pin one short fact that you must never forget."""

    name = "pin_fact"
    fact: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_FACT_LENGTH)]

    async def perform(self, ledger: Ledger) -> str:
        pinned = [*ledger.snapshot.facts, *ledger.facts]
        if self.fact not in pinned:
            if len(pinned) >= MAX_FACTS:
                raise Refusal(f"{MAX_FACTS} facts are pinned already, which is the limit.")
            ledger.facts.append(self.fact)
        return "Pinned."
