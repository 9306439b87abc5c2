"""The changes that a turn makes to the world.

A turn applies each to its own copy as it plays. Its commit applies them again to the world as it is by then, so what a
keeper changed meanwhile survives. An edit therefore says what to do, such as "add 3", and not what came of it.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hooks.base.json_data import Path, Write, format_path
from rooms.game.inventory import is_item
from rooms.game.world import World

# A place is a path after its owner: a character's id, or this for the room.
TREE = ""
CLOCK = ["clock"]


@dataclass(frozen=True, eq=False)
class Edit:
    # Makes the change, or raises Refusal and changes nothing.
    apply: Callable[[World], object]
    # The value that it writes, or the id of the variable that it declares, if it does either.
    write: Write | None = None
    declares: str = ""
    # Whether players may come to read words that it writes.
    has_words: bool = True
    is_panel: bool = False

    def variables_in(self, world: World) -> set[str]:
        """The ids of the variables that it names. It is skipped if a keeper declares one anew during the turn."""
        written = self.write and world.target_of(self.write)
        return {written.id if written else self.declares}


class Change(NamedTuple):
    # A character's id. None for the room's values, and for the clock, which has no path.
    of: str | None
    path: Path
    before: Any
    after: Any

    @property
    def place(self) -> list[str]:
        return [self.of or TREE, *self.path] if self.path else CLOCK

    @property
    def name(self) -> str:
        return self.path[1] if is_item(self.path) else format_path(self.path) or "clock"

    def is_hidden_in(self, world: World) -> bool:
        declared = world.declared(self.path, self.of)
        return bool(declared and (declared.visibility == "keeper" or declared.internal))

    def sentence(self, world: World, locale: str) -> str:
        declared = world.declared(self.path, self.of)
        before, after = (json.dumps(value, ensure_ascii=False)[:80] for value in (self.before, self.after))
        return f"{declared.label_in(locale) if declared else self.name} {before} → {after}"


def is_among(place: Sequence[str], places: Iterable[Sequence[str]]) -> bool:
    """Whether it is one of them, lies in one, or holds one."""
    return any(all(one == other for one, other in zip(place, each, strict=False)) for each in places)
