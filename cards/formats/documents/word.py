"""Word's headings, emphasis, lists, boxes, tables and pictures. Comments, notes and hidden text become comments."""

import io
import sys
import zipfile
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from cards.formats.documents import markdown
from cards.formats.documents.markdown import Paragraph, Problem, Span, Table

# An element of lxml's, and the properties of a paragraph or a run, by their tags.
Element = Any
Properties = dict[str, Element]

W = qn("w:p").removesuffix("p")
VALUE = W + "val"
# Word saves a locked document in its older container.
OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 400 * 2**20
MAX_XML_BYTES = 80 * 2**20
MAX_COLUMNS = 63
CHARACTERS = {W + "tab": " ", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "-"}
NOTES = ("comment", "footnote", "endnote")
BOX_STYLES = ("quot", "read", "boxed", "block text", "引用")
NOT_TEXT = {W + "del", W + "moveFrom", W + "pPr"}


class WordFile:
    def __init__(self, content: bytes) -> None:
        self.document = docx.Document(io.BytesIO(content))
        styles = self.document.styles.element.iter(W + "style")
        self.styles = {style.get(W + "styleId"): _properties(style) for style in styles}
        self.inherited = cache(self._inherited)
        self.pictures = markdown.Pictures()
        self.notes = {
            (note.tag + "Reference", note.get(W + "id")): " ".join(text.text or "" for text in note.iter(W + "t"))
            for relation in self.document.part.rels.values()
            if relation.reltype.removesuffix("s").endswith(NOTES) and not relation.is_external
            for note in parse_xml(relation.target_part.blob)
        }

    def blocks(self, parent: Element, box: object = None) -> Iterator[Paragraph | Table]:
        for element in parent:
            if element.tag == W + "p":
                yield from self._paragraphs(element, box)
            elif element.tag == W + "tbl":
                rows = [list(row.iterchildren(W + "tc")) for row in element.iterchildren(W + "tr")]
                if max(map(len, rows), default=0) > 1:
                    yield [[text for cell in row for text in self._cell_texts(cell)] for row in rows]
                else:
                    yield from (block for row in rows for cell in row for block in self.blocks(cell, element))
            elif element.tag not in NOT_TEXT:
                yield from self.blocks(element, box)

    def _cell_texts(self, cell: Element) -> list[str]:
        """One for each column that it spans, so that the cells after it stay under their titles."""
        text = "\n".join(
            markdown.inline_text(block.spans) if isinstance(block, Paragraph) else " ".join(map(" ".join, block))
            for block in self.blocks(cell)
        )
        span = _value(_properties(cell.find(W + "tcPr")), "gridSpan")
        return [text] + [""] * (min(int(span or 1), MAX_COLUMNS) - 1)

    def _paragraphs(self, element: Element, box: object) -> Iterator[Paragraph | Table]:
        """The paragraph, and then what is in the text boxes that are anchored in it."""
        own = _properties(_properties(element).get(W + "pPr"))
        style = _value(own, "pStyle") or "Normal"
        name = _value(self.styles.get(style, {}), "name").lower()
        properties = self.inherited(style, "pPr") | own
        spans, sizes, text_boxes = [], [], []
        for run in _runs(element):
            parts = _properties(run)
            font = _properties(parts.get(W + "rPr"))
            font = self.inherited(style, "rPr") | self.inherited(_value(font, "rStyle"), "rPr") | font
            spans += list(self._spans(run, font))
            if W + "t" in parts and (parts[W + "t"].text or "").strip():
                sizes.append(float(_value(font, "sz") or 21) / 2)
            if parts.keys() - {W + "rPr", W + "t"}:
                # Word writes a text box twice, for newer and for older readers.
                text_boxes += list(run.iter(W + "txbxContent"))[:1]
        if any(span.text.strip() for span in spans) and not name.startswith(("toc ", "contents ")):
            yield Paragraph(
                spans,
                size=min(sizes, default=0),
                level=_level(name, properties) if sizes else 0,
                is_item=W + "numPr" in properties and _value(_properties(properties[W + "numPr"]), "numId") != "0",
                box=box or (style if _is_boxed(name, properties) else None),
            )
        for text_box in text_boxes:
            yield from self.blocks(text_box, text_box)

    def _spans(self, run: Element, font: Properties) -> Iterator[Span]:
        text = "".join((part.text or "") if part.tag == W + "t" else CHARACTERS.get(part.tag, "") for part in run)
        is_hidden = _is_on(font, "vanish") or _is_on(font, "strike")
        marks = markdown.emphasis(is_bold=_is_on(font, "b"), is_italic=_is_on(font, "i"))
        yield _comment(text) if is_hidden and text.strip() else Span(text, marks)
        for part in run:
            if note := self.notes.get((part.tag, part.get(W + "id"))):
                yield _comment(note)
            elif len(part) and part.tag != W + "rPr" and not is_hidden:
                yield from self._picture(part)

    def _picture(self, drawing: Element) -> Iterator[Span]:
        for image in islice(drawing.iter(qn("a:blip"), "{*}imagedata"), 1):
            if part := self.document.part.related_parts.get(image.get(qn("r:embed")) or image.get(qn("r:id"))):
                yield self.pictures.span(part.blob, part.content_type.removeprefix("image/"), part.partname.filename)

    def _inherited(self, style_id: str, kind: str) -> Properties:
        """What a style, and those that it is based on, give to a paragraph ("pPr") or to a run ("rPr")."""
        if not (style := self.styles.get(style_id)):
            return {}
        return self.inherited(_value(style, "basedOn"), kind) | _properties(style.get(W + kind))


