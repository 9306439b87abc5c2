import pytest

from hooks.errors import Refusal
from rooms.game.dice import judge_over, judge_under, throw_dice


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
