"""A module's folder, as its author keeps it."""

import io
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _

from cards.files.limits import MAX_FILE_BYTES, MEGABYTE
from cards.notes.reading import NotesFile, is_markdown, notes_in, read_archive
from hooks.archives import Archive, open_folder
from hooks.errors import OverLimit
from hooks.pictures import is_picture
from hooks.skills.files import SCRIPT


def has_notes(folder: Path) -> bool:
    return bool(notes_in(open_folder(folder)))


def read_notes_folder(folder: Path) -> NotesFile:
    return read_archive(open_folder(folder), Path(os.path.abspath(folder)).name)


def pack_folder(folder: Path) -> bytes:
    """A zip of the notes, their pictures and their script."""
    files = open_folder(folder)
    wanted = [path for path in files.paths if is_markdown(path.name) or is_picture(path) or path.name.lower() == SCRIPT]
    return pack(files, wanted, {})


def pack(files: Archive, paths: Iterable[PurePosixPath], replaced: dict[PurePosixPath, bytes]) -> bytes:
    """The same files always give the same zip, so the library knows it again."""
    output = io.BytesIO()
    unpacked = 0
    with zipfile.ZipFile(output, "w") as zipped:
        for path in paths:
            content = replaced[path] if path in replaced else files.read(path, MAX_FILE_BYTES)
            if (unpacked := unpacked + len(content)) > 2 * MAX_FILE_BYTES:
                message = _("The module’s files, unpacked, are larger than %(limit)d MB.")
                raise OverLimit(message % {"limit": 2 * MAX_FILE_BYTES // MEGABYTE})
            zipped.writestr(zipfile.ZipInfo(str(path)), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()
