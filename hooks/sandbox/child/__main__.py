"""A worker's program: a zygote that forks them or, on systems where we do not fork, one that runs alone."""

import gc
import json
import os
import signal
import socket
import sys
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import NoReturn

from hooks.base.limits import FIRST_SCRIPT_LINE, TURN_SECONDS
from hooks.sandbox.child.engine import SOURCES, Engine

if sys.platform != "win32":
    import resource

CLOCK = {"time": "", "minutes": 0}
EMPTY: dict[str, object] = {part: {} for part in ("values", "tree", "sheets", "defaults", "aliases")}
EMPTY |= {"described": [], "characters": []}
START = {"op": "start", "seed": 0, "now": 0, "locale": "en", "clock": CLOCK, "variables": EMPTY, "writes": []}
REQUESTS = [
    START | {"variables": EMPTY | {"tree": {"a": {"b": 1}, "filler": ["x" * 2_000] * 20}}},
    {"op": "load", "script": 0, "source": SOURCES["warm-up"], "firstLine": FIRST_SCRIPT_LINE, "remaining": {"on": 1}},
    {
        "op": "call",
        "script": 0,
        "handler": 0,
        "event": "dice_rolled",
        "fields": {"rolls": [{"total": 1}]},
        "clock": CLOCK,
        "remaining": {"write": 1, "narrate": 1, "emitUI": 1},
    },
    START,
]
LINES = [f"{json.dumps(request)}\t\t\n".encode() for request in REQUESTS]


def run_zygote(engine: Engine) -> None:
    """Runs no room's script, and forks a worker for each socket that the server sends."""
    prepare_for_forking(engine)
    control = socket.socket(fileno=0)
    confine_family()
    signal.signal(signal.SIGCHLD, reap)
    # Whoever started the server may have had it ignored.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.disable()
    # Neither forking nor a worker's exit should push the server off its CPU.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        while True:
            message, connections, _, _ = socket.recv_fds(control, 1, 1)
            if not message:
                return
            for connection in connections:
                # If the system has no room for a process, the server sees this socket close.
                with suppress(OSError):
                    # Importing quickjs starts a thread. It is given no work, so it holds no lock when we fork.
                    if os.fork() == 0:
                        serve(engine, connection)
                os.close(connection)
    finally:
        end_workers()


def prepare_for_forking(engine: Engine) -> None:
    engine.preload_zod()
    # Python rewrites its bytecode during the first runs of a function.
    for _ in range(20):
        warm_up(engine)
    # A collection writes to every object. QuickJS collects when its heap has grown by half since the last time, so
    # after collecting a large heap now, it leaves most turns alone.
    engine.scripts.evaluate("{ const ballast = new ArrayBuffer(4e6); ({ ballast }) }")


def warm_up(engine: Engine) -> None:
    """Touches a forked worker's copy-on-write pages before its turn arrives, by running a small script."""
    for line in LINES:
        engine.answer(line)


def end_workers() -> None:
    """However the server ended, its workers end with it. They are the rest of our process group."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(ChildProcessError):
        while True:
            os.wait()


def reap(*signal_arguments: object) -> None:
    """Waiting for workers, rather than ignoring their end, keeps their CPU time in the server's accounts."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def serve(engine: Engine, connection: int) -> NoReturn:
    try:
        os.close(0)
        confine_worker()
        warm_up(engine)
        engine.serve(partial(receive, connection), partial(os.write, connection))
    finally:
        os._exit(0)


def receive(connection: int) -> bytes:
    parts = []
    while part := os.read(connection, 65536):
        parts.append(part)
        if part.endswith(b"\n"):
            return b"".join(parts)
    os._exit(0)


def run_alone(engine: Engine) -> None:
    """It talks on its standard streams."""
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=listen, args=[requests], daemon=True).start()
    confine_family()
    confine_worker()
    try:
        engine.serve(requests.get, send)
    finally:
        os._exit(1)


def listen(requests: SimpleQueue[bytes]) -> None:
    # QuickJS releases the GIL, so this thread sees the server go even while a script spins.
    try:
        for line in sys.stdin.buffer:
            requests.put(line)
    finally:
        os._exit(0)


def send(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


def confine_family() -> None:
    """What a zygote can pass on to its workers."""
    # Until now, a failure to start has been able to reach the server's log.
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    lower("RLIMIT_AS", 512 * 2**20)
    lower("RLIMIT_CORE", 0)
    lower("RLIMIT_FSIZE", 0)


def confine_worker() -> None:
    lower("RLIMIT_CPU", int(TURN_SECONDS) + 5)
    lower("RLIMIT_NOFILE", 0)
    lower("RLIMIT_NPROC", 0)


def lower(name: str, limit: int) -> None:
    """A second line of defence. The server's watch and QuickJS's memory limit come first."""
    if sys.platform != "win32":
        # macOS does not support them all, and the operator may have set a lower one.
        with suppress(ValueError, OSError):
            resource.setrlimit(getattr(resource, name), (limit, limit))


if __name__ == "__main__":
    run = run_zygote if sys.argv[1] == "zygote" else run_alone
    run(Engine())
