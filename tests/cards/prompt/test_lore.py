import re

import pytest
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from cards.lore.patterns import compile_pattern, required_words
from hooks.base.text import estimate_tokens
from tests.cards.story import Story
from tests.support.cards import card, entry


def fires(key, words, **settings):
    return Story(card(entry("Lore", keys=[key], x=settings))).play(words).lines == ["Lore"]


def turns_with(story, text, *inputs):
    return [text in story.play(words).lines for words in inputs]


def native(*entries):
    return {"format": "loreweaver.card", "name": "Attic", "worldbook": list(entries)}


@pytest.mark.parametrize(
    ("key", "words", "settings", "expected"),
    [
        ("Bell", "the BELL!", {}, True),
        ("Bell", "the bell", {"case_sensitive": True}, False),
        ("Bell", "the Bell", {"case_sensitive": True}, True),
        ("ring", "I bring it", {}, False),
        ("ring", "I bring a ring", {}, True),
        ("ring", "I bring it", {"match_whole_words": False}, True),
        ("old ring", "a gold ring", {}, True),
        ("龙", "红龙来了", {}, True),
        ("龙", "龙2", {}, False),
        ("HP", "我的ＨＰ呢", {}, True),
        ("{{user}}'s", "Ada's hat", {}, True),
        ("O'Neil", "I ask O’Neil", {}, True),
        ("{{char}}", "to gullhaven", {}, True),
        ("and/or", "this and/or that", {}, True),
    ],
)
def test_a_plain_key_matches_by_its_settings(key, words, settings, expected):
    assert fires(key, words, **settings) is expected


@pytest.mark.parametrize(
    ("key", "words", "expected"),
    [
        ("/sil+ver/i", "quickSILLVER", True),
        ("/silver/", "Silver", False),
        ("/colou?r/", "color", True),
        ("/(?:red|blue) (door|gate)?way/", "blue way", True),
        ("/bell|\\d+/", "room 12", True),
        ("/\\d/", "１", False),
        ("/\\bdragon\\b/", "红dragon来", True),
        ("/^\\x01Ada: I go$/", "I go", True),
        ("/\\x01{{user}}:[^\\x01]*?hello/", "well, hello", True),
        ("/(?<!not )here/", "not here", False),
        ("/a(?!bcdef)/", "a", True),
        ("/(?<twice>ho)\\k<twice>/", "hoho", True),
        ("/a[^]b/", "a\nb", True),
        ("/[\\W]x[a[]/", " x[", True),
        ("/\\u{1F525}\\p{Script=Han}/u", "🔥火", True),
        ("/a\\/b{e}/", "a/b{e}", True),
        ("/bell/y", "a bell", False),
        ("/(unclosed/", "unclosed", False),
        ("/(unclosed/", "see /(unclosed/", True),
        ("/[z-a]/", "see /[z-a]/", True),
        ("/((a{999}){999}){999}/", "aaa", False),
    ],
)
def test_a_pattern_key_reads_as_javascript_does(key, words, expected):
    assert fires(key, words) is expected


ATOMS = st.sampled_from(["a", "b", "ab", "ba", ".", "[ab]"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "{}|{}", "({})?{}", "({})+{}", "{}(?!{})", "{}a*{}"]), inner, inner
    ),
    max_leaves=6,
)


@given(PATTERNS, st.lists(st.text("abc", max_size=6), min_size=10))
def test_the_index_never_hides_a_pattern_that_would_match(pattern, texts):
    words, compiled = required_words(pattern), compile_pattern(pattern, "")
    for text in texts:
        is_tried = not words or any(word in text for word in words)
        assert bool(is_tried and compiled.search(text)) == bool(re.search(pattern, text))


def test_a_slow_pattern_is_given_up_with_a_warning():
    turn = Story(card(entry("Slow", keys=["/(a|aa)+$/"]), entry("Quick", keys=["/a!/"]))).play("a" * 80 + "!")
    assert turn.lines == ["Quick"]
    assert "took too long" in turn.warnings[0]


def test_a_name_inside_a_pattern_is_only_a_name():
    story = Story(card(entry("Lore", keys=["/call {{user}}/"])), user=".*")
    assert turns_with(story, "Lore", "call Bo", "call .*") == [False, True]


def test_a_key_follows_the_player_and_the_variables():
    story = Story(card(entry("Hat", keys=["{{user}}'s hat"]), entry("Word", keys=["{{getvar::word}}"])))
    assert story.play("Bo's hat, swordfish").lines == []
    assert story.play("Bo's hat, swordfish", user="Bo", chat_variables={"word": "swordfish"}).lines == ["Word", "Hat"]


