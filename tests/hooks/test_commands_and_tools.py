from dataclasses import replace

import pytest

from hooks.api import events
from tests.hooks.table import BO, START, VARIABLES, command, run, tool
from tests.hooks.turns import REPLY


def define_tool(handler):
    return f'defineTool("go", {{description: "Goes."}}, {handler});'


def test_a_command_gets_its_sender_and_text_in_the_script_that_owns_it():
    script = 'defineCommand("Buy", {}, ({player, text}) => narrate([%d, player.name, text]))'
    turn = run([script % 0, script % 1], command("buy", "rope", BO, script="s1"))
    assert turn.narrations == ["1,Bo,rope"]


def test_a_command_whose_script_is_not_running_does_not_work():
    turn = run('defineCommand("go", {}, () => {}); throw 1', command())
    assert (turn.effects, turn.codes) == ([None], ["load_failed", "no_handler"])


@pytest.mark.parametrize(
    ("returned", "result"), [('"Hit."', "Hit."), ("({n: call.arguments.n})", '{"n":2}'), ("0", "0"), ("{}", "")]
)
def test_what_a_tool_returns_goes_to_the_model(returned, result):
    assert run(define_tool(f"async call => {returned}"), tool(n=2)).effects[0].result == result


def test_a_long_result_is_cut_and_one_that_is_not_json_fails():
    turn = run(define_tool("() => '雾'.repeat(1e5)"), tool())
    assert (turn.effects[0].result, turn.codes) == ("雾" * 8_000, ["effect_cut"])
    turn = run(define_tool("() => { narrate(1); return 1n }"), tool())
    assert (turn.effects, "不是 JSON" in turn.warnings) == ([None], True)


def test_a_tool_sees_current_values_while_events_keep_the_snapshot():
    script = (
        define_tool('() => [incvar("alarm"), setvar("list.1", 2)]')
        + 'on("reply_ready", () => narrate(JSON.stringify(variables)))'
    )
    now = replace(VARIABLES, values={"alarm": 6}, tree={"list": [1]})
    turn = run(script, START, tool(variables=now), REPLY, variables=replace(VARIABLES, tree={"list": []}))
    assert (turn.effects[1].result, turn.warnings) == ("[7,2]", "")
    assert turn.narrations == ['{"list":[],"alarm":2,"stat_data":{"list":[]}}']


def test_effects_of_other_events_do_not_work_in_a_command():
    turn = run('defineCommand("go", {}, () => { inject(1); denyTool(); rewriteReply(1) })', command())
    assert turn.codes == ["effect_dropped"] * 3


def test_each_input_of_a_round_has_its_player():
    inputs = [events.Input(actor="Bo", text="I wait.", player=BO)]
    script = 'on("turn_start", e => narrate([e.player.id, e.inputs[0].player.id, e.inputs[0].text, e.player.hp]))'
    turn = run(script, START.model_copy(update={"inputs": inputs}))
    assert (turn.narrations, turn.codes) == (["1,2,I wait.,"], ["unknown_field"])


REAL = 'on("turn_start", async () => narrate([(await roll("1d6")).total, party.length]))'


@pytest.mark.parametrize(
    "own",
    [
        "const roll = () => 9, party = ['x']",
        "let roll = () => 9; var party = ['x']",
        "function roll() { return 9 } var party = party || ['x']",
        "'use strict'; roll = () => 9; party = ['x']",
    ],
)
def test_a_script_keeps_its_own_roll_and_party_beside_one_that_uses_the_real_ones(own):
    turn = run([REAL, own + '; on("turn_start", () => narrate([roll(), party]))', REAL], START)
    assert (turn.narrations, turn.warnings) == (["3,2", "9,x", "3,2"], "")


def test_a_global_of_an_api_name_belongs_to_the_scripts_that_use_it():
    shares = "globalThis.roll = () => 9; globalThis.party ??= ['x']"
    reads = 'on("turn_start", () => narrate([globalThis.roll(), globalThis.party]))'
    assert run([shares, reads, REAL], START).narrations == ["9,x", "3,2"]
