"""`hooks check` reports the problems at a path as `file:line: message`, by trying each part in a scratch room."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

from cards.lore.entry import Purpose
from cards.prompt.expander import TextExpander
from cards.reports import review
from cards.values.declarations import parse_declaration
from hooks.api.declarations import Declarations
from hooks.api.scripts import Problem, Script
from hooks.api.trace import Trace
from hooks.base.errors import Refusal
from hooks.checks import lint_script
from loreweaver.authoring import sources
from loreweaver.cli import errors_naming
from rooms.actions import inputs
from rooms.authoring.scenarios import Scenario, ScriptedTurn, Suite, set_up, warnings_in
from rooms.authoring.scratch_room import Project
from rooms.authoring.scripted_dice import ScriptedDice
from rooms.game.dice.throws import throw_dice
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import PendingTurn
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.registry import tool_arguments

# For what has no test file.
PLAIN_SUITE = Suite(players={"Ada": {}, "Bo": {}}, scenarios=[Scenario(name="", turns=[ScriptedTurn()])])
# The findings of an import that its author can mend. The others say what only SillyTavern can run.
MENDABLE_FINDINGS = {"regex_failed", "schema_failed", "schema_misfit", "over_limit"}
# Templates share a turn's limits, so they are tried a few at a time.
TEMPLATES_AT_ONCE = 20


def problems_in(path: Path) -> list[str]:
    problems: list[str] = []
    if path.suffix.lower() == ".js":
        problems += check_alone(Project(skill=sources.script_at(path)), path)
    elif sources.is_suite(path.name):
        problems += check_with_tests([path])
    elif not sources.holds_projects(path):
        problems += check_alone(Project(card=sources.card_at(path)), path)
    else:
        tests = sources.suite_files(path)
        problems += check_with_tests(tests)
        with_tests = set(map(sources.home_of, tests))
        for folder in sorted(set(sources.skill_folders(path)) - with_tests):
            problems += check_alone(Project(skill=sources.skill_at(folder)), folder)
        for folder in sorted(set(sources.module_folders(path)) - with_tests):
            problems += check_alone(Project(card=sources.card_at(folder)), folder)
    return list(dict.fromkeys(" ".join(problem.split()) for problem in problems))


def check_with_tests(files: list[Path]) -> Iterator[str]:
    """Each skill, and each card that a test names, is checked once, as its first scenario begins."""
    seen = set()
    for file in files:
        with errors_naming(file):
            suite, project, _notes = sources.read_test(file)
            place = sources.joined(file.parent, suite.card) if suite.card else sources.home_of(file)
            if (key := (sources.home_of(file), place)) not in seen:
                seen.add(key)
                yield from problems_of(project, suite, str(place))


def check_alone(project: Project, path: Path) -> Iterator[str]:
    home = path if path.is_dir() else path.parent
    return problems_of(sources.with_skills(project, [], home, home), PLAIN_SUITE, str(path))


def problems_of(project: Project, suite: Suite, card_file: str) -> Iterator[str]:
    """Those of the project's own skill and card, as the suite's first scenario begins."""
    room = set_up(project, suite, suite.scenarios[0])
    inputs.act(room.member(), "I wait.")
    played = room.play(ScriptedTurn().narrator_for, ScriptedDice([]).throw)
    snapshot = next(turn.snapshot for turn in played if turn.snapshot.text)
    own = [project.skill.script_path] if project.skill else []
    own += project.card.script_paths if project.card else []
    declarations = dict(room.declarations())
    for script in snapshot.scripts:
        if room.script_paths.get(script.name) in own:
            problems = [*lint(script, snapshot), *refused_by_room(script.name, declarations[script.name], snapshot)]
            for problem in sorted(problems, key=lambda problem: problem.line or 0):
                file, line = script.outline.place_of(script.name, problem.line)
                place = f"{room.with_path(file)}:{line}" if line else room.with_path(file)
                yield f"{place}: {problem.message}"
    # What the import said of its scripts has been said above.
    import_warnings = [warning for warning in room.import_warnings if not warning.startswith(tuple(room.script_paths))]
    if project.card:
        yield from (f"{card_file}: {message}" for message in asyncio.run(card_problems(snapshot, import_warnings)))


def lint(script: Script, snapshot: Snapshot) -> list[Problem]:
    # The dice are seeded, so that `check` always says the same.
    pending = PendingTurn(snapshot, Trace(is_logged=False), throw_dice=partial(throw_dice, draw=Random(0).choice))
    session = TurnContext(pending, tool_arguments(snapshot)).session
    earlier = snapshot.scripts[: snapshot.scripts.index(script)] if script.outline.requires else ()
    return lint_script(script, session.variables, session.host, earlier)


def refused_by_room(script: str, declarations: Declarations, snapshot: Snapshot) -> Iterator[Problem]:
    """The declarations that the sandbox takes and a room does not."""
    yield from (Problem(None, message) for name, message in snapshot.declared.warnings if name == script)
    for variable in declarations.variables:
        try:
            snapshot.world.check_maximum(parse_declaration(variable.options))
        except Refusal as refusal:
            yield Problem(variable.line, str(refusal))


async def card_problems(room: Snapshot, import_warnings: list[str]) -> list[str]:
    snapshot, [card], [card_scripts] = replace(room, scripts=()), room.cards, room.card_scripts
    scene = snapshot.scene(snapshot.world)
    async with TurnContext(PendingTurn(snapshot, Trace(is_logged=False)), {}) as context:
        report = await review(card_scripts, card.card, snapshot.world.tree, scene, context.session)
    problems = [warning for warning in import_warnings if warning not in report.warnings]
    problems += [str(finding) for finding in report.findings if finding.code in MENDABLE_FINDINGS]
    # Every template and condition is tried, whether or not a turn would reach it.
    lore = card.meant_for(Purpose.PROMPT_START, Purpose.LORE, Purpose.PROMPT_END)
    card_texts = [text for text in (*card.fields.values(), *(item.text for item in lore)) if text.is_template]
    card_texts += [each.text for item in lore for each in item.conditions if each.holds(scene) is None]
    for start in range(0, len(card_texts), TEMPLATES_AT_ONCE):
        pending = PendingTurn(snapshot, Trace(is_logged=False))
        async with TurnContext(pending, {}) as context:
            expander = TextExpander(snapshot.cards, scene, context.session, pending.trace, dry_run=True)
            await expander.preload()
            await expander.write(card_texts[start : start + TEMPLATES_AT_ONCE])
        problems += warnings_in(pending.trace.steps)
    return problems
