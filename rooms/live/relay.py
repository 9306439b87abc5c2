"""Carries notices between server processes, over the channel layer. It may lose some: feeds notice and catch up."""

import asyncio
import hashlib
import logging
import uuid
from collections.abc import Callable
from typing import Any, Self

from channels.layers import get_channel_layer
from django.db import connection
from pydantic import TypeAdapter

from rooms.live.notices import Glimpse, Notice

logger = logging.getLogger(__name__)

MAX_WAITING = 10_000
PATIENCE = 2
MESSAGES = TypeAdapter(list[Notice | Glimpse])


def group_name() -> str:
    """Rooms of two databases have the same numbers, so sites that share a Redis must not hear each other."""
    return hashlib.sha256(str(connection.settings_dict["NAME"]).encode()).hexdigest()


class Relay:
    def __init__(self, layer: Any, receive: Callable[[Notice | Glimpse], None]) -> None:
        self.layer = layer
        self.receive = receive
        self.name = uuid.uuid4().hex
        self.group = group_name()
        self.is_losing = False
        self.waiting: asyncio.Queue[Notice | Glimpse] = asyncio.Queue(MAX_WAITING)
        self.tasks = [asyncio.create_task(self.speak()), asyncio.create_task(self.listen())]

    @classmethod
    def connect(cls, receive: Callable[[Notice | Glimpse], None]) -> Self | None:
        layer = get_channel_layer("relay")
        return cls(layer, receive) if layer else None

    async def close(self) -> None:
        for task in self.tasks:
            task.cancel()
        await asyncio.wait(self.tasks)
        await self.layer.flush()

    def send(self, message: Notice | Glimpse) -> None:
        if not self.waiting.full():
            self.waiting.put_nowait(message)

    async def speak(self) -> None:
        while True:
            batch = [await self.waiting.get()]
            batch += [self.waiting.get_nowait() for _ in range(self.waiting.qsize())]
            try:
                async with asyncio.timeout(PATIENCE):
                    await self.layer.group_send(self.group, {"sender": self.name, "json": MESSAGES.dump_json(batch)})
            except Exception as error:
                if not self.is_losing:
                    logger.warning("The channel layer is away, so other processes lag until it is back: %r", error)
                self.is_losing = True
            else:
                if self.is_losing:
                    logger.info("The channel layer is back.")
                self.is_losing = False

    async def listen(self) -> None:
        while True:
            try:
                channel = await self.layer.new_channel()
                await self.layer.group_add(self.group, channel)
                while True:
                    envelope = await self.layer.receive(channel)
                    if envelope["sender"] != self.name:
                        for message in MESSAGES.validate_json(envelope["json"]):
                            self.receive(message)
            except Exception as error:
                logger.warning("The channel layer cannot be heard: %r", error)
                await asyncio.sleep(PATIENCE)
