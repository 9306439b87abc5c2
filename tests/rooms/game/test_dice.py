import itertools
import random

import pytest
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from hooks.api.effects import Rolled, Throw
from hooks.base.errors import Refusal
from rooms.authoring.scripted_dice import MAX_STEPS, throw_with_total
from rooms.game.dice.command import roll_typed
from rooms.game.dice.roller import Roller
from rooms.game.dice.throws import judge_over, judge_under, read_dice, throw_dice, throw_tree
from rooms.game.dice.wording import sentence_of


def throw_showing(expression, shown):
    """Throws dice that land as `shown` says. Each must be a value of its die, and all must be used."""
    shown = list(shown)

    def draw(values):
        assert shown[0] in values
        return shown.pop(0)

    throw = throw_tree(*read_dice(expression), Roller(draw))
    assert shown == []
    return throw


@pytest.mark.parametrize(
    ("expression", "shown", "total"),
    [
        ("d20", [7], 7),
        ("3d6 + 2", [1, 2, 6], 11),
        ("0d6", [], 0),
        ("d% + d10", [0, 10], 10),
        ("4dF", [-1, -1, 0, 1], -1),
        ("2+3*4", [], 14),
        ("(2+3)*4", [], 20),
        ("10-3-2", [], 5),
        ("3d6x5", [1, 2, 3], 30),
        ("1d6/2*4", [3], 6),
        ("-1d6/2", [3], -1),
        ("-1d6//2", [3], -2),
        ("1d20%6", [20], 2),
        ("1d6*1.5 + .5", [3], 5),
        ("1d6[fire] + 1d4 [cold][deep]", [6, 1], 7),
        ("4d6kh3", [3, 1, 6, 4], 13),
        ("4d6k3", [3, 1, 6, 4], 13),
        ("2d20kh", [4, 17], 17),
        ("2d20kl", [4, 17], 4),
        ("4d6kh1kl1", [3, 1, 6, 4], 7),
        ("4d6k>3", [3, 1, 6, 4], 10),
        ("4d6k<3", [3, 1, 6, 4], 1),
        ("4d6k3k6", [3, 1, 6, 4], 9),
        ("4d6dl1", [3, 1, 6, 4], 13),
        ("4d6dl1dh", [3, 1, 6, 4], 7),
        ("4d6pl1", [3, 1, 6, 4], 13),
        ("4d6p3", [3, 1, 6, 4], 11),
        ("4d6kh3pl1", [3, 1, 6, 4], 10),
        ("2d6rr<3", [1, 5, 2, 4], 9),
        ("2d6ro1ro2", [1, 2, 1, 6], 7),
        ("2d6rol1", [5, 2, 1], 6),
        ("2d6ra6", [6, 6, 6], 18),
        ("2d6e6", [6, 2, 6, 1], 15),
        ("1d6e>4", [5, 6, 4], 15),
        ("1d6!", [6, 6, 2], 14),
        ("2d6!kh1+1", [6, 1, 3], 7),
        ("3d6mi2ma5", [1, 3, 6], 10),
        ("(1d4, 1d6+1, 3)kh2", [1, 5], 9),
        ("(2d6, 2d6)kl1", [6, 6, 1, 2], 3),
        ("(4d6)kh3", [3, 1, 6, 4], 13),
        ("(1,)", [], 1),
        ("()", [], 0),
        ("(1d20>=15)*2d6", [15, 3, 4], 7),
        ("(1d20>=15)", [14], 0),
        ("(1d6==3)+(1d6!=3)+(1<2)+(1>2)", [3, 3], 2),
        ("1d20 adv", [4, 17], 17),
        ("1d20+5 dis", [4, 17], 9),
        ("1d4+d20 优势", [1, 4, 17], 18),
        ("1d20 disadvantage", [4, 17], 4),
    ],
)
def test_the_notation(expression, shown, total):
    throw = throw_showing(expression, shown)

    assert (throw.total, throw.target, throw.outcome) == (total, None, None)


@pytest.mark.parametrize(
    ("expression", "shown", "total", "target", "outcome"),
    [
        ("1d100<=65", [65], 65, 65, "success"),
        ("1d100 ≤ 65", [66], 66, 65, "failure"),
        ("1d100<65", [65], 65, 65, "failure"),
        ("65>=1d100", [12], 12, 65, "success"),
        ("1d20+5>=15 adv", [2, 10], 15, 15, "success"),
        ("1d6!=3", [3], 3, 3, "failure"),
        ("1d20>1d20", [9, 8], 9, 8, "success"),
        ("2d6>=7", [3, 4], 7, 7, "success"),
        ("(2d6)>=5", [3, 1], 4, 5, "failure"),
        ("2d6+1>=5", [3, 1], 5, 5, "success"),
        ("2d20kh>=15", [15, 16], 16, 15, "success"),
        ("4d10>=8", [8, 7, 10, 1], 2, None, None),
        ("3d6==6", [1, 2, 3], 0, None, None),
        ("2dF>-1", [-1, 0], 1, None, None),
    ],
)
def test_a_comparison_sets_a_target_or_counts_a_pool(expression, shown, total, target, outcome):
    throw = throw_showing(expression, shown)

    assert (throw.total, throw.target, throw.outcome) == (total, target, outcome)


