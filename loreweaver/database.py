"""What the operator's commands need of the database."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError
from django.db import OperationalError, connection
from django.utils.translation import gettext as _
from filelock import FileLock

# Any number that no other user of the database locks.
ADVISORY_LOCK = int.from_bytes(b"lore")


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
