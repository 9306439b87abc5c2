"""Whenever a client joins, it ends up with the same story as everyone else."""

import asyncio
import threading
import time

from rooms.sockets.consumer import joined
from rooms.sockets.feed import Feed
from rooms.store.broadcast import broadcaster
from rooms.story import transcript
from tests.support.model_server import Hold, call
from tests.support.table import wait_until

ROLL = call("roll_dice", expression="1d6")


def test_joining_gives_the_story_with_its_dice_and_no_ui(table):
    table.install('on("reply_ready", () => emitUI({kind: "divider"}))')
    table.play(ROLL, "Fog.")

    frames = table.join("Bo").on_join

    assert frames.types == ["welcome", "narrative", "dice", "narrative", "presence", "state"]
    assert frames[0]["you"].items() >= {"name": "Bo", "role": "player", "speaker": "Bo"}.items()


def test_one_who_joins_during_a_turn_gets_it_so_far(table):
    table.model.replies(ROLL, hold := Hold("Creak"))
    table.player.send(type="input", text="I push.")
    table.player.read_until(type="narrative_delta")

    bo = table.join("Bo")
    hold.release()
    bo.read_turn()

    assert bo.on_join.types == ["welcome", "narrative", "turn_status", "dice", "narrative_delta", "presence", "state"]
    assert (bo.seen.draft, len(bo.seen.of_type("dice"))) == ("Creak open.", 1)


def test_resuming_sends_only_what_was_missed(table):
    table.play("One.")
    seen = table.play("Two.")
    table.command(".undo")
    table.play("Three.")

    frames = table.rejoin(table.player.seat, after=max(frame.get("seq", 0) for frame in seen)).on_join

    assert frames[0]["resumed"]
    assert frames.types == ["welcome", "retract", "narrative", "narrative", "presence", "state"]


def test_a_client_that_cannot_resume_starts_afresh(table, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_MISSED", 1)
    table.play("One.")

    for after in (0, 10**9):
        frames = table.rejoin(table.player.seat, after=after).on_join
        assert (frames[0]["resumed"], frames.lines) == (False, ["I wait.", "One."])


def test_earlier_history_comes_in_pages(table, monkeypatch):
    monkeypatch.setattr(transcript, "PAGE", 3)
    table.play("One.", words="1")
    table.play("Two.", words="2")

    frames = table.join("Bo").on_join
    earlier = table.get(f"transcript/?before={frames[1]['seq']}")

    assert (frames[0]["has_earlier"], frames.lines) == (True, ["One.", "2", "Two."])
    assert (earlier["has_earlier"], [frame["text"] for frame in earlier["results"]]) == (False, ["1"])


def test_clients_catch_up_when_the_channel_layer_loses_everything(table, monkeypatch):
    ada = table.player
    monkeypatch.setattr(broadcaster, "send", lambda group, item: None)

    turn = table.play(ROLL, "Fog.")

    assert [frame["type"] for frame in turn if "seq" in frame] == ["narrative", "dice", "narrative", "turn_status"]
    assert ada.seen.lines == ["I wait.", "Fog."]


def test_the_transcript_downloads_as_markdown_that_holds_no_markup_of_anyone_elses(table):
    table.play(call("roll_dice", expression="2d1"), "*Fog.* [x] 2 < 3", words="# <b>[hi](x)")

    text = table.player.api.get(f"{table.path}/transcript.md").content.decode()

    assert text == (
        "# Harbour\n\n**Ada**\n\n\\# \\<b\\>\\[hi\\](x)\n\n> Ada rolls 2d1 = 2.\n\n"
        "**Keeper**\n\n*Fog.* &#91;x] 2 &lt; 3\n"
    )


def test_a_poll_does_not_overtake_a_draft_that_is_on_its_way(table, monkeypatch):
    ada, delayed, send, is_behind = table.player, [], broadcaster.send, Feed.is_behind
    monkeypatch.setattr(broadcaster, "send", lambda *message: delayed.append(message))
    # Polls stop, so that exactly one falls between the commit and its batches.
    monkeypatch.setattr(Feed, "is_behind", lambda feed, last_event: False)
    table.model.replies("Fog rolls in.")
    ada.send(type="input", text="I wait.")
    wait_until(lambda: any("turn_ended" in item for _group, item in delayed))

    assert [is_behind(consumer.feed, table.room.turns.get().ended_seq) for consumer in joined] == [False]
    for message in delayed:
        send(*message)

    assert ada.read_turn().draft == "Fog rolls in."


def test_polls_do_not_fetch_batches_that_are_still_queued_for_the_layer(table, monkeypatch):
    ada, released, hand_to_layer = table.player, threading.Event(), broadcaster.hand_to_layer

    async def hand_over_late(group, items):
        await asyncio.to_thread(released.wait, 30)
        await hand_to_layer(group, items)

    monkeypatch.setattr(broadcaster, "hand_to_layer", hand_over_late)
    table.model.replies("Fog rolls in.")
    ada.send(type="input", text="I wait.")
    wait_until(table.room.turns.filter(status="done").exists)
    # Two polls find the socket behind.
    time.sleep(2.5)
    released.set()

    assert ada.read_turn().draft == "Fog rolls in."


def test_one_can_join_during_a_reply_of_thousands_of_deltas(table):
    table.model.replies(hold := Hold(["ab "] * 6_000))
    table.player.send(type="input", text="I push.")
    hold.wait(60)

    bo = table.join("Bo")
    hold.release()

    assert bo.read_turn().reply == "ab " * 6_000 + " open."
    assert bo.on_join.draft.startswith("ab ab ")
