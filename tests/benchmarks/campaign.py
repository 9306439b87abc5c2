"""What a turn costs late in a campaign, beside early in one."""

import asyncio
import itertools
import json
import time
import uuid
from functools import partial

from django.db import connection

from hooks.base.text import estimate_tokens
from loreweaver.demo.setup import create_demo
from rooms.actions import inputs, watching
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn
from rooms.keeper.play import play_on
from rooms.models import TraceText
from rooms.store.changes import lock_room
from rooms.store.members import Member
from rooms.turn.claim import claim_turn
from rooms.turn.commit import commit_turn
from rooms.turn.traces import read_record
from tests.benchmarks.harness import HOOKS, PROSE, database, medians, serving, show_ratio, tree_of, using
from tests.support.cards import entry
from tests.support.model_server import ModelServer, Reply, call, record
from tests.support.table import Table, make_keeper


async def play_turn(pending):
    async with TurnContext(pending, {}) as context:
        await play_on(context)


def new_table(server, model, keeper):
    table = Table(server.url, model, keeper)
    table.install(HOOKS, entries=[entry("Village", PROSE * 250)], tree=tree_of(500))
    return table


def play(table, turns):
    for _ in range(turns):
        table.player.says()
        table.player.seen.clear()


def stored_bytes():
    with connection.cursor() as cursor:
        return cursor.execute("SELECT sum(payload) FROM dbstat").fetchone()[0]


def queries_in_a_turn(table):
    """With one tool call and its player online. The server has stopped, so none of its chores is counted."""
    seat, queries = table.room.seats.select_related("room").get(), []
    watching.arrive(uuid.uuid4(), seat, None, wants_blocks=True)
    table.model.replies(call("roll_dice", expression="1d6"))

    def count(execute, sql, *arguments):
        queries.append(sql)
        return execute(sql, *arguments)

    with using(table.model), connection.execute_wrapper(count):
        inputs.act(Member.of_seat(seat), "I wait.", "an id")
        claim = claim_turn(table.room.pk)
        log = PendingTurn(claim.snapshot, claim.trace)
        asyncio.run(play_turn(log))
        commit_turn(claim, log)
    assert len(log.dice) == 1
    return len(queries)


def measure_length(model, keeper):
    with serving(model) as server:
        old, sizes = new_table(server, model, keeper), [stored_bytes()]
        for _ in range(4):
            play(old, 485)
            sizes.append(stored_bytes())
        young = new_table(server, model, keeper)
        play(young, 60)
        late, early = medians(old.player.says, young.player.says, rounds=60)
        old.close()
        young.close()
    show_ratio("Turns 1,940–2,000 against 60–120", "at most 1.2 ×", late, early)
    queries = f"{queries_in_a_turn(old)} late, {queries_in_a_turn(young)} early"
    print(f"  Queries in a turn with one tool call: {queries} (target: at most 22, and the same)")
    growth = ", ".join(f"{(after - before) / 485:,.0f}" for before, after in itertools.pairwise(sizes))
    print(f"  Bytes stored per turn, in each quarter of the campaign: {growth} (target: no rise)")
    copies = TraceText.objects.filter(room=old.room, text__contains=PROSE * 200).count()
    print(f"  Copies of the card's 19,000 characters of lore in its traces: {copies} (target: 1)")


def table_with_journal(server, model, keeper, size):
    table = new_table(server, model, keeper)
    table.command(".referee on")
    with lock_room(table.room.pk) as change, change.editing_world(by_hand=False) as world:
        for number in range(size):
            kind = "goal" if number % 10 == 9 else "person"
            world.write_entry({"kind": kind, "title": f"Given{number} Family{number}", "text": PROSE * 2})
    return table


def measure_journal(model, keeper):
    """The CPU of refereed turns that mention two entries. In the second part, each also rewrites one."""
    numbers, words = itertools.count(), "I ask Given1 about Family2."

    def referee(request):
        written = call("journal", kind="person", title="Given1 Family1", text=f"Seen {next(numbers)} times.")
        return Reply([record(("The tide comes in", written)) if is_writing and request.step == "record" else "{}"])

    model.referee = referee
    with serving(model) as server:
        long, middling, short = (table_with_journal(server, model, keeper, size) for size in (2_000, 500, 20))
        for is_writing in (False, True):
            turns = (partial(table.player.says, words) for table in (long, short))
            times = medians(*turns, rounds=40, pause=0.03, clock=time.process_time)
            show_ratio(f"2,000 journal entries against 20, {int(is_writing)} written", "at most 1.2 ×", *times)
        assert long.get("journal/")[0]["text"].startswith("Seen")
        for name, table in (("20", short), ("500", middling), ("2,000", long)):
            sent = len(json.dumps(table.player.says(words).state))
            prompt = read_record(table.room.turns.latest("number"))["prompt"]["latest"]
            print(f"  With {name}: a state of {sent:,} bytes, and notes of {estimate_tokens(prompt):,} tokens")
            table.close()
    print("  (target: the state stops at 50 entries, and past 30 open goals the notes gain only a title for each)")


def kept_share(earlier, later):
    return sum(itertools.takewhile(bool, map(str.__eq__, earlier, later))) / len(earlier)


def measure_prefix(model, keeper):
    model.record = True
    with serving(model) as server:
        table = Table(server.url, model, keeper)
        table.room = create_demo(keeper, "en")
        table.path = f"/api/rooms/{table.room.pk}"
        play(table, 36)
        table.close()
    prompts = [request.text for request in model.requests[30:]]
    shares = [kept_share(*pair) for pair in itertools.pairwise(prompts)]
    print(f"  The demo's prompt that the next turn repeats, after 30 turns: {min(shares):.1%} (target: at least 90%)")


def main():
    print("A long campaign.")
    with database(), ModelServer(lambda request: Reply([PROSE * 6]), record=False) as model:
        keeper = make_keeper()
        measure_length(model, keeper)
        measure_prefix(model, keeper)
        measure_journal(model, keeper)


if __name__ == "__main__":
    main()
