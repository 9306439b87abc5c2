"""Runs short database work for the event loop, on threads that keep their connections, and tells outages from bugs."""

import asyncio
import errno
import sqlite3
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Barrier
from typing import Any, ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import InterfaceError, OperationalError, connection
from django.utils.translation import gettext as _

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# SQLite has one writer, and a queue is fairer than its busy-waiting.
THREAD_COUNT = 1 if connection.vendor == "sqlite" else 4
threads = ThreadPoolExecutor(THREAD_COUNT, thread_name_prefix="database")
urgent: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
SQLITE_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)
POSTGRES_DISK_FULL = "53100"


async def in_database(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    return await sync_to_async(after_urgent, thread_sensitive=False, executor=threads)(partial(work, *args, **kwargs))


async def in_database_first(work: Callable[..., Result], *args: object) -> Result:
    """Goes ahead of the queue. A server that has fallen behind must still renew its leases, or pass for dead."""
    outcome: Future[Result] = Future()
    urgent.append((partial(work, *args), outcome))
    threads.submit(run_urgent)
    return await asyncio.wrap_future(outcome)


def run_urgent() -> None:
    try:
        work, outcome = urgent.popleft()
    except IndexError:
        return
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(connected(work))
        except Exception as error:
            outcome.set_exception(error)


def after_urgent(work: Callable[[], Result]) -> Result:
    run_urgent()
    return connected(work)


def connected(work: Callable[[], Result]) -> Result:
    if connection.connection is not None and not connection.is_usable():
        connection.close()
    return work()


async def close_connections() -> None:
    # The barrier makes each thread take one of the jobs.
    barrier = Barrier(THREAD_COUNT)

    def close() -> None:
        connection.close()
        barrier.wait()

    await asyncio.gather(*(in_database(close) for _ in range(THREAD_COUNT)))


def explain_outage(error: Exception) -> str:
    """Plain words for a disk or a database that has failed. Empty if the error is no outage."""
    if is_out_of_space(error):
        return _("The server's disk is full or cannot be written to. Tell whoever runs it.")
    if isinstance(error, OperationalError | InterfaceError):
        return _("The database cannot be reached. Try again in a moment.")
    return ""


def is_out_of_space(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in CANNOT_WRITE
    # Django's database errors are raised from the driver's. SQLite's low byte is the kind of error.
    cause = error.__cause__
    is_sqlite = getattr(cause, "sqlite_errorcode", 0) & 0xFF in SQLITE_CANNOT_WRITE
    return is_sqlite or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
