"""Loads the engine once, runs no room's script, and forks a worker for each socket that the server sends."""

import gc
import json
import os
import signal
import socket
from contextlib import suppress
from functools import partial
from typing import NoReturn

from hooks.base.limits import FIRST_SCRIPT_LINE
from hooks.sandbox.child.confinement import confine_family, confine_worker
from hooks.sandbox.child.engine import SOURCES, Engine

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


def warm_up(engine: Engine) -> None:
    """Touches a forked worker's copy-on-write pages before its turn arrives, by running a small script."""
    for line in LINES:
        engine.answer(line)


def prepare_for_forking(engine: Engine) -> None:
    engine.preload_zod()
    # Python rewrites its bytecode during the first runs of a function.
    for _ in range(20):
        warm_up(engine)
    # A collection writes to every object. QuickJS collects when its heap has grown by half since the last time, so
    # after collecting a large heap now, it leaves most turns alone.
    engine.scripts.evaluate("{ const ballast = new ArrayBuffer(4e6); ({ ballast }) }")


def main() -> None:
    engine = Engine()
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


def receive(connection: int) -> bytes:
    parts = []
    while part := os.read(connection, 65536):
        parts.append(part)
        if part.endswith(b"\n"):
            return b"".join(parts)
    os._exit(0)


def serve(engine: Engine, connection: int) -> NoReturn:
    try:
        os.close(0)
        confine_worker()
        warm_up(engine)
        engine.serve(partial(receive, connection), partial(os.write, connection))
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
