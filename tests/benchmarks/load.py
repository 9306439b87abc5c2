"""Many rooms at once, on real websockets, with hooks, coc7 and claimed characters."""

import argparse
import asyncio
import json
import random
import re
import statistics
import time
from collections import Counter
from contextlib import ExitStack

import psutil
import uvloop
from django.conf import settings
from django.db import connection
from websockets.asyncio.client import connect

from loreweaver.management.commands.serve import make_room_for_sockets
from rooms.models import Message, Turn
from rooms.store.changes import lock_room
from rooms.turn.runner import rooms_with_work
from tests.benchmarks.harness import HOOKS, PROSE, SHEET, database, memory_of, model_apart, tree_of
from tests.support.model_server import Stream, call, record, ruling
from tests.support.processes import ServerProcess
from tests.support.sites import same_site
from tests.support.table import Frames, Table, make_keeper

PLAYERS = 4
TURN_SECONDS = 15
MODEL_SECONDS = 3
REPLY = (PROSE * 13)[:999] + "."
ORDER = "narrative turn_status narrative_delta narrative ui turn_status state"
# With the referee, a ruling and a record each take this long besides. Every other turn rolls, and so rules twice.
STEP_SECONDS = 0.5
STEP_FRAMES = ("turn_step", "dice", "placed")
ROLL = ruling(call("skill_check", skill_name="Listen"))
TIME = record(("The tide comes in", call("adjust_stat", path="place1.thing1", delta=1)))


def referee(request):
    """The second ruling repeats its call, as small models do."""
    rolls = "Listen closely" in request.messages[-1].text.rpartition("</keeper_notes>")[2]
    answer = TIME if request.step == "record" else ROLL if rolls else "{}"
    return Stream(answer, 2, STEP_SECONDS)


async def read_until(socket, **wanted):
    frames = Frames()
    while not frames or not wanted.items() <= frames[-1].items():
        frames.append(json.loads(await socket.recv()))
    return frames


async def read_turn(socket):
    return Frames(await read_until(socket, status="idle") + await read_until(socket, type="state"))


def fault_in(frames, words, *, is_refereed, rolls):
    """What is wrong with one player's frames of a turn, if anything."""
    numbers = [frame["seq"] for frame in frames if "seq" in frame]
    in_order = " ".join(kind for kind in frames.types if not (is_refereed and kind in STEP_FRAMES))
    if (types := re.sub("(narrative_delta )+", "narrative_delta ", in_order)) != ORDER:
        return types
    if len(frames.of_type("dice")) != rolls:
        return "wrong dice"
    if numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        return "a gap in the numbers"
    if [re.sub(r"\d changed", "Some changed", line) for line in frames.lines] != [words, f"{REPLY}\n\nSome changed."]:
        return "wrong lines"
    return None if frames.draft == REPLY else "part of the draft is missing"


async def seat_players(urls, keys):
    """With several processes, each room's players are spread over them."""
    sockets = []
    for number, key in enumerate(keys):
        sockets.append(await connect(f"ws{urls[number % len(urls)].removeprefix('http')}/ws/", proxy=None))
        await sockets[-1].send(json.dumps({"type": "join", "key": key, "ui": True}))
    for socket in sockets:
        await read_until(socket, type="state", online=PLAYERS)
    return sockets


async def play(sockets, start, turns, is_refereed):
    """For each turn: the time added until its last player had all of it, the model's, and the first fault seen."""
    results = []
    for number in range(turns):
        await asyncio.sleep(start + number * TURN_SECONDS - time.monotonic())
        rolls = is_refereed and number % 2
        words, sent = f"Step {number}" + ". Listen closely." * rolls, time.monotonic()
        await sockets[number % PLAYERS].send(json.dumps({"type": "input", "text": words}))
        seen = await asyncio.wait_for(asyncio.gather(*map(read_turn, sockets)), 120)
        models = MODEL_SECONDS + (2 * is_refereed + rolls) * STEP_SECONDS
        faults = (fault_in(frames, words, is_refereed=is_refereed, rolls=rolls) for frames in seen)
        results.append((time.monotonic() - sent - models, models, next(filter(None, faults), None)))
    return results


def holdings(servers):
    """The servers' own CPU seconds, and the proportional memory of them and their workers, in MiB."""
    parents = [psutil.Process(server.process.pid) for server in servers]
    return sum(sum(parent.cpu_times()[:2]) for parent in parents), memory_of(parents) / 2**20


def stolen_between(before, after):
    """Of the time in which a virtual machine wanted to run, the share that its host gave to others."""
    spent = Counter(after._asdict()) - Counter(before._asdict())
    return spent["steal"] / (spent.total() - spent["idle"] - spent["iowait"])


async def watch(servers, minutes):
    samples = []
    for _ in range(4 * minutes - 1):
        await asyncio.sleep(15)
        samples.append(await asyncio.to_thread(holdings, servers))
    return samples


