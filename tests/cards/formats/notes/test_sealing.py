import importlib
import json

import pytest
from django.apps import apps

from cards.library import prepared_card
from cards.models import Card
from tests.cards.formats.notes.samples import read


def sealed(text):
    return {entry.title: entry.within for entry in read(text).card.entries if entry.sealed}


@pytest.mark.parametrize(
    "heading",
    [
        "The truth",
        "Keeper's truth (SECRET)",
        "2. The Truth About Tam",
        "Tam's secret",
        "Secret: the well",
        "[SPOILERS] Act three",
        "Solution",
        "What really happened",
        "The cellar {.sealed}",
        "The twist",
        "Keeper’s Information",
        "Background (DM only)",
        "守秘人信息",
        "故事背景（PL不可见）",
        "事件真相",
        "谜底",
        "幕后黑手",
        "三、村长的秘密",
    ],
)
def test_a_heading_about_a_secret_seals_its_section(heading):
    assert len(sealed(f"# T\n## {heading}\nx\n## Next\ny")) == 1


@pytest.mark.parametrize(
    "heading",
    [
        "The secret door",
        "The secretary",
        "Hall of Secrets",
        "Resolution",
        "Summary (no spoilers)",
        "Opening: the truth",
        "Handout: The solution",
        "The truth {.lore}",
        "Oliver Twist",
        "Keeper's notes",
        "秘密通道",
    ],
)
def test_other_headings_and_the_title_do_not(heading):
    assert sealed(f"# The Secret\nIntro.\n## {heading}\nx") == {}


def test_subsections_and_later_parts_are_sealed_with_their_section():
    text = f"# T\n## Truth\n{'Long. ' * 2000}\n### Tam\nx\n### Handout: Map\ny\n### Rumours {{.lore}}\nz\n## Inn\nw"

    assert sealed(text) == {"Truth": (), "Truth (2)": ("Truth",), "Tam": ("Truth",)}


def test_a_cast_list_in_a_sealed_section_is_sealed_and_not_offered_to_players():
    card = read("# T\n## The truth\n### Characters\nName|HP\n-|-\nTam|3").card

    assert (card.notes.characters, [entry.sealed for entry in card.entries]) == ([], [True])


def test_a_handout_with_nothing_to_show_stays_sealed_with_its_section():
    assert sealed("# T\n## Truth\n### Handout: Map\nKeeper: it is forged.") == {"Handout: Map": ("Truth",)}


def test_an_open_section_does_not_name_the_sealed_one_above_it():
    entries = read("# T\n## Tam's secret\n### Clues {.lore}\nx\n## Inn\n### Clues\ny").card.entries

    assert "Tam" not in str([entry for entry in entries if not entry.sealed])


def test_a_keeper_can_choose_what_any_section_becomes():
    text = "# T\n## Opening\na\n## Arrival {.opening}\nb\n## Map {.handout}\nc\n"
    text += "## Crew {.characters}\nName|HP\n-|-\nTam|9"
    card = read(text).card

    assert (card.greetings, card.notes.handouts[0].title, card.notes.characters[0].name) == (["b"], "Map", "Tam")


def test_a_module_that_0_2_0_stored_gets_the_same_seals(db):
    texts = [
        "# The Secret\nx",
        "## Truth\n### Tam\nx",
        "### Handout: Map\nx",
        "## Solution\nx",
        "## Solution (2)\nx",
        "## Inn\nx",
    ]
    entries = [{"title": text.split("\n")[-2].lstrip("# "), "content": text} for text in texts]
    content = json.dumps({"name": "The Secret", "entries": entries, "notes": {"readings": []}})
    Card.objects.create(name="The Secret", content=content, digest="old", entry_count=6, script_count=0)

    importlib.import_module("cards.migrations.0002_seal_modules_and_mark_scripts").seal_modules(apps, None)

    entries = prepared_card(Card.objects.get().digest).card.entries
    assert {entry.title: entry.within for entry in entries if entry.sealed} == {
        "Tam": ("Truth",),
        "Solution": (),
        "Solution (2)": ("Solution",),
    }
    assert {entry.content for entry in entries if not entry.sealed} == {"x"}