def test_a_card_with_initial_data_matches_inside_words_and_ignores_speakers():
    story = Story(card(entry("Ring", keys=["ring"]), entry("Name", keys=["Ada"]), tree={"hp": 1}))
    assert story.play("I bring it.").lines == ["Ring"]


@pytest.mark.parametrize(
    ("logic", "expected"),
    [(0, [False, True, True]), (1, [True, True, False]), (2, [True, False, False]), (3, [False, False, True])],
)
def test_secondary_keys_follow_their_logic(logic, expected):
    settings = {"selectiveLogic": logic, "scan_depth": 1}
    story = Story(card(entry("Lore", keys=["bell"], secondary_keys=["old", "iron"], selective=True, x=settings)))
    assert turns_with(story, "Lore", "bell", "old bell", "old iron bell") == expected


def test_secondary_keys_count_only_when_selective():
    assert Story(card(entry("Lore", keys=["bell"], secondary_keys=["old"]))).play("bell").lines == ["Lore"]


@pytest.mark.parametrize("key", ["bell", "/bel+/"])
@pytest.mark.parametrize(
    ("depth", "expected"), [(None, [True, False, False]), (3, [True, True, False]), (0, [False, False, False])]
)
def test_scan_depth_counts_messages(key, depth, expected):
    story = Story(
        card(entry("Lore", keys=[key], x={"scan_depth": depth}), entry("Far", keys=["x"], x={"scan_depth": 9}))
    )
    assert turns_with(story, "Lore", "bell", "on", "on") == expected


def test_an_entry_may_also_scan_the_scenario_and_the_persona():
    entries = [
        entry("Scenario", keys=["storm"], x={"match_scenario": True}),
        entry("Persona", keys=["/sail+or/"], x={"match_persona_description": True}),
        entry("Neither", keys=["storm", "sailor"]),
    ]
    turn = Story(card(*entries, scenario="A storm."), persona="A sailor.").play()
    assert turn.changing.splitlines() == ["Persona", "Scenario"]


def test_entries_stand_by_position_and_then_in_ascending_order():
    entries = [
        entry("shallow", x={"position": 4, "depth": 0}),
        entry("deep", insertion_order=999, x={"position": 4, "depth": 9}),
        entry("after 2", insertion_order=2),
        entry("after 1", insertion_order=1),
        entry("below examples", x={"position": 6}),
        entry("before", insertion_order=500, position="before_char"),
    ]
    turn = Story(
        card(*entries, description="description", mes_example="examples", post_history_instructions="last")
    ).play()
    assert turn.stable.splitlines() == ["before", "description", "after 1", "after 2", "examples", "below examples"]
    assert turn.changing.splitlines() == ["deep", "shallow", "last"]


def test_the_stable_part_is_the_same_whoever_acts():
    entries = [entry("Plain"), entry("{{user}} acts"), entry("{{roll:1000000}}"), entry("Key", keys=["bell"])]
    story = Story(
        card(*entries, entry("{{char}} {{pick::a::b::c}}"), entry("Half", x={"probability": 50})), party=["Ada", "Bo"]
    )
    turns = [story.play("bell", user=name) for name in ["Ada", "Bo"] * 4]
    (stable,) = {turn.stable for turn in turns}
    assert re.fullmatch("Gullhaven [abc]\nPlain", stable)
    assert "Bo acts" in turns[1].changing


def test_a_lone_players_name_is_stable():
    assert Story(card(description="Loves {{user}}.")).play().stable == "Loves Ada."


def test_an_outlet_appears_only_where_it_is_asked_for():
    outlets = [entry(text, x={"position": 7, "outlet_name": name}) for text, name in ["ax", "bx", "cy"]]
    assert Story(card(*outlets, description="[{{outlet::x}}]")).play().prompt == "[a\nb]"


def test_lore_calls_up_lore_across_cards():
    first = card(entry("A", "A names b", ["a"]), entry("C", "C", ["/c$/"]))
    turn = Story(first, {"name": "Book", "entries": [entry("B", "B names c", ["b"])]}).play("a")
    assert turn.lines == ["C", "A names b", "B names c"]
    assert turn.reasons["B"] == "its key “b” was found in the entry “A”"


@pytest.mark.parametrize(("source", "target"), [({"prevent_recursion": True}, {}), ({}, {"exclude_recursion": True})])
def test_recursion_can_be_barred_at_either_end(source, target):
    story = Story(card(entry("Source", "bell", x=source), entry("Target", keys=["bell"], x=target)))
    assert turns_with(story, "Target", "on", "bell") == [False, True]


