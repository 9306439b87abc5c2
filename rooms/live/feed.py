"""Hands one room's frames to its sockets in this process: in order, each once, and none missing."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from django.db import Error as DatabaseError

from rooms import frames
from rooms.database import in_database
from rooms.frames import encode
from rooms.live.notices import Glimpse, Line, Notice, View
from rooms.live.outbox import Outbox
from rooms.live.transcript import Backlog, read_backlog
from rooms.live.view import notice_since

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Listener:
    seat_id: int
    is_keeper: bool
    outbox: Outbox
    # The frame that tells this client, in its language, that its seat has gone.
    farewell: str

    def state_in(self, view: View) -> str:
        return view.state_for_keepers if self.is_keeper else view.state_for_players

    def dismiss(self) -> None:
        self.outbox.put(self.farewell)
        self.outbox.close()


class Feed:
    def __init__(self, room_id: int) -> None:
        self.room_id = room_id
        self.listeners: set[Listener] = set()
        # The last event handed on, and the view as of then. None until the first listener comes.
        self.seq: int | None = None
        self.view: View | None = None
        # The database's last event at the latest poll.
        self.expected = 0
        # The running turn so far, for those who join in the middle of it.
        self.draft: list[Glimpse] = []
        self.jobs: asyncio.Queue[Callable[[], Awaitable[None]]] = asyncio.Queue()
        self.unfinished_jobs = 0
        self.task = asyncio.create_task(self.work())

    @property
    def is_unused(self) -> bool:
        return not (self.listeners or self.draft or self.unfinished_jobs)

    def schedule(self, job: Callable[[], Awaitable[None]]) -> None:
        self.unfinished_jobs += 1
        self.jobs.put_nowait(job)

    async def work(self) -> None:
        while True:
            job = await self.jobs.get()
            try:
                await job()
            except DatabaseError as error:
                # The hub's next poll finds this feed behind, and tries again.
                logger.warning("room=%s cannot catch up: %r", self.room_id, error)
            except Exception:
                logger.exception("room=%s lost a notice", self.room_id)
            self.unfinished_jobs -= 1

    async def admit(self, listener: Listener, after: int | None, welcome: Callable[[Backlog], str]) -> None:
        try:
            await self.catch_up()
            if self.seq is None or not self.view or listener.seat_id not in self.view.seats:
                return listener.dismiss()
            backlog = await in_database(read_backlog, self.room_id, after, self.seq, self.view.user)
        except DatabaseError:
            listener.outbox.close()
            raise
        running = [glimpse.text for glimpse in self.draft] or filter(None, [self.view.busy])
        listener.outbox.put(
            welcome(backlog), *backlog.frames, *running, self.view.presence, listener.state_in(self.view)
        )
        if not listener.outbox.is_closed:
            self.listeners.add(listener)
        return None

    async def receive(self, message: Notice | Glimpse) -> None:
        if self.seq is None:
            return
        await self.reach(message.after)
        if isinstance(message, Glimpse):
            self.show(message)
        elif message.after == self.seq:
            self.deliver(message)

    def expect(self, last_event: int | None) -> None:
        """A notice has until the next poll to come. Catching up at once would overtake the drafts on their way here."""
        overdue, self.expected = self.expected, last_event or 0
        if last_event is None:
            self.schedule(self.catch_up)
        elif overdue > (self.seq or 0):
            self.schedule(partial(self.reach, overdue))

    async def reach(self, event: int) -> None:
        if event > (self.seq or 0):
            await self.catch_up()

    async def catch_up(self) -> None:
        if notice := await in_database(notice_since, self.room_id, self.seq):
            self.deliver(notice)
        else:
            self.view, self.draft = None, []
            self.dismiss_all_but([])

    def show(self, glimpse: Glimpse) -> None:
        if not self.view or glimpse.turn <= self.view.settled_turn:
            return
        if glimpse.opens_turn:
            self.draft = []
        elif not self.draft or self.draft[0].turn != glimpse.turn:
            # We missed this turn's start. Its end will bring all of it.
            return
        self.draft.append(glimpse)
        self.broadcast(Line(glimpse.text))

    def deliver(self, notice: Notice) -> None:
        self.seq = notice.through
        if notice.view:
            self.dismiss_all_but(notice.view.seats)
        lines = notice.lines
        if notice.view and self.draft and self.draft[0].turn <= notice.view.settled_turn:
            lines = self.settle_draft(lines)
        for line in lines:
            self.broadcast(line)
        if notice.view:
            self.present(notice.view)

    def settle_draft(self, lines: list[Line]) -> list[Line]:
        """Dice that were shown live are not shown again. Those that the turn did not store are taken back."""
        shown = {glimpse.dice_id for glimpse in self.draft if glimpse.dice_id}
        self.draft = []
        if not shown:
            return lines
        stored = [json.loads(line.text) for line in lines]
        ids = [frame["id"] if frame["type"] == "dice" else None for frame in stored]
        lost = sorted(shown.difference(ids))
        retraction = [Line(encode(frames.retract(lost, [])))] if lost else []
        return retraction + [line for line, dice_id in zip(lines, ids, strict=True) if dice_id not in shown]

    def present(self, view: View) -> None:
        earlier, self.view = self.view, view
        if not earlier:
            return
        if view.presence != earlier.presence:
            self.broadcast(Line(view.presence))
        for listener in self.listeners:
            # A turn always ends with the state, even an unchanged one.
            if view.settled_turn != earlier.settled_turn or listener.state_in(view) != listener.state_in(earlier):
                listener.outbox.put(listener.state_in(view))

    def broadcast(self, line: Line) -> None:
        for listener in self.listeners:
            if listener.is_keeper or not line.keepers_only:
                listener.outbox.put(line.text)

    def dismiss_all_but(self, seats: list[int]) -> None:
        for listener in [listener for listener in self.listeners if listener.seat_id not in seats]:
            self.listeners.remove(listener)
            listener.dismiss()
