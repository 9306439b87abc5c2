"""Undo takes back exactly the turn's changes, or says what it could not."""

import pytest

from tests.support.model_server import call
from tests.support.table import update

PARTY = {"party": [{"name": "Al", "hp": 10}, {"name": "Bo", "hp": 8}]}


def test_what_was_added_to_a_branch_that_the_turn_made_stays(table):
    table.play(update("_.set('npc.cat', 1)"))
    table.command(".var set npc.dog 2")
    table.install(tree={"npc": {"owl": 3}})

    table.command(".undo")

    assert table.tree == {"npc": {"dog": 2, "owl": 3}}


def test_a_retry_deals_damage_once_to_an_item_that_a_keeper_has_edited(table):
    table.install(tree=PARTY)
    table.play(update("_.add('party.0.hp', -3)"))
    table.model.replies(update("_.add('party.0.hp', -3)"))

    table.commands(".var set party.0.note limps", ".retry")
    table.player.read_turn()

    assert table.tree["party"][0] == {"name": "Al", "hp": 7, "note": "limps"}


def test_an_item_is_found_again_after_the_list_has_shifted(table):
    table.install(tree=PARTY)
    table.play(update("_.add('party.1.hp', -3)"))

    table.commands(".var delete party.0", ".undo")

    assert table.tree == {"party": [{"name": "Bo", "hp": 8}]}


def test_a_value_that_a_keeper_has_set_since_stays_and_is_named(table):
    table.install(tree={"hp": 10, "mp": 4})
    table.play(update("_.set('hp', 7)", "_.set('mp', 3)"))

    answer = table.commands(".var set hp 1", ".undo")

    assert table.tree == {"hp": 1, "mp": 4}
    assert answer["warnings"] == ["These were changed after the turn, so they stay as they are: hp."]


def test_what_a_player_has_written_on_their_sheet_since_stays(table):
    table.play(call("set_stat", path="wound", value="arm", of="Ada"))
    table.command(".st luck=50", by=table.player)

    table.command(".undo")

    assert table.sheet() == {"luck": 50}


@pytest.mark.parametrize("values", [[8, 3], [3]])
def test_an_edit_stays_even_if_it_equals_the_turns_result(table, values):
    table.install(tree={"oil": 1, "rum": 1} | PARTY)
    table.define("dread", default=1)
    sets = (f"_.set('{name}', 3)" for name in ("dread", "oil", "rum", "party.0.hp", "party.1.hp"))
    table.play(
        call("set_stat", path="luck", value=3, of="Ada"), call("game_clock", action="set", value="D3"), update(*sets)
    )
    for value in values:
        table.commands(
            *(f".var set {name} {value}" for name in ("dread", "oil", "party.1.hp")), f".st @Ada luck={value}"
        )
        table.api.put(f"{table.path}/clock/", {"time": f"D{value}"})
    table.play(update("_.insert('party', 0, {name: 'Cy'})", "_.set('dread', 5)"))

    (warning,) = table.command(".undo 2")["warnings"]

    assert (table.values, table.sheet(), table.get("clock/")["time"]) == ({"dread": 3}, {"luck": 3}, "D3")
    assert table.tree == {"oil": 3, "rum": 1, "party": [{"name": "Al", "hp": 10}, {"name": "Bo", "hp": 3}]}
    assert all(name in warning for name in ("dread", "oil", "party", "luck", "game clock"))


def test_an_edit_from_before_the_turn_is_what_undo_goes_back_to(table):
    table.define("dread", default=1)
    table.play()
    table.command(".var set dread 2")
    table.play(update("_.set('dread', 3)"), meanwhile=lambda: table.command(".var set dread 4"))

    assert (table.command(".undo")["warnings"], table.values) == ([], {"dread": 4})


def test_facts_that_a_keeper_has_corrected_or_pinned_again_stay_once(table):
    table.post("facts/", text="The bell is cracked.")
    pins = [call("pin_fact", fact=text) for text in ("The verger limps.", "The tide is out.", "It rains.")]
    table.play(*pins, call("unpin_fact", text="bell"), "Fog.")
    table.api.put(f"{table.path}/facts/{table.get('facts/')[0]['id']}/", {"text": "The verger lies."})
    for text in ("The tide is out.", "The bell is cracked."):
        table.post("facts/", text=text)

    table.command(".undo")

    assert [fact["text"] for fact in table.get("facts/")] == [
        "The verger lies.",
        "The tide is out.",
        "The bell is cracked.",
    ]


def test_an_item_that_the_turn_added_stays_whole_once_a_keeper_has_edited_it(table):
    table.install(tree=PARTY)
    table.play(update("_.insert('party', {name: 'Cy', hp: 9})"))

    answer = table.commands(".var set party.2.hp 4", ".undo")

    assert table.tree["party"] == [*PARTY["party"], {"name": "Cy", "hp": 4}]
    assert answer["warnings"] == ["These were changed after the turn, so they stay as they are: party.2."]
