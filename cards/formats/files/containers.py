"""Takes a card's JSON and its picture out of a PNG, a CHARX or a JSON file."""

import base64
import binascii
import io
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from django.utils.translation import gettext as _

from cards.formats.files.document import MAX_CHUNKS, MAX_JSON_BYTES, JsonNode, parse_document, refuse_large_json
from hooks.base.errors import OverLimit, Refusal
from hooks.base.uploads import MAX_PICTURE_BYTES, Archive, open_zip

# JPEG, GIF and WebP.
OTHER_PICTURES = (b"\xff\xd8\xff", b"GIF8", b"RIFF")
CARD_FILE = "card.json"
ASSET_URI = re.compile(r"(?:embedd?ed://|__asset:)/?(.+)")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# The first that a file has wins.
KEYWORDS = (b"ccv3", b"chara")
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
HEADER = struct.Struct(">I4s")
CRC_BYTES = 4
MAX_ENCODED_BYTES = MAX_JSON_BYTES * 4 // 3
URL_SAFE = bytes.maketrans(b"-_", b"+/")


def unpack(content: bytes) -> tuple[JsonNode, bytes | None]:
    is_png = content.startswith(PNG_SIGNATURE)
    if is_png and (text := card_text(content)) is not None:
        return parse_document(text), bare_picture(content)
    if zipfile.is_zipfile(io.BytesIO(content)):
        return _unpack_charx(open_zip(content, strict=False))
    if content.startswith(b"PK\x03\x04"):
        raise Refusal(_("The archive is cut short. Download or export it again."))
    if is_png or content.startswith(OTHER_PICTURES):
        raise Refusal(
            _(
                "This picture holds no card. Cards are PNG files with a “chara” or “ccv3” text chunk, which chat "
                "apps and image editors often remove: use the original file."
            )
        )
    document = parse_document(content)
    return document, _inline_picture(_portrait_uri(document))


def find_card_file(files: Archive) -> PurePosixPath | None:
    """A card that was unpacked and zipped again sits inside a folder."""
    found = (path for path in files.paths if path.name.lower() == CARD_FILE and len(path.parts) <= 2)
    return min(found, key=lambda path: len(path.parts), default=None)


def _unpack_charx(files: Archive) -> tuple[JsonNode, bytes | None]:
    """Only the card and its portrait are ever unpacked."""
    if not (card_file := find_card_file(files)):
        raise Refusal(_("The archive has no “card.json”, so it is not a CHARX card."))
    document = parse_document(files.read(card_file, MAX_JSON_BYTES))
    uri = _portrait_uri(document)
    if not (asset := ASSET_URI.fullmatch(uri)):
        return document, _inline_picture(uri)
    if path := files.find(card_file.parent / asset[1]):
        with suppress(OverLimit):
            return document, files.read(path, MAX_PICTURE_BYTES)
    document.warnings.append(_("The portrait “%(name).100s” is missing or too large.") % {"name": asset[1]})
    return document, None


def _portrait_uri(document: JsonNode) -> str:
    """Where a V3 card keeps its main icon."""
    assets = (document.child("data") or document).get("assets")
    icons = [a for a in assets if isinstance(a, dict) and a.get("type") == "icon"] if isinstance(assets, list) else []
    uri = min(icons, key=lambda icon: icon.get("name") != "main", default={}).get("uri")
    return uri if isinstance(uri, str) else ""


def _inline_picture(uri: str) -> bytes | None:
    """The content of a `data:` URI. Nothing is fetched from any other."""
    try:
        return base64.b64decode(uri.partition(",")[2].encode(errors="replace")) if uri.startswith("data:") else None
    except binascii.Error:
        return None


def card_text(content: bytes) -> bytes | None:
    """Pillow reads a PNG's text chunks too, but caps them at 1 MB and decodes the image to reach them."""
    found: dict[bytes, tuple[bytes, memoryview]] = {}
    last = b""
    for last, chunk in _chunks(content):
        if last in TEXT_CHUNKS:
            body = chunk[HEADER.size : -CRC_BYTES]
            keyword = bytes(body[:80]).partition(b"\0")[0]
            found.setdefault(keyword.lower(), (last, body[len(keyword) + 1 :]))
    for keyword in KEYWORDS:
        if keyword in found:
            try:
                text = _text_of(*found[keyword])
                # Some editors write the JSON as it is, and some leave out the padding.
                is_json = text[:80].lstrip().startswith(b"{")
                return text if is_json else base64.b64decode(text.translate(URL_SAFE) + b"==")
            except (zlib.error, binascii.Error) as error:
                message = _("The picture’s “%(chunk)s” chunk is damaged: %(error)s")
                raise Refusal(message, chunk=keyword.decode(), error=error) from error
    if last != b"IEND":
        raise Refusal(_("The picture is cut short before its card. Download or export it again."))
    return None


def bare_picture(content: bytes) -> bytes:
    return b"".join([PNG_SIGNATURE, *(chunk for kind, chunk in _chunks(content) if kind in PIXEL_CHUNKS)])


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start = len(PNG_SIGNATURE)
    for _count in range(MAX_CHUNKS):
        if start + HEADER.size > len(content):
            return
        length, kind = HEADER.unpack_from(content, start)
        end = start + HEADER.size + length + CRC_BYTES
        if end > len(content):
            return
        yield kind, memoryview(content)[start:end]
        if kind == b"IEND":
            return
        start = end
    raise Refusal(_("The picture has more than %(limit)d chunks."), limit=MAX_CHUNKS)


def _text_of(kind: bytes, body: memoryview) -> bytes:
    if kind == b"tEXt":
        return bytes(body)
    if kind == b"zTXt":
        return _inflate(body[1:])
    # iTXt has a compression flag and a method, then a language and a translated keyword that each end with NUL.
    text = bytes(body[2:]).split(b"\0", 2)[-1]
    return _inflate(memoryview(text)) if any(body[:1]) else text


def _inflate(packed: memoryview) -> bytes:
    # Measuring comes first, a piece at a time, so that a bomb never sits in memory.
    inflater, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), 4096):
        size += len(inflater.decompress(packed[start : start + 4096]))
        if size > MAX_ENCODED_BYTES:
            refuse_large_json()
        if inflater.eof:
            break
    return zlib.decompress(packed, bufsize=size)
