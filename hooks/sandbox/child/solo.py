"""A worker that is started by itself, for systems where we do not fork. It talks on its standard streams."""

import os
import sys
from queue import SimpleQueue
from threading import Thread

from hooks.sandbox.child.confinement import confine_family, confine_worker
from hooks.sandbox.child.engine import Engine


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


def main() -> None:
    engine = Engine()
    requests: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=listen, args=[requests], daemon=True).start()
    confine_family()
    confine_worker()
    try:
        engine.serve(requests.get, send)
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
