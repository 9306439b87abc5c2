"""Portraits, and the pictures that a skill or a module brings for its handouts and image blocks.

Each is redrawn from its pixels alone, since a file's metadata can hold its author's secrets.
"""

import io
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePosixPath

from django.utils.translation import gettext as _
from PIL import Image

from hooks.base import shrink
from hooks.base.archives import fold_path
from hooks.base.errors import Busy, OverLimit, Refusal

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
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
    with _refusing_damage(name), Image.open(io.BytesIO(content), formats=shrink.FORMATS) as image:
        if (pixels := image.width * image.height) > MAX_PICTURE_PIXELS:
            raise Image.DecompressionBombError
        return pixels


def _redraw(name: str, content: bytes, pixels: int, size: tuple[int, int]) -> bytes:
    """Large pictures go one at a time to a process of low priority, whose memory the system gets back when it ends."""
    with _refusing_damage(name):
        if pixels <= SMALL_PIXELS:
            return shrink.shrink(content, size)
        # -P keeps this package's modules from hiding the standard library's.
        command = [sys.executable, "-P", shrink.__file__, *map(str, size)]
        with _decoder:
            return subprocess.run(command, input=content, capture_output=True, timeout=MAX_SECONDS, check=True).stdout


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        message = _("The picture “%(name).200s” has more than %(limit)d megapixels.")
        raise OverLimit(message, name=name, limit=MAX_PICTURE_PIXELS // 10**6) from error
    except (OSError, SyntaxError, ValueError, subprocess.SubprocessError) as error:
        raise Refusal(_("“%(name).200s” cannot be read as a PNG, JPEG, WebP or GIF picture."), name=name) from error


def is_picture(path: PurePosixPath) -> bool:
    return path.suffix.lower() in SUFFIXES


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
