"""What a server process runs beside its requests and sockets."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from channels.db import database_sync_to_async
from channels.layers import get_channel_layer
from django.db import Error as DatabaseError

from hooks.base.storage import sweep_files
from hooks.sandbox import pool
from rooms.actions import rounds, watching
from rooms.actions.copies import discard_unfinished_copies
from rooms.llm import narrator
from rooms.models.profile import default_endpoint
from rooms.sockets.consumer import joined
from rooms.store.broadcast import broadcaster, join_group, runners_group
from rooms.store.database import close_connections, in_database, in_database_first
from rooms.store.throttle import forget_lapsed_allowances
from rooms.turn.runner import runner

logger = logging.getLogger(__name__)


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    pool.warm_up()
    await asyncio.to_thread(narrator.warm_up, default_endpoint())
    channel = await get_channel_layer().new_channel()
    runner.start()
    chores = [
        broadcaster.run(),
        repeat_drafts(channel),
        every(2, runner.renew),
        every(2, runner.sweep),
        every(2, lambda: in_database(rounds.end_overdue_waits)),
        every(1, poll_rooms),
        every(5, renew_presence),
        every(30, lambda: rejoin_groups(channel)),
        every(600, lambda: in_database(forget_lapsed_allowances)),
        every(3600, lambda: in_database(discard_unfinished_copies)),
        every(3600, database_sync_to_async(sweep_files, thread_sensitive=False)),
    ]
    tasks = [asyncio.create_task(chore) for chore in chores]
    try:
        yield
    finally:
        await runner.stop()
        # A library can swallow a cancellation that comes as its wait ends, and the chore would then go on for ever.
        while tasks := [task for task in tasks if task.cancel()]:
            await asyncio.wait(tasks, timeout=1)
        with suppress(OSError):
            await get_channel_layer().flush()
        await narrator.close_clients()
        await close_connections()
        pool.shared.close()


async def drain(seconds: float) -> bool:
    """Says whether the running turns have ended in that time. If they have, their last frames have been sent too."""
    if not await runner.drain(seconds):
        return False
    await asyncio.gather(*(consumer.wait_for_frames() for consumer in joined))
    return True


async def every(seconds: float, chore: Callable[[], Awaitable[object]]) -> None:
    while True:
        try:
            await chore()
        except DatabaseError as error:
            logger.warning("The database cannot be reached: %r", error)
        except Exception:
            logger.exception("A chore failed")
        await asyncio.sleep(seconds)


async def poll_rooms() -> None:
    """The database is the truth. The channel layer only saves waiting for this."""
    feeds = {consumer: consumer.feed for consumer in joined if consumer.feed and not consumer.is_closed}
    if feeds:
        latest = await in_database(watching.last_events, list({feed.seat.room_id for feed in feeds.values()}))
        for consumer, feed in feeds.items():
            # On a busy server, fetching batches that are only late would make the next ones later still.
            is_coming = broadcaster.is_sending_to(feed.seat.room_id) or feed.lock.locked()
            if feed.is_behind(latest.get(feed.seat.room_id)) and not is_coming:
                consumer.start(consumer.recover())


async def renew_presence() -> None:
    await in_database_first(watching.renew, {consumer.id: consumer.feed.seat for consumer in joined if consumer.feed})


async def rejoin_groups(channel: str) -> None:
    await join_group(runners_group(), channel)
    for consumer in list(joined):
        await consumer.rejoin_group()


async def repeat_drafts(channel: str) -> None:
    """A socket of another process has joined in the middle of a turn. Sockets that have the draft ignore the repeat."""
    while True:
        message = await get_channel_layer().receive(channel)
        for room_id in json.loads(message["json"]):
            if draft := runner.drafts.get(room_id):
                broadcaster.publish(room_id, draft.so_far())
