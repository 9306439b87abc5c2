"""One caller cannot take what the rest of the server needs."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from loreweaver.guards import MAX_RUNNING_PER_CALLER, MAX_RUNNING_REQUESTS
from rooms.actions import recaps, watching
from rooms.actions.seats import MAX_SEATS_PER_ADDRESS
from rooms.models import Room
from tests.support.model_server import Hold
from tests.support.table import PATIENCE, wait_until
from tests.support.visitor import web

CROWD = MAX_RUNNING_REQUESTS + 2


def call(table, seat, method, route, **options):
    headers = {"Authorization": f"Bearer {seat['key']}"}
    return web().request(method, f"{table.url}{table.path}/{route}", headers=headers, timeout=PATIENCE, **options)


def is_healthy(table):
    return web().get(f"{table.url}/healthz", timeout=PATIENCE).ok


@pytest.fixture
def slow_recap(table, monkeypatch):
    """Gives the model's held answer. Its `askers` are those who are waiting for it."""
    table.play("Rain.")
    hold, ask_and_deliver = Hold("It", " rained."), recaps.RecapRequest.ask_and_deliver
    hold.askers, table.model.housekeeper = [], lambda request: hold

    async def counted(request, member, deliver):
        hold.askers.append(member)
        return await ask_and_deliver(request, member, deliver)

    monkeypatch.setattr(recaps.RecapRequest, "ask_and_deliver", counted)
    monkeypatch.setattr(recaps, "RECAPS_PER_MINUTE", 2 * CROWD)
    return hold


@pytest.mark.usefixtures("server")
def test_slow_recaps_hold_no_request_slot_and_no_command_thread(table, slow_recap):
    ada = table.player
    with ThreadPoolExecutor(CROWD) as threads:
        asked = [
            threads.submit(call, table, ada.seat, "POST", "commands/", json={"text": ".recap"}) for _ in range(CROWD)
        ]
        for _ in range(CROWD):
            ada.send(type="input", text=".recap")
        wait_until(lambda: len(slow_recap.askers) == 2 * CROWD)

        assert is_healthy(table)
        assert ada.types(".help").of_type("system")
        slow_recap.release()
    assert {answer.result().json()["message"] for answer in asked} == {"It rained."}
    assert len(table.model.housekeeping) == 1


@pytest.mark.usefixtures("server")
def test_a_room_that_is_deleted_during_a_recap_gives_a_404(table, slow_recap):
    with ThreadPoolExecutor(1) as threads:
        asked = threads.submit(call, table, table.player.seat, "POST", "commands/", json={"text": ".recap"})
        slow_recap.wait()
        table.api.delete(f"{table.path}/")
        slow_recap.release()
    assert (asked.result().status_code, Room.objects.exists()) == (404, False)


@pytest.mark.usefixtures("server")
def test_one_seats_slow_requests_leave_slots_for_others(table, monkeypatch):
    ada, bo, running, done = table.invite("Ada"), table.invite("Bo"), [], threading.Event()

    def slow_story(*arguments):
        running.append(arguments)
        done.wait(PATIENCE)
        return ""

    monkeypatch.setattr(watching, "as_markdown", slow_story)
    with ThreadPoolExecutor(CROWD) as threads:
        asked = [threads.submit(call, table, ada, "GET", "transcript.md") for _ in range(CROWD)]
        wait_until(lambda: len(running) >= MAX_RUNNING_PER_CALLER)

        assert is_healthy(table)
        assert call(table, bo, "GET", "transcript/").ok
        assert len(running) == MAX_RUNNING_PER_CALLER
        done.set()
    assert all(answer.result().ok for answer in asked)


@pytest.mark.usefixtures("server")
def test_the_bodies_of_one_callers_open_requests_are_limited_together(table, slow_recap, monkeypatch):
    monkeypatch.setattr("loreweaver.guards.MAX_BYTES_PER_CALLER", 1500)
    ada, body = table.player.seat, {"json": {"text": ".help", "padding": "x" * 1000}}
    with ThreadPoolExecutor(1) as threads:
        threads.submit(call, table, ada, "POST", "commands/", json=body["json"] | {"text": ".recap"})
        slow_recap.wait()

        assert call(table, ada, "POST", "commands/", **body).status_code == 429
        assert call(table, table.invite("Bo"), "POST", "commands/", **body).ok
        slow_recap.release()


def test_one_address_takes_only_its_share_of_seats_from_a_link(desk, client):
    link = desk.post("link/")["key"]

    def join(name, address):
        return client.post("/api/join/", {"link": link, "name": name}, REMOTE_ADDR=address).status_code

    household = [join(f"Player {number}", f"2001:db8::{number}") for number in range(MAX_SEATS_PER_ADDRESS + 1)]
    assert household == [*[201] * MAX_SEATS_PER_ADDRESS, 429]
    assert join("Neighbour", "2001:db8:0:1::1") == 201
