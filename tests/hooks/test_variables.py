import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cards.values.tree import Tree
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value, measure
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.paths import Write, parse_path
from tests.hooks.turns import handle, play

LAMP = {"tree": {"灯": {"油": [3, "每次减一"]}, "duo": ["Al", "Cy"]}, "described": [("灯", "油")]}


def shown(expression, before="", **state):
    turn = handle(f"{before}; narrate(JSON.stringify({expression}))", **state)
    assert not turn.warnings
    return json.loads(turn.narrations[0])


def test_getvar_unwraps_only_described_leaves():
    assert shown('[getvar("灯.油"), getvar("stat_data.灯.油[1]"), getvar("duo")]', **LAMP) == [
        3,
        "每次减一",
        ["Al", "Cy"],
    ]


def test_a_write_keeps_the_description():
    assert shown("stat_data.灯.油", 'decvar("灯.油")', **LAMP) == [2, "每次减一"]


def test_a_path_goes_on_into_a_described_object():
    state = {"tree": {"cat": [{"mood": 1}, "a cat"]}, "described": [("cat",)]}
    assert shown('[getvar("cat.mood"), stat_data.cat]', 'incvar("cat.mood")', **state) == [2, [{"mood": 2}, "a cat"]]


def test_the_default_stands_only_for_what_is_missing():
    names = '["zero", "none", "constructor", "zero.toFixed"]'
    assert shown(f"{names}.map(name => getvar(name, {{defaults: 9}}))", tree={"zero": 0}) == [0, 9, 9, 9]


def test_variables_shows_the_tree_and_the_module_variables():
    assert shown("variables", 'setvar("fear", 99)', values={"fear": 1}, tree={"a": 1}) == {
        "a": 1,
        "fear": 99,
        "stat_data": {"a": 1},
    }


def test_an_increment_reaches_the_store_as_an_addition():
    turn = handle('narrate(incvar("fear")); decvar("variables.new.count", "0.5")', values={"fear": 2})
    assert (turn.narrations, turn.writes) == (["3"], [("add", "fear", 1), ("add", "new.count", -0.5)])


def test_changing_a_view_or_a_result_stores_nothing():
    turn = play(
        """on("turn_start", () => {
            stat_data.bag[0].n = 2; getvar("bag").push(1); variables.stat_data.bag.length = 0;
            Object.getOwnPropertyDescriptor(getvar("bag"), 0).value.n = 3;
            Object.defineProperty(Array.prototype, "raw", {get() { return this }}); getvar("bag").raw[0].n = 4 })""",
        'on("reply_ready", () => narrate(JSON.stringify([stat_data.bag, getvar("bag")])))',
        tree={"bag": [{"n": 1}]},
    )
    assert (turn.narrations, turn.writes, turn.warnings) == (['[[{"n":1}],[{"n":1}]]'], [], "")


def test_a_changed_view_can_be_written_back():
    turn = handle(
        'const {bag} = stat_data; bag.push("map"); setvar("bag", _.sortBy(bag)); bag.pop()', tree={"bag": ["rope"]}
    )
    assert turn.writes == [("set", "bag", ["map", "rope"])]


def test_a_dropped_write_is_not_read_back():
    assert handle('_.times(70, () => incvar("n")); narrate(getvar("n"))').narrations == ["64"]


@pytest.mark.parametrize(
    "call",
    [
        'setvar("__proto__.polluted", 1)',
        'setvar("list[4000000000]", 1)',
        'setvar("list.length", 0)',
        'setvar("a.".repeat(50000), 1)',
        'setvar("a.".repeat(33), 1)',
        'setvar("[".repeat(1e6), 1)',
        'setvar("word.x", 1)',
        'setvar("", 1)',
        "setvar({}, 1)",
        'setvar("x")',
        'setvar("x", [NaN])',
        'setvar("x", 10n)',
        'setvar("x", () => 1)',
        'setvar("x", "x".repeat(2e7))',
        'setvar("x", Array(2 ** 32 - 1))',
        'const loop = {}; loop.loop = loop; setvar("x", loop)',
        'let twice = []; _.times(30, () => twice = [twice, twice]); setvar("x", twice)',
        'incvar("word")',
        'incvar("x", Infinity)',
    ],
)
def test_an_absurd_write_loses_only_itself(call):
    tree = {"list": [1], "word": "fog"}
    turn = handle(f'setvar("a", 1); {call}; setvar("z", 2); narrate(JSON.stringify(stat_data))', tree=tree)
    assert turn.writes == [("set", "a", 1), ("set", "z", 2)]
    assert json.loads(turn.narrations[0]) == tree | {"a": 1, "z": 2}
    assert "was skipped" in turn.warnings


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("a.b.0", ("a", "b", "0")),
        (" stat_data.a.[0][ 猫 ] ", ("a", "0", "猫")),
        ("""variables.stat_data.a["x.y"]['z']."x y".b""", ("a", "x.y", "z", "x y", "b")),
        ("stat_data", ()),
    ],
)
def test_paths_mix_dots_brackets_and_quotes(text, path):
    assert parse_path(text) == path


@given(st.text("ab.[]\"' 猫", min_size=1, max_size=12))
def test_scripts_and_the_server_read_a_path_alike(text):
    assert handle(f"setvar({json.dumps(text)}, {{}})").gathered(Write)[0].path == parse_path(text)


PATHS = st.lists(st.sampled_from(["a", "b", "0", "1", "-"]), min_size=1, max_size=3).map(".".join)
WRITES = st.tuples(st.just("setvar"), PATHS, st.sampled_from([1, "x", None, [], {}, [2], {"a": 3}])) | st.tuples(
    st.just("incvar"), PATHS, st.integers(-3, 3)
)


@given(st.lists(WRITES, max_size=8))
def test_scripts_read_back_the_tree_that_the_server_will_store(writes):
    calls = "".join(f"{name}({json.dumps(path)}, {json.dumps(value)});" for name, path, value in writes)
    turn = handle(calls + "narrate(JSON.stringify(stat_data))")
    tree = Tree()
    for write in turn.gathered(Write):
        tree.apply(write)
    assert json.loads(turn.narrations[0]) == tree.data


def nested(depth):
    return [nested(depth - 1)] if depth else 0


@pytest.mark.parametrize("value", [float("nan"), 10**400, b"bytes", "x" * 200_000, nested(33)], ids=type)
def test_a_value_that_cannot_be_stored_is_refused(value):
    with pytest.raises(Refusal):
        clean_value(value)


def test_a_tree_of_shared_parts_is_refused_without_being_unfolded():
    part = []
    for _ in range(30):
        part = [part] * 10
    with pytest.raises(Refusal, match="larger"):
        measure({"part": part}, MAX_TREE_SIZE)
