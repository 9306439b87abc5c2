import json
import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import connection
from django.utils.translation import gettext as _

from cards.formats.notes.sources import is_markdown
from hooks.skills.files import MANIFEST, check_slug
from loreweaver.authoring.checking import problems_in
from loreweaver.authoring.sources import is_folder, read_test, suite_files
from loreweaver.cli import errors_naming
from rooms.authoring.scenarios import notes_on_variables, try_scenario

STARTERS = settings.PACKAGE_DIR / "authoring" / "starters"


class Command(BaseCommand):
    help = "Makes, checks and tests hooks, with no server and no model."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        new = actions.add_parser("new", help="Make a skill's folder, with a hook, a test and editor typings.")
        new.add_argument("path", metavar="id", type=Path, help="Its id or name, or a path that ends in it.")
        new.add_argument("--module", action="store_true", help="Make a module's folder, with notes and a picture.")
        check = actions.add_parser("check", help="Report syntax errors, unknown events and misread fields.")
        check.add_argument("paths", nargs="+", type=Path, help="Scripts, cards, skills or modules, zipped or not.")
        test = actions.add_parser("test", help="Play the scenarios in *.test.yaml files.")
        test.add_argument("paths", nargs="+", type=Path, help="Folders, their zips, or single test files.")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        if action == "new":
            with errors_naming(options["path"]):
                self.make(options["path"], is_module=options["module"])
        elif action == "check":
            self.lint(options["paths"])
        else:
            self.test(options["paths"])

    def make(self, folder: Path, *, is_module: bool) -> None:
        """The folder's name is the module's name, or the skill's id."""
        kind, manifest = ("module", folder / "notes.md") if is_module else ("skill", folder / MANIFEST)
        name = folder.name if is_module else check_slug(folder.name)
        shutil.copytree(STARTERS / kind, folder, copy_function=shutil.copyfile)
        for file in (STARTERS / "jsconfig.json", settings.SOURCE_DIR / "hooks" / "hooks.d.ts"):
            shutil.copyfile(file, folder / file.name)
        # In quotes, or YAML would read a name such as `null` or `1926` as something else.
        line = f"name: {json.dumps(name, ensure_ascii=False)}"
        manifest.write_text(manifest.read_text(encoding="utf-8").replace("name: starter", line), encoding="utf-8")
        typed = f'"{folder}"' if " " in str(folder) else folder
        self.stdout.write(_("Made %(folder)s. Try it with: loreweaver hooks test %(folder)s") % {"folder": typed})

    def lint(self, paths: list[Path]) -> None:
        prepare_database()
        count = 0
        for path in paths:
            with errors_naming(path):
                for problem in problems_in(path):
                    self.stdout.write(problem)
                    count += 1
        if count:
            raise CommandError(_("Problems found: %(count)d.") % {"count": count})
        self.stdout.write(_("No problems found."))

    def test(self, paths: list[Path]) -> None:
        prepare_database()
        counts = {"passed": 0, "failed": 0}
        for file in [file for path in paths for file in files_to_test(path)]:
            with errors_naming(file):
                suite, project, notes = read_test(file)
                for note in [*notes, *notes_on_variables(project, suite)]:
                    self.stdout.write(f"{self.style.WARNING('note')} {note}")
                for scenario in suite.scenarios:
                    report = try_scenario(project, suite, scenario)
                    counts["failed" if report else "passed"] += 1
                    mark = self.style.ERROR("FAIL") if report else self.style.SUCCESS("ok  ")
                    self.stdout.write(f"{mark} {scenario.name}")
                    for line in report:
                        self.stdout.write(f"       {line}")
        summary = _("Passed: %(passed)d. Failed: %(failed)d.") % counts
        if counts["failed"]:
            raise CommandError(summary)
        self.stdout.write(summary)


def prepare_database() -> None:
    """Makes the tables straight from the models, which is much quicker than migrating."""
    if not getattr(settings, "HAS_SCRATCH_DATABASE", False):
        raise CommandError("This would write to the server's database. Run it as `loreweaver hooks`.")
    if not connection.introspection.table_names():
        with connection.schema_editor() as editor:
            for model in apps.get_models():
                if not model._meta.proxy:
                    editor.create_model(model)


def files_to_test(path: Path) -> list[Path]:
    if path.is_file() and (is_markdown(path.name) or path.suffix.lower() == ".js"):
        raise CommandError(_("%(file)s is not a test file. Name its folder instead.") % {"file": path})
    with errors_naming(path):
        files = suite_files(path) if is_folder(path) else [path]
    if not files:
        raise CommandError(_("%(folder)s holds no file whose name ends in .test.yaml.") % {"folder": path})
    return files
