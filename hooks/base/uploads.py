"""Reads what a skill, a module or a card brings: the files of a zip or a folder, and its pictures.

Each picture is redrawn from its pixels alone, since a file's metadata can hold its author's secrets.
"""

import io
import os
import re
import subprocess
import sys
import threading
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _
from PIL import Image

from hooks.base import shrink
from hooks.base.errors import Busy, OverLimit, Refusal
from hooks.base.text import clean_text

MAX_FILES = 50_000
DIRECTORY_RECORD = b"PK\x01\x02"
ENCRYPTED, UTF8_NAME = 0x1, 0x800
LEAVES_THE_ZIP = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")

# Gives a file's content or, if it has more bytes than the number given, None.
Reader = Callable[[int], bytes | None]
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
PICTURE_SIZE = (2000, 2000)
PORTRAIT_SIZE = (512, 768)
MAX_PICTURE_BYTES = 64 * 2**20
MAX_PICTURE_PIXELS = 36_000_000
# For one skill or module.
MAX_PICTURES = 200
MAX_TOTAL_PIXELS = 600_000_000
# A picture of this size takes 8 MB when decoded, which the server's own process can afford.
SMALL_PIXELS = 2_000_000
MAX_SECONDS = 30
# Any player can send a portrait, so only this many large ones are taken at once.
MAX_LARGE_PORTRAITS = 4

_large_portraits = threading.BoundedSemaphore(MAX_LARGE_PORTRAITS)
_decoder = threading.Lock()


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
    with _refusing_bad_zip():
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
    files = {_tidy(path.relative_to(folder).as_posix()): path for path in files_in(folder)}
    return Archive({PurePosixPath(name): partial(_read_file, path) for name, path in files.items()})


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
    with _refusing_bad_zip(), zipped.open(member) as file:
        return file.read(member.file_size)


@contextmanager
def _refusing_bad_zip() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError) as error:
        raise Refusal(_("This is not a readable zip file: %(cause)s."), cause=error) from error


class PictureSet:
    """The WebP images of one skill or module, by name."""

    def __init__(self) -> None:
        self.images: dict[str, bytes] = {}
        self._pixels = 0

    def add(self, name: str, content: bytes) -> None:
        pixels = count_pixels(name, content)
        if len(self.images) >= MAX_PICTURES or self._pixels + pixels > MAX_TOTAL_PIXELS:
            message = _(
                "There is no room for “%(name).200s”: the limit is %(count)d pictures and %(total)d megapixels in all."
            )
            raise OverLimit(message, name=name, count=MAX_PICTURES, total=MAX_TOTAL_PIXELS // 10**6)
        self._pixels += pixels
        self.images[name] = _redraw(name, content, pixels, PICTURE_SIZE)


def make_portrait(content: bytes) -> bytes:
    """Raises Busy if the picture is large and too many others are waiting."""
    name = _("portrait")
    if (pixels := count_pixels(name, content)) <= SMALL_PIXELS:
        return _redraw(name, content, pixels, PORTRAIT_SIZE)
    if not _large_portraits.acquire(blocking=False):
        raise Busy(_("The server is busy with other large portraits. Try again in a few seconds."))
    try:
        return _redraw(name, content, pixels, PORTRAIT_SIZE)
    finally:
        _large_portraits.release()


def count_pixels(name: str, content: bytes) -> int:
    with _refusing_bad_picture(name), Image.open(io.BytesIO(content), formats=shrink.FORMATS) as image:
        if (pixels := image.width * image.height) > MAX_PICTURE_PIXELS:
            raise Image.DecompressionBombError
        return pixels


def _redraw(name: str, content: bytes, pixels: int, size: tuple[int, int]) -> bytes:
    """Large pictures go one at a time to a process of low priority, whose memory the system gets back when it ends."""
    with _refusing_bad_picture(name):
        if pixels <= SMALL_PIXELS:
            return shrink.shrink(content, size)
        # -P keeps this package's modules from hiding the standard library's.
        command = [sys.executable, "-P", shrink.__file__, *map(str, size)]
        with _decoder:
            return subprocess.run(command, input=content, capture_output=True, timeout=MAX_SECONDS, check=True).stdout


@contextmanager
def _refusing_bad_picture(name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        message = _("The picture “%(name).200s” has more than %(limit)d megapixels.")
        raise OverLimit(message, name=name, limit=MAX_PICTURE_PIXELS // 10**6) from error
    except (OSError, SyntaxError, ValueError, subprocess.SubprocessError) as error:
        raise Refusal(_("“%(name).200s” cannot be read as a PNG, JPEG, WebP or GIF picture."), name=name) from error


def is_picture(path: PurePosixPath) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def find_picture(asset: str, pictures: Mapping[str, str]) -> str | None:
    """Takes the picture's path in any letter case or, if no other has it, its file name with or without the ending."""
    if asset in pictures:
        return pictures[asset]
    wanted = fold_path(asset)
    paths = [(fold_path(name), stored) for name, stored in pictures.items()]
    found = {stored for path, stored in paths if path == wanted}
    found = found or {stored for path, stored in paths if str(wanted) in (path.name, path.stem)}
    return found.pop() if len(found) == 1 else None


def asset_names(pictures: Iterable[str]) -> frozenset[str]:
    """What a script may call its pictures: each by its path and, if no other has the same, by its file name."""
    paths = list(pictures)
    names = Counter(fold_path(path).name for path in paths)
    return frozenset([*paths, *(PurePosixPath(path).name for path in paths if names[fold_path(path).name] == 1)])
