"""What each section becomes, and that players get nothing else."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cards.reports import describe_notes
from hooks.base.errors import Refusal
from rooms.keeper.snapshot import PlayableHandout, handout_called
from tests.cards.formats.notes.samples import NOTES, lore, read


def test_each_section_becomes_what_its_heading_says():
    card = read(NOTES).card

    assert (card.name, card.greetings) == ("The Tin Orchard", ["Frost has silvered every tree but one."])
    assert [(entry.title, entry.secret) for entry in card.entries] == [
        ("The truth", True),
        ("Handout: The receipt", True),
        ("Characters", True),
    ]
    assert [(item.title, item.text) for item in card.notes.handouts] == [("The receipt", "One bell, paid in apples.")]


def test_the_report_says_how_each_section_was_read():
    text = NOTES.replace("but one.", "but one.\n- Clue: a bell.").replace("Dodge 35", "Dodge 35, knits")

    assert describe_notes(read(text + "## Crow\nAC 12, HP 2, STR 2, DEX 14, CON 8, INT 2").card) == [
        "Players will read: “Frost has silvered every tree but one.”",
        "The handout “The receipt”, once it is shown: “One bell, paid in apples.”",
        "Kept back in “Opening”: “- Clue: a bell.”.",
        "Sealed until the story reveals them: The truth.",
        "Handouts, which players see once they are shown: Handout: The receipt.",
        "Characters to claim: Odile Marsh; Tam Ferro.",
        "Creatures: Crow.",
        "Kept as text, which no roll uses: Tam Ferro, Skills: knits.",
        "Missing characteristics: Odile Marsh (STR, CON, SIZ, DEX, APP, INT, POW, EDU); "
        "Tam Ferro (STR, CON, SIZ, DEX, APP, INT, POW, EDU).",
        "Lore for the Keeper alone: The Tin Orchard.",
    ]


@pytest.mark.parametrize(
    "heading",
    [
        "Opening\n-------",
        "Opening\n===",
        "## 1. Opening",
        "## 2.1 **Opening** ##",
        "## _OPENING_ (the Keeper reads this aloud)",
        "## 🎬 Opening: the orchard",
        "## Part 1: Opening scene",
        "## Opening {#opening}",
        "## [Opening](#top)",
        "<h2>Opening</h2>",
        "## 一、开场白（朗读）",
        "##开场",
        "##　【開場】",
    ],
)
def test_an_opening_is_known_however_its_heading_is_written(heading):
    assert read(f"# T\n\n{heading}\nFrost.\n\n## Truth\nSECRET").card.greetings == ["Frost."]


@pytest.mark.parametrize(
    "heading",
    [
        "## Opening the vault",
        "## Openings",
        "## Opening (Keeper only)",
        "## Opening: GM notes",
        "## 开场（KP须知）",
        "## 开场之前",
        "> ## Opening",
        "```\n## Opening\n```",
        "    ## Opening",
        "<!--\n## Opening\n-->",
        "## Handout: The truth (do not show)",
        "## Handout 2: The map (GM version)",
        "## Handout 2 – Keeper's copy",
        "## 手卡：地图（KP版）",
        "## Handouts\nSECRET\n### The letter",
        "## Handouts and clues",
        "## Handout notes",
        "## 手卡说明",
    ],
)
def test_a_heading_that_is_in_doubt_shows_players_nothing(heading):
    card = read(f"# T\n\n{heading}\nSECRET").card

    assert (card.greetings, card.notes.handouts) == ([], [])
    assert "SECRET" in lore(card)


@pytest.mark.parametrize("heading", ["Opening", "Handout: The note"])
@pytest.mark.parametrize(
    "rest",
    [
        " <!-- SECRET -->",
        "<!-- SECRET\n\nSECRET -->",
        "\n<!-- SECRET, never closed\n\nSECRET",
        "\n<!-- never closed\n## Truth\nSECRET <!-- later --> SECRET",
        " %%SECRET%%",
        "\n### For the keeper\nSECRET",
        "\n##Truth\nSECRET",
        "\n#幕后\nSECRET",
        "\n\n**The truth**\nSECRET",
        "\n\n**Keeper's note:** SECRET\n\nSECRET",
        "\n\n**GM notes**\n\nSECRET",
        "\n\nKeeper note\n\nSECRET",
        "\n- KP：SECRET",
        "\n\n【守秘人信息】SECRET",
        " (Keeper: SECRET)",
        " \\[DM only: SECRET\\]",
        "\n\nDM Note \\- SECRET",
        "\n\nNote to self: SECRET",
        "\n\nTODO: SECRET",
        " ||SECRET||",
        " (secretly a SECRET)",
        "^[A SECRET footnote]",
        "\n\nGive this to the players\nonce the SECRET is out.",
        "\n\n读完需要SC 1/1d4，SECRET。",
        "\n===== KP ONLY =====\nSECRET",
        "\n\n--- Secrets ---\nSECRET",
        "\n\n**Keeper only below this line**\n\nSECRET",
        "\n\n——以下为KP信息——\nSECRET",
        "\n\n（以下內容請勿讓玩家看到）\nSECRET",
        "\n\nDo not read this to the players: SECRET",
        "\n:::spoiler\nSECRET\n:::",
        "\n\n>! SECRET !<",
        ' <span style="display:none">SECRET</span>',
        " (Keeper: a (very) SECRET\nSECRET)",
        " **Keeper:** SECRET",
        "\n\n> [!secret]- Who\n> SECRET\nSECRET",
        "\n\n> [!note] Keeper only\n> SECRET",
        "\n\n> **Keeper:** SECRET",
        "\n\n[//]: # (A SECRET\nof two lines)",
        "\n\n> ### Keeper\n> SECRET",
        "\n<details><summary>More</summary>\nSECRET</details>",
        "\n\n[//]: # (SECRET)",
        "\n[//]: # (SECRET)",
        "\n[map]: art/SECRET.png",
        "\n\n> [//]: # (SECRET)",
        "\n\n- [//]: # (A SECRET\n  of two SECRET lines)",
        "\n\n> [!note] SECRET\nTruth\n===\n\nSECRET",
        "\n\n[^1]: A SECRET footnote",
        "\n---\nSECRET",
        "\n\n---\n\n## Truth\nSECRET",
        "\n\n```\n## Truth\nSECRET",
    ],
)
def test_what_is_for_the_keeper_stays_in_the_lore_alone(heading, rest):
    card = read(f"# T\n## {heading}\nFrost.{rest}").card

    assert [*card.greetings, *(item.text for item in card.notes.handouts)] == ["Frost."]
    assert "SECRET" in lore(card)


def test_a_handout_is_otherwise_word_for_word():
    text = "*Tam*,  \nthe keeper left.\n\n```\n# 4 <!-- 5\n\n\n6\n```\n\n> ## WANTED\n\n***\n\nAt 100%% speed![sic]"
    text += "\n\n|a||b||c|\n\nDo not read the book: the keeper only sleeps."
    file = read(f"## Handout\n{text}\n\n## Next\nx")

    assert (file.card.notes.handouts[0].text, file.warnings) == (text, [])


def test_the_text_after_a_quoted_aside_is_shown_and_the_keeper_is_told():
    file = read("## Opening\nFrost.\n\n> **Keeper:** SECRET\n\nA bell rings.")

    assert file.card.greetings == ["Frost.\n\nA bell rings."]
    assert file.card.notes.readings[0].kept_back == ["**Keeper:** SECRET"]


@pytest.mark.parametrize("above", ["Frost.", "- Frost.", "> Frost.", "    Frost."])
@pytest.mark.parametrize("heading", ["The SECRET bell\n---", "The SECRET bell.\n==="])
def test_a_line_that_may_be_an_underlined_heading_is_kept_back(above, heading):
    card = read(f"## Handout\nDear Tam,\n\n{above}\n{heading}\nSECRET").card

    assert "SECRET" not in card.notes.handouts[0].text
    assert "Frost." in lore(card) + card.entries[-1].title


def test_a_heading_after_a_list_ends_its_section_and_one_in_the_lists_code_does_not():
    text = "- Frost.\n  ```\n  # 4\n  ```"

    assert read(f"## Handout\n{text}\n  ## Later\nSECRET").card.notes.handouts[0].text == text


@pytest.mark.parametrize("mark", ["```", "<!--", "%%"])
def test_a_mark_that_is_never_closed_is_reported_and_swallows_no_heading(mark):
    file = read(f"---\nname: T\n---\n## Opening\nFrost.\n{mark}\nSECRET\n## Truth\nSECRET")

    assert file.warnings == [f"The “{mark}” on line 6 is never closed."]
    assert [(item.kind, item.line) for item in file.card.notes.readings] == [("opening", 4), ("sealed", 8)]


def test_only_the_first_opening_greets():
    card = read("## Opening\nFrost.\n## Opening (second night)\nSECRET").card

    assert (card.greetings, lore(card)) == (["Frost."], "SECRET")


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("Handout 2: The letter", "The letter"),
        ("**Handout #3** – The letter (once Tam is dead)", "The letter"),
        ("4.1 Player handout B. The letter", "The letter"),
        ("Handout (The letter)", "The letter"),
        ("Handout 1 (once Tam is dead)", "Handout 1"),
        ("Handout A torn page", "A torn page"),
        ("Handout: The keeper's log", "The keeper's log"),
        ("Handout 1926 almanac", "1926 almanac"),
        ("Handout 2 <!-- forged -->", "Handout 2"),
        ("手卡一：《船票》", "船票"),
        ("【线索卡】一封信", "一封信"),
        ("线索卡②　一封信", "一封信"),
    ],
)
def test_players_get_a_handouts_title_without_its_label_or_remark(heading, title):
    assert read(f"## {heading}\nText").card.notes.handouts[0].title == title


def test_a_handout_is_found_by_a_part_of_its_title_or_heading():
    text = "## Handouts\nx\n### Handout 1: Map\na\n### Handout 12: Map\nb\n### Handout 3: Old letter\nc"
    handouts = [PlayableHandout(handout, {}) for handout in read(text).card.notes.handouts]
    found = [handout_called(name, handouts) for name in ("map", "Map (2)", "handout 1", "lett")]

    assert [one.handout.text for one in found] == list("abac")
    with pytest.raises(Refusal, match="The handouts are: Map; Map \\(2\\); Old letter"):
        handout_called("key", handouts)


@pytest.mark.parametrize(
    ("text", "filename", "name"),
    [
        ("Draft.\n\n## Part\nx\n\nThe *Tin* Orchard\n===\n", "a.md", "The Tin Orchard"),
        ("---\nname: 1926\n---\n# Other\n", "a.md", "1926"),
        ("# Opening\nx\n# Truth\ny", "C:\\games\\锡果园.MD", "锡果园"),
        ("# The inn\nx\n## Cellar\n# The mill\ny", "Orchard.md", "Orchard"),
        ("# The Tin Orchard\n## Inn\n# Appendix A\ny", "a.md", "The Tin Orchard"),
        ("Only prose.", "Orchard 0123456789abcdef0123456789abcdef.Markdown", "Orchard"),
    ],
)
def test_the_module_is_named_by_its_front_matter_or_title_or_file(text, filename, name):
    assert read(text, filename).card.name == name


def test_front_matter_gives_the_settings():
    file = read(
        "\n---\nClock: 1926-03-15 14:00\npace：Round\nskills: coc7, omens\ntags: [a]\nvariables:\n"
        "  frost: {maximum: 5, default: 1}\n  murderer: Quill\n---\n# T\nx"
    )
    notes = file.card.notes

    assert (notes.clock, notes.pace, notes.skills) == ("1926-03-15 14:00", "round", ["coc7", "omens"])
    assert [(item.id, item.kind, item.initial, item.visibility) for item in file.card.declarations] == [
        ("frost", "number", 1, "player"),
        ("murderer", "text", "Quill", "keeper"),
    ]
    assert "not used: tags" in file.warnings[0]


@pytest.mark.parametrize("alarms", ["[{at: 23:00, note: Fog}]", "\n  23:00: Fog", "\n- 23:00: Fog"])
def test_front_matter_gives_alarms_and_who_rolls(alarms):
    notes = read(f"---\ndice: Players\nalarms: {alarms}\n---\nx").card.notes

    assert (notes.dice, [(alarm.at, alarm.note) for alarm in notes.alarms]) == ("players", [("23:00", "Fog")])


def test_prose_between_two_rules_is_not_front_matter():
    assert "A cold night" in lore(read("---\n\nA cold night\n\n---\n# T\nx").card)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("clock: a: b", "ine 3"),
        ("alarms: [{at: 1}]", "“at” and “note”"),
        ("pace: fast", "each, round, post"),
        ("variables: [{id: a, kind: x}]", "“a” cannot"),
    ],
)
def test_broken_front_matter_is_refused_with_its_cause(line, cause):
    with pytest.raises(Refusal, match=cause):
        read(f"---\nname: T\n{line}\n---\nx")


PIECES = ["## Opening", "## Handout", "### A", "```", "<!--", "-->", "%%", "---", "===", "", "> ", "|a|b|\n|-|-|"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "## Characters", "![a](b)", "[a]: b", "Text."]), max_size=12))
def test_no_mixture_of_marks_loses_text(pieces):
    card = read("\n".join([*pieces, "", "LAST"])).card

    assert "LAST" in lore(card) + "".join(card.greetings)
