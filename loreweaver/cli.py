"""The `loreweaver` program, and what its commands share: the database, a lock on it, and errors that name a file."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, execute_from_command_line
from django.db import OperationalError, connection
from django.utils.translation import gettext_lazy as _
from filelock import FileLock

from hooks.base.errors import Refusal

# Any number that no other user of the database locks.
ADVISORY_LOCK = int.from_bytes(b"lore")
NO_ENGINE = _(
    "The quickjs-ng package is not installed, so play goes on without hooks, rule skills, templates and cards' "
    "scripts. To build it for this machine, install a C compiler and then Loreweaver's `ejs` extra."
)


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "loreweaver.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that cannot show Chinese must not cost a keeper the first run's password.
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    if sys.argv[1:2] == ["hooks"]:
        os.environ["DJANGO_SETTINGS_MODULE"] = "loreweaver.authoring.settings"
    if sys.argv[1:] in (["version"], ["--version"]):
        # Django would give its own.
        print(version("loreweaver"))
    else:
        execute_from_command_line()


def connect() -> None:
    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise CommandError(_("The database cannot be reached: %(cause)s") % {"cause": error}) from None


@contextmanager
def setup_lock() -> Iterator[None]:
    """Of several processes that start at once, one at a time migrates and sets up. It closes the connection."""
    with FileLock(settings.DATA_DIR / "setup.lock"):
        connect()
        try:
            if connection.vendor == "postgresql":
                # The others may be on machines that share no file locks. It is held until the connection closes.
                with connection.cursor() as cursor:
                    cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
            yield
        finally:
            connection.close()


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Ends the command with a message that names the file, if it cannot be used."""
    try:
        yield
    except (Refusal, OperationalError) as refusal:
        raise CommandError(f"{path}: {refusal}") from None
    except OSError as error:
        raise CommandError(f"{error.filename or path}: {error.strerror}") from None
