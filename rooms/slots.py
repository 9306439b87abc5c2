"""The server runs only so many requests at once. One that waits for a model gives its slot up meanwhile."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from typing import TypeVar

from asgiref.sync import async_to_sync
from django.db import connection

Result = TypeVar("Result")


class Slot:
    def __init__(self, slots: asyncio.Semaphore) -> None:
        self.slots = slots
        self.is_held = True

    def release(self) -> None:
        if self.is_held:
            self.is_held = False
            self.slots.release()


current_slot: ContextVar[Slot | None] = ContextVar("request_slot", default=None)


@asynccontextmanager
async def holding(slots: asyncio.Semaphore) -> AsyncIterator[None]:
    await slots.acquire()
    current_slot.set(slot := Slot(slots))
    try:
        yield
    finally:
        slot.release()


def wait_without_slot(work: Callable[[], Awaitable[Result]]) -> Result:
    """For the last step of a view: the request gives up its slot and its database connection for good."""

    async def release_and_wait() -> Result:
        if slot := current_slot.get():
            slot.release()
        return await work()

    if not connection.in_atomic_block:
        connection.close()
    return async_to_sync(release_and_wait)()
