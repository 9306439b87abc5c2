"""One seat does its worst within the limits, while another room plays.

The limit on a seat's inputs in a minute is lifted, since it would let only one of these nuisances through at a time.
"""

import io
import itertools
import json
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
from PIL import Image
from websockets.exceptions import ConnectionClosed

from rooms.actions.watching import MAX_SOCKETS_PER_SEAT
from tests.benchmarks.harness import HOOKS, PROSE, database, medians, memory_of, model_apart, show_ratio, timed, tree_of
from tests.support.cards import card, text_chunk
from tests.support.model_server import Stream
from tests.support.processes import ServerProcess
from tests.support.sites import same_site
from tests.support.table import Player, Table, make_keeper
from tests.support.visitor import web

MEMORY_CAP = 2**30
SECONDS = 45
MODEL_SECONDS = 0.5
RECAP_SECONDS = 20
REPEAT_SECONDS = 10
RECAPS_AT_ONCE = 18
PORTRAITS_AT_ONCE = 16


def largest_portrait():
    """36 megapixels, in a small file."""
    image = io.BytesIO()
    Image.new("RGB", (6_000, 6_000), "teal").save(image, "PNG")
    pixels = image.getvalue()
    end = pixels.index(b"IEND") - 4
    return pixels[:end] + text_chunk(card(name="Mallory")) + pixels[end:]


def large_room(server, keeper, leaves):
    """All of its tree is hidden, and it has a keeper's seat that is offline."""
    table = Table(server.url, None, keeper)
    assert table.api.put(f"{table.path}/stat-data/", tree_of(leaves), format="json").status_code == 200
    table.invite("Kim", "keeper")
    return table


class Nuisance:
    """Each method repeats one thing until it is told to stop."""

    def __init__(self, table):
        self.table, self.seat = table, table.invite("Mallory")
        self.portrait, self.stopping = largest_portrait(), threading.Event()
        self.accepted = {"recaps": 0, "portraits": 0, "turns": 0, "joins": 0}

    def jobs(self):
        tabs = [self.keep_tab_open] * (MAX_SOCKETS_PER_SEAT - 3) + [self.reload_tab]
        return [
            *[self.ask_for_recaps] * RECAPS_AT_ONCE,
            *[self.upload_portraits] * PORTRAITS_AT_ONCE,
            *tabs,
            self.fill_queue,
        ]

    def repeat_command(self, kind, text, files=None):
        url, headers = f"{self.table.url}{self.table.path}/commands/", {"Authorization": f"Bearer {self.seat['key']}"}
        while not self.stopping.wait(REPEAT_SECONDS):
            # A refusal can close the connection before the file has gone.
            with suppress(OSError):
                response = web().post(url, {"text": text}, files=files, headers=headers, timeout=120)
                assert response.status_code < 500, response.text
                self.accepted[kind] += response.ok

    def ask_for_recaps(self):
        self.repeat_command("recaps", ".recap")

    def upload_portraits(self):
        self.repeat_command("portraits", ".import mallory.png", {"file": ("mallory.png", self.portrait)})

    def read_for(self, player, seconds):
        deadline = time.monotonic() + seconds
        with suppress(TimeoutError, ConnectionClosed):
            while True:
                yield player.socket.recv(timeout=max(deadline - time.monotonic(), 0))

    def keep_tab_open(self):
        tab = Player(self.table.url, self.seat)
        while not self.stopping.is_set():
            list(self.read_for(tab, 1))
        tab.close()

    def reload_tab(self):
        while not self.stopping.wait(0.2):
            Player(self.table.url, self.seat).close()
            self.accepted["joins"] += 1

    def fill_queue(self):
        tab, ids = Player(self.table.url, self.seat), itertools.count()
        while not self.stopping.is_set():
            for _ in range(12):
                tab.send(type="input", text=(PROSE * 100)[:8_000], id=str(next(ids)))
            self.accepted["turns"] += sum(json.loads(text)["type"] == "ack" for text in self.read_for(tab, 5))
        tab.close()


def p95_turn(table):
    deadline, times = time.monotonic() + SECONDS, []
    while time.monotonic() < deadline:
        times.append(timed(table.player.says))
    return statistics.quantiles(times, n=20)[-1]


def peak_memory(server, stopping):
    """Kills the server if it passes the cap."""
    peak = 0
    while not stopping.wait(0.25):
        if (peak := max(peak, memory_of([psutil.Process(server.process.pid)]))) > MEMORY_CAP:
            server.kill()
            raise MemoryError(f"The server passed the cap, with {peak / 2**20:.0f} MiB.")
    return peak


def measure_nuisance(server, keeper, large):
    quiet, nuisance = Table(server.url, None, keeper), Nuisance(large)
    quiet.install(HOOKS, tree=tree_of(500))
    usual = p95_turn(quiet)
    with ThreadPoolExecutor(100) as threads:
        peak, jobs = threads.submit(peak_memory, server, nuisance.stopping), list(map(threads.submit, nuisance.jobs()))
        try:
            disturbed = p95_turn(quiet)
        finally:
            nuisance.stopping.set()
    for job in (peak, *jobs):
        job.result()
    quiet.close()
    assert all(nuisance.accepted.values()), nuisance.accepted
    print("  What the seat got through:", ", ".join(f"{count} {kind}" for kind, count in nuisance.accepted.items()))
    print(f"  Peak memory (PSS), with workers: {peak.result() / 2**20:.0f} MiB (target: under 1,024)")
    show_ratio("Another room's p95 turn against its usual", "at most 2 ×", disturbed, usual)


def measure_joining(large, small):
    seats = [table.invite("Ada") for table in (large, small)]
    times = medians(*(lambda seat=seat: Player(large.url, seat).close() for seat in seats), rounds=30, pause=0.05)
    show_ratio("A player's join with 100,000 hidden leaves against 10,000", "at most 2 ×", *times)


def main():
    print("One seat does its worst.")
    with (
        database(),
        model_apart(lambda request: Stream(PROSE * 4, 5, MODEL_SECONDS), Stream(PROSE, 2, RECAP_SECONDS)) as model,
        ServerProcess(**same_site(model)) as server,
    ):
        keeper = make_keeper()
        large, small = (large_room(server, keeper, leaves) for leaves in (100_000, 10_000))
        measure_joining(large, small)
        measure_nuisance(server, keeper, large)


if __name__ == "__main__":
    main()
