import asyncio

import pytest

from hooks.api.host import ChatMessage, LoreEntry, Template, TemplateContext
from tests.hooks.turns import REPLY, START, Turn, narrated, session_of

CONTEXT = {
    "user": "Ada",
    "char": "Saltmarsh",
    "messages": [
        ChatMessage("assistant", "", "Fog."),
        ChatMessage("user", "", "I ring the bell."),
        ChatMessage("assistant", "", "It tolls."),
    ],
    "entries": [
        LoreEntry("other", "1", "Hurt", lambda: "elsewhere"),
        LoreEntry("town", "1", "Hurt badly", lambda: "badly"),
        LoreEntry("town", "2", "Hurt", lambda: "<%= userName %> limps<%= typeof far === 'undefined' ? '' : far %>"),
        LoreEntry("town", "3", "Mirror", lambda: "<%- await getwi('Mirror') %>"),
    ],
    "chat_variables": {"mood": "calm"},
    "initial_variables": {"mood": "unset", "visits": 4},
}
STATE = {"values": {"fear": 2}, "tree": {"joy": [5, "0-9"], "npc": {"猫": 1}}, "described": [("joy",)]}


def render(*templates, scripts=()):
    given = [
        Template(f"t{n}", each, book="town") if isinstance(each, str) else each for n, each in enumerate(templates)
    ]

    async def run():
        async with session_of(*scripts, **STATE) as session:
            effects = [await session.fire(START)]
            rendered = await session.render(given, TemplateContext(**CONTEXT))
            return rendered, Turn(session, [*effects, rendered, await session.fire(REPLY)])

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<%= '<b>' %><%- '&' %><%= null %><%# note %><%% %%>", "<b>&<% %>"),
        ("  <%_ if (true) { _%>  \r\na\n<% } -%>\nb<% print('c', 1) %><%- include('x') %>", "a\nbc1"),
        (
            "<%= [userName, charName, lastUserMessage, lastCharMessage, lastMessageId] %>",
            "Ada,Saltmarsh,I ring the bell.,It tolls.,2",
        ),
        ("<%= getvar('stat_data.joy') %> <%= getvar('stat_data.joy[0]') %> <%= getvar('fear') %>", "5,0-9 5 2"),
        ("<%= [variables.mood, variables.visits, variables.stat_data.npc.猫, _.size(getvar(null))] %>", "calm,4,1,6"),
        (
            "<%= [getvar('mood', 'initial'), getLocalVar('fear'), getvar('no', {defaults: 7}), getvar('no', 7)] %>",
            "unset,,7,",
        ),
        (
            "<%= [setvar('fear', 9, 'nx'), setvar('no', 1, {flags: 'xx'}), setvar('fear', 3, {results: 'old'})] %>",
            ",,2",
        ),
        ("<%= [incvar('fear', 9, {max: 5}), decvar('new', 1, {defaults: 10}), incvar('visits')] %>", "5,9,5"),
        ("<% setvar('stat_data.npc', {狗: 2}, {merge: true}) %><%= _.keys(stat_data.npc) %>", "猫,狗"),
        ("<%= [getChatMessage(0), getChatMessage(-1, 'user'), getChatMessage(9)] %>", "Fog.,I ring the bell.,"),
        ("<%= [getChatMessages(1), getChatMessages(-1), getChatMessages(1, 2)] %>", "Fog.,It tolls.,I ring the bell."),
        (
            "<%= [matchChatMessages('b.ll'), matchChatMessages([/fog/i])] %>,"
            "<%= matchChatMessages(['bell', 'x'], {and: true}) %>",
            "true,false,false",
        ),
        ("<% injectPrompt('k', 'b'); injectPrompt('k', 'a', 1) %><%= getPromptsInjected('k', [], false) %>", "a\nb"),
        ("<%- await getwi(null, 'Hurt') %>|<%- await getwi('Hurt', {far: ' far'}) %>", "Ada limps|Ada limps far"),
        ("<%- await Promise.all([getwi('other', 'Hurt'), getWorldInfo(1), getwi(/bad/)]) %>", "elsewhere,badly,badly"),
    ],
)
def test_a_template_renders(source, text):
    rendered, turn = render(source)
    assert (rendered.texts, turn.warnings) == ([text], "")


