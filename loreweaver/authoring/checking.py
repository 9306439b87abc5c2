from collections.abc import Iterator
from pathlib import Path

from hooks.check import lint_script
from hooks.session import Variables
from loreweaver.authoring.modules import module_for, read_module
from rooms.game.world import World
from rooms.workshop.scenarios import read_suite, suite_files
from rooms.workshop.trials import Module, starting_world


def problems_in(path: Path) -> Iterator[str]:
    """Each as `file:line: message`."""
    module = read_module(path)
    world = world_for(module, path)
    for script in module.scripts:
        report = lint_script(script, Variables(world.values, world.tree.data, world.tree.described))
        for problem in sorted(report.problems, key=lambda problem: problem.line or 1):
            yield f"{script.name}:{problem.line or 1}: {' '.join(problem.message.split())}"


def world_for(module: Module, path: Path) -> World:
    """A card brings its variables. A skill has those of its first scenario."""
    if not (files := suite_files(path) if path.is_dir() else []):
        return starting_world(module)
    suite = read_suite(files[0])
    return starting_world(module_for(suite, path), suite, suite.scenarios[0])
