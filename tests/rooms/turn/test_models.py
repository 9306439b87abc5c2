"""What a turn learns of its model, and does about it."""

import json

import pytest

from hooks.base.text import estimate_tokens
from rooms.models import ModelProfile, Room
from rooms.models.profile import ReasoningHabit
from tests.support.cards import entry
from tests.support.model_server import Hold, Reply, call, ruling

REASONED = "SECRET: the verger did it.\n</think>\n\nFog."


def draft_of(table, reply):
    """What players are sent of a reply that pauses halfway. A streamed start has left by the end of the pause."""
    table.model.replies(hold := Hold(reply[:10], reply[10:]))
    table.player.send(type="input", text="I wait.")
    hold.wait()
    table.player.types(".ooc Well?")
    hold.release()
    table.player.read_turn()
    deltas = [frame["text"] for frame in table.player.seen.of_type("narrative_delta")]
    table.player.seen.clear()
    return deltas


def test_a_new_models_draft_is_held_until_its_reasoning_or_its_reply_has_ended(table, neighbour):
    ReasoningHabit.objects.all().delete()

    assert draft_of(table, REASONED) == ["Fog."]
    # A reply without the tag changes nothing, and another room knows as much as this one.
    assert draft_of(table, "Rain falls on the quay.") == ["Rain falls on the quay."]
    assert draft_of(neighbour, REASONED) == ["Fog."]


def test_a_model_that_has_only_answered_plainly_streams_until_its_profile_is_saved(table):
    profile = ModelProfile.objects.create(name="Local", chat_model="local")
    table.api.patch(f"{table.path}/", {"model_profile": profile.pk})

    assert draft_of(table, "Rain falls on the quay.") == ["Rain falls on the quay."]
    assert draft_of(table, "Rain falls on the quay.")[0] == "Rain falls"
    profile.save()
    assert draft_of(table, REASONED) == ["Fog."]


def test_keepers_are_told_if_a_model_that_streams_turns_out_to_begin_in_reasoning(table):
    draft_of(table, REASONED)

    assert "may have seen" in str(table.room.turns.get(number=1).warnings)
    assert draft_of(table, REASONED) == ["Fog."]


def test_a_reply_that_was_cut_off_shows_nothing_of_the_model(model_server, table):
    ReasoningHabit.objects.all().delete()
    table.play(Reply("Let me think", end="length"))

    assert not ReasoningHabit.objects.exists()


def size_of(request):
    return estimate_tokens(request.text + json.dumps([tool["function"] for tool in request.body.get("tools", [])]))


def test_a_turn_whose_prompt_the_server_cuts_is_played_again_within_what_it_takes(model_server, table):
    table.install('on("turn_start", () => incvar("turns"))', entries=[entry(f"L{n}", "Fog. " * 200) for n in range(90)])
    table.model.responder = lambda request: Reply(
        "Eh?" if size_of(request) > 4_096 else "Fog.", input_tokens=min(size_of(request), 4_096)
    )

    replies = [table.player.says("I wait.").reply for _turn in range(2)]

    assert replies == ["Fog.", "Fog."]
    assert [size_of(request) > 4_096 for request in table.model.requests] == [True, True, False, False]
    assert "OLLAMA_CONTEXT_LENGTH" in str(table.room.turns.get(number=1).warnings)
    assert Room.objects.get().state.tree == {"turns": 2}


@pytest.mark.parametrize("second_ruling", ["1d1000", "1d999"])
def test_players_are_left_with_the_stored_dice_when_a_cut_turn_begins_again(model_server, table, second_ruling):
    table.install(entries=[entry(f"L{n}", "Fog. " * 200) for n in range(90)])
    table.command(".referee on")
    table.model.referee = lambda request: Reply(
        ruling(call("roll_dice", expression=second_ruling if table.model.requests else "1d1000")), input_tokens=0
    )
    table.model.responder = lambda request: Reply("Fog.", input_tokens=min(size_of(request), 4_096))

    shown = [frame["text"] for frame in table.player.says("I wait.").of_type("dice")]

    assert "OLLAMA_CONTEXT_LENGTH" in table.warnings
    assert [frame["text"] for frame in table.frames() if frame["type"] == "dice"] == shown[-1:]
    assert len(shown) == 1 + (second_ruling != "1d1000")


def test_tools_give_way_to_a_small_budget(table, settings):
    settings.LLM.context_tokens = 2_048
    table.play("Fog.")

    [request] = table.model.requests
    assert (size_of(request) <= 2_048, request.tools, "tools do not fit" in table.warnings) == (True, [], True)


def test_a_budget_that_cannot_hold_the_instructions_is_refused_with_the_cause(table, settings):
    settings.LLM.context_tokens = 500
    table.play("Fog.")

    assert (table.model.requests, "instructions alone" in table.warnings) == ([], True)


@pytest.mark.parametrize("rules", ["coc7", "dnd5e"])
def test_a_bundled_rule_system_plays_within_ollamas_default_context(table, settings, rules):
    settings.LLM.context_tokens = 4_096
    table.command(f".skill enable {rules}")

    assert table.play("Fog.").reply == "Fog.", table.warnings
    assert max(map(size_of, [*table.model.requests, *table.model.asked["ruling"]])) <= 4_096
