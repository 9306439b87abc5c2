import re
import shutil
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.support.cards import archive, as_png, card, entry
from tests.support.processes import run
from tests.support.services import free_port

pytestmark = pytest.mark.sqlite_only

DOCS = Path(__file__).parents[2] / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text(encoding="utf-8")


@pytest.fixture
def hooks(transactional_db, tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and gives what a terminal would show."""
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


def append(path, text):
    Path(path).write_text(Path(path).read_text(encoding="utf-8") + text, encoding="utf-8")


def one_turn(turn):
    return f"scenarios: [{{name: One, turns: [{turn}]}}]"


def test_the_tutorial_works_word_for_word(hooks):
    lessons = TUTORIAL[TUTORIAL.index("## 1.") : TUTORIAL.index("## 7.")]
    block, change = r"(?:end of `(\S+)`:\s+)?```(\w+)\n(.*?)```", r"In `(\S+)`, change `(.*?)` to `(.*?)`"
    steps, shown = re.findall(f"{block}|{change}", lessons, re.DOTALL), ""
    assert len(steps) == 19
    for path, language, text, changed, old, new in steps:
        if path:
            append(path, text)
        elif changed:
            Path(changed).write_text(Path(changed).read_text().replace(old, new))
        elif language == "sh":
            shown = "".join(hooks(*line.split()[2:]) for line in text.splitlines())
        else:
            assert shown == text


@pytest.mark.slow
def test_the_command_leaves_the_servers_data_alone(hooks, tmp_path):
    hooks("new", "--module", "ferry")
    absent = f"127.0.0.1:{free_port()}"
    dotenv = f"TRPG_DATABASE_URL=postgres://{absent}/absent\nTRPG_REDIS_URL=redis://{absent}"

    result = run("hooks", "test", tmp_path / "ferry", dotenv=dotenv, data_dir=tmp_path / "data")

    assert (result.stdout.splitlines()[-1], result.stderr) == ("Passed: 1. Failed: 0.", "")
    assert [path.name for path in tmp_path.iterdir()] == ["ferry"]


def test_no_other_way_in_writes_to_the_servers_database(hooks, settings):
    hooks("new", "lamp")
    del settings.HAS_SCRATCH_DATABASE
    assert "would write to the server's database" in hooks("test", "lamp")


def test_the_chinese_tutorial_has_the_same_code():
    chinese = (DOCS / "tutorial.zh.md").read_text(encoding="utf-8")
    assert chinese.split("```")[1::2] == TUTORIAL.split("```")[1::2]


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
@pytest.mark.usefixtures("short_limit")
def test_a_broken_test_never_passes(hooks, script, scenarios, cause):
    skill(script, scenarios)
    shown = hooks("test", "lamp")
    assert cause in shown
    assert "CommandError" in shown


def test_a_folder_without_tests_does_not_pass(hooks):
    assert "holds no file" in hooks("test", ".")


def test_a_new_module_passes_as_a_folder_and_as_a_zip(hooks):
    assert hooks("new", "--module", "The Ferry").endswith('test "The Ferry"\n')
    shutil.make_archive("around", "zip", ".", "The Ferry")
    shutil.make_archive("within", "zip", "The Ferry")
    paths = ["The Ferry", "around.zip", "within.zip"]

    assert hooks("check", *paths, "The Ferry/notes.md", "The Ferry/notes.test.yaml") == "No problems found.\n"
    assert "Passed: 3. Failed: 0." in hooks("test", *paths)
    assert "Name its folder" in hooks("test", "The Ferry/notes.md")


def test_a_modules_faults_are_found_in_its_own_files(hooks):
    hooks("new", "--module", "ferry")
    append("ferry/hooks.js", 'on("turn_start", () => missing());')
    Path("ferry/map.png").unlink()
    shutil.make_archive("ferry", "zip", ".", "ferry")

    for path, script in ("ferry", "ferry/hooks.js"), ("ferry.zip", "ferry.zip/ferry/hooks.js"):
        thrown, picture, _count = hooks("check", path).splitlines()
        assert (thrown.split(": ")[0], "map.png" in picture) == (f"{script}:8", True)
        assert f"{script}, line 8" in hooks("test", path)


def test_check_passes_over_no_skill_or_module_that_lacks_tests(hooks):
    hooks("new", "all/tested")
    hooks("new", "all/skill")
    hooks("new", "--module", "all/module")
    for name in "skill", "module":
        next(Path("all", name).glob("*.test.yaml")).unlink()
        Path("all", name, "hooks.js").write_text("oops(")

    places = [line.split(": ")[0] for line in hooks("check", "all").splitlines()]

    assert places == ["all/skill/hooks.js:1", "all/module/hooks.js:1", "CommandError"]


def test_a_script_that_is_checked_alone_has_the_pictures_beside_it(hooks):
    hooks("new", "--module", "ferry")
    shows = 'on("turn_start", () => emitUI([{kind: "image", asset: "map.png"}, {kind: "image", asset: "gone.png"}]))'
    Path("ferry/hooks.js").write_text(shows)
    assert re.findall("no picture “(.*)”", hooks("check", "ferry/hooks.js")) == ["gone.png"]


def test_check_reports_guards_that_cannot_fire_and_faults_in_rules(hooks):
    script = """defineVariable("oil", { kind: "number", maximum: "nothing" });
    const parameters = { type: "object", properties: { who: { type: "string" } } };
    defineTool("fill", { description: "Fills.", parameters }, () => missing);
    on("tool_use", (call) => call.tool === "fill" && call.arguments.whom && denyTool());
    on("dice_rolled", ({ rolls }) => rolls.some((roll) => roll.tool === "roll_die"));
    on("turn_start", () => getvar("Oil"));
    defineCommand("light", {}, () => roll("1d6", { judge: () => ({ outcome: "bright" }) }));
    defineCommand("snuff", {}, () => { advanceClock("soon") });
    defineCommand("tell", {}, () => narrate("Psst.", { to: "Cy" }));
    on("render", () => incvar("oil"));
    defineCommand("undo", {}, () => getClock());"""
    skill(script, one_turn("{}"))

    shown = hooks("check", "lamp")

    assert set(map(int, re.findall(r"^lamp/hooks.js:(\d+):", shown, re.MULTILINE))) == {1, *range(3, 11)}
    assert re.search("undo.*built.in", shown)


def test_check_finds_a_cards_broken_initial_data_template_and_condition(hooks):
    lore = [entry("[InitVar]", "a: [1,"), entry("Bell", "<% if ( %>", ["x"]), entry("Gate", "@@if 1 >\nShut.", ["x"])]
    Path("c.png").write_bytes(as_png(card(*lore)))
    assert re.findall(r"\[InitVar\]|Bell|Gate", hooks("check", "c.png")) == ["[InitVar]", "Bell", "Gate"]


def test_a_script_beside_its_card_runs_once_and_is_never_stale(hooks):
    script = 'on("turn_start", () => narrate("Dong."))'
    skill(script, "card: c.png\n" + one_turn("{expect: {narrated: [Dong.]}}"))
    Path("lamp/c.png").write_bytes(as_png(card(scripts=[script])))
    assert "Passed: 1. Failed: 0." in hooks("test", "lamp")

    Path("lamp/SKILL.md").unlink()
    assert "Passed: 1. Failed: 0." in hooks("test", "lamp")

    append("lamp/hooks.js", "; log(1)")
    assert "differs from the scripts in the card" in hooks("test", "lamp")


def test_tests_in_a_subfolder_of_a_zip_run_and_a_failure_shows_the_log(hooks):
    skill('on("turn_start", () => log("Oil is", 2))', one_turn("{}"))
    Path("lamp/tests").mkdir()
    Path("lamp/tests/b.test.yaml").write_text(one_turn("{expect: {reply: Dark.}}"))
    shutil.make_archive("lamp", "zip", ".", "lamp")

    assert hooks("test", "lamp.zip").splitlines()[-2:] == [
        "       log: Oil is 2",
        "CommandError: Passed: 1. Failed: 1.",
    ]


def test_notes_that_cannot_be_read_are_not_blamed_on_their_test_file(hooks):
    hooks("new", "--module", "ferry")
    Path("ferry/notes.md").write_text("---\npace: fast\n---\n# Ferry")
    for action in "check", "test":
        assert hooks(action, "ferry").startswith("CommandError: ferry: The notes’ front matter")


def test_check_tries_a_keepers_command_as_a_keeper(hooks):
    skill('defineCommand("dim", {keepers: true}, ({player}) => player.role === "keeper" || missing)', one_turn("{}"))
    assert hooks("check", "lamp") == "No problems found.\n"


def test_a_module_finds_its_skill_in_the_servers_folder(hooks):
    hooks("new", "--module", "ferry")
    Path("ferry/notes.md").write_text("---\nskills: [dread]\n---\n# Ferry")
    assert "There is no skill “dread”" in hooks("check", "ferry")
    hooks("new", "data/skills/dread")
    assert hooks("check", "ferry") == "No problems found.\n"
