"""`hooks check`: finds what lies at a path, and reports its problems as `file:line: message`."""

from collections.abc import Iterator
from pathlib import Path

from hooks.scripts import Script
from loreweaver.authoring.places import is_folder, joined, text_at
from loreweaver.authoring.sources import (
    card_at,
    home_of,
    project_for,
    skill_at,
    skill_folders,
    suite_files,
    with_skills,
)
from loreweaver.management.base import about
from rooms.workshop.inspection import problems_of
from rooms.workshop.material import Material
from rooms.workshop.scenarios import Scenario, ScriptedTurn, Suite, read_suite

# For what has no test file.
PLAIN_SUITE = Suite(players={"Ada": {}, "Bo": {}}, scenarios=[Scenario(name="", turns=[ScriptedTurn()])])


def problems_in(path: Path) -> list[str]:
    return list(dict.fromkeys(" ".join(problem.split()) for problem in find_problems(path)))


def find_problems(path: Path) -> Iterator[str]:
    if path.suffix.lower() == ".js":
        yield from untested(Material([Script(str(path), text_at(path))]), path)
    elif is_folder(path) and ((tests := suite_files(path)) or skill_folders(path)):
        yield from tested(tests)
        for folder in sorted(set(skill_folders(path)) - set(map(home_of, tests))):
            yield from untested(skill_at(folder), folder)
    else:
        yield from untested(card_at(path), path)


def tested(files: list[Path]) -> Iterator[str]:
    """Each skill, and each card that a test names, is checked once, as its first scenario begins."""
    seen = set()
    for file in files:
        with about(file):
            suite = read_suite(text_at(file))
            place = joined(file.parent, suite.card) if suite.card else home_of(file)
            if (key := (home_of(file), place)) not in seen:
                seen.add(key)
                project = project_for(file, suite)
                yield from problems_of(project.own, project.whole, suite, str(place))


def untested(material: Material, path: Path) -> Iterator[str]:
    home = path if path.is_dir() else path.parent
    return problems_of(material, with_skills(material, [], home, home).whole, PLAIN_SUITE, str(path))
