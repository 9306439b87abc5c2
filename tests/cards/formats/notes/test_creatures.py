import pytest

from tests.cards.formats.notes.samples import read

GHOUL = {
    "STR": 80,
    "CON": 65,
    "SIZ": 60,
    "DEX": 70,
    "HP": 12,
    "Fighting": 40,
    "Fighting attack": "1d6+db",
    "Dodge": 35,
}
WOLF = {"AC": 13, "HP": 11, "STR": 12, "DEX": 15, "CON": 12, "INT": 3, "WIS": 12, "CHA": 6}
WOLF |= {"Perception": "+3", "Bite attack": "+4 to hit, 2d4+2 piercing"}
SCORES = "|STR|DEX|CON|INT|WIS|CHA|\n|:-:|:-:|:-:|:-:|:-:|:-:|\n|12 (+1)|15 (+2)|12 (+1)|3 (−4)|12 (+1)|6 (−2)|"
BITE = "***Bite.*** *Melee Weapon Attack:* +4 to hit, reach 5 ft., one target. *Hit:* 7 (2d4+2) piercing damage."
BREWED = f"""## Wolf
*Medium beast, unaligned*
___
**Armor Class** :: 13 (natural armor)
**Hit Points** :: 11 (2d8 + 2)
**Speed** :: 40 ft.
___
{SCORES}
___
**Skills** :: Perception +3
**Senses** :: passive Perception 13
### Actions
{BITE}"""


def creatures(text):
    return {creature.name: creature.values for creature in read(f"# T\n{text}").card.notes.creatures}


@pytest.mark.parametrize(
    "text",
    [
        "## Ghoul\nSTR 80 CON 65 SIZ 60 DEX 70\nHP 12, Fighting 40 (1d6+db), Dodge 35",
        "## Crypt\nIt is dark.\n\n**Ghoul:** STR 80, CON 65, SIZ 60, DEX 70, HP 12, Fighting 40% (1d6+db), Dodge 35%",
        "## 3. Ghoul, eater of the dead\n- **STR** 80\n- **CON** 65\n"
        "- **SIZ** 60\n- **DEX** 70\n- **APP** —\n- **HP:** 12\n"
        "### Combat\nAttacks per round: 3\n\n"
        "Fighting 40% (20/8), damage 1d6+db\n\nDodge 35% (17/7)\n\nSanity loss: 0/1D6",
        "## Ghoul\n|STR|CON|SIZ|DEX|HP|\n|-|-|-|-|-|\n|80|65|60|70|12|\n\n**Skills:** Fighting 40 (1d6+db), Dodge 35",
        "## Ghoul\n|Stat|Value|\n|-|-|\n|STR|80|\n|CON|65|\n|SIZ|60|\n|DEX|70|\n"
        "|HP|12|\n|Fighting|40 (1d6+db)|\n|Dodge|35|",
        "## Foes\n|Name|STR|CON|SIZ|DEX|HP|Skills|\n|-|-|-|-|-|-|-|\n"
        "|Ghoul|80|65|60|70|12|Fighting 40 (1d6+db), Dodge 35|",
        "## Ghoul\n|STR|CON|SIZ|\n|-|-|-|\n|80|65|60|\n|DEX|HP|MP|\n|70|12|—|\n\nFighting 40 (1d6+db), Dodge 35",
        "## Monsters\nGhoul\nSTR 80 CON 65 SIZ 60 DEX 70 HP 12\nFighting 40% (20/8), 1d6+db\nDodge 35%",
        "## Ghoul\nAnyone with STR 50 and CON 40 flees.\n\nSTR 80 CON 65 SIZ 60 DEX 70 耐久值 12\n"
        "Fighting 40% (1d6+db), Dodge\n35%",
        "## Ghoul\n力量８０ 体质65 体型60 敏捷70\n生命值：12\nFighting 40（1d6+db）、Dodge 35",
    ],
)
def test_a_percentile_stat_block_is_read_however_it_is_printed(text):
    assert creatures(text) == {"Ghoul": GHOUL}


