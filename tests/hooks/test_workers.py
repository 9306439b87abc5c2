import asyncio
import os
import subprocess
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import psutil
import pytest

from hooks.base import limits
from hooks.sandbox import pool
from hooks.sandbox.pool import find_quickjs
from tests.hooks.turns import HEALTHY, REPLY, SPINNER, START, fire_all, narrated, play, session_of

needs_fork = pytest.mark.skipif(not pool.CAN_FORK, reason="This system does not fork workers.")


def worker_of(session):
    return psutil.Process(session.interpreter.pid)


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def is_dead(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


class LoopWithoutPipes(asyncio.SelectorEventLoop):
    """Like the loops of Windows, of which one cannot watch a descriptor and the other cannot start a process."""

    def add_reader(self, *arguments):
        raise NotImplementedError

    add_writer = connect_read_pipe = connect_write_pipe = subprocess_exec = sock_recv = sock_sendall = add_reader


def play_past_a_runaway(loop_factory):
    with asyncio.Runner(loop_factory=loop_factory) as runner:
        turn = runner.run(fire_all(session_of(SPINNER, HEALTHY)))
    return turn.narrations, turn.session.offenders


@pytest.mark.usefixtures("short_limit", "any_pool")
def test_hooks_run_on_uvloop():
    assert play_past_a_runaway(pytest.importorskip("uvloop").new_event_loop) == (["alive"], {"s0"})


@pytest.mark.usefixtures("short_limit")
def test_spawned_workers_need_neither_fork_nor_pipes_in_the_loop(own_pool, monkeypatch):
    monkeypatch.delattr(os, "fork", raising=False)
    own_pool(fork=False)
    assert play_past_a_runaway(LoopWithoutPipes) == (["alive"], {"s0"})


def test_one_switch_turns_scripts_off(settings):
    settings.ENABLE_JAVASCRIPT = False
    turn = play(HEALTHY)
    assert (turn.narrations, turn.warnings.count("switched off")) == ([], 1)


@pytest.mark.usefixtures("any_pool")
def test_hooks_are_inert_without_quickjs(monkeypatch, request):
    monkeypatch.setitem(sys.modules, "quickjs", None)
    find_quickjs.cache_clear()
    request.addfinalizer(find_quickjs.cache_clear)
    pool.warm_up()
    turn = play(HEALTHY)
    assert (turn.narrations, turn.warnings.count("not installed"), pool.can_run_scripts()) == ([], 1, False)


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in for Python is a shell script.")
@pytest.mark.parametrize("program", [None, "#!/bin/sh\nexit 1"], ids=["missing", "exits"])
def test_hooks_are_inert_while_no_worker_can_start(any_pool, monkeypatch, tmp_path, program):
    if program:
        (tmp_path / "python").write_text(program)
        (tmp_path / "python").chmod(0o700)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(tmp_path / "python"))
        turn = play(HEALTHY)
    assert (turn.narrations, turn.session.offenders, any_pool.taken) == ([], set(), 0)
    assert "no worker could start" in turn.warnings
    assert eventually(lambda: play(HEALTHY).narrations == ["alive"])


@needs_fork
def test_two_hundred_waiting_turns_all_get_their_hooks(own_pool):
    async def crowd():
        async with AsyncExitStack() as stack:
            sessions = [await stack.enter_async_context(session_of(HEALTHY)) for _ in range(200)]
            await asyncio.gather(*(session.fire(START) for session in sessions))
            return await asyncio.gather(*(session.fire(REPLY) for session in sessions))

    workers = own_pool(fork=True)
    assert [narrated(effects) for effects in asyncio.run(crowd())] == [["alive"]] * 200
    assert eventually(lambda: len(psutil.Process(workers.zygote.process.pid).children()) == pool.READY_WORKERS)


def test_a_turn_waits_for_a_worker(own_pool):
    async def crowd():
        async with session_of(HEALTHY) as first:
            await first.fire(START)
            waiting = asyncio.create_task(fire_all(session_of(HEALTHY)))
            await asyncio.sleep(0.1)
            assert not waiting.done()
        return await waiting

    own_pool(size=1)
    assert asyncio.run(crowd()).narrations == ["alive"]


