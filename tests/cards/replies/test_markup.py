import random
import re

import pytest
from markdown_it import MarkdownIt

from cards.replies.markup import read_markup
from cards.replies.reply import ReplyStream


def shown(text):
    return read_markup(text).text


def drafted(text, size=1, *, stops_at_tag=False):
    draft = ReplyStream(stops_at_tag=stops_at_tag)
    return "".join(draft.feed(text[start : start + size]) for start in range(0, len(text), size)) + draft.finish()


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("<body><h1>Road</h1><p>Dust <i>rises</i>.</p><!-- note --></body>", "# Road\n\nDust *rises*."),
        ("<maintext>If 2 < 3 & `a<b>c`, **run**.</maintext>", "If 2 < 3 & `a<b>c`, **run**."),
        ("<正文>\n雾。\n\n- 甲\n  - 乙\n</正文>\n<摘要>起雾</摘要>", "雾。\n\n- 甲\n  - 乙\n\n起雾"),
        ("<style>b{color:red}</style><div><b>News:</b> Tides</div>", "**News:** Tides"),
        ("Fog <script>if (a<b) go('</div>')</script> lifts.", "Fog lifts."),
        ('<status>{"hp": 7\n"place": "Dock"}</status><note>[Notice]</note>', "- hp: 7\n- place: Dock\n\n[Notice]"),
        ("| a | b<br>c |", "| a | b c |"),
        ("<blockquote>One\n\nTwo</blockquote>", "> One\n> \n> Two"),
        ("<main_text>A &amp; B</main_text><choices>[]</choices>", "A & B"),
        ("<警告：跑>```\n![a](//a.example)", "<警告：跑>```\na"),
        ("One<br>two<br><br>three", "One\ntwo\n\nthree"),
        ("<ol><li>One<li>Two<ul><li>Half</ul></ol>", "1. One\n2. Two\n   * Half".replace("*", "-")),
        ("<table><tr><td>HP<td>7<tr><td>MP<td>2</table>", "| HP | 7 |\n| --- | --- |\n| MP | 2 |"),
        ("<details><summary>Map</summary>North</details>", "**Map**\n\nNorth"),
        ("<div>\n    <div>A &amp; B</div>\n    <div>C\n    D</div>\n</div>", "A & B\nC\nD"),
        ('<div><span style="display:block">Ada</span>Hello.</div>', "Ada\nHello."),
        ('<font color="red">O</font><font color="blue">h</font>', "Oh"),
        ('<scene>{"schema": "v2", "hp": {"current": 7, "max": 9}}</scene>', "- hp: 7/9"),
        ('<div><span class="k">HP</span><span class="v">7</span></div>', "HP 7"),
        ('一只<span class="red">厉鬼</span>来了', "一只厉鬼来了"),
        ("<b>One<br>two</b>", "**One**\n**two**"),
        ("<b><strong>One</strong></b>", "**One**"),
        ('Fog.<div style="display: none">hint</div>', "Fog."),
        ('<p>Fog.<span style="visibility:hidden">hint</p><p hidden open>hint</p>', "Fog."),
        ('<p title="a hidden x=1" aria-hidden=true>Fog.</p><i class=x hidden>hint', "Fog."),
        ('<p style="backface-visibility: hidden">Fog.</p>', "Fog."),
        ("<table><tr><td>a|b</table>", "| a\\|b |\n| --- |"),
        ('<img src="https://a.example/x.png" alt="A map"> ![A key](https://a.example/y.png)', "A map A key"),
        ('<a href="https://a.example/">Out</a> <a href="javascript:go()">In</a>', "[Out](https://a.example/) In"),
        ("```html\n<html><head><title>T</title></head><body><p>Fog.</p></body></html>\n```", "Fog."),
        ("<maintext>Fog, never closed.", "Fog, never closed."),
        ("Fog.</content>", "Fog."),
        ("<GAME_CREATE>", ""),
        ("<status><hp>7</hp><Place>Dock</Place></status>", "hp: 7\nPlace: Dock"),
        ('<x_status>{"hp": 7, "bag": ["rope", "map"]}</x_status>', "- hp: 7\n- bag: rope, map"),
        ('<状态>```json\n{"猫": {"醒": true, "话": "<b>喵</b>"},}\n```</状态>', "- 猫:\n  - 醒: ✓\n  - 话: 喵"),
        ("<div>" * 500 + "Deep." + "</div>" * 500, "Deep."),
    ],
)
def test_markup_becomes_markdown(text, markdown):
    assert shown(text) == markdown


@pytest.mark.parametrize("items", ["\n- 3.5 gold\n- 10:30 train", '["3.5 gold", "B. 10:30 train"]'])
def test_an_option_keeps_the_figure_that_it_starts_with(items):
    assert read_markup(f"<options>{items}</options>").options == ["3.5 gold", "10:30 train"]