@pytest.mark.parametrize(
    "text",
    [
        BREWED,
        f"## Den\n{{{{monster,frame\n{BREWED}\n}}}}",
        "## Den\n___\n> " + BREWED.replace(" ::", "").replace("\n", "\n> "),
        "## Wolf\nAC 13\nHP 11 (2d8+2)\nSTR DEX CON INT WIS CHA\n12 (+1) 15 (+2) 12 (+1) 3 (-4) 12 (+1) 6 (-2)\n"
        "Skills Perception +3\nBite. Melee Attack Roll: +4, reach 5 ft. Hit: 7 (2d4+2) piercing damage.",
        "## Wolf\n13 AC, 11 HP\n被动感知 13\n\n| | |MOD| | |MOD| | |MOD|\n|-|-|-|-|-|-|-|-|-|\n"
        f"|Str|12|+1|Dex|15|+2|Con|12|+1|\n|Int|3|-4|Wis|12|+1|Cha|6|-2|\n\nSkills Perception +3\n{BITE}",
        "## Den\n```statblock\nname: Wolf\nac: 13\nhp: 11\nstats: [12, 15, 12, 3, 12, 6]\n"
        f'skillsaves:\n  - Perception: 3\nactions:\n  - name: Bite\n    desc: "{BITE[12:]}"\n```',
        "## Den\nWolf: AC 13, HP 11, STR 12, DEX 15, CON 12, INT 3, WIS 12, CHA 6, Perception +3,"
        " Bite +4 (2d4+2 piercing)",
    ],
)
def test_a_d20_stat_block_is_read_however_it_is_printed(text):
    assert creatures(text) == {"Wolf": WOLF}


def test_a_section_may_hold_several_and_prose_is_none():
    text = "## Den\nIt takes STR 50 to lift, or lose 2 HP.\n\nTwo **rats** (AC 10, HP 1) run.\n\n**Cat**\nHP 2\nAC 12"

    assert creatures(text) == {"rats": {"AC": 10, "HP": 1}, "Cat": {"HP": 2, "AC": 12}}


def test_numbered_columns_share_the_attacks_under_their_table():
    found = creatures("## Cultists\n| |#1|#2|\n|-|-|-|\n|STR|60|55|\n|HP|11|12|\n\nBrawl 40%")

    assert found == {
        "Cultists A": {"STR": 60, "HP": 11, "Brawl": 40},
        "Cultists B": {"STR": 55, "HP": 12, "Brawl": 40},
    }


def test_thousands_and_damage_without_dice_are_read_as_printed():
    text = "## Wyrm\nAC 17\nHP 1,050\nSpit. Ranged Attack: +4. Hit: 1 acid damage, and later 7 (2d6) poison damage."

    assert creatures(text) == {"Wyrm": {"AC": 17, "HP": 1050, "Spit attack": "+4 to hit, 1 acid"}}


def test_one_in_a_sealed_section_is_sealed_and_a_namesake_is_reported():
    file = read("# T\n## Truth\n### Rat\nHP 1, AC 10\n## Rat\nHP 2, AC 10\n## Cat\nHP 2, AC 12")

    assert [(item.name, item.sealed) for item in file.card.notes.creatures] == [("Rat", True), ("Cat", False)]
    assert [reading.kind for reading in file.card.notes.readings][2:] == ["sealed", "creature", "creature"]
    assert "two stat blocks for “Rat”" in file.warnings[0]


def test_saving_throws_and_resistances_are_read():
    text = "## Imp\nAC 13, HP 10, DEX 17\n\n**Saving Throws** Dex +5, Wis +3\n\n**Damage Resistances** cold, fire"

    assert creatures(text)["Imp"] == {"AC": 13, "HP": 10, "DEX": 17} | {
        "Dex save": "+5",
        "Wis save": "+3",
        "Damage Resistances": "cold, fire",
    }


def test_a_dash_that_is_printed_for_a_minus_is_one():
    [rat] = read("## Rat\nSTR 10 İNT 5 HP 2 DB –1d4 Build –2\nBite 25%, damage 1d4 – 1").card.notes.creatures

    assert (rat.values["DB"], rat.values["Build"], rat.values["Bite attack"]) == ("-1d4", -2, "1d4 - 1")
