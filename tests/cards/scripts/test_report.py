import pytest

from cards.macros.scene import Scene
from cards.reports import review
from cards.values.tree import Tree
from tests.cards.scripts.cards import card_scripts, document, in_session, prompt_rule, rule, schema, script, scripts_in
from tests.cards.story import read
from tests.support.cards import card

APP = "```\n<body><script>$('body').load('https://app.example/')</script></body>\n```"


def report_on(*parts, data=None, **fields):
    source, tree = document(*parts, **fields), Tree.load(data or {}, {})
    return in_session(lambda session: review(scripts_in(source), read(source), tree, Scene(user="Ada"), session))[0]


def codes(report):
    return [finding.code for finding in report.findings]


def test_a_card_that_runs_whole_has_no_warning():
    mvu = script("import 'https://cdn.example/MagVarUpdate/bundle.js'", name="MVU Zod")
    report = report_on(rule("a"), prompt_rule("b"), schema("z.object({})"), mvu, first_mes="Hi.")
    assert (len(report.runs), report.warnings, report.status) == (3, [], None)


@pytest.mark.parametrize(
    ("part", "code", "words"),
    [
        (rule("<form/>", APP, scriptName="Creator"), "application", "“Creator”"),
        (rule("/(/", scriptName="Typo"), "regex_failed", "“Typo”"),
        (rule("a", placement=[5], scriptName="Lore"), "placement", "“Lore”"),
        (script("eventOn('x', draw)", name="Phone"), "helper_scripts", "“Phone”"),
        (
            script("import 'https://a.example/%E5%8F%98%E9%87%8F%E7%BB%93%E6%9E%84/i.js'", "x"),
            "schema_url",
            "a.example",
        ),
        (schema("null.boom"), "schema_failed", "boom"),
    ],
)
def test_the_report_names_what_does_not_run(part, code, words):
    report = report_on(part)
    assert (codes(report), report.runs) == ([code], [])
    assert words in report.warnings[0]


def test_the_report_says_where_the_tree_does_not_fit():
    assert "hp" in report_on(schema("z.object({hp: z.number()})")).warnings[0]


def test_the_report_says_that_javascript_is_off(settings):
    settings.ENABLE_JAVASCRIPT = False
    report = report_on(rule("a"), schema("z.object({})"))
    assert (codes(report), len(report.runs)) == (["javascript_off"], 1)


def test_greetings_that_are_only_a_placeholder_are_named():
    greetings = {"first_mes": "[Start]", "alternate_greetings": ["Hello.", "<GAME_CREATE/>", "[Start] Fog lifts."]}
    finding = report_on(rule("\\[Start\\]", APP), **greetings).findings[0]
    assert (finding.code, finding.step) == ("placeholder_greeting", "Open with another greeting.")
    assert finding.problem.endswith(": 1, 3.")


def test_only_the_branches_that_the_status_page_reads_are_offered():
    page = "<b>plot</b><script>f(_.get(v, 'stat_data.主角.生命'), s.bag, s.world.day, s['world'].hour)</script>"
    data = {"主角": {"生命": 1, "秘密": 2}, "bag": {"rope": 1}, "world": {"day": 1, "hour": 2}, "plot": {"day": 1}}
    report = report_on(rule("<StatusPlaceHolderImpl/>", page), data=data)
    assert (codes(report), report.status) == (["status_page"], [("主角", "生命"), ("bag",), ("world",)])


@pytest.mark.parametrize(
    "page", [rule("<StatusPlaceHolderImpl/>", APP), script("import 'https://a.example'", "状态栏")]
)
def test_a_remote_status_page_names_no_branch(page):
    assert report_on(page, data={"hp": 1}).status == []


FOLDER = {"type": "folder", "scripts": [script("a()", "A"), script("b()", "B", enabled=False), script("c()", "C")]}


@pytest.mark.parametrize(
    "extensions",
    [
        {"tavern_helper": {"scripts": [FOLDER, FOLDER | {"enabled": False}]}},
        {"tavern_helper": [["scripts", [FOLDER]], ["variables", {"content": "x"}]]},
        {"TavernHelper_scripts": [{"type": "script", "value": each} for each in FOLDER["scripts"]]},
    ],
)
def test_enabled_scripts_are_found_in_every_layout(extensions):
    assert scripts_in(card(extensions=extensions)).other_scripts == ("A", "C")


def test_malformed_rules_are_read_as_far_as_they_go():
    odd = rule("a", None, placement="2", minDepth="x", maxDepth="3", trimStrings=7, substituteRegex=[], scriptName=None)
    [read_rule] = card_scripts(odd, rule(""), rule(7)).rules
    assert (read_rule.name, read_rule.on_display, read_rule.min_depth, read_rule.max_depth) == (
        "regex 1",
        True,
        None,
        3,
    )
