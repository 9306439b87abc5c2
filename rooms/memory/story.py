"""What players have seen of the story: a summary, and the turns since."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from cards.macros import name_user
from rooms.models import RoomState, Summary, Turn
from rooms.queries import compiled_once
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
    summary, through = next(iter(latest_summary(state.room_id)), ("", 0))
    rows = (oldest_turns if oldest_first else latest_turns)(state.room_id, through)
    return Story(name_user(state.opening, user), summary, through, sorted(map(PastTurn._make, rows)))


@compiled_once
def latest_summary(room_id: int) -> Iterable[tuple[str, int]]:
    return Summary.objects.filter(room_id=room_id).values_list("text", "through")[:1]


@compiled_once
def latest_turns(room_id: int, after: int) -> Iterable[tuple[Any, ...]]:
    return turns_after(room_id, after).reverse()[:MAX_VERBATIM]


def oldest_turns(room_id: int, after: int) -> Iterable[tuple[Any, ...]]:
    return turns_after(room_id, after)[:MAX_VERBATIM]


def turns_after(room_id: int, after: int) -> QuerySet[Turn, tuple[Any, ...]]:
    turns = Turn.objects.filter(room_id=room_id, status=Turn.Status.DONE, number__gt=after)
    return turns.order_by("number").values_list(*PastTurn._fields)


def as_text(turn: PastTurn) -> str:
    return f"{turn.actor}: {turn.text}\nKeeper: {turn.reply}"
