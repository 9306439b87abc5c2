import json

import pytest

from hooks.api.declarations import Declarations, combine
from hooks.api.scripts import Script
from hooks.api.tool_schemas import ToolDeclaration
from hooks.base.errors import Refusal
from hooks.base.text import text_in
from hooks.checks import read_declarations
from rooms.game.commands import RESERVED_TOOLS
from tests.hooks.table import lint


def declared(source):
    return read_declarations(Script("s", source))


def tool_with(parameters):
    return declared(f'defineTool("t", {{description: "x", parameters: {json.dumps(parameters)}}}, () => {{}})')


def taking(**properties):
    return {"type": "object", "properties": properties}


def test_declarations_are_read_and_can_be_stored():
    read = declared("""defineVariable("hp", {kind: "number", min: 0, max: "hp_max", per: "character"});
        define_variable("fear", {kind: "number"});
        defineCommand(".Buy", {help: {en: "Buys.", "zh-Hans": "购买。"}, usage: "<thing>", keepers: true}, () => {});
        defineTool("peek", {description: "Peeks."}, () => {}); on("render", () => {})""")
    assert Declarations.model_validate_json(read.model_dump_json()) == read
    assert (read.status, read.renders, read.warnings) == ("ok", True, [])
    assert [(each.options, each.line) for each in read.variables] == [
        ({"id": "hp", "kind": "number", "minimum": 0, "maximum": "hp_max", "per": "character"}, 1),
        ({"id": "fear", "kind": "number"}, 2),
    ]
    [buy] = read.commands
    assert (buy.name, buy.keepers, text_in(buy.usage, "zh")) == ("buy", True, "<thing>")
    assert (text_in(buy.help, "zh"), text_in(buy.help, "fr")) == ("购买。", "Buys.")
    assert read.tools[0].parameters == taking()


def test_a_rule_system_may_declare_hundreds_of_variables():
    read = declared('_.times(600, n => defineVariable("v" + n, {kind: "number"}))')
    assert (len(read.variables), len(read.warnings)) == (500, 1)


@pytest.mark.parametrize(
    ("call", "real"),
    [
        ('defineVariable("x", {kind: "text", visiblity: "keeper"})', "visibility"),
        ('defineCommand("x", {keeper: true}, () => {})', "keepers"),
        ('defineTool("x", {params: {}}, () => {})', "parameters"),
        ('defineCommand("x", () => {})', "options"),
    ],
)
def test_an_unknown_option_is_an_error_that_names_the_real_ones(call, real):
    read = declared("\n" + call)
    [problem] = read.warnings
    assert (read.status, problem.fatal, problem.line, real in problem.message) == ("failed", True, 2, True)


@pytest.mark.parametrize(
    "call",
    [
        'defineTool("侦查", {description: "x"}, () => {})',
        'defineTool("a\\n", {description: "x"}, () => {})',
        'defineTool("a".repeat(65), {description: "x"}, () => {})',
        'defineTool("a", {description: "x".repeat(1001)}, () => {})',
        'defineTool("a", {}, () => {})',
        'defineTool("a", {description: "x"})',
        'defineCommand("two words", {}, () => {})',
        'defineCommand("", {}, () => {})',
        'defineCommand("a", {help: 5}, () => {})',
        'defineCommand("检定", {}, () => {})',
        'defineVariable("a", {min: 1, minimum: 2})',
        'defineVariable("a", {default: NaN})',
    ],
)
def test_a_bad_declaration_is_dropped_with_a_warning(call):
    read = declared('defineCommand("检定", {}, () => {});\n' + call)
    assert (len(read.commands), read.tools, read.variables) == (1, [], [])
    assert [(problem.line, problem.fatal) for problem in read.warnings] == [(2, False)]


