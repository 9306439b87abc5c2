"""Playing by post, absence, a split party, and a keeper's pictures."""

import time
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse

from hooks.base.storage import sweep_files
from rooms.actions import rounds
from rooms.game.audience import Addressee
from rooms.game.lines import spoken
from rooms.models import Turn
from tests.rooms.api.calls import send
from tests.support.cards import picture
from tests.support.model_server import call
from tests.support.table import upload, wait_until

AWAY = "background and out of harm\n"


def settle(table):
    wait_until(lambda: not table.room.turns.filter(status__in=Turn.OPEN).exists())


def post(table, who, text="I wait."):
    send(table, "post", "messages/", {"text": text}, 204, by=who.api)
    settle(table)


@pytest.fixture
def by_post(table, monkeypatch):
    """Nobody is online. `hours_on` moves the clock that deadlines are read by."""

    def hours_on(hours):
        monkeypatch.setattr(rounds, "time", SimpleNamespace(time=lambda: time.time() + hours * 3600))
        rounds.end_overdue_waits()
        monkeypatch.setattr(rounds, "time", time)
        settle(table)

    table.command(".pace post")
    table.ada, table.bo = (table.seated(table.invite(name)) for name in ("Ada", "Bo"))
    table.hours_on = hours_on
    return table


def test_a_round_by_post_waits_for_everyone_from_its_first_action(by_post):
    table = by_post
    table.command(".pass", by=table.bo)
    assert "due" not in table.get("round/")
    table.invite("Cy")
    post(table, table.ada)
    due = table.get("round/")["due"]
    post(table, table.ada, "And I listen.")

    assert table.get("round/") == {
        "pace": "post",
        "hours": 24,
        "due": due,
        "declared": ["Bo", "Ada"],
        "waiting": ["Cy"],
    }
    assert datetime.fromisoformat(due).timestamp() == pytest.approx(time.time() + 24 * 3600, abs=60)
    table.hours_on(23.9)
    assert not table.model.requests
    table.hours_on(24.1)
    assert f"{AWAY}- Bo\n- Cy" in table.prompt
    assert "due" not in table.get("round/")


def test_the_wait_outlasts_a_restart_and_ends_by_itself(by_post, app):
    post(by_post, by_post.ada)
    app.stop()
    app.start()
    assert "Hours to wait: 0.0001." in by_post.command(".pace post 0.0001")["message"]
    wait_until(lambda: by_post.model.requests)


def test_the_last_post_plays_the_round_at_once(by_post):
    post(by_post, by_post.ada)
    post(by_post, by_post.bo)
    assert AWAY not in by_post.prompt


@pytest.mark.parametrize("text", ["post 0", "post 721", "post soon", "post -1", "round 3", "3"])
def test_bad_hours_are_refused(desk, text):
    desk.refusal(f".pace {text}")
    assert desk.get("round/")["pace"] == "each"


def test_an_ask_by_post_waits_for_an_offline_player_until_its_time_is_up(by_post):
    table = by_post
    table.commands(".dice players", ".referee off")
    table.model.replies(call("roll_dice", actor="Bo", expression="1d7"), "Roll.", "It lands.")
    post(table, table.ada)
    post(table, table.bo)

    assert "waiting for Bo" in table.refusal(".go", by=table.ada)
    table.hours_on(23)
    assert len(table.state(table.bo)["asks"]) == 1
    table.hours_on(25)
    assert table.state(table.bo)["asks"] == []
    assert table.story()[-1] == "It lands."
    assert AWAY not in table.prompt


def test_a_keeper_shows_a_picture_and_keeps_the_limits_in_the_admin(desk, client):
    bo = desk.seated(desk.invite("Bo"))
    client.force_login(desk.account)
    page = reverse("admin:rooms_room_change", args=[desk.room.pk])
    client.post(page, {"do": "show_picture", "file": upload("a.png", picture()), "to": bo.seat["id"]})
    client.post(page, {"do": "add_limit", "topic": "rats"})
    desk.command(".x SPIDERS", by=bo)
    assert "SPIDERS</span>" in client.get(page).text
    client.post(page, {"do": "remove_limit", "topic": "SPIDERS"})

    assert desk.get("limits/") == {"limits": ["rats"], "avoided": []}
    assert [one["title"] for one in desk.state(bo)["handouts"]] == ["Picture 1"]


def test_the_prompt_says_who_is_away_until_they_return(table):
    bo = table.invite("Bo")
    table.invite("Kit", "keeper")
    table.play()
    assert f"{AWAY}- Bo\n\n" in table.prompt
    table.rejoin(bo)
    table.play()
    assert AWAY not in table.prompt


def test_a_scene_for_several_is_theirs(table):
    bo, cy, di = table.join("Bo Lind"), table.join("Cy"), table.join("Di")
    moves = call("roll_dice", expression="1d7"), call("journal", kind="place", title="VAULT", text="Cold.")
    table.play(*moves, "REPLY", words='.secret @Bo Lind, ＠"Cy" INPUT')

    seen = [{word in table.all_for(who) for word in ("INPUT", "1d7", "REPLY", "VAULT")} for who in (bo, cy, di)]
    assert seen == [{True}, {True}, {False}]
    assert "Only Ada, Bo Lind, Cy will see it" in table.prompt
    assert "Nobody" in table.refusal(".secret @Bob I hide.", by=di)
    assert "Write it like this" in table.refusal(".secret @Cy", by=di)


def test_rest_takes_companions_only_for_a_secret_action(table):
    bo, cy = table.join("Bo"), table.join("Cy")
    body = {"text": "INPUT", "companions": [bo.seat["id"]]}
    send(table, "post", "messages/", body, 400, by=table.player.api)
    send(table, "post", "messages/", body | {"mode": "secret", "companions": [999]}, 400, by=table.player.api)
    send(table, "post", "messages/", body | {"mode": "secret"}, 204, by=table.player.api)
    assert ["INPUT" in table.all_for(who) for who in (bo, cy)] == [True, False]


def test_a_keepers_picture_reaches_its_audience_without_its_files_name(desk, monkeypatch):
    ada, bo = (desk.seated(desk.invite(name)) for name in ("Ada", "Bo"))
    desk.command(".show @Bo", upload("the-killer.jpg", picture("JPEG")))
    desk.command(".show The map", upload("map.png", picture(size=(9, 9))))
    desk.api.post(f"{desk.path}/handouts/", {"file": upload("a.gif", picture("GIF")), "to": [bo.seat["id"]]})
    monkeypatch.setattr("hooks.base.storage.GRACE", timedelta())
    sweep_files()

    assert [one["title"] for one in desk.state(ada)["handouts"]] == ["The map"]
    assert [one["title"] for one in desk.state(bo)["handouts"]] == ["Picture 1", "The map", "Picture 2"]
    url = desk.state(bo)["handouts"][0]["pictures"][0]["url"]
    assert [who.api.get(url).status_code for who in (ada, bo)] == [403, 200]
    assert "killer" not in desk.all_for(bo)
    assert "cannot be read" in desk.refusal(".show", upload("notes.png", b"Words."))
    assert desk.try_command(".show", upload("a.png", picture()), by=ada).status_code == 403


def test_no_name_passes_for_a_colon_or_for_the_keepers_private_line(desk):
    assert desk.api.post(f"{desk.path}/seats/", {"name": "Bo\ua789 I yield. Cy"}).status_code == 400
    assert desk.state(desk.seated(desk.invite("守秘人。")))["you"]["speaker"] == "守秘人。 (2)"
    assert spoken("Keeper (known only to Bo)", "Run.") != spoken("", "Run.", [Addressee(1, "Bo")])
