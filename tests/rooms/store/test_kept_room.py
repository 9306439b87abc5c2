import json
import operator
import random
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from cachetools import LRUCache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hooks.base.errors import Refusal
from rooms.store import kept
from rooms.store.changes import lock_room
from tests.support.processes import environment_with
from tests.support.sites import new_site

WRITER = "import django; django.setup(); from tests.rooms.store.writer import main; main()"
STEPS = [
    *["play"] * 5,
    *["keepers_command"] * 5,
    *["players_command"] * 3,
    *("act", "play_through_an_edit", "undo", "come_or_go", "invite_or_remove", "rest", "admin"),
    *("import_card", "import_notes", "edit_skill", "rename_skill"),
]


@pytest.fixture
def step(tmp_path):
    """Has one of two processes take a step, and gives what each then finds out of date."""
    site = environment_with(new_site(tmp_path) | {"inputs_per_minute": 10_000, "log_level": "ERROR"})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with ExitStack() as stack:

        def start():
            root = Path(__file__).parents[3]
            return stack.enter_context(subprocess.Popen([sys.executable, "-c", WRITER], env=site, cwd=root, **pipes))

        def ask(process, name, seed=0):
            print(json.dumps([name, seed]), file=process.stdin)
            return json.loads(process.stdout.readline())

        ask(first := start(), "set_up")
        processes = [first, start()]
        yield lambda who, name, seed=0: [ask(processes[who], name, seed), ask(processes[1 - who], "look")]


@pytest.mark.slow
def test_each_process_keeps_a_room_that_equals_a_fresh_load_whoever_writes(step):
    dice = random.Random(1)
    names = [*dice.sample(STEPS * 3, 3 * len(STEPS)), "pick_profile", "rename_profile", "drop_profile", "back_up"]
    names += [*dice.sample(STEPS, len(STEPS)), "restore", *dice.sample(STEPS, len(STEPS))]
    results = []
    for number, name in enumerate(names):
        results.append(step(dice.randrange(2), name, number))
        assert [answer["stale"] for answer in results[-1]] == [{}, {}], (number, name)

    assert sum(own["was_kept"] for own, _other in results) > 0.8 * len(names)
    assert results[-1][0]["turns"] > 5


@pytest.mark.slow
def test_a_writer_that_leaves_the_version_alone_is_found_out(step):
    step(0, "stop_outdating_for_skills")

    _own, other = step(0, "rename_skill")

    assert list(other["stale"]) == ["scripts"]


def test_a_transaction_that_is_rolled_back_leaves_nothing_in_memory(table):
    table.define("tide")

    def set_and_refuse():
        with lock_room(table.room.pk) as change:
            with change.editing_world() as world:
                world.values["tide"] = 9
            raise Refusal

    with pytest.raises(Refusal):
        set_and_refuse()

    assert kept.read_world(table.room.pk).values == {"tide": 0}


def test_reading_a_kept_room_writes_nothing(table):
    table.play()

    with CaptureQueriesContext(connection) as queries:
        assert table.player.api.get(f"{table.path}/state/").status_code == 200

    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_the_room_that_was_used_longest_ago_makes_way(table, neighbour, monkeypatch):
    monkeypatch.setattr(kept, "rooms", LRUCache(120_000, getsizeof=kept.KeptRoom.estimate_bytes))

    table.play()
    neighbour.play()

    assert table.room.pk not in kept.rooms
    assert table.play("Still here.").reply == "Still here."


def test_rooms_with_one_skill_hold_what_it_declares_once_until_one_changes_it(table, neighbour):
    def parts(one):
        room = kept.read_room(one.room.pk, lambda room: room)
        return room.world.declarations, room.rules, room.scripts.hooks[0].source, room.scripts.declarations[0][1]

    for one in (table, neighbour):
        one.add_skill('defineVariable("tide", { kind: "number" })')
    assert all(map(operator.is_, parts(table), parts(neighbour)))

    table.define("fog")

    assert [list(parts(one)[0]) for one in (table, neighbour)] == [["tide", "fog"], ["tide"]]
    assert parts(table)[0]["tide"] is parts(neighbour)[0]["tide"]
