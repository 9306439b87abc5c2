import pytest

from tests.cards.formats.notes.samples import NOTES, read


def characters(table, heading="## Characters"):
    return read(f"# T\n{heading}\n{table}").card.notes.characters


def test_each_row_is_a_character():
    assert [item.model_dump() for item in read(NOTES).card.notes.characters] == [
        {"name": "Odile Marsh", "description": "pedlar", "values": {"HP": 11, "Spot Hidden": 65, "Swim": 40}},
        {"name": "Tam Ferro", "description": "", "values": {"HP": 13, "Dodge": 35}},
    ]


@pytest.mark.parametrize(
    ("heading", "count"),
    [
        ("## 3. The Investigators", 1),
        ("## Pre-generated characters (pick one)", 1),
        ("## Choose your character", 1),
        ("## Characters to play", 1),
        ("## 附录：预设调查员", 1),
        ("## Characters (NPCs)", 0),
        ("## Non-player characters", 0),
        ("## Other characters", 0),
        ("## What the investigators find", 0),
        ("## NPCs\n### Characters", 0),
        ("## Characters\n### Mother Quill", 0),
        ("## 非玩家角色", 0),
    ],
)
def test_only_a_table_of_the_players_characters_is_offered(heading, count):
    assert len(characters("Name | HP\n-|-\nTam | 9", heading)) == count


@pytest.mark.parametrize(
    ("title", "cell", "values"),
    [
        ("Luck", "**６５%**", {"Luck": 65}),
        ("Str", "16 (+3)", {"Str": 16}),
        ("Luck", "60% (30/12)", {"Luck": 60}),
        ("HP", "11/11", {"HP": 11}),
        ("STR", "50/25/10", {"STR": 50}),
        ("SAN", "55/99", {"SAN": 55}),
        ("AC", "18 (plate)", {"AC": 18}),
        ("HP", "9/11", {"HP": "9/11"}),
        ("Class", "Fighter 3", {"Class": "Fighter 3"}),
        ("Build", "−1", {"Build": -1}),
        ("Damage", "+1d4", {"Damage": "+1d4"}),
        ("Skills", "Athletics +5", {"Athletics": "+5"}),
        ("Luck", "—", {}),
        (
            "Skills",
            "Art (Oil, Ink): 45%; Dodge (35)<br>Swim 20 (10/4)",
            {"Art (Oil, Ink)": 45, "Dodge": 35, "Swim": 20},
        ),
        ("Skills", "Occult 50 · Latin 60", {"Occult": 50, "Latin": 60}),
        ("Stats", "STR 50 / DEX 60", {"STR": 50, "DEX": 60}),
        ("技能", "侦查70聆听60、图书馆使用：５０", {"侦查": 70, "聆听": 60, "图书馆使用": 50}),
        ("Skills", "Swim 40, speaks French", {"Swim": 40, "Skills": "speaks French"}),
        ("Attack", "Knife 1d4", {"Attack": "Knife 1d4"}),
        ("Skills", "Handgun 60 (.38, 1d10), Swim 40", {"Handgun": 60, "Handgun attack": ".38, 1d10", "Swim": 40}),
        ("Weapon", ".38 Revolver 40 (1d10)", {".38 Revolver": 40, ".38 Revolver attack": "1d10"}),
        ("Weapon", "Colt 45", {"Weapon": "Colt 45"}),
        ("Job", "Nurse <!-- SECRET --> (KP: SECRET)", {"Job": "Nurse"}),
        ("Notes (hidden from the player)", "SECRET", {}),
        ("Keeper's notes", "SECRET", {}),
    ],
)
def test_a_cell_gives_a_number_or_several_or_a_text(title, cell, values):
    assert characters(f"| Name | {title} |\n|-|-|\n| Tam | {cell} |")[0].values == values


@pytest.mark.parametrize("cell", ["**Tam Ferro**, a smith", "Tam Ferro (a smith)", "Tam Ferro（a smith）"])
def test_what_follows_a_comma_or_bracket_is_the_description(cell):
    [tam] = characters(f"| Name |\n|-|\n| {cell} |\n| |")

    assert (tam.name, tam.description) == ("Tam Ferro", "a smith")


@pytest.mark.parametrize(
    "table",
    [
        "| | Tam |\n|-|-|\n| STR | 50 |\n| DEX | 60 |",
        "| # | Name | STR | DEX |\n|-|-|-|-|\n| 1 | Tam | 50 | 60 |",
        "| Name | STR |\n|-|-|\n| Tam | 50 |\n\n| Name | DEX |\n|-|-|\n| tam | 60 |",
    ],
    ids=["on its side", "numbered", "in two tables"],
)
def test_other_layouts_give_the_same_sheet(table):
    assert [(item.name, item.values) for item in characters(table)] == [("Tam", {"STR": 50, "DEX": 60})]


@pytest.mark.parametrize(
    "text", ["## Characters of the valley\nName|HP\n-|-\nTam|9", "## Characters\nName|Role\n-|-\nTam|The killer"]
)
def test_the_keeper_is_told_of_a_table_that_may_have_been_meant_for_players(text):
    file = read(text)

    assert (file.card.notes.characters, ["stays lore" in text for text in file.warnings]) == ([], [True])


@pytest.mark.parametrize(("mark", "margin"), [("**Keeper only:**\n", ""), ("【KP】", ""), ("> [!gmonly]", "> ")])
def test_a_further_table_that_is_marked_as_the_keepers_is_on_no_sheet(mark, margin):
    public = "Keeper: hand these out.\n\nName|HP\n-|-\nTam|9\n\nSkills:\n\nName|Swim\n-|-\nTam|40"
    notes = read(f"## Characters\n{public}\n\n{mark}\n{margin}Name|Truth\n{margin}-|-\n{margin}Tam|Guilty").card.notes

    assert [item.values for item in notes.characters] == [{"HP": 9, "Swim": 40}]
    assert notes.readings[0].kept_back == ["Name|Truth"]
