"""How a card's texts are laid out for the model: titles, what can be cached, and the tree."""

import pytest

from cards.prompt.compose import PATIENCE
from cards.prompt.lookup import CHANGING_HEADING, HEADING
from cards.values.literals import yaml_for_prompt
from cards.values.tree import read_initial
from hooks.base.text import estimate_tokens
from tests.cards.story import Story
from tests.support.cards import card, entry

TREE = {"town": {"name": 'Gull\'s "Rest"', "$seed": 7}, "hp": [3, "health"], "bag": ["rope"], "crew": [{"age": 40}]}


def listed(sections, heading):
    return next((section.text.split(" | ") for section in sections if section.title == heading), [])


def test_an_entry_keeps_its_title_with_names_expanded():
    composed = Story(card(entry("{{char}} and {{user}}", "Text."), entry("", "More."))).play().composed
    assert [section.title for section in composed.stable] == ["Lore", "Lore: Gullhaven and Ada"]


def test_of_entries_with_equal_order_the_last_comes_first():
    assert Story(card(entry("A"), entry("B"), entry("C", insertion_order=101))).play().lines == ["B", "A", "C"]


def test_each_lore_step_and_warning_has_a_code():
    entries = [entry("On"), entry("Key", keys=["wait"]), entry("Rare", x={"probability": 0})]
    trace = Story(card(*entries, entry("Big", "x" * 900, insertion_order=1)), budget_tokens=200).play().trace
    codes = {step.detail["entry"]: step.detail["code"] for step in trace.steps if step.kind == "lore"}
    assert codes == {"On": "constant", "Key": "key", "Rare": "chance", "Big": "budget"}
    assert [step.detail["code"] for step in trace.warnings] == ["lore_budget"]


def test_comments_and_hidden_keys_stay_out_of_the_prompt():
    source = "a{{comment: note}} {{hidden_key:bell}} {{reverse:{{char}}}}"
    assert Story(card(entry("Entry", source), entry("Rung", keys=["bell"]))).play().prompt == "a  nevahlluG\nRung"


def test_long_constant_lore_at_a_depth_is_cached_and_a_short_closing_note_stays_last():
    deep = [entry("Rules", "r" * 5_000, x={"position": 4}), entry("End", "</rules>", x={"position": 4, "depth": 0})]
    turn = Story(card(*deep, post_history_instructions="Be brief.")).play()
    assert (turn.stable, turn.changing) == (f"{'r' * 5_000}\n</rules>", "Be brief.")


def test_a_template_is_stable_while_its_output_does_not_change():
    story = Story(card(entry("Stage", "<%= getvar('stage') > 5 ? 'late' : 'early' %>")))

    def stable_in(turns, stage):
        return [bool(story.play(values={"stage": stage}).stable) for _ in range(turns + 1)]

    assert stable_in(PATIENCE[0], stage=1) == [False] * PATIENCE[0] + [True]
    assert stable_in(0, stage=2) == [True]
    assert stable_in(PATIENCE[1], stage=9) == [False] * PATIENCE[1] + [True]


@pytest.mark.parametrize("source", ["<%= 'fixed' %>", "{{setvar::k::1}}fixed"])
def test_a_text_that_reads_nothing_of_the_game_is_stable_from_the_first_turn(source):
    assert Story(card(entry("Entry", source))).play().stable == "fixed"


def test_one_of_several_players_acting_again_and_again_does_not_make_their_name_stable():
    story = Story(card(entry("Entry", "{{user}}"), entry("{{user}}", "Text.")), party=["Ada", "Bo"])
    assert {story.play().stable for _ in range(PATIENCE[0] + 2)} == {""}


@pytest.mark.parametrize(
    ("source", "prints_tree"),
    [
        ("{{format_message_variable::stat_data}}", True),
        ("{{get_message_variable::stat_data}}", True),
        ("<%- YAML.stringify(getvar('stat_data')) %>", True),
        ("<%- JSON.stringify(variables.stat_data, null, 2) %>", True),
        ("{{format_message_variable::stat_data.town}}", False),
        ("<% if (false) { %>{{get_message_variable::stat_data}}<% } %>Keep name, hp, bag and age.", False),
        ("Plain.", False),
    ],
)
def test_a_card_that_prints_the_whole_tree_says_so(source, prints_tree):
    assert Story(card(entry("State", source), tree=TREE)).play().composed.prints_tree is prints_tree


def test_our_own_section_leaves_out_dollar_keys():
    assert (
        yaml_for_prompt(read_initial("{crew: [{$id: 2, age: 3}], x: {$y: 1}}").data, 99) == "crew:\n  - age: 3\nx: {}"
    )
    assert yaml_for_prompt(read_initial("{$seed: 1}").data, 99) == ""


def test_our_own_section_stops_once_it_is_past_its_limit():
    assert yaml_for_prompt(read_initial("{a: {b: 1, c: 2, d: 3}}").data, 12) == "a:\n  b: 1\n  c: 2"


def test_the_titles_name_only_what_can_be_read_and_their_stable_list_does_not_change():
    entries = [
        entry("Bell", keys=["bell"]),
        entry("{{char}} harbour", keys=["x"]),
        entry("{{user}}'s past", keys=["x"]),
        entry("Flood", "@@if tide > 1\nWater.", ["x"]),
        entry("Off", keys=["x"], enabled=False),
        entry("Always"),
    ]
    story = Story(card(*entries, tree={"hp": 1}), party=["Ada", "Bo"], can_read_lore=True)
    first = story.play("The bell.", values={"tide": 0}).composed
    second = story.play(user="Bo", values={"tide": 2}).composed
    assert first.stable == second.stable
    assert listed(first.stable, HEADING) == ["Bell", "Gullhaven harbour"]
    assert listed(first.changing, CHANGING_HEADING) == ["Ada's past"]
    assert listed(second.changing, CHANGING_HEADING) == ["Bo's past", "Flood"]


def test_the_titles_keep_to_their_share_of_the_budget():
    entries = [entry(f"Place {number}", keys=["x"]) for number in range(500)]
    (section,) = Story(card(*entries), budget_tokens=2_000, can_read_lore=True).play().composed.stable
    assert section.text.startswith("Place 0 | Place 1 | ")
    assert section.text.endswith("and more")
    assert estimate_tokens(section.title + section.text) <= 200


def test_a_full_budget_keeps_the_same_constants_whichever_other_entries_fire():
    constants = [entry(f"C{number}", "c" * 300, insertion_order=number) for number in range(20)]
    keyed = [entry(key, "k" * 150, [key], insertion_order=order) for key, order in (("bell", 999), ("rope", -1))]
    story = Story(card(*constants, *keyed), budget_tokens=2_000)
    quiet, busy = story.play(), story.play("A bell and a rope.")
    assert quiet.stable == busy.stable != ""
    assert len(busy.composed.changing) == 2


def test_the_whole_tree_stays_after_the_history_while_it_stands_still():
    story = Story(card(entry("State", "{{format_message_variable::stat_data}}"), tree=TREE))
    assert {story.play().stable for _ in range(PATIENCE[0] + 2)} == {""}