def test_the_dice_of_a_dropped_member_of_a_set_are_shown_as_dropped():
    assert throw_showing("(1d4+1, 1d6)kh1", [1, 5]).faces == [(4, 1, False), (6, 5, True)]


def test_every_side_of_a_die_comes_up_about_equally_often():
    random.seed(1)
    values = [face.value for _ in range(12) for face in throw_dice("500d6").faces]

    assert all(900 < values.count(value) < 1100 for value in range(1, 7))


def test_dropped_dice_are_shown_and_not_counted():
    throw = throw_dice("4d6kh3+2")

    assert [face.kept for face in throw.faces].count(True) == 3
    assert throw.total == sum(face.value for face in throw.faces if face.kept) + 2
    assert {face.sides for face in throw.faces} == {6}


@pytest.mark.parametrize("typed", ["2d1+3", "2D1 + 3", "２ｄ１＋３", " 1d1×5 ", "2d1*4−3"])
def test_dice_may_be_typed_as_people_type_them(typed):
    assert throw_dice(typed).total == 5


@pytest.mark.parametrize(
    "expression",
    [
        "",
        "d",
        "1d0",
        "1d6/0",
        "fireball",
        "9999d6",
        "1d1e1",
        "1d" + "9" * 50,
        "9" * 190 + "*1.5",
        "(" * 99 + "1",
        "1+" * 200 + "1",
        "(" * 200,
        "-" * 200,
        "1d1!",
        "1d6rr<7",
        "2d6eh500",
        "1d6!!",
        "1d6!>4",
        "4d6d1",
        "2d20k",
        "1d6mih2",
        "1<1d6<5",
        "1d6 adv",
        "1d20+1d20 adv",
        "3#1d6",
    ],
    ids=lambda expression: expression[:12],
)
def test_dice_that_cannot_be_rolled_are_refused(expression):
    with pytest.raises(Refusal):
        throw_dice(expression)


@pytest.mark.parametrize(
    ("roll", "target", "outcome"),
    [
        (1, 40, "critical"),
        (40, 40, "success"),
        (41, 40, "failure"),
        (96, 40, "fumble"),
        (96, 50, "failure"),
        (100, 90, "fumble"),
    ],
)
def test_a_d100_rolls_under(roll, target, outcome):
    assert judge_under(roll, target) == outcome


@pytest.mark.parametrize(
    ("natural", "total", "outcome"),
    [
        (20, 22, "critical"),
        (13, 15, "success"),
        (12, 14, "failure"),
        (1, 3, "fumble"),
        (1, 15, "success"),
        (20, 14, "failure"),
    ],
)
def test_a_d20_meets_or_beats(natural, total, outcome):
    assert judge_over(natural, total, dc=15) == outcome


@given(
    st.lists(st.sampled_from([*"0126d%f()+-*/x,.!<>=[]# kphle", "d6", "rr", "mi", "adv", "（", "½", "İ"]), max_size=12)
)
def test_any_text_is_rolled_or_refused(pieces):
    text = "".join(pieces)
    try:
        throws, rest = roll_typed(text)
    except Refusal:
        return
    assert throws
    assert text.strip().endswith(rest)


@pytest.mark.parametrize(
    ("text", "dice", "reason"),
    [
        ("", ["1d100"], ""),
        ("dodge", ["1d100"], "dodge"),
        ("侦查", ["1d100"], "侦查"),
        ("(quietly) listen", ["1d100"], "(quietly) listen"),
        ("1d100<=100 聆听（风声）", ["1d100<=100"], "聆听（风声）"),
        ("１Ｄ１００ ≤ ６５　Ｓｐｏｔ①", ["1d100 <= 65"], "Ｓｐｏｔ①"),
        ("1d6伤害", ["1d6"], "伤害"),
        ("1d6（伤害）", ["1d6"], "（伤害）"),
        ("1d20+5 dis climb", ["1d20+5 dis"], "climb"),
        ("1d20 + 5 disarm", ["1d20 + 5"], "disarm"),
        ("1d20 advance", ["1d20"], "advance"),
        ("1d20 - Climb", ["1d20"], "- Climb"),
        ("1d20 x-ray", ["1d20"], "x-ray"),
        ("1d20 *sneaks*", ["1d20"], "*sneaks*"),
        ("1d20 3 goblins", ["1d20"], "3 goblins"),
        ("1d20 then 1d6", ["1d20"], "then 1d6"),
        ("1d6 [Fire]", ["1d6"], "[Fire]"),
        ("1d6 [fire] + 2 burn", ["1d6 [fire] + 2"], "burn"),
        ("2+3", ["2+3"], ""),
        ("3#1d6", ["1d6"] * 3, ""),
        ("２＃ 4d6k3 Strength", ["4d6k3"] * 2, "Strength"),
    ],
)
def test_what_follows_the_command_is_split_into_dice_and_reason(text, dice, reason):
    throws, rest = roll_typed(text)

    assert ([throw.expression for throw in throws], rest) == (dice, reason)


