"""What a turn's hooks cost, beside running the same script in the server's own process."""

import asyncio
import gc
import json
import logging
import os
import statistics
import time
from contextlib import AsyncExitStack, contextmanager

import psutil
import quickjs
import uvloop

from hooks.api.host import Variables
from hooks.api.scripts import Script
from hooks.api.trace import Trace
from hooks.sandbox import pool
from hooks.sandbox.child.engine import LODASH
from hooks.session.hook_session import HookSession
from tests.benchmarks.harness import EVENTS, tree_of
from tests.hooks.turns import narrated

SCRIPT = """
on("turn_start", () => { if (getvar("place0.thing1") >= 1) inject("The streets flood.") });
on("tool_use", e => { if (e.tool === "game_clock") denyTool("Time stands still.") });
on("dice_rolled", e => incvar("tide", TOTAL));
on("reply_ready", () => emitUI({kind: "meter", label: "Tide", value: getvar("tide"), min: 0, max: 99}));
on("variables_changed", e => narrate(e.writes.length + " changed."));
"""
PLAIN = SCRIPT.replace("TOTAL", "e.rolls[0].total")
WITH_LODASH = SCRIPT.replace("TOTAL", '_.clamp(_.sumBy(e.rolls, "total"), 0, 9)')
# The least that could run the script: no views, no rollback, no limits and no validation.
BARE_API = """
const handlers = {}, effects = [];
const on = (name, handler) => (handlers[name] ??= []).push(handler);
const getvar = name => _.get(tree, name);
const incvar = (name, by) => { _.set(tree, name, (getvar(name) ?? 0) + by); effects.push([name, by]) };
const inject = value => effects.push(value), narrate = inject, denyTool = inject, emitUI = inject;
(name, fields) => { handlers[name].forEach(run => run(JSON.parse(fields))); return JSON.stringify(effects.splice(0)) }
"""
LODASH_SOURCE = LODASH.read_text(encoding="utf-8")


TREE = tree_of(500)


def session_for(source, tree=TREE, scripts=1):
    sources = [Script(f"script{number}", source) for number in range(scripts)]
    return HookSession(sources, Variables({}, tree, []), Trace(), seed=1, now_ms=0)


async def baseline_turn(source):
    context = quickjs.Context()
    context.eval(LODASH_SOURCE)
    context.set("tree", context.parse_json(json.dumps(TREE)))
    fire = context.eval(BARE_API)
    context.eval(source)
    for event in EVENTS:
        effects = json.loads(fire(event.name, event.model_dump_json()))
    assert effects == ["1 changed."]


async def our_turn(source, tree=TREE, scripts=1):
    async with session_for(source, tree, scripts) as session:
        for event in EVENTS:
            effects = await session.fire(event)
    assert narrated(effects)[0] == "1 changed."


async def timed(turn, pause):
    """The pause stands for the time between a server's turns, in which the next worker gets ready."""
    await asyncio.sleep(pause)
    started = time.perf_counter()
    await turn
    return (time.perf_counter() - started) * 1000


