import time

import pytest

from hooks.api import events
from hooks.api.effects import ClockAdvance, Face, Rolled, Throw
from hooks.api.events import ToolCall
from hooks.base import limits
from tests.hooks.table import START, run, run_body, throw_threes
from tests.hooks.turns import REPLY, ROLL


def test_the_server_rolls_and_the_judge_grades(any_pool):
    turn = run_body("""const judge = ({total}) => ({outcome: "success", label: "Partial " + total, target: 4});
        narrate(JSON.stringify(await roll("2d6", {label: "Prowl", judge})))""")
    assert turn.narrations == ['{"total":6,"faces":[3,3],"expression":"2d6"}']
    assert turn.effects[0].of(Rolled) == [Rolled(throw_threes("2d6"), "Ada", "Prowl", 4, "success", "Partial 6")]


def test_a_roll_is_by_a_character_or_by_any_name():
    turn = run_body('for (const actor of [party[1], "2", "The ghoul", {name: "Rat"}]) await roll("1d6", {actor})')
    assert [roll.actor for roll in turn.effects[0].of(Rolled)] == ["Bo", "Bo", "The ghoul", "Rat"]


def test_a_throw_with_a_target_of_its_own_keeps_it():
    throw = Throw(expression="1d100<=65", total=3, faces=[Face(100, 3)], target=65, outcome="success")
    [roll] = run_body('await roll("1d100<=65")', throw_dice=lambda dice: throw).effects[0].of(Rolled)
    assert (roll.target, roll.outcome) == (65, "success")


def test_a_script_cannot_change_the_dice_that_are_shown():
    turn = run_body('(await roll("1d6", {judge(result) { result.total = result.faces[0] = 6 }})).total = 6')
    assert turn.effects[0].of(Rolled)[0].throw == throw_threes("1d6")


@pytest.mark.parametrize("verdict", ["'success'", "({outcome: 'great'})", "({total: 6})", "({target: '5'})", "[1]"])
def test_a_judges_nonsense_leaves_the_roll_ungraded(verdict):
    turn = run_body(f'await roll("1d6", {{judge: async () => {verdict}}})')
    assert (turn.effects[0].of(Rolled)[0].outcome, turn.codes) == (None, ["effect_cut"])


def test_a_roll_is_shown_though_nobody_awaits_it_or_its_judges_error_is_caught():
    turn = run_body('roll("1d6"); await roll("2d6", {judge() { throw 1 }}).catch(() => {})')
    assert [roll.throw.total for roll in turn.effects[0].of(Rolled)] == [3, 6]


def test_bad_dice_reject_with_the_hosts_reason():
    assert run_body('await roll("soup").catch(error => narrate(error.message))').narrations == ["“soup” are not dice."]
    assert run_body('\nawait roll("soup")').steps("warning")[0].detail["line"] == 2


def test_a_turn_has_sixty_four_rolls():
    script = 'for (const name of ["turn_start", "reply_ready"]) on(name, () => { _.times(40, () => roll("1d6")) })'
    turn = run(script, START, REPLY)
    assert [len(effects.of(Rolled)) for effects in turn.effects] == [40, 24]
    assert "a turn allows 64" in turn.warnings


def test_failing_handlers_cannot_keep_the_host_throwing():
    turn = run('_.times(50, () => on("turn_start", () => { _.times(32, () => roll("1d6")); throw 1 }))', START)
    assert (turn.effects[0].of(Rolled), len(turn.steps("throw"))) == ([], limits.MAX_HOST_CALLS)


def test_time_spent_by_the_host_is_not_the_scripts(short_limit):
    def slow_throw(dice):
        time.sleep(limits.DISPATCH_SECONDS * 1.5)
        return throw_threes(dice)

    assert not run_body('await roll("1d6")', throw_dice=slow_throw).warnings


def test_rolling_does_not_renew_a_scripts_time(short_limit):
    turn = run_body('for (;;) { await roll("1d6"); for (let i = 0; i < 4e6; i++); }')
    assert turn.codes == ["time_limit"]


def test_effects_keep_their_order():
    turn = run_body('setvar("a", 1); roll("1d6"); advanceClock("1h"); narrate(1); setvar("a", 2)')
    kinds = [type(effect).__name__ for effect in turn.effects[0].ordered]
    assert kinds == ["Write", "Rolled", "ClockAdvance", "Narration", "Write"]


def test_the_clock_shows_the_advances_of_handlers_that_did_not_fail():
    turn = run(
        """on("turn_start", () => { advanceClock("1h"); narrate(getClock().time) });
           on("turn_start", () => { advanceClock("5h"); throw 1 });
           on("turn_start", () => narrate(JSON.stringify(advanceClock("2h"))))""",
        START,
    )
    assert turn.narrations == ["Dusk+60", '{"time":"Dusk+60+120","minutes":780}']
    assert [(each.delta, each.minutes) for each in turn.effects[0].of(ClockAdvance)] == [("1h", 60), ("2h", 120)]


def test_a_bad_span_is_a_warning_and_a_turn_has_eight_advances():
    turn = run_body('narrate(advanceClock("soon"))')
    assert (turn.narrations, turn.effects[0].of(ClockAdvance)) == (["undefined"], [])
    assert "“soon” is not a span" in turn.warnings
    assert len(run_body('_.times(99, () => advanceClock("1h"))').effects[0].of(ClockAdvance)) == 8


def test_dice_and_the_clock_do_not_move_at_the_top_level():
    turn = run('roll("1d6"); advanceClock("1h"); log(getClock().time, getLocale())', START)
    assert (turn.steps("throw"), turn.warnings.count("top level")) == ([], 2)
    assert turn.steps("log")[0].detail["text"] == "Dusk zh"


def test_hidden_rolls_reach_only_a_handler_that_asks():
    hidden = ROLL.model_copy(update={"hidden": True})
    turn = run(
        """on("dice_rolled", e => narrate("open " + e.rolls.length));
           on("dice_rolled", e => narrate("all " + e.rolls.length), {hidden: true})""",
        events.DiceRolled(rolls=[hidden, ROLL]),
        events.DiceRolled(rolls=[hidden]),
    )
    assert turn.narrations == ["open 1", "all 2", "all 1"]


def test_a_trial_that_fails_leaves_its_warning_and_none_of_its_dice():
    source = 'defineTool("go", {description: "Go."}, async () => { await roll("1d6"); throw Error("torn") })'
    call = ToolCall(tool="go", arguments={})
    turn = run(source, lambda session: session.try_tool("s0", call, session.variables, session.host.throw_dice))
    assert (turn.effects, turn.codes, turn.steps("throw")) == ([None], ["handler_failed"], [])
