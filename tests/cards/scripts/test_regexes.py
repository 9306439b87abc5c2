import pytest

from cards.lore.patterns import TooLarge
from cards.macros.scene import Scene
from cards.scripts.regexes import Presenter, cached_pattern
from cards.values.tree import Tree
from hooks.api.host import ChatMessage
from tests.cards.scripts.cards import calls_in, card_scripts, in_session, prompt_rule, rule, warnings_in

SCENE = Scene(user="Ada")
APP = "```\n<body>Loading…<script>draw()</script></body>\n```"
SPINS = "/(a+)+$/"
SPINS_IN_ANY_ENGINE = "/(a|aa)+$/"


def show(text, *rules, scene=SCENE):
    return in_session(lambda session: Presenter([card_scripts(*rules)], scene, session).show(text))


def for_prompt(texts, *rules, scene=SCENE):
    """The last text is the player's, and the others alternate."""
    messages = [ChatMessage("user" if (len(texts) - n) % 2 else "assistant", "", text) for n, text in enumerate(texts)]
    return in_session(lambda session: Presenter([card_scripts(*rules)], scene, session).for_prompt(messages))


@pytest.mark.parametrize(
    ("rules", "text", "result"),
    [
        ([rule("a", "b")], "aaA", "baA"),
        ([rule("/a/gi", "b")], "aaA", "bbb"),
        ([rule("/<x>.*</x>/s")], "Fog.<x>\n</x>", "Fog."),
        ([rule("/(a)(b)?/", "[$1|$2|$3|$0|{{MATCH}}|$&]")], "a", "[a|||a|a|$&]"),
        ([rule("/(?<who>A\\w+)/", "$<who>, $1$2")], "Ann", "Ann, Ann"),
        ([rule("/\\((.*)\\)/", "$1!", trimStrings=["um ", "!"])], "(um go um on!)", "go on!"),
        ([rule("a", "b"), rule("b", "c")], "a", "c"),
        ([rule("/(')?[\\w-.]+\\1!/")], "Go a-b.c!", "Go"),
        ([rule("b", "c"), rule("a", "b", display=False)], "a", "c"),
        ([rule("x", "{{user}} meets {{char}}")], "x", "Ada meets Gullhaven"),
        ([rule("/(.+)/", "$1")], "{{user}}", "{{user}}"),
        ([rule("{{user}}", "you", substituteRegex=1)], "Ada", "you"),
        ([rule("a", disabled=True), rule("a", placement=[1]), rule("a", minDepth=1), prompt_rule("a")], "a", "a"),
        ([rule("a", "<script>go()</script>"), rule("a", "<b onclick='go()'>b</b>")], "a", "a"),
        ([rule("/<x>.*</x>/", APP)], "Fog.<x>SECRET</x>", "Fog."),
        ([rule("/<x>.*</x>/", APP)], f"<x>{'Fog.' * 60}</x>Day 1", f"{'Fog.' * 60}Day 1"),
        ([rule("/<x>(.*)\\|.*/", "<script>draw(`$1`)</script>")], 'Fog.<x>{"hp": 7}|SECRET', "Fog.\n\n- hp: 7"),
        ([rule("/(7),(3),SECRET/", "<p onclick='go()'>HP $1, MP $2</p>")], "Fog.7,3,SECRET", "Fog.\n\nHP 7, MP 3"),
        ([rule("/=(7)/", "<p>HP</p><p>$1</p><p onclick='go()'>Open</p>")], "Fog.=7", "Fog.\n\nHP\n\n7"),
        ([rule("a", "<img src='x' onerror='this.remove()'>b")], "a", "b"),
        ([rule("a", "```\n<body><h2>Map</h2></body>\n```")], "a", "## Map"),
    ],
)
@pytest.mark.parametrize("has_javascript", [True, False])
def test_display_rules_work_as_in_sillytavern(rules, text, result, has_javascript, settings):
    settings.ENABLE_JAVASCRIPT = has_javascript
    shown, trace = show(text, *rules)
    assert (shown.text, trace.warnings) == (result, [])


