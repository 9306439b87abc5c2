"""The latest turns of a story, and which of them `.retry` plays again."""

from rooms.models import Turn

# More than a room's queue holds.
TURNS_SEARCHED = 300


def latest_turns(room_id: int, count: int = TURNS_SEARCHED) -> list[Turn]:
    """Newest first, without those that were undone."""
    turns = Turn.objects.filter(room_id=room_id).exclude(status=Turn.Status.UNDONE).order_by("-number")
    return list(turns.defer("undo_patch", "warnings")[:count])


def turn_to_retry(latest: list[Turn]) -> Turn | None:
    """The oldest failed turn whose later ones were all queued before it failed, or else the latest if it has ended."""
    chosen = latest[0] if latest and latest[0].status in Turn.IN_TRANSCRIPT else None
    for index, turn in enumerate(latest):
        failed_at = turn.finished_at if turn.status in Turn.UNFINISHED else None
        if failed_at and all(later.created_at <= failed_at for later in latest[:index]):
            chosen = turn
    return chosen
