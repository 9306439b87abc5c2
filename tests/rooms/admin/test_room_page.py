"""Seats, settings, and the page itself."""

import re

from django.utils import translation

from cards.library import bundled_module
from rooms.actions.cards import import_file
from rooms.models import ModelProfile, Room, Seat
from rooms.store.members import seat_with_key
from tests.rooms.admin.conftest import Tab
from tests.support.table import make_keeper


def key_in(tab):
    return re.search(r"#key=([\w-]+)", tab.html)[1]


def test_a_room_is_made_with_its_pace(admin):
    tab = admin.open("/admin/rooms/room/add/")
    assert "waits until everyone has acted" in tab.words()
    tab.press("Create the room", name="Cove", pace="round")
    assert "sent twice" in tab.press("Create the room", name="Cove", pace="round").told
    assert Room.objects.get(name="Cove").pace == "round"


def test_an_invite_link_is_shown_once_and_can_be_issued_again(admin):
    lost = key_in(admin.open().press("Invite", name="Ada"))
    assert lost not in admin.read()
    fresh = key_in(admin.open().press("New link"))
    assert (seat_with_key(lost), seat_with_key(fresh).name) == (None, "Ada")
    admin.open().press("Remove", "#players")
    assert not Seat.objects.exists()


def test_an_invite_from_two_tabs_makes_one_seat(admin):
    first, second = admin.open(), admin.open()
    first.press("Invite", name="Ada")
    assert "sent twice" in first.press("Invite", name="Ada").told
    assert "has a seat already" in second.press("Invite", name="Ada").told
    assert Seat.objects.count() == 1


def test_a_stale_tab_does_not_replace_the_rooms_link(admin):
    stale = admin.open()
    assert "#room=" in admin.open().press("Make a room link").html
    link = Room.objects.get().link_hash
    assert "has changed since" in stale.press("Make a room link").told
    assert Room.objects.get().link_hash == link
    admin.open().press("Revoke it")
    assert Room.objects.get().link_hash == ""


def test_a_stale_tab_does_not_revoke_a_newer_link(admin):
    stale = admin.open().press("Make a room link")
    admin.open().press("Replace it")
    assert "has changed since" in stale.press("Revoke it").told
    assert Room.objects.get().link_hash


def test_a_stale_tab_does_not_replace_a_seats_newer_link(admin):
    stale = admin.open().press("Invite", name="Ada")
    admin.open().press("New link")
    key_hash = Seat.objects.get().key_hash
    assert "has changed since" in stale.press("New link").told
    assert Seat.objects.get().key_hash == key_hash


def test_the_table_opens_in_one_keeper_seat_on_every_device(desk, login):
    first, second = (admin.post(admin.room_page, {"do": "open_table"}).url for admin in (login(desk), login(desk)))
    assert first == second
    assert seat_with_key(first.partition("#key=")[2]) == Seat.objects.get(role="keeper")


def test_a_removed_own_seat_does_not_come_back_with_its_key(admin):
    first = admin.post(admin.room_page, {"do": "open_table"}).url
    admin.open().press("Remove", "#players")
    assert admin.post(admin.room_page, {"do": "open_table"}).url != first


def test_a_message_keeps_the_letter_case_of_a_name(admin):
    assert admin.open().press("Invite", name="bob").told == "bob has a seat."


def test_a_stale_tab_saves_only_the_settings_that_were_edited(admin):
    small, large = (ModelProfile.objects.create(name=name, chat_model=name) for name in ("small", "large"))
    stale = admin.open()
    admin.open().press("Save", "#settings", model_profile=large.pk)

    stale.press("Save", "#settings", name="Cove", pace="round")
    assert Room.objects.values_list("name", "pace", "model_profile").get() == ("Cove", "round", large.pk)

    refused = stale.press("Save", "#settings", model_profile=small.pk)
    assert "It is now “large”" in refused.told
    assert Room.objects.get().model_profile == large
    refused.press("Save", "#settings")
    assert Room.objects.values_list("name", "model_profile").get() == ("Cove", small.pk)


def test_only_a_superuser_caps_tokens_and_the_keeper_sees_the_cap(desk, login):
    login(desk).open().press("Save", "#settings", daily_tokens=5)
    assert Room.objects.get().daily_tokens is None
    tab = login(desk, is_superuser=True).open().press("Save", "#settings", daily_tokens=5000)
    assert "Tokens today: 0 of 5,000" in tab.words("#budget")


