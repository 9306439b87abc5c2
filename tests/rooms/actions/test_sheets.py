import pytest

from tests.support.model_server import call


@pytest.fixture
def game(game):
    game.define("hp_max", per="character", default=10)
    game.define("hp", per="character", default=10, minimum=0, maximum="hp_max", aliases=["体力"], visibility="player")
    game.define("san", per="character", default=50, writers="hooks")
    game.define("taint", per="character", default=777, visibility="keeper")
    return game


START = {"hp_max": 10, "hp": 10, "san": 50}


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        (".st hp=9", {"hp": 9}),
        (".st HP-3", {"hp": 7}),
        (".st hp=12 hp_max=12", {"hp": 12, "hp_max": 12}),
        (".st Spot Hidden 65", {"Spot Hidden": 65}),
        ("。st力量50敏捷６０体力8", {"力量": 50, "敏捷": 60, "hp": 8}),
        ('.st job="private eye"', {"job": "private eye"}),
    ],
)
def test_a_player_changes_their_sheet_as_dice_bots_have_it(game, text, changed):
    game.command(text, by=game.player)

    assert game.sheet() == START | changed


@pytest.mark.parametrize(
    "text", ["hp=9 san=99", "hp=9 taint=0", "hp=9 luck+1", "hp=9 hp_max=many", "hp-1d6", "@Bo hp=1"]
)
def test_a_change_is_all_or_nothing(game, text):
    bo = game.join("Bo")

    assert game.try_command(f".st {text}", by=game.player).status_code in (400, 403)
    assert game.sheet() == game.sheet(bo) == START


def test_a_value_past_its_bound_is_held_and_the_player_is_told(game):
    assert "hp cannot be 99, so it is 10." in game.command(".st hp=99", by=game.player)["message"]


def test_keepers_are_told_of_a_players_change_and_other_players_are_not(game):
    bo = game.join("Bo")

    game.command(".st luck=65", by=game.player)

    assert game.room.messages.get(kind="notice").text == "Ada changed their sheet: luck 65"
    assert "luck" not in game.all_for(bo)


def test_a_keeper_writes_anything_on_anyones_sheet(game):
    ada = game.player

    game.command(".st @ad san=1 taint=2")

    assert game.sheet(ada)["san"] == 1
    assert "taint 2" in game.command(".st @Ada")["message"]


def test_each_sees_what_the_visibility_allows(game):
    ada, bo = game.player, game.join("Bo")

    assert [[item["id"] for item in one["variables"]] for one in game.state(bo)["party"]] == [["hp"], ["hp"]]
    assert "777" not in game.all_for(ada) + game.command(".st", by=ada)["message"]
    assert game.try_command(".st @Ada", by=bo).status_code == 403


def test_the_ai_keeper_writes_a_sheet_but_not_what_only_rules_may(game):
    results = game.play(
        call("adjust_variable", var_id="体力", delta=-4, of="Ada"),
        call("set_variable", var_id="san", value=1, of="Ada"),
    )

    assert game.sheet() == START | {"hp": 6}
    assert results[0] == "hp = 6"


def test_clearing_takes_a_free_value_away_and_resets_a_declared_one(game):
    for text in (".st hp=3 luck=5", ".st del hp, luck"):
        game.command(text, by=game.player)

    assert game.sheet() == START
