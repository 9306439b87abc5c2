from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cards.macros.scene import Scene
from cards.prompt.expander import filled_in
from cards.replies.reply import ReplyStream, read_reply
from cards.replies.updates import MAX_COMMANDS, MAX_UPDATE_LENGTH
from cards.values.tree import read_initial

SET = "_.set('hp', 7);"
UPDATE = f"<UpdateVariable>{SET}</UpdateVariable>"
DRAFT = "<UpdateVariable>_.set('draft', 1);</UpdateVariable>"
PIECES = [
    *(f"<{slash}{name}>" for name in ("UpdateVariable", "think", "Analysis", "JSONPatch") for slash in ("", "/")),
    *("<StatusPlaceHolderImpl/>", "<Update", "```", "xml", "//", "/*", "\r\n", "Fog", "雾", "x" * 190, "1e999"),
    *("_.set(", "_.insert('a',", "_.remove(", SET, '{"op":', '"add","path":"/a","value":', "\n- op: ", "&a ", "*a"),
    *("<!--", "-->", "<style>", "</style>", "[THINK]", "[/THINK]", "<|channel|>", "analysis", "<|end|>", "``"),
    *("<b>", "</b>", "<br>", "<options>", "</options>", "<img src=", "<a b", "![", "!", "\n```\n"),
    *"<>/`'\"\\()[]{},:;=\n 1^，“\0\ud83d\ude00",
]
replies = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map("".join)


def streamed(chunks, **options):
    stream = ReplyStream(**options)
    return "".join(map(stream.feed, chunks)) + stream.finish()


@pytest.mark.parametrize(
    "text",
    [
        f"\n Fog.\n\n{UPDATE}\n",
        f"{UPDATE}\nFog.",
        f"Fo{UPDATE}g.",
        f"Fog.\n```xml\n{UPDATE}\n```\n",
        f"Fog.< update_variable id='1' >{SET}</ UPDATEVARIABLE >",
        f"Fog.＜UpdateVariable＞{SET}＜/UpdateVariable＞",
        f"Fog.<UpdateVariable\n{SET}</UpdateVariable",
        f"Fog.<UpdateVariable>{SET}",
        f"Fog.{UPDATE}</UpdateVariable><StatusPlaceHolderImpl/><Upda",
        f"<UpdateVariable>It's done. {SET}</UpdateVariable>Fog.<UpdateVariable></UpdateVariable>",
        f"<UpdateVariable>{SET}// Ada's fall</UpdateVariable>Fog.",
        '<JSONPatch>[{"op": "replace", "path": "/hp", "value": 7}]</JSONPatch>Fog.',
        '<UpdateVariable><JSONPatch>[{"op": "replace", "path": "/hp", "value": 7}]</JSONPatch>Fog.',
        f"Fog.<UpdateVariable><JSONPatch>[]</JSONPatch>\n{SET}",
        f"<status_current_variable>hp: 10</status_current_variable>Fog.{UPDATE}",
        f"<think>{DRAFT}</think>Fog.{UPDATE}",
        f"<Thinking>a<thinking>b</thinking>{DRAFT}</Thinking>Fog.{UPDATE}",
        f"<think>I use <think> and <Analysis> tags.</think>Fog.{UPDATE}",
        f"<think>{DRAFT}</thinking>Fog.{UPDATE}",
        f"{DRAFT}</think>Fog.{UPDATE}",
        f"[THINK]{DRAFT}[/THINK]Fog.{UPDATE}",
        f"◁think▷{DRAFT}◁/think▷Fog.{UPDATE}",
        f"<seed:think>{DRAFT}</seed:think>Fog.{UPDATE}",
        f"<|channel>thought\n{DRAFT}<channel|>Fog.{UPDATE}",
        f"<|START_THINKING|>{DRAFT}<|END_THINKING|><|START_RESPONSE|>Fog.{UPDATE}<|END_RESPONSE|>",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>Fog.{UPDATE}<|end|>",
        f"<!-- a\nsecret -->\nFog. <!-->{UPDATE}",
        f"<STYLE>b {{}}</style>Fog.<script type='x'>1 < 2</script >{UPDATE}",
        f"Fog.<!-- {UPDATE} never closed",
        f"Fog.{UPDATE}<think>a<analysis>b</analysis>{DRAFT}",
        f"<UpdateVariable><Analysis>It's\n_.set('draft', 1);\n</Analysis>{SET}</UpdateVariable>Fog.",
        f"<UpdateVariable><Analysis>I end with </UpdateVariable> later.</Analysis>{SET}</UpdateVariable>Fog.",
        f"<UpdateVariable><Analysis>Hurt.\n{SET}</UpdateVariable>Fog.",
        f"Fog.<UpdateVariable>{SET}<Analysis>\n_.set('draft', 1);",
    ],
)
def test_players_see_only_the_narration_and_only_real_commands_count(text):
    reply = read_reply(text)
    assert reply.narration == streamed(text) == "Fog."
    assert [(write.path, write.value) for write in reply.writes] == [(("hp",), 7)]


@pytest.mark.parametrize(
    "text",
    [
        "A <3 move, if a < thought and b > c <",
        "The note reads:\n```text\nRUN\n```\nand `that` is all ``",
        f"The wall says {SET}",
        "One.\n\n\nTwo. 😀",
        "Type `<!-- this -->` or ``<!-- ` -->``",
        "A [THINK|aside] [TH",
    ],
)
def test_prose_passes_untouched(text):
    reply = read_reply(text)
    assert (reply.narration, streamed(text), reply.writes, reply.problems) == (text, text, [], [])


