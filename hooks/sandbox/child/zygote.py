"""Loads the engine once, runs no script, and forks a worker for each socket that the server sends."""

import gc
import os
import signal
import socket
from typing import NoReturn

from hooks.sandbox.child.confinement import confine_family, confine_worker
from hooks.sandbox.child.engine import Engine


def main() -> None:
    engine = Engine()
    control = socket.socket(fileno=0)
    confine_family()
    # The kernel reaps the workers.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.disable()
    try:
        while True:
            message, connections, _, _ = socket.recv_fds(control, 1, 1)
            if not message:
                return
            for connection in connections:
                if os.fork() == 0:
                    serve(engine, connection)
                os.close(connection)
    finally:
        # However the server ended, its workers end with it. We lead a process group of our own.
        os.killpg(os.getpid(), signal.SIGKILL)


def serve(engine: Engine, connection: int) -> NoReturn:
    try:
        os.close(0)
        confine_worker()
        parts = []
        while part := os.read(connection, 65536):
            parts.append(part)
            if part.endswith(b"\n"):
                os.write(connection, engine.answer(b"".join(parts)))
                parts.clear()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
