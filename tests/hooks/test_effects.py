import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hooks.api.effects import Emission
from hooks.base import limits
from tests.hooks.table import run_body
from tests.hooks.turns import HEALTHY, REPLY, START, TOOL, handle, play


def test_text_is_cut_by_characters_and_calls_past_the_count_are_dropped():
    turn = handle('for (let i = 0; i < 1000; i++) narrate("🐙".repeat(5000))')
    assert turn.narrations == ["🐙" * 2000] * 8
    assert "cut to 2,000" in turn.warnings
    assert "dropped 992 times" in turn.warnings


def test_text_at_the_limit_is_kept_without_a_warning():
    turn = play('on("turn_start", () => inject("🐙".repeat(4000)))')
    assert (turn.effects[0].injections, turn.warnings) == (["🐙" * 4000], "")


def test_caps_hold_over_the_whole_turn():
    turn = play("""for (const name of ["turn_start", "reply_ready"]) on(name, () => _.times(60, n => {
        setvar(name + n, n); log(n); if (n < 5) { narrate(n); emitUI({kind: "divider"}) } }))""")
    assert [len(turn.writes), len(turn.steps("log")), len(turn.narrations), len(turn.frames)] == [64, 100, 8, 8]


@pytest.mark.parametrize(
    ("call", "event"), [("inject", "turn_start"), ("denyTool", "tool_use"), ("rewriteReply", "reply_ready")]
)
def test_an_effect_in_the_wrong_event_is_dropped(call, event):
    turn = play(
        f'for (const name of ["turn_start", "tool_use", "reply_ready"]) on(name, () => {call}(name))',
        fire=[START, TOOL, REPLY],
    )
    assert [text for each in turn.effects for text in (*each.injections, each.denial, each.reply) if text] == [event]
    assert turn.warnings.count(f"only in {event}") == 2


def test_only_logging_works_at_the_top_level():
    turn = play('narrate("x"); setvar("x", 1); log("loaded"); on("reply_ready", () => narrate(getvar("x")))')
    assert (turn.narrations, turn.writes, turn.warnings.count("top level")) == (["undefined"], [], 2)
    assert turn.steps("log")[0].detail == {"text": "loaded"}


def test_rewrites_build_on_each_other_unless_they_fail():
    append = 'on("reply_ready", e => { rewriteReply("draft"); rewriteReply(e.reply + "%s"); %s })'
    assert play(append % ("a", ""), append % ("b", "throw 1"), append % ("c", "")).effects[1].reply == "Fog.ac"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('on("reply_ready", e => { if (e.reply === "never") rewriteReply("") })', True),
        ('on("reply_ready", () => globalThis["rewrite" + "Reply"](""))', True),
        ('on("turn_start", () => rewriteReply(""))', False),
        (HEALTHY + " // this line follows the reply", False),
        ('on("reply_ready", () => narrate("A medieval bell, a myFunction(), an upheaval, Mathis."))', False),
        ('on("reply_ready", () => eval("1"))', True),
    ],
)
def test_a_possible_rewrite_is_known_before_the_reply(source, expected):
    assert play(source, fire=[START]).session.may_rewrite is expected


def test_the_first_refusal_stands_for_each_call():
    turn = play('on("tool_use", () => denyTool("first"))', 'on("tool_use", () => denyTool("second"))', fire=[TOOL] * 2)
    assert [effects.denial for effects in turn.effects] == ["first", "first"]


def test_a_refusal_without_a_reason_still_refuses():
    assert play('on("tool_use", () => denyTool())', fire=[TOOL]).effects[0].denial


def test_half_an_emoji_and_nul_are_repaired_everywhere():
    turn = handle(r"""const odd = "🐙"[0] + "\0"; narrate(odd); log(odd); setvar(odd, {[odd]: odd});
        emitUI([{kind: "text", text: odd}, {kind: odd}], {id: odd}); e[odd]""")
    assert (turn.narrations, turn.writes) == (["\ufffd"], [("set", "\ufffd", {"\ufffd": "\ufffd"})])
    assert turn.frames == [
        {"type": "ui", "panel": "inline", "id": "\ufffd", "blocks": [{"kind": "text", "text": "\ufffd"}]}
    ]
    assert_storable(turn)


def test_the_console_shows_objects():
    turn = handle('console.warn("bag:", {rope: [1]}, Error("torn"))')
    assert turn.steps("log")[0].detail["text"] == 'bag: {"rope":[1]} Error: torn'


def test_a_bad_block_is_dropped_and_unknown_fields_are_removed():
    turn = handle("""const odd = {kind: "divider", onclick() {}, big: 1n}; odd.self = odd;
        emitUI([odd, null, {kind: "iframe"}, {kind: "meter", label: "m", value: 1, min: 1, max: 1},
                {kind: "stat", label: "s", value: NaN}, {kind: "meter", label: "m", value: 9, min: 0, max: 2.5}])""")
    assert turn.frames[0]["blocks"] == [
        {"kind": "divider"},
        {"kind": "meter", "label": "m", "value": 2.5, "min": 0, "max": 2.5},
    ]
    assert turn.warnings.count("was dropped") == 4


