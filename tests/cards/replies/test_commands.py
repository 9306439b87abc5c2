import json

import pytest

from cards.replies.reply import read_reply
from cards.values.tree import read_initial
from hooks.base.errors import Refusal

INITIAL = """{
  hp: 10, joy: [5, "0-9"], duo: ["Al", "Cy"], mood: ["calm", "how she feels"], t: "2030-01-01T00:00:00Z", note: "",
  bag: ["$__META_EXTENSIBLE__$", "rope"], kit: [["awl", "saw"], "tools"], npc: {猫: {mood: "shy"}},
  town: {$meta: {extensible: false}, inn: 1}, crew: {$meta: {extensible: true, required: ["cook"]}, cook: 1, mate: 2},
}"""


def play(commands, initial=INITIAL):
    """The top-level keys that an update block changes, and the problems that it meets."""
    tree, reply = read_initial(initial), read_reply(f"Fog.<UpdateVariable>{commands}</UpdateVariable>")
    assert reply.narration == "Fog."
    before, problems = tree.data, list(reply.problems)
    for write in reply.writes:
        try:
            tree.apply(write)
        except Refusal as refusal:
            problems.append(str(refusal))
    after = dict.fromkeys(before, "gone") | tree.data
    return {key: value for key, value in after.items() if key not in before or before[key] != value}, problems


def patch(*operations):
    return f"<JSONPatch>{json.dumps(operations)}</JSONPatch>"


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("_.set('hp',99,7);//hit", {"hp": 7}),
        ("_.set('hp','8');", {"hp": 8}),
        ("_.set('hp',true);", {"hp": True}),
        ("_.set('stat_data.hp',3);", {"hp": 3}),
        ("_.set('joy',6);", {"joy": [6, "0-9"]}),
        ("_.set('joy[0]','6');", {"joy": [6, "0-9"]}),
        ("_.set('joy',[6,'0-9']);", {"joy": [6, "0-9"]}),
        ("_.set('mood','wild');", {"mood": ["wild", "how she feels"]}),
        ("_.set('npc.猫.mood','a);b');", {"npc": {"猫": {"mood": "a);b"}}}),
        ("""_.set('npc["猫"].mood',calm);""", {"npc": {"猫": {"mood": "calm"}}}),
        ("_.set('new.list[0].a',1);", {"new": {"list": [{"a": 1}]}}),
        ("_.set('kit',['axe']);", {"kit": [["axe"], "tools"]}),
        ("_.set('town.inn',2);", {"town": {"inn": 2}}),
        ("_.add('joy',1);", {"joy": [6, "0-9"]}),
        ("_.add('hp',-9.9);_.add('hp',0.2);", {"hp": 0.3}),
        ("_.add('t',60000);", {"t": "2030-01-01T00:01:00.000Z"}),
        ("_.insert('bag',['a','b']);", {"bag": ["rope", ["a", "b"]]}),
        ("_.assign('bag',0,'map');", {"bag": ["map", "rope"]}),
        ("_.insert('bag','-','map');", {"bag": ["rope", "map"]}),
        ("_.insert('bag','map');_.insert('bag',-1,'awl');", {"bag": ["rope", "awl", "map"]}),
        ("_.insert('bag',-9,'map');", {"bag": ["map", "rope"]}),
        ("_.insert('bag',9,'map');", {"bag": ["rope", "map"]}),
        ("_.insert('duo','Ed');", {"duo": ["Al", "Cy", "Ed"]}),
        ("_.insert('kit','axe');_.insert('kit[0]','file');", {"kit": [["awl", "saw", "axe", "file"], "tools"]}),
        ("_.insert('npc','Bo',{age:3});", {"npc": {"猫": {"mood": "shy"}, "Bo": {"age": 3}}}),
        ("_.assign('npc',{猫:{age:3}});", {"npc": {"猫": {"mood": "shy", "age": 3}}}),
        ("_.insert('','mp',1);", {"mp": 1}),
        ("_.insert('clues','ash');_.insert('map','inn',1);", {"clues": ["ash"], "map": {"inn": 1}}),
        ("_.insert('town','inn',5);", {"town": {"inn": 5}}),
        ("_.remove('bag','rope');", {"bag": []}),
        ("_.remove('bag',0);", {"bag": []}),
        ("_.remove('duo[0]');", {"duo": ["Cy"]}),
        ("_.remove('kit','awl');", {"kit": [["saw"], "tools"]}),
        ("_.remove('crew',1);", {"crew": {"cook": 1}}),
        ("_.delete('npc.猫');", {"npc": {}}),
        ("_.unset('joy');", {"joy": "gone"}),
        (
            "_.move('joy','npc.猫.joy');_.add('npc.猫.joy',1);",
            {"joy": "gone", "npc": {"猫": {"mood": "shy", "joy": [6, "0-9"]}}},
        ),
        (patch({"op": "replace", "path": "/joy", "value": 9}), {"joy": [9, "0-9"]}),
        (patch({"op": "delta", "path": "hp", "value": -1}), {"hp": 9}),
        (patch({"op": "add", "path": "/bag/-", "value": "map"}), {"bag": ["rope", "map"]}),
        (patch({"op": "insert", "path": "/ammo/.45~1~0", "value": 6}), {"ammo": {".45/~": 6}}),
        (patch({"op": "remove", "path": "/stat_data/kit/0"}), {"kit": [["saw"], "tools"]}),
        (patch({"op": "move", "from": "/npc/猫", "to": "/npc/Bo"}), {"npc": {"Bo": {"mood": "shy"}}}),
        (patch({"op": "move", "from": "/hp", "path": "/bag/0"}), {"hp": "gone", "bag": [10, "rope"]}),
        ("_.set('hp',1);" + patch({"op": "delta", "path": "/hp", "value": 2}) + "_.add('hp',4);", {"hp": 7}),
    ],
)
def test_a_command_changes_the_tree(command, changes):
    assert play(command) == (changes, [])