@pytest.mark.parametrize(
    "parameters",
    [
        {"type": "string"},
        {"properties": {}},
        [],
        taking(a={"$ref": "#"}),
        taking(a={"type": ["string", "null"]}),
        taking(a={"type": "string", "pattern": "(a+)+"}),
        taking(a={"type": "integer", "enum": [1]}),
        taking(a={"type": "string", "enum": []}),
        taking(a={"type": "array"}),
        taking(a={"type": "object"}),
        taking(**{"a b": {"type": "string"}}),
        taking() | {"required": ["a"]},
        taking() | {"anyOf": []},
        taking(a=taking(a=taking(a=taking(a=taking(a={"type": "string"}))))),
        taking(a={"type": "string", "enum": ["x" * 9000]}),
    ],
)
def test_parameters_that_a_provider_could_refuse_drop_the_tool(parameters):
    read = tool_with(parameters)
    assert (read.tools, [problem.code for problem in read.warnings]) == ([], ["declaration_dropped"])


SCHEMA = taking(
    dice={"type": "integer", "minimum": 1},
    open={"type": "boolean"},
    foes={"type": "array", "maxItems": 2, "items": taking(size={"type": "string", "enum": ["big"]})},
) | {"required": ["dice"]}
POOL = ToolDeclaration(name="pool", description="x", parameters=SCHEMA)


def test_a_schema_in_the_subset_is_kept():
    assert tool_with(SCHEMA | {"additionalProperties": False}).tools[0].parameters == SCHEMA


def test_arguments_are_read_as_models_send_them():
    assert POOL.check_arguments({"dice": "3", "open": "False", "foes": None}) == {"dice": 3, "open": False}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({}, "dice"),
        ({"dice": "many"}, "dice"),
        ({"dice": "nan"}, "dice"),
        ({"dice": 0}, "dice"),
        ({"dice": True}, "dice"),
        ({"dice": 1, "die": 1}, "dice, open, foes"),
        ({"dice": 1, "foes": [{"size": "small"}]}, "foes.0.size"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, named):
    with pytest.raises(Refusal, match=named):
        POOL.check_arguments(arguments)


@pytest.mark.parametrize(("sent", "read"), [("2", 2), ("2.5", 2.5), (2.5, 2.5), (9, None), ("inf", None), (True, None)])
def test_an_argument_may_have_any_name_and_a_number_keeps_its_fraction(sent, read):
    number = {"type": "number", "minimum": 0.5, "maximum": 5}
    properties = {"_id": number, "copy": {"type": "string"}, "model_config": {"type": "array", "items": number}}
    tool = ToolDeclaration(name="t", description="x", parameters={"type": "object", "properties": properties})
    arguments = {"_id": sent, "copy": "", "model_config": [sent]}
    if read is None:
        with pytest.raises(Refusal, match=r"_id.*model_config.0"):
            tool.check_arguments(arguments)
    else:
        assert json.dumps(tool.check_arguments(arguments)) == json.dumps(
            {"_id": read, "copy": "", "model_config": [read]}
        )


def test_built_in_names_are_kept_and_the_first_script_wins():
    read = declared("""for (const name of ["undo", "buy"]) defineCommand(name, {}, () => {});
        for (const name of ["roll_dice", "skill_check"]) defineTool(name, {description: "x"}, () => {})""")
    rules = combine([("a", read), ("b", read)], built_in_commands=["undo"], built_in_tools=RESERVED_TOOLS)
    assert {name: owner for name, (owner, _) in (rules.commands | rules.tools).items()} == {
        "buy": "a",
        "skill_check": "a",
    }
    assert [script for script, _ in rules.warnings] == ["a"] * 2 + ["b"] * 4


def test_a_room_has_thirty_two_tools():
    read = declared('_.times(33, n => defineTool("t" + n, {description: "x"}, () => {}))')
    rules = combine([("a", read)], built_in_commands=[], built_in_tools=[])
    assert (len(rules.tools), len(rules.warnings)) == (32, 1)


def test_without_javascript_declarations_stay_unread(settings):
    settings.ENABLE_JAVASCRIPT = False
    assert declared("").status == "unread"


def test_linting_runs_commands_tools_and_render():
    source = f"""
        defineCommand("c", {{}}, async () => {{ getvar("体力").toFixed(); await roll("1d6"); first() }});
        defineTool("t", {{description: "x", parameters: {json.dumps(SCHEMA)}}},
            e => {{ e.arguments.dice.toFixed(); second() }});
        on("render", () => {{ party[1].name; third() }})"""
    problems = lint(source)
    assert [(problem.line, problem.message.split()[-4]) for problem in problems] == [
        (2, "first"),
        (4, "second"),
        (5, "third"),
    ]
