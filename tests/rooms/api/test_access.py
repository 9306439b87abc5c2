"""Tries every operation in the schema, so a new route is covered as soon as it exists."""

import re

import pytest
from rest_framework.test import APIClient

from cards.models import Card
from tests.support.table import Table, client_for, make_keeper

FOR_PLAYERS = {"post commands/", "get transcript/", "get transcript.md"}
FOR_ACCOUNTS = {"patch ", "delete ", "post keepers/", "delete keepers/0/"}


@pytest.fixture
def operations(client, desk):
    paths = client.get("/api/schema/").json()["paths"]
    return [
        (method, re.sub(r"{\w+}", "0", path.replace("{room_id}", str(desk.room.pk))))
        for path, methods in paths.items()
        for method in methods
        if path != "/api/join/"
    ]


def statuses(api, operations, prefix):
    chosen = [(method, path) for method, path in operations if path.startswith(prefix)]
    assert len(chosen) > 40
    return {f"{method} {path.removeprefix(prefix)}": getattr(api, method)(path).status_code for method, path in chosen}


def test_a_stranger_gets_nothing(operations):
    assert set(statuses(APIClient(), operations, "/api/").values()) == {401}


def test_to_another_keeper_and_their_seats_the_room_does_not_exist(desk, operations):
    other = Table("", None, make_keeper("noor"))
    for api in (other.api, client_for(key=other.invite("Noor", "keeper")["key"])):
        assert set(statuses(api, operations, f"{desk.path}/").values()) == {404}


def test_a_player_reaches_only_commands_and_the_story(desk, operations):
    found = statuses(client_for(key=desk.invite("Ada")["key"]), operations, f"{desk.path}/")
    assert {name for name, status in found.items() if status != 403} == FOR_PLAYERS


def test_a_keepers_seat_runs_the_game_but_does_not_own_the_room(desk, operations):
    api = client_for(key=desk.invite("Kit", "keeper")["key"])
    found = statuses(api, operations, f"{desk.path}/")
    assert {name for name, status in found.items() if status == 403} == FOR_ACCOUNTS
    outside = [(method, path) for method, path in operations if not path.startswith(f"{desk.path}/")]
    assert {getattr(api, method)(path).status_code for method, path in outside} == {403}


def test_libraries_and_parts_of_rooms_are_private(desk):
    desk.install("// marker")
    desk.add_skill("// marker")
    fact, seat, script = desk.post("facts/", text="marker"), desk.invite("Ada"), desk.get("scripts/")[1]
    other, card_id = Table("", None, make_keeper("noor")), Card.objects.get().pk

    assert other.api.get("/api/cards/").json() == []
    assert [skill["id"] for skill in other.api.get("/api/skills/").json()] == ["omens"]
    refusals = [
        other.api.get(f"/api/cards/{card_id}/"),
        other.api.get("/api/skills/lantern/"),
        other.api.post(f"{other.path}/cards/", {"card": card_id}),
        other.api.post(f"{other.path}/skills/", {"id": "lantern"}),
        other.api.delete(f"{other.path}/facts/{fact['id']}/"),
        other.api.delete(f"{other.path}/seats/{seat['id']}/"),
        other.api.patch(f"{other.path}/scripts/{script['id']}/", {"code": ""}),
    ]
    assert [response.status_code for response in refusals] == [404, 400, 404, 400, 404, 404, 404]
