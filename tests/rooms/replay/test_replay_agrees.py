"""A replay with an edited script gives what a real turn gives with that script and the same answers of the model."""

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hooks.api.trace import read_step
from rooms.replay.differences import Value, compare_worlds, match_calls
from rooms.replay.rerun import replay
from rooms.store.members import Member
from rooms.turn.traces import read_record
from tests.support.model_server import call

# The dice have one side, so that two real turns agree.
STATEMENTS = [
    'incvar("fear", 4)',
    'setvar("mood", "odd")',
    'setvar("town.bell", getvar("fear"))',
    'decvar("血", 3)',
    'narrate(JSON.stringify([event, getvar("fear"), getvar("hp"), getClock()]))',
    'narrate("Psst.", { to: "Ada" })',
    'advanceClock("1h")',
    'await roll("2d1", { label: "Luck" })',
    'if (event.tool === "game_clock") denyTool("Not now.")',
    'if (event.tool === "roll_dice" || event.tool === "pray") denyTool("No.")',
    'if (event.reply) rewriteReply(event.reply + "!")',
    'throw new Error("Boom.")',
]
HANDLERS = [
    *(f'on("{name}",' for name in ("turn_start", "tool_use", "dice_rolled", "clock_advanced", "variables_changed")),
    'on("reply_ready",',
    'defineTool("pray", { description: "Prays." },',
    'defineCommand("rest", {},',
]
CALLS = [
    call("roll_dice", expression="3d1"),
    call("game_clock", action="advance", value="2h"),
    call("adjust_variable", var_id="fear", delta=7),
    call("set_variable", var_id="hp", value=1),
    call("set_stat", path="town.bell", value=9),
    call("pray"),
]
REPLIES = ["Rain.", "Rain. <UpdateVariable>_.add('fear', -2);</UpdateVariable>"]


@st.composite
def scripts(draw):
    bodies = st.lists(st.sampled_from(STATEMENTS), max_size=3).map("; ".join)
    writers = draw(st.sampled_from(["all", "hooks"]))
    return "\n".join(
        [
            f'defineVariable("fear", {{ kind: "number", min: 0, max: {draw(st.integers(3, 12))} }});',
            'defineVariable("mood", { kind: "enum", options: ["calm"] });',
            f'defineVariable("hp", {{ kind: "number", per: "character", aliases: ["血"], writers: "{writers}" }});',
            *(f"{handler} async (event) => {{ {draw(bodies)} }});" for handler in HANDLERS),
        ]
    )


def play(table, script, moves):
    table.add_skill(script)
    table.model.replies(*moves or ())
    table.player.types("I wait." if moves else ".rest")
    table.player.read_until(type="turn_status", status="idle")
    return table.room.turns.latest("number")


def without_times(steps):
    kept = (step for step in steps if step.kind not in ("sandbox", "model"))
    return [(step.kind, step.script, step.event, step.detail | {"ms": 0}) for step in kept]


def differences(one, other):
    """Between two real turns: in their tool calls, their replies and the values that they left."""
    calls = match_calls(*([read_step(**step) for step in record["steps"]] for record in (one, other)))
    replies = [record["setting"]["reply"] for record in (one, other)]
    values = compare_worlds(one["after"], other["after"])
    return [each for each in (*calls, Value("The reply", *replies), *values) if each.before != each.after]


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(scripts(), scripts(), st.lists(st.sampled_from(CALLS), max_size=4), st.sampled_from(REPLIES), st.integers(0, 3))
def test_a_replay_gives_what_a_real_turn_gives(table, script, edited, calls, reply, kind):
    moves = [*calls, reply] if kind < 3 else None
    old = play(table, script, moves)
    if old.status == "done":
        table.command(".undo")
    new = play(table, edited, moves)

    result = replay(Member(table.room, table.account), old, sources={"lantern/hooks.js": edited})

    before, real = read_record(old), read_record(new)
    assert without_times(result.steps) == without_times(read_step(**step) for step in real["steps"])
    assert result.results == differences(before, real)
