"""Takes a card's JSON and its picture out of a PNG, a CHARX or a JSON file. A refusal names the place in the file."""

import base64
import binascii
import io
import json
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from pathlib import PurePosixPath
from typing import Any, NoReturn

from django.utils.translation import gettext as _

from hooks.base.errors import OverLimit, Refusal
from hooks.base.text import clean_text
from hooks.base.uploads import MAX_PICTURE_BYTES, Archive, open_zip

MEGABYTE = 2**20
# Published cards reach a few megabytes.
MAX_FILE_BYTES = 100 * MEGABYTE
# The card's JSON, as a file of its own or unpacked from a PNG or a CHARX.
MAX_JSON_BYTES = 64 * MEGABYTE
# Strings, commas and opening brackets. Parsed, a small value takes twenty times its bytes.
MAX_JSON_TOKENS = 3_000_000
# Greetings, scripts, declarations, and the keys of one entry.
MAX_LIST_ITEMS = 2_000
TOKEN = re.compile(rb'"(?>[^"\\]++|\\.)*+"?|[,\[{]', re.DOTALL)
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
MAX_CHUNKS = 50_000
MAX_ENCODED_BYTES = MAX_JSON_BYTES * 4 // 3
ABSENT: tuple[object, ...] = (None, "", [], {})
URL_SAFE = bytes.maketrans(b"-_", b"+/")


@dataclass(slots=True)
class JsonNode:
    """A value and where it stands in the file. A null or an empty string counts as absent everywhere."""

    value: Any
    where: str
    warnings: list[str]

    def __bool__(self) -> bool:
        return self.value not in ABSENT

    def fields(self) -> dict[str, Any]:
        if self and not isinstance(self.value, dict):
            self.refuse(_("an object is expected here."))
        return self.value or {}

    def get(self, name: str) -> Any:
        """The raw field, or None. Unlike `child`, it never refuses a value of the wrong type."""
        return self.value.get(name) if isinstance(self.value, dict) else None

    def child(self, *names: str) -> "JsonNode":
        """The first of these fields that is present."""
        name = next((name for name in names if self.get(name) not in ABSENT), names[0])
        return JsonNode(self.get(name), f"{self.where}.{name}".lstrip("."), self.warnings)

    def items(self, limit: int = MAX_LIST_ITEMS) -> list["JsonNode"]:
        """A lone value stands for a list of one."""
        if not isinstance(self.value, list):
            return [self] if self else []
        self.check_length(limit)
        nodes = (JsonNode(item, f"{self.where}[{index}]", self.warnings) for index, item in enumerate(self.value))
        return list(filter(None, nodes))

    def text(self) -> str:
        """A list of strings reads as lines."""
        if not isinstance(text := self.value, str):
            lines = self.value if isinstance(self.value, list) else [self.value]
            if any(line and isinstance(line, dict | list) for line in lines):
                self.refuse(_("text is expected here."))
            written = (line for line in lines if type(line) in (str, int, float))
            text = "\n".join(line if isinstance(line, str) else str(line).removesuffix(".0") for line in written)
        return clean_text(text).replace("\r\n", "\n").removeprefix("\ufeff")

    def check_length(self, limit: int) -> None:
        if len(self.value) > limit:
            message = _("it has %(count)d items, and the limit is %(limit)d.")
            self.refuse(message % {"count": len(self.value), "limit": limit})

    def refuse(self, problem: object) -> NoReturn:
        message = _("The card cannot be read at %(where).200s: %(problem)s")
        raise Refusal(message, where=clean_text(self.where), problem=clean_text(str(problem)))


def unpack(content: bytes) -> tuple[JsonNode, bytes | None]:
    is_png = content.startswith(PNG_SIGNATURE)
    chunks = list(_chunks(content)) if is_png else []
    if is_png and (text := _card_text(chunks)) is not None:
        # Pillow refuses a picture that has a large text chunk.
        pixels = (chunk for kind, chunk in chunks if kind in PIXEL_CHUNKS)
        return _parse_document(text), b"".join([PNG_SIGNATURE, *pixels])
    if zipfile.is_zipfile(io.BytesIO(content)):
        return _unpack_charx(open_zip(content, strict=False))
    if content.startswith(b"PK\x03\x04"):
        raise Refusal(_("The archive is cut short. Download or export it again."))
    if is_png or content.startswith(OTHER_PICTURES):
        message = _(
            "This picture holds no card. Cards are PNG files with a “chara” or “ccv3” text chunk, which chat "
            "apps and image editors often remove: use the original file."
        )
        raise Refusal(message)
    document = _parse_document(content)
    return document, _inline_picture(_portrait_uri(document))


def find_card_file(files: Archive) -> PurePosixPath | None:
    """A card that was unpacked and zipped again sits inside a folder."""
    found = (path for path in files.paths if path.name.lower() == CARD_FILE and len(path.parts) <= 2)
    return min(found, key=lambda path: len(path.parts), default=None)


