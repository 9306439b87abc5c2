"""What an author reads comes in Chinese too. What the model reads stays English."""

import re
from pathlib import Path

import pytest
from django.utils import translation

from hooks.api.host import Template, TemplateContext
from hooks.api.scripts import Script
from hooks.api.tool_schemas import ToolDeclaration
from hooks.base.errors import Refusal
from hooks.checks import read_declarations
from hooks.sandbox import child
from tests.hooks.table import run, run_body

SOURCES = {path.stem: path.read_text(encoding="utf-8") for path in Path(child.__file__).parent.glob("js/*.js")}
TAKING = {"type": "object", "properties": {"n": {"type": "integer"}}}


@pytest.fixture(autouse=True)
def chinese():
    with translation.override("zh-hans"):
        yield


def is_chinese(text):
    return bool(text) and not re.search("[a-z]+ [a-z]+ ", text)


def test_every_text_of_the_engine_has_its_chinese():
    code = "\n".join(SOURCES.values())
    texts = [re.sub(r"\$\{[^}]*\}", "{}", text) for text in re.findall(r"say`(.*?)`", code)]

    assert [text for text in texts if text not in SOURCES["wording"]] == []
    assert re.findall(r"""(?:new Refusal|notice|unlessRefused)\((?:str`|"\w+ ).*""", code) == []


@pytest.mark.parametrize(
    "options",
    [
        {"parameters": {"type": "object", "anyOf": []}},
        {"parameters": {"type": "object", "properties": {"a": {"type": "array"}}}},
        {"parameters": TAKING, "examples": [{"text": "x", "arguments": {"n": "many"}}]},
        {"steps": []},
    ],
)
def test_a_tools_fault_is_told_in_chinese(options):
    source = f"defineTool('t', {options | {'description': 'x'}}, () => {{}})"
    [problem] = read_declarations(Script("s", source)).warnings

    assert is_chinese(problem.message), problem.message


@pytest.mark.parametrize(
    "call",
    [
        "emitUI({kind: 'meter'})",
        "emitUI({kind: 'nope'})",
        "emitUI({kind: 'badge', label: 'x'.repeat(999)})",
        "narrate('x', {to: undefined})",
        "offer(5)",
        "changeItem(player, 'rope', -1)",
    ],
)
def test_a_calls_fault_is_told_in_chinese(call):
    assert is_chinese(warnings := run_body(call).warnings), warnings


def test_a_script_that_does_not_load_is_told_so_in_chinese():
    [problem] = read_declarations(Script("s", "throw 1")).warnings

    assert is_chinese(problem.message), problem.message


def test_a_templates_fault_is_told_in_chinese():
    templates = [Template("t", "<%- await getwi('x') %>")]
    turn = run([], lambda session: session.render(templates, TemplateContext("Ada", "Keeper")))

    assert "没有找到条目" in turn.warnings


def test_the_model_is_refused_in_english():
    with pytest.raises(Refusal, match="n: Input should be a valid integer"):
        ToolDeclaration(name="t", description="x", parameters=TAKING).check_arguments({"n": "many"})
