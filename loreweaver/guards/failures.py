"""Says in plain words what went wrong with a request that no view answered. Under /api/, it says so in JSON."""

import errno
import logging
import sqlite3
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django.views import defaults

logger = logging.getLogger(__name__)

CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)
SQLITE_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)
POSTGRES_DISK_FULL = "53100"


def is_for_api(path: str) -> bool:
    return f"{path}/".startswith("/api/")


def refuse(path: str, cause: str, status: int) -> HttpResponse:
    if is_for_api(path):
        return JsonResponse({"detail": cause}, status=status, json_dumps_params={"ensure_ascii": False})
    return HttpResponse(cause, "text/plain; charset=utf-8", status=status)


def is_out_of_space(error: Exception) -> bool:
    if isinstance(error, OSError):
        return error.errno in CANNOT_WRITE
    # Django's database errors are raised from the driver's. SQLite's low byte is the kind of error.
    cause = error.__cause__
    is_sqlite = getattr(cause, "sqlite_errorcode", 0) & 0xFF in SQLITE_CANNOT_WRITE
    return is_sqlite or getattr(cause, "sqlstate", None) == POSTGRES_DISK_FULL


def answer_outage(path: str, error: Exception) -> HttpResponse | None:
    """None unless the disk or the database has failed. Those are no bugs, so they get no traceback."""
    if is_out_of_space(error):
        cause = _("The server's disk is full or cannot be written to. Tell whoever runs it.")
        status = HTTPStatus.INSUFFICIENT_STORAGE
    elif isinstance(error, OperationalError | InterfaceError):
        cause, status = _("The database cannot be reached. Try again in a moment."), HTTPStatus.SERVICE_UNAVAILABLE
    else:
        return None
    logger.error("A request failed: %r", error)
    return refuse(path, cause, status)


class ExplainOutages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return answer_outage(request.path, exception)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_api(request.path):
        return refuse(request.path, _("The request cannot be read."), HTTPStatus.BAD_REQUEST)
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_api(request.path):
        return refuse(request.path, _("There is no such route. /api/docs/ lists them."), HTTPStatus.NOT_FOUND)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if is_for_api(request.path):
        cause = _("The server could not handle that. Please try again.")
        return refuse(request.path, cause, HTTPStatus.INTERNAL_SERVER_ERROR)
    return defaults.server_error(request)