def _parse_document(content: bytes) -> JsonNode:
    if len(content) > MAX_JSON_BYTES:
        _refuse_large_json()
    # The quick count includes punctuation inside strings, so only a file that fails it needs the exact one.
    may_have_too_many = sum(map(content.count, b'",[{')) > MAX_JSON_TOKENS
    if may_have_too_many and any(islice(TOKEN.finditer(content), MAX_JSON_TOKENS, None)):
        raise Refusal(_("The card’s JSON has more than %(limit)d values and separators."), limit=MAX_JSON_TOKENS)
    try:
        value = json.loads(content, strict=False)
    except json.JSONDecodeError as error:
        message = _("This is not a PNG or CHARX card, nor valid JSON: line %(line)d, column %(column)d: %(error)s.")
        raise Refusal(message, line=error.lineno, column=error.colno, error=error.msg) from error
    except UnicodeDecodeError as error:
        message = _("This is not a PNG or CHARX card, nor UTF-8 text (see byte %(byte)d). Save JSON as UTF-8.")
        raise Refusal(message, byte=error.start) from error
    except ValueError as error:
        raise Refusal(_("The card’s JSON holds a number with thousands of digits.")) from error
    except RecursionError as error:
        raise Refusal(_("The card’s JSON is nested too deeply.")) from error
    if not isinstance(value, dict):
        raise Refusal(_("This JSON is not a card or a lorebook: it should be one object, starting with “{”."))
    return JsonNode(value, "", [])


def _refuse_large_json() -> NoReturn:
    raise Refusal(_("The card’s JSON, unpacked, is larger than %(limit)d MB."), limit=MAX_JSON_BYTES // MEGABYTE)


def _unpack_charx(files: Archive) -> tuple[JsonNode, bytes | None]:
    """Only the card and its portrait are ever unpacked."""
    if not (card_file := find_card_file(files)):
        raise Refusal(_("The archive has no “card.json”, so it is not a CHARX card."))
    document = _parse_document(files.read(card_file, MAX_JSON_BYTES))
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
    with suppress(binascii.Error):
        return base64.b64decode(uri.partition(",")[2].encode(errors="replace")) if uri.startswith("data:") else None
    return None


def _card_text(chunks: list[tuple[bytes, memoryview]]) -> bytes | None:
    """Pillow reads a PNG's text chunks too, but caps them at 1 MB and decodes the image to reach them."""
    texts = [(kind, chunk[HEADER.size : -CRC_BYTES]) for kind, chunk in chunks if kind in TEXT_CHUNKS]
    for keyword, (kind, body) in product(KEYWORDS, texts):
        if bytes(body[: len(keyword) + 1]).lower() == keyword + b"\0":
            try:
                return _json_in(kind, body[len(keyword) + 1 :])
            except (zlib.error, binascii.Error) as error:
                message = _("The picture’s “%(chunk)s” chunk is damaged: %(error)s")
                raise Refusal(message, chunk=keyword.decode(), error=error) from error
    if not any(kind == b"IEND" for kind, _chunk in chunks):
        raise Refusal(_("The picture is cut short before its card. Download or export it again."))
    return None


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Each whole chunk of text or pixels, with its kind."""
    start, kind = len(PNG_SIGNATURE), b""
    for _count in range(MAX_CHUNKS):
        if kind == b"IEND" or start + HEADER.size > len(content):
            return
        length, kind = HEADER.unpack_from(content, start)
        end = start + HEADER.size + length + CRC_BYTES
        if kind in TEXT_CHUNKS + PIXEL_CHUNKS and end <= len(content):
            yield kind, memoryview(content)[start:end]
        start = end
    raise Refusal(_("The picture has more than %(limit)d chunks."), limit=MAX_CHUNKS)


def _json_in(kind: bytes, body: memoryview) -> bytes:
    text = _inflate(body[1:]) if kind == b"zTXt" else bytes(body)
    if kind == b"iTXt":
        # It has a compression flag and a method, then a language and a translated keyword that each end with NUL.
        text = text[2:].split(b"\0", 2)[-1]
        text = _inflate(memoryview(text)) if any(body[:1]) else text
    # Some editors write the JSON as it is, and some leave out the padding.
    return text if text[:80].lstrip().startswith(b"{") else base64.b64decode(text.translate(URL_SAFE) + b"==")


def _inflate(packed: memoryview) -> bytes:
    # Measuring comes first, a piece at a time, so that a bomb never sits in memory.
    inflater, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), 4096):
        size += len(inflater.decompress(packed[start : start + 4096]))
        if size > MAX_ENCODED_BYTES:
            _refuse_large_json()
        if inflater.eof:
            break
    return zlib.decompress(packed, bufsize=size)
