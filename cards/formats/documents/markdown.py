"""Writes a document's paragraphs and tables as Markdown, and finds its headings."""

import base64
import gc
import os
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import psutil

Table = list[list[str]]

BULLET = re.compile(r"^\s*+(?:[•●○◦▪■□◆◇►▶‣⁃·\uf000-\uf8ff]\s*+|[–-]\s++)")
SOFT_HYPHEN = "\xad"
# Type that is this much larger than the body's is a heading's.
HEADING_SCALE = 1.07
# "4.1" and "（一）" are under "4." and "四、" that are set in the same type.
SUBSECTION_NUMBER = re.compile(r"[(（]|\d++\.\d")
HEADING_LENGTHS = range(2, 121)
MAX_PICTURE_BYTES = 40 * 2**20


class Problem(IntEnum):
    """Exit codes. Any other than these and 0 means a damaged file."""

    LOCKED = 10
    NO_TEXT = 11
    TOO_LARGE = 12


class Span(NamedTuple):
    text: str
    # What stands on both sides of it: "", "*", "**" or "***". None for text that is Markdown already.
    emphasis: str | None = ""


@dataclass(slots=True)
class Paragraph:
    spans: list[Span]
    size: float
    # In the document's own outline, from 1.
    level: int = 0
    is_item: bool = False
    # Neighbours in the same box are one quotation.
    box: object = None

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans if span.emphasis is not None).strip()


class Pictures:
    """Writes pictures into the text while there is room. The others are only named, and so reported as missing."""

    def __init__(self) -> None:
        self.size = 0

    def span(self, content: bytes, kind: str, name: str) -> Span:
        self.size += len(content)
        if kind.isalpha() and self.size <= MAX_PICTURE_BYTES:
            return Span(f"![](data:image/{kind};base64,{base64.b64encode(content).decode()})", None)
        return Span(f"![]({name})", None)


def run_converter(read: Callable[[bytes], list[Paragraph | Table]]) -> None:
    """The program's first argument is the most memory that it may take, in bytes."""
    threading.Thread(target=_exit_past, args=[int(sys.argv[1])], daemon=True).start()
    if sys.platform != "win32":
        os.nice(10)
    # Nearly all that it builds is needed to the end.
    gc.set_threshold(100_000)
    sys.stdout.buffer.write(as_markdown(read(sys.stdin.buffer.read())).encode(errors="replace"))


def _exit_past(max_bytes: int) -> None:
    while psutil.Process().memory_info().rss < max_bytes:
        time.sleep(0.05)
    os._exit(Problem.TOO_LARGE)


def emphasis(*, is_bold: bool, is_italic: bool) -> str:
    return "**" * is_bold + "*" * is_italic


def as_markdown(blocks: list[Paragraph | Table]) -> str:
    pieces = []
    for above, block in zip([[], *blocks], blocks, strict=False):
        if isinstance(block, Paragraph):
            margin = "> " if block.box else ""
            pieces += [_gap(above, block), margin, _paragraph_text(block).replace("\n", f"  \n{margin}")]
        else:
            pieces += ["\n\n", _table_text(block)]
    return "".join(pieces).replace(SOFT_HYPHEN, "").lstrip("\n") + "\n"


def _gap(above: Paragraph | Table, paragraph: Paragraph) -> str:
    if not isinstance(above, Paragraph) or above.box != paragraph.box:
        return "\n\n"
    if above.is_item and paragraph.is_item and not (above.level or paragraph.level):
        return "\n"
    return "\n>\n" if paragraph.box else "\n\n"


def inline_text(spans: Iterable[Span]) -> str:
    pieces = []
    for marks, run in groupby(spans, lambda span: span.emphasis):
        text = "".join(span.text for span in run)
        if marks is not None and text.strip():
            text = text.replace("*", r"\*")
            text = text.replace(text.strip(), marks + text.strip() + marks, 1)
        pieces.append(text)
    return "".join(pieces).strip()


def _paragraph_text(paragraph: Paragraph) -> str:
    if paragraph.level:
        others = inline_text(span for span in paragraph.spans if span.emphasis is None)
        return f"{'#' * min(paragraph.level, 6)} {' '.join(paragraph.text.split())}\n{others}".strip()
    first, *rest = paragraph.spans
    text = inline_text([first._replace(text=BULLET.sub("", first.text)), *rest])
    return f"- {text}" if paragraph.is_item or BULLET.match(first.text) else text


def _table_text(table: Table) -> str:
    width = max(map(len, table))
    rows = (row + [""] * (width - len(row)) for row in [table[0], ["---"] * width, *table[1:]])
    lines = (" | ".join(cell.replace("|", r"\|").replace("\n", "<br>") for cell in row) for row in rows)
    return "\n".join(f"| {line} |" for line in lines)


def find_headings(paragraphs: list[Paragraph]) -> None:
    """Headings rank by the outline where it has them, and else by their size beside those that it has."""
    sizes: Counter[float] = Counter()
    for paragraph in paragraphs:
        sizes[paragraph.size] += 0 if paragraph.level else len(paragraph.text)
    body = max(sizes, key=lambda size: (sizes[size], -size), default=0)
    short = [item for item in paragraphs if not item.level and len(item.text) in HEADING_LENGTHS]
    outlined = [item for item in paragraphs if item.level]
    large = [item for item in short if item.size > body * HEADING_SCALE and not item.text.endswith((".", "。"))]
    if len(outlined) + len(large) < 2:
        large += [item for item in short if all(span.emphasis == "**" or not span.text.strip() for span in item.spans)]
    level_of = {item.size: item.level for item in reversed(outlined)}

    def rank(item: Paragraph) -> tuple[int, float, bool]:
        if level := item.level or (item.size > body and level_of.get(item.size)):
            return level, 0, False
        under = max((level for size, level in level_of.items() if size > item.size), default=0)
        return under, 1 / item.size, bool(SUBSECTION_NUMBER.match(item.text))

    ranks = [(item, rank(item)) for item in outlined + large]
    levels = {key: level for level, key in enumerate(sorted({key for _item, key in ranks}), 1)}
    for item, key in ranks:
        item.level = levels[key]
    # A box that starts with a heading of the outline is a section of its own.
    for item in outlined:
        item.box = None
