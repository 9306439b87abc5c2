"""What one part of the server tells the sockets of a room, in this process and in the others."""

from dataclasses import dataclass
from typing import NamedTuple


class Line(NamedTuple):
    """A frame, encoded once for all who get it."""

    text: str
    keepers_only: bool = False


@dataclass(frozen=True)
class View:
    """The table as it stands."""

    state_for_players: str
    state_for_keepers: str
    presence: str
    seats: list[int]
    # The frame that says whose turn is running, if one is.
    busy: str
    # Every turn up to this one has ended.
    settled_turn: int
    # Who {{user}} is where nobody acts.
    user: str


@dataclass(frozen=True)
class Notice:
    """Committed changes, numbered from just past `after` up to `through`."""

    room_id: int
    after: int
    through: int
    lines: list[Line]
    view: View | None


@dataclass(frozen=True)
class Glimpse:
    """A provisional frame of a running turn. It follows the room's event number `after`."""

    room_id: int
    after: int
    turn: int
    text: str
    opens_turn: bool = False
    dice_id: str = ""
