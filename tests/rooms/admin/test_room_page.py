import re

from rooms.models import Room
from tests.support.cards import as_json, card
from tests.support.table import make_keeper, upload


def test_an_invite_link_is_shown_once_and_can_be_revoked(desk, login):
    admin = login(desk)
    key = re.search(r"#key=([\w-]+)", admin.do("invite", name="Ada", role="player"))[1]
    assert key not in admin.read()
    admin.do("remove_seat", id=desk.get("seats/")[0]["id"])
    assert desk.get("seats/") == []

    assert "#room=" in admin.do("open_link")
    admin.do("revoke_link")
    assert Room.objects.get().link_hash == ""


def test_a_card_is_imported_with_its_report(desk, login):
    admin = login(desk)
    document = card(scripts=["\n(]"], first_mes="Rain.", alternate_greetings=["Fog."])
    assert "Gullhaven#1, line 2" in admin.do("upload_card", file=upload("a.json", as_json(document)))
    admin.do("choose_opening", id=2)
    assert [line["text"] for line in desk.get("transcript/")["results"]] == ["Fog."]

    assert "switched off" in admin.do("switch_script", id=desk.get("scripts/")[0]["id"])
    admin.do("remove_card", name="Gullhaven")
    assert desk.get("cards/") == []
    assert "holds no card" in admin.do("upload_card", file=upload("a.png", b"GIF89a"))


def test_edits_are_validated_and_players_follow_at_once(table, login):
    admin, player = login(table), table.player
    admin.do("declare", id="fear", kind="number", visibility="player", maximum="5")
    admin.do("set_value", name="fear", value="９９")
    refused = admin.do("set_value", name="fear", value="a great deal")
    admin.do("add_value", name="town.bell", value="3")
    admin.do("add_value", name="plot", value="marker")
    admin.do("expose_path", name="town", shown="true")
    admin.do("set_clock", face="D1 09:00")

    assert player.read_until(clock={"time": "D1 09:00"}).values == {"fear": 5, "mvu.town.bell": 3}
    assert "marker" not in str(player.seen)
    assert ">a great deal</textarea>" in refused


def test_the_whole_tree_is_not_saved_over_an_unseen_change(desk, login):
    admin = login(desk)
    seen = re.search(r'name="seen" value="(\w+)"', admin.read())[1]
    desk.post("writes/", name="bell", value=1)

    page = admin.do("replace_tree", tree="lamp: 2", seen=seen)
    assert (desk.tree, "has changed since" in page, "lamp: 2" in page) == ({"bell": 1}, True, True)
    admin.do("replace_tree", tree="lamp: 2", seen=re.search(r'name="seen" value="(\w+)"', page)[1])
    assert desk.tree == {"lamp": 2}


def test_turns_and_facts_are_corrected(table, login):
    admin = login(table)
    table.play("Rain.")
    admin.do("pin_fact", text="It is dry.")
    admin.do("correct_fact", id=table.get("facts/")[0]["id"], text="It is wet.")
    assert "Rain." in admin.read(f"/admin/rooms/room/{table.room.pk}/transcript.md")
    admin.do("undo", count=1)
    assert (table.last_turn["status"], table.get("facts/")[0]["text"]) == ("undone", "It is wet.")


def test_a_keeper_who_hands_a_room_over_leaves_its_page(desk, login):
    admin = login(desk)
    make_keeper("noor")
    admin.do("add_keeper", username="noor")
    assert "First steps" in admin.do("remove_keeper", name="kim")
    assert admin.get(admin.room_page).status_code == 404


def test_a_room_is_deleted_with_its_story(table, login):
    table.install("// one")
    table.play("Rain.")
    login(table).submit(f"/admin/rooms/room/{table.room.pk}/delete/", post="yes")
    assert not Room.objects.exists()
