from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.utils import timezone
from django.utils.translation import gettext as _

from loreweaver.backups import write_backup
from loreweaver.cli import connect, errors_naming


class Command(BaseCommand):
    help = "Writes the database, the uploads and the skills' folders to one zip. Play can go on meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", nargs="?", type=Path, default=Path(), help="A new file, or a folder for one.")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        if path.is_dir():
            path /= f"loreweaver-{timezone.now():%Y%m%d-%H%M%S}.zip"
        connect()
        with errors_naming(path):
            write_backup(path)
        self.stdout.write(_("The backup is in %(file)s.") % {"file": path})
