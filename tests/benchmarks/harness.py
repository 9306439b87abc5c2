import asyncio
import multiprocessing
import statistics
import threading
import time
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil
from django.test.utils import override_settings, setup_databases, teardown_databases

from hooks.api import events
from loreweaver.environment import LanguageModel
from rooms.store.database import close_connections
from tests.support.model_server import ModelServer
from tests.support.server import LiveServer

# A small module that uses five events, lodash, a write and a meter.
HOOKS = """
on("turn_start", () => { if (getvar("place0.thing1") >= 1) inject("The streets flood.") });
on("tool_use", e => { if (e.tool === "game_clock") denyTool("Time stands still.") });
on("dice_rolled", e => log(_.sumBy(e.rolls, "total")));
on("reply_ready", () => emitUI({kind: "meter", label: "Tide", value: incvar("tide"), min: 0, max: 9999}));
on("variables_changed", e => narrate(e.writes.length + " changed."));
"""
PROSE = "The tide comes in over the old road, and nobody in the village speaks of it. "
# An investigator's characteristics and 14 trained skills, as `.st` reads them.
SHEET = (
    "力量50体质55体型60敏捷65外貌45智力70意志60教育75幸运50"
    "侦查70聆听60图书馆使用65心理学50话术45闪避40急救55潜行35说服50历史40神秘学25斗殴45手枪50汽车驾驶40"
)
ROLL = events.Roll(tool="roll_dice", result="Ada rolled 4.", total=4, expression="1d6", actor="Ada", outcome=None)
EVENTS = [
    events.TurnStart(user_message="I wade in.", actor="Ada"),
    events.ToolUse(tool="roll_dice", arguments={"expression": "1d6"}),
    events.DiceRolled(rolls=[ROLL]),
    events.ReplyReady(reply="The water rises. " * 30),
    events.VariablesChanged(writes=[events.WriteNotice(path="tide", op="add")]),
]


def tree_of(leaves):
    return {f"place{place}": {f"thing{thing}": thing for thing in range(20)} for place in range(leaves // 20)}


@contextmanager
def database():
    databases = setup_databases(verbosity=0, interactive=False, serialized_aliases=())
    try:
        with override_settings(ALLOWED_HOSTS=["*"]):
            yield
    finally:
        # PostgreSQL drops no database that is in use.
        asyncio.run(close_connections())
        teardown_databases(databases, verbosity=0)


def using(model):
    return override_settings(LLM=LanguageModel(chat_model="scripted", base_url=model.url))


@contextmanager
def serving(model):
    """The server, on a thread of this process."""
    with using(model), LiveServer() as server:
        yield server


@contextmanager
def model_apart(responder, recap=None, referee=None):
    """A scripted model in a process of its own, so that it shares no interpreter with what is being timed."""

    def serve():
        with ModelServer(responder, record=False) as model:
            if recap:
                model.housekeeper = lambda request: recap
            if referee:
                model.referee = referee
            urls.put(model.url)
            threading.Event().wait()

    context = multiprocessing.get_context("fork")
    urls = context.SimpleQueue()
    process = context.Process(target=serve, daemon=True)
    process.start()
    try:
        yield SimpleNamespace(url=urls.get())
    finally:
        process.kill()


def timed(action, pause=0, clock=time.perf_counter):
    """A pause lets the server finish what followed the last action, such as readying the next worker."""
    time.sleep(pause)
    started = clock()
    action()
    return clock() - started


def medians(*actions, rounds, **timing):
    """Takes the actions in rotation, so that a change in the machine's load falls on all alike."""
    samples = [[timed(action, **timing) for action in actions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def memory_of(processes):
    """Their proportional memory with that of their workers, in bytes."""
    total = 0
    for process in [*processes, *(child for parent in processes for child in parent.children(recursive=True))]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


def show_ratio(subject, target, seconds, baseline):
    times = f"{seconds * 1000:.1f} ms against {baseline * 1000:.1f} ms"
    print(f"  {subject}: {seconds / baseline:.2f} × ({times}; target: {target})")