def test_a_poll_gets_the_page_only_when_something_has_changed(desk, admin):
    def poll():
        return admin.get(admin.room_page, headers={"If-None-Match": f'"{version}"'})

    for change in (lambda: desk.post("writes/", name="bell", value=1), lambda: desk.post("facts/", text="It rains.")):
        version = admin.open().soup.select_one("#live")["data-version"]
        assert poll().status_code == 304
        change()
        assert poll().status_code == 200


def test_a_keeper_who_hands_a_room_over_leaves_its_page(desk, admin):
    make_keeper("noor")
    desk.add_skill("// mine")
    tab = admin.open().press("Add a keeper", username="noor").press("Remove", f"#keeper-{desk.account.pk}")
    assert "First steps" in tab.words()
    assert "runs a copy of the skill lantern" in tab.told
    assert admin.get(admin.room_page).status_code == 404


def test_a_room_that_has_gone_says_so(desk, admin):
    desk.install("// one")
    admin.open().follow("Delete this room").press("Yes, I’m sure")
    for response in (admin.get(admin.room_page), admin.post(admin.room_page, {"do": "pin_fact", "text": "Hm."})):
        assert response.status_code == 404
        assert "This room has been deleted" in response.text


def test_the_home_page_starts_the_bundled_investigation(admin):
    tab = admin.open("/admin/").follow("Start the investigation").press("Create the room")
    assert tab.soup.select("#messages .warning") == []
    assert "November 1927" in tab.words("#story")
    assert tab.words("#characters").count("free to claim") >= 3
    assert "coc7" in tab.words("#skills")
    assert "Maud Ferris free to claim" in tab.words("#characters")
    assert "Line Nine" in admin.open("/admin/").words("#own-rooms")
    title = tab.soup.select("select[name=title] option")[1]["value"]
    assert "is shown" not in tab.press("Show the handout").told + tab.press("Show the handout", title=title).told
    tab = tab.press("Show the handout", title=title, to="everyone")
    assert f"Handout {title} everyone" in tab.words("#story")
    assert f"Handout {title} everyone" not in tab.press("Take it back").words("#story")


def test_a_keeper_who_reads_chinese_is_offered_a_chinese_room(admin):
    # The request's language would otherwise stay active for later tests.
    with translation.override("en"):
        page = Tab(admin, admin.get("/admin/rooms/room/add/", headers={"Accept-Language": "zh-CN"}))
    assert page.words("[name=locale] [selected]") == "简体中文"


def test_the_story_tells_of_a_claim_in_the_rooms_language_whoever_caused_it(desk, admin):
    admin.open().press("Save", "#settings", locale="zh").press("Make the character", name="Ida")
    assert "现在扮演" in admin.open().press("Invite", name="Ida").words("#story")


def test_a_keeper_corrects_the_journal_and_keeps_inventories_and_deadlines(desk, admin):
    desk.invite("Ada")
    desk.command(".journal add Voss: Rich.")

    tab = admin.open().press("Correct", "#journal", text="Poor.")
    tab = tab.press("Change", "#journal", item="torch", count=3).press("Set", "#journal", at="23:00", note="The pump.")

    assert "torch × 3" in tab.words("#journal")
    assert [desk.get("journal/")[0]["text"], desk.get("alarms/")[0]["due"]] == ["Poor.", "D1 23:00"]
    tab.press("Remove", "#journal").press("Remove", "#journal").press("Save", "#settings", journal_with_cards="on")
    assert (desk.get("journal/"), desk.get("alarms/"), desk.get("")["journal_with_cards"]) == ([], [], True)


def test_every_page_that_a_played_module_links_to_opens(table, rehearsal, login):
    import_file(table.keeper, *bundled_module("en"))
    player = table.join("Ada")
    table.command(f".pc claim {table.room.characters.free().first()}", by=player)
    table.command(".npc add Wolf hp=11")
    player.says("I listen at the door.")
    admin = login(table, is_superuser=True)

    found = ["/admin/"]
    for path in found:
        response = admin.get(path, follow=True)
        assert response.status_code == 200, path
        if response["Content-Type"].startswith("text/html"):
            links = {link["href"].partition("#")[0] for link in Tab(admin, response).soup.select('a[href^="/admin/"]')}
            found += sorted(links - set(found))

    assert any("character" in path for path in found)
