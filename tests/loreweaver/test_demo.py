"""The Tide Bell, as a newcomer types at it."""

import json
from types import SimpleNamespace

import pytest

from hooks.api import events
from hooks.api.host import Character, Variables
from loreweaver.demo.setup import create_demo, demo_card
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.registry import tool_arguments
from tests.hooks.table import ADA, run
from tests.hooks.turns import REPLY

LEADS = ["desk", "belfry", "apprentice"]

# For each outcome, what a newcomer might type. "" is for words that must do nothing.
WORDS = {
    "en": {
        "desk": ["desk", "I go to the desk and search it", "What a mess! I open the drawers.", "read the almanac"],
        "belfry": ["I go up to the belfry", "climb the ladder", "I leave the desk alone and go upstairs."],
        "apprentice": ["I ask Pim about the desk.", "Pim, where did she go?", "Where is she, Pim?", "comfort the boy"],
        "beacon": ["We row to the old beacon.", "let's take the boat out to the lighthouse", "Head for the beacon!"],
        "wreck": ["We row to the wreck, not the beacon."],
        "": [
            "I go to the window and look at the beacon",
            "I go to the window to look towards the beacon",
            "Should we row to the beacon?",
            "Can we go to the beacon",
            "I ask whether we can row to the beacon",
            "What is on the desk?",
            "I don't search the desk.",
            "Who is Pim?",
            'I shout "row to the beacon" at the gulls',
            "The desk reminds me of home.",
            "I look up at the belfry",
            "I turn my head to the beacon",
            "Odile must have gone to the beacon",
            "She took the skiff and rowed to the beacon, I bet",
            "I refuse to row to the beacon",
            "We'll row to the beacon later",
        ],
    },
    "zh": {
        "desk": ["书桌", "我翻翻抽屉，看看有什么", "我把书桌搜一遍"],
        "belfry": ["我上钟楼", "去钟楼看看", "我不搜书桌，先爬梯子"],
        "apprentice": ["我问阿满书桌的事", "阿满，婆婆去哪了？", "我跟阿满聊聊"],
        "beacon": ["我们划船去旧灯塔。", "划向灯塔", "我们往灯塔划"],
        "wreck": ["我们去沉船，不去灯塔"],
        "": [
            "我去窗边看灯塔",
            "我看看沉船",
            "我看到灯塔了",
            "我们要不要去灯塔？",
            "去灯塔有多远",
            "书桌上有什么？",
            "我打听怎么去灯塔",
            "阿满是谁？",
            "我不去钟楼",
            "我抬头看钟楼",
            "她可能去灯塔了",
            "我注意到灯塔",
            "我们待会再去灯塔",
            "我没去灯塔",
        ],
    },
}


def outcome_of(locale, text, has_clues):
    script = demo_card(locale)["data"]["extensions"]["loreweaver_hooks"]
    tree = {"case": {"clues": dict.fromkeys(LEADS, has_clues)}}
    variables = Variables({"tide": 1, "whereabouts": "beacon"}, tree, characters=[Character(ADA.id, ADA.name)])
    start = events.TurnStart(user_message=text, actor=ADA.name, player=ADA)
    turn = run(script, start, REPLY, variables=variables, tools=tool_arguments(Snapshot(inputs=[])))
    assert turn.warnings == ""
    signs = {f"case.clues.{lead}": lead for lead in LEADS} | {"case.solved": "beacon"}
    return "".join("wreck" if write == ("add", "tide", 3) else signs.get(write[1], "") for write in turn.writes)


@pytest.mark.parametrize("locale", WORDS)
def test_words_count_for_what_they_do(locale):
    wanted = {text: outcome for outcome, texts in WORDS[locale].items() for text in texts}

    found = {text: outcome_of(locale, text, has_clues=outcome not in LEADS) for text, outcome in wanted.items()}
    found |= {text: found[text] + outcome_of(locale, text, has_clues=False) for text in WORDS[locale][""]}

    assert found == wanted


