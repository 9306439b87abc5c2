"""The server runs only so many requests at once. One that waits for a model gives its slot up meanwhile."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from typing import TypeVar

from asgiref.sync import async_to_sync
from django.db import connection

Result = TypeVar("Result")
# Closing it releases the slots of the current request. Closing it again does nothing.
held_slots: ContextVar[AsyncExitStack | None] = ContextVar("held_slots", default=None)


@asynccontextmanager
async def holding(*slots: asyncio.Semaphore) -> AsyncIterator[None]:
    """Takes one of each, in order."""
    async with AsyncExitStack() as stack:
        held_slots.set(stack)
        for semaphore in slots:
            await stack.enter_async_context(semaphore)
        yield


def wait_without_slot(work: Callable[[], Awaitable[Result]]) -> Result:
    """For the last step of a view: the request gives up its slot and its database connection for good."""

    async def release_and_wait() -> Result:
        if stack := held_slots.get():
            await stack.aclose()
        return await work()

    if not connection.in_atomic_block:
        connection.close()
    return async_to_sync(release_and_wait)()