@pytest.mark.parametrize("text", ["A <b>bold</b> <stylish> move", "```html\n<!-- code -->\n```"])
def test_markup_and_code_stay_in_the_narration(text):
    assert read_reply(text).narration == text


def test_a_code_block_before_an_update_keeps_its_fence():
    assert read_reply(f"```\nRUN\n```\n{UPDATE}").narration == "```\nRUN\n```"


def test_narration_streams_as_it_comes_on_both_sides_of_a_block():
    stream = ReplyStream()
    chunks = ["Fog", " rolls.<Update", f"Variable>{SET}</UpdateVariable> Then", " rain."]
    assert [stream.feed(chunk) for chunk in chunks] == ["Fog", " rolls.", " Then", " rain."]


def test_an_emoji_split_between_chunks_stays_whole():
    assert streamed(["a\ud83d", "\ude00\0b\ud83d"]) == "a😀b\ufffd"


@pytest.mark.parametrize("tag", ["<think>", "<!--", "<style>"])
def test_a_block_that_is_never_closed_is_reported(tag):
    reply = read_reply(f"Fog.<!-- a -->{tag} hm")
    assert (reply.narration, [each.partition(" is never closed")[0] for each in reply.problems]) == ("Fog.", [tag])


def test_commands_past_the_limit_are_skipped():
    reply = read_reply(f"<UpdateVariable>{SET * (MAX_COMMANDS + 1)}</UpdateVariable>")
    assert len(reply.writes) == MAX_COMMANDS
    assert str(MAX_COMMANDS) in reply.problems[0]


def test_an_oversized_block_is_skipped_and_stays_hidden():
    reply = read_reply(f"{UPDATE}<UpdateVariable>{SET}{' ' * MAX_UPDATE_LENGTH}</UpdateVariable>Fog.")
    assert (reply.narration, len(reply.writes), len(reply.problems)) == ("Fog.", 1, 1)


@settings(max_examples=300)
@given(replies)
def test_any_update_block_is_read_into_storable_results(text):
    reply = read_reply(f"<UpdateVariable>{text}")
    everything = "".join(
        [reply.narration, *reply.problems, *("".join(write.path) + write.reason for write in reply.writes)]
    )
    assert b"\0" not in everything.encode()


@settings(max_examples=300)
@example("``<!--", [])
@example("`x```", [])
@given(replies, st.lists(st.integers(0, 300), max_size=10))
def test_any_split_shows_players_the_same_text(text, cuts):
    chunks = [text[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    reply = read_reply(text)
    options = {"expects_reasoning": reply.began_in_reasoning}
    assert streamed(chunks, **options) == streamed(text, **options) == streamed([text], **options)
    if "<" not in reply.narration and "![" not in reply.narration:
        assert streamed(chunks, **options) == reply.narration


def test_narration_streams_at_once_however_long_the_reply_and_its_reasoning():
    stream = ReplyStream()
    assert "".join(map(stream.feed, ["<think>", *["Hm. "] * 5000, "</think>Fog"])) == "Fog"
    assert {stream.feed(" rolls") for _ in range(5000)} == {" rolls"}


@pytest.mark.parametrize("closing", ["</think>", "[/THINK]", "◁/think▷", "</seed:think>", "<channel|>"])
def test_reasoning_with_only_a_closing_tag_is_dropped(closing):
    text = f"The verger did it. <analysis>Sure.</analysis> <!-- \n{closing}\n\nFog."
    reply = read_reply(text)
    assert (reply.narration, reply.prompt_text, reply.began_in_reasoning) == ("Fog.", "Fog.", True)
    assert streamed(text, expects_reasoning=True) == "Fog."


def test_a_reply_without_the_expected_reasoning_is_shown_at_its_end():
    stream = ReplyStream(expects_reasoning=True)
    assert (stream.feed("Fog."), stream.finish()) == ("", "Fog.")


@pytest.mark.parametrize("text", ["It`s <!-- x -->dark.", "It\\`s <!-- x -->dark\\`", "A ``` b\n<!-- x -->c"])
def test_a_backtick_that_opens_no_code_protects_no_comment(text):
    assert read_reply(text).narration == streamed(text) == text.replace("<!-- x -->", "")


def test_the_prompt_keeps_comments_and_drops_reasoning_and_updates():
    assert read_reply(f"<think>Hm.</think>Fog.<!-- He lies. -->{UPDATE}").prompt_text == "Fog.<!-- He lies. -->"


def test_a_patch_with_dots_in_its_path_reaches_the_value_that_the_tree_has():
    patch = "".join(f'{{"op": "remove", "path": "{path}"}}' for path in ("/npc.cat/mood", "/ammo/.45", "/new.key"))
    scene = Scene(user="Ada", tree=read_initial("{npc: {cat: {mood: 1}}, ammo: {'.45': 6}}"))
    writes = filled_in(read_reply(f"<JSONPatch>{patch}</JSONPatch>").writes, [], scene)
    assert [write.path for write in writes] == [("npc", "cat", "mood"), ("ammo", ".45"), ("new.key",)]


def test_the_players_name_goes_into_paths_and_values():
    commands = "_.set('{{user}}.friend', {'{{User}}': '{{user}}!'}); _.move('a', '{{user}}');"
    writes = read_reply(f"<UpdateVariable>{commands}</UpdateVariable>").writes
    first, second = filled_in(writes, [], Scene(user="Dr. O'Hara"))
    assert (first.path, first.value) == (("Dr. O'Hara", "friend"), {"Dr. O'Hara": "Dr. O'Hara!"})
    assert second.to == ("Dr. O'Hara",)
