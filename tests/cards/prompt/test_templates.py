import pytest

from cards.prompt.expander import filled_in
from cards.prompt.prepared import PreparedCard
from cards.values.tree import read_initial
from hooks.base.paths import Write
from tests.cards.formats.notes import samples
from tests.cards.story import Story
from tests.support.cards import card, entry


def story_of(*entries, **fields):
    return Story(card(*entries, tree={"hp": 3}, **fields))


def test_templates_run_in_prompt_order_and_share_declarations():
    late = entry("Late", "<%= mood %> <%= typeof hidden %>", insertion_order=2)
    private = entry("Private", "@@private\n<% var hidden = 1 %>", insertion_order=1)
    turn = story_of(late, private, description="<% var mood = 'grim' %>").play()
    assert (turn.stable, turn.changing) == ("grim undefined", "")


def test_a_failing_template_loses_only_itself():
    turn = story_of(
        entry("Broken", "before <% no such thing %>"), entry("Open", "a <% if"), entry("<%= 1 + 1 %>")
    ).play()
    assert (turn.prompt, len(turn.warnings)) == ("2", 2)
    assert "did not run" in turn.reasons["Broken"]


def test_without_javascript_no_template_syntax_reaches_the_model(settings):
    settings.ENABLE_JAVASCRIPT = False
    entries = [entry("<%= 1 %>"), entry("If", "@@if getvar('x')\nGated"), entry("Plain", "Plain {{description}}")]
    entries += [entry("Stored", "{{setvar::k::<%= 1 %>}}"), entry("Read", "{{getvar::k}}")]
    assert story_of(*entries, description="<%= 2 %>").play().prompt == "Plain"


@pytest.mark.parametrize(
    "source",
    [
        "<%= {{// no %> here}}'{{lastMessage}}' %>",
        "<%= {{if 0}}'' %>{{else}}'{{lastMessage}}' %>{{/if}}",
        "{{// no <% here}}{{lastMessage}}<%= '' %>",
        "{{lastMessage}}<%= '' %>",
        "<%= '{{lastMessage}}' %>",
        "<%= `{{lastMessage}}` %>",
        "<%- await getwi('Quote') %>",
    ],
)
def test_a_players_words_never_run(source):
    words = "<% setvar('hp', 0) %> %>'+setvar('hp', 0)+'${setvar('hp', 0)} \\ 🔥\n{{user}}"
    turn = story_of(entry("Entry", source), entry("Quote", "{{lastMessage}}", enabled=False)).play(words)
    assert (turn.prompt, turn.composed.writes) == (words, [])


def test_macros_feed_template_code():
    source = "{{setvar::n::-2.5}}<%= {{getvar::n}} * 2 %> <%= getvar('n') + 1 %> <%= userName == '{{user}}' %>"
    assert story_of(entry("Entry", source)).play().prompt == "-5 -1.5 true"


def test_a_path_finds_the_player_in_data_that_was_read_before_they_joined():
    source = "<%= getvar('stat_data.{{user}}.hp') %> <%= '{{user}}' %>"
    assert Story(card(entry("Entry", source)), tree=read_initial("{{user}}: {hp: 3}")).play().prompt == "3 Ada"


@pytest.mark.parametrize("tree", ["{{user}}: {hp: 3}", "Ada: {hp: 9}\n{{user}}: {hp: 3}"])
def test_lore_and_greetings_read_the_key_that_the_player_was_given(tree):
    source = "<%= getvar('stat_data.{{user}}.hp') %> {{get_message_variable::stat_data.{{user}}.hp}} {{user}}"
    story = Story(card(entry("Entry", source), first_mes=source, tree=tree))
    assert story.open().text == story.play().prompt == "3 3 Ada"


def test_a_templates_writes_are_handed_back():
    composed = story_of(entry("<% setvar('stat_data.hp', 4); setLocalVar('seen', true) %>")).play().composed
    assert [(write.path, write.value) for write in composed.writes] == [(("hp",), 4)]
    assert composed.chat_variables == {"seen": True}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("hp > 2", True),
        ("hp > 3", False),
        ("variables.stat_data.hp > 3", False),
        ("getvar('stat_data.hp') == 3", True),
        ("lastMessageId > 5", False),
        ("no.such.thing", False),
        ("getwi('No such entry')", False),
        ("Promise.reject(1)", False),
    ],
)
def test_an_entry_behind_a_false_condition_calls_up_nothing(condition, expected):
    turn = story_of(entry("Gated", f"@@if {condition}\nbell"), entry("Chained", keys=["bell"])).play()
    assert turn.lines == (["Chained", "bell"] if expected else [])


def test_getwi_includes_a_disabled_entry_with_its_macros():
    hurt = entry("Hurt", "@@depth 1\n{{user}} has <%= getvar('stat_data.hp') %>", enabled=False)
    assert story_of(entry("<%- await getwi(null, 'Hurt') %>."), hurt).play().prompt == "Ada has 3."


def test_activewi_adds_an_entry_once_and_in_its_place():
    asleep = entry("Asleep", "<%= 'woken' %><% await activewi('Asleep') %>", enabled=False, insertion_order=1)
    assert story_of(entry("Caller", "<% await activewi('Asleep') %>caller", ["wait"]), asleep).play().lines == [
        "woken",
        "caller",
    ]


