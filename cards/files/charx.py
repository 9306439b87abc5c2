"""CHARX: a ZIP with `card.json` and the card's assets. Only that file and the portrait are ever unpacked."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.translation import gettext as _

from cards.files.document import refuse_large_json
from cards.files.limits import MAX_JSON_BYTES, MAX_PARTS, MAX_PORTRAIT_BYTES
from hooks.errors import Refusal

# A card that was unpacked and zipped again sits inside a folder.
CARD_FILE = re.compile(r"([^/]*/)?card\.json", re.IGNORECASE)
ASSET_URI = re.compile(r"(?:embedd?ed://|__asset:)/?(.+)")
DIRECTORY_RECORD = b"PK\x01\x02"
ENCRYPTED = 0x1


class Charx:
    def __init__(self, content: bytes) -> None:
        if content.count(DIRECTORY_RECORD) > MAX_PARTS:
            raise Refusal(_("The archive holds more than %(limit)d files.") % {"limit": MAX_PARTS})
        with _refusing_damage():
            self._archive = zipfile.ZipFile(io.BytesIO(content))
        self._members = {member.filename.replace("\\", "/"): member for member in self._archive.infolist()}
        self._card = min(filter(CARD_FILE.fullmatch, self._members), key=len, default="")
        if not self._card:
            raise Refusal(_("The archive has no “card.json”, so it is not a CHARX card."))

    def card_text(self) -> bytes:
        if self._members[self._card].file_size > MAX_JSON_BYTES:
            refuse_large_json()
        return self._read(self._members[self._card])

    def picture(self, uri: str, warnings: list[str]) -> bytes | None:
        if not (asset := ASSET_URI.fullmatch(uri)):
            return None
        member = self._members.get(self._card[: -len("card.json")] + asset[1])
        if member is None or member.file_size > MAX_PORTRAIT_BYTES:
            warnings.append(_("The portrait “%(name).100s” is missing or too large.") % {"name": asset[1]})
            return None
        return self._read(member)

    def _read(self, member: zipfile.ZipInfo) -> bytes:
        # The standard library unpacks the other methods whole, however few bytes are asked for.
        if member.flag_bits & ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(_("The archive is encrypted or uses an unusual compression. Save it as a plain ZIP."))
        with _refusing_damage(), self._archive.open(member) as file:
            return file.read(member.file_size)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError) as error:
        raise Refusal(_("The archive is damaged: %(error).200s") % {"error": error}) from error
