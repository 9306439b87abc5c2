"""A room's export: a zip of its rows, as JSON, and of the stored files that they name."""

import hashlib
import io
import json
import zipfile
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.utils.translation import gettext as _
from pydantic import BaseModel
from pydantic_core import to_json

from cards.formats.files.document import MAX_FILE_BYTES
from hooks.base.archives import open_zip
from hooks.base.errors import OverLimit, Refusal
from hooks.base.pictures import count_pixels
from hooks.base.storage import FILE_NAME, ORIGINALS, is_whole, name_for
from rooms.store.room_rows import Document

# Raise it when a release renames or reshapes a column, and convert the earlier formats in `read_export`.
FORMAT = 1
MANIFEST, ROWS = PurePosixPath("loreweaver-room.json"), PurePosixPath("room.json")
# Of the rows, which is about 20,000 turns.
MAX_ROWS_BYTES = 64 * 2**20


class Manifest(BaseModel):
    format: int
    # Of the rows. The other files are named by theirs.
    sha256: str = ""


def file_names(document: Document, rows: bytes) -> list[str]:
    return sorted({*FILE_NAME.findall(rows.decode()), *(card["original"] for card in document["cards"])})


def write_export(document: Document) -> bytes:
    rows, buffer = to_json(document), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(str(MANIFEST), to_json(Manifest(format=FORMAT, sha256=hashlib.sha256(rows).hexdigest())))
        archive.writestr(str(ROWS), rows, zipfile.ZIP_DEFLATED)
        for name in filter(is_whole, file_names(document, rows)):
            archive.write(default_storage.path(name), name)
            require_importable(buffer.tell(), len(rows))
    require_importable(buffer.tell(), len(rows))
    return buffer.getvalue()


def require_importable(file_bytes: int, rows_bytes: int = 0) -> None:
    if file_bytes > MAX_FILE_BYTES or rows_bytes > MAX_ROWS_BYTES:
        refusal = _("A room's export may have %(file)d MB, of which %(rows)d MB are its story. Use a backup instead.")
        raise OverLimit(refusal, file=MAX_FILE_BYTES // 2**20, rows=MAX_ROWS_BYTES // 2**20)


def read_export(content: bytes) -> tuple[Document, dict[str, bytes]]:
    """Gives the rows, and the files by their names in storage."""
    require_importable(len(content))
    archive = open_zip(content)
    if not (archive.find(MANIFEST) and archive.find(ROWS)):
        raise Refusal(_("This is not a room's export. Get one from the room's settings."))
    manifest = Manifest.model_validate_json(archive.read(MANIFEST, 2**20))
    if manifest.format > FORMAT:
        raise Refusal(_("A newer release of Loreweaver exported this room. Upgrade first."))
    if hashlib.sha256(rows := archive.read(ROWS, MAX_ROWS_BYTES)).hexdigest() != manifest.sha256:
        raise altered(ROWS)
    document, files, unpacked = json.loads(rows), dict[str, bytes](), 0
    for path in filter(None, (archive.find(PurePosixPath(name)) for name in file_names(document, rows))):
        files[str(path)] = file = archive.read(path, MAX_FILE_BYTES)
        require_importable(unpacked := unpacked + len(file))
        if name_for(str(path.parent), file) != str(path):
            raise altered(path)
        if str(path.parent) != ORIGINALS:
            count_pixels(path.name, file)
    return document, files


def altered(path: PurePosixPath) -> Refusal:
    return Refusal(_("“%(file)s” has been altered since the room was exported."), file=path)
