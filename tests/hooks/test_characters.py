import json
from dataclasses import replace

import pytest
from pydantic import TypeAdapter, ValidationError

from hooks.api import events
from hooks.api.effects import Narration
from hooks.api.host import Template, TemplateContext, Variables
from hooks.base.paths import Write
from tests.hooks.table import BO, START, VARIABLES, run, run_body
from tests.hooks.turns import REPLY


def shown(expression, before="", **options):
    turn = run_body(f"{before}; narrate(JSON.stringify({expression}))", **options)
    assert not turn.warnings
    return json.loads(turn.narrations[0])


def writes(turn):
    return [(write.of, write.op, ".".join(write.path), write.value) for write in turn.gathered(Write)]


def test_the_party_lists_the_players_characters_and_cannot_be_changed():
    assert shown("party", "try { party.pop() } catch {} party[0].name = 'X'") == [
        {"id": "1", "name": "Ada", "online": True},
        {"id": "2", "name": "Bo", "online": False},
    ]


def test_a_character_is_named_by_a_player_an_id_or_a_name():
    assert shown("[player, party[1], '1', 2, 'Ada', ' bo'].map(of => getvar('hp', {of}))") == [7, 10, 7, 10, 7, 10]


def test_each_character_has_its_own_values_and_free_tree():
    turn = run_body("""decvar("hp", 2, {of: "Bo"}); incvar("hp", {of: "Bo"}); setvar("bag.-", "oil", {of: player});
        setvar("alarm", 5, {of: "Bo"});
        narrate([getvar("hp", {of: "Bo"}), getvar("hp"), getvar("bag", {of: player}),
                 getvar("bag"), getvar("alarm")])""")
    assert turn.narrations == ["9,7,rope,oil,,1"]
    assert writes(turn) == [
        ("2", "add", "hp", -2),
        ("2", "add", "hp", 1),
        ("1", "set", "bag.-", "oil"),
        ("2", "set", "alarm", 5),
    ]


def test_a_whole_sheet_can_be_read():
    assert shown("getvar(null, {of: player})") == {"bag": ["rope"], "hp": 7, "coins": 10}


def test_an_alias_in_any_case_reaches_the_host_as_the_id():
    turn = run_body('setvar("ＨＩＴ points", 1); setvar("体力", 2, {of: "Bo"}); incvar("ALERT")')
    assert writes(turn) == [("1", "set", "hp", 1), ("2", "set", "hp", 2), (None, "add", "alarm", 1)]


def test_an_alias_does_not_hide_a_cards_own_value():
    assert shown('[getvar("体力"), getvar("体力", {of: player})]', variables=replace(VARIABLES, tree={"体力": 99})) == [
        99,
        7,
    ]


@pytest.mark.parametrize("of", ["'Cy'", "undefined", "null", "{}", "party"])
def test_a_write_for_nobody_is_skipped(of):
    turn = run_body(f'setvar("secret", 1, {{of: {of}}}); narrate(getvar("hp", {{of: {of}, defaults: "none"}}))')
    assert (turn.writes, turn.narrations, turn.codes) == ([], ["none"], ["bad_call"] * 2)


def test_later_events_mean_the_player_who_acted():
    script = 'on("reply_ready", () => decvar("hp"))'
    assert writes(run(script, START.model_copy(update={"player": BO}), REPLY)) == [("2", "add", "hp", -1)]
    assert "需要 {of}" in run(script, REPLY).warnings


@pytest.mark.usefixtures("short_limit")
def test_a_sheets_writes_roll_back_with_their_handler_and_outlive_a_restart():
    turn = run(
        [
            'on("turn_start", () => decvar("hp")); on("turn_start", () => { decvar("hp", 5); throw 1 })',
            'on("reply_ready", () => { for (;;); })',
            'on("reply_ready", () => narrate(getvar("hp")))',
        ],
        *(START, REPLY, REPLY),
    )
    assert turn.narrations == ["6"]


def test_templates_have_the_variable_bridge_and_no_more():
    source = (
        "<% incvar('hp', 1, {of: 'Bo'}) %><%= [getvar('hp', {of: 'Bo'}), getvar('体力'), typeof roll, typeof party] %>"
    )
    turn = run([], START, lambda session: session.render([Template("t", source)], TemplateContext("Ada", "Keeper")))
    assert turn.effects[1].texts == ["11,7,undefined,undefined"]
    assert turn.effects[1].writes[0].of == "2"


@pytest.mark.parametrize(
    ("to", "ids"),
    [
        ("player", ("1",)),
        ("'bo'", ("2",)),
        ("[party[1], 1, 'Ada']", ("2", "1")),
        ("party", ("1", "2")),
        ("'keepers'", ()),
        ("['keepers', 'Kim']", ("3",)),
    ],
)
def test_an_effect_can_be_for_some_seats(to, ids):
    turn = run_body(
        f'const to = {to}; narrate("x", {{to}}); emitUI({{kind: "divider"}}, {{to}}); await roll("1d6", {{to}})'
    )
    assert [effect.to for effect in turn.effects[0].ordered] == [ids] * 3
    assert (turn.narrations, turn.warnings) == ([], "")
    assert "to" not in turn.frames[0]


@pytest.mark.parametrize("to", ["'Cy'", "undefined", "null", "[]", "''", "true", "[{}]", "() => 1"])
def test_an_effect_for_nobody_is_dropped(to):
    turn = run_body(
        f'const to = {to}; narrate("x", {{to}}); emitUI({{kind: "divider"}}, {{to}}); await roll("1d6", {{to}})'
    )
    assert (turn.effects[0].ordered, turn.codes) == ([], ["effect_dropped"] * 3)


def test_an_audience_that_is_partly_unknown_reaches_the_rest():
    turn = run_body('narrate("x", {to: ["Cy", "Bo"]})')
    assert turn.effects[0].of(Narration)[0].to == ("2",)
    assert "Cy" in turn.warnings


def test_a_recorded_snapshot_and_an_old_event_can_be_read_back():
    adapter = TypeAdapter(Variables)
    assert adapter.validate_json(adapter.dump_json(VARIABLES)).for_worker() == VARIABLES.for_worker()
    old = events.TurnStart.model_validate({"user_message": "Hi", "actor": "Ada"})
    assert old.inputs == [events.Input(actor="Ada", text="Hi")]
    with pytest.raises(ValidationError):
        events.TurnStart.model_validate({"user_message": "Hi"})