@pytest.mark.parametrize("locale", WORDS)
def test_nobody_wins_without_the_clues(locale):
    assert outcome_of(locale, WORDS[locale]["beacon"][0], has_clues=False) == ""


@pytest.mark.parametrize("locale", WORDS)
def test_the_skill_is_described_in_the_rooms_language(desk, locale):
    desk.path = f"/api/rooms/{create_demo(desk.account, locale).pk}"

    lines = desk.command(".skill list")["message"].splitlines()

    assert {line.partition(" — ")[2].isascii() for line in lines} == {locale == "en"}


@pytest.fixture
def dice(monkeypatch):
    """Every die shows `dice.face`."""
    dice = SimpleNamespace(face=30, choice=lambda faces: dice.face)
    monkeypatch.setattr("rooms.game.dice.throws.random", dice)
    return dice


@pytest.fixture
def demo(table, rehearsal, dice):
    table.room = create_demo(table.account, "en")
    table.path = f"/api/rooms/{table.room.pk}"
    return table


def casebook(seat, lines):
    """Waits until it has this many clues and secrets, and gives them."""

    def notes():
        regions = [region for region in seat.seen.state["sidebar"] if region["id"] == "casebook"]
        return [block["text"] for region in regions for block in region["blocks"] if block["kind"] == "text"]

    while len(notes()) != lines:
        seat.read_until(type="state")
    return notes()


def test_a_failed_search_finds_nothing_and_can_be_tried_again(demo, dice):
    dice.face = 90
    failed = demo.player.says("I search the desk.")
    dice.face = 30
    passed = demo.player.says("I search the desk.")

    assert ["Misprint" in turn.reply for turn in (failed, passed)] == [False, True]


def test_undo_takes_a_clue_out_of_the_casebook(demo):
    demo.player.says("I search the desk.")
    assert casebook(demo.player, 1) == ["The almanac is wrong, and the night coach trusts it."]

    demo.command(".undo")

    assert casebook(demo.player, 0) == []


def test_in_a_round_each_finder_learns_something_that_the_other_does_not(demo):
    ada, bo = demo.player, demo.join("Bo")
    demo.command(".pace round")

    ada.types("I go up to the belfry")
    told = " ".join(bo.says("I ask Pim what happened").lines)

    assert "bucket" in told
    assert "lamp oil" in told
    assert "marker post" not in told
    assert "spark" in casebook(ada, 3)[2]
    assert "soaked" in casebook(bo, 3)[2]
    assert "spark" not in json.dumps(bo.seen)
    assert "rain barrel" not in json.dumps(ada.seen)
    assert demo.values["tide"] == 2


def test_a_clue_that_is_found_in_secret_stays_out_of_the_others_casebook(demo):
    ada, bo = demo.player, demo.join("Bo")

    ada.says(".secret I search the desk.")
    assert "almanac" in casebook(ada, 1)[0]
    bo.types("I go up to the belfry")
    casebook(bo, 2)

    assert "almanac" not in json.dumps(bo.seen)


def test_beginning_again_puts_back_the_dusk_the_tally_and_the_clues(demo):
    for words in ["I search the desk.", "I wait 2 hours.", "I wait 2 hours.", "I wait 2 hours."]:
        lost = demo.player.says(words)

    again = demo.player.says("Let me try again.")

    assert "The last marker goes under" in lost.reply
    assert (again.state["clock"]["time"], again.values["tide"]) == ("1926-10-22 19:00", 1)
    assert casebook(demo.player, 0) == []
    assert [region["id"] for region in demo.player.seen.state["sidebar"]] == ["casebook"]


def test_no_roll_can_force_the_sea_door(demo):
    turn = demo.player.says("I force the sea door.")

    assert "The sea is leaning on the other side" in turn.reply
    assert turn.of_type("dice") == []
