import pytest

from rooms.keeper.narration import MAX_TOOL_ROUNDS
from tests.support.model_server import Call, Reply, call


def results(table, *calls):
    table.play(list(calls), "Done.")
    return table.model.requests[-1].results


def test_a_roll_is_shown_stored_and_told_to_the_model(table):
    turn = table.play(call("roll_dice", expression="2d1+3"), "Done.")

    [dice] = turn.of_type("dice")
    assert [dice[name] for name in ("actor", "kind", "expr", "rolls", "total")] == ["Ada", "roll", "2d1+3", [1, 1], 5]
    assert "= 5" in table.model.requests[-1].results[0]
    assert table.join("Bo").on_join.of_type("dice")[0]["id"] == dice["id"]


@pytest.mark.parametrize(
    ("arguments", "expression", "success"),
    [
        ({"target": 100}, "1d100", True),
        ({"target": "0"}, "1d100", False),
        ({"dc": 3, "modifier": 2, "target": None}, "1d20+2", True),
        ({"dc": 20, "modifier": -1, "target": 0}, "1d20-1", False),
    ],
)
def test_a_check_has_an_outcome(table, arguments, expression, success):
    [dice] = table.play(call("skill_check", skill_name="Listen", **arguments), "Done.").of_type("dice")

    assert (dice["kind"], dice["expr"], dice["outcome"]["success"]) == ("check", expression, success)


def test_the_clock_is_set_advanced_and_shown_to_the_table(table):
    moves = [call("game_clock", action="set", value="D1 23:00"), call("game_clock", action="advance", value="2h")]

    assert table.play(moves, "Done.").state["clock"] == {"time": "D2 01:00"}


def test_values_sent_as_text_are_cast(table):
    results(
        table,
        call("define_variable", var_id="fear", kind="number", maximum="6", options=None),
        call("set_variable", var_id="fear", value="5"),
        call("adjust_variable", var_id="fear", delta="+3"),
        call("set_stat", path="bag", value='["rope"]'),
        call("set_stat", path="npc.name", value="Old Tom"),
        call("set_stat", path="npc.age", value="60"),
        call("adjust_stat", path="npc.age", delta="10"),
    )

    assert table.values == {"fear": 6}
    assert table.tree == {"bag": ["rope"], "npc": {"name": "Old Tom", "age": 70}}


def test_the_model_reads_back_its_own_writes(table):
    table.install(tree={"hp": [10, "0-20"]})

    assert results(table, call("adjust_stat", path="hp", delta=-3), call("get_stat", path="hp")) == ["hp = 7"] * 2


def test_a_patch_sets_a_module_variable(table):
    table.define("tide", maximum=3)

    table.play('Fog.<UpdateVariable><JSONPatch>[{"op":"add","path":"/tide","value":9}]</JSONPatch></UpdateVariable>')

    assert (table.values, table.tree) == ({"tide": 3}, {})


def test_bad_calls_go_back_to_the_model_and_change_nothing(table):
    table.define("mood", "enum", options=["calm"])
    bad = {
        "no tool": call("cast_spell"),
        "not valid JSON": Call("roll_dice", "{oops"),
        "JSON object": Call("roll_dice", "[1]"),
        "finite": Call("set_stat", '{"path": "x", "value": NaN}'),
        "expression": call("roll_dice"),
        "cannot be rolled": call("roll_dice", expression="lots"),
        "either target": call("skill_check", skill_name="Listen"),
        "cannot advance": call("game_clock", action="advance", value="a while"),
        "not declared": call("set_variable", var_id="fear", value=1),
        "not one of": call("set_variable", var_id="mood", value="purple"),
        "visibility": call("define_variable", var_id="x", kind="text", visibility="gm"),
        "nothing at": call("get_stat", path="nowhere"),
    }

    for cause, result in zip(bad, results(table, *bad.values()), strict=True):
        assert cause in result
    assert (table.values, table.tree, table.last_turn["status"]) == ({"mood": "calm"}, {}, "done")


def test_a_model_that_never_stops_calling_tools_is_stopped(table):
    table.model.responder = lambda request: Reply("On.", [call("game_clock", action="show")])

    assert table.play().reply.startswith("On.")
    assert len(table.model.requests) == MAX_TOOL_ROUNDS + 1


def test_narration_between_tool_calls_is_kept_and_streamed_alike(table):
    turn = table.play(Reply("You reach up.", [call("roll_dice", expression="1d6")]), "You fall.")

    assert turn.reply == turn.draft == "You reach up.\n\nYou fall."
