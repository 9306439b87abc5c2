"""What players have seen of the story: a summary, and the turns since."""

from collections.abc import Sequence
from dataclasses import dataclass

from cards.macros import name_user
from rooms.models import RoomState, Summary, Turn
from rooms.turn.snapshot import PastTurn

MAX_VERBATIM = 60


@dataclass(frozen=True)
class Story:
    opening: str
    summary: str
    # The last turn that the summary covers.
    through: int
    turns: Sequence[PastTurn]


def read_story(state: RoomState, user: str, *, oldest_first: bool = False) -> Story:
    """Holds the latest turns that the summary does not cover, or the oldest."""
    summaries = Summary.objects.filter(room_id=state.room_id).values_list("text", "through")
    summary, through = summaries.first() or ("", 0)
    turns = Turn.objects.filter(room_id=state.room_id, status=Turn.Status.DONE, number__gt=through)
    rows = turns.order_by("number" if oldest_first else "-number").values_list(*PastTurn._fields)[:MAX_VERBATIM]
    return Story(name_user(state.opening, user), summary, through, sorted(map(PastTurn._make, rows)))


def as_text(turn: PastTurn) -> str:
    return f"{turn.actor}: {turn.text}\nKeeper: {turn.reply}"
