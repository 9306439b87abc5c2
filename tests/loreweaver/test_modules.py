"""The bundled investigation."""

import pytest

from cards.library import read_upload
from hooks import events
from loreweaver.modules import bundled_module
from tests.hooks.turns import START, play


def read(locale):
    return read_upload(*bundled_module(locale))[1]


@pytest.mark.parametrize(("locale", "name"), [("en", "Line Nine"), ("zh-hans", "九号线"), ("fr", "Line Nine")])
def test_it_imports_without_a_warning_and_has_all_its_parts(locale, name):
    file = read(locale)
    card, notes = file.card, file.card.notes

    assert (card.name, notes.skills, len(card.greetings), file.warnings) == (name, ["coc7"], 1, [])
    assert [len(handout.pictures) for handout in notes.handouts] == [0, 0, 0, 0, 1]
    assert [len(character.values) for character in notes.characters] == [18, 18, 18]


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_the_keepers_text_says_where_each_handout_is_found(locale):
    card = read(locale).card
    headings = {handout.heading for handout in card.notes.handouts}
    text = " ".join(" ".join(entry.content.split()) for entry in card.entries if entry.title not in headings)

    assert [handout.title for handout in card.notes.handouts if handout.title not in text] == []


def test_both_languages_give_the_same_numbers():
    english, chinese = (
        [list(item.values.values()) for item in read(tag).card.notes.characters] for tag in ("en", "zh")
    )

    assert english == chinese


@pytest.mark.parametrize(("time", "feet"), [("1927-11-04 21:29", 0), ("1927-11-04 22:30", 3), ("1927-11-05 00:00", 6)])
def test_the_water_follows_the_clock(time, feet):
    advanced = events.ClockAdvanced(from_="1927-11-04 21:00", to=time, delta="", minutes=1)

    turn = play(*read("en").card.scripts, fire=[advanced], values={"water": 0, "effie_safe": False})

    assert turn.writes == [("set", "water", feet)]


@pytest.mark.parametrize(
    ("water", "safe", "told"), [(2, False, ["The gauge"]), (6, False, ["Midnight "]), (6, True, [])]
)
def test_the_keeper_is_reminded_of_the_deadline_until_effie_is_safe(water, safe, told):
    turn = play(*read("en").card.scripts, fire=[START], values={"water": water, "effie_safe": safe})

    assert [text[:9] for text in turn.gathered("injections")] == told
