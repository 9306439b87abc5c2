"""The human keeper's voice, and the notices of turns that did not end well."""

from django.utils import translation
from django.utils.translation import gettext

from rooms.turn.traces import read_record
from tests.support.model_server import Fail, Hold, call
from tests.support.table import upload


def test_narration_is_a_turn_without_a_model(table):
    table.install('on("reply_ready", e => setvar("heard", e.reply))', tree={"hp": 5})
    ada = table.player

    table.command(".narrate Rain. <UpdateVariable>_.add('hp', -2);</UpdateVariable>")

    assert (ada.read_turn().lines, table.tree, table.model.requests) == (["Rain."], {"hp": 3, "heard": "Rain."}, [])
    table.command(".undo")
    assert table.tree == {"hp": 5}


def test_a_note_waits_for_a_turn_that_has_a_model_and_is_told_again_in_a_retry(table):
    ada = table.player
    table.command(".note THE-NOTE")
    table.command(".narrate Rain.")
    ada.read_turn()

    table.play()
    table.command(".retry")
    ada.read_turn()
    table.play()

    assert ["THE-NOTE" in request.text for request in table.model.requests] == [True, True, False]
    assert "THE-NOTE" not in str(ada.seen)


def test_a_note_that_follows_an_undo_outranks_the_one_that_came_back(table):
    table.command(".note The verger dies.")
    table.play()
    table.command(".undo")
    table.command(".note The verger lives.")

    table.play()

    assert "a later note outranks an earlier one\nThe verger dies.\n\nThe verger lives." in table.prompt


def test_a_hand_roll_that_an_undone_turn_had_consumed_is_told_again(table):
    table.player.types(".r 7d1 luck")
    table.play()
    table.command(".undo")

    table.play()

    assert "7d1" in table.model.requests[-1].messages[-1].text


def test_an_edit_changes_later_prompts_and_neither_dice_nor_earlier_traces(table):
    before = table.play(call("roll_dice", expression="1d6"), "He is dead.")
    table.play()

    table.api.patch(f"{table.path}/messages/turn-1/", {"text": "He sleeps."}, format="json")

    edited = table.player.read_until(text="He sleeps.")[-1]
    assert edited["id"] == before.of_type("narrative")[-1]["id"]
    table.play()
    assert ("He sleeps." in table.prompt, "He is dead." in table.prompt) == (True, False)
    assert "He is dead." in str(read_record(table.room.turns.get(number=2))["prompt"])
    assert len(table.join("Bo").on_join.of_type("dice")) == 1


def test_a_failure_is_told_to_those_who_come_later_until_it_is_undone(table):
    table.play(Fail())

    notice = table.join("Bo").on_join.of_type("system")[0]
    table.command(".undo")

    assert ("Ada" in notice["text"], notice["under"]) == (True, "input-1")
    assert table.join("Cy").on_join.of_type("system") == []


def test_retry_plays_the_failed_turn_and_leaves_the_one_that_was_queued_behind_it(table):
    ada, bo = table.player, table.join("Bo")
    table.model.replies(hold := Hold(end="error"), "For Bo.", "For Ada.")
    ada.types("Ada acts.")
    bo.types("Bo acts.")
    hold.release()
    bo.read_until(text="For Bo.", type="narrative")

    table.command(".retry")
    bo.read_until(text="For Ada.", type="narrative")

    assert table.join("Cy").on_join.lines == ["Bo acts.", "For Bo.", "Ada acts.", "For Ada."]


def test_an_unpinned_fact_comes_back_with_an_undo(table):
    table.play(call("pin_fact", fact="The verger limps."), "Fog.")
    table.play(call("unpin_fact", text="verger"), "Fog.")
    assert not table.get("facts/")

    table.command(".undo")

    assert table.get("facts/")[0]["text"] == "The verger limps."


def test_a_turn_that_leaves_the_queue_with_its_seat_does_not_end_the_one_that_is_running(table):
    ada, bo = table.player, table.join("Bo")
    table.model.replies(hold := Hold())
    ada.types("Ada acts.")
    bo.types("Bo acts.")

    table.api.delete(f"{table.path}/seats/{bo.seat['id']}/")
    hold.release()

    assert ada.read_until(type="turn_status", status="idle")[-1]["turn"] == 1


def test_a_removed_player_is_still_a_player_when_their_turn_is_played_again(table):
    table.install('on("turn_start", e => setvar("role", e.player.role))')
    table.play(Fail())
    table.api.delete(f"{table.path}/seats/{table.player.seat['id']}/")
    bo = table.join("Bo")

    table.command(".retry")
    bo.read_turn()

    assert table.tree == {"role": "player"}


def test_what_an_account_adds_to_the_story_is_in_the_rooms_language(desk):
    desk.api.patch(f"{desk.path}/", {"locale": "zh"}, format="json")

    desk.api.post(f"{desk.path}/messages/", {"text": "Rain.", "mode": "narrate"})
    desk.api.post(f"{desk.path}/messages/", {"text": "Pizza.", "mode": "talk"})
    desk.api.post(f"{desk.path}/cancel/")

    talk, notice = desk.get("transcript/?ui=true")["results"]
    with translation.override("zh-hans"):
        cancelled = gettext("A keeper cancelled the turn of %(names)s, and nothing has changed.")
    assert (talk["name"], notice["text"]) == ("守秘人", cancelled % {"names": "守秘人"})


def test_a_secret_action_leaves_the_tables_note_and_rolls_for_the_table(table):
    table.command(".note LIGHTS")
    table.command(".r 1d6 BOS", by=table.join("Bo"))
    table.command(".rh 1d6 ADAS", by=table.player)

    table.play(words=".secret I pocket the key.")
    assert [word in table.prompt for word in ("LIGHTS", "BOS", "ADAS")] == [False, False, True]

    table.play()
    assert all(word in table.model.requests[-1].messages[-1].text for word in ("LIGHTS", "BOS"))


def test_retry_keeps_the_edit_of_a_narration_and_its_updates(table):
    table.define("oil", default=5)
    table.command(
        ".narrate Teh lamp dims.<UpdateVariable>_.add('oil', -1)</UpdateVariable>",
        by=(kim := table.join("Kim", "keeper")),
    )
    kim.read_turn()

    table.commands(".edit The lamp dims.", ".retry")
    kim.read_turn()

    assert (table.story(), table.values) == (["The lamp dims."], {"oil": 4})


def test_a_handout_is_taken_back_from_the_story_and_the_panel(table):
    table.command(".import notes.md world", upload("notes.md", b"# Salt\n\n## Handout: Map\nMARKER"))
    table.play(call("show_handout", title="Map"), "Fog.")
    route = f"{table.path}/messages/{table.state()['handouts'][0]['id']}/"

    assert [who.api.delete(route).status_code for who in (table.player, table, table)] == [403, 204, 409]

    assert table.player.read_until(type="retract")[-1]["turns"] == []
    assert "MARKER" not in table.all_for(table.player)


def test_a_keepers_seat_that_has_no_socket_gets_its_controls_over_rest(table):
    table.play()

    assert table.state(table.seated(table.invite("Kim", "keeper")))["controls"] == {"undo": 1, "retry": 1}
    assert "controls" not in table.state()
