import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cards.models import Card
from hooks.models import Skill
from rooms.models import Turn
from tests.support.cards import entry
from tests.support.table import Table, make_keeper

LISTS = [f"/admin/{name}/" for name in ("rooms/room", "rooms/turn", "rooms/hookscript", "cards/card", "hooks/skill")]
MARKUP = "<img src=x>"


def pages_of(table):
    room, turn, skill = table.room.pk, table.room.turns.get().pk, Skill.objects.get(owner=table.account).pk
    card = Card.objects.get(owner=table.account).pk
    imported, character = table.room.imported_cards.get().pk, table.room.characters.first().number
    parts = ["tree/", "variable/?id=mood", f"cards/{imported}/", f"characters/{character}/"]
    return [
        *(f"/admin/rooms/room/{room}/{page}" for page in ("change/", "delete/", "history/", "transcript.md", *parts)),
        *(f"/admin/rooms/turn/{turn}/{page}/" for page in ("change", "replay")),
        *(f"/admin/rooms/hookscript/{script.pk}/change/" for script in table.room.scripts.all()),
        *(f"/admin/cards/card/{card}/{page}/" for page in ("change", "delete")),
        *(f"/admin/hooks/skill/{skill}/{page}/" for page in ("change", "delete")),
        f"/admin/hooks/skill/add/?copy={skill}",
    ]


@pytest.fixture
def played(table):
    """A room whose every text is markup."""
    script = f'on("turn_start", () => {{ narrate("{MARKUP}"); log("{MARKUP}"); throw "{MARKUP}" }})'
    table.api.patch(f"{table.path}/", {"name": MARKUP})
    table.install(script, entries=[entry(MARKUP)], name=MARKUP, description=MARKUP, tree={MARKUP: MARKUP})
    table.add_skill(script, body=MARKUP)
    table.define("mood", "enum", options=[MARKUP], label=MARKUP)
    table.post("facts/", text=MARKUP)
    table.invite(MARKUP)
    table.play(MARKUP, words=MARKUP)
    return table


def test_a_keeper_opens_their_own_pages_and_text_stays_text(played, login):
    admin = login(played)
    for path in [*LISTS, *pages_of(played)]:
        assert MARKUP not in admin.read(path), path


def test_another_keeper_sees_and_changes_nothing_of_them(played, neighbour, login):
    admin = login(neighbour)
    for path in pages_of(played):
        for response in (admin.get(path), admin.post(path, {"post": "yes", "do": "undo", "count": 1, "source": ""})):
            assert response.status_code == 404 or response.url == "/admin/", path
    for path in [*LISTS, admin.room_page, f"/admin/rooms/turn/?room__id__exact={played.room.pk}"]:
        assert "src=x" not in admin.read(path), path
        assert "lantern" not in admin.read(path), path
    theirs, own = played.room, admin.room_page.removesuffix("change/")
    for part in (
        f"cards/{theirs.imported_cards.get().pk}/download/",
        f"characters/{theirs.characters.first().number}/",
    ):
        assert admin.get(own + part).status_code == 404
    assert "valid choice" in admin.do("pick_card", card=Card.objects.get().pk)
    assert "valid choice" in admin.do("enable_skill", skill=Skill.objects.get(slug="lantern").pk)
    admin.do("remove_seat", seat_id=played.player.seat["id"])
    admin.do("switch_script", script_id=played.room.scripts.first().pk)
    assert (len(played.get("seats/")), played.get("scripts/")[0]["state"]) == (2, "running")
    assert played.last_turn["status"] == "done"


def test_a_superuser_sees_all(played, neighbour, login):
    User.objects.filter(pk=neighbour.account.pk).update(is_superuser=True)
    admin = login(neighbour)
    assert {admin.get(path).status_code for path in pages_of(played)} == {200}


def test_accounts_tokens_and_models_are_for_superusers(desk, login):
    admin = login(desk)
    for path in ("auth/user", "auth/user/add", "authtoken/tokenproxy", "rooms/modelprofile", "rooms/modelprofile/add"):
        assert admin.get(f"/admin/{path}/").status_code == 403
    assert admin.post(f"/admin/auth/user/{desk.account.pk}/password/").status_code == 403


def test_a_keeper_replaces_their_own_token(desk, login):
    assert "Authorization: Token" in login(desk).submit("/admin/authtoken/tokenproxy/mine/")
    assert desk.api.get("/api/rooms/").status_code == 401


def test_a_bundled_skill_is_read_and_copied_but_not_changed(desk, login):
    admin = login(desk)
    admin.read("/admin/hooks/skill/")
    page = f"/admin/hooks/skill/{Skill.objects.get(slug='omens').pk}"
    assert "dice_rolled" in admin.read(f"{page}/change/")
    assert admin.post(f"{page}/change/", {"description": "Mine."}).status_code == 403
    assert admin.post(f"{page}/delete/", {"post": "yes"}).status_code == 403


@pytest.mark.parametrize("path", LISTS)
def test_a_list_makes_as_many_queries_for_many_rows_as_for_one(desk, login, path):
    User.objects.update(is_superuser=True)
    admin = login(desk)

    def queries_with(table):
        table.install("// one")
        table.add_skill("// two")
        Turn.objects.create(room=table.room, number=1, status="done", actor="Ada")
        admin.read(path)
        with CaptureQueriesContext(connection) as queries:
            admin.read(path)
        return len(queries)

    assert queries_with(desk) == queries_with(Table("", None, make_keeper("noor")))
