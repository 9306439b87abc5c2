"""Runs turns in this process: claim, play, commit."""

import asyncio
import contextvars
import logging
from contextlib import suppress

from django.db import Error as DatabaseError
from django.utils import translation
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from rooms import frames
from rooms.database import in_database, in_database_first
from rooms.frames import Frame, encode
from rooms.live.hub import hub
from rooms.live.notices import Glimpse
from rooms.llm.narrator import NarratorFailure
from rooms.memory.summaries import fold, fold_point
from rooms.turn.claim import Claim, claim_turn, renew_leases, rooms_waiting
from rooms.turn.commit import ClaimLost, commit_turn, fail_lapsed_turns, fail_turn
from rooms.turn.ledger import Ledger
from rooms.turn.play import play_turn
from rooms.turn.records import is_pruning_due, prune

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.tasks: set[asyncio.Task[None]] = set()
        self.playing: dict[int, asyncio.Task[None]] = {}
        self.folding: set[int] = set()
        self.is_draining = False

    def start(self) -> None:
        self.loop, self.is_draining = asyncio.get_running_loop(), False

    async def drain(self, seconds: float) -> bool:
        """Starts no more turns, so queued ones wait for the next process. Says whether the running ones have ended."""
        self.is_draining = True
        if self.tasks:
            await asyncio.wait(self.tasks, timeout=seconds)
        return not self.tasks

    async def stop(self) -> None:
        self.loop, self.is_draining = None, True
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)

    def wake(self, room_id: int) -> None:
        """Starts the room's next turn if it can. Safe in any thread. Outside a server, a server's sweep does it."""
        if loop := self.loop:
            loop.call_soon_threadsafe(self.start_turn, room_id, context=contextvars.Context())

    def abandon(self, turn_id: int) -> None:
        """Stops playing a turn that is no longer running. Safe in any thread."""
        if self.loop and (task := self.playing.get(turn_id)):
            self.loop.call_soon_threadsafe(task.cancel)

    async def renew(self) -> None:
        for turn_id in await in_database_first(renew_leases, list(self.playing)):
            self.abandon(turn_id)

    async def sweep(self) -> None:
        await in_database(fail_lapsed_turns)
        for room_id in await in_database(rooms_waiting):
            self.wake(room_id)

    def start_turn(self, room_id: int) -> None:
        if not self.is_draining:
            task = asyncio.create_task(self.run(room_id))
            self.tasks.add(task)
            task.add_done_callback(self.forget)

    def forget(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, DatabaseError):
            logger.warning("A turn lost the database, and will fail when its lease lapses: %r", error)
        elif error:
            logger.error("A turn's task failed", exc_info=error)

    async def run(self, room_id: int) -> None:
        # A room can be deleted at any moment, and a turn cancelled.
        with suppress(Refusal, ClaimLost):
            if claim := await in_database(claim_turn, room_id):
                translation.activate(claim.language)
                await self.take_turn(claim)

    async def take_turn(self, claim: Claim) -> None:
        snapshot = claim.snapshot
        ledger = Ledger(snapshot, claim.trace, show=lambda frame: show(claim, frame))
        show(claim, frames.busy(snapshot.number, snapshot.actor.name))
        self.playing[claim.turn_id] = playing = asyncio.create_task(play_turn(ledger))
        through = 0
        try:
            await playing
            is_waited_for = await in_database(commit_turn, claim, ledger)
            through = fold_point(snapshot, ledger.layout) if ledger.layout else 0
        except NarratorFailure as failure:
            is_waited_for = await in_database(fail_turn, claim, ledger, str(failure))
        except (ClaimLost, DatabaseError):
            raise
        except Exception:
            logger.exception("%s failed", claim.trace.label)
            cause = _("The server met an error of its own. Its log has the details.")
            is_waited_for = await in_database(fail_turn, claim, ledger, cause)
        finally:
            del self.playing[claim.turn_id]
        if is_waited_for:
            self.wake(snapshot.room_id)
        if is_pruning_due(snapshot.number):
            await in_database(prune, snapshot.room_id)
        if through:
            await self.summarise(claim, through)

    async def summarise(self, claim: Claim, through: int) -> None:
        room_id = claim.snapshot.room_id
        if room_id in self.folding or self.is_draining:
            return
        self.folding.add(room_id)
        try:
            await fold(claim.snapshot, through)
        except NarratorFailure as failure:
            logger.warning("%s was not followed by a summary: %r", claim.trace.label, str(failure))
        finally:
            self.folding.remove(room_id)


def show(claim: Claim, frame: Frame) -> None:
    snapshot, kind = claim.snapshot, frame["type"]
    dice_id = frame["id"] if kind == "dice" else ""
    hub.send(Glimpse(snapshot.room_id, claim.after, snapshot.number, encode(frame), kind == "turn_status", dice_id))


runner = Runner()
