import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from hooks.base.errors import Refusal
from rooms.errors import Forbidden
from rooms.models import TurnTrace
from rooms.replay.differences import ScriptOutput, compare
from rooms.replay.recording import require_recording
from rooms.replay.rerun import replay
from rooms.store.members import Member
from tests.support.cards import as_json, card, entry
from tests.support.model_server import Fail, call
from tests.support.table import update, upload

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
    return replay(Member(table.room, table.account), table.room.turns.latest("number"), **edits)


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
    assert again(table, **require_recording(table.room.turns.get()).inputs).differences == []


@pytest.mark.parametrize(
    "template",
    [
        "<%= Math.random() + _.random(9) %>",
        "<% setvar('town.bell', Math.random()); incvar('town.visits') %>",
        "<% setvar('town.bell', 'long '.repeat(2000)) %>",
        "<% while (true) {} %>",
    ],
)
def test_templates_between_the_events_make_no_difference(short_limit, table, template):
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
    inputs = require_recording(table.room.turns.get()).inputs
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

    for member in Member.of_seat(table.room.seats.get()), Member(neighbour.room, neighbour.account):
        with pytest.raises(Forbidden):
            replay(member, table.room.turns.get())


def results(result):
    return {value.name.split()[0]: value.after for value in result.results}


def test_a_refused_call_has_no_consequences_and_keeps_its_dice_to_itself(table):
    listen = 'on("clock_advanced", () => narrate("Later.")); on("dice_rolled", (e) => log(e.rolls.at(-1).total));'
    table.install(listen)
    dice = [call("roll_dice", expression="1d999999", actor=name) for name in ("Ada", "Bo")]
    table.play([*dice, call("game_clock", action="advance", value="2h")], "Dawn.")

    result = again(
        table, sources={FIRST: listen + 'on("tool_use", (e) => e.arguments.actor === "Bo" || denyTool("No."))'}
    )

    assert changes(result) == [
        ("added", "denyTool", "No."),
        ("added", "denyTool", "No."),
        ("removed", "narrate", "Later."),
    ]
    assert "refused" in results(result)["game_clock"]
    assert (results(result)["game"], result.notes) == ("", [])


def test_a_new_write_is_clamped_or_refused_and_fires_variables_changed(table):
    table.define("fear", maximum=10)
    table.define("mood", "enum", options=["calm"])
    listen = 'on("variables_changed", (e) => log(e.writes.map((write) => write.path)));'
    table.install(listen)
    table.play("Rain.")
    edited = listen + 'on("turn_start", () => { setvar("mood", "odd"); incvar("fear", 99); return roll("1d6") })'

    result = again(table, sources={FIRST: edited})

    assert [(outcome.name, outcome.status) for outcome in result.replayed if outcome.status] == [
        ("setvar", "refused"),
        ("incvar", "clamped"),
        ("roll", "applied"),
    ]
    assert (result.replayed[-1].value, results(result)) == ("fear", {"fear": "10"})
    assert result.notes == ["The turn did not throw these dice, so the replay did: 1d6."]


def test_a_failed_turn_fails_again_and_applies_nothing(table):
    table.install('on("turn_start", () => incvar("fear"))')
    table.play(call("roll_dice", expression="1d999999"), Fail(400))

    result = again(table)

    assert [outcome.status for outcome in result.recorded] == ["rolled_back"]
    assert (result.differences, result.results) == ([], [])
    assert result.notes == ["The turn fails in this replay, so it would change nothing."]


def test_a_command_is_replayed_with_its_dice_sheets_and_sidebars(table):
    script = """
    defineVariable("coins", { kind: "number", per: "character" });
    defineCommand("dig", {}, async () => incvar("coins", (await roll("1d999999")).total));
    on("render", () => emitUI({ kind: "stat", label: "Rich", value: getvar("coins") > 0 }, { panel: "sidebar" }));
    """
    table.install(script)
    table.player.says(".dig")
    inputs = require_recording(table.room.turns.get()).inputs
    assert again(table, **inputs).differences == []

    inputs["variables"]["sheets"]["Ada"]["values"]["coins"] = -1_000_000
    poor = again(table, **inputs)
    inputs["events"][0]["text"] = "deep"

    assert [(item.outcome.event, item.outcome.value["blocks"][0]["value"]) for item in poor.differences] == [
        ("render", True),
        ("render", False),
    ]
    assert [outcome.name for outcome in again(table, **inputs).replayed] == ["roll", "incvar", "emitUI"]


def test_a_cards_regex_scripts_and_schema_take_part(table):
    schema = "registerMvuSchema(z.object({ bell: z.number().transform((times) => Math.min(times, 5)) }));"
    extensions = {
        "regex_scripts": [{"findRegex": "/Rain/", "replaceString": "Snow", "placement": [2], "markdownOnly": True}],
        "tavern_helper": {"scripts": [{"name": "Schema", "content": schema, "enabled": True}]},
    }
    document = card(scripts=['on("tool_use", () => denyTool("No."))'], tree={"bell": 1})
    document["data"]["extensions"] |= extensions
    table.command(".import world.json world", upload("world.json", as_json(document)))
    table.play(call("set_stat", path="bell", value=9), "Rain.")
    assert again(table).results == []

    result = again(table, sources={FIRST: 'on("reply_ready", () => rewriteReply("Rain again."))'})

    assert results(result) == {"set_stat": "bell = 5", "The": "Snow again.", "bell": "5"}


def test_an_edited_value_that_does_not_fit_its_variable_is_reported(table):
    table.define("fear", default=2)
    table.install('on("turn_start", () => narrate(getvar("fear")))')
    table.play()

    assert "fear was lots, and is now 2" in again(table, variables={"values": {"fear": "lots"}}).notes[0]


@pytest.mark.parametrize(("status", "differences"), [("dropped", 0), ("clamped", 2)])
def test_a_note_makes_a_difference_only_where_it_names_the_bound(status, differences):
    old, new = ([ScriptOutput("turn_start", 1, "a", "setvar", 9, note, status=status)] for note in ("One.", "Two."))
    assert len(list(compare(old, new))) == differences


def test_the_cards_name_and_the_rooms_own_choices_fill_in_update_commands(table):
    table.install('on("turn_start", () => {})', tree={"Gull": {"love": 1}}, nickname="Gull")
    choices = "::".join(map(str, range(100)))
    table.play(update("_.set('{{char}}.love', 9);", "_.set('luck', '{{pick::" + choices + "}}');"))

    assert (table.tree["Gull"], again(table).results) == ({"love": 9}, [])


def test_a_player_is_still_found_by_the_name_of_their_seat(table):
    table.install('on("turn_start", () => {})')
    table.command(".import ines.json", upload("ines.json", as_json(card(name="Ines"))), by=table.player)
    table.play(call("whisper", to="Ada", text="Psst."), "Rain.")

    assert ("Psst." in str(table.story(table.player)), again(table).results) == (True, [])