@pytest.mark.parametrize(
    "command",
    [
        "_.set('hp',7)",
        "_.set('hp', 7) ;",
        "_.set('hp', 7;",
        "_.set('hp', 7\nThat is all.",
        "_.set 'hp', 7",
        "_.SET (hp, 7,);",
        "_.set（“hp”，10，７）；",
        "_.set(\r\n  `hp`, // where\r\n  7\r\n);",
        "```js\n- _.set('/hp', 7);\n```",
        "It's < 10 now: _.set('hp', 7);\n",
        "_.add('hp', '-3');",
        "_.set('hp', 7);// not _.set('hp', 1);\n",
        '<json_patch>\n```json\n[{op: "replace", path: "/hp", value: 7,},]\n```\n</json_patch>',
        '<JSONPatch>{"op": "Replace", "path": "hp", "value": "7"}',
        '<JSONPatch>[{"path": "/hp", "op": "replace", "value": 7</JSONPatch>',
        '[\n{"op": "delta", "path": "/hp", "value": -1}\n{"op": "delta", "path": "/hp", "value": -2}\n',
        "<JSONPatch>\n- op: replace\n  path: /hp\n  value: 7\n</JSONPatch>",
        "<Analysis>\nShe is hurt.\n_.set('hp', 7);\n",
        "<Analysis>maybe _.set('mp', 1);" + patch({"op": "replace", "path": "/hp", "value": 7}),
    ],
)
def test_a_sloppy_command_still_counts(command):
    assert play(command) == ({"hp": 7}, [])


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("2*(3+1)", 8),
        ("Math.max(1, 2^3) - 0.1 * 3", 7.7),
        ("2030-1-1", "2030-1-1"),
        ("12:30", "12:30"),
        ("undefined", None),
        ("'it's late'", "it's late"),
        (r"'a\'b\n\u732b\ud83d\ude00'", "a'b\n猫😀"),
        ('"他说："好"，走了"', '他说："好"，走了'),
        ('{a: "He said "no", and left", b: "x", c: ""}', {"a": 'He said "no", and left', "b": "x", "c": ""}),
        ("开心，激动", "开心，激动"),
        ("https://example.org/a", "https://example.org/a"),
        ("{a: [1, two, 'x]y'], \"b c\": {}}", {"a": [1, "two", "x]y"], "b c": {}}),
        ("['a', {b: 1", ["a", {"b": 1}]),
        ("'_.set(\"hp\", 1); <think> </UpdateVariable>'", '_.set("hp", 1); <think> </UpdateVariable>'),
        ("__import__('os').getcwd()", "__import__('os').getcwd()"),
    ],
)
def test_a_value_is_parsed_and_never_run(written, value):
    assert play(f"_.set('note', {written});") == ({"note": value}, [])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("_.set('hp','low');", "not a number"),
        ("_.set('joy',[6,'x']);", "not a number"),
        ("_.set('note',NaN);", "not a number"),
        ("_.set('note',1/0);", "finite"),
        ("_.set('note',9^9^9^9);", "finite"),
        ("_.set('note',1e999);", "finite"),
        ("_.set('note'," + "9" * 5000 + ");", "not a number"),
        ("_.set('note'," + "[" * 5000 + ");", "nested"),
        ("_.set('note','oops);", "quotation mark"),
        ("_.set('note');", "arguments"),
        ("_.set('', 5);", "must be an object"),
        ("_.set('hp.max', 5);", "neither an object nor a list"),
        ("_.set('bag[4000000000]', 1);", "no place"),
        ("_.set('__proto__.a', 1);", "__proto__"),
        ("_.add('mp',1);", "nothing at mp"),
        ("_.add('mood',1);", "not a number"),
        ("_.add('hp',1,2);", "arguments"),
        ("_.add('t',1e300);", "No date"),
        ("_.push('bag',1);", "not an update command"),
        ("_.insert('joy',1);", "neither an object nor a list"),
        ("_.insert('npc','Bo');", "needs a key"),
        ("_.set('town.mill',1);", "gain or lose"),
        ("_.assign('',{hp:1,town:{mill:1}});", "gain or lose"),
        ("_.remove('town.inn');", "gain or lose"),
        ("_.move('hp','town.hp');", "gain or lose"),
        ("_.remove('crew','cook');", "requires crew.cook"),
        ("_.remove('bag','map');", "nothing at bag.map"),
        ("_.remove('bag',null);", "arguments"),
        ("_.move('npc','npc.猫.self');", "cannot be moved"),
        (patch({"op": "copy", "from": "/hp", "path": "/mp"}), "not an update command"),
        (patch({"op": "replace", "path": "/hp"}), "no “value”"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_command_is_skipped_and_the_next_one_runs(command, cause):
    changes, (problem,) = play(f"{command}\n_.set('next', 1);")
    assert changes == {"next": 1}
    assert cause in problem


def test_a_comment_is_the_reason():
    assert read_reply("<UpdateVariable>_.set('hp', 7); // a fall\n</UpdateVariable>").writes[0].reason == "a fall"


def test_an_inserted_object_takes_its_defaults_from_the_template():
    initial = '{npc: {$meta: {template: {age: 1, trust: [0, "0-9"], fear: [0, "0-5"], home: {town: "Rye"}}}}}'
    changes, _ = play("_.insert('npc', 'Bo', {trust: 2, home: {inn: 1}}); _.add('npc.Bo.fear', 1);", initial)
    assert changes["npc"]["Bo"] == {
        "age": 1,
        "trust": [2, "0-9"],
        "fear": [1, "0-5"],
        "home": {"town": "Rye", "inn": 1},
    }


@pytest.mark.parametrize(
    ("settings", "inserted"),
    [
        ("", [[1, "a", "b"], [2, "a", "b"]]),
        ("strictTemplate: true", [[1, "a", "b"], 2]),
        ("concatTemplateArray: false", [[1, "b"], [2, "b"]]),
    ],
)
def test_a_list_template_follows_the_roots_settings(settings, inserted):
    initial = "{$meta: {" + settings + '}, log: [{$arrayMeta: true, $meta: {template: ["a", "b"]}}]}'
    assert play("_.insert('log', [1]); _.insert('log', 2);", initial) == ({"log": inserted}, [])


def test_strict_set_replaces_a_pair_whole():
    assert play("_.set('duo', ['x', 'y']);", '{$meta: {strictSet: true}, duo: ["a", "b"]}') == ({"duo": ["x", "y"]}, [])


def test_the_warning_for_a_skipped_command_quotes_no_other():
    assert play("_.foo('hp');_.set('hp',7);") == ({"hp": 7}, ["Skipped _.foo('hp');: “foo” is not an update command."])
