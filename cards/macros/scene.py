"""What cards may know of the room in one turn."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from cards.values.tree import Tree
from hooks.api.host import ChatMessage


@dataclass(frozen=True, slots=True, kw_only=True)
class Scene:
    # The acting player, and the description of their character.
    user: str
    persona: str = ""
    party: list[str] = field(default_factory=list)
    # A greeting keeps {{user}} as it is, and reads this player's values in the tree.
    first_player: str = ""
    # The latest messages, ending with the player's input, and how many the room has in all.
    messages: list[ChatMessage] = field(default_factory=list)
    message_count: int = 0
    # The game clock's face, and the same as a date and a time of day.
    clock: str = ""
    moment: tuple[str, str] = ("", "")
    values: dict[str, Any] = field(default_factory=dict)
    tree: Tree = field(default_factory=Tree)
    chat_variables: dict[str, Any] = field(default_factory=dict)
    timers: dict[str, Any] = field(default_factory=dict)
    # The last turn's `Composed.lore_memory`.
    lore_memory: dict[str, list[int]] = field(default_factory=dict)
    # The model has the tool `read_lore`, so the prompt lists the entries' titles.
    can_read_lore: bool = False
    greeting: int = 0
    seed: int = 0
    room_seed: int = 0
    budget_tokens: int = 32_000

    def facts(self) -> dict[str, str]:
        """What the macros of these names print."""
        last = {message.role: message.text for message in self.messages}
        day, time = self.moment
        weekday = ""
        with suppress(ValueError):
            weekday = date.fromisoformat(day).strftime("%A")
        return {
            "user": self.user,
            "persona": self.persona,
            "group": ", ".join(self.party),
            "input": last.get("user", ""),
            "lastmessage": self.messages[-1].text if self.messages else "",
            "lastusermessage": last.get("user", ""),
            "lastcharmessage": last.get("assistant", ""),
            "lastmessageid": str(self.message_count - 1) if self.message_count else "",
            "time": time or self.clock,
            "isotime": time,
            "date": day or self.clock,
            "isodate": day,
            "weekday": weekday,
        }
