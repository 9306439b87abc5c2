"""The provisional frames of a turn that this process is playing."""

from itertools import groupby

from rooms.game.audience import Audience
from rooms.game.frames import LiveFrame
from rooms.store.broadcast import DraftBatch, DraftFrame, broadcaster
from rooms.turn.claim import Claim


class LiveDraft:
    """Sends each to the room, and keeps them all for those who join in the middle of the turn."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.frames: list[DraftFrame] = []
        # The first batch has no frames. It says that the turn has begun.
        self.publish(self.batch(0, []))

    def show(self, frame: LiveFrame, audience: Audience) -> None:
        self.frames.append(DraftFrame(frame, audience))
        self.publish(self.batch(len(self.frames), self.frames[-1:]))

    def so_far(self) -> DraftBatch:
        """With each run of deltas joined into one."""
        joined = []
        for _type, group in groupby(self.frames, lambda item: item.frame["type"]):
            run = list(group)
            if (first := run[0].frame)["type"] == "narrative_delta":
                text = "".join(str(item.frame.get("text")) for item in run)
                run = [DraftFrame({**first, "text": text}, run[0].audience)]
            joined += run
        return self.batch(0, joined)

    def batch(self, first: int, frames: list[DraftFrame]) -> DraftBatch:
        turn, after = self.claim.turn, self.claim.last_event
        return DraftBatch(after, turn.number, turn.actor, turn.audience, first, len(self.frames), frames)

    def publish(self, batch: DraftBatch) -> None:
        broadcaster.publish(self.claim.snapshot.room_id, batch)
