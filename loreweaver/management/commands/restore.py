from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand
from django.utils.translation import gettext as _

from loreweaver.backups import restore_backup
from loreweaver.cli import errors_naming, setup_lock


class Command(BaseCommand):
    help = "Restores a backup into an empty database, and migrates it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path, help="A file that `backup` wrote.")

    def handle(self, *args: Any, path: Path, **options: Any) -> None:
        with setup_lock(), errors_naming(path):
            manifest = restore_backup(path)
        self.stdout.write(_("Restored the backup of %(time)s.") % {"time": f"{manifest.made_at:%Y-%m-%d %H:%M %Z}"})
