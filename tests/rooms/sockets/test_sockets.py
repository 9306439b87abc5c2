import json

import pytest
from websockets.exceptions import ConnectionClosed

from rooms.actions import inputs
from rooms.sockets import consumer
from tests.support.model_server import Hold
from tests.support.table import Socket


def assert_closes(socket, code):
    assert socket.read_until(type="error")[-1]["code"] == code
    with pytest.raises(ConnectionClosed):
        socket.read_until(type="never")


def test_a_wrong_key_closes_the_socket(server):
    socket = Socket(server.url)
    socket.send(type="join", key="guess")

    assert_closes(socket, "bad_key")


def test_a_socket_that_does_not_join_is_closed(server, monkeypatch):
    monkeypatch.setattr(consumer, "JOIN_SECONDS", 0.05)
    socket = Socket(server.url)
    socket.send(type="input", text="Hello?")

    assert socket.read_until(type="error")[-1]["code"] == "bad_frame"
    assert_closes(socket, "join_timeout")


def test_a_removed_seat_is_closed_and_its_key_is_dead(table):
    ada = table.player

    table.api.delete(f"{table.path}/seats/{ada.seat['id']}/")

    assert_closes(ada, "bad_key")
    assert ada.api.get(f"{table.path}/transcript/").status_code == 401


def test_a_deleted_room_closes_its_sockets(table):
    ada = table.player

    table.room.delete()

    assert_closes(ada, "bad_key")


def test_bad_frames_get_an_error_and_the_socket_lives(table):
    ada = table.player
    objects = [
        [],
        {},
        {"type": "dance"},
        {"type": "input"},
        {"type": "input", "text": 5},
        {"type": "input", "text": " "},
    ]
    objects.append({"type": "join", "key": ada.seat["key"]})
    for raw in [*map(json.dumps, objects), "{", b"\xff", "[" * 100_000, '{"type": "ping", "t": NaN}']:
        ada.socket.send(raw)
        assert ada.read_until(type="error")[-1]["code"] == "bad_frame", raw[:40]

    ada.send(type="input", text="x" * 8_001, id="long")
    assert ada.read_until(id="long")[-1]["code"] == "input_too_long"
    assert table.play("Fog.", words="雾" * 8_000).reply == "Fog."


def test_half_an_emoji_and_nul_are_repaired(table):
    assert table.play(words="a\ud83d\0b").lines[0] == "a\ufffdb"


def test_a_ping_is_answered_during_a_turn_and_a_slow_command(table):
    table.play()
    turn, recap = Hold(), Hold()
    table.model.replies(turn)
    table.model.housekeeper = lambda request: recap
    table.player.send(type="input", text="One.")
    table.player.send(type="input", text=".recap")
    turn.wait()
    recap.wait()

    table.player.send(type="ping", t=7)

    assert table.player.read_until(type="pong")[-1]["t"] == 7
    recap.release()


def test_an_input_sent_twice_under_one_id_is_played_once(table):
    ada = table.player
    for text in ("I knock.", ".r 1d6"):
        ada.send(type="input", text=text, id=text)
        ada.read_until(type="ack")
        again = table.rejoin(ada.seat)
        again.send(type="input", text=text, id=text)
        again.read_until(type="ack")

    assert table.room.turns.count() == 1
    assert len(table.join("Bo").on_join.of_type("dice")) == 1


def test_a_seat_may_send_only_so_many_inputs_a_minute(table, settings):
    settings.INPUTS_PER_MINUTE = 2
    table.play()
    table.player.types(".help")

    assert table.player.types("One more.")[-1]["code"] == "rate_limited"
    assert table.join("Bo").types(".help")[-1]["type"] == "ack"


def test_only_so_many_turns_may_wait(table, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_OPEN_TURNS", 2)
    table.model.replies(Hold())

    answers = [table.player.types(f"Input {number}.")[-1] for number in range(3)]

    assert [answer.get("code") for answer in answers] == [None, None, "rate_limited"]


def test_presence_follows_a_seats_last_socket(table):
    ada, bo = table.player, table.join("Bo")
    assert ada.read_until(type="presence")[-1]["players"][-1]["name"] == "Bo"
    second = table.rejoin(bo.seat)

    bo.close()
    assert table.join("Cy").on_join.state["online"] == 3
    second.close()

    ada.read_until(type="presence", online=3)
    assert [item["online"] for item in ada.read_until(type="presence")[-1]["players"]] == [True, False, True]


def test_an_acknowledgement_follows_the_frames_of_its_input(table):
    assert table.player.types(".r 1d6").types == ["dice", "ack"]
    assert table.player.types("I knock.").lines[0] == "I knock."
