import json
from copy import deepcopy

from hypothesis import example, given
from hypothesis import strategies as st

from rooms.game.patches import apply_patch, steps_back

keys = st.sampled_from("abcd")
values = st.recursive(
    st.sampled_from([None, True, False, 0, 1, 1.0, "", "a"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)
documents = st.dictionaries(keys, values, max_size=4)


def patch_back(now, then):
    return list(steps_back(now, then, []))


@given(documents, documents)
@example({"b": 1, "a": 2, "c": 3}, {"a": 2, "b": 1, "c": 3})
@example({"a": [1]}, {"a": [True]})
def test_a_patch_restores_a_document_to_the_letter(now, then):
    patch = json.loads(json.dumps(patch_back(now, then)))
    restored = deepcopy(now)

    apply_patch(restored, patch)

    assert json.dumps(restored) == json.dumps(then)


def test_a_patch_is_as_small_as_the_change():
    then = {"log": list(range(1000)), "npc": {str(number): number for number in range(1000)}}
    now = {"log": [*then["log"], "new"], "npc": then["npc"] | {"5": "hurt"}}

    assert len(json.dumps(patch_back(now, then))) < 200


def test_a_patch_leaves_later_edits_alone():
    patch = patch_back({"bag": ["rope", "shell"], "hp": 3}, {"bag": ["rope"], "hp": 5})
    edited = {"bag": ["map", "rope", "shell"], "hp": 3, "door": "open"}

    apply_patch(edited, patch)

    assert edited == {"bag": ["map", "rope"], "hp": 5, "door": "open"}
