"""How notes reach the prompt."""

import pytest

from cards.formats.notes.module import MAX_PART_BYTES
from cards.prompt.prepared import PreparedCard
from hooks.base.text import estimate_tokens
from tests.cards.formats.notes.samples import NOTES, read
from tests.cards.story import Story

FILLER = "".join(f"## Field {number}\n**Note:** {'The wind blows. ' * 30}\n" for number in range(100, 200))
LONG = f"""# The Tin Orchard
{FILLER}
## 3. The Cider Press (locked)
PRESS
### Clues
PRESS-CLUES
## Chapel
**Mother Quill** prays here. QUILL
### Clues
CHAPEL-CLUES
## 地窖
**「老周」**在这里。CELLAR
"""
MARKERS = ["PRESS\n", "PRESS-CLUES", "QUILL", "CHAPEL-CLUES", "CELLAR"]


def story_of(text, budget=4000):
    story = Story({"entries": []}, budget_tokens=budget)
    story.cards = [PreparedCard(read(text).card)]
    return story


def test_a_module_that_fits_is_whole_and_in_order_in_the_part_that_providers_cache():
    turn = story_of(NOTES).play()

    assert turn.stable.index("buried the bell") < turn.stable.index("paid in apples") < turn.stable.index("Tam Ferro")
    assert all(section.secret for section in turn.composed.stable)
    assert turn.changing == ""


@pytest.mark.parametrize(
    ("words", "fired"),
    [
        ("I wait.", []),
        ("I try the cider press.", ["PRESS\n", "PRESS-CLUES"]),
        ("Where is Quill?", ["QUILL"]),
        ("Who is praying?", ["QUILL"]),
        ("我去问老周。", ["CELLAR"]),
        ("I look for the chapel.", ["QUILL", "CHAPEL-CLUES"]),
    ],
)
def test_a_longer_module_gives_the_sections_that_match(words, fired):
    turn = story_of(LONG).play(words)

    matched = {step.detail["entry"] for step in turn.trace.steps if "match number" in step.detail.get("reason", "")}
    texts = "".join(f"{item.text}\n" for item in turn.composed.changing if item.title[len("Lore: ") :] in matched)
    assert [marker for marker in MARKERS if marker in texts] == fired
    assert turn.warnings == []


def test_a_longer_module_fills_the_budget_behind_a_start_that_stays_the_same():
    story = story_of(LONG)
    first, second = story.play("I wait."), story.play("I try the cider press.")

    assert first.stable == second.stable
    assert [section.title for section in first.composed.stable][:2] == ["Lore: Field 100", "Lore: Field 101"]
    assert estimate_tokens(first.prompt) > 0.75 * 4000
    assert "Field" not in first.composed.stable[0].text


def test_a_word_that_every_section_mentions_still_finds_the_one_that_has_it_in_its_title():
    assert "VANE" in story_of(f"{LONG}## The wind\n{'VANE ' * 99}").play("I feel the wind.").changing


def test_no_budget_is_overrun():
    for budget in range(100, 260, 3):
        assert estimate_tokens(story_of(NOTES, budget).play().prompt) <= budget


@pytest.mark.parametrize("text", ["A line of prose.\n\n" * 2000, "字" * 9001], ids=["paragraphs", "unbroken"])
def test_a_long_section_is_cut_into_parts_that_lose_nothing(text):
    entries = read(f"## Saga\nx{text}").card.entries
    parts = [entry.content for entry in entries]

    assert [entry.title for entry in entries][:2] == ["Saga", "Saga (2)"]
    assert max(len(part.encode()) for part in parts) <= MAX_PART_BYTES + 3
    assert "".join("".join(parts).split()) == "".join(f"x{text}".split())


def test_notes_are_prose_and_only_names_are_macros():
    prose = "@@dont_activate <% throw 1 %> {{roll:1d6}} {{setvar::a::b}} \\{\\{ <user> {{// no}}"
    story = story_of(f"# T\n## Opening\n{{{{user}}}} {prose}\n## [InitVar] @INJECT\n{prose} {{{{ User }}}}")

    turn = story.play()

    assert f"{prose} Ada" in turn.prompt
    assert turn.warnings == []
    assert story.open().text == f"Ada {prose}"
