import json
import re

import pytest

from rooms.sockets import consumer
from tests.support.cards import as_json, card, entry
from tests.support.model_server import Fail, Hold
from tests.support.table import upload


@pytest.fixture
def party(table):
    table.command(".pace round")
    return [table.player, table.join("Bo")]


def test_a_round_of_four_costs_one_model_call(table, party):
    table.install('on("turn_start", e => setvar("heard", JSON.stringify([e.actor, e.inputs.map(i => i.actor)])))')
    party += [table.join("Cy"), table.join("Di")]
    table.join("Kim", "keeper")

    states = [player.types(f"Act {number}.") for number, player in enumerate(party[:3])]
    assert states[-1].state["round"] == {"declared": ["Ada", "Bo", "Cy"], "waiting": ["Di"]}
    party[3].says("Act 3.")

    assert len(table.model.requests) == 1
    assert table.prompt.endswith("Ada: Act 0.\nBo: Act 1.\nCy: Act 2.\nDi: Act 3.")
    assert json.loads(table.tree["heard"]) == ["Ada", ["Ada", "Bo", "Cy", "Di"]]


@pytest.mark.parametrize("command", [".pass", ".go"])
def test_pass_or_go_starts_the_round(table, party, command):
    ada, bo = party
    ada.types("I knock.")

    assert bo.says(command).lines == ["I knock.", "Nothing stirs."]


def test_a_round_in_which_all_pass_calls_no_model(table, party):
    frames = [player.types(".pass") for player in party]

    assert frames[-1].state["round"] == {"declared": [], "waiting": ["Ada", "Bo"]}
    assert not table.room.turns.exists()


def test_a_player_who_goes_offline_holds_nobody_up(table, party, monkeypatch):
    monkeypatch.setattr(consumer, "RELOAD_SECONDS", 0)
    ada, bo = party
    ada.types("I knock.")

    bo.close()

    assert ada.read_turn().reply == "Nothing stirs."


def test_inputs_sent_during_a_turn_join_the_next_round(table, party):
    ada, bo = party
    table.model.replies(hold := Hold())
    for number, player in enumerate([ada, bo, bo, ada, bo]):
        player.types(f"Act {number}.")

    hold.release()
    ada.read_until(id="turn-2", type="narrative")

    assert table.prompt.endswith("\nBo: Act 2.\nAda: Act 3.\nBo: Act 4.")


def test_a_secret_action_plays_by_itself(table, party):
    ada, bo = party
    ada.types("I knock.")

    assert bo.says(".secret I hide.").state["round"] == {"declared": ["Ada"], "waiting": ["Bo"]}
    assert "I knock." not in table.prompt


def test_gathered_inputs_survive_a_restart(table, party, app):
    party[0].types("I knock.")
    app.stop()
    app.start()

    assert table.rejoin(party[1].seat).says("I listen.").reply == "Nothing stirs."
    assert table.prompt.endswith("Ada: I knock.\nBo: I listen.")


def test_retry_and_undo_take_the_whole_round(table, party):
    ada, bo = party
    table.model.replies(Fail())
    ada.types("I knock.")
    assert "Ada, Bo" in bo.says("I listen.").of_type("system")[0]["text"]

    table.command(".retry")
    assert bo.read_turn().lines == ["I knock.", "I listen.", "Nothing stirs."]
    table.command(".undo")

    assert table.get("transcript/?ui=true")["results"] == []


def test_leaving_rounds_answers_what_was_gathered(table, party):
    party[0].types("I knock.")

    table.command(".pace each")

    assert party[0].read_turn().reply == "Nothing stirs."


def test_a_round_that_waited_in_an_empty_room_starts_when_its_player_comes_back(table, party, app, monkeypatch):
    monkeypatch.setattr(consumer, "RETURN_SECONDS", 0)
    party[0].types("I knock.")
    app.stop()
    app.start()

    assert table.rejoin(party[0].seat).read_turn().reply == "Nothing stirs."


