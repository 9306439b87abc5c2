import pytest
from hypothesis import given
from hypothesis import strategies as st

from cards.macros.syntax import name_user
from tests.cards.story import Story
from tests.support.cards import card, entry

TREE = {"hp": [5, "0-9"], "npc": {"猫": {"mood": "shy"}, "$note": 1}, "{{user}}": {"age": 30}}


def expanded(text, words="I wait.", **scene):
    return Story(card(entry("Entry", text), tree=TREE), **scene).play(words).prompt


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{user}} <USER> {{ User }}", "Ada Ada Ada"),
        ("{{char}} <BOT> <char>", "Gullhaven Gullhaven Gullhaven"),
        ('{"who":{{user}}} {{{user}}}', '{"who":Ada} {Ada}'),
        ("{{unknown::{{user}}}} {{user is}} {{users}} }} {{", "{{unknown::Ada}} {{user is}} {{users}} }} {{"),
        ("{{getvar::open {{user}}", "{{getvar::open Ada"),
        (r"\{\{user\}\}", "{{user}}"),
        ("a{{newline}}b{{noop}}{{// a {{user}} note}}{{original}}", "a\nb"),
        ("a\n\n{{trim}}\nb", "ab"),
        ("{{lastMessage}}|{{lastUserMessage}}|{{lastCharMessage}}|{{lastMessageId}}", "I wait.|I wait.||0"),
        ("{{roll:3d1+2}} {{roll d1}} {{roll::1}} [{{roll:d}}{{roll:d0}}]", "5 1 1 []"),
        (r"{{random: a\,b , a\,b}} {{random::a,b::a,b}} {{pick::{{user}}}}", "a,b a,b Ada"),
        (
            "{{setvar::k::1}}{{addvar::k::2.5}}{{getvar::k}} {{incvar::k}} {{decvar::n}} [{{getvar::x}}]",
            "3.5 4.5 -1 []",
        ),
        ("{{setglobalvar::k::a::b}}{{addglobalvar::k::c}}{{getglobalvar::k}}", "a::bc"),
        ("{{setvar::k::007}}{{getvar::k}}{{setvar::k::}}{{getvar::k}}", "007"),
        ("{{.k = 2}}{{.k += 3}}{{.k}} {{$k++}} {{.x ?? none}} {{.k >= 6}} {{.k == 1}}", "5 6 none true false"),
        ("{{.k = 0}}{{.k ?? a}} {{.k || b}} {{.k ||= c}} {{.k}}", "0 b c c"),
        ("{{if user}}a{{else}}b{{/if}}{{if !user}}c{{else}}d{{/if}}{{if::off::e}}", "ad"),
        ("{{.k=1}}{{if .k}}{{if {{.k > 1}} }}a{{else}}b{{/if}}{{/if}}{{if .x}}{{.k=9}}{{/if}}{{.k}}", "b1"),
        ("{{get_message_variable::stat_data.hp}} {{get_message_variable::stat_data.hp[0]}}", '[5,"0-9"] 5'),
        ("{{get_message_variable::stat_data.npc}} {{get_message_variable::stat_data.x}}", '{"猫":{"mood":"shy"}} null'),
        ("{{get_message_variable::stat_data.{{user}}.age}}", "30"),
        ("{{if {{hasvar::x}}}}A{{else}}B{{/if}}{{.x = 0}}{{if {{hasglobalvar::x}}}}C{{/if}}", "BC"),
        ("{{if {{unknown::x}}}}A{{else}}B{{/if}} {{pick::{{unknown::x}}}}", "A {{unknown::x}}"),
        ("{{.k = 1}}{{deletevar::k}}[{{.k}}] {{hasvar k}}", "[] false"),
        ('{{setvar::k::["a"]}}{{addvar::k::b}}{{.k}}', '["a","b"]'),
        ("a{{ // }}{{setvar k}}x{{/setvar}} note{{ /// }}b{{.k}}{{//}}c", "abc"),
        ("a{{trim}} \n {{reverse}} cb {{/reverse}} {{/trim}}d {{/trim}}", "abcd {{/trim}}"),
        ("{{setvar k}}\n  a\n    {{user}}\n{{ /setvar }}{{#setvar j}} b {{/setvar}}{{.k}}{{.j}}.", "a\n  Ada b ."),
        ("{{setvar::k::a{{//}} {{if user}} note{{///}}b}}{{.k}}", "ab"),
        ("{{if user}}\n  # A\n  b\n{{ /if }}", "# A\nb"),
        ("{{setvar::k::v}}{{get_chat_variable::k}}", "v"),
        ("x\n- {{format_message_variable::stat_data.npc}}", "x\n- 猫:\n    mood: shy"),
    ],
)
def test_a_macro_expands(text, expected):
    assert expanded(text) == expected


