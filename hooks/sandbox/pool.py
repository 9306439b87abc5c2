"""Starts worker processes, keeps a few ready and bounds their number. A worker serves one turn only."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from hooks.base.limits import MAX_MESSAGE_BYTES, MAX_WORKERS

logger = logging.getLogger(__name__)

CAN_FORK = sys.platform == "linux" and hasattr(os, "fork")
READY_WORKERS = 3


class Unavailable(Exception):
    """No JavaScript can run. The text says why."""


@cache
def find_quickjs() -> Path | None:
    """The folder that holds the package. The server itself never imports it."""
    spec = find_spec("quickjs")
    return Path(spec.origin).parents[1] if spec and spec.origin else None


def can_run_scripts() -> bool:
    return settings.ENABLE_JAVASCRIPT and find_quickjs() is not None


def launch(mode: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Starts `hooks.sandbox.child`, with none of the server's environment or open files."""
    quickjs = find_quickjs()
    if quickjs is None:
        raise Unavailable(_("the quickjs-ng package is not installed"))
    homes = [Path(__file__).parents[2], quickjs]
    environment = {name: os.environ[name] for name in ("SYSTEMROOT", "LD_LIBRARY_PATH") if name in os.environ}
    environment |= {"PYTHONPATH": os.pathsep.join(map(str, homes)), "TZ": "UTC0"}
    command = [sys.executable, "-S", "-P", "-m", "hooks.sandbox.child", mode]
    return subprocess.Popen(command, env=environment, start_new_session=True, **streams)


@contextmanager
def socket_pair() -> Iterator[tuple[socket.socket, socket.socket]]:
    """The block hands the second end to another process. Ours stays open unless that fails."""
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    with theirs, ExitStack() as on_failure:
        yield on_failure.enter_context(ours), theirs
        on_failure.pop_all()


class Zygote:
    """A process that forks workers. Nothing here waits for it: a socket works before its worker exists."""

    def __init__(self) -> None:
        with socket_pair() as (self.control, theirs):
            self.process = launch("zygote", stdin=theirs, stdout=subprocess.DEVNULL)

    def fork(self) -> "ForkedWorker":
        with socket_pair() as (ours, theirs):
            socket.send_fds(self.control, [b"+"], [theirs.fileno()])
        return ForkedWorker(ours)

    def close(self) -> None:
        self.control.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=2)


class ForkedWorker(NamedTuple):
    connection: socket.socket

    async def exchange(self, request: bytes) -> bytes:
        """Gives the report, which lacks its final newline if the worker ended or said too much.

        Raises OSError if the worker ended before it had read the request.
        """
        loop = asyncio.get_running_loop()
        await loop.sock_sendall(self.connection, request)
        answer = bytearray()
        while not answer.endswith(b"\n") and len(answer) < MAX_MESSAGE_BYTES:
            if not (part := await loop.sock_recv(self.connection, 65536)):
                break
            answer += part
        return bytes(answer)

    def hang_up(self) -> None:
        """Makes a waiting `exchange` return."""
        self.connection.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.connection.close()


class SpawnedWorker:
    """Starts its process and waits on its pipes in a thread, since not every event loop can do either."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, thread_name_prefix="sandbox")
        self.launched = self.thread.submit(launch, "alone", stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    async def exchange(self, request: bytes) -> bytes:
        return await asyncio.wrap_future(self.thread.submit(self.converse, request))

    def converse(self, request: bytes) -> bytes:
        process = self.launched.result()
        assert process.stdin is not None
        assert process.stdout is not None
        process.stdin.write(request)
        process.stdin.flush()
        return process.stdout.readline(MAX_MESSAGE_BYTES)

    def hang_up(self) -> None:
        self.launched.add_done_callback(lambda launched: None if launched.exception() else launched.result().kill())

    def close(self) -> None:
        self.hang_up()
        # Closes the pipes and reaps the process.
        self.thread.submit(lambda: self.launched.result().communicate())
        self.thread.shutdown(wait=False)


Worker = ForkedWorker | SpawnedWorker


class Pool:
    """Shared by all threads and event loops. Nothing waits for another process while it holds the lock."""

    def __init__(self, *, fork: bool = CAN_FORK, size: int = MAX_WORKERS) -> None:
        self.fork = fork
        self.size = size
        self.lock = threading.RLock()
        self.zygote: Zygote | None = None
        self.ready: deque[Worker] = deque()
        self.taken = 0

    @property
    def is_full(self) -> bool:
        return self.taken >= self.size

    async def take(self) -> Worker:
        """Waits for one, however long: a turn must not be played without its scripts."""
        while True:
            with self.lock:
                if not self.is_full:
                    worker = self.ready.popleft() if self.ready else self.start_worker()
                    self.taken += 1
                    self.prepare(1)
                    return worker
            await asyncio.sleep(0.02)

    def retire(self, worker: Worker) -> None:
        with self.lock:
            self.taken -= 1
            worker.close()
            # Now rather than when it was taken, so that starting the next does not compete with a turn's scripts.
            self.prepare(READY_WORKERS)

    def prepare(self, count: int) -> None:
        # If none can start, the turn that needs one finds out and says why.
        with self.lock, suppress(Unavailable):
            while len(self.ready) < min(count, self.size - self.taken):
                self.ready.append(self.start_worker())

    def start_worker(self) -> Worker:
        try:
            if not self.fork:
                return SpawnedWorker()
            if self.zygote:
                with suppress(ConnectionError):
                    return self.zygote.fork()
                self.zygote.close()
                self.zygote = None
            self.zygote = Zygote()
            return self.zygote.fork()
        except OSError as error:
            raise Unavailable(_("no worker could start (%(cause)s)") % {"cause": error}) from error

    def discard_ready(self) -> None:
        with self.lock:
            while self.ready:
                self.ready.pop().close()

    def close(self) -> None:
        with self.lock:
            self.discard_ready()
            zygote, self.zygote = self.zygote, None
        if zygote:
            zygote.close()


shared = Pool()


def warm_up() -> None:
    if settings.ENABLE_JAVASCRIPT:
        shared.prepare(READY_WORKERS)
    else:
        logger.info("JavaScript is switched off, so no hooks or templates will run.")
