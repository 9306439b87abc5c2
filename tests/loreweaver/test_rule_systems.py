"""The bundled skills and module: their own scenarios, and the arithmetic of the percentile rules."""

import itertools
import re
from collections import Counter
from pathlib import Path

import pytest

import loreweaver
from loreweaver.authoring.checking import problems_in
from loreweaver.authoring.sources import read_test, skill_at, suite_files
from rooms.authoring.scenarios import Scenario, Suite, notes_on_variables, set_up, take_turn, try_scenario
from rooms.authoring.scratch_room import Project
from rooms.authoring.scripted_dice import ScriptedDice, throw_with_faces

pytestmark = [pytest.mark.sqlite_only, pytest.mark.usefixtures("transactional_db")]

PACKAGE = Path(loreweaver.__file__).parent
SKILLS = PACKAGE / "skills"
SUITES = [*suite_files(SKILLS), *suite_files(PACKAGE / "modules")]


def faults_in(test_file):
    suite, project, notes = read_test(test_file)
    failures = {scenario.name: try_scenario(project, suite, scenario) for scenario in suite.scenarios}
    return [*notes, *notes_on_variables(project, suite), *(item for item in failures.items() if item[1])]


@pytest.mark.parametrize("path", SUITES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_scenarios_pass(path):
    assert faults_in(path) == []


@pytest.mark.parametrize("name", ["coc7", "dnd5e", "initiative"])
def test_each_skill_passes_the_check_and_has_scenarios_in_both_languages(name):
    assert list(problems_in(SKILLS / name)) == []
    assert {path.name for path in SUITES if path.parent.name == name} >= {"en.test.yaml", "zh.test.yaml"}


def play(skill, turn, **values):
    scenario = Scenario(name="one turn", values=values, turns=[turn])
    room = set_up(Project(skill_at(SKILLS / skill)), Suite(scenarios=[scenario]), scenario)
    return take_turn(room, scenario.turns[0], ScriptedDice(scenario.turns[0].dice))


@pytest.mark.parametrize(
    ("skill", "name"), [("coc7", "ra"), ("coc7", "rav"), ("coc7", "sc"), ("dnd5e", "check"), ("initiative", "ri")]
)
@pytest.mark.parametrize("filler", [" ", "= ", "x,"])
def test_a_long_mistake_is_answered_without_hitting_a_limit(skill, name, filler):
    seen = play(skill, {"command": f".{name} x{filler * 2000}12345"})

    assert (seen["error"], seen["warnings"], len(seen["private"])) == (None, [], 1)


def percentile_checks(totals, house_rule=0, **arguments):
    """The dice of a turn in which the AI Keeper makes one check for each total."""
    moves = [{"skill_check": {"skill_name": "Luck", **arguments}}] * len(totals)
    return play("coc7", {"keeper": moves, "dice": totals}, coc_house_rule=house_rule)["dice"]


# The last total of each degree, from the best to a failure. A degree that ends where the one before does has no totals.
DEGREES = ["Critical success", "Extreme success", "Hard success", "Success", "Failure", "Fumble"]


@pytest.mark.parametrize(
    ("value", "difficulty", "house_rule", "ends"),
    [
        (1, "regular", 0, [1, 1, 1, 1, 95]),
        (9, "regular", 0, [1, 1, 4, 9, 95]),
        (49, "regular", 0, [1, 9, 24, 49, 95]),
        (50, "regular", 0, [1, 10, 25, 50, 99]),
        (99, "regular", 0, [1, 19, 49, 99, 99]),
        (120, "regular", 0, [1, 24, 60, 99, 99]),
        (99, "hard", 0, [1, 19, 49, 49, 95]),
        (100, "hard", 0, [1, 20, 50, 50, 99]),
        (4, "extreme", 0, [1, 1, 1, 1, 95]),
        (64, "extreme", 0, [1, 12, 12, 12, 95]),
        (49, "regular", 1, [1, 9, 24, 49, 95]),
        (50, "regular", 1, [5, 10, 25, 50, 99]),
        (3, "regular", 2, [3, 3, 3, 3, 95]),
        (97, "regular", 2, [5, 19, 48, 97, 97]),
        (97, "regular", 3, [5, 19, 48, 95, 95]),
        (30, "regular", 4, [3, 6, 15, 30, 98]),
        (10, "regular", 5, [1, 2, 5, 10, 95]),
        (50, "regular", 5, [2, 10, 25, 50, 98]),
    ],
)
def test_degrees_of_success_change_at_their_boundaries(value, difficulty, house_rule, ends):
    totals = sorted({1, 100, *ends, *(end + 1 for end in ends)})

    dice = percentile_checks(totals, house_rule, target=value, difficulty=difficulty)

    assert {roll["total"]: roll["label"] for roll in dice} == {
        total: DEGREES[sum(total > end for end in ends)] for total in totals
    }


@pytest.mark.parametrize(("bonus", "choose"), [(1, min), (2, min), (-1, max), (-2, max)])
def test_bonus_and_penalty_dice_have_the_odds_of_the_printed_rule(bonus, choose):
    """Counts every throw. At a table the units die shows 0 to 9, and 00 with 0 is read as 100."""
    [roll] = percentile_checks([50], target=50, bonus=bonus)
    throws = list(itertools.product(itertools.product(range(0, 100, 10), repeat=1 + abs(bonus)), range(10)))

    ours = Counter(throw_with_faces(roll["expression"], [*tens, units + 1]).total for tens, units in throws)

    assert ours == Counter(choose(ten + units or 100 for ten in tens) for tens, units in throws)


def test_the_house_rule_in_the_docs_is_short_and_works(tmp_path):
    english, chinese = (
        re.findall(r"```(?:yaml|js)\n(.*?)```", (PACKAGE.parent / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)
        for page in ("rule-systems.md", "rule-systems.zh.md")
    )
    turns = """[
      { command: .st POW 60 },
      { command: .nerve, dice: [90], expect: { dice: [{ target: 30, outcome: failure }], narrated: [Ada freezes.] } },
      { command: .push, dice: [91], expect: { dice: [{ outcome: fumble }] } } ]"""
    files = dict(zip(["SKILL.md", "hooks.js"], english, strict=True))
    for name, text in (files | {"a.test.yaml": f"scenarios: [{{ name: Grim, turns: {turns} }}]"}).items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    assert english == chinese
    assert "".join(english).count("\n") < 20
    assert problems_in(tmp_path) == []
    assert faults_in(tmp_path / "a.test.yaml") == []


def test_check_names_the_file_and_the_line(tmp_path):
    (tmp_path / "SKILL.md").write_text("---\nname: two\ndescription: Two.\nscripts: [a.js, b.js]\n---\n")
    (tmp_path / "a.js").write_text("\n\n\n")
    (tmp_path / "b.js").write_text('\non("turn_start", () => missing);')

    assert problems_in(tmp_path)[0].startswith(f"{tmp_path / 'b.js'}:2: ")


def test_a_room_takes_one_rule_system(table):
    table.command(".skill enable coc7")

    assert "cannot be used together with coc7" in table.refusal(".skill enable dnd5e")


def test_a_sheet_from_before_the_formulas_keeps_its_numbers(table):
    """Release 0.2.0 stored 0 for a skill at its derived base, and any name that it did not know as a free value."""
    ids = '["dex", "dodge", "hp", "san"]'
    table.add_skill(f'for (const id of {ids}) defineVariable(id, {{ kind: "number", per: "character" }})', name="old")
    table.command(".st dex 61 dodge 0 hp 0 san 12.5 Spear 45 偵查70", by=table.player)
    table.commands(".skill disable old", ".skill enable coc7")

    rolls = [table.player.says(f".ra {name}").of_type("dice")[0] for name in ("Dodge", "Sanity", "Spear", "偵查")]

    assert [roll["target"] for roll in rolls] == [30, 12, 45, 70]
    assert (table.sheet()["dodge"], table.sheet()["hp"]) == (30, 0)


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        ("coc.rules.fumblefrom = () => 91;", "There is no rule fumblefrom"),
        ("coc.rules = { fumbleFrom: 91 };", "must be a function"),
        ("coc.rules.fumbleFrom = () => neded;", "neded is not defined"),
        ('coc.command("ra", { help: "Roll." }, ({ who }) => coc.check(who, "Law", { difficulty: "Hard" }));', "one of"),
        ('coc.command("nerve", {}, () => {', "SyntaxError"),
    ],
)
def test_a_slip_in_a_house_rule_is_reported_at_its_own_line(tmp_path, mistake, told):
    (tmp_path / "SKILL.md").write_text("---\nname: a\ndescription: A.\nrequires: coc7\nscripts: a.js, b.js\n---\n")
    (tmp_path / "a.js").write_text(f'const coc = importSkill("coc7");\n{mistake}')
    (tmp_path / "b.js").write_text("// The end.")
    command = ".nerve" if "nerve" in mistake else ".ra Law"
    (tmp_path / "a.test.yaml").write_text(f"scenarios: [{{name: A, turns: [{{command: {command}, dice: [50]}}]}}]")

    [(_name, report)] = faults_in(tmp_path / "a.test.yaml")

    [warning] = [line for line in report if told in line]
    assert "a.js, line 2: " in warning