async def measure(servers, keys, minutes, is_refereed):
    rooms = [await seat_players([server.url for server in servers], room) for room in keys]
    # Each room keeps its own beat, so turns fall together by chance, as they would in life.
    start, beats, turns = time.monotonic(), random.Random(1), minutes * 60 // TURN_SECONDS
    playing = (play(sockets, start + beats.uniform(0, TURN_SECONDS), turns, is_refereed) for sockets in rooms)
    before = psutil.cpu_times()
    samples, *results = await asyncio.gather(watch(servers, minutes), *playing)
    print(f"  CPU that the host withheld from this machine: {stolen_between(before, psutil.cpu_times()):.0%}")
    return samples, [turn for beat in zip(*results, strict=True) for turn in beat]


def fifths(values):
    parts = [values[len(values) * part // 5 : len(values) * (part + 1) // 5] for part in range(5)]
    return [part for part in parts if len(part)]


def p95_of(values):
    return statistics.quantiles(values, n=20)[-1]


def report(samples, results, log, is_refereed):
    added, faults = [seconds for seconds, *_ in results], Counter(fault for *_, fault in results if fault)
    share, target = p95_of([seconds / models for seconds, models, _ in results]), 15 if is_refereed else 10
    median, p95 = statistics.median(added), p95_of(added)
    cpu, memory = zip(*samples, strict=True)
    warnings = Counter(each["message"] for turn in Turn.objects.values_list("warnings", flat=True) for each in turn)
    print(f"  Turns: {len(results)}. With a lost or misordered frame: {faults.total()} (target: 0)", *faults.items())
    print(f"  Warnings in the traces: {warnings.total()} (target: 0)", *warnings.most_common(3))
    print(f"  Warnings and errors in the log: {len(re.findall(' (WARNING|ERROR) ', log))} (target: 0)")
    print(f"  Time added: median {median * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms", end=" ")
    print(f"= {share:.1%} of the model's (target: under {20 if settings.POSTGRES else target}%)")
    print("  p95 in each fifth of the run:", *(f"{p95_of(part) * 1000:.0f}" for part in fifths(added)), "ms")
    print(f"  Server CPU, without workers: {(cpu[-1] - cpu[0]) / (15 * (len(cpu) - 1)):.0%} of a core")
    print("  Memory in each fifth:", *(f"{statistics.median(part):.0f}" for part in fifths(memory)), end=" ")
    print(f"MiB; at most {max(memory):.0f} MiB (target: flat, and under 500)")


def give_history(room, turns):
    """So that a short run can show the prompts that a long one reaches."""
    past = {"room": room, "status": Turn.Status.DONE, "actor": "Player 0"}
    done = Turn.objects.bulk_create(Turn(number=number + 1, **past) for number in range(turns))
    with lock_room(room.pk) as change:
        for turn in done:
            change.post(Message.Kind.INPUT, turn=turn, author=turn.actor, text="Step")
            change.post(Message.Kind.REPLY, turn=turn, text=REPLY)
        change.save(last_turn=turns, turns_in_story=turns)


def first_room(model, options):
    table = Table("", model, make_keeper())
    table.install(HOOKS, description=PROSE * 20, tree=tree_of(500) | {"tide": 0})
    table.commands(".skill enable coc7", ".referee on" if options.referee else ".referee off")
    for number in range(PLAYERS):
        table.post("characters/", name=f"Investigator {number}")
        player = table.seated(table.invite(f"Player {number}"))
        for command in (f".pc claim Investigator {number}", f".st {SHEET}"):
            table.command(command, by=player)
    give_history(table.room, options.history)
    return table


def keys_of_a_copy(table, turn):
    seats = f"/api/rooms/{table.post('branch/', turn=turn)['id']}/seats/"
    return [table.api.post(f"{seats}{seat['id']}/link/").json()["key"] for seat in table.api.get(seats).json()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"rooms": 100, "minutes": 20, "processes": 1, "history": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--referee", action="store_true", help="with rulings, a roll in every other turn, and records")
    options = parser.parse_args()
    print(f"Load on {connection.display_name}: {vars(options)}", flush=True)
    make_room_for_sockets()
    with (
        database(),
        model_apart(lambda request: Stream(REPLY, 50, MODEL_SECONDS), referee=referee) as model,
        ExitStack() as stack,
    ):
        table = first_room(model, options)
        keys = [keys_of_a_copy(table, options.history) for _ in range(options.rooms)]
        site = same_site(model) | {"max_sockets_per_address": PLAYERS * options.rooms}
        servers = [stack.enter_context(ServerProcess(**site)) for _ in range(options.processes)]
        while rooms_with_work():
            time.sleep(1)
        samples, results = uvloop.run(measure(servers, keys, options.minutes, options.referee))
        report(samples, results, "".join(server.log for server in servers), options.referee)


if __name__ == "__main__":
    main()
