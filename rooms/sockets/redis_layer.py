"""The channel layer of an install that has Redis."""

import asyncio
import uuid
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer
from redis.exceptions import RedisError

from rooms.store.broadcast import QUEUE_COUNT, queue_number


class RedisLayer:
    """Lets a socket open while Redis is away. It follows its room through the poll until it can join the group."""

    def __init__(self, **config: Any) -> None:
        self.layer = RedisPubSubChannelLayer(**config)
        # Each of the library's layers sends one message at a time.
        self.senders = [RedisPubSubChannelLayer(**config) for _ in range(QUEUE_COUNT)]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.layer, name)

    async def new_channel(self) -> str:
        try:
            return str(await self.layer.new_channel())
        except (RedisError, OSError):
            return f"unsubscribed.{uuid.uuid4().hex}"

    async def receive(self, channel: str) -> Any:
        while True:
            try:
                return await self.layer.receive(channel)
            except (RedisError, OSError):
                await asyncio.sleep(1)

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        await self.senders[queue_number(group)].group_send(group, message)

    async def flush(self) -> None:
        for layer in (self.layer, *self.senders):
            await layer.flush()
