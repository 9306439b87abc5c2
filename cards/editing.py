"""Notes that are written in the browser. A card never changes, so each save is a new version in the library."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import PurePosixPath, PureWindowsPath

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from cards.formats.files.document import MAX_FILE_BYTES, MEGABYTE
from cards.formats.notes.images import take_embedded
from cards.formats.notes.sources import is_markdown, open_notes
from cards.library import prepared_card, read_original, upload_card
from cards.models import Card
from hooks.base.errors import OverLimit, Refusal
from hooks.base.text import clean_text
from hooks.base.uploads import Archive


def notes_text(card: Card) -> str:
    """The Markdown that the module was read from."""
    require_notes(card)
    markdown = open_notes(read_original(card), card.filename).markdown
    return markdown if is_markdown(card.filename) else take_embedded(markdown)[0]


def write_notes(owner: User | None, text: str, filename: str = "notes.md") -> Card:
    return upload_card(owner, io.BytesIO(clean_text(text).encode()), filename)


def edit_notes(card: Card, text: str, *, owner: User | None = None) -> Card:
    """The module with this text, and with the pictures and hooks.js that it had. `owner` defaults to the card's."""
    require_notes(card)
    edited, filename = clean_text(text).encode(), card.filename
    if not is_markdown(filename):
        source = open_notes(read_original(card), filename)
        embedded = take_embedded(source.markdown)[1]
        added = {source.path.with_name(name): picture for name, picture in embedded.items()}
        added[source.path.with_suffix(".md")] = edited
        paths = list(dict.fromkeys([*added, *source.files.paths]))
        edited, filename = pack(source.files, paths, added), f"{PureWindowsPath(filename).stem}.zip"
    return upload_card(owner or card.owner, io.BytesIO(edited), filename)


def require_notes(card: Card) -> None:
    if prepared_card(card.digest).card.notes is None:
        raise Refusal(_("“%(name)s” is a card, and has no notes to edit."), name=card.name)


def pack(files: Archive, paths: Iterable[PurePosixPath], replaced: dict[PurePosixPath, bytes]) -> bytes:
    """The same files always give the same zip, so the library knows it again."""
    output = io.BytesIO()
    unpacked = 0
    with zipfile.ZipFile(output, "w") as zipped:
        for path in paths:
            content = replaced[path] if path in replaced else files.read(path, MAX_FILE_BYTES)
            if (unpacked := unpacked + len(content)) > 2 * MAX_FILE_BYTES:
                message = _("The module’s files, unpacked, are larger than %(limit)d MB.")
                raise OverLimit(message, limit=2 * MAX_FILE_BYTES // MEGABYTE)
            zipped.writestr(zipfile.ZipInfo(str(path)), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()