PROSE = [
    *("2 < 3", "x<3", "a<b and c>d", ">_<", "<-", "a <= b", "AT&T", "&amp;", "**bold**", "*it*", "snake_case", "龙"),
    *("`<b>`", "``a`<i>``", "[map](https://a.example/)", "<https://a.example/>", "<ada@a.example>", "\\<b>", "Go!"),
    *(
        "press <Enter> now",
        "他拔出<龙之剑>",
        "<警告：快跑>",
        "\n",
        "\n\n\n",
        "  \n",
        "\n# Title\n",
        "\n- a\n  - b\n",
        "\t",
    ),
    *("\n> quote\n", "\n| a | b |\n|---|---|\n| 1 | 2 |\n", "\n```\n<div>\n  x\n</div>\n```\n", "{a}", "[sic]"),
]


def test_prose_and_markdown_come_through_unchanged():
    chance = random.Random(1)
    for _ in range(500):
        text = " ".join(chance.choices(PROSE, k=chance.randint(1, 12)))
        assert shown(text) == text


HOSTILE = [
    *("`", "```\n", "\n```\n", "<tr>", "<Enter>"),
    *("<", ">", "</", "/>", '"', "'", "=", " ", "\n", "\n\n", "!", "[", "]", "(//a.example)", "&lt;", "&gt;", "<!--"),
    *("img", "script", "iframe", " src=//a.example", " onerror=go()", "<x>", "</x>", "<b>", "</b>", "<div>", "</div>"),
    *("<img src=//a.example>", "<script>", "</script>", "<style>", "<svg onload=go()>", "<link href=//a.example>"),
    *(
        "![a](//a.example)",
        "![a]",
        "\n\n[a]: //a.example\n",
        "<li>",
        "<td>",
        "<status>",
        "<options>",
        "A. ",
        "-->",
        "\\",
    ),
]
FETCHES = re.compile(r"<(?:img|script|iframe|style|svg|link)[\s/>]|<\w+\s[^<>]*\b(?:src|onerror)=[^<>]*>")


def test_nothing_is_left_that_a_renderer_could_run_or_fetch():
    chance, renderer = random.Random(2), MarkdownIt("commonmark")
    for _ in range(2000):
        text = "".join(chance.choices(HOSTILE, k=chance.randint(1, 14)))
        assert not FETCHES.search(renderer.render(shown(text))), text


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        ("\nA. Knock\nB. Leave\n", ["Knock", "Leave"]),
        ("\n1、敲门\n2）离开\n③ 等待", ["敲门", "离开", "等待"]),
        ("A. Knock B. Leave", ["Knock", "Leave"]),
        ("- **A.** Knock\n- **B.** Leave", ["Knock", "Leave"]),
        ("A. Knock\n   - loudly\nB. Leave <risk level='2'>", ["Knock - loudly", "Leave"]),
        ('[{"key": "A", "text": "后退", "risk": {"death": 1}}]', ["后退"]),
        ('```json\n{"options": ["Knock", "Leave"]}\n```', ["Knock", "Leave"]),
        ('{"A": "Knock", "B": "Leave"}', ["Knock", "Leave"]),
        ("<option>Knock</option><option>Leave</option>", ["Knock", "Leave"]),
        ("<ul><li>Knock<li>Leave</ul>", ["Knock", "Leave"]),
    ],
)
def test_options_leave_the_text(body, labels):
    markup = read_markup(f"Fog.\n<sp_choices>{body}</sp_choices>")
    assert (markup.text, markup.options) == ("Fog.", labels)


def test_what_is_not_an_option_stays():
    markup = read_markup("<选项>\nWhat now?\nA. Knock\nOr anything else.\n</选项><adoption>\n1. Sign</adoption>")
    assert (markup.text, markup.options) == ("What now?\nOr anything else.\n\n1. Sign", ["Knock"])


def test_options_that_no_button_holds_stay_in_the_text_too():
    markup = read_markup("<options>" + "".join(f"\n{number}. Door {number} {'x' * 150}" for number in range(1, 15)))
    choices = markup.choices
    assert "Door 14" in markup.text
    assert (len(choices.options), choices.options[0].label[-1]) == (12, "…")


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("text", "draft"),
    [
        ("<maintext>If 2 < 3, `a<b>c` and a<b and c>d.</maintext>", "If 2 < 3, `a<b>c` and a<b and c>d."),
        ("Fog<!-- note --> <style>b{}</style>lifts.<script>go()", "Fog lifts."),
        ("Fog.<options>A. Knock</options><hp_status>7</hp_status> End.", "Fog. End."),
        ('Fog.<scene>\n{"place": 1}</scene>', "Fog."),
        ("One<br>two", "One\ntwo"),
        ("Fog.<div hidden><div>A</div>hint</div>", "Fog."),
        ("Fog. ![a](https://a.example/)", "Fog. !"),
        ("Fog. <img src='https://a.exam", "Fog."),
    ],
)
def test_a_draft_shows_no_markup_however_it_is_cut(text, draft, size):
    assert drafted(text, size) == draft


def test_with_display_rules_a_draft_stops_at_the_first_tag():
    assert drafted("If 2 < 3, run. <plan>Ambush</plan> Go.", stops_at_tag=True) == "If 2 < 3, run."
