import re
from dataclasses import replace
from pathlib import Path

import pytest
import quickjs

import hooks
from hooks.api import effects, events
from hooks.api.scripts import Script
from hooks.checks import read_all_declarations, read_declarations
from tests.hooks.table import VARIABLES, lint
from tests.hooks.turns import HEALTHY, handle

TYPINGS = (Path(hooks.__file__).parent / "hooks.d.ts").read_text(encoding="utf-8")
PARAMETERS = [
    *("roll", "party", "getClock", "advanceClock", "getLocale", "getPace", "defineExports", "importSkill"),
    *("offer", "creatures", "addCreature", "removeCreature", "getInventory", "changeItem"),
    *("defineVariable", "define_variable", "defineCommand", "defineTool"),
]
LISTENED = [*events.EVENTS.values(), events.Render]


def summary(report):
    return report.events, [(problem.line, problem.fatal) for problem in report.warnings]


@pytest.mark.usefixtures("short_limit")
def test_a_check_lists_events_and_points_at_faults():
    sources = [
        HEALTHY,
        "\nlet x = ;",
        "on('turn_start', () => {\n",
        "\n\non('nope', () => {})",
        "for (;;);",
        " " * 40_001,
    ]
    assert [
        summary(report) for report in read_all_declarations([Script("same name", source) for source in sources])
    ] == [
        (["reply_ready"], []),
        ([], [(2, True)]),
        ([], [(2, True)]),
        ([], [(3, False)]),
        ([], [(None, True)]),
        ([], [(None, True)]),
    ]


def test_linting_finds_what_only_an_event_shows():
    source = "on('tool_use', e => {\n e.name;\n inject('x') });\n on('clock_advanced', () => stat_data.lamp.oil)"
    assert summary(read_declarations(Script("s", source)))[1] == []
    assert [problem.line for problem in lint(source)] == [2, 3, 4]
    assert len(lint(source, replace(VARIABLES, tree={"lamp": {}}))) == 2


def test_a_script_that_cannot_be_checked_is_not_condemned(settings):
    settings.ENABLE_JAVASCRIPT = False
    assert summary(read_declarations(Script("s", HEALTHY))) == ([], [(None, False)])


def members(interface):
    body = re.search(rf"^interface {interface} {{(.*?)^}}", TYPINGS, re.DOTALL | re.MULTILINE)[1]
    return {
        name: (not optional, kind) for name, optional, kind in re.findall(r"^  (\w+)(\??): (.*);", body, re.MULTILINE)
    }


def test_the_typings_declare_exactly_the_globals_that_we_add():
    standard = quickjs.Context().eval("Object.getOwnPropertyNames(globalThis).join()").split(",")
    present = handle("narrate(Object.getOwnPropertyNames(globalThis))").narrations[0].split(",")
    added = set(present) - set(standard) | set(PARAMETERS)
    assert set(re.findall(r"^declare \w+ (\w+)", TYPINGS, re.MULTILINE)) == added
    assert not handle(";".join(PARAMETERS)).warnings


def test_the_typings_name_every_event():
    assert members("HookEvents") == {event.name: (True, f"{event.__name__}Event") for event in LISTENED}


INTERFACES = {
    **{f"{event.__name__}Event": event for event in LISTENED},
    **{
        f"{block.__name__}Block": block
        for block in (effects.Meter, effects.Stat, effects.Badge, effects.Text, effects.Divider, effects.Choices)
    },
    **{
        model.__name__: model
        for model in (events.Roll, events.Player, events.Input, events.CommandCall, events.ToolCall)
    },
    "ImageBlock": effects.Image,
    "WriteNotice": events.WriteNotice,
    "Choice": effects.Option,
    "Placement": effects.Placement,
}


@pytest.mark.parametrize("interface", INTERFACES)
def test_the_typings_have_the_fields_and_words_of_the_schemas(interface):
    declared = {name: (required, re.findall(r'"(\w+)"', kind)) for name, (required, kind) in members(interface).items()}
    assert declared == {
        field.serialization_alias or name: (
            # An event carries all of its fields, whatever the server may leave out in making one.
            field.is_required() or issubclass(INTERFACES[interface], events.Fields),
            re.findall(r"'(\w+)'", str(field.annotation)) if "Literal" in str(field.annotation) else [],
        )
        for name, field in INTERFACES[interface].model_fields.items()
    }
