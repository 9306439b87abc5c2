import http.client
import socket

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from loreweaver import middleware
from loreweaver.guards import GuardedProtocol
from rooms.models import Message
from rooms.sockets import consumer
from rooms.store import throttle
from rooms.store.changes import lock_room
from rooms.story import frames
from tests.support.table import Socket, wait_until
from tests.support.visitor import web


def log_in(client, password, name="kim", address="127.0.0.1"):
    return client.post("/admin/login/", {"username": name, "password": password}, REMOTE_ADDR=address)


def test_failed_logins_are_limited_for_the_address_that_makes_them(desk, client):
    for _ in range(middleware.FAILED_LOGINS_PER_NAME + 1):
        assert log_in(client, "kim-password").status_code == 302
    for _ in range(middleware.FAILED_LOGINS_PER_NAME):
        assert log_in(client, "wrong").status_code == 200

    refused = log_in(client, "kim-password", name="ｋｉｍ")

    assert (refused.status_code, "Too many failed logins" in refused.text) == (429, True)
    assert log_in(client, "kim-password", address="127.0.0.2").status_code == 302


def test_bad_keys_and_links_are_limited_and_good_ones_are_not(table, client, monkeypatch):
    monkeypatch.setattr(throttle, "BAD_KEYS_PER_MINUTE", 2)
    assert client.get("/api/rooms/", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.post("/api/join/", {"link": "wrong", "name": "Bo"}).status_code == 403

    assert client.post("/api/join/", {"link": "wrong", "name": "Bo"}).status_code == 429
    stranger = Socket(table.url)
    stranger.send(type="join", key="wrong")
    assert stranger.read_until(type="error")[0]["code"] == "rate_limited"
    assert table.play("Rain.").reply == "Rain."


@pytest.mark.parametrize(
    ("is_known", "kind", "size", "cause"),
    [
        (False, "multipart/form-data; boundary=x", 2**20, "Without a valid key"),
        (True, "application/json", 11 * 2**20, "larger than 10 MB"),
        (True, "multipart/form-data; boundary=x", 2**30, "larger than"),
    ],
)
def test_a_body_past_its_limit_is_refused_before_it_is_sent(table, server, is_known, kind, size, cause):
    headers = {"Content-Type": kind, "Content-Length": str(size)}
    if is_known:
        headers["Authorization"] = f"Bearer {table.invite('Ada')['key']}"
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.request("POST", f"{table.path}/commands/", headers=headers)
    response = connection.getresponse()
    assert (response.status, cause in response.read().decode()) == (413, True)
    connection.close()


def test_a_body_of_unstated_length_is_limited_too(server):
    assert web().post(f"{server.url}/api/join/", data=iter([b"x" * 40_000] * 2)).status_code == 413


def test_sockets_are_limited_and_a_closed_one_makes_room(table, settings):
    settings.MAX_SOCKETS_PER_ADDRESS = 1
    ada = table.player
    assert "already has 1 connections" in Socket(table.url).read_until(code="rate_limited")[0]["message"]
    ada.close()
    wait_until(lambda: not table.get("seats/")[0]["online"])
    settings.MAX_SOCKETS_PER_ADDRESS, settings.MAX_SOCKETS = 5, 2
    assert table.join("Bo").on_join.types[0] == "welcome"
    settings.MAX_SOCKETS = 1
    assert "server is full" in Socket(table.url).read_until(code="rate_limited")[0]["message"]


@pytest.mark.usefixtures("server")
def test_a_frame_past_the_limit_closes_only_its_socket(table):
    bo = table.join("Bo")
    with pytest.raises(ConnectionClosed):  # noqa: PT012
        bo.send(type="input", text="x" * 2**20)
        bo.read_turn()
    assert table.play("Rain.").reply == "Rain."


def test_a_client_that_stops_reading_is_dropped_and_the_others_play_on(table, server, monkeypatch):
    monkeypatch.setattr(consumer, "SEND_SECONDS", 1)
    ada = table.player

    def is_dropped_after_more():
        with lock_room(table.room.pk) as change:
            change.post(Message.Kind.NOTICE, text="x" * 2**18)
        return any(frame["online"] == 1 for frame in ada.read_until(type="system").of_type("presence"))

    narrow = socket.create_connection(("127.0.0.1", server.port))
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    with connect(
        f"ws://127.0.0.1:{server.port}/ws/", sock=narrow, max_queue=1, compression=None, close_timeout=0
    ) as deaf:
        deaf.send(frames.encode({"type": "join", "key": table.invite("Bo")["key"]}))
        ada.read_until(type="presence", online=2)
        wait_until(is_dropped_after_more)
    assert table.play("Rain.").reply == "Rain."


def test_compressed_frames_are_inflated_no_faster_than_they_are_handled(server, monkeypatch):
    queued, receive = [], GuardedProtocol.receive

    async def count_and_receive(protocol):
        queued.append(protocol.queue.qsize())
        return await receive(protocol)

    monkeypatch.setattr(GuardedProtocol, "receive", count_and_receive)
    with connect(f"ws://127.0.0.1:{server.port}/ws/", proxy=None) as client:
        assert "permessage-deflate" in client.response.headers["Sec-WebSocket-Extensions"]
        with client.protocol_mutex:
            for _ in range(8):
                client.protocol.send_text(b'{"type": "ping"}' + b" " * 10**6)
            client.socket.sendall(b"".join(client.protocol.data_to_send()))
        for _ in range(8):
            client.recv(20)
    assert max(queued) <= 2
