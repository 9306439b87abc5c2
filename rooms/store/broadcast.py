"""Sends batches to a room's group in the channel layer. The layer may lose some: sockets notice, and fetch the gap."""

import asyncio
import hashlib
import logging
from functools import cache, lru_cache
from typing import Any

from channels.layers import get_channel_layer
from django.db import connection
from pydantic import TypeAdapter

from rooms.story.updates import DraftBatch, EventBatch

logger = logging.getLogger(__name__)

# A send to Redis takes several passes of the event loop. On a busy loop, one queue would fall ever further behind.
QUEUE_COUNT = 16
MAX_WAITING = 1_000
LAYER_SECONDS = 2
# By the type of the layer's message, which names the consumer's handler.
FORMATS: dict[str, TypeAdapter[Any]] = {"room.events": TypeAdapter(EventBatch), "room.draft": TypeAdapter(DraftBatch)}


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
def decode(message_type: str, text: str) -> Any:
    """The sockets of a room get the same text one after another, and share the result. Do not change it."""
    return FORMATS[message_type].validate_json(text)


Waiting = asyncio.Queue[tuple[str, dict[str, Any]]]


class Broadcaster:
    """Each group keeps to one queue, so that its messages leave in order, and no turn waits for the layer."""

    def __init__(self) -> None:
        self.loop: asyncio.AbstractEventLoop | None = None
        self.is_losing = False
        # By room id, the last event that this process has sent.
        self.last_sent: dict[int, int] = {}

    async def run(self) -> None:
        self.queues = [Waiting() for _ in range(QUEUE_COUNT)]
        self.loop = asyncio.get_running_loop()
        try:
            async with asyncio.TaskGroup() as tasks:
                for waiting in self.queues:
                    tasks.create_task(self.send_all(waiting))
        finally:
            self.loop = None

    def publish(self, room_id: int, batch: EventBatch | DraftBatch) -> None:
        message_type = "room.draft"
        if isinstance(batch, EventBatch):
            message_type, self.last_sent[room_id] = "room.events", batch.through
        self.send(room_group(room_id), {"type": message_type, "json": FORMATS[message_type].dump_json(batch).decode()})

    def send(self, group: str, message: dict[str, Any]) -> None:
        """Safe in any thread. Outside a server it does nothing: servers find the change when they poll."""
        if (loop := self.loop) and (waiting := self.queues[queue_number(group)]).qsize() < MAX_WAITING:
            loop.call_soon_threadsafe(waiting.put_nowait, (group, message))

    async def send_all(self, waiting: Waiting) -> None:
        while True:
            await self.send_next(waiting)

    async def send_next(self, waiting: Waiting) -> None:
        group, message = await waiting.get()
        try:
            async with asyncio.timeout(LAYER_SECONDS):
                await get_channel_layer().group_send(group, message)
        except Exception as error:
            if not self.is_losing:
                logger.warning("The channel layer is away, so pages lag until it is back: %r", error)
            self.is_losing = True
            # These would fail one by one, and be out of date by the time that it is back.
            while not waiting.empty():
                waiting.get_nowait()
        else:
            if self.is_losing:
                logger.info("The channel layer is back.")
            self.is_losing = False


broadcaster = Broadcaster()


async def join_group(group: str, channel: str) -> None:
    """Memberships lapse, and the layer may be away, so call it again from time to time."""
    try:
        async with asyncio.timeout(LAYER_SECONDS):
            await get_channel_layer().group_add(group, channel)
    except Exception as error:
        logger.debug("The group %s cannot be joined: %r", group, error)


async def leave_group(group: str, channel: str) -> None:
    try:
        async with asyncio.timeout(LAYER_SECONDS):
            await get_channel_layer().group_discard(group, channel)
    except Exception as error:
        logger.debug("The group %s cannot be left: %r", group, error)
