"""The server's CPU for a turn with one tool call and four sockets, and its memory after many rooms have played.

It uses only REST and the socket, so `--against` can name another checkout, with its own .venv, to measure in rotation.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager

import psutil

from tests.benchmarks.harness import HOOKS, PROSE, SHEET, model_apart, show_ratio, tree_of
from tests.support.cards import as_json, card
from tests.support.model_server import Reply, call
from tests.support.processes import MANAGE, ServerProcess
from tests.support.sites import new_site
from tests.support.table import Player
from tests.support.visitor import Account, web

PLAYERS = 4
ROUNDS = 8
TURNS_IN_A_ROUND = 20


def respond(request):
    if request.messages[-1].role == "tool" or not request.tools:
        return Reply([PROSE] * 4)
    if "Listen closely" in request.messages[-1].text:
        return call("skill_check", skill_name="Listen")
    return call("roll_dice", expression="1d6")


@contextmanager
def serving(program, model):
    variables = {"llm__chat_model": "scripted", "llm__base_url": model.url, "inputs_per_minute": 10**6}
    with tempfile.TemporaryDirectory() as folder, ServerProcess(program, **new_site(folder), **variables) as server:
        command = [*program, "drf_create_token", "keeper"]
        server.token = subprocess.check_output(command, env=server.environment, text=True).split()[2]
        yield server


class Room:
    def __init__(self, server, stack, *, has_rules):
        self.server = server
        self.keeper = keeper = Account(server.url, server.token)
        self.words = "Listen closely." if has_rules else "I wait."
        self.path = path = f"rooms/{keeper.call('POST', 'rooms/', name='Harbour', daily_tokens=0)['id']}"
        document = as_json(card(scripts=[HOOKS] if has_rules else [], description=PROSE * 20, tree=tree_of(500)))
        with web() as session:
            form = {"data": {"text": ".import w.json world"}, "files": {"file": ("w.json", document)}}
            headers = {"Authorization": f"Token {server.token}"}
            session.post(f"{server.url}/api/{path}/commands/", headers=headers, **form).raise_for_status()
        if has_rules:
            keeper.call("POST", f"{path}/skills/", id="coc7")
        # A release without a referee has no such setting.
        if "referee" in keeper.call("GET", f"{path}/"):
            keeper.call("PATCH", f"{path}/", referee="off")
        seats = [keeper.call("POST", f"{path}/seats/", name=f"Player {number}") for number in range(PLAYERS)]
        self.players = [stack.enter_context(closing(Player(server.url, seat, ui=True))) for seat in seats]
        for number, player in enumerate(self.players if has_rules else ()):
            keeper.call("POST", f"{path}/characters/", name=f"Investigator {number}")
            for command in (f".pc claim Investigator {number}", f".st {SHEET}"):
                player.types(command)

    def play_in_a_copy(self):
        """A copy is made several times faster than a room is set up."""
        path = f"rooms/{self.keeper.call('POST', f'{self.path}/branch/', turn=0)['id']}"
        seat = self.keeper.call("POST", f"{path}/seats/{self.players[0].seat['id']}/link/")
        with closing(Player(self.server.url, seat, ui=True)) as player:
            assert player.says(self.words).of_type("dice")

    def play(self, turns):
        """Gives the CPU seconds of one turn."""
        before = cpu_of(self.server)
        for number in range(turns):
            self.players[number % PLAYERS].send(type="input", text=self.words)
            assert all(player.read_turn().of_type("dice") for player in self.players)
            # Players do not answer at once, so what follows a turn is finished before the next.
            time.sleep(0.05)
        return (cpu_of(self.server) - before) / turns


def cpu_of(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


def measure_turns(servers):
    with ExitStack() as stack:
        for subject, has_rules, target in (("With coc7 and hooks", True, 0.5), ("A plain room", False, 0.7)):
            rooms = [Room(server, stack, has_rules=has_rules) for server in servers]
            samples = [[room.play(TURNS_IN_A_ROUND) for room in rooms] for _ in range(ROUNDS)]
            seconds = [statistics.median(column) for column in zip(*samples[2:], strict=True)]
            if len(seconds) == 2:
                show_ratio(subject, f"at most {target} ×", *seconds)
            else:
                print(f"  {subject}: {seconds[0] * 1000:.1f} ms")


def measure_memory(server, count):
    with ExitStack() as stack:
        room = Room(server, stack, has_rules=True)
    sizes = []
    for number in range(1, count + 1):
        room.play_in_a_copy()
        if number % (count // 5) == 0:
            sizes.append(psutil.Process(server.process.pid).memory_info().rss / 2**20)
    print(f"  Memory after each fifth of {count} rooms that play once:", *(f"{size:.0f}" for size in sizes), "MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", help="another checkout")
    parser.add_argument("--rooms", type=int, help="measure memory, with this many rooms")
    options = parser.parse_args()
    other = [[f"{options.against}/.venv/bin/python", f"{options.against}/manage.py"]] if options.against else []
    print("The server's cost of a turn, without its workers'.")
    with model_apart(respond) as model, ExitStack() as stack:
        servers = [stack.enter_context(serving(program, model)) for program in (MANAGE, *other)]
        if options.rooms:
            measure_memory(servers[0], options.rooms)
        else:
            measure_turns(servers)


if __name__ == "__main__":
    main()