async def medians(turns, rounds, pause):
    """Takes the kinds of turn in rotation, so that a change in the machine's load falls on all alike."""
    samples = [[await timed(turn(), pause) for turn in turns] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


@contextmanager
def fresh_pool(**options):
    pool.shared = pool.Pool(**options)
    pool.warm_up()
    time.sleep(0.6)
    try:
        yield
    finally:
        pool.shared.close()


async def cpu_per_turn(turn, rounds, **options):
    """Every worker has been waited for by the end, so its time is in ours. So is the zygote's start."""
    before = sum(os.times()[:4])
    with fresh_pool(**options):
        for _ in range(rounds):
            await turn()
        await asyncio.sleep(0.2)
    await asyncio.sleep(0.2)
    return (sum(os.times()[:4]) - before) * 1000 / rounds


def show(measure, figure, target=""):
    print(f"  {measure:<58}{figure:<42}{target}")


def against(ours, baseline):
    return f"{ours / baseline:.2f} × ({ours:.2f} ms / {baseline:.2f} ms)"


async def measure_cost(*, fork):
    rounds, pause, cpu_rounds = (120, 0.01, 500) if fork else (12, 0.2, 20)
    for label, source in (("without _", PLAIN), ("with _", WITH_LODASH)):
        turns = [lambda source=source: baseline_turn(source), lambda source=source: our_turn(source)]
        with fresh_pool(fork=fork):
            baseline, ours = await medians(turns, rounds, pause)
        show(f"Hook time on the turn's path, {label}", against(ours, baseline), "at most 0.2 ×" if fork else "")
        started = time.process_time()
        for _ in range(50):
            await baseline_turn(source)
        baseline = (time.process_time() - started) * 1000 / 50
        ours = await cpu_per_turn(turns[1], cpu_rounds, fork=fork)
        show(f"CPU per turn over all processes, {label}", against(ours, baseline), "at most 0.5 ×" if fork else "")


async def measure_growth():
    large = tree_of(5000)
    turns = [lambda: our_turn(PLAIN), lambda: our_turn(PLAIN, large), lambda: our_turn(PLAIN, scripts=16)]
    usual, with_tree, with_scripts = await medians(turns, 40, 0.01)
    show("Ten times the tree", against(with_tree, usual), "at most 10 ×")
    show("16 scripts", against(with_scripts, usual), "at most 16 ×")


async def measure_neighbour():
    async def spin():
        async with session_for('on("turn_start", () => { for (;;); })') as session:
            await session.fire(EVENTS[0])

    usual, beside = [], []
    for _ in range(5):
        spinning = asyncio.create_task(spin())
        while not spinning.done():
            beside.append(await timed(our_turn(PLAIN), 0.01))
        while len(usual) < len(beside):
            usual.append(await timed(our_turn(PLAIN), 0.01))
    figure = against(*(statistics.quantiles(samples, n=20)[-1] for samples in (beside, usual)))
    show("p95 hook time while another room's script spins", figure, "at most 1.5 ×")


async def measure_waiting(turns, target=""):
    def proportional_size():
        return sum(process.memory_full_info().pss for process in family()) / 2**20

    await asyncio.sleep(0.3)
    before = proportional_size()
    async with AsyncExitStack() as stack:
        sessions = [await stack.enter_async_context(session_for(WITH_LODASH)) for _ in range(turns)]
        effects = await asyncio.gather(*(session.fire(EVENTS[0]) for session in sessions))
        served = sum(bool(effect.injections) for effect in effects)
        size = (proportional_size() - before) / turns
    show("Memory (PSS) per waiting turn", f"{size:.1f} MiB ({served} of {turns} got their hooks)", target)


async def measure_endurance():
    async def holdings_after(turns):
        for _ in range(turns):
            await our_turn(WITH_LODASH)
        await asyncio.sleep(0.3)
        gc.collect()
        processes = family()
        memory = sum(process.memory_info().rss for process in processes) / 2**20
        return memory, sum(process.num_fds() for process in processes), len(processes)

    before, after = await holdings_after(200), await holdings_after(5000)
    changes = [late - early for early, late in zip(before, after, strict=True)]
    show("After 5,000 turns", "{:+.1f} MiB, {:+} descriptors, {:+} processes".format(*changes), "no growth")


async def measure():
    print("Hooks, in forked workers. The baseline is a new context in this process, with lodash evaluated.")
    await measure_cost(fork=True)
    with fresh_pool(fork=True):
        await measure_growth()
        await measure_neighbour()
        await measure_waiting(200, "at most 10 MiB")
        await measure_endurance()
    print("Hooks, in workers started without fork.")
    await measure_cost(fork=False)
    with fresh_pool(fork=False):
        await measure_waiting(20)


def main():
    if not pool.CAN_FORK:
        print("The sandbox's benchmark needs Linux.")
        return
    logging.getLogger("hooks.api.trace").setLevel(logging.ERROR)
    # The loop that the server runs on.
    uvloop.run(measure())


if __name__ == "__main__":
    main()
