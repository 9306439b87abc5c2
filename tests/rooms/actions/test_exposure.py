"""A rule that shows or hides a value follows it, and in doubt the value is hidden."""

import pytest

from cards.values.declarations import parse_declaration
from hooks.base.errors import Stale
from rooms.actions import characters, seats, variables
from tests.support.cards import as_json, card
from tests.support.model_server import call
from tests.support.table import update, upload

NPCS = [{"name": "Quill"}, {"name": "SECRET"}]
CREW = [{"name": "Al", "role": "cook"}, {"name": "Bo", "role": "SECRET"}, {"name": "Cy", "role": "mate"}]

SHIFTS = {
    "a turn removes": lambda table, path: table.play(update(f"_.remove('{path}', 0)")),
    "a turn inserts": lambda table, path: table.play(update(f"_.insert('{path}', 0, {{role: 'SECRET'}})")),
    "a turn moves": lambda table, path: table.play(update(f"_.move('{path}.1', '{path}.0')")),
    "a keeper deletes": lambda table, path: table.command(f".var delete {path}.0"),
    "a keeper edits the tree": lambda table, path: variables.replace_tree(table.keeper, {path: table.tree[path][1:]}),
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_position_is_no_longer_shown_once_the_list_has_shifted(table, shift):
    table.install(tree={"npcs": NPCS})
    table.command(".var expose npcs.0")

    SHIFTS[shift](table, "npcs")

    assert table.shown() == {}


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_position_is_hidden_in_every_item_once_the_list_has_shifted(table, shift):
    table.install(tree={"crew": CREW})
    table.commands(".var expose crew", ".var hide crew.1.role")

    SHIFTS[shift](table, "crew")

    assert "Cy" in table.shown().values()
    assert "SECRET" not in table.all_for(table.player)


def test_an_undo_that_shifts_a_list_drops_its_rule_and_says_so(table):
    table.install(tree={"npcs": NPCS[1:]})
    table.play(update("_.insert('npcs', 0, {name: 'Quill'})"))
    table.command(".var expose npcs.0")

    answer = table.command(".undo")

    assert table.shown() == {}
    assert "npcs.0 is no longer shown" in answer["warnings"][0]


def test_only_keepers_are_told_that_a_turn_has_changed_a_rule(table):
    table.install(tree={"npcs": NPCS})
    table.command(".var expose npcs.0")

    SHIFTS["a turn removes"](table, "npcs")

    assert "no longer shown" in table.warnings
    assert "no longer shown" not in table.all_for(table.player)


def test_a_rule_stays_while_its_item_is_edited_and_others_are_appended(table):
    table.install(tree={"crew": CREW})
    table.command(".var expose crew.0")

    table.play(update("_.set('crew.0.role', 'pilot')", "_.insert('crew', {name: 'Di'})"))

    assert table.shown() == {"crew.0.name": "Al", "crew.0.role": "pilot"}


def test_a_hidden_value_that_is_moved_into_view_stays_hidden(table):
    table.install(tree={"plot": {"traitor": "SECRET"}, "town": {"mood": "calm"}})
    table.command(".var expose town")

    table.play(update("_.move('plot', 'town.plot')"))

    assert table.shown() == {"town.mood": "calm"}


def test_a_rule_takes_the_first_players_name_and_overwrites_nobody(table):
    table.install(tree={"{{user}}": {"hp": 5, "curse": "SECRET"}, "Ada": {"job": "smith"}})
    table.commands(".var expose *", ".var hide {{user}}.curse")

    assert table.shown() == {"Ada (player).hp": 5, "Ada.job": "smith"}


@pytest.mark.parametrize("is_seated", [True, False])
def test_what_is_hidden_of_user_is_hidden_of_every_player_under_any_name(table, is_seated):
    table.install(tree={"{{user}}": {"hp": 5}})
    early = [table.player, table.join("Bo")] if is_seated else []
    table.commands(".var expose *", ".var hide {{user}}.curse")
    ada, bo = early or [table.player, table.join("Bo")]
    curse = update("_.set('{{user}}.curse', 'SECRET')")

    table.play(curse, by=bo)
    table.command(".import me.json", upload("me.json", as_json(card(name="Wren"))), by=ada)
    table.play(curse, by=ada)
    characters.make_character(table.keeper, "Odile")
    table.command(".pc claim Odile", by=bo)
    table.play(curse, by=bo)

    assert (list(table.tree), table.shown()) == (["Ada", "Bo", "Wren", "Odile"], {"Ada.hp": 5})


def test_the_opening_keeps_the_first_players_name_when_they_leave(table):
    table.install(first_mes="Dawn, {{user}}.")
    ada, bo = table.player, table.join("Bo")

    seats.remove_seat(table.keeper, ada.seat["id"])

    assert table.story(bo) == ["Dawn, Ada."]


@pytest.fixture
def secret(table):
    table.install(tree={"tide": 1})
    table.command(".var expose *")
    table.define("culprit", "text", visibility="keeper", default="SECRET", aliases=["killer"])


NAME_THE_CULPRIT = call("set_variable", var_id="culprit", value="SECRET too")


@pytest.mark.parametrize(
    "commands",
    [
        [".var delete culprit"],
        [".var delete culprit", ".var define culprit text"],
        [".var define culprit text per=character"],
    ],
)
def test_a_turns_write_to_a_secret_that_has_gone_meanwhile_is_not_shown(table, secret, commands):
    table.play(NAME_THE_CULPRIT, meanwhile=lambda: table.commands(*commands))

    assert "SECRET" not in table.all_for(table.player)


def test_a_turns_write_to_a_sheets_secret_does_not_become_a_free_value(table):
    table.define("curse", "text", per="character", visibility="keeper")
    curse = call("set_variable", var_id="curse", value="SECRET", of="Ada")

    table.play(curse, meanwhile=lambda: table.command(".var define curse text per=room"))

    assert "SECRET" not in table.all_for(table.player)


@pytest.mark.parametrize("command", [".var delete culprit", ".var define culprit text aliases=villain"])
def test_a_late_write_to_a_name_that_a_secret_has_lost_is_not_shown(table, secret, command):
    table.commands(command, ".var set killer SECRET")

    assert table.shown() == {"tide": 1}


def test_undo_does_not_put_a_deleted_secret_into_a_public_namesake(table, secret):
    table.play(NAME_THE_CULPRIT)

    table.commands(".var delete culprit", ".var define culprit text default=nobody", ".undo")

    assert table.shown()["culprit"] == "nobody"


def test_a_keepers_declaration_wins_over_the_models_in_the_same_turn(table):
    declare = call("define_variable", var_id="culprit", kind="text", visibility="keeper")

    table.play(declare, NAME_THE_CULPRIT, meanwhile=lambda: table.define("culprit", "text", default="nobody"))

    assert table.shown() == {"culprit": "nobody"}


def test_a_new_variable_cannot_take_the_id_of_a_secret(table, secret):
    public = parse_declaration({"id": "culprit", "kind": "text", "visibility": "player"})

    with pytest.raises(Stale):
        variables.define_variable(table.keeper, public, is_new=True)


def test_a_variable_and_a_tree_value_of_one_name_stay_apart(table):
    table.install(tree={"hp": 5})
    declared = table.define("hp", default=9, visibility="keeper")

    table.commands(".var set mvu.hp 4", ".var add hp 1", ".var expose hp")

    assert "mvu.hp" in declared["warnings"][0]
    assert (table.values, table.tree, table.shown()) == ({"hp": 10}, {"hp": 4}, {"hp": 4})


@pytest.mark.parametrize("steps", ["import sit hide", "sit import hide", "sit hide import", "hide sit import"])
def test_user_means_the_player_and_not_the_namesake_in_the_tree(table, steps):
    actions = {
        "import": lambda: table.install(tree={"{{user}}": {"hp": 5, "curse": "SECRET"}, "Ada": {"hp": 9}}),
        "sit": lambda: table.player,
        "hide": lambda: table.commands(".var expose *", ".var hide {{user}}.curse"),
    }
    for step in steps.split():
        actions[step]()

    table.play(update("_.add('{{user}}.hp', -1)"))

    assert table.shown() == {"Ada (player).hp": 4, "Ada.hp": 9}


def test_a_later_cards_user_is_the_player_and_not_the_namesake(table):
    table.install(tree={"{{user}}": {"hp": 5}, "Ada": {"job": "smith"}})
    table.join("Ada")

    table.install(name="Sequel", tree={"{{user}}": {"luck": 3}})

    assert table.tree == {"Ada (player)": {"hp": 5, "luck": 3}, "Ada": {"job": "smith"}}


def test_showing_user_does_not_show_the_namesake(table):
    table.install(tree={"{{user}}": {"hp": 5}, "Ada": {"plan": "SECRET"}})
    ada = table.player

    table.command(".var expose {{user}}")

    assert table.shown(ada) == {"Ada (player).hp": 5}


def test_hiding_from_user_reaches_the_key_of_a_player_who_has_taken_another_name(table):
    table.install(tree={"{{user}}": {"hp": 5, "curse": "SECRET"}})
    table.command(".import me.json", upload("me.json", as_json(card(name="Wren"))), by=table.player)

    table.commands(".var expose *", ".var hide {{user}}.curse")

    assert table.shown() == {"Ada.hp": 5}


def test_what_was_hidden_in_a_branch_stays_hidden_unless_the_keeper_asks(table):
    table.install(tree={"town": {"mood": "calm", "traitor": "Vex"}})

    answer = table.commands(".var hide town.traitor", ".var hide town", ".var expose town")
    table.api.post(f"{table.path}/exposure/", {"prefix": "*", "shown": True})
    assert (table.shown(), answer["warnings"]) == ({"town.mood": "calm"}, ["These stay hidden: town.traitor."])

    table.command(".var expose town --all")
    assert table.shown()["town.traitor"] == "Vex"