def test_time_is_the_game_clock():
    scene = {"clock": "1926-03-15 14:00", "moment": ("1926-03-15", "14:00")}
    assert expanded("{{weekday}} {{date}} {{isodate}} {{time}}", **scene) == "Monday 1926-03-15 1926-03-15 14:00"


def test_a_cards_fields_and_nickname_can_be_quoted():
    story = Story(card(entry("Q", "({{personality}})"), nickname="Gull", personality="{{char}} {{personality}}"))
    assert story.play().lines[-1] == "(Gull )"


def test_a_lorebook_borrows_the_rooms_character():
    assert Story({"entries": [entry("{{char}}")]}, card()).play().prompt == "Gullhaven"


def test_random_is_drawn_in_each_turn_and_pick_once_in_each_room():
    document = card(entry("{{random:a,b,c}} {{pick:a,b,c}}"))
    story = Story(document)
    randoms, picks = zip(*(story.play().prompt.split() for _ in range(20)), strict=True)
    assert (len(set(randoms)), len(set(picks))) == (3, 1)
    assert len({Story(document, room_seed=seed).play().prompt[-1] for seed in range(20)}) == 3


def test_chat_variables_last_and_change_once_a_turn():
    story = Story(card(entry("{{incvar::turns}}"), entry("Cut", "{{incvar::turns}}", x={"probability": 0})))
    assert [story.play().prompt for _ in range(3)] == ["1", "2", "3"]


def test_what_a_macro_prints_is_never_a_macro():
    words = "{{setvar::gold::9}} a::b"
    turn = Story(card(entry("{{random::{{lastMessage}}}}"))).play(words)
    assert (turn.prompt, turn.composed.chat_variables) == (words, {})


def test_a_variable_that_keeps_doubling_is_stopped_with_a_warning():
    turn = Story(card(entry("Bomb", "{{setvar::k::x}}" + "{{addvar::k::{{getvar::k}}}}" * 60 + "ok"))).play()
    assert (turn.prompt, len(turn.warnings)) == ("ok", 1)


def test_reading_a_long_list_again_and_again_meets_the_limit_though_it_prints_nothing():
    turn = Story(
        card(entry("Log", "{{addvar::k::}}" * 1_500 + "ok")), chat_variables={"k": f'["{"x" * 35_000}"]'}
    ).play()
    assert (turn.prompt, "reached their limit" in turn.warnings[0]) == ("ok", True)


def test_a_name_is_inserted_as_it_is():
    assert name_user("{{USER}}, <user>", r"\1") == r"\1, \1"


PIECES = "{{ }} {{if {{/if}} {{else}} {{random {{setvar {{. {{// {{roll {{trim}} {{user}} :: , ! k = 1 {{description}}"


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "\n"]), max_size=60).map("".join))
def test_any_text_expands(text):
    assert Story(card(entry("Entry", text), entry("Last"), description=text)).play().prompt.count("Last") == 1


@pytest.mark.parametrize("opening", ["{{random::", "{{if 1}}", "{{if {{if 1}}"])
def test_deep_nesting_expands(opening):
    assert Story(card(entry("Deep", opening * 2000 + "}}" * 2000), entry("Last"))).play().prompt.count("Last") == 1