def test_a_players_name_is_neither_a_pattern_nor_a_capture():
    shown, _trace = show("A.$1 AB$1", rule("/({{user}})/g", "[{{user}}]", substituteRegex=2), scene=Scene(user="A.$1"))
    assert shown.text == "[A.$1] AB$1"


def test_a_display_rule_prints_no_variable_and_no_earlier_message():
    secrets = {"plot": "SECRET"}
    scene = Scene(
        user="Ada", values=secrets, tree=Tree.load(secrets, {}), messages=[ChatMessage("assistant", "", "Psst")]
    )
    replacement = "-{{get_message_variable::stat_data.plot}}{{getvar::plot}}{{lastCharMessage}}-"
    shown, _trace = show("x", rule("x", replacement), scene=scene)
    assert shown.text == "--"


OPTIONS = "Fog.\n<options>\nA. Knock\nB. Leave\n</options>"


@pytest.mark.parametrize("rules", [[], [rule("/<options>(.*)</options>/s", "<div><b>Pick</b>$1</div>")]])
def test_options_become_buttons_even_if_a_rule_redraws_them(rules):
    shown, _trace = show(OPTIONS, *rules)
    assert shown.text == "Fog."
    assert [(option.label, option.input) for option in shown.choices.options] == [("Knock",) * 2, ("Leave",) * 2]


def test_options_that_a_rule_hides_stay_hidden():
    shown, _trace = show(OPTIONS, rule("/<options>.*</options>/s"))
    assert (shown.text, shown.choices) == ("Fog.", None)


@pytest.mark.usefixtures("short_limit")
@pytest.mark.parametrize("bad", [rule(SPINS), rule("/(/")], ids=["spins", "invalid"])
def test_a_bad_rule_is_named_and_the_others_still_apply(bad):
    shown, trace = show("1" + "a" * 60 + "2", rule("1", "<"), bad | {"scriptName": "Bad"}, rule("2", "!"))
    assert shown.text.lstrip("<") == "a" * 60 + "!"
    assert [warning for warning in warnings_in(trace) if warning.startswith("Gullhaven: Bad: ")]


@pytest.mark.usefixtures("short_limit")
def test_a_rule_that_runs_too_long_in_the_sandbox_still_hides_its_text():
    assert show("a" * 60 + "!SECRET", rule("/(a+)+$|SECRET/"))[0].text == "a" * 60 + "!"


@pytest.mark.usefixtures("short_limit")
@pytest.mark.parametrize("bad", [rule(SPINS_IN_ANY_ENGINE), rule("/a/g", "x" * 20_000)], ids=["spins", "grows"])
def test_a_text_that_a_rule_cannot_be_applied_to_is_held_back(bad):
    shown, _trace = show("a" * 60 + OPTIONS, bad | {"scriptName": "Bad"})
    assert ("held back" in shown.text, shown.choices, "Gullhaven: Bad" in shown.problem) == (True, None, True)


@pytest.mark.parametrize(
    ("patterns", "text", "draft"),
    [
        (["/\\[\\[.*?\\]\\]/g"], "Fog [sic]. [[SECRET]] Rain.", "Fog [sic]. "),
        (["/Plan:\\b\\w+/"], "Fog. Plan:SECRET", "Fog. "),
        (["/-/", "/SECRET/"], "Fog. SEC-RET", "Fog. "),
        (["/.*(?=END)/s"], "SECRET END Fog.", ""),
        (["/(/"], "Fog.", ""),
        (["/<plan>.*/"], "Fog.", "Fog."),
        (["/#\\b\\w+/"], "Fog. #SECRET", "Fog. "),
    ],
)
def test_a_draft_stops_where_a_display_rule_may_match(patterns, text, draft, monkeypatch):
    monkeypatch.setattr("cards.scripts.regexes.QUICK_SECONDS", 1)
    presenter, length = Presenter([card_scripts(*map(rule, patterns))], SCENE, None), 0
    for end in range(1, len(text) + 1):
        length = presenter.untouched_length(text[:end], length)
    assert text[:length] == draft


