"""Reads a file for the card library. Notes are recognised by their name, and all else by its content."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from django.utils.translation import gettext as _

from cards.formats.containers import MAX_FILE_BYTES, MEGABYTE, find_card_file, unpack
from cards.formats.dialects import card_from
from cards.formats.notes.module import read_notes
from cards.formats.notes.sources import FORMATS, NotesSource, is_notes, open_notes
from cards.schema import CardData
from hooks.base.errors import Busy, Refusal
from hooks.base.uploads import make_portrait, open_zip

CHARACTER_EXTENSION = "loreweaver_character"
MAX_WARNINGS = 20
CARD_SUFFIXES = (".json", ".png", ".charx")
# JSON after any byte order mark, a picture or a zip.
CARD_START = re.compile(rb'[\xef\xbb\xbf\xfe\xff\s]*+\{\s*+"|\x89PNG|\xff\xd8|PK\x03')


@dataclass(frozen=True, slots=True)
class CardFile:
    card: CardData
    # A small WebP made from the pixels alone, since a card's own picture carries all its secrets.
    portrait: bytes | None
    warnings: list[str]
    # A module's WebP images, which `Notes.pictures` names by their content.
    pictures: list[bytes] = field(default_factory=list)
    # Not yet checked: the sheet and inventory of a character that a player has exported.
    belongings: object = None


def read_card(content: bytes, filename: str) -> CardFile:
    if len(content) > MAX_FILE_BYTES:
        raise Refusal(_("The file is larger than %(limit)d MB."), limit=MAX_FILE_BYTES // MEGABYTE)
    if not content:
        raise Refusal(_("The file is empty."))
    looks_like_card = bool(CARD_START.match(content[:200].replace(b"\0", b"")))
    is_card_as_text = looks_like_card and filename.lower().endswith(".txt")
    # Any zip that is not a CHARX card is taken for notes, and refused as such if it has none.
    is_zip = content.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(content))
    if (is_notes(filename) and not is_card_as_text) or (is_zip and not find_card_file(open_zip(content, strict=False))):
        return read_module(open_notes(content, filename))
    try:
        document, picture = unpack(content)
    except Refusal as refusal:
        if looks_like_card or filename.lower().endswith(CARD_SUFFIXES):
            raise
        raise Refusal(_("We cannot read this kind of file. %(formats)s"), formats=FORMATS) from refusal
    # Windows paths part at either kind of slash.
    card = card_from(document, default_name=PureWindowsPath(filename).stem)
    portrait = _portrait_of(picture, document.warnings) if picture else None
    belongings = document.child("data").child("extensions").get(CHARACTER_EXTENSION)
    return CardFile(card, portrait, _shortened(document.warnings), belongings=belongings)


def read_module(source: NotesSource) -> CardFile:
    card, pictures = read_notes(source)
    return CardFile(card, None, _shortened(source.warnings), pictures)


def _portrait_of(picture: bytes, warnings: list[str]) -> bytes | None:
    try:
        return make_portrait(picture)
    except Busy:
        raise
    except Refusal as refusal:
        warnings.append(_("The portrait was left out. %(problem)s") % {"problem": refusal})
        return None


def _shortened(warnings: list[str]) -> list[str]:
    if len(warnings) <= MAX_WARNINGS:
        return warnings
    return [*warnings[:MAX_WARNINGS], _("Further warnings: %(count)d.") % {"count": len(warnings) - MAX_WARNINGS}]
