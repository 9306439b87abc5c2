import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hooks.errors import Refusal
from rooms.errors import Forbidden
from rooms.models import TurnTrace
from rooms.store.members import Member
from rooms.workshop.replay import recorded_inputs, replay
from tests.support.cards import entry
from tests.support.model_server import call

FIRST = "Gullhaven#1"
BUSY = """
log("loaded " + Math.random());
on("turn_start", (e) => { inject(e.actor + Date.now()); incvar("fear", _.random(1, 1000)) });
on("tool_use", (e) => { if (e.arguments.expression === "1d4") denyTool("Too small.") });
on("dice_rolled", (e) => narrate(e.rolls[0].total + e.rolls[0].sum));
on("clock_advanced", (e) => emitUI({ kind: "badge", label: e.from + Math.random() }));
on("reply_ready", (e) => { rewriteReply(e.reply + getvar("town.bell") + getvar("fear")); setvar("mood", "odd") });
on("variables_changed", (e) => { narrate(e.writes.length); throw Error("late") });
"""


def again(table, **edits):
    return replay(Member.of_account(table.room, table.account), table.room.turns.latest("number"), **edits)


def changes(result):
    return [(item.change, item.outcome.name, item.outcome.value) for item in result.differences]


def test_unchanged_scripts_give_no_difference(table):
    table.define("fear", maximum=10)
    table.define("mood", "enum", options=["calm"])
    table.install(BUSY, "syntax error(", tree={"town": {"bell": [3, "How often it rang"]}})
    dice = [call("roll_dice", expression="1d4"), call("roll_dice", expression="1d1000")]
    table.play([*dice, call("game_clock", action="advance", value="2h")], "The tide turns.")

    result = again(table)

    names = {outcome.name for outcome in result.replayed}
    assert names == {"log", "inject", "incvar", "setvar", "denyTool", "narrate", "emitUI", "rewriteReply", "warning"}
    assert result.differences == []
    assert again(table, **recorded_inputs(table.room.turns.get())).differences == []


@pytest.mark.parametrize(
    "template",
    [
        "<%= Math.random() + _.random(9) %>",
        "<% setvar('town.bell', Math.random()); incvar('town.visits') %>",
        "<% setvar('town.bell', 'long '.repeat(2000)) %>",
        "<% while (true) {} %>",
    ],
)
def test_templates_between_the_events_make_no_difference(table, template):
    script = """
    on("turn_start", () => { globalThis.drawn = Math.random() });
    on("reply_ready", () => narrate([globalThis.drawn, Math.random(), JSON.stringify(stat_data).slice(-99)]));
    """
    table.install(script, entries=[entry("Weather", template)], tree={"town": {"bell": 3}})
    table.play("Rain.")

    result = again(table)

    assert [outcome.name for outcome in result.replayed] == ["narrate"]
    assert result.differences == []


@pytest.mark.parametrize(
    "greed",
    ["while (true) {}", "const all = []; while (true) all.push('x'.repeat(1e6) + all.length, new Array(1e5).fill(0))"],
)
def test_a_turn_that_hit_a_limit_gives_no_difference(table, greed):
    bystander = 'on("turn_start", () => narrate("early")); on("reply_ready", () => narrate(Math.random()))'
    table.install(bystander, f'on("turn_start", () => {{ {greed} }})')
    table.play("Rain.")

    result = again(table)

    assert [outcome.name for outcome in result.replayed] == ["narrate", "warning", "narrate"]
    assert result.differences == []


def test_an_edited_script_shows_what_went_and_what_came(table):
    table.install('on("tool_use", (e) => { log("asked"); if (e.name === "roll_dice") denyTool("No dice.") })')
    table.play(call("roll_dice", expression="1d6"), "It lands.")
    mended = '\r\non("tool_use", (e) => { log("asked"); if (e.tool === "roll_dice") denyTool("No dice.") })'

    assert changes(again(table, sources={FIRST: mended})) == [
        ("removed", "warning", 'tool_use has no field "name". Its fields are tool, arguments, player.'),
        ("added", "denyTool", "No dice."),
    ]


def test_refusing_another_call_in_the_same_words_is_a_difference(table):
    guard = 'on("tool_use", (e) => e.arguments.expression === "%s" && denyTool("No."))'
    table.install(guard % "1d4")
    table.play([call("roll_dice", expression="1d4"), call("roll_dice", expression="1d6")], "It lands.")

    result = again(table, sources={FIRST: guard % "1d6"})

    assert [(item.change, item.outcome.occurrence) for item in result.differences] == [("removed", 1), ("added", 2)]


def test_a_warning_that_only_moved_is_no_difference(table):
    script = 'on("turn_start", () => { throw Error("boom") })'
    table.install(script)
    table.play("Rain.")

    result = again(table, sources={FIRST: f"// A comment.\n{script}"})

    assert (result.recorded[0].line, result.replayed[0].line, result.differences) == (1, 2, [])


def test_the_variables_and_events_can_be_edited(table):
    table.define("fear", default=2)
    table.install('on("turn_start", (e) => narrate(`${e.user_message} ${getvar("fear")}`))')
    table.play("Rain.", words="I hide.")
    inputs = recorded_inputs(table.room.turns.get())
    inputs["variables"]["values"]["fear"] = 9
    inputs["events"][0]["user_message"] = "I run."

    assert changes(again(table, **inputs)) == [("removed", "narrate", "I hide. 2"), ("added", "narrate", "I run. 9")]


def test_a_replay_starts_from_the_turns_own_snapshot_and_stores_nothing(table):
    table.define("fear")
    table.install('on("turn_start", () => { incvar("fear"); narrate(getvar("fear")) })')
    table.play("Rain.")
    table.command(".var set fear 7")

    with CaptureQueriesContext(connection) as queries:
        assert again(table).differences == []

    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def test_bad_edits_are_refused_by_name(table):
    table.install('on("turn_start", () => {})')
    table.play("Rain.")
    start = {"event": "turn_start", "user_message": "Hi.", "actor": "Ada"}

    for edits, cause in [
        ({"sources": {"other.js": ""}}, "“other.js”.*Gullhaven#1"),
        ({"variables": {"fear": 3}}, "“values” and “tree”"),
        ({"variables": []}, "“values” and “tree”"),
        ({"variables": {"values": {"fear": float("nan")}}}, "finite"),
        ({"events": start}, "a list"),
        ({"events": [start, {"event": "turn_end"}]}, "Event 2 .* turn_start"),
        ({"events": [start | {"player": "Ada"}]}, "Event 1, player"),
        ({"events": [{"event": "reply_ready"}]}, "Event 1, reply"),
    ]:
        with pytest.raises(Refusal, match=cause):
            again(table, **edits)


def test_a_pruned_turn_cannot_be_replayed(table):
    table.play("Rain.")
    TurnTrace.objects.all().delete()

    with pytest.raises(Refusal, match="no trace"):
        again(table)


def test_only_a_keeper_of_its_room_replays_a_turn(table, neighbour):
    table.play("Rain.")

    for member in Member.of_seat(table.room.seats.get()), Member.of_account(neighbour.room, neighbour.account):
        with pytest.raises(Forbidden):
            replay(member, table.room.turns.get())
