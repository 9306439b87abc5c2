"""The files of a skill, a module or a CHARX card, from a zip or from a folder."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _

from hooks.base.errors import OverLimit, Refusal
from hooks.base.text import clean_text

MAX_FILES = 50_000
DIRECTORY_RECORD = b"PK\x01\x02"
ENCRYPTED, UTF8_NAME = 0x1, 0x800
LEAVES_THE_ZIP = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")

# Gives a file's content or, if it has more bytes than the number given, None.
Reader = Callable[[int], bytes | None]


class Archive:
    """Each file by its path, without what editors and operating systems leave behind. Nothing is unpacked to disk."""

    def __init__(self, readers: Mapping[PurePosixPath, Reader]) -> None:
        self._readers = readers
        self.paths = sorted(readers)
        self._by_folded_path = {fold_path(str(path)): path for path in reversed(self.paths)}

    def read(self, path: PurePosixPath, limit: int) -> bytes:
        try:
            content = self._readers[path](limit)
        except OSError as error:
            raise Refusal(_("%(file)s cannot be read: %(cause)s."), file=path, cause=error.strerror or error) from error
        if content is None:
            raise OverLimit(_("%(file)s is larger than %(size)d MiB."), file=path, size=limit // 2**20)
        return content

    def find(self, path: PurePosixPath) -> PurePosixPath | None:
        """The file at that path, in any letter case."""
        return path if path in self._readers else self._by_folded_path.get(fold_path(str(path)))

    def within(self, folder: PurePosixPath) -> "Archive":
        """The files under that folder, by their paths from it."""
        inside = (path for path in self.paths if folder in path.parents)
        return Archive({path.relative_to(folder): self._readers[path] for path in inside})

    def without(self, paths: Collection[PurePosixPath]) -> "Archive":
        return Archive({path: reader for path, reader in self._readers.items() if path not in paths})


def open_zip(content: bytes, *, strict: bool = True) -> Archive:
    """A path that leaves the zip can do no harm here. If `strict`, it is refused as a sign of a broken zip."""
    # The standard library builds an object for every file before it can be asked how many there are.
    if content.count(DIRECTORY_RECORD) > MAX_FILES:
        raise OverLimit(_("The archive holds more than %(limit)d files."), limit=MAX_FILES)
    with _refusing_damage():
        zipped = zipfile.ZipFile(io.BytesIO(content))
    readers = {}
    for member in zipped.infolist():
        name = _tidy(_name_of(member).replace("\\", "/"))
        if strict and LEAVES_THE_ZIP.search(name):
            raise Refusal(_("The path “%(path).200s” leads outside the zip. Zip the folder again."), path=name)
        path = PurePosixPath(name)
        if path.name and not name.endswith("/") and not any(map(_is_clutter, path.parts)):
            readers[path] = partial(_read_member, zipped, member)
    return Archive(readers)


def open_folder(folder: Path) -> Archive:
    files = files_in(folder)
    return Archive({PurePosixPath(_tidy(p.relative_to(folder).as_posix())): partial(_read_file, p) for p in files})


def files_in(folder: Path) -> list[Path]:
    files: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        files += filter(Path.is_file, (Path(parent, name) for name in names if not _is_clutter(name)))
        if len(files) > MAX_FILES:
            raise OverLimit(_("The folder holds more than %(limit)d files."), limit=MAX_FILES)
    return sorted(files)


def fold_path(path: str) -> PurePosixPath:
    """The path without letter case, and with one spelling of slashes and accents, for comparing."""
    return PurePosixPath(_tidy(path).replace("\\", "/").casefold())


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in ("__macosx", "node_modules", "__pycache__")


def _tidy(name: str) -> str:
    # macOS stores an accent apart from its letter.
    return unicodedata.normalize("NFC", clean_text(name))


def _name_of(member: zipfile.ZipInfo) -> str:
    """A zip need not say how its names are encoded. macOS writes UTF-8, and Windows in Chinese writes GBK."""
    if not member.flag_bits & UTF8_NAME:
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                return member.orig_filename.encode("cp437").decode(encoding)
    return member.filename


def _read_file(path: Path, limit: int) -> bytes | None:
    return path.read_bytes() if path.stat().st_size <= limit else None


def _read_member(zipped: zipfile.ZipFile, member: zipfile.ZipInfo, limit: int) -> bytes | None:
    if member.file_size > limit:
        return None
    # The standard library unpacks the other methods whole, however few bytes are asked for.
    if member.flag_bits & ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal(_("The archive is encrypted or uses an unusual compression. Save it as a plain ZIP."))
    with _refusing_damage(), zipped.open(member) as file:
        return file.read(member.file_size)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError) as error:
        raise Refusal(_("This is not a readable zip file: %(cause)s."), cause=error) from error
