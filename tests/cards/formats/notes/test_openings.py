"""An opening gives players only what is plainly theirs."""

import pytest

from tests.cards.formats.notes.samples import lore, read

BOX = "Frost has silvered every tree but one."


def opening(text):
    return read(f"# T\n\n## Opening\n{text}\n\n## Next\nx").card


@pytest.mark.parametrize(
    "aside",
    [
        "- Clue (Spot Hidden): HIDDEN",
        "1. HIDDEN\n\n   HIDDEN",
        "• HIDDEN",
        "⚠ HIDDEN",
        "一、HIDDEN",
        "| a | b |\n|-|-|\n| HIDDEN | 1 |",
        "{{note\n##### Who did it\nHIDDEN\n\nHIDDEN\n}}",
        "{{note HIDDEN}}",
        "{{monster,frame\n## HIDDEN\n{{wide\nHIDDEN\n}}\n}}",
        "<div class='note'>\nHIDDEN\n\nHIDDEN\n</div>",
        "<aside>\n💡 HIDDEN\n\nHIDDEN\n</aside>",
        "<details><summary>More</summary>HIDDEN</details>",
        ":::warning\nHIDDEN\n\nHIDDEN\n:::",
        "> [!gmonly]\n> HIDDEN, which runs on for a good many words.",
        "> [!quote] GM only\n> HIDDEN, which runs on for a good many words.",
        "> **Tactics.** HIDDEN, which runs on for a good many words.",
        "> Running the scene\n>\n> HIDDEN, which runs on for a good many words.",
        "> Clue: HIDDEN, which runs on for a good many words.",
        "> #### Running it\n> HIDDEN, which runs on for a good many words.",
        "> *If they ask him, HIDDEN, which runs on for many words.*",
        "```ad-note\nHIDDEN\n\nHIDDEN\n```",
        "*Tom lies about the HIDDEN.*",
        "_Tom lies about\nthe **HIDDEN**._",
        "***HIDDEN***",
        "**[DM: HIDDEN]**",
        "[Pause here. HIDDEN]",
        "\\[HIDDEN\\]",
        "(Tom lies (as ever) about the HIDDEN.)",
        "（汤姆在说谎，HIDDEN。）",
        "【HIDDEN】",
        "【侦查】HIDDEN",
        "Clue (Listen): HIDDEN\nHIDDEN",
        "**Spot Hidden:** HIDDEN",
        "**Development**: HIDDEN",
        "侦查成功：HIDDEN",
        "If the players ask, HIDDEN.",
        "A DC 12 check finds the HIDDEN.",
        "Call for a Spot Hidden roll to find the HIDDEN.",
        "The GM should hint at the HIDDEN.",
        "Anyone who makes a Listen roll hears the HIDDEN.",
        "If they ask, HIDDEN.",
        "~~HIDDEN~~",
        "KP可以暗示HIDDEN。",
        "调查员如果追问，HIDDEN。",
        "通过侦查检定可以发现HIDDEN。",
    ],
)
@pytest.mark.parametrize("layout", ["Frost.\n\n{}\n\nA bell.", "{}\n\nFrost.\n\nA bell.", "Frost.\n{}\n\nA bell."])
def test_what_is_not_plain_prose_is_kept_back_and_hides_only_itself(aside, layout):
    card = opening(layout.format(aside))

    assert card.greetings == ["Frost.\n\nA bell."]
    assert "HIDDEN" in lore(card)
    assert "HIDDEN" in str(card.notes.readings[1].kept_back)


@pytest.mark.parametrize(
    "aside", [" [HIDDEN]", " (Listen: HIDDEN)", " *(HIDDEN)*", " *Tom lies, HIDDEN.*", " {{note HIDDEN}}", " (HIDDEN.)"]
)
def test_a_direction_within_a_line_is_kept_back(aside):
    card = opening(f"Frost.{aside}\nA bell.")

    assert (card.greetings, card.notes.readings[1].kept_back) == (["Frost.\nA bell."], [aside.strip()])


def test_each_part_that_is_cut_from_a_line_is_named():
    card = opening("Rain falls (GM: it falls hard) on you. [Wait.] It is cold.\n\nA bell. **GM:** Tam rang it.")

    assert card.notes.readings[1].kept_back == ["(GM: it falls hard)", "[Wait.]", "**GM:** Tam rang it."]


@pytest.mark.parametrize(
    "start", ["{{note", "<div class='note'>", "[Pause, and", "**What happened**", "**GM:** Slowly."]
)
def test_an_aside_that_is_never_closed_hides_the_rest(start):
    assert opening(f"Frost.\n\n{start}\n\nHIDDEN").greetings == ["Frost."]


@pytest.mark.parametrize(
    "box",
    [
        "{{{{descriptive\n{}\n}}}}",
        "{{{{descriptive,wide\n##### The orchard\n{}\n}}}}\n\\column",
        "{{{{descriptive {}}}}}",
        "<div class='descriptive'>\n\n{}\n\n</div>",
        "> [!readaloud]\n> {}",
        "> [!read-aloud]+ The orchard\n> {}",
        "> [!QUOTE] {}",
        "> **Read aloud:** {}",
        "> {}",
        "> {} [HIDDEN]\n>\n> *If asked, HIDDEN.*\nHIDDEN",
        "**Keeper:** when all are seated, read this:\n\n> {}",
    ],
)
def test_a_read_aloud_box_alone_is_the_greeting(box):
    text = f"Wait until all are seated.\n{box.format(BOX)}\n\nLater:\n\n> They find the HIDDEN bell under it."

    assert opening(text).greetings == [BOX]


def test_a_quotation_after_a_keepers_label_is_not_a_box():
    assert opening("Frost.\n\n=== GM only ===\n\n> The HIDDEN bell lies under the tree.").greetings == ["Frost."]


@pytest.mark.parametrize(
    "text",
    [
        "It is 21:00 on 3 May (a Friday), and the *Marigold* is late.\nYou wait.\n\n*Marigold* was due at six.",
        '"Go home," he says.\n\nTom: "Not yet."\n\nThe sign says: keep out.\n\n**Bang!**',
        "**Mother Quill** sells you [apples](a.html), {{user}}.\n\n1926 was a cold year.\n\n...and then, a bell.",
        "One thing is clear: it is cold.\n\n门上写着：禁止入内。",
        "你们来到【雾港】。老人说：“别去。”\n\n——然后，钟响了。",
    ],
)
def test_plain_prose_is_word_for_word(text):
    card = opening(text)

    assert (card.greetings, card.notes.readings[1].kept_back) == ([text], [])


def test_a_sign_is_a_paragraph_and_a_box_may_be_in_italics():
    assert opening("A sign:\n\n> NO BELLS\n\nFrost.").greetings == ["A sign:\n\nNO BELLS\n\nFrost."]
    assert opening(f"Slowly.\n\n> *{BOX}*").greetings == [f"*{BOX}*"]


def test_a_handout_keeps_its_lists_and_loses_its_boxes():
    text = (
        "## Handout\n- Apples\n\n{{note\nHIDDEN\n}}\n\n```ad-tip\nHIDDEN\n```\n\n\\page\n\n{{descriptive\n*Paid.*\n}}"
    )
    card = read(text).card

    assert card.notes.handouts[0].text == "- Apples\n\n*Paid.*"
    assert "\\page" not in lore(card)
