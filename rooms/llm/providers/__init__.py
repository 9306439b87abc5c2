"""Language models as narrators. The provider libraries take seconds to import, so only `entry` loads with Django."""

from rooms.llm.providers.entry import ModelNarrator, close_clients, complete, warm_up

__all__ = ["ModelNarrator", "close_clients", "complete", "warm_up"]
