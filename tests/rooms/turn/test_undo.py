import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rooms.models import RoomState
from rooms.store.kept import read_world
from tests.support.cards import entry
from tests.support.model_server import Fail, Hold, call
from tests.support.table import Table

PATHS = st.sampled_from(["hp", "bag", "bag.0", "npc", "npc.cat", "new.deep.0", "oil"])
VALUES = st.sampled_from([0, 1, True, "text", [], ["a", "b"], {"k": 1}])
CALLS = st.one_of(
    st.builds(call, st.just("set_stat"), path=PATHS, value=VALUES),
    st.builds(call, st.just("adjust_stat"), path=PATHS, delta=st.integers(-9, 9)),
    st.builds(call, st.just("define_variable"), var_id=st.sampled_from("xy"), kind=st.just("number")),
    st.builds(call, st.just("game_clock"), action=st.sampled_from(["set", "advance"]), value=st.just("2h")),
    st.builds(call, st.just("pin_fact"), fact=st.sampled_from(["One.", "Two."])),
    st.builds(call, st.just("roll_dice"), expression=st.just("1d6")),
)
COMMANDS = st.one_of(
    st.builds("_.delete('{}');".format, PATHS),
    st.builds("_.move('{}', '{}');".format, PATHS, PATHS),
    st.builds("_.insert('{}', {});".format, PATHS, VALUES.map(json.dumps)),
)
REPLIES = st.lists(COMMANDS, max_size=3).map(
    lambda commands: f"Fog.<UpdateVariable>{''.join(commands)}</UpdateVariable>"
)
TURNS = st.tuples(
    st.sampled_from(["I wait.", "A bell."]), st.lists(CALLS, min_size=1, max_size=4), REPLIES | st.just(Fail())
)


def everything(table):
    fields = ["tree", "shape", "clock", "turns_in_story"]
    world = read_world(table.room.pk)
    state = [RoomState.objects.values(*fields).get(room=table.room), world.lore_timers, world.chat_variables]
    story = table.get("transcript/")["results"]
    return json.dumps([state, table.get("variables/"), story, table.get("facts/")])


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(turns=st.lists(TURNS, min_size=1, max_size=4), at_once=st.booleans())
def test_any_run_of_turns_and_as_many_undos_restores_the_start(table, turns, at_once):
    table = Table(table.url, table.model, table.account)
    table.define("oil", default=5, maximum=7)
    table.install(
        'on("turn_start", () => incvar("turns"))',
        entries=[entry("Bell", "{{incvar::rings}}", ["bell"], x={"sticky": 2, "cooldown": 3})],
        tree={"hp": [10, "0-20"], "bag": ["rope"], "npc": {"cat": 1, "dog": 2}},
        first_mes="It begins.",
    )
    states = []
    for words, calls, reply in turns:
        states.append(everything(table))
        table.play(calls, reply, words=words)
    table.close()

    if at_once:
        table.command(f".undo {len(turns)}")
        assert everything(table) == states[0]
    else:
        for state in reversed(states):
            table.command(".undo")
            assert everything(table) == state


def test_connected_pages_follow_an_undo(table):
    table.define("oil", default=5)
    turn = table.play([call("roll_dice", expression="1d6"), call("set_variable", var_id="oil", value=1)], "Fog.")

    table.command(".undo")

    frames = table.player.read_until(type="state")
    assert set(frames.of_type("retract")[0]["ids"]) == {frame["id"] for frame in turn if "id" in frame}
    assert frames.values == {"oil": 5}


def test_what_was_added_since_stays(table):
    table.install('on("turn_start", () => incvar("n"))', tree={"n": 0})
    table.play()
    table.install(name="Later", tree={"later": [1, "described"]})
    table.define("oil", default=5)
    table.add_skill()

    table.command(".undo")

    assert (table.tree, table.values) == ({"n": 0, "later": [1, "described"]}, {"oil": 5})
    assert (table.room.imported_cards.count(), table.room.enabled_skills.count()) == (2, 1)


def test_a_restored_value_obeys_bounds_that_were_narrowed_since(table):
    table.define("oil", default=9)
    table.play(call("set_variable", var_id="oil", value=1), "Fog.")
    table.define("oil", maximum=3)

    table.command(".undo")

    assert table.values == {"oil": 3}


def test_retry_replaces_a_finished_turn(table):
    table.install('on("turn_start", () => incvar("n"))')
    table.play("FIRST-TRY")
    table.model.replies("Second try.")

    table.command(".retry")

    assert table.player.read_turn().reply == "Second try."
    assert table.tree == {"n": 1}
    assert "FIRST-TRY" not in table.prompt


def test_a_command_that_a_script_refused_is_no_turn_to_take_back(table):
    table.install('defineCommand("cast", {}, ({player}) => narrate("No such spell.", {to: player}))')
    table.play("Fog.")
    table.player.says(".cast")

    assert "1 to 1" in table.refusal(".undo 2")
    assert table.state(table.join("Kit", "keeper"))["controls"] == {"undo": 1, "retry": 1}
    table.command(".undo")
    assert table.story() == []


def test_undo_refuses_what_it_cannot_do(table):
    assert "no turn" in table.refusal(".undo")
    table.play()
    assert all("1 to 1" in table.refusal(f".undo {count}") for count in (0, 2))
    assert ".undo [n]" in table.refusal(".undo all")
    table.model.replies(hold := Hold())
    table.player.send(type="input", text="One.")
    hold.wait()
    assert ".cancel" in table.refusal(".undo")


def test_undo_takes_back_a_recap_that_retold_the_turn(table):
    table.model.housekeeper = lambda request: "Retold: " + ("the butler" if "butler" in request.text else "a knock")
    table.play("A knock.")
    table.command(".recap all")
    table.play("The butler did it.")
    table.command(".recap all")
    assert "Retold: the butler" in table.rejoin(table.player.seat).on_join.lines

    table.command(".undo")

    assert table.rejoin(table.player.seat).on_join.lines == ["I wait.", "A knock.", "Retold: a knock"]


def test_a_command_that_was_only_answered_cannot_be_retried(table):
    table.command(".skill enable coc7")
    table.player.says(".ra")
    assert table.try_command(".retry 1").status_code == 409