def test_prompt_rules_go_by_placement_and_depth():
    rules = [prompt_rule("a", minDepth=2), prompt_rule("b", maxDepth=1, placement=[1, 2]), rule("c")]
    rules.append(prompt_rule("c", APP))
    texts, trace = for_prompt(["abc"] * 5, *rules)
    assert (texts, calls_in(trace)) == (["abc", "bc", "abc", "ac", "ac"], 1)


def test_a_history_that_was_shaped_before_needs_no_sandbox_whoever_acts():
    history, rules = ["a1", "b", "a2", "b"], [prompt_rule("a", "{{user}}")]
    first, _trace = for_prompt(history, *rules, scene=Scene(user="Ada", party=["Ada", "Bo"]))
    again, trace = for_prompt(history, *rules, scene=Scene(user="Bo", party=["Ada", "Bo"]))
    assert (first, again, trace.steps) == (["Ada1", "b", "Ada2", "b"], first, [])


@pytest.mark.usefixtures("short_limit")
def test_a_message_that_makes_a_rule_spin_costs_only_one_turn():
    history = ["a" * 60 + "!", "b"]
    assert for_prompt(history, prompt_rule(SPINS))[1].warnings
    texts, trace = for_prompt(history, prompt_rule(SPINS))
    assert (texts, trace.steps) == (history, [])


def test_prompt_rules_need_no_javascript(settings):
    settings.ENABLE_JAVASCRIPT = False
    assert for_prompt(["abc", "go"], prompt_rule("a"), prompt_rule("b"))[0] == ["c", "go"]


def test_a_card_without_rules_starts_no_interpreter():
    assert show("<p>Fog.</p>")[1].steps == for_prompt(["a", "b"])[1].steps == []


def test_a_rule_that_was_switched_off_stays_off_in_the_next_version():
    switched_off = [card_scripts(rule("a", scriptName="Tidy", id="1")).rules[0].id]
    newer = card_scripts(rule("b"), rule("/a/g", scriptName="Tidy", id="2"), rule("c", scriptName="Tidy"))
    assert [each.runs for each in newer.adjusted("Ada", switched_off, "").rules] == [True, False, True]


def test_a_text_of_many_tags_is_converted_whole():
    assert show("<p>Fog.</p>" * 300)[0].text == "\n\n".join(["Fog."] * 300)


def test_compiled_patterns_take_bounded_memory():
    first = cached_pattern(r"\W{4900}", "")
    for count in range(4_860, 4_900):
        cached_pattern(rf"\W{{{count}}}", "")
    assert cached_pattern(r"\W{4900}", "") is not first


def test_a_large_set_counts_for_its_size_when_it_is_repeated():
    members = "".join(chr(0x4E00 + 2 * number) for number in range(1_900))
    assert cached_pattern(f"[{members}]+", "").match("一")
    with pytest.raises(TooLarge):
        cached_pattern(f"[{members}]{{4000}}", "")


def test_a_draft_waits_once_its_rules_have_used_up_their_time(monkeypatch):
    monkeypatch.setattr("cards.scripts.regexes.MAX_SECONDS_ON_LOOP", 0)
    assert Presenter([card_scripts(rule("x"), rule("y"))], SCENE, None).untouched_length("Fog.", 1) == 1


def test_without_javascript_no_rule_is_compiled_once_the_time_is_used_up(settings, monkeypatch):
    settings.ENABLE_JAVASCRIPT = False
    monkeypatch.setattr("hooks.base.limits.DISPATCH_SECONDS", 0)
    monkeypatch.setattr("cards.scripts.regexes.cached_pattern", None)
    assert "held back" in show("Fog.", rule("x"))[0].text
