"""What hooks do to a whole turn. tests/hooks covers the sandbox itself."""

import json
import logging

from tests.support.model_server import Fail, call

ROLL = call("roll_dice", expression="1d1")
SPIN = 'on("turn_start", () => { for (;;); })'


def test_events_fire_in_the_contracts_order(table):
    table.install("""
        const seen = [];
        for (const name of ["turn_start", "tool_use", "dice_rolled", "clock_advanced", "reply_ready"])
          on(name, () => { seen.push(name) });
        on("variables_changed", e => narrate(JSON.stringify([seen, e.writes])));""")
    hour = call("game_clock", action="advance", value="1h")

    turn = table.play([hour, ROLL, hour], "Fog.<UpdateVariable>_.set('lamp', 1)</UpdateVariable>")

    events = ["turn_start", *["tool_use"] * 3, "dice_rolled", *["clock_advanced"] * 2, "reply_ready"]
    assert json.loads(turn.reply.removeprefix("Fog.")) == [events, [{"path": "lamp", "op": "set"}]]


def test_a_denied_tool_neither_runs_nor_counts(table):
    table.install('on("tool_use", () => denyTool("Not here.")); on("dice_rolled", () => narrate("rolled"))')

    turn = table.play(ROLL, "Fog.")

    assert (turn.reply, turn.of_type("dice")) == ("Fog.", [])
    assert "Not here." in table.model.requests[-1].results[0]


def test_an_increment_adds_to_the_keepers_write(table):
    table.define("fear", default=2)
    table.install('on("reply_ready", () => { incvar("fear"); narrate(getvar("fear")) })')

    turn = table.play(call("adjust_variable", var_id="fear", delta=5), "Fog.")

    assert (turn.reply, table.values) == ("Fog.\n\n3", {"fear": 8})


def test_a_reply_that_may_be_rewritten_is_not_streamed(table):
    table.install('on("reply_ready", e => { narrate("After."); rewriteReply(e.reply.replace("Dagon", "It")) })')

    turn = table.play("Dagon comes.")

    assert (turn.reply, turn.draft) == ("It comes.\n\nAfter.", "")


def test_a_write_of_the_wrong_kind_is_skipped_with_a_warning(table, caplog):
    table.define("mood", "enum", options=["calm", "wild"])
    table.install('on("turn_start", () => { setvar("mood", "purple"); setvar("kept", 1) })')

    with caplog.at_level(logging.WARNING):
        table.play()

    [warning] = table.last_turn["warnings"]
    assert (warning["script"], warning["event"]) == ("Gullhaven#1", "turn_start")
    assert "purple" in warning["message"]
    assert "purple" in caplog.text
    assert (table.values, table.tree) == ({"mood": "calm"}, {"kept": 1})


def test_skills_run_before_cards_and_a_card_keeps_its_place(table):
    def script(word):
        return f'on("reply_ready", () => narrate("{word}"))'

    table.install(script("old"), name="First")
    table.install(script("second"), name="Second")
    table.add_skill(script("skill"))
    table.install(script("first"), name="First")

    assert table.play("Fog.").reply == "Fog.\n\nskill\nfirst\nsecond"


def test_a_keepers_seat_is_shown_the_turns_warnings(table):
    table.install('on("turn_start", () => { throw Error("boom") })')

    last_turn = table.join("Kim", "keeper").says().state["last_turn"]

    assert "boom" in last_turn["warnings"][0]["message"]


def test_a_repeat_offender_is_suspended_until_it_is_enabled_again(table):
    table.add_skill(SPIN)
    keeper = table.join("Kim", "keeper")
    # A failed turn counts as much as any.
    for move in ("One.", Fail(), "Three."):
        table.play(move)

    assert "suspended" in keeper.read_until(type="system", level="warn", turn=None)[-1]["text"]
    assert "suspended" in table.command(".hooks")["message"]
    table.play()
    assert "suspended" in table.warnings
    table.command(".skill enable lantern")
    assert "running" in table.command(".hooks")["message"]


def test_a_good_turn_clears_a_scripts_strikes(table):
    table.install(
        'on("turn_start", e => { for (const a = []; e.user_message === "hog"; ) a.push(Array(1e5).fill(0)) })'
    )

    for words in ("hog", "hog", "calm", "hog"):
        table.play(words=words)

    assert table.room.scripts.get().strikes == 1


def test_an_edit_to_a_skills_folder_applies_from_the_next_turn(table, settings, tmp_path):
    settings.SKILL_DIRS = [tmp_path]
    (folder := tmp_path / "echo").mkdir()
    (folder / "SKILL.md").write_text("---\nname: echo\ndescription: Echoes.\n---\nAdvice.")
    table.command(".skill enable echo")

    (folder / "hooks.js").write_text('on("reply_ready", () => narrate("Echo."))')
    assert table.play("Fog.").reply == "Fog.\n\nEcho."

    (folder / "SKILL.md").write_text("half saved")
    assert table.play("Fog.").reply == "Fog.\n\nEcho."
    assert "last readable version" in table.warnings


def test_play_goes_on_with_javascript_switched_off(table, settings):
    settings.ENABLE_JAVASCRIPT = False

    report = table.install('on("reply_ready", () => narrate("ran"))')

    assert table.play("Fog.").reply == "Fog."
    assert "switched off" in report["warnings"][0]
