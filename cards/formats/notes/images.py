"""Finds the pictures that notes refer to among the files that came with them. Nothing is ever fetched."""

import base64
import binascii
import html
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import PurePosixPath
from urllib.parse import unquote

from django.utils.translation import gettext as _

from cards.formats.notes.markdown import DEFINITION, Block, plain
from cards.schema import Picture
from hooks.base.errors import Refusal
from hooks.base.uploads import MAX_PICTURE_BYTES, Archive, PictureSet, fold_path

# Besides Markdown's own, the forms that editors add: Obsidian's ![[map.png|300]], Typora's <img> and spaces in a path.
IMAGE = re.compile(
    r"""!\[\[(?P<embed>[^\[\]|]++)[^\[\]]*+\]\]
      | (?P<linked>\[)?!\[(?P<alt>[^\[\]]*+)\] (?: \((?P<path>(?>[^()]|\([^()]*+\))*+)\) | \[(?P<label>[^\[\]]++)\] )
        (?(linked)\]\([^()]*+\))
      | (?P<tag><img\b[^<>]*+>)""",
    re.VERBOSE | re.IGNORECASE,
)
REFERENCE = re.compile(r"!\[(?P<alt>[^\[\]\n]*+)\](?!\()(?:\[(?P<label>[^\[\]\n]*+)\])?")
# Each reference is replaced by its address, which must not multiply the text.
MAX_REFERENCES = 10_000
MAX_ADDRESS_CHARACTERS = 300
ATTRIBUTE = re.compile(r"""\b(src|alt)=(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""", re.IGNORECASE)
TITLE_OR_SIZE = re.compile(r"""\s(?:"[^"]*+"|'[^']*+'|=\d*+x\d*+)$""")
URL = re.compile(r"(?!file:)[a-z][a-z0-9+.-]++:|//", re.IGNORECASE)
DATA_URI = re.compile(r"data:image/(\w{1,10})(?:\+xml)?;base64,([A-Za-z0-9+/=]++)")
# What editors write where the author gave no description.
NO_CAPTION = re.compile(r"(?:untitled|image|img|alt text|pasted image)?[\W\d_]*+(?:png|jpe?g|webp|gif)?", re.IGNORECASE)


def take_embedded(text: str) -> tuple[str, dict[str, bytes]]:
    """Some editors write pictures into the text. Each gets a file name instead, so that no prompt holds its bytes."""
    embedded: dict[str, bytes] = {}

    def name(uri: re.Match[str]) -> str:
        path = f"embedded-{len(embedded) + 1}.{uri[1].lower()}"
        try:
            embedded[path] = base64.b64decode(uri[2] + "==")
        except binascii.Error:
            embedded[path] = b""
        return path

    return DATA_URI.sub(name, text), embedded


def resolve_references(text: str) -> str:
    """Rewrites ![a map][map] as ![a map](art/map.png). Without a definition it may be no image: "Help![sic]"."""
    addresses = {found["label"].casefold(): found["address"] for found in DEFINITION.finditer(text)}

    def resolve(image: re.Match[str]) -> str:
        address = addresses.get((image["label"] or image["alt"]).casefold(), "")
        return f"![{image['alt']}]({address})" if 0 < len(address) <= MAX_ADDRESS_CHARACTERS else image[0]

    return REFERENCE.sub(resolve, text, count=MAX_REFERENCES)


def without_images(line: str) -> str:
    return IMAGE.sub("", line) if "![" in line or "<" in line else line


def images_in(blocks: list[Block]) -> Iterator[tuple[str, str]]:
    """The path and the description of each."""
    lines = (line for block in blocks if block.kind != "code" for line in block.lines if "![" in line or "<" in line)
    for image in chain.from_iterable(map(IMAGE.finditer, lines)):
        if image["embed"]:
            yield image["embed"].strip(" \\"), ""
        elif tag := image["tag"]:
            attributes = {name.lower(): html.unescape("".join(value)) for name, *value in ATTRIBUTE.findall(tag)}
            yield attributes.get("src", ""), attributes.get("alt", "")
        else:
            yield image["label"] or TITLE_OR_SIZE.sub("", image["path"].strip()).strip(" <>"), image["alt"]


class Gallery:
    """The files beside the notes. A picture is decoded when something first needs it, and a fault is reported once."""

    def __init__(self, files: Archive, folder: PurePosixPath, embedded: dict[str, bytes], warnings: list[str]) -> None:
        self.pictures = PictureSet()
        self.locate = cache(self._locate)
        self.decode = cache(self._add)
        self._files = files
        self._folder = folder
        self._embedded = embedded
        self._warnings = warnings
        self._by_name: dict[str, list[PurePosixPath]] = defaultdict(list)
        for path in files.paths:
            self._by_name[fold_path(path.name).name].append(path)

    def pictures_for(self, blocks: list[Block]) -> list[Picture]:
        """Those that can be shown, each once."""
        pictures = {}
        for written, description in images_in(blocks):
            if (path := self.locate(written)) and (asset := self.decode(path)):
                caption = plain(description[:1000]).partition("|")[0].strip()
                is_file_name = caption in (path.name, path.stem) or NO_CAPTION.fullmatch(caption)
                pictures[asset] = Picture(asset=asset, caption="" if is_file_name else caption[:200])
        return list(pictures.values())

    def _locate(self, written: str) -> PurePosixPath | None:
        if written in self._embedded:
            return self._folder / written
        name = unquote(written).replace("\\", "/")
        path = posixpath.normpath(posixpath.join(self._folder, name))
        # Obsidian gives only the file's name, and Typora its place on the author's disk.
        alike = self._by_name.get(fold_path(name).name, [])
        if URL.match(written):
            message = _("The picture “%(name).200s” is a web address, and is never fetched. Zip it with the notes.")
        elif found := self._files.find(PurePosixPath(path)) or self._files.find(self._folder / written):
            return found
        elif len(alike) == 1:
            return alike[0]
        elif alike:
            message = _("Several files could be the picture “%(name).200s”. Give its path from the notes.")
        elif self._files.paths and re.match(r"\.\./|/|\w:/|file:", path if name.startswith(".") else name):
            message = _("The picture “%(name).200s” is missing: its path leads outside the zip.")
        else:
            message = _("The picture “%(name).200s” is missing. Zip it with the notes.")
        self._warnings.append(message % {"name": name})
        return None

    def _add(self, path: PurePosixPath) -> str | None:
        """Returns its name in `pictures`."""
        asset = str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)
        try:
            content = self._embedded[asset] if asset in self._embedded else self._files.read(path, MAX_PICTURE_BYTES)
            self.pictures.add(asset, content)
        except Refusal as refusal:
            self._warnings.append(str(refusal))
            return None
        return asset
