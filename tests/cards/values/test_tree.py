import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cards.values.tree import Command, Tree, read_initial
from hooks.base.errors import Refusal
from hooks.base.limits import MAX_DEPTH, MAX_TREE_SIZE, MAX_VALUE_SIZE
from hooks.base.paths import Write


def stored(tree):
    return json.dumps([tree.data, tree.shape])


def test_reading_unwraps_described_leaves():
    tree = read_initial('{hp: [3, "0-9"], npc: [{age: 4}, "people"], bag: ["rope"], log: [{day: 1}], none: {}}')
    assert (tree.get(("hp",)), tree.get(("hp", "1")), tree.get(("npc", "age"))) == (3, "0-9", 4)
    assert list(tree.leaves()) == [(("hp",), 3), (("npc", "age"), 4), (("bag",), ["rope"]), (("log", "0", "day"), 1)]


def test_reading_a_missing_path_is_refused():
    assert not Tree().has(("a", "b"))
    with pytest.raises(Refusal, match=r"a\.b"):
        Tree().get(("a", "b"))


def test_a_list_that_comes_to_hold_two_texts_stays_a_list():
    tree = read_initial('{bag: ["rope"]}')
    tree.apply(Write("insert", ("bag",), "shell"))
    assert Tree.load(*json.loads(stored(tree))).get(("bag",)) == ["rope", "shell"]


def test_descriptions_follow_their_elements():
    tree = read_initial('{crew: [{hp: [1, "a"]}, {hp: [2, "b"]}, {}]}')
    tree.apply(Write("insert", ("crew",), {"hp": ["x", "y"]}, key=0))
    tree.apply(Write("delete", ("crew", "1")))
    assert tree.described == [("crew", "1", "hp")]


def test_a_script_may_change_a_values_type_and_count_from_nothing():
    tree = read_initial("{code: 0}")
    tree.apply(Write("set", ("code",), "007"))
    tree.apply(Write("add", ("days", "seen"), 1.5))
    assert tree.data == {"code": "007", "days": {"seen": 1.5}}


def test_a_write_touches_neither_a_copy_nor_its_own_value():
    tree, value = read_initial("{a: {b: 1}}"), ["x"]
    copy = tree.copy()
    tree.apply(Write("set", ("a", "b"), value))
    value.append("y")
    assert (tree.data, copy.data) == ({"a": {"b": ["x"]}}, {"a": {"b": 1}})


def test_data_edited_by_hand_loses_the_shape_that_no_longer_fits():
    assert Tree.load({"hp": 3}, read_initial('{hp: [3, "0-9"], mp: [1, "0-9"]}').shape).described == []


def test_later_initial_data_wins_and_replaces_lists():
    tree = read_initial('{a: {b: 1, c: [1, "x"]}, d: [1, 2, 3]}')
    tree.overlay(read_initial("{a: {c: 2, e: 3}, d: [4]}"))
    assert (tree.data, tree.described) == ({"a": {"b": 1, "c": 2, "e": 3}, "d": [4]}, [])


def test_importing_again_adds_keys_and_keeps_progress():
    tree = read_initial('{hp: [9, "old"], npc: {a: 1}, bag: ["rope"]}')
    tree.apply(Write("set", ("hp",), 2))
    tree.apply(Write("insert", ("bag",), "map"))
    npc = '{$meta: {extensible: true, required: ["a"]}, a: 5, b: [1, "x"]}'
    tree.adopt(read_initial(f'{{hp: [9, "new"], npc: {npc}, bag: ["a", "b"]}}'))
    assert tree.data == {"hp": [2, "new"], "npc": {"a": 1, "b": [1, "x"]}, "bag": ["rope", "map"]}
    assert tree.described == [("hp",), ("npc", "b")]
    with pytest.raises(Refusal, match="requires"):
        tree.apply(Write("delete", ("npc", "a")))


def test_a_full_tree_takes_more_only_after_something_is_removed():
    tree, text = Tree(), "x" * (MAX_VALUE_SIZE - 100)
    for number in range(MAX_TREE_SIZE // MAX_VALUE_SIZE):
        tree.apply(Write("set", (f"k{number}",), text))
    tree.apply(Write("set", ("k0",), text))
    with pytest.raises(Refusal, match="grow past"):
        tree.apply(Write("set", ("more",), text))
    tree.apply(Write("delete", ("k0",)))
    tree.apply(Write("set", ("more",), text))
    assert tree.has(("more",))


def test_a_move_cannot_nest_the_tree_too_deep():
    tree = Tree()
    tree.apply(Write("set", ("a",) * MAX_DEPTH, 1))
    with pytest.raises(Refusal, match="nested"):
        tree.apply(Write("move", ("a",), to=("b", "c")))


START = """{
  a: [1, "pair"], b: {$meta: {extensible: false}, a: ["x", "y"], b: null}, c: [[{a: [1, "z"]}], "list"],
  d: {$meta: {required: ["a"], template: {a: [0, "n"]}}, a: {}}, e: [{$arrayMeta: true, $meta: {template: ["t"]}}],
}"""
keys = st.sampled_from([*"abcde012-", "$meta"])
paths = st.lists(keys, max_size=3).map(tuple)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.floats() | keys,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=4,
)
ops = st.sampled_from(["set", "insert", "delete", "add", "move"])
writes = st.one_of(st.builds(kind, ops, paths, values, st.none() | keys | values, paths) for kind in (Write, Command))


@settings(max_examples=150)
@given(st.lists(writes, max_size=12))
def test_any_write_is_made_whole_or_not_at_all_and_leaves_a_tree_that_can_be_stored(writes):
    tree = read_initial(START)
    for write in writes:
        before = stored(tree)
        try:
            tree.apply(write)
        except Refusal:
            assert stored(tree) == before
    loaded = Tree.load(*json.loads(json.dumps([tree.data, tree.shape], allow_nan=False)))
    assert loaded.described == tree.described
    assert all(loaded.get(path) == value for path, value in tree.leaves())


def test_required_keys_alone_close_a_container():
    tree = read_initial('{npc: {$meta: {required: ["a"]}, a: 1}}')
    with pytest.raises(Refusal, match="gain or lose"):
        tree.apply(Write("set", ("npc", "b"), 2))


def test_importing_again_does_not_bring_back_what_play_removed():
    earlier = read_initial("{bag: {rope: 1, lamp: 1}, kit: [{awl: 1}, 'tools'], cat: {hp: 1}}")
    played = Tree.load({"bag": {"lamp": 5}, "kit": [{}, "tools"]}, earlier.shape)
    newer = "{bag: {rope: 1, lamp: 1, map: 1}, kit: [{awl: 1, saw: 1}, 'tools'], cat: {hp: 1, age: 2}, day: 1}"
    played.adopt(read_initial(newer), earlier)
    assert played.data == {"bag": {"lamp": 5, "map": 1}, "kit": [{"saw": 1}, "tools"], "day": 1}


def test_a_lone_stat_data_root_is_unwrapped():
    assert read_initial("stat_data: {hp: 3}").data == {"hp": 3}
    assert read_initial("{stat_data: {hp: 3}, mp: 1}").data == {"stat_data": {"hp": 3}, "mp": 1}