def test_repeated_throws_are_separate():
    assert len({throw.total for throw in roll_typed("3#1d1000000000")[0]}) == 3


@pytest.mark.parametrize(
    "text",
    [
        *["d", "adv", "<=65", "attack 1d20", "攻击1d20", "(1d6", "2nd try", "1d20climb", "1d20 + dex", "1d20+力量"],
        *["1d20-力量", "1d20 -", "1d100<=", "1d6=3", "4d6 k3", "4d6d1", "1d20 1d6", "1d20 adv dis", "1d20 adv +5"],
        *["1d6!>4", "1d6 !", "2d20 adv", "0#1d6", "21#1d6", "2#3#1d6", "1d20＋"],
    ],
)
def test_an_ambiguous_command_is_refused_with_an_example(text):
    with pytest.raises(Refusal, match=r"as in|like"):
        roll_typed(text)


@pytest.mark.parametrize("text", ["9" * 8000, "(" * 8000, "1d6" + "+1" * 4000], ids=["number", "brackets", "sum"])
def test_overlong_dice_are_never_cut_into_dice_and_a_reason(text):
    with pytest.raises(Refusal, match="at most 200"):
        roll_typed(text)


@pytest.mark.parametrize(
    ("expression", "dice"),
    [("1d6*5", [6]), ("1d20-1d4", [20, 4]), ("3d6kh2+1", [6, 6, 6]), ("1d6*10+1d6", [6, 6]), ("3d4>=3", [4, 4, 4])],
)
def test_every_possible_total_is_found(expression, dice):
    landings = itertools.product(*(range(1, sides + 1) for sides in dice))
    for total in {throw_showing(expression, shown).total for shown in landings}:
        throw = throw_with_total(expression, total)

        assert throw.total == total
        assert throw == throw_showing(expression, [face.value for face in throw.faces])


@pytest.mark.parametrize(
    ("expression", "total"),
    [
        ("500d6", 3000),
        ("500d6", 501),
        ("1d20*1d20*1d20", 455),
        ("1d20*1d20*1d20", 6859),
        ("20d20kl1", 19),
        ("1d6!", 40),
        ("1d1000000", 123456),
        ("1d6/(1d2-1)", 6),
    ],
)
def test_an_unlikely_total_is_found(expression, total):
    assert throw_with_total(expression, total).total == total


@pytest.mark.parametrize(("expression", "total"), [("1d6", 99), ("2d6", 1), ("3d6x5", 16), ("1d6!", 6), ("1d1!", 1)])
def test_an_impossible_total_is_refused(expression, total, monkeypatch):
    monkeypatch.setattr("rooms.authoring.scripted_dice.MAX_STEPS", MAX_STEPS // 10)

    with pytest.raises(Refusal, match=f"cannot give a total of {total}"):
        throw_with_total(expression, total)


def test_a_scripted_comparison_has_its_outcome():
    assert throw_with_total("1d100<=65", 66) == Throw("1d100<=65", [(100, 66, True)], 66, 65, "failure")


PLAIN, COMPARED = Throw("1d6", [], 4), Throw("1d6>=3", [], 4, 3, "success")


@pytest.mark.parametrize(
    ("rolled", "sentence"),
    [
        (Rolled(PLAIN, "Ada"), "Ada rolls 1d6 = 4."),
        (Rolled(PLAIN, "Ada", "luck"), "Ada rolls 1d6 = 4. (luck)"),
        (Rolled(COMPARED, "Ada"), "Ada rolls 1d6>=3 = 4 against 3. Success."),
        (Rolled(COMPARED, "Ada", "Luck", 0, "fumble"), "Ada checks Luck: 1d6>=3 = 4 against 0. Fumble."),
        (
            Rolled(PLAIN, "Ada", "Luck", None, "success", "Partial"),
            "Ada checks Luck: 1d6 = 4. Partial (Success).",
        ),
        (Rolled(PLAIN, "Ada", "", None, "success", "Hard Success"), "Ada rolls 1d6 = 4. Hard Success."),
    ],
)
def test_a_roll_reads_as_a_sentence(rolled, sentence):
    with translation.override("en"):
        assert sentence_of(rolled) == sentence
