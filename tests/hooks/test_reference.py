"""Runs the examples in docs/hooks.md."""

import re
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

from hooks.api import events
from hooks.api.effects import ClockAdvance, Emission, Narration, Rolled
from hooks.base.paths import Write
from hooks.skills.files import SkillFiles
from rooms.authoring.scenarios import Aspect, Scenario, ScriptedTurn, Suite, read_suite, try_scenario
from rooms.authoring.scratch_room import Project, SkillSource
from rooms.keeper.tools.registry import TOOLS
from tests.hooks.table import ADA, BO, KIM, VARIABLES, command, lint, render, run, tool
from tests.hooks.turns import CLOCK, DICE, REPLY, START, TOOL, narrated, play

REFERENCE = (Path(__file__).parents[2] / "docs/hooks.md").read_text(encoding="utf-8")
DREAD, LAMP, SCARS, CRYPT, GATE, FERRY, CLIMB, FLOOD, BELL = re.findall(r"```js\n(.*?)```", REFERENCE, re.DOTALL)
[SCENARIO] = re.findall(r"```yaml\n(.*?)```", REFERENCE, re.DOTALL)


def test_a_fumble_raises_the_dread():
    turn = play(DREAD, fire=[START, DICE, START], values={"dread": 2})
    assert [len(effects.injections) for effects in turn.effects] == [0, 0, 1]
    assert (turn.frames[0]["panel"], turn.frames[0]["blocks"][0]["value"], turn.warnings) == ("sidebar", 3, "")


def test_the_lamp_burns_out():
    changed = events.VariablesChanged(writes=[events.WriteNotice(path="lamp.oil", op="add")])
    turn = play(LAMP, fire=[CLOCK, changed], tree={"lamp": {"oil": 2}})
    assert (turn.writes, turn.narrations) == ([("add", "lamp.oil", -2)], ["The lamp goes out."])


def test_each_fumble_leaves_a_scar():
    assert play(SCARS, fire=[DICE, DICE]).writes[-1] == ("set", "party.scars", ["Ada", "Ada"])


def test_the_crypt_stops_the_clock_and_hides_the_name():
    advance = events.ToolUse(tool="game_clock", arguments={"action": "advance", "value": "2h"})
    fire = [TOOL, advance, events.ReplyReady(reply="Orrow wakes.")]
    roll, clock, reply = play(CRYPT, fire=fire, tree={"place": "crypt"}).effects
    assert (roll.denial, clock.denial, reply.reply) == (None, "No time passes in the crypt.", "the one below wakes.")


def test_the_gate_shows_its_blocks():
    turn = play(GATE, fire=[REPLY])
    assert [block["kind"] for block in turn.frames[0]["blocks"]] == ["text", "stat", "badge", "divider", "choices"]
    assert not turn.warnings


def test_the_ferry_takes_its_fare_until_the_purse_is_too_light():
    turn = run(FERRY, *[command("ferry")] * 4, render(ADA, BO))
    paid, _, _, refused, sidebars = turn.effects
    assert (narrated(paid), paid.of(ClockAdvance)[0].minutes) == (["Ada pays 3 and crosses the river."], 120)
    assert (refused.of(Narration)[0].to, refused.of(Write)) == (("1",), [])
    assert [regions[0].blocks[0].value for regions in sidebars.values()] == [1, 10]


def test_the_dice_decide_a_climb():
    up, down = run(CLIMB, tool("climb", who="Bo", height=6), tool("climb", who="Bo", height=7)).effects
    assert (up.result, up.of(Rolled)[0].outcome_label) == ("Bo reaches the top.", "Up")
    assert (down.result, down.of(Rolled)[0].outcome, down.of(Write)[0].of) == (
        "Bo falls, and has 1 bruises.",
        "failure",
        "2",
    )


def test_the_cellar_floods_on_time_and_the_map_goes_to_those_online():
    first, shown = run(FLOOD, START, command("map", player=KIM)).effects
    assert (first.injections, first.of(Write)[0].value, shown.of(Emission)[0].to) == ([], 780, ("1",))
    assert run(FLOOD, START, variables=replace(VARIABLES, tree={"flood_due": 600})).effects[0].injections


@pytest.mark.parametrize("source", [DREAD, LAMP, SCARS, CRYPT, GATE, FERRY, CLIMB, FLOOD])
def test_a_check_finds_nothing_wrong_with_an_example(source):
    assert lint(source, tools={"game_clock": ["action", "value"]}) == []


def test_the_failing_handler_loses_only_its_line():
    turn = play(BELL)
    assert turn.narrations == ["A bell rings."]
    assert "The rope snaps." in turn.warnings


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_is_listed_with_its_arguments(name):
    [arguments] = re.findall(rf"^\| [^|]*`{name}`[^|]* \| (`.*) \|$", REFERENCE.partition("| Tool |")[2], re.MULTILINE)
    assert set(TOOLS[name].spec.parameters["properties"]) <= set(re.findall(r"`(\w+)`", arguments))


def test_the_scenario_passes(transactional_db):
    suite, project = read_suite(SCENARIO), Project(SkillSource(SkillFiles("ferry", "", "", FERRY), "hooks.js"))
    assert try_scenario(project, suite, suite.scenarios[0]) == []


def test_every_key_of_a_test_file_is_described():
    section = REFERENCE.partition("### Scenarios")[2].partition("\n## ")[0]
    described = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)))
    keys = [*Suite.model_fields, *Scenario.model_fields, *ScriptedTurn.model_fields, *get_args(Aspect)]
    assert sorted(described) == sorted(keys)


def test_the_chinese_reference_has_the_same_examples_and_figures():
    def facts(text):
        return (
            re.findall(r"```js\n//.*?\n(.*?)```", text, re.DOTALL),
            SCENARIO in text,
            set(re.findall(r"\d[\d,]*\d", text)),
        )

    assert facts((Path(__file__).parents[2] / "docs/hooks.zh.md").read_text(encoding="utf-8")) == facts(REFERENCE)
