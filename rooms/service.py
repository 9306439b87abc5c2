"""What a server process runs beside its requests and sockets."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from django.db import Error as DatabaseError

from hooks.sandbox import pool
from rooms.database import close_connections, in_database, in_database_first
from rooms.live import presence
from rooms.live.hub import hub
from rooms.llm import providers
from rooms.models.profile import default_endpoint
from rooms.throttle import forget_lapsed_allowances
from rooms.turn.runner import runner

logger = logging.getLogger(__name__)


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    pool.warm_up()
    await asyncio.to_thread(providers.warm_up, default_endpoint())
    hub.start()
    runner.start()
    chores = [
        asyncio.create_task(every(2, runner.renew)),
        asyncio.create_task(every(2, runner.sweep)),
        asyncio.create_task(every(1, hub.poll)),
        asyncio.create_task(every(5, lambda: in_database_first(presence.renew, dict(presence.open_sockets)))),
        asyncio.create_task(every(600, lambda: in_database(forget_lapsed_allowances))),
    ]
    try:
        yield
    finally:
        await runner.stop()
        for chore in chores:
            chore.cancel()
        await asyncio.wait(chores)
        await hub.stop()
        await providers.close_clients()
        await close_connections()
        pool.shut_down()


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except DatabaseError as error:
            logger.warning("The database cannot be reached: %r", error)
        except Exception:
            logger.exception("A chore failed")
        await asyncio.sleep(seconds)