@pytest.mark.parametrize(("force", "lines"), [("false", []), ("true", ["Rare"])])
def test_only_force_takes_an_entry_past_its_chance(force, lines):
    rare = entry("Rare", keys=["x"], x={"probability": 0})
    assert story_of(entry("Caller", f"<% await activewi('Rare', {force}) %>"), rare).play().lines == lines


def test_a_preprocessed_entry_renders_its_keys_and_text_before_the_scan():
    early = entry("[Preprocessing]", "<% incvar('stat_data.hp') %><%= 'be' + 'll' %>", ["<%= 'ro' + 'pe' %>"])
    turn = story_of(early, entry("Chained", keys=["bell"])).play("rope")
    assert (turn.lines, len(turn.composed.writes)) == (["Chained", "bell"], 1)


def test_generate_entries_frame_the_rest_while_they_are_disabled():
    entries = [
        entry("[GENERATE:AFTER]", "<%= 'end' %>", ["x"], enabled=False),
        entry("Start", "@@generate_before\n@@always_enabled\nstart", ["x"]),
        entry("[GENERATE:BEFORE] switched off"),
    ]
    assert story_of(*entries, description="middle").play().lines == ["start", "middle", "end"]


def test_initial_variables_are_there_for_templates():
    initial = entry("[InitialVariables]", '{"era": 1926}', enabled=False)
    assert story_of(initial, entry("<%= getvar('era') %>")).play().prompt == "1926"


def test_a_preloaded_entry_only_defines():
    library = entry("Library", "@@only_preload\nunseen<% define('twice', n => 2 * n); setvar('stat_data.x', 1) %>")
    turn = story_of(entry("<%= twice(4) %>"), library).play()
    assert (turn.prompt, turn.composed.writes) == ("8", [])


def test_a_template_is_budgeted_by_what_it_prints():
    long_source = entry("Short", f"<% if (false) {{ %>{'x' * 900}<% }} %>short", insertion_order=2)
    turn = Story(
        card(long_source, entry("Long", "<%= 'y'.repeat(900) %>", insertion_order=1)), budget_tokens=100
    ).play()
    assert (turn.prompt, turn.reasons["Long"]) == ("short", "the lore budget is used up")


def test_each_card_is_its_own_char():
    cards = [card(entry("<%= charName %>"), name=name) for name in ("Gull", "Crow")]
    assert Story(*cards).play().lines == ["Gull", "Crow"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<%- YAML.stringify(getvar('stat_data')) %>", "hp: 3"),
        ("<%- YAML.stringify({灯: ['no', 1], gone: undefined}) %>", "灯:\n  - no\n  - 1"),
        ("<%- YAML.parse('a: [no, 2]').a %>", "no,2"),
        ("<% var YAML = 1 %><%- YAML %>", "1"),
        ("<% toastr.info('Hello') %>quiet", "quiet"),
        ("<%- [assistantName, lastUserMessageId, lastCharMessageId] %>", "Gullhaven,0,-1"),
        ("<% define('a.b', 1); define('a.c.d', 2) %><%- a.b + a.c.d %>", "3"),
        ("<% delvar('stat_data.hp') %><%- typeof getvar('stat_data.hp') %>", "undefined"),
        ("<% setLocalVar('o', {'a.b': 1, c: 2}); delvar('o', 'a.b') %><%- Object.keys(getvar('o')) %>", "c"),
        ("<% setLocalVar('l', ['x', 'y', 'z']); delvar('l', 'y'); delvar('l', 0) %><%- getvar('l') %>", "z"),
    ],
)
def test_templates_have_the_names_that_cards_use(source, expected):
    turn = story_of(entry("Entry", source)).play()
    assert (turn.prompt, turn.warnings) == (expected, [])


def test_injected_prompts_include_later_entries_once_each():
    first = entry("First", """[<%- getPromptsInjected('a "key"') %>]""", insertion_order=1)
    inject = """<% injectPrompt('a "key"', 'late'); injectPrompt('a "key"', 'early', 1) %>"""
    assert story_of(first, entry("Second", inject), entry("Third", inject)).play().prompt == "[early\nlate]"


def test_notes_that_getwi_fetches_stay_prose_and_a_players_name_in_them_does_not_run():
    story = Story(card(entry("Entry", "[<%- await getwi('Mill', 'Yard') %>]")), user="'+setvar('hp', 0)+'")
    story.cards.append(PreparedCard(samples.read("# Mill\n## Yard\n<%= '{{user}}' %>").card))

    turn = story.play()

    assert ("[<%= ''+setvar('hp', 0)+'' %>]" in turn.lines, turn.composed.writes) == (True, [])


def test_notes_that_come_first_do_not_turn_injections_or_an_updates_macros_into_prose():
    story = Story({"entries": [entry("Entry", "<% injectPrompt('k', 'late') %>[<%- getPromptsInjected('k') %>]")]})
    story.cards.insert(0, PreparedCard(samples.read("# Mill\n## Yard\nMud.").card))

    assert "[late]" in story.play().lines
    assert filled_in([Write("set", ("hp",), "{{roll:2d1}}")], story.cards, story.scene)[0].value == "2"