def test_retry_takes_a_failed_round_and_leaves_the_one_that_was_ready_behind_it(table, party):
    ada, bo = party
    table.model.replies(hold := Hold(end="error"), "For the second.", "For the first.")
    for number, player in enumerate([ada, bo, ada, bo]):
        player.types(f"Act {number}.")
    hold.release()
    ada.read_until(text="For the second.", type="narrative")

    table.command(".retry")
    ada.read_until(text="For the first.", type="narrative")

    assert table.prompt.endswith("Ada: Act 0.\nBo: Act 1.")


def test_every_input_of_a_round_and_the_reply_before_it_can_call_up_lore(table, party):
    entries = [entry(word, f"LORE-{word}", [word]) for word in ("tide", "bell", "well", "crypt")]
    table.install(entries=entries, first_mes="The tide turns.")
    party.append(table.join("Cy"))

    party[0].types("I ring the bell.")
    party[1].types("I look down the well.")
    party[2].says("I wait.")

    assert sorted(re.findall(r"LORE-(\w+)", table.prompt)) == ["bell", "tide", "well"]


@pytest.mark.parametrize(("leaver", "played"), [(0, "Bo: Act 1."), (1, "Ada: Act 0.")])
def test_a_removed_seats_input_leaves_a_round_that_is_queued(table, party, leaver, played):
    stayer = party[1 - leaver]
    table.model.replies(hold := Hold())
    stayer.types(".secret I hide.")
    for number, player in enumerate(party):
        player.types(f"Act {number}.")

    table.api.delete(f"{table.path}/seats/{party[leaver].seat['id']}/")
    hold.release()

    frames = stayer.read_until(id="turn-2", type="narrative")
    assert re.findall(r"\w+: Act \d\.", table.prompt) == [played]
    assert frames.of_type("turn_status")[-1]["actor"] == stayer.seat["name"]
    assert [frame["turns"] for frame in frames.of_type("retract")] == [[]]


def test_a_player_who_is_renamed_while_the_round_gathers_is_played_under_the_new_name(table, party):
    table.install('on("turn_start", e => setvar("steps", 1, {of: e.actor}))')
    ada, bo = party
    ada.types("I knock.")
    table.command(".import mira.json", upload("mira.json", as_json(card(name="Mira"))), ada)

    bo.says("I listen.")

    assert table.prompt.endswith("Mira: I knock.\nBo: I listen.")
    assert table.warnings == ""


def test_a_long_input_does_not_push_the_others_out_of_a_small_prompt(table, party, settings):
    settings.LLM.context_tokens = 4_000
    ada, bo = party
    ada.types("I ramble. " * 790)

    bo.says("I listen.")

    assert "Ada: I ramble." in table.prompt
    assert table.prompt.endswith("\nBo: I listen.")
    assert "input was cut" in table.warnings


def test_a_pass_is_for_the_round_that_was_on_screen_and_a_round_of_passes_says_so(table):
    table.command(".pace round")
    number = table.state()["round_number"]

    table.command(f".pass {number}", by=table.player)

    assert table.story(table.player) == ["Everyone has passed, so a new round begins."]
    assert [table.try_command(f".{word} {number}", by=table.player).status_code for word in ("pass", "go")] == [
        409,
        409,
    ]


def test_a_retried_round_stays_above_the_actions_for_the_next(table):
    ada, _bo = table.player, table.join("Bo")
    table.command(".pace round")
    table.model.replies("Fog.", "Rain.")
    ada.types("First.")
    table.command(".go")
    ada.read_turn()
    ada.types("Second.")

    table.command(".retry")
    ada.read_turn()

    assert table.story() == ["First.", "Second.", "Rain."]
    assert "Second." not in table.prompt
    table.command(".go")
    ada.read_turn()
    assert table.prompt.count("Second.") == 1


def test_a_room_can_be_deleted_while_it_waits_by_post(table, party):
    table.command(".pace post")
    table.player.types("I wait.")
    assert table.api.delete(f"{table.path}/").status_code == 204