@pytest.mark.usefixtures("any_pool")
def test_a_worker_holds_no_secret_and_no_file_of_the_servers(monkeypatch, tmp_path):
    async def inspect():
        async with session_of(HEALTHY) as session:
            await session.fire(START)
            worker = worker_of(session)
            return worker.environ(), worker.open_files()

    monkeypatch.setenv("TRPG_LLM__API_KEY", "SECRET")
    with (tmp_path / "database").open("w") as file:
        os.set_inheritable(file.fileno(), True)
        environment, files = asyncio.run(inspect())
    assert "SECRET" not in str(environment)
    assert not [file for file in files if file.path.endswith("database")]


@pytest.mark.usefixtures("any_pool")
def test_a_worker_that_was_killed_while_idle_is_nobodys_fault():
    async def interrupted():
        async with session_of(
            'on("turn_start", () => setvar("a", 1)); on("reply_ready", () => narrate(getvar("a")))'
        ) as session:
            await session.fire(START)
            worker = worker_of(session)
            worker.kill()
            assert eventually(lambda: is_dead(worker))
            await asyncio.sleep(0.05)
            return narrated(await session.fire(REPLY)), session.offenders

    assert asyncio.run(interrupted()) == (["1"], set())


@needs_fork
def test_the_pool_recovers_from_losing_all_its_processes(own_pool):
    workers = own_pool(fork=True)
    play(HEALTHY)
    os.killpg(workers.zygote.process.pid, 9)
    turn = play(HEALTHY)
    assert (turn.narrations, turn.warnings) == (["alive"], "")


async def starve(seconds):
    """Gives the worker no CPU for a while, just as a handler is due."""
    async with session_of(HEALTHY) as session:
        await session.fire(START)
        worker = worker_of(session)
        worker.suspend()
        asyncio.get_running_loop().call_later(seconds, worker.resume)
        return narrated(await session.fire(REPLY)), session.offenders


@pytest.mark.usefixtures("short_limit", "any_pool")
def test_waiting_for_a_cpu_is_not_held_against_a_script():
    assert asyncio.run(starve(0.5)) == (["alive"], set())


@pytest.mark.usefixtures("any_pool")
def test_a_turn_does_not_wait_for_a_cpu_for_ever(monkeypatch, caplog):
    assert play(HEALTHY).narrations
    monkeypatch.setattr(limits, "STALL_SECONDS", 1.0)
    assert asyncio.run(starve(60)) == ([], set())
    assert "too busy" in caplog.text


@pytest.mark.usefixtures("any_pool")
def test_a_cancelled_turn_leaves_no_process_behind():
    async def cancel():
        async with session_of(SPINNER) as session:
            await session.load()
            worker = worker_of(session)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(session.fire(START), 0.05)
        return worker

    worker = asyncio.run(cancel())
    assert eventually(lambda: not worker.is_running())


SERVER = """
import asyncio, sys
from django.conf import settings
settings.configure(ENABLE_JAVASCRIPT=True)
from hooks.base import limits
from hooks.sandbox import pool
from tests.hooks.turns import SPINNER, START, session_of

async def serve():
    limits.DISPATCH_SECONDS = 60
    pool.shared = pool.Pool(fork=sys.argv[1] == "True")
    pool.warm_up()
    session = session_of(SPINNER)
    await session.load()
    asyncio.get_running_loop().call_later(0.1, lambda: print("spinning", flush=True))
    await session.fire(START)

asyncio.run(serve())
"""


def test_killing_the_server_leaves_no_orphan(any_pool):
    command = [sys.executable, "-c", SERVER, str(any_pool.fork)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as server:
        server.stdout.readline()
        family = psutil.Process(server.pid).children(recursive=True)
        server.kill()
    assert len(family) >= pool.READY_WORKERS
    assert eventually(lambda: all(map(is_dead, family)))
