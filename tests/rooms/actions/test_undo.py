"""Undo takes back exactly the turn's changes, or says what it could not."""

from tests.rooms.actions.game import update
from tests.support.model_server import call

PARTY = {"party": [{"name": "Al", "hp": 10}, {"name": "Bo", "hp": 8}]}


def test_what_was_added_to_a_branch_that_the_turn_made_stays(game):
    game.play(update("_.set('npc.cat', 1)"))
    game.command(".var set npc.dog 2")
    game.install(tree={"npc": {"owl": 3}})

    game.command(".undo")

    assert game.tree == {"npc": {"dog": 2, "owl": 3}}


def test_a_retry_deals_damage_once_to_an_item_that_a_keeper_has_edited(game):
    game.install(tree=PARTY)
    game.play(update("_.add('party.0.hp', -3)"))
    game.commands(".var set party.0.note limps", ".retry")

    game.finish(update("_.add('party.0.hp', -3)"))

    assert game.tree["party"][0] == {"name": "Al", "hp": 7, "note": "limps"}


def test_an_item_is_found_again_after_the_list_has_shifted(game):
    game.install(tree=PARTY)
    game.play(update("_.add('party.1.hp', -3)"))

    game.commands(".var delete party.0", ".undo")

    assert game.tree == {"party": [{"name": "Bo", "hp": 8}]}


def test_a_value_that_a_keeper_has_set_since_stays_and_is_named(game):
    game.install(tree={"hp": 10, "mp": 4})
    game.play(update("_.set('hp', 7)", "_.set('mp', 3)"))

    answer = game.commands(".var set hp 1", ".undo")

    assert game.tree == {"hp": 1, "mp": 4}
    assert answer["warnings"] == ["These were changed after the turn, so they stay as they are: hp."]


def test_what_a_player_has_written_on_their_sheet_since_stays(game):
    game.play(call("set_stat", path="wound", value="arm", of="Ada"))
    game.command(".st luck=50", by=game.player)

    game.command(".undo")

    assert game.sheet() == {"luck": 50}
