import pytest

from rooms.models import TurnTrace
from tests.support.model_server import Fail, call, record, ruling
from tests.support.table import update

ROLL = call("roll_dice", expression="1d1000000")


def run(table, command, *moves):
    table.model.replies(*moves)
    table.command(command)
    table.player.read_turn()
    return told(table)


def told(table):
    frames = table.frames(table.player)
    replies = [frame["text"] for frame in frames if frame.get("speaker") == "kp"]
    return replies, [frame["total"] for frame in frames if frame["type"] == "dice"]


def requests(table):
    return [len(asked) for asked in (table.model.asked["ruling"], table.model.requests, table.model.asked["record"])]


def test_new_words_keep_the_ruling_and_the_state_follows_each_wording(coc):
    coc.model.rules(ruling(ROLL, call("game_clock", action="advance", value="1h"), direction="Two knocks."))
    coc.model.records(*(record((f"takes {n} damage", call("change_hp", change=f"-{n}"))) for n in (4, 1)))
    coc.play("Ada takes 4 damage.")
    _replies, dice = told(coc)

    assert run(coc, ".reword", "Ada takes 1 damage.") == (["Ada takes 1 damage."], dice)
    assert (coc.sheet()["hp"], "Two knocks." in coc.prompt, "takes 4" in coc.prompt) == (11, True, False)
    assert (run(coc, ".reword 1"), coc.sheet()["hp"]) == ((["Ada takes 4 damage."], dice), 8)
    assert (run(coc, ".reword 2"), coc.sheet()["hp"]) == ((["Ada takes 1 damage."], dice), 11)
    assert (requests(coc), coc.state()["clock"]["time"], coc.warnings) == ([2, 2, 2], "D1 01:00", "")
    coc.command(".undo")
    assert (told(coc), coc.sheet()["hp"]) == (([], []), 12)


def test_a_plain_chat_is_reworded_in_one_request_and_keeps_its_edits_and_updates(table):
    table.play(update("_.set('door', 1)"))
    table.command(".edit Mist.")

    assert (run(table, ".reword", "Rain.")[0], table.tree) == (["Rain."], {})
    assert (run(table, ".reword 1")[0], table.tree) == (["Mist."], {"door": 1})
    assert run(table, ".reword", "Snow.")[0] == ["Snow."]
    assert (run(table, ".reword 1")[0], requests(table)) == (["Mist."], [0, 3, 0])
    keeper = table.join("Kim", "keeper")
    assert (keeper.on_join.state["wordings"], "wordings" in table.state()) == (
        {"turn": 5, "shown": 1, "count": 3},
        False,
    )


def test_an_absent_players_roll_is_kept_when_they_have_come_back(table):
    table.commands(".referee on", ".dice players")
    bo = table.invite("Bo")
    table.model.rules(ruling(call("roll_dice", expression="1d1000000", actor="Bo")))
    table.play("First.")
    _replies, [total] = told(table)
    table.rejoin(bo)

    assert run(table, ".reword", "Second.") == (["Second."], [total])


def test_a_narrators_own_dice_are_kept_too(table):
    table.play(ROLL, "First.")
    _replies, dice = told(table)

    assert run(table, ".reword", "Second.") == (["Second."], dice)
    assert str(dice[0]) in table.prompt
    assert [run(table, ".reword 1"), run(table, ".reword 2")] == [(["First."], dice), (["Second."], dice)]


def test_a_rewording_that_fails_loses_nothing_and_a_retry_of_a_finished_one_rolls_anew(coc):
    coc.model.referee = lambda request: ruling(ROLL) if request.step == "ruling" else "{}"
    coc.play("First.")
    _replies, dice = told(coc)

    assert run(coc, ".reword", Fail()) == ([], [])
    assert run(coc, ".reword 1") == (["First."], dice)
    run(coc, ".reword", Fail())
    assert run(coc, ".retry", "Second.") == (["Second."], dice)
    assert run(coc, ".retry", "Third.")[1] != dice
    assert "from 1 to 1" in coc.refusal(".reword 2")


