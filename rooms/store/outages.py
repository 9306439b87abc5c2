"""Tells a disk or a database that has failed from a bug. An outage gets plain words, and no traceback."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
SQLITE_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)
POSTGRES_DISK_FULL = "53100"


def explain_outage(error: Exception) -> str:
    """Empty if the error is no outage."""
    if is_out_of_space(error):
        return _("The server's disk is full or cannot be written to. Tell whoever runs it.")
    if isinstance(error, OperationalError | InterfaceError):
        return _("The database cannot be reached. Try again in a moment.")
    return ""


def is_out_of_space(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in CANNOT_WRITE
    # Django's database errors are raised from the driver's. SQLite's low byte is the kind of error.
    cause = error.__cause__
    is_sqlite = getattr(cause, "sqlite_errorcode", 0) & 0xFF in SQLITE_CANNOT_WRITE
    return is_sqlite or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL
