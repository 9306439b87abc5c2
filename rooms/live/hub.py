"""This process's feeds, and the way that notices reach them."""

import asyncio
from functools import partial

from rooms.database import in_database
from rooms.live.feed import Feed
from rooms.live.notices import Glimpse, Notice
from rooms.live.relay import Relay
from rooms.live.view import last_events


class Hub:
    def __init__(self) -> None:
        self.feeds: dict[int, Feed] = {}
        self.loop: asyncio.AbstractEventLoop | None = None
        self.relay: Relay | None = None

    def start(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.relay = Relay.connect(self.receive)

    async def stop(self) -> None:
        self.loop = None
        for feed in self.feeds.values():
            feed.task.cancel()
        self.feeds.clear()
        if self.relay:
            await self.relay.close()

    def publish(self, message: Notice | Glimpse) -> None:
        """Safe in any thread. Outside a server it does nothing: servers find the change when they poll."""
        if loop := self.loop:
            loop.call_soon_threadsafe(self.send, message)

    def send(self, message: Notice | Glimpse) -> None:
        self.receive(message)
        if self.relay:
            self.relay.send(message)

    def receive(self, message: Notice | Glimpse) -> None:
        if feed := self.feeds.get(message.room_id):
            feed.schedule(partial(feed.receive, message))

    def feed_of(self, room_id: int) -> Feed:
        if room_id not in self.feeds:
            self.feeds[room_id] = Feed(room_id)
        return self.feeds[room_id]

    async def poll(self) -> None:
        """The database is the truth: a notice only saves waiting for this."""
        for feed in [feed for feed in self.feeds.values() if feed.is_unused]:
            self.feeds.pop(feed.room_id).task.cancel()
        if feeds := list(self.feeds.values()):
            latest = await in_database(last_events, [feed.room_id for feed in feeds])
            for feed in feeds:
                feed.expect(latest.get(feed.room_id))


hub = Hub()
