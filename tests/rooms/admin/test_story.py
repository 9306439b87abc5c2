"""Running the story from the room's page."""

from tests.support.model_server import Fail, Hold, call


def statuses(table):
    return [turn["status"] for turn in reversed(table.get("turns/")["results"])]


def test_undo_takes_back_only_the_turn_that_was_on_screen(table, login):
    admin = login(table)
    table.play("Rain.")
    stale = admin.open()
    table.play("Fog.")
    first, second = admin.open(), admin.open()

    assert "moved on" in stale.press("Undo").told
    first.press("Undo")
    assert "sent twice" in first.press("Undo").told
    assert "moved on" in second.press("Undo").told
    assert statuses(table) == ["done", "undone"]


def test_the_list_of_turns_holds_only_those_of_the_room_that_is_asked_for(table, login):
    table.play("Rain.")
    empty = table.api.post("/api/rooms/", {"name": "Empty"}).json()["id"]
    for room, count in [(table.room.pk, 1), (empty, 0)]:
        assert len(login(table).open(f"/admin/rooms/turn/?room__id__exact={room}").soup.select(".field-said")) == count


def test_a_reply_is_reworded_and_its_wordings_are_stepped_through(table, login):
    admin = login(table)
    table.play("Rain.")
    table.model.replies("Fog.")

    for label, reply in [("Reword", "Fog."), ("‹ Earlier wording", "Rain."), ("Later wording ›", "Fog.")]:
        admin.open().press(label)
        assert table.player.read_turn().reply == reply


def test_cancel_stops_only_the_turn_that_was_on_screen(table, login):
    admin = login(table)
    table.model.replies(Hold("Rain."), Hold("Fog."))
    table.player.types("I wait.")
    table.player.types("I wait on.")
    first, second = admin.open(), admin.open()
    assert "Turn 1 (Ada) is being played. Waiting after it: 1." in first.words("#now")

    first.press("Cancel the running turn")
    assert "moved on" in second.press("Cancel the running turn").told
    assert statuses(table) in (["cancelled", "queued"], ["cancelled", "running"])


def test_an_earlier_failed_turn_is_played_again(table, login):
    table.play(Fail(400, "No."), words="I knock.")
    table.play("Fog.")
    table.model.replies("It opens.")
    tab = login(table).open()
    assert tab.words("#story").count("Play it again") == 1
    tab.press("Play it again")
    assert table.player.read_turn().reply == "It opens."
    assert statuses(table) == ["undone", "done", "done"]


def test_the_keeper_narrates_leaves_a_note_and_edits_an_earlier_reply(table, login):
    admin, player = login(table), table.player
    admin.open().press("Narrate to everyone", text="A bell rings.")
    assert player.read_turn().reply == "A bell rings."
    admin.open().press("Leave a note for the AI Keeper", text="Bring in the ghost.")
    table.play("Rain.")
    assert "Bring in the ghost." in table.prompt
    assert "ghost" not in str(player.seen)

    stale = admin.open()
    admin.open().press("Save", "#story", text="A gong rings.")
    player.read_until(type="narrative", text="A gong rings.")
    refused = stale.press("Save", "#story", text="A horn sounds.")
    assert "A horn sounds. Save It is now “A gong rings.”" in refused.words("#story details[open]")
    assert "A gong rings." in admin.read(f"/admin/rooms/room/{table.room.pk}/transcript.md")


def test_a_whisper_reaches_one_player_and_talk_reaches_all_but_the_model(table, login):
    ada, ben = table.player, table.join("Ben")
    tab = login(table).open().press("Whisper to Ada", text="The cook lies.").press("Talk to the table", text="Pizza!")
    ben.read_until(type="narrative", text="Pizza!")
    table.play("Rain.")

    assert "whisper only Ada The cook lies." in tab.words("#story")
    assert ("cook" in str(ada.seen), "cook" in str(ben.seen)) == (True, False)
    assert ("cook" in table.prompt, "Pizza" in table.prompt) == (False, False)


def test_a_round_is_played_without_the_player_whom_it_waits_for(table, login):
    table.command(".pace round")
    table.join("Ben")
    table.player.types("I knock.")
    table.model.replies("It opens.")
    tab = login(table).open()
    assert "The round is waiting for Ben." in tab.words("#now")
    stale = login(table).open()
    tab.press("Play the round now")
    assert table.player.read_turn().reply == "It opens."

    table.player.types("I wait.")
    assert "That round is over" in stale.press("Play the round now").told


def test_a_keeper_rolls_for_a_player_whose_dice_are_awaited(table, login):
    table.command(".dice players")
    table.play(call("roll_dice", expression="1d20", actor="Ada"), "Roll.")
    stale = login(table).open()
    table.play(call("roll_dice", expression="1d6", actor="Bo"), "Roll.", by=table.join("Bo"))
    assert "moved on" in stale.press("Roll for them").told
    table.command(".undo")
    tab = login(table).open()
    assert tab.words("#now") == "The table is waiting for Ada to roll. Roll for them"
    table.model.replies("It opens.")
    tab.press("Roll for them")
    table.player.read_until(type="narrative", text="It opens.")


def test_a_recap_is_for_the_keeper_or_for_the_table(table, login):
    admin = login(table)
    table.play("Rain.")
    table.model.housekeeper = lambda request: "It **rained**."
    tab = admin.open().press("Recap for me")
    assert (tab.told, tab.words("#own-recap"), tab.words("#own-recap strong")) == ("", "It rained .", "rained")
    assert "rained" not in str(table.get("transcript/"))
    admin.open().press("Recap for the table")
    table.player.read_until(type="narrative", text="It **rained**.")


def test_earlier_lines_are_a_page_away(desk, admin):
    for number in range(31):
        desk.command(f".ooc Line {number}.")
    tab = admin.open()
    assert "Line 0." not in tab.words("#story")
    earlier = tab.soup.select_one("#story-box a")["href"].partition("#")[0]
    assert "Line 0." in admin.open(admin.room_page + earlier).words("#story")


def test_a_fact_is_not_corrected_once_it_has_changed_or_gone(desk, admin):
    stale = admin.open().press("Pin", text="It is dry.")
    admin.open().press("Correct", text="It is wet.")
    assert "has corrected this fact" in stale.press("Correct", text="It is cold.").told
    assert desk.get("facts/")[0]["text"] == "It is wet."
    admin.open().press("Unpin")
    assert "no longer pinned" in stale.press("Correct", text="It is cold.").told
