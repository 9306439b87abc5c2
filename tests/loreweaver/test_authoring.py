import re
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.support.cards import archive, as_png, card, entry

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")


@pytest.fixture
def hooks(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, with no database, and gives what a terminal would show."""
    monkeypatch.chdir(tmp_path)

    def hooks(*arguments):
        try:
            call_command("hooks", *arguments)
        except CommandError as error:
            print(f"CommandError: {error}")
        return capsys.readouterr().out

    return hooks


def skill(script, scenarios):
    Path("lamp").mkdir()
    Path("lamp/SKILL.md").write_text("---\nname: lamp\ndescription: A lamp.\n---\nMind the oil.")
    Path("lamp/hooks.js").write_text(script, encoding="utf-8")
    Path("lamp/a.test.yaml").write_text(scenarios, encoding="utf-8")


def one_turn(turn):
    return f"scenarios: [{{name: One, turns: [{turn}]}}]"


def test_the_tutorial_works_word_for_word(hooks):
    shown = ""
    steps = re.findall(r"(?:end of `(\S+)`:\s+)?```(\w+)\n(.*?)```|Change `(\S+)` to `(\S+)`", TUTORIAL, re.DOTALL)
    assert len(steps) == 9
    for path, language, text, old, new in steps:
        if path:
            Path(path).write_text(Path(path).read_text() + text)
        elif old:
            Path("dread/hooks.js").write_text(Path("dread/hooks.js").read_text().replace(old, new))
        elif language == "sh":
            shown = "".join(hooks(*line.split()[2:]) for line in text.splitlines())
        else:
            assert shown == text


@pytest.mark.parametrize("slug", ["null", "1926", "灯"])
def test_a_new_skill_passes_whatever_its_id(hooks, slug):
    hooks("new", f"skills/{slug}")
    assert hooks("check", f"skills/{slug}") == "No problems found.\n"
    assert "Passed: 1. Failed: 0." in hooks("test", f"skills/{slug}")


def test_new_overwrites_nothing(hooks):
    skill("// mine", "")
    assert hooks("new", "lamp") == "CommandError: lamp: File exists\n"
    assert Path("lamp/hooks.js").read_text() == "// mine"
    assert "cannot be a skill's id" in hooks("new", "two words")


def test_check_reads_scripts_zips_and_cards(hooks):
    Path("a.JS").write_bytes(b'\xef\xbb\xbf// one\r\non("turn_end", () => {});')
    manifest = "---\nname: b\ndescription: B.\n---\n"
    Path("b.zip").write_bytes(archive({"b/SKILL.md": manifest, "b/hooks.js": "\n\nlet = = 1"}))
    scripts = ['on("turn_start", () => log(stat_data.town.bell))', 'on("reply_ready", (e) => e.text)']
    Path("c.png").write_bytes(as_png(card(scripts=scripts, tree={"town": {"bell": 1}})))

    lines = hooks("check", "a.JS", "b.zip", "c.png").splitlines()

    assert [line.split(": ")[0] for line in lines] == ["a.JS:2", "b.zip/hooks.js:3", "c.png#2:1", "CommandError"]
    assert 'no event "turn_end"' in lines[0]
    assert "SyntaxError" in lines[1]


def test_a_failure_shows_the_turn_the_place_and_both_values(hooks):
    turns = "{expect: {values: {oil: 1}}}, {expect: {values: {oil: 3}, reply: {lacks: stirs}}}"
    skill('on("turn_start", () => incvar("oil"))', one_turn(turns))
    assert hooks("test", "lamp").splitlines() == [
        "FAIL One",
        "       Turn 2 › values › oil",
        "         expected: 3",
        "         but got:  2",
        "       Turn 2 › reply",
        '         expected: {"lacks": "stirs"}',
        '         but got:  "Nothing stirs."',
        "CommandError: Passed: 0. Failed: 1.",
    ]


def test_a_scenario_meets_the_real_bounds_lore_and_updates(hooks):
    scenarios = """
card: ../town.png
language: zh
variables: [{id: fear, kind: number, maximum: 5}]
scenarios:
  - name: All of it
    turns:
      - player: I ring the bell.
        keeper:
          - skill_check: {skill_name: 聆听, target: 20}
          - "Dong. <UpdateVariable>_.set('town.bell', 2);</UpdateVariable>"
        dice: [100]
        expect:
          reply: Dong.
          logged: [{contains: 大失败}]
          prompt: {contains: It is cracked.}
          values: {fear: 5, town: {bell: 2}}
"""
    skill('on("dice_rolled", (e) => { log(e.rolls[0].result); incvar("fear", 99) })', scenarios)
    Path("town.png").write_bytes(as_png(card(entry("Bell", "It is cracked.", ["bell"]), tree={"town": {"bell": 1}})))
    note, *lines = hooks("test", "lamp").splitlines()
    assert note.startswith("note Only the test file declares fear")
    assert lines == ["ok   All of it", "Passed: 1. Failed: 0."]


@pytest.mark.parametrize(
    ("script", "scenarios", "cause"),
    [
        ('on("turn_start", () => { for (;;); })', one_turn("{}"), "time limit"),
        ("", one_turn("{keeper: [{roll_dice: {expression: 1d6}}]}"), "gives no total for 1d6"),
        ("", one_turn("{keeper: [{roll_dise: {}}]}"), "roll_dise"),
        ("", one_turn("{expect: {narated: []}}"), "scenarios › 1 › turns › 1 › expect › narated"),
        ("", one_turn("{expect: {values: {lit: true}}}").replace("turns", "values: {lit: 1}, turns"), "but got:  1"),
        ("", "scenarios:\n  - name: a: b", "Line 2"),
        ("", "", "must hold “scenarios:”"),
    ],
)
def test_a_broken_test_never_passes(hooks, script, scenarios, cause):
    skill(script, scenarios)
    shown = hooks("test", "lamp")
    assert cause in shown
    assert "CommandError" in shown


def test_a_folder_without_tests_does_not_pass(hooks):
    assert "holds no file" in hooks("test", ".")
