"""Notes that are written in the browser. A card never changes, so each save is a new version in the library."""

import io

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from cards.library import prepared_card, upload_card
from cards.models import Card
from cards.notes.folders import pack
from cards.notes.limits import MAX_NOTES_BYTES
from cards.notes.reading import find_notes, is_markdown
from cards.notes.text import decode
from hooks.archives import open_zip
from hooks.errors import Refusal
from hooks.values import clean_text


def notes_text(card: Card) -> str | None:
    """The Markdown that the card was read from. None for any other card."""
    if not _holds_notes(card):
        return None
    content = _original_of(card)
    if not is_markdown(card.filename):
        files = open_zip(content)
        content = files.read(find_notes(files), MAX_NOTES_BYTES)
    return decode(content, card.filename)


def write_notes(owner: User | None, text: str, filename: str = "notes.md") -> Card:
    return upload_card(owner, io.BytesIO(clean_text(text).encode()), filename)


def edit_notes(card: Card, text: str, *, owner: User | None = None) -> Card:
    """The module with this text, and with the pictures and hooks.js that it had. `owner` defaults to the card's."""
    if not _holds_notes(card):
        raise Refusal(_("“%(name)s” is a card, and has no notes to edit.") % {"name": card.name})
    edited = clean_text(text).encode()
    if not is_markdown(card.filename):
        files = open_zip(_original_of(card))
        edited = pack(files, files.paths, {find_notes(files): edited})
    return upload_card(owner or card.owner, io.BytesIO(edited), card.filename)


def _original_of(card: Card) -> bytes:
    with card.original.open("rb") as file:
        return bytes(file.read())


def _holds_notes(card: Card) -> bool:
    return prepared_card(card.digest).card.notes is not None