def test_an_entry_delayed_until_recursion_needs_another_to_fire_first():
    story = Story(card(entry("Late", keys=["bell"], x={"delay_until_recursion": True}), entry("First", keys=["rope"])))
    assert turns_with(story, "Late", "bell", "bell rope") == [False, True]


def test_recursion_levels_open_in_order():
    late = [entry(f"Level {n}", keys=["bell"], x={"delay_until_recursion": n, "group": "g"}) for n in (3, 2)]
    last = entry("Level 5", keys=["bell"], x={"delay_until_recursion": 5})
    assert Story(card(entry("bell"), *late, last)).play().lines == ["bell", "Level 5", "Level 2"]


def test_a_chain_of_a_thousand_entries_runs_to_its_end():
    chain = [entry(f"E{n}", f"k{n + 1}", [f"k{n}"]) for n in range(1000)]
    turn = Story(card(*chain)).play("k0")
    assert turn.lines[0] == "k1000"
    assert len(turn.trace.steps) < 600


@pytest.mark.parametrize(
    ("settings", "inputs", "expected"),
    [
        ({"sticky": 3}, "bell on on", [True, True, False]),
        ({"sticky": 3}, "bell bell on", [True, True, False]),
        ({"cooldown": 3}, "bell bell bell", [True, False, True]),
        ({"sticky": 3, "cooldown": 2}, "bell on bell bell", [True, True, False, True]),
        ({"delay": 3}, "bell bell", [False, True]),
    ],
)
def test_timers_count_messages(settings, inputs, expected):
    assert turns_with(Story(card(entry("Lore", keys=["bell"], x=settings))), "Lore", *inputs.split()) == expected


def test_a_timer_is_dropped_when_its_turn_is_taken_back():
    story = Story(card(entry("Lore", keys=["bell"], x={"sticky": 9})))
    timers = story.play("bell").composed.timers
    assert timers
    assert Story(card(entry("Lore", keys=["bell"], x={"sticky": 9})), timers=timers).play().lines == []


def test_probability_is_a_percentage():
    entries = [entry("Never", x={"probability": 0}), entry("Always", x={"probability": 0, "useProbability": False})]
    story = Story(card(*entries, entry("Some", x={"probability": 30})))
    lines = [line for _ in range(200) for line in story.play().lines]
    assert (lines.count("Never"), lines.count("Always")) == (0, 200)
    assert 40 < lines.count("Some") < 80


def test_a_group_draws_one_member_by_weight():
    story = Story(card(*(entry(str(weight), x={"group": "g", "group_weight": weight}) for weight in (0, 10, 90))))
    winners = [story.play().prompt for _ in range(100)]
    assert set(winners) == {"10", "90"}
    assert winners.count("90") > 75


def test_the_highest_override_takes_its_group():
    low, high = (entry(str(n), insertion_order=n, x={"group": "g", "group_override": True}) for n in (1, 2))
    turn = Story(card(low, high, entry("Plain", x={"group": "h, g"}))).play()
    assert turn.lines == ["2"]
    assert "group “g”" in turn.reasons["Plain"]


def test_scoring_prefers_the_member_with_most_keys():
    settings = {"group": "g", "use_group_scoring": True}
    story = Story(card(entry("One", keys=["a"], x=settings), entry("Two", keys=["a", "b"], x=settings)))
    assert {story.play("a b").prompt for _ in range(10)} == {"Two"}


def test_a_sticky_member_keeps_its_group():
    held = entry("Held", keys=["a"], x={"group": "g", "sticky": 9})
    story = Story(card(held, entry("Rival", keys=["b"], x={"group": "g", "group_override": True})))
    assert [story.play(words).prompt for words in "ab"] == ["Held", "Held"]


def test_the_budget_drops_the_lowest_orders_and_says_so():
    entries = [entry("High", "h" * 90, insertion_order=3), entry("Large", "l" * 300, insertion_order=2)]
    entries += [entry("Small", insertion_order=1), entry("Exempt", insertion_order=0, x={"ignore_budget": True})]
    turn = Story(card(*entries), budget_tokens=100).play()
    assert turn.lines == ["Exempt", "h" * 90]
    assert turn.reasons["Large"] == turn.reasons["Small"] == "the lore budget is used up"
    assert len(turn.warnings) == 1


