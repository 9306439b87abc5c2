"""Runs turns in this process (claim, play, commit), and the work that follows them."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Coroutine, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

from channels.db import database_sync_to_async
from django.db import Error as DatabaseError
from django.db import transaction
from django.dispatch import receiver
from django.utils import translation
from django.utils.translation import gettext as _

from hooks.api.trace import Step, Trace
from rooms.errors import RoomGone
from rooms.game.audience import Audience
from rooms.game.frames import LiveFrame
from rooms.keeper.context import CommandFailure, TurnContext
from rooms.keeper.pending import PendingTurn
from rooms.keeper.play import play_on
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.registry import tool_arguments
from rooms.keeper.wordings import same_dice
from rooms.llm.narrator import NarratorFailure, PromptCut, Usage
from rooms.llm.quirks import fitted
from rooms.models import RoomState, Turn
from rooms.models.room import LANGUAGE_CODES
from rooms.store.broadcast import DraftBatch, DraftFrame, broadcaster
from rooms.store.changes import RoomTransaction, transaction_ending
from rooms.store.database import in_database, in_database_first
from rooms.store.kept import read_room
from rooms.store.script_status import scripts_of
from rooms.store.throttle import why_over_budget
from rooms.story.history import search_story
from rooms.turn.claim import Claim, claim_turn, claim_waiting_turn, has_waiting_turn, renew_leases
from rooms.turn.commit import ClaimLost, commit_turn, count_lost_turn, fail_lapsed_turns, fail_turn
from rooms.turn.declarations import update_rules
from rooms.turn.sidebars import Drawing, Prepare, draw_in, render_room
from rooms.turn.summaries import summarise
from rooms.turn.traces import is_pruning_due, prune

logger = logging.getLogger(__name__)


class LiveDraft:
    """Sends the room a turn's provisional frames, and keeps them for those who join in the middle of the turn."""

    def __init__(self, claim: Claim) -> None:
        self.room_id, turn = claim.snapshot.room_id, claim.turn
        self.frames: list[DraftFrame] = []
        self.batch = partial(DraftBatch, claim.last_event, turn.number, turn.actor, turn.audience)
        # The first batch has no frames. It says that the turn has begun.
        broadcaster.publish(self.room_id, self.so_far())

    def show(self, frame: LiveFrame, audience: Audience) -> None:
        self.frames.append(DraftFrame(frame, audience))
        broadcaster.publish(self.room_id, self.batch(len(self.frames), len(self.frames), self.frames[-1:]))

    def so_far(self) -> DraftBatch:
        """With each run of deltas joined into one."""
        joined = []
        for _type, group in groupby(self.frames, lambda item: item.frame["type"]):
            run = list(group)
            if (first := run[0].frame)["type"] == "narrative_delta":
                text = "".join(str(item.frame.get("text")) for item in run)
                run = [DraftFrame({**first, "text": text}, run[0].audience)]
            joined += run
        return self.batch(0, len(self.frames), joined)


class Runner:
    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.tasks: set[asyncio.Task[None]] = set()
        # By turn id, and by room id.
        self.playing: dict[int, asyncio.Task[Drawing | None]] = {}
        self.drafts: dict[int, LiveDraft] = {}
        # The rooms whose loops are running, and whether each has been woken again meanwhile.
        self.awake: dict[int, bool] = {}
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
        self.is_draining = False

    def spawn(self, work: Callable[..., Coroutine[Any, Any, None]], *arguments: Any) -> None:
        """Safe in any thread. Outside a server it does nothing, and a server's sweep finds the work."""
        if loop := self.loop:
            loop.call_soon_threadsafe(self.start_task, work, arguments, context=contextvars.Context())

    def start_task(self, work: Callable[..., Coroutine[Any, Any, None]], arguments: tuple[Any, ...]) -> None:
        if self.loop:
            task = asyncio.create_task(work(*arguments))
            self.tasks.add(task)
            task.add_done_callback(self.forget)

    def forget(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, DatabaseError):
            logger.warning("A turn lost the database, and will fail when its lease lapses: %r", error)
        elif error and not isinstance(error, RoomGone):
            logger.error("A turn's task failed", exc_info=error)

    def abandon(self, turn_ids: Iterable[int]) -> None:
        """Stops playing turns that are no longer running. Safe in any thread."""
        for task in filter(None, map(self.playing.get, turn_ids)):
            task.get_loop().call_soon_threadsafe(task.cancel)

    async def renew(self) -> None:
        self.abandon(await in_database_first(renew_leases, list(self.playing)))

    async def sweep(self) -> None:
        """Finds the work that no process has taken up, and the turns of one that has died."""
        await in_database(fail_lapsed_turns)
        for room_id in await in_database(rooms_with_work) - self.awake.keys():
            self.wake(room_id)

    def wake(self, room_id: int) -> None:
        """Has the room do whatever is waiting. Safe in any thread."""
        self.spawn(self.keep_awake, room_id)

    async def keep_awake(self, room_id: int) -> None:
        """One loop for each room, however often it is woken."""
        is_awake = room_id in self.awake
        self.awake[room_id] = True
        if is_awake:
            return
        try:
            while self.awake[room_id] and not self.is_draining:
                self.awake[room_id] = False
                await play_waiting(room_id)
        finally:
            del self.awake[room_id]

    async def take_turn(self, claim: Claim, prepare: Prepare | None = None, earlier: Sequence[Step] = ()) -> None:
        """If the model's server cuts the prompt, the turn starts again with a budget that the server takes.

        Players may have seen the dice of the `earlier` steps, so those stand.
        """
        steps = list(claim.trace.steps)
        try:
            await self.try_turn(claim, prepare, earlier)
        except PromptCut as cut:
            trace = Trace(claim.trace.label, steps)
            trace.warn(str(cut), code="context_cut", event="model")
            again = replace(claim, snapshot=with_fitted_budgets(claim.snapshot), trace=trace)
            await self.take_turn(again, prepare, claim.trace.steps)

    async def try_turn(self, claim: Claim, prepare: Prepare | None, earlier: Sequence[Step]) -> None:
        snapshot = claim.snapshot
        translation.activate(LANGUAGE_CODES[snapshot.locale])
        draft = self.drafts[snapshot.room_id] = LiveDraft(claim)
        pending = PendingTurn(snapshot, claim.trace, draft.show, same_dice(earlier))
        pending.search_story = lambda query: in_database(search_story, snapshot.room_id, query)
        if claim.wording:
            claim.wording.prepare(pending)
        if prepare:
            prepare(pending)
        self.playing[claim.turn.pk] = playing = asyncio.create_task(play_claim(claim, pending))
        try:
            is_done = await finish(claim, pending, playing)
        except ClaimLost:
            if pending.usage != Usage():
                await in_database(count_lost_turn, claim, pending.usage)
            return
        finally:
            del self.playing[claim.turn.pk]
            if self.drafts.get(snapshot.room_id) is draft:
                del self.drafts[snapshot.room_id]
        if is_pruning_due(snapshot.number):
            await in_database(prune, snapshot.room_id)
        if is_done and not self.is_draining:
            await summarise(snapshot, pending.layout)


