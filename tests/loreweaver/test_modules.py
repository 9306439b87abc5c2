"""The bundled investigation. Its story is played by the scenarios beside its notes."""

import json

import pytest

from cards.library import bundled_module, read_upload
from tests.support.model_server import call
from tests.support.table import upload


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


@pytest.mark.parametrize("locale", ["en", "zh"])
def test_the_truth_in_three_parts_and_the_solution_are_sealed(locale):
    sealed = [entry for entry in read(locale).card.entries if entry.sealed]

    assert [len(entry.within) for entry in sealed] == [0, 1, 1, 1, 0]


def test_both_languages_give_the_same_numbers():
    english, chinese = (
        [list(item.values.values()) for item in read(tag).card.notes.characters] for tag in ("en", "zh")
    )

    assert english == chinese


def test_at_a_table_of_three_only_the_one_who_answers_hears_the_offer(table):
    file, name = bundled_module("en")
    table.command(f".import {name} world", upload(name, file.read()))
    table.command(".dice keeper")
    seats = maud, owen, leela = table.player, table.join("Bo"), table.join("Cy")
    for seat, character in zip(seats, ["maud", "Owen", "Rao"], strict=True):
        seat.types(f".pc claim {character}")
    table.model.replies(
        [
            call("show_handout", title="The voice", to="Maud"),
            call("skill_check", skill_name="Spot Hidden", actor="Owen"),
        ],
        "The bell stops.",
    )

    maud.types("I answer the telephone.")
    owen.types("I search the desk.")
    turn = leela.says("I watch Dray.")

    assert [(frame["actor"], frame["target"]) for frame in turn.of_type("dice")] == [("Owen Tace", 65)]
    assert "I have the board" in " ".join(maud.read_turn().lines)
    assert "I have the board" not in json.dumps([owen.read_turn(), owen.seen, leela.seen])
    assert [[item["id"] for item in member["variables"]] for member in turn.state["party"]] == [["hp"]] * 3
    assert table.warnings == ""
