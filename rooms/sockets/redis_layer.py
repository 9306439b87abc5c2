"""The channel layer of an install that has Redis."""

import asyncio
import uuid
from typing import Any

from channels_redis.pubsub import RedisPubSubChannelLayer
from redis.exceptions import RedisError


class RedisLayer:
    """Lets a socket open while Redis is away. It follows its room through the poll until it can join the group."""

    def __init__(self, **config: Any) -> None:
        self.layer = RedisPubSubChannelLayer(**config)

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
