"""Scenarios of a rule system."""

import pytest

from hooks.skills.files import SkillFiles
from rooms.authoring.scenarios import read_suite, try_scenario
from rooms.authoring.scratch_room import Project, SkillSource

pytestmark = [pytest.mark.sqlite_only, pytest.mark.usefixtures("transactional_db")]

FERRY = """
defineVariable("coins", { kind: "number", minimum: 0, default: 10, per: "character", aliases: ["钱"] });
defineCommand("ferry", {}, async ({ player }) => {
  const { total } = await roll("2d6", { label: "Fare", judge: () => ({ outcome: "success", label: "Aboard" }) });
  if (getvar("coins") < total) return narrate("Too light.", { to: player });
  decvar("coins", total);
  advanceClock("2h");
  narrate(`${player.name} pays ${total}.`);
});
defineCommand("map", { keepers: true }, () => emitUI({ kind: "image", asset: "map.png" }, { to: "Bo" }));
defineCommand("sink", {}, () => { decvar("coins"); throw new Error("Glug."); });
defineCommand("cheat", {}, () => roll("1d6").catch(() => {}));
const parameters = { type: "object", properties: { who: { type: "string" } } };
defineTool("tip", { description: "Tips.", parameters }, (call) => incvar("coins", 1, { of: call.arguments.who }));
on("turn_start", ({ inputs }) => log(inputs.length));
on("render", () => emitUI({ kind: "stat", label: "Purse", value: getvar("coins") }, { panel: "sidebar", id: "purse" }));
"""
PROJECT = Project(SkillSource(SkillFiles("ferry", "", "", FERRY, {"art/map.png": b"picture"}), "hooks.js"))


def failure_of(*turns):
    players = "{Ada: {}, Bo: {钱: 3}}"
    suite = read_suite(f"{{players: {players}, scenarios: [{{name: One, turns: [{', '.join(turns)}]}}]}}")
    return try_scenario(PROJECT, suite, suite.scenarios[0])


def test_a_command_rolls_writes_and_draws_and_undo_takes_it_back():
    assert not failure_of(
        """{command: .ferry, dice: [[3, 4]], expect: {
            narrated: [Ada pays 7.], clock: {contains: D1}, sheets: {Ada: {coins: 3}, Bo: {coins: 3}},
            dice: [{actor: Ada, faces: [3, 4], skill: Fare, label: Aboard, to: null}],
            sidebars: {Ada: [{id: purse, blocks: [{value: 3}]}]}}}""",
        "{expect: {prompt: {contains: Ada used .ferry}}}",
        "{undo: true}",
        "{undo: true, expect: {clock: '', sidebars: {Ada: [{blocks: [{value: 10}]}]}}}",
        "{expect: {prompt: {lacks: .ferry}}}",
    )


def test_private_lines_and_pictures_say_who_gets_them():
    assert not failure_of(
        "{player: .ferry, actor: Bo, dice: [12], expect: {narrated: [], private: [{to: [Bo], text: Too light.}]}}",
        "{command: .map, actor: Keeper, expect: {ui: [{to: [Bo], blocks: [{kind: image}]}]}}",
        "{command: .ferry, secret: true, dice: [2], expect: {dice: [{to: [Ada]}]}}",
    )


def test_the_keeper_calls_a_scripts_tool_in_a_round():
    assert not failure_of(
        """{round: {Ada: I row., Bo: I bail.}, keeper: [{tip: {who: Bo}}],
            expect: {logged: ['2'], results: {contains: '4'}, sheets: {Bo: {coins: 4}}}}"""
    )


def test_st_and_refused_commands_act_as_in_a_room():
    assert not failure_of(
        "{command: .st 钱-99, expect: {sheets: {Ada: {coins: 0}}}}",
        "{command: .st @Bo coins=5, actor: Keeper, expect: {sheets: {Bo: {coins: 5}}}}",
        "{command: .st @Bo coins=0, expect: {error: {contains: keeper}}}",
        "{command: .map, expect: {error: {contains: keeper}}}",
        """{command: .sink, actor: Bo, expect: {
            error: {contains: not work}, warnings: [{contains: line 11}], sheets: {Bo: {coins: 5}}}}""",
    )


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        ("{command: .ferry, dice: [99]}", "2d6 cannot give a total of 99"),
        ("{command: .ferry, dice: [[7, 1]]}", "2d6 cannot show [7, 1]"),
        ("{command: .ferry, dice: [[1, 1, 1]]}", "2d6 cannot show [1, 1, 1]"),
        ("{command: .ferry, dice: [7, 8]}", "more than were rolled: [8]"),
        ("{command: .cheat}", "gives no total for 1d6"),
        ("{command: .fery}", "Try .ferry"),
        ("{undo: true}", "no turn to take back"),
        ("{actor: Cy}", "Nobody in the scenario is called “Cy”"),
        ("{expect: {sheets: {Cy: {}}}}", "Nobody in the scenario is called “Cy”"),
        ("{expect: {logged: {contains: '2'}}}", "Turn 1 › logged"),
        ("{expect: {logged: {lacks: '1'}}}", "Turn 1 › logged"),
        ("{expect: {reply: {contains: Nothing, lacks: stirs}}}", "Turn 1 › reply"),
        ("{expect: {reply: {contains: Nothing, lack: stirs}}}", "Turn 1 › reply"),
    ],
)
def test_what_no_room_could_do_fails(turn, cause):
    assert cause in str(failure_of(turn))