def test_var_and_define_carry_over_but_let_and_const_do_not():
    rendered, _ = render(
        "<% var a = 1, {b} = {b: 2}, unset; let c = 3; const d = 4; define('e', 5); function f() { return a } %>",
        "<% var a = a + 1; const d = 0 %>",
        "<%= [a, b, unset, typeof c, typeof d, e, f()] %>",
    )
    assert rendered.texts == ["", "", "2,2,,undefined,undefined,5,2"]


def test_a_private_template_keeps_its_declarations():
    rendered, _ = render(
        "<% var a = 1 %>", Template("p", "<% var a = a + 1, b %><%= a %>", private=True), "<%= a %><%= b %>", "<%= a %>"
    )
    assert rendered.texts == ["", "2", None, "1"]


def test_a_condition_is_true_false_or_failed():
    sources = ["variables.fear > 1; ", "getvar('fear') > 5 // high", "nonsense("]
    assert render(*(Template("if", source, condition=True) for source in sources))[0].texts == ["true", "", None]


@pytest.mark.usefixtures("short_limit")
@pytest.mark.parametrize(
    "fault",
    [
        "<% not JavaScript %>",
        "<% unclosed",
        "<%= misspelt %>",
        "<% await new Promise(() => {}) %>",
        "<% for (;;); %>",
        "<%= 'x'.repeat(6e5) %>",
        "<%- await getwi('Mirror') %>",
    ],
)
def test_a_failing_template_loses_only_itself(fault):
    rendered, turn = render(
        "<% setvar('a', 1); setLocalVar('b', 2) %>",
        "<% setvar('a', 8); setLocalVar('b', 9) %>" + fault,
        "<%= [getvar('a'), getvar('b'), userName] %>",
    )
    assert (rendered.texts, turn.writes) == (["", None, "1,2,Ada"], [("set", "a", 1)])
    assert rendered.chat_variables == {"mood": "calm", "b": 2}
    assert [step.script for step in turn.steps("warning")] == ["t1"]


def test_a_failure_names_the_templates_line():
    assert render("one\n<% if (true) { %>\n<%= nothing.here %><% } %>")[1].steps("warning")[0].detail["line"] == 3


def test_writes_go_to_the_store_or_to_the_chat_variables():
    rendered, turn = render("""<% incvar('fear'); setvar('stat_data.npc.猫', undefined); setvar('seen', true);
        setvar('mood', undefined); setGlobalVar('log.last', 1); incvar('visits') %>""")
    assert turn.writes == [("add", "fear", 1), ("delete", "npc.猫", None), ("set", "seen", True)]
    assert rendered.chat_variables == {"log": {"last": 1}, "visits": 5}


def test_hooks_and_templates_see_each_others_writes():
    script = 'on("turn_start", () => setvar("a", 1)); on("reply_ready", () => narrate(getvar("a")))'
    rendered, turn = render("<%= incvar('stat_data.a') %>", scripts=[script])
    assert (rendered.texts, narrated(turn.effects[-1])) == (["2"], ["2"])


def test_a_template_activates_entries_even_without_awaiting():
    rendered, _ = render("<% activewi('Hurt', true) %><%= await activewi('none') %>", "<% activewi('other', 'Hurt') %>")
    assert rendered.activated == [(2, True), (0, False)]


def test_a_template_has_none_of_a_hooks_effects():
    _, turn = render("<% narrate('x'); on('reply_ready', () => narrate('y')) %>")
    assert (narrated(turn.effects[-1]), len(turn.steps("warning"))) == ([], 2)


def test_templates_render_after_a_script_breaks_the_built_ins():
    rendered, _ = render(
        "a<%% <%= getvar('fear') %>", scripts=["JSON = String.prototype.replace = Array.prototype.forEach = null"]
    )
    assert rendered.texts == ["a<% 2"]


def test_no_template_renders_with_javascript_off(settings):
    settings.ENABLE_JAVASCRIPT = False
    rendered, turn = render("<%= 1 %>", "<%= 2 %>")
    assert (rendered.texts, rendered.chat_variables) == ([None, None], {"mood": "calm"})
    assert "switched off" in turn.warnings
