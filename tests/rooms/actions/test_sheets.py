import pytest

from tests.support.model_server import call


@pytest.fixture
def table(table):
    table.define("hp_max", per="character", default=10)
    table.define("hp", per="character", default=10, minimum=0, maximum="hp_max", aliases=["体力"], visibility="player")
    table.define("san", per="character", default=50, writers="hooks")
    table.define("taint", per="character", default=777, visibility="keeper")
    return table


START = {"hp_max": 10, "hp": 10, "san": 50}


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        (".st hp=9", {"hp": 9}),
        (".st HP-3", {"hp": 7}),
        (".st hp-2d1+1", {"hp": 7}),
        (".st 林晚-体力8", {"hp": 8}),
        (".st 职业:医生，年龄:30", {"职业": "医生", "年龄": 30}),
        (".st Rifle 55% (27/11) (.30-06, 2d6+4), Swim 40", {"Rifle": 55, "Rifle attack": ".30-06, 2d6+4", "Swim": 40}),
        (".st Bite +4 (2d4+2)", {"Bite": "+4", "Bite attack": "2d4+2"}),
        (".st hp=12 hp_max=12", {"hp": 12, "hp_max": 12}),
        (".st Spot Hidden 65", {"Spot Hidden": 65}),
        ("。st力量50敏捷６０体力8", {"力量": 50, "敏捷": 60, "hp": 8}),
        ('.st job="private eye"', {"job": "private eye"}),
    ],
)
def test_a_player_changes_their_sheet_as_dice_bots_have_it(table, text, changed):
    table.command(text, by=table.player)

    assert table.sheet() == START | changed


@pytest.mark.parametrize(
    "text", ["hp=9 san=99", "hp=9 taint=0", "hp=9 luck+1", "hp=9 hp_max=many", "hp-1d6d", "@Bo hp=1"]
)
def test_a_change_is_all_or_nothing(table, text):
    bo = table.join("Bo")

    assert table.try_command(f".st {text}", by=table.player).status_code in (400, 403)
    assert table.sheet() == table.sheet(bo) == START


def test_a_value_past_its_bound_is_held_and_the_player_is_told(table):
    assert "hp cannot be 99, so it is 10." in table.command(".st hp=99", by=table.player)["message"]


def test_keepers_are_told_of_a_players_change_and_other_players_are_not(table):
    bo = table.join("Bo")

    table.command(".st luck=65", by=table.player)

    assert table.room.messages.get(kind="notice").text == "Ada changed their sheet: luck 65"
    assert "luck" not in table.all_for(bo)


def test_a_keeper_writes_anything_on_anyones_sheet(table):
    ada = table.player

    table.command(".st @ada san=1 taint=2")

    assert table.sheet(ada)["san"] == 1
    assert "taint 2" in table.command(".st @Ada")["message"]


def test_each_sees_what_the_visibility_allows(table):
    ada, bo = table.player, table.join("Bo")

    assert [[item["id"] for item in one["variables"]] for one in table.state(bo)["party"]] == [["hp"], ["hp"]]
    assert "777" not in table.all_for(ada) + table.command(".st", by=ada)["message"]
    assert table.try_command(".st @Ada", by=bo).status_code == 403


def test_the_ai_keeper_writes_a_sheet_but_not_what_only_rules_may(table):
    table.play(
        call("adjust_variable", var_id="体力", delta=-4, of="Ada"),
        call("set_variable", var_id="san", value=1, of="Ada"),
    )

    assert table.sheet() == START | {"hp": 6}
    assert table.model.requests[-1].results[0] == "hp = 6"


def test_clearing_takes_a_free_value_away_and_resets_a_declared_one(table):
    for text in (".st hp=3 luck=5", ".st del hp, luck"):
        table.command(text, by=table.player)

    assert table.sheet() == START


def test_the_answer_says_what_was_held_and_which_names_are_new(table):
    answer = table.command(".st hp-30 Cookng 45", by=table.player)["message"]

    assert "hp cannot be -20, so it is 0." in answer
    assert "New on this sheet: Cookng." in answer
    assert "New" not in table.command(".st cookng+1", by=table.player)["message"]


def test_a_scripts_bookkeeping_is_on_no_sheet_and_in_no_prompt(table):
    table.install("""
      defineVariable("memo", { kind: "text", per: "character", internal: true });
      defineVariable("tally", { kind: "text", internal: true });
      on("turn_start", () => { setvar("memo", "MARKER"); setvar("tally", "MARKER") });""")

    table.play()
    table.play()

    assert table.values["tally"] == "MARKER"
    assert "MARKER" not in str([table.prompt, table.all_for(table.player), table.command(".st @Ada")])
    assert table.try_command(".st memo=x", by=table.player).status_code == 403


def test_a_sum_that_cannot_be_done_sets_nothing(desk):
    ada = desk.seated(desk.invite("Ada"))
    for typed in ("hp 9; luck 5.", "hp-d1"):
        desk.command(f".st {typed}", by=ada)
    for typed in ("hp*2", "hp / 2", "hp×2", "hp--3", "hp+=-3", "hp-1d6/2"):
        assert "cannot be read" in desk.refusal(f".st {typed}", by=ada)
    assert desk.sheet(ada) == {"hp": 8, "luck": 5}
