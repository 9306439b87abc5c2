"""Whatever goes wrong under /api/, the answer is JSON that names the cause."""

import errno
import tempfile

import pytest
from django.db import connection

from rooms.actions import inputs, variables
from rooms.api import base
from rooms.models import Room
from rooms.turn.runner import runner
from tests.support.cards import as_json, card
from tests.support.model_server import Hold
from tests.support.table import upload, wait_until
from tests.support.visitor import web


def no_space(*args, **kwargs):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("path", ["cards/null/", "rooms/-1/", "rooms/1/nothing", "", f"rooms/{'9' * 30}/"])
def test_a_route_that_does_not_exist(desk, path):
    response = desk.api.get(f"/api/{path}")
    assert (response.status_code, list(response.json())) == (404, ["detail"])


def test_the_browsable_page_refuses_in_json_too(desk):
    response = desk.api.post("/api/docs/")
    assert (response.status_code, list(response.json())) == (405, ["detail"])


def test_a_host_that_the_server_does_not_know(desk):
    assert "TRPG_ALLOWED_HOSTS" in desk.api.get("/api/rooms/", headers={"Host": "other.example"}).json()["detail"]


def test_a_bug(desk, monkeypatch):
    monkeypatch.setattr(variables, "read_world", lambda keeper: 1 / 0)
    desk.api.raise_request_exception = False
    response = desk.api.get(f"{desk.path}/clock/")
    assert (response.status_code, list(response.json())) == (500, ["detail"])


def test_a_disk_that_takes_no_upload(desk, monkeypatch):
    monkeypatch.setattr("os.fsync", no_space)
    response = desk.api.post(f"{desk.path}/cards/", {"file": upload("a.json", as_json(card(name="Unstored")))})
    assert (response.status_code, "No space" in response.json()["detail"]) == (507, True)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite can be told that its disk is full.")
def test_a_database_that_is_full(transactional_db, desk):
    with connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA max_page_count = 1")
    response = desk.api.put(f"{desk.path}/stat-data/", {"long": "x" * 50_000}, format="json")
    connection.close()
    assert (response.status_code, "disk is full" in response.json()["detail"]) == (507, True)
    assert desk.tree == {}


def test_a_full_disk_is_named_on_a_socket_too(table, monkeypatch, caplog):
    monkeypatch.setattr(inputs, "act", no_space)
    error = table.player.types("I wait.")[-1]
    assert (error["code"], "disk is full" in error["message"]) == ("server_error", True)
    assert "Traceback" not in caplog.text


@pytest.mark.usefixtures("server")
def test_a_large_body_with_nowhere_to_go(table, monkeypatch):
    headers = {"Authorization": f"Bearer {table.invite('Ada')['key']}"}
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "write", no_space)
    response = web().post(f"{table.url}{table.path}/commands/", json={"text": ".help"}, headers=headers, timeout=20)
    assert (response.status_code, "disk is full" in response.json()["detail"]) == (507, True)


@pytest.mark.parametrize(
    ("method", "route", "body"),
    [
        ("get", "exposure/", None),
        ("get", "usage/", None),
        ("post", "facts/", {"text": "Late."}),
        ("post", "cards/", {"file": upload("a.json", as_json(card()))}),
    ],
)
def test_a_room_that_is_deleted_during_the_request(desk, monkeypatch, method, route, body):
    monkeypatch.setattr(base, "require_keeper", lambda member: Room.objects.all().delete())
    response = getattr(desk.api, method)(f"{desk.path}/{route}", body)
    assert (response.status_code, response.json()) == (404, {"detail": "This room no longer exists."})


@pytest.mark.parametrize("is_told", [True, False], ids=["here", "by another process"])
def test_a_room_that_is_deleted_during_a_turn_logs_no_error(table, caplog, monkeypatch, is_told):
    table.install('on("reply_ready", () => incvar("turns")); on("render", () => {})')
    table.model.replies(hold := Hold("It", " rains."))
    table.player.send(type="input", text="I wait.")
    hold.wait()
    if not is_told:
        monkeypatch.setattr(runner, "abandon", lambda turn_id: None)

    assert table.api.delete(f"{table.path}/").status_code == 204
    hold.release()

    assert table.player.read_until(type="error")[-1]["code"] == "bad_key"
    wait_until(lambda: not runner.tasks)
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []


def test_a_rooms_refusals_are_in_its_language_whichever_layer_makes_them(desk):
    ada = desk.seated(desk.invite("Ada"))
    desk.api.patch(f"{desk.path}/", {"locale": "zh"})

    for route in ("messages/", "round/pass/", "seats/", "limits/", "characters/99/claim/"):
        assert not ada.api.post(f"{desk.path}/{route}").json()["detail"].isascii(), route
    assert desk.api.post("/api/rooms/import/").json()["detail"].isascii()
