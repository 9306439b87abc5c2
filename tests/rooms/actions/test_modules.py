"""Markdown notes in a room."""

from unittest.mock import Mock

import pytest

from hooks.base.errors import Refusal
from rooms.actions import characters
from tests.cards.formats.notes.samples import NOTES, png
from tests.support.cards import archive
from tests.support.model_server import call
from tests.support.table import update, upload

FRONT_MATTER = """---
clock: 1926-03-15 21:00
skills: [coc7]
variables:
  murderer: SECRET
  bells: {kind: number, max: 3}
---
"""


def bring(table, notes=NOTES):
    return table.command(
        ".import notes.zip world", upload("notes.zip", archive({"notes.md": notes, "tree.png": png()}))
    )


def test_players_read_the_opening_and_the_ai_keeper_reads_the_rest(table):
    report = bring(table)
    table.play()

    assert "Characters to claim: Odile Marsh; Tam Ferro." in report["message"]
    assert table.story(table.player)[0] == "Frost has silvered every tree but one."
    assert "SECRET" in table.model.asked["ruling"][-1].text
    assert "SECRET" not in table.all_for(table.player)


def test_a_handout_comes_before_the_reply_and_only_to_those_it_is_for(table):
    bring(table)
    ada, bo = table.player, table.join("Bo")

    table.play(call("show_handout", title="receipt", to="Ada"), "She reads.")

    assert [line[:8] for line in table.story(ada)[-2:]] == ["One bell", "She read"]
    assert "apples" not in table.all_for(bo)


def test_a_keeper_shows_a_handout_by_hand(table):
    bring(table)

    table.command(".show rec")

    assert table.frames(table.player)[-1]["handout"] == "The receipt"


def test_the_ai_keeper_remembers_who_was_shown_a_handout_by_hand_even_after_an_undo(table):
    bring(table)
    ada = table.player
    table.command(".show rec @Ada")
    table.play()
    table.command(".undo")

    table.play()
    table.play()

    assert table.prompt.count("Handout shown (known only to Ada): The receipt") == 1
    assert [handout["title"] for handout in table.state(ada)["handouts"]] == ["The receipt"]


def test_front_matter_sets_the_room_up_and_the_skills_aliases_fill_the_sheets(table):
    report = bring(table, FRONT_MATTER + NOTES.replace("Swim", "游泳"))

    table.command(".pc claim odile", by=table.player)

    assert report["warnings"] == []
    assert (table.get("clock/")["time"], table.shown()) == ("1926-03-15 21:00", {"bells": 0})
    assert {"hp": 11, "spot_hidden": 65, "swim": 40}.items() <= table.sheet().items()


def test_front_matter_sets_the_pace(table):
    bring(table, f"---\npace: round\n---\n{NOTES}")

    assert table.get("")["pace"] == "round"


@pytest.mark.parametrize("line", ["skills: [nowhere]", f"clock: {'x' * 151}", "nowhere: 1"], ids=lambda line: line[:5])
def test_front_matter_that_cannot_be_followed_is_reported_and_the_rest_plays(table, line):
    report = bring(table, f"---\n{line}\n---\n{NOTES}")

    assert len(report["warnings"]) == 1
    assert table.room.characters.count() == 2


def test_edited_notes_change_what_play_has_not(table):
    bring(table, FRONT_MATTER + NOTES)
    table.command(".pc claim odile", by=table.player)
    table.play(call("game_clock", action="advance", value="1h"), call("set_variable", var_id="bells", value=2))
    table.commands(".st @Odile hp-4", ".show receipt")
    characters.delete_character(table.keeper, table.room.characters.get(name="Tam Ferro").number)
    story = table.story()
    edited = (
        NOTES.replace("| 11 |", "| 12 |")
        .replace("Swim 40", "Swim 45")
        .replace("buried", "sold")
        .replace("Frost", "Ash")
    )

    bring(table, FRONT_MATTER.replace("21:00", "09:00") + edited + "| Wren | 9 | |\n")

    assert (table.story(), table.shown(), table.get("clock/")["time"]) == (story, {"bells": 2}, "1926-03-15 22:00")
    assert {"hp": 7, "swim": 45}.items() <= table.sheet().items()
    assert table.command(".pc")["message"] == "Wren"
    table.play()
    assert "sold the bell" in table.model.asked["ruling"][-1].text


def test_an_edited_opening_replaces_the_first_until_the_story_begins(table):
    bring(table)

    bring(table, NOTES.replace("Frost", "Ash"))

    assert table.story() == ["Ash has silvered every tree but one."]


def test_a_character_that_a_keeper_has_renamed_is_not_made_again(table):
    bring(table)
    characters.edit_character(table.keeper, table.room.characters.get(name="Tam Ferro").number, name="Tamsin")

    report = bring(table, NOTES.replace("Dodge 35", "Dodge 45"))

    assert sorted(table.room.characters.values_list("name", flat=True)) == ["Odile Marsh", "Tamsin"]
    assert "Tam Ferro has been renamed or deleted" in report["warnings"][0]


def test_a_claimed_character_follows_a_name_that_the_notes_correct(table):
    bring(table)
    table.command(".pc claim odile", by=table.player)

    report = bring(table, NOTES.replace("Odile Marsh", "Odile March").replace("Swim 40", "Swim 45"))

    assert report["warnings"] == ["Odile Marsh is now called Odile March, as in the notes."]
    assert (table.command(".pc")["message"], table.sheet()["Swim"]) == ("Tam Ferro", 45)


def test_what_is_hidden_of_the_user_stays_hidden_under_a_name_that_the_notes_correct(table):
    bring(table)
    table.command(".pc claim odile", by=table.player)
    table.commands(".var expose *", ".var hide {{user}}.curse")

    bring(table, NOTES.replace("Odile Marsh", "Odile March"))
    table.play(update("_.set('{{user}}.curse', 'SECRET')"))

    assert table.tree == {"Odile March": {"curse": "SECRET"}}
    assert table.shown() == {}


def test_the_report_says_what_changed_and_how_much_fits(table):
    assert "All of it fits" in bring(table)["message"]

    report = bring(table, NOTES.replace("The truth", "Cellar") + f"## Saga\n{'Long. ' * 100_000}")["message"]

    assert "since the earlier version: Cellar; Saga; Saga (2)" in report
    assert "Gone since the earlier version: The truth." in report
    assert "% fits" in report


def test_an_opening_that_is_now_all_kept_back_leaves_the_room(table):
    bring(table)

    bring(table, NOTES.replace("Frost", "- Frost"))

    assert table.story() == []


def test_an_import_that_fails_at_its_last_step_leaves_nothing(table, monkeypatch):
    monkeypatch.setattr("rooms.actions.modules.fill_sheet", Mock(side_effect=Refusal("No.")))

    table.refusal(".import notes.md world", upload("notes.md", (FRONT_MATTER + NOTES).encode()))

    room = table.room
    assert [rows.count() for rows in (room.imported_cards, room.enabled_skills, room.characters.free())] == [0, 0, 0]
    assert table.story() == []


def test_the_ai_keeper_begins_a_story_that_has_no_opening(table):
    bring(table, "# Orchard\nFrost lies on the trees.")
    assert table.try_command(".begin", by=table.player).status_code == 403

    table.play("You stand among white trees.", words=".begin", by=table.join("Kim", "keeper"))

    assert table.story() == ["You stand among white trees."]
    assert "Open the story" in table.prompt
    assert "begun already" in table.refusal(".begin")
