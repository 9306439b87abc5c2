"""The channel layer of an install that has no Redis."""

import asyncio
import uuid
from collections import defaultdict
from contextlib import suppress
from typing import Any

Message = dict[str, Any]


class MemoryLayer:
    """For one process, and for groups only. The receivers of a message share it, and must not change it.

    Channels' own in-memory layer searches every channel for expired messages at each send and receive, so its cost
    grows with the square of the sockets. Here nothing expires: unread messages go when their channel leaves its group.
    """

    def __init__(self, capacity: int = 100) -> None:
        self.queues: defaultdict[str, asyncio.Queue[Message]] = defaultdict(lambda: asyncio.Queue(capacity))
        self.groups: defaultdict[str, set[str]] = defaultdict(set)

    async def new_channel(self) -> str:
        return f"memory!{uuid.uuid4().hex}"

    async def receive(self, channel: str) -> Message:
        queue = self.queues[channel]
        try:
            return await queue.get()
        finally:
            if queue.empty() and self.queues.get(channel) is queue:
                del self.queues[channel]

    async def group_add(self, group: str, channel: str) -> None:
        self.groups[group].add(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        self.groups[group].discard(channel)
        if not self.groups[group]:
            del self.groups[group]
        # An empty queue has a reader waiting on it, which will remove it.
        if channel in self.queues and not self.queues[channel].empty():
            del self.queues[channel]

    async def group_send(self, group: str, message: Message) -> None:
        for channel in self.groups.get(group, ()):
            with suppress(asyncio.QueueFull):
                self.queues[channel].put_nowait(message)

    async def flush(self) -> None:
        self.queues.clear()
        self.groups.clear()
