"""The latest turns of a story, and which of them `.retry` plays again."""

from rooms.models import Turn

# More than a room's queue holds.
TURNS_SEARCHED = 300


def latest_turns(room_id: int, count: int = TURNS_SEARCHED) -> list[Turn]:
    """Newest first, without those that were undone."""
    turns = Turn.objects.filter(room_id=room_id).exclude(status=Turn.Status.UNDONE).order_by("-number")
    return list(turns.defer("undo_patch", "warnings")[:count])


def turn_to_retry(latest: list[Turn]) -> Turn | None:
    """The oldest failed turn that nobody has acted after, or else the latest turn if it has ended."""
    chosen = latest[0] if latest and latest[0].status in Turn.IN_TRANSCRIPT else None
    last_input = None
    for turn in latest:
        if turn.status in Turn.UNFINISHED and turn.finished_at and (not last_input or last_input <= turn.finished_at):
            chosen = turn
        last_input = max(last_input or turn.created_at, turn.created_at)
    return chosen