def _level(style_name: str, properties: Properties) -> int:
    """The title has 1, Word's first level 2, and body text 0."""
    if style_name == "title":
        return 1
    if style_name.startswith("heading ") and style_name[8:].isdecimal():
        return int(style_name[8:]) + 1
    outline_level = _value(properties, "outlineLvl")
    return 0 if outline_level in ("", "9") else int(outline_level) + 2


def _is_boxed(style_name: str, properties: Properties) -> bool:
    is_framed = W + "left" in _properties(properties.get(W + "pBdr"))
    is_shaded = properties.get(W + "shd", {}).get(W + "fill", "auto") not in ("auto", "FFFFFF")
    return is_framed or is_shaded or any(word in style_name for word in BOX_STYLES)


def _runs(parent: Element) -> Iterator[Element]:
    """Also those in links and in tracked insertions."""
    for element in parent:
        if element.tag == W + "r":
            yield element
        elif element.tag not in NOT_TEXT:
            yield from _runs(element)


def _properties(parent: Element) -> Properties:
    return {} if parent is None else {element.tag: element for element in parent}


def _value(properties: Properties, name: str) -> str:
    return properties[W + name].get(VALUE, "on") if W + name in properties else ""


def _is_on(properties: Properties, name: str) -> bool:
    return _value(properties, name) not in ("", "0", "false", "off")


def _comment(text: str) -> Span:
    return Span(f"<!-- {' '.join(text.replace('-->', '→').split())} -->", None)


def read_word(content: bytes) -> list[Paragraph | Table]:
    if content.startswith(OLD_CONTAINER) and "EncryptedPackage".encode("utf-16-le") in content:
        sys.exit(Problem.LOCKED)
    sizes = [(member.filename, member.file_size) for member in zipfile.ZipFile(io.BytesIO(content)).infolist()]
    xml_bytes = sum(size for name, size in sizes if name.endswith(".xml"))
    if xml_bytes > MAX_XML_BYTES or sum(size for _name, size in sizes) > MAX_UNPACKED_BYTES:
        sys.exit(Problem.TOO_LARGE)
    file = WordFile(content)
    blocks = list(file.blocks(file.document.element.body))
    if file.pictures.size and not any(block.text if isinstance(block, Paragraph) else block for block in blocks):
        sys.exit(Problem.NO_TEXT)
    markdown.find_headings([block for block in blocks if isinstance(block, Paragraph)])
    return blocks


if __name__ == "__main__":
    markdown.run_converter(read_word)
