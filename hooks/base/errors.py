from http import HTTPStatus
from typing import TypeVar

from django.utils import translation

Row = TypeVar("Row")


class Refusal(Exception):
    """Input that we turn down. The text names the cause and is fit to show to whoever sent it.

    The keyword arguments fill its placeholders. Where both a keeper and the model may read it, give a lazy text.
    """

    status = HTTPStatus.BAD_REQUEST
    # For a socket's `error` frame. A command's refusal that has none is only a warning in the chat.
    code = ""

    def __init__(self, message: object = "", /, **values: object) -> None:
        super().__init__(message)
        self.values = values

    def __str__(self) -> str:
        return super().__str__() % self.values if self.values else super().__str__()

    def for_model(self) -> str:
        with translation.override("en"):
            return str(self)


class OverLimit(Refusal):
    """Input that is well formed, but too large or too deep."""


class Busy(Refusal):
    """The server has as much of this work as it takes at once. The same request will succeed a little later."""

    status = HTTPStatus.TOO_MANY_REQUESTS


class StorageFailure(Refusal):
    """A file could not be stored, as on a full or read-only disk."""

    status = HTTPStatus.INSUFFICIENT_STORAGE


class Stale(Refusal):
    """Someone changed or deleted it after the caller read it."""

    status = HTTPStatus.CONFLICT


def require_unchanged(seen: object, stored: object, message: str) -> None:
    """`seen` is the version that the caller read, or None if they named none."""
    if seen is not None and seen != stored:
        raise Stale(message)


def require_found(row: Row | None, message: str) -> Row:
    """For a row that the caller has read, and that may have been deleted since."""
    if row is None:
        raise Stale(message)
    return row
