"""Keeps one copy in memory of what many rooms hold."""

from threading import Lock
from typing import TypeVar

from cachetools import LRUCache, cached
from pydantic_core import to_json

Value = TypeVar("Value")

# As JSON, of all that `shared` remembers. A rule skill takes about a tenth.
MAX_SHARED_BYTES = 4 * 2**20


@cached(
    LRUCache(MAX_SHARED_BYTES, getsizeof=lambda value: len(to_json(value))),
    key=lambda value: (type(value), to_json(value)),
    lock=Lock(),
)
def shared(value: Value) -> Value:
    """An equal value that is in memory already, or else this one. For what many rooms hold, and none changes."""
    return value
