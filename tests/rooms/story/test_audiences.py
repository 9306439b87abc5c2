"""Private lines. test_random_play.py looks for leaks; these say what each one does."""

import pytest

from tests.support.cards import as_json, card
from tests.support.model_server import Hold, call
from tests.support.table import upload


def test_talk_starts_no_turn_and_no_model_reads_it(table):
    bo = table.join("Bo")

    table.player.types(".ooc PIZZA")
    table.player.types(".w Bo PSST")
    table.play(call("search_story", query="PIZZA PSST"), "Fog.")
    table.command(".recap")

    talk = [frame for frame in bo.read_turn() if frame.get("talk")]
    assert [(frame["text"], frame.get("to")) for frame in talk] == [("PIZZA", None), ("PSST", ["Bo", "Ada"])]
    assert table.model.requests[-1].results == ["No earlier turn has those words."]
    assert not {"PIZZA", "PSST"} & set((table.prompt + table.model.housekeeping[0].text).split())


@pytest.mark.parametrize("typed", [".w Mary Ann come here", ".w Mary Ann: come here"])
def test_a_whisper_finds_a_name_that_has_spaces(table, typed):
    table.invite("Mary Ann")
    table.invite("Mary")

    frame = table.player.types(typed).of_type("narrative")[0]

    assert (frame["to"][0], frame["text"]) == ("Mary Ann", "come here")


def test_others_see_only_busy_and_idle_of_a_secret_turn(table):
    table.install('on("reply_ready", e => emitUI({kind: "text", text: e.reply}, {panel: "sidebar", id: "last"}))')
    table.play("Fog.")
    bo = table.join("Bo")
    table.model.replies(call("roll_dice", expression="1d6"), "A key.")

    own = table.player.says(".secret I pick his pocket.")
    others = bo.read_turn()

    assert (own.reply, {tuple(frame["to"]) for frame in own if frame["type"] in ("dice", "ui")}) == (
        "A key.",
        {("Ada",)},
    )
    assert set(others.types) == {"turn_status", "state"}
    assert others.of_type("turn_status")[0]["actor"] == ""
    assert [region["blocks"][0]["text"] for region in (*own.state["sidebar"], *others.state["sidebar"])] == [
        "A key.",
        "Fog.",
    ]


def test_the_keeper_remembers_who_knows_a_private_line(table):
    table.invite("Bo")
    table.player.types(".rh 1d1 nerve")
    table.model.replies("A key.")
    table.player.says(".secret I pick his pocket.")
    assert "This action is secret" in table.prompt
    table.play(call("whisper", to="bo", text="You know him."), call("roll_dice", expression="2d1", hidden=True), "Fog.")

    table.play()

    assert "Ada (known only to Ada): I pick his pocket." in table.prompt
    assert "nerve" in next(line for line in table.prompt.splitlines() if line.endswith("(known only to Ada)"))
    assert "Told (known only to Bo): You know him." in table.prompt
    assert "2d1 = 2. (hidden from all players)" in table.prompt


def test_a_whisper_comes_at_the_commit_before_the_reply(table):
    table.model.replies(call("whisper", to="Ada", text="You know him."), hold := Hold())
    table.player.send(type="input", text="I look.")
    assert table.player.read_until(type="narrative_delta").lines == ["I look."]

    hold.release()

    assert table.player.read_turn().lines == ["You know him.", "The door creaks open."]


def test_a_hidden_roll_reaches_keepers_and_only_the_handlers_that_ask(table):
    table.install(
        'on("dice_rolled", e => setvar("open", e.rolls.length));'
        'on("dice_rolled", e => setvar("all", e.rolls.length), {hidden: true});'
    )
    kim = table.join("Kim", "keeper")

    turn = table.play(
        [call("skill_check", skill_name="Psychology", target=50, hidden=True), call("roll_dice", expression="1d6")],
        "Fog.",
    )

    assert [frame["expr"] for frame in turn.of_type("dice")] == ["1d6"]
    assert [frame.get("to") for frame in kim.read_turn().of_type("dice")] == [[], None]
    assert table.tree == {"open": 1, "all": 2}


def test_retrying_and_editing_keep_the_audience(table):
    table.player.says(".secret I hide.")

    table.command(".retry")
    again = table.player.read_turn()
    table.command(".edit Nobody finds you.")

    assert [frame["to"] for frame in again.of_type("narrative")] == [["Ada"], ["Ada"]]
    assert table.player.read_until(text="Nobody finds you.")[-1]["to"] == ["Ada"]
    assert table.join("Bo").on_join.lines == []


def test_a_newcomer_under_an_old_name_does_not_inherit_its_secrets(table):
    table.player.says(".secret I hide.")
    table.api.delete(f"{table.path}/seats/{table.player.seat['id']}/")

    assert table.join("Ada").on_join.lines == []


def test_a_whisper_never_goes_to_a_name_that_only_holds_the_one_typed(table):
    table.invite("Bob Marsh")

    assert "Nobody at this table is called “Bo”" in table.refusal(".w Bo Bob is lying.", by=table.player)
    assert table.player.types(".w Bob mind the gap").of_type("narrative")[0]["text"] == "mind the gap"
    assert table.player.types(".w marsh hello").of_type("narrative")[0]["to"][0] == "Bob Marsh"


def test_the_keeper_is_told_that_a_secret_turns_reply_was_private_too(table):
    table.player.says(".secret I hide.")

    table.play()

    assert "Only Ada saw the action that follows, and your reply to it." in table.prompt


def test_the_keeper_can_tell_who_knew_a_secret_under_an_earlier_name(table):
    table.play(call("whisper", to="Ada", text="You know him."), "Fog.")
    table.command(".import mira.json", upload("mira.json", as_json(card(name="Mira"))), table.player)

    table.play()

    assert "- Mira (earlier in the story: Ada)" in table.prompt


def test_a_whisper_goes_to_whom_it_names_or_to_nobody(desk):
    ada, _bo, lind = (desk.seated(desk.invite(name)) for name in ("Ada", "Bo", "Bo Lind"))
    for typed in ("Bo Lind hello", "lind hello", "Bo hello", '"Bo" look', "bo, Lind is lying"):
        desk.command(f".w {typed}", by=ada)
    assert [frame["to"][0] for frame in desk.frames()] == ["Bo Lind", "Bo Lind", "Bo", "Bo", "Bo"]
    assert "could mean" in desk.refusal(".w Bo Lnd hello", by=ada)

    desk.api.delete(f"{desk.path}/seats/{lind.seat['id']}/")

    assert "Nobody at this table is called “Bo Lind”" in desk.refusal(".w Bo Lind hello", by=ada)
    assert "Nobody at this table is called “Bo Smith”" in desk.refusal('.w "Bo Smith" hello', by=ada)


def test_the_models_whisper_follows_a_player_to_their_character_and_reaches_no_near_namesake(table):
    table.post("characters/", name="Ines")
    ann, _joanna, bo, _lind = (table.join(name) for name in ("Ann", "Joanna", "Bo", "Bo Lind"))
    table.command(".pc claim Ines", by=ann)
    table.api.delete(f"{table.path}/seats/{bo.seat['id']}/")

    table.play([call("whisper", to=name, text="PSST") for name in ("Ann", "Bo", "anna")], "Fog.")

    assert [frame["to"] for frame in table.frames() if frame.get("text") == "PSST"] == [["Ines"]]