def test_blocks_are_cut_to_their_limits():
    turn = handle("""const long = "雾".repeat(1e5);
        emitUI(_.times(20, () => ({kind: "text", text: long})), {id: long});
        emitUI({kind: "choices", prompt: long, options: _.times(99, () => ({id: long, label: long, input: long}))})""")
    texts, choices = turn.frames
    assert (texts["id"], texts["blocks"]) == ("雾" * 64, [{"kind": "text", "text": "雾" * 2000}] * 16)
    option = {"id": "雾" * 64, "label": "雾" * 120, "input": "雾" * 200}
    assert choices["blocks"] == [{"kind": "choices", "prompt": "雾" * 200, "options": [option] * 12}]


def test_a_bad_option_gives_way_to_its_default():
    turn = handle('emitUI({kind: "divider"}, {panel: "top", id: "hud", replace: true})')
    assert turn.frames == [
        {"type": "ui", "panel": "inline", "id": "hud", "replace": True, "blocks": [{"kind": "divider"}]}
    ]
    assert "panel" in turn.warnings


def test_an_unknown_option_is_reported_with_the_real_ones():
    turn = handle('emitUI({kind: "divider"}, {pannel: "sidebar"})')
    assert (len(turn.frames), turn.codes) == (1, ["unknown_option"])
    assert "panel, id, replace, to" in turn.warnings


def test_only_an_empty_emission_with_a_sidebar_id_clears_a_region():
    turn = handle("""const hud = {panel: "sidebar", id: "hud"};
        emitUI([], hud); emitUI([{kind: "nope"}], hud); emitUI([], {panel: "sidebar"}); emitUI([], {id: "hud"})""")
    assert turn.frames == [{"type": "ui", "panel": "sidebar", "id": "hud", "blocks": []}]


def test_an_image_is_one_of_the_scripts_own_pictures():
    turn = run_body(
        'emitUI(["map.png", "other.png", "https://example.com/map.png"].map(asset => ({kind: "image", asset})))'
    )
    assert turn.frames[0]["blocks"] == [{"kind": "image", "asset": "map.png"}]
    assert turn.warnings.count("the script has map.png") == 2


def test_each_effect_has_a_status_in_the_trace():
    turn = play("""on("reply_ready", () => { narrate(1); narrate("x".repeat(3000)); inject(1) });
        on("reply_ready", () => { narrate(1); throw 1 })""")
    assert [step.detail["status"] for step in turn.steps("effect")] == ["applied", "cut", "dropped", "rolled_back"]


def test_the_trace_shows_what_was_requested_and_what_was_applied():
    step = handle('emitUI({kind: "meter", label: "m", value: 9, min: 0, max: 3})').steps("effect")[0].detail
    assert (step["requested"]["blocks"][0]["value"], step["applied"]["blocks"][0]["value"]) == (9, 3)
    assert "held at 3" in step["note"]


def test_one_script_cannot_flood_the_trace():
    turn = play('_.times(100, () => on("reply_ready", () => { _.times(60, n => setvar("n", n)); throw 1 }))', HEALTHY)
    assert len(turn.session.trace.steps) < limits.MAX_TRACE_STEPS + 20
    assert turn.steps("effect")[-1].detail["applied"] == "alive"


def assert_storable(turn):
    details = [step.detail for step in turn.session.trace.steps]
    text = json.dumps([turn.narrations, turn.writes, turn.frames, details], allow_nan=False, ensure_ascii=False)
    assert "\\u0000" not in text.replace("\\\\", "")
    text.encode()


ODD_VALUES = """undefined null NaN -Infinity -0 1e308 2**53 0.5 10n true Symbol() (()=>1) new(Date) /x/ new(Map)
    globalThis _ "\\0" "\\ud83d" "雾".repeat(9e4) Array(2**32-1) Object.create(null)
    e stat_data new(Proxy)({},{get(){throw(1)}})
    ({toJSON(){throw(2)}}) ({toString(){narrate(3)}}) ((a=[])=>(a.push(a,a),a))() "sidebar" "warn" "quote" "a.b" """
KINDS = st.sampled_from(["meter", "stat", "badge", "text", "divider", "choices"]).map(json.dumps)
FIELDS = st.sampled_from(["label", "value", "min", "max", "tone", "text", "options", "id", "input", "panel"])
VALUES = st.recursive(
    st.sampled_from(ODD_VALUES.split()) | st.integers().map(str) | st.text().map(json.dumps),
    lambda inner: (
        st.lists(inner, max_size=4).map(lambda items: f"[{','.join(items)}]")
        | st.builds(
            lambda kind, fields: f"{{kind:{kind},{','.join(map(':'.join, fields.items()))}}}",
            KINDS,
            st.dictionaries(FIELDS, inner, max_size=5),
        )
    ),
    max_leaves=8,
)
CALLS = st.sampled_from(["emitUI", "narrate", "rewriteReply", "setvar", "incvar", "getvar", "console.log", "on"])


@given(
    st.lists(st.tuples(CALLS, VALUES, VALUES), min_size=1, max_size=10), st.sampled_from(["return", "throw"]), VALUES
)
def test_any_value_gives_valid_effects_or_a_warning(calls, ending, last):
    handlers = [f'on("reply_ready", e => {{ {name}({first}, {second}) }});' for name, first, second in calls]
    turn = play("\n".join(handlers) + f'on("reply_ready", e => {{ {ending} {last} }})')
    assert not turn.session.stopped
    assert_storable(turn)
    assert all(len(text) <= 2000 for text in turn.narrations)
    assert all(Emission.model_validate(frame).frame() == frame for frame in turn.frames)
    assert turn.warnings or len(turn.frames) == sum(name == "emitUI" for name, *_ in calls)