async def play_claim(claim: Claim, pending: PendingTurn) -> Drawing | None:
    """Plays the turn, and then draws the sidebars in the same worker."""
    if claim.is_over_budget:
        raise NarratorFailure(why_over_budget())
    async with TurnContext(pending, tool_arguments(pending.snapshot)) as context:
        await play_on(context)
        if claim.wording and claim.wording.edited:
            pending.reply, pending.model_reply = claim.wording.edited
        return await draw_in(context) if claim.scripts.render else None


async def finish(claim: Claim, pending: PendingTurn, playing: asyncio.Task[Drawing | None]) -> bool:
    """Commits the turn or fails it, and says whether it is done."""
    try:
        await in_database(commit_turn, claim, pending, await playing)
    except asyncio.CancelledError:
        if (own := asyncio.current_task()) and own.cancelling():
            raise
        raise ClaimLost from None
    except (NarratorFailure, CommandFailure) as failure:
        if isinstance(failure, PromptCut) and with_fitted_budgets(claim.snapshot) != claim.snapshot:
            await in_database(count_lost_turn, claim, pending.usage)
            raise
        cause = str(failure)
    except (ClaimLost, RoomGone, DatabaseError):
        raise
    except Exception:
        logger.exception("%s failed", claim.trace.label)
        cause = _("The server met an error of its own. Its log has the details.")
    else:
        return True
    await in_database(fail_turn, claim, pending, cause)
    return False


def with_fitted_budgets(snapshot: Snapshot) -> Snapshot:
    own, referees = (endpoint and fitted(endpoint) for endpoint in (snapshot.endpoint, snapshot.referee_endpoint))
    return replace(snapshot, endpoint=own, referee_endpoint=referees)


def rooms_with_work() -> set[int]:
    """Those that have a queued turn and no running one, and those whose sidebars are to be drawn."""
    open_turns = set(Turn.objects.filter(status__in=Turn.OPEN).values_list("room_id", "status"))
    waiting = {room_id for room_id, _status in open_turns if (room_id, Turn.Status.RUNNING) not in open_turns}
    return waiting | set(RoomState.objects.filter(render_due__isnull=False).values_list("pk", flat=True))


runner = Runner()


async def play_waiting(room_id: int, prepare: Prepare | None = None) -> None:
    """Reads the room's changed scripts, plays its waiting turns and draws its sidebars. It needs no server.

    `prepare` may change each turn before it is played, for example to give it a narrator and dice from a scenario.
    """
    while not runner.is_draining and (claim := await claim_next(room_id)):
        await runner.take_turn(claim, prepare)
    await render_room(room_id, prepare)


async def claim_next(room_id: int) -> Claim | None:
    is_waiting, need_reading = await in_database(
        read_room, room_id, lambda kept: (has_waiting_turn(kept), kept.scripts.need_reading)
    )
    # The sandbox is too slow for a database thread.
    faults = await database_sync_to_async(read_scripts, thread_sensitive=False)(room_id) if need_reading else {}
    return await in_database(claim_turn, room_id, faults) if is_waiting else None


def read_scripts(room_id: int) -> dict[str, str]:
    """Gives the faults of skills whose folders cannot be read."""
    with translation.override(read_room(room_id, lambda kept: kept.room.language)):
        update_rules(room_id)
        return scripts_of(room_id)[1]


@receiver(transaction_ending)
def take_up_work(change: RoomTransaction, **_kwargs: object) -> None:
    """In a server, the transaction that leaves a turn ready to play claims it too."""
    if not runner.loop:
        return
    stopped = [turn.pk for turn in change.ended if turn.status != Turn.Status.DONE]
    if stopped:
        transaction.on_commit(lambda: runner.abandon(stopped), robust=True)
    is_waiting = has_waiting_turn(change.kept) and not runner.is_draining
    if is_waiting and not change.kept.scripts.need_reading:
        claim = claim_waiting_turn(change)
        transaction.on_commit(lambda: runner.spawn(runner.take_turn, claim.ready()), robust=True)
    elif is_waiting or change.state.render_due:
        transaction.on_commit(lambda: runner.wake(change.room.pk), robust=True)
