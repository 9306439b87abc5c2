"""Notes whose headings are plain lines."""

import pytest

from tests.cards.formats.notes.samples import read, read_zipped


@pytest.mark.parametrize(
    "headings",
    [
        ("1. Opening", "2. Who lives here?", "3. The truth", "3.1 The well", "4. Handout 1: Bill"),
        ("一、开场", "二、夜里，有人敲门", "三、真相", "（一）井", "四、手卡：Bill"),
        ("【开场】", "【客栈】", "【真相】", "1、井", "【手卡】Bill"),
        ("OPENING", "THE INN", "THE TRUTH", "1. The well", "HANDOUT: BILL"),
        ("**Opening**", "**The inn**", "**The truth**", "1) The well", "**Handout: Bill**"),
        ("Opening:", "The inn", "The cellar {.sealed}", "The well {.sealed}", "Handout: Bill"),
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_they_part_the_notes_as_markdowns_do(headings, gap):
    texts = ["Frost.", "Quill lies.", "Tam did it.", "It is dry.", "Paid."]
    card = read(gap.join(line for pair in zip(headings, texts, strict=True) for line in pair), "a.txt").card

    assert [reading.kind for reading in card.notes.readings] == ["opening", "lore", "sealed", "sealed", "handout"]
    assert (card.greetings, card.notes.handouts[0].text) == (["Frost."], "Paid.")


def test_a_list_a_headline_and_a_signature_are_no_headings():
    text = "MAN FOUND\n\n1. Rope\n2. Lamp\n\nSilas Crane"

    assert read(f"I. Handout\n\n{text}\n\nII. The inn\n\nx", "a.txt").card.notes.handouts[0].text == text


@pytest.mark.parametrize(
    ("heading", "missed"),
    [("1. Handout", "2. The mill."), ("HANDOUT", "The mill"), ("开场", "背景：如下。"), ("【开场】", "【背景】如下。")],
)
def test_players_get_nothing_after_a_line_that_may_be_a_heading(heading, missed):
    card = read(f"{heading}\nFrost.\n\n{missed}\n\nTam did it.", "a.txt").card

    assert [*card.greetings, *(handout.text for handout in card.notes.handouts)] == ["Frost."]
    assert "Tam did it." in card.notes.readings[0].kept_back


def test_a_keepers_choice_makes_a_plain_line_a_heading():
    card = read("The cellar {.sealed}\nIt is dark.\nRats: 3\nTam waits.", "a.txt").card

    assert [(entry.sealed, "Keeper" in entry.content) for entry in card.entries] == [(True, False)]


def test_notes_with_markdown_headings_get_no_others():
    assert len(read("# T\n## Inn\n一、开场\nx").card.notes.readings) == 2


def test_a_note_in_a_folder_gets_them_too():
    card = read_zipped({"Inn.txt": "一、客栈\n有雪。\n二、真相\n掌柜。", "Mill.txt": "x"}).card

    assert [entry.content for entry in card.entries if entry.sealed] == ["(Under “Inn”)\n掌柜。"]