def test_no_wording_comes_back_once_the_reply_is_covered(table):
    table.play("First.")
    run(table, ".reword", "Second.")

    table.command(".x", by=table.player)

    assert all("X-card" in table.refusal(command) for command in (".reword", ".reword 1", ".reword 2"))
    table.command(".edit Calm.")
    assert "X-card" in table.refusal(".reword")


def test_stepping_to_an_earlier_wording_leaves_a_new_note_for_the_next_turn(table):
    table.command(".note USED")
    table.play("First.")
    run(table, ".reword", "Second.")
    table.command(".note WAITING")

    run(table, ".reword 1")
    table.play()

    assert ("USED" in table.prompt, "WAITING" in table.prompt) == (False, True)


def test_what_cannot_be_reworded_is_refused_and_stays(table):
    assert "Only the AI Keeper's reply" in table.refusal(".reword")
    table.play("Fog.")

    assert table.try_command(".reword", by=table.player).status_code == 403
    assert table.api.post(f"{table.path}/reword/", {"turn": 7}, format="json").status_code == 409
    assert "from 1 to 1" in table.refusal(".reword 0")
    TurnTrace.objects.all().delete()
    assert "trace" in table.refusal(".reword")
    run(table, ".narrate Night falls.")
    assert "Only the AI Keeper's reply" in table.refusal(".reword")
    assert told(table)[0] == ["Fog.", "Night falls."]


@pytest.mark.parametrize(("again", "correction"), [(".reword", 3), (".retry", 12)])
def test_a_turn_that_is_played_again_leaves_a_correction_as_it_is(coc, again, correction):
    calls = [call("change_hp", change="-4"), call("game_clock", action="advance", value="1h")]
    coc.model.referee = lambda request: ruling(*calls) if request.step == "ruling" else "{}"
    coc.play("First.")
    sheet = coc.sheet()
    coc.command(f".st @Ada hp {correction}")

    for _ in range(2):
        run(coc, again, "Again.")
        assert (coc.sheet(), coc.state()["clock"]["time"]) == (sheet | {"hp": correction}, "D1 01:00")


def test_no_wording_books_again_what_a_player_has_taken_back(coc):
    coc.model.records(record(("takes 4 damage", call("change_hp", change="-4"))))
    coc.play("Ada takes 4 damage.")
    coc.command(".takeback", by=coc.player)

    run(coc, ".reword 1")

    assert (coc.sheet()["hp"], "take_back" in coc.all_for(coc.player)) == (12, False)


@pytest.mark.parametrize("move", ["", "_.insert('foes', 0, {name: 'Bat', hp: 1});"], ids=["stays", "moves"])
def test_a_correction_inside_a_list_outlasts_a_retry(table, move):
    rat, wolf = {"name": "Rat", "hp": 2}, {"name": "Wolf", "hp": 10}
    table.play(update(f"_.set('foes', {[rat, wolf]})"))
    table.play(reply := update(f"_.add('foes[1].hp', -3); {move}"))
    before = table.tree["foes"][:-1]
    table.command(f".var set foes[{len(before)}].hp 8")

    for _ in range(2):
        run(table, ".retry", reply)
        assert table.tree["foes"] == [*before, wolf | {"hp": 8}]


WOLF = {"name": "Wolf", "hp": 10}


@pytest.mark.parametrize(
    ("added", "edit", "again", "result"),
    [
        (WOLF, "[1].hp 8", [WOLF | {"hp": 12}], [WOLF | {"hp": 8}]),
        (WOLF, "[1].hp 8", [WOLF | {"name": "Bat"}], [WOLF | {"hp": 8}, WOLF | {"name": "Bat"}]),
        (WOLF, "[1].hp 8", [], [WOLF | {"hp": 8}]),
        ("wolf", "[1] grey wolf", ["bat", "wolf"], ["bat", "grey wolf"]),
    ],
)
def test_an_item_that_a_turn_added_and_a_keeper_edited_is_there_once_after_a_retry(table, added, edit, again, result):
    table.play(update("_.set('foes', ['rat'])"))
    table.play(update(f"_.insert('foes', {added!r})"))
    table.command(f".var set foes{edit}")

    for _ in range(2):
        run(table, ".retry", update(*(f"_.insert('foes', {item!r})" for item in again)))
        assert table.tree["foes"] == ["rat", *result]
