import pytest

from hooks.base.errors import Refusal
from rooms.game.clock import advance, date_and_time, read_delta


@pytest.mark.parametrize(
    ("span", "minutes"),
    [
        ("+30 minutes", 30),
        ("2h", 120),
        ("+1天2小时", 1560),
        ("2小时后", 120),
        ("＋２个小时", 120),
        ("1h30m", 90),
        ("1.5 Hours", 90),
        ("1 day, 2 hours and 5 minutes", 1565),
    ],
)
def test_spans_are_read(span, minutes):
    assert read_delta(span) == minutes


@pytest.mark.parametrize("span", ["", "30", "-2h", "soon", "2 months", "1h 30", "9" * 100 + "d", "1h" * 100])
def test_an_unclear_span_is_refused(span):
    with pytest.raises(Refusal):
        read_delta(span)


@pytest.mark.parametrize(
    ("face", "minutes", "later"),
    [
        ("1926-03-15 14:00", 30, "1926-03-15 14:30"),
        ("1924-02-28 23:00", 120, "1924-02-29 01:00"),
        ("1926/3/15", 1440, "1926/03/16"),
        ("1926年3月15日 14:00", 1440, "1926年3月16日 14:00"),
        ("D1 09:00", 1500, "D2 10:00"),
        ("Day 3, 9:00", 60, "Day 3 10:00"),
        ("第3天 22:00", 180, "第4天 01:00"),
        ("第３天 ２２：００", 60, "第3天 23:00"),
        ("22:00", 60, "23:00"),
        ("22:00", 180, "D2 01:00"),
        ("", 90, "D1 01:30"),
        ("Dusk", 150, "Dusk (+2h 30m)"),
        ("Dusk (+23h 30m)", 45, "Dusk (+1d 15m)"),
        ("1926-13-40", 60, "1926-13-40 (+1h)"),
    ],
)
def test_a_face_keeps_its_style_as_it_advances(face, minutes, later):
    assert advance(face, minutes) == later


def test_a_face_splits_into_a_date_and_a_time():
    assert [date_and_time("D2 01:00"), date_and_time("Dusk")] == [("D2", "01:00"), ("Dusk", "Dusk")]
