"""Reads card and lorebook files. A file is recognised by its content, never by its name."""

from cards.files.limits import MAX_FILE_BYTES
from cards.files.reading import CardFile, read_card

__all__ = ["MAX_FILE_BYTES", "CardFile", "read_card"]
