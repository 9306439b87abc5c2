"""Sends batches to a room's group in the channel layer. The layer may lose some: sockets notice, and fetch the gap."""

import asyncio
import hashlib
import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache

from channels.layers import get_channel_layer
from django.db import connection
from pydantic import TypeAdapter

from rooms.game.audience import Audience
from rooms.game.frames import LiveFrame
from rooms.models import Seat
from rooms.store.table import TableState, ValuesState
from rooms.story.frames import Event

logger = logging.getLogger(__name__)

# A send to Redis takes several passes of the event loop. With one queue, each room would wait for all the others.
QUEUE_COUNT = 16
# For each group.
MAX_WAITING = 1_000
LAYER_SECONDS = 2


@dataclass(frozen=True)
class EventBatch:
    """A committed change, whose events are numbered from just past `after` up to `through`."""

    after: int
    through: int
    events: list[Event]
    # The seats that may still listen, each with its `key_mark`.
    listeners: dict[int, str]
    # None where that part has not changed.
    table: TableState | None = None
    values: ValuesState | None = None

    def turn_ends(self) -> list[Event]:
        """Without turns that left the queue while an earlier one is still open. They do not make the table idle."""
        ends = [event for event in self.events if event.is_end]
        return [end for end in ends if not self.table or (end.turn or 0) <= self.table.settled_turn]


@dataclass(frozen=True)
class DraftFrame:
    frame: LiveFrame
    audience: Audience


@dataclass(frozen=True)
class DraftBatch:
    """Provisional frames of a running turn, which began after the room's event `after`. They are never stored."""

    after: int
    turn: int
    actor: str
    audience: Audience
    # A turn's batches are counted from 0. This one stands for those from `first` up to `last`.
    first: int
    last: int
    frames: list[DraftFrame]


def key_mark(seat: Seat) -> str:
    """Tells a seat's present key from one that it had before."""
    return seat.key_hash[:8]


def listeners(seats: Iterable[Seat]) -> dict[int, str]:
    return {seat.number: key_mark(seat) for seat in seats}


Batch = EventBatch | DraftBatch
BATCH: TypeAdapter[Batch] = TypeAdapter(Batch)
BATCHES = TypeAdapter(list[Batch])


@cache
def site_name() -> str:
    """Rooms of two databases have the same numbers, so sites that share a Redis must not hear each other."""
    return hashlib.sha256(str(connection.settings_dict["NAME"]).encode()).hexdigest()[:16]


def room_group(room_id: int) -> str:
    return f"{site_name()}.room.{room_id}"


def runners_group() -> str:
    """Holds one channel of each process, for what only the process that is playing a turn can answer."""
    return f"{site_name()}.runners"


def queue_number(group: str) -> int:
    return hash(group) % QUEUE_COUNT


@lru_cache(maxsize=8)
def decode(text: str) -> list[Batch]:
    """The sockets of a room get the same text one after another, and share the result. Do not change it."""
    return BATCHES.validate_json(text)


class Broadcaster:
    """Groups queue for the layer, so that no turn waits for it. All that a group has waiting leaves as one message.

    A busy server thus sends fewer and larger messages. A group has one send at a time, which keeps its items in order.
    """

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.is_losing = False
        # By group, the items that have not left yet. A group is in here while it is queued or being sent to.
        self.waiting: dict[str, list[str]] = {}
        # By room id, the last event that this process has sent.
        self.last_sent: dict[int, int] = {}

    async def run(self) -> None:
        self.queues, self.waiting = [asyncio.Queue[str]() for _ in range(QUEUE_COUNT)], {}
        self.loop = asyncio.get_running_loop()
        try:
            # Unlike a TaskGroup, this passes on a second cancellation, for a send that has swallowed the first.
            await asyncio.gather(*map(self.serve, self.queues), return_exceptions=True)
        finally:
            self.loop = None

    def publish(self, room_id: int, batch: Batch) -> None:
        if isinstance(batch, EventBatch):
            self.last_sent[room_id] = batch.through
        self.send(room_group(room_id), BATCH.dump_json(batch).decode())

    def send(self, group: str, item: str) -> None:
        """`item` is JSON text, and arrives as part of a JSON list.

        Safe in any thread. Outside a server it does nothing: servers find the change when they poll.
        """
        if loop := self.loop:
            loop.call_soon_threadsafe(self.add, group, item)

    def is_sending_to(self, room_id: int) -> bool:
        """Whether batches of the room are still on their way into a layer that works."""
        return room_group(room_id) in self.waiting and not self.is_losing

    def add(self, group: str, item: str) -> None:
        if group not in self.waiting:
            self.waiting[group] = []
            self.queues[queue_number(group)].put_nowait(group)
        if len(self.waiting[group]) < MAX_WAITING:
            self.waiting[group].append(item)

    async def serve(self, queue: asyncio.Queue[str]) -> None:
        while True:
            group = await queue.get()
            items, self.waiting[group] = self.waiting[group], []
            await self.hand_to_layer(group, items)
            if self.waiting[group]:
                queue.put_nowait(group)
            else:
                del self.waiting[group]

    async def hand_to_layer(self, group: str, items: list[str]) -> None:
        try:
            async with asyncio.timeout(LAYER_SECONDS):
                # The type names the consumer's handler.
                await get_channel_layer().group_send(group, {"type": "receive.batches", "json": f"[{','.join(items)}]"})
        except Exception as error:
            if not self.is_losing:
                logger.warning("The channel layer is away, so pages lag until it is back: %r", error)
            self.is_losing = True
        else:
            if self.is_losing:
                logger.info("The channel layer is back.")
            self.is_losing = False


broadcaster = Broadcaster()


async def join_group(group: str, channel: str) -> None:
    """Memberships lapse, so call it again from time to time. The layer may be away, which the broadcaster logs."""
    with suppress(Exception):
        async with asyncio.timeout(LAYER_SECONDS):
            await get_channel_layer().group_add(group, channel)


async def leave_group(group: str, channel: str) -> None:
    with suppress(Exception):
        async with asyncio.timeout(LAYER_SECONDS):
            await get_channel_layer().group_discard(group, channel)