@given(st.integers(0, 400))
def test_nothing_takes_the_prompt_past_its_budget(budget):
    entries = [entry("Exempt", "雾" * 100, x={"ignore_budget": True}), entry("Plain", "x" * 90)]
    composed = Story(card(*entries, description="描" * 150), budget_tokens=budget).play().composed
    assert sum(estimate_tokens(s.title + s.text) for s in composed.stable + composed.changing) <= budget


@pytest.mark.parametrize(
    ("decorators", "inputs", "expected"),
    [
        ("@@activate", "on", [True]),
        ("@@dont_activate", "bell", [False]),
        ("@@dont_activate\n@@activate", "on", [True]),
        ("@@unheard_of\n@@@activate", "on", [True]),
        ("@@depth 2\n@@@activate", "on bell", [False, True]),
        ("@@scan_depth 3", "bell on on", [True, True, False]),
        ("@@activate_only_after 2", "bell bell bell", [False, False, True]),
        ("@@activate_only_every 2", "bell bell bell", [True, False, True]),
        ("@@keep_activate_after_match", "on bell on on", [False, True, True, True]),
        ("@@dont_activate_after_match", "on bell bell", [False, True, False]),
        ("@@additional_keys old,iron", "bell iron bell,iron", [False, False, True]),
        ("@@exclude_keys old\r\n@@exclude_keys iron", "bell bell,iron", [True, False]),
        ("@@is_greeting 1", "bell", [False]),
        ("@@is_greeting 0", "bell", [True]),
    ],
)
def test_decorators_apply_and_are_stripped(decorators, inputs, expected):
    story = Story(card(entry("Entry", f"{decorators}\nLore", ["bell"])))
    assert [story.play(words).prompt for words in inputs.split()] == ["Lore" if on else "" for on in expected]


def test_entries_that_are_no_lore_stay_out_of_the_prompt():
    entries = [entry("[initvar] start", "hp: 1"), entry("[RENDER:AFTER]", enabled=False), entry("@INJECT pos=1")]
    assert (
        Story(card(*entries, entry("Off", enabled=False), entry("Swipe", x={"triggers": ["swipe"]}))).play().prompt
        == ""
    )


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("世界.日 >= 2", True),
        ("世界.日＞2", False),
        ("fear == 3 && 世界.时 === '夜'", True),
        ("fear > 5 or not (世界.日 * 2 != 4)", True),
        ("!fear == false", True),
        ("bag contains 'rope' and bag.length == 1", True),
        ("stat_data.hp < 9", True),
        ("missing.path > 0", False),
        ("!missing", True),
        ("(fear || 0) > 2 && (missing || 1) == 1 && (fear && hp) == 5", True),
        ("stage == 2 && stage > 1 && stage !== 2 && stage === '2'", True),
    ],
)
def test_a_native_condition_needs_no_javascript(settings, condition, expected):
    settings.ENABLE_JAVASCRIPT = False
    state = card(tree={"世界": {"日": 2, "时": "夜"}, "bag": ["rope"], "hp": [5, "0-9"]})
    lore = native({"title": "Lore", "content": "Lore", "constant": True, "condition": condition})
    turn = Story(state, lore, values={"fear": 3, "stage": "2"}).play()
    assert (turn.lines == ["Lore"], turn.warnings) == (expected, [])


@pytest.mark.parametrize(("condition", "lines"), [("getvar('fear') > 2", ["Lore"]), ("fear >", [])])
def test_another_native_condition_must_hold_in_javascript(condition, lines):
    lore = native({"content": "Lore", "constant": True, "condition": condition})
    assert Story(lore, values={"fear": 3}).play().lines == lines


def test_secret_lore_has_a_section_of_its_own():
    lore = native(*({"content": text, "constant": True, "secret": text == "Hidden"} for text in ("Open", "Hidden")))
    sections = Story(lore).play().composed.stable
    assert [(section.text, section.secret) for section in sections] == [("Hidden", True), ("Open", False)]


def test_the_trace_explains_near_misses_and_skips_silent_entries():
    picky = entry("Picky", keys=["bell"], secondary_keys=["old"], selective=True)
    turn = Story(card(picky, entry("Silent", keys=["rope"]))).play("bell")
    assert turn.reasons == {
        "Picky": "its key “bell” was found in the latest message, but none of its secondary keys was found"
    }


def test_the_reasons_are_in_the_rooms_language():
    story = Story(card(entry("Bell", keys=["bell"], secondary_keys=["rope"], selective=True)))
    with translation.override("zh-hans"):
        assert not re.search("[a-z]", story.play("bell").reasons["Bell"].replace("bell", ""))
