"""A PDF's text as paragraphs, boxes and tables, without its running heads and page numbers.

Books are full of art that is slow to draw, so pictures are taken only under headings that match its second argument.
"""

import ctypes
import io
import re
import sys
import unicodedata
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

import pypdfium2
from pypdfium2 import raw

from cards.formats.documents import layout, markdown
from cards.formats.documents.layout import UNSPACED, Area, Frame, Text, rows_of
from cards.formats.documents.markdown import BULLET, SOFT_HYPHEN, Paragraph, Problem, Span, Table

MAX_PAGES = 3_000
# A scan often has a stamp or a page number as text.
MIN_LETTERS_PER_PAGE = 20
# PDFium gives one of these for a hyphen that ends a line.
HYPHENS = "\x02\ufffe"
LINE = re.compile(rf"[^\s{HYPHENS}][^\r\n{HYPHENS}]*+[{HYPHENS}]?")
WORD = re.compile(rf"(?!\s){UNSPACED.pattern}|[^\s{UNSPACED.pattern[1:]}++")
# Ligatures, and the radicals that some fonts give for Chinese characters.
STAND_IN = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
# In sizes of type. Words that take more have a gap between them, as a table's cells do.
MAX_WIDTH_PER_BYTE = 0.6
BOLD = re.compile(rb"bold|black|heavy|demi", re.IGNORECASE)
ITALIC = re.compile(rb"ital|oblique|-it$", re.IGNORECASE)
PAGE_NUMBER = re.compile(r"\W*+(?:page|p\.|第)?\W*+(?>(?:of|页|共)\W*+)*+", re.IGNORECASE)
BREAK_IN_A_WORD = re.compile(rf"{SOFT_HYPHEN}\n(?=[a-z\d/+)])|\n(?={UNSPACED.pattern})|(?<={UNSPACED.pattern})\n")
BROKEN_WORD = re.compile(r"(\w++)-\n(\w++)")
NUMBERED = re.compile(r"\d{1,2}[.)、] ?\D")
# A smaller picture is an ornament.
MIN_PICTURE_POINTS = 50
MAX_PIXELS_PER_POINT = 3
MAX_PICTURE_PIXELS = 2_000


def read_pdf(content: bytes) -> list[Paragraph | Table]:
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        sys.exit(Problem.LOCKED if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else 1)
    if len(document) > MAX_PAGES:
        sys.exit(Problem.TOO_LARGE)
    pages = [Page(page, number) for number, page in enumerate(document)]
    texts = [area for page in pages for area in page.areas if isinstance(area, Text)]
    _drop_running_heads([page.areas for page in pages], texts)
    flow = Flow(texts)
    for page in pages:
        flow.add_page(page)
    paragraphs = [block for block in flow.blocks if isinstance(block, Paragraph)]
    if sum(len(paragraph.text) for paragraph in paragraphs) < MIN_LETTERS_PER_PAGE * len(pages):
        sys.exit(Problem.NO_TEXT)
    outline = {"".join(item.get_title().casefold().split()): item.level + 1 for item in document.get_toc()}
    for paragraph in paragraphs:
        paragraph.level = outline.get("".join(paragraph.text.casefold().split()), 0)
    markdown.find_headings(paragraphs)
    _add_pictures(flow, document, wanted=re.compile(sys.argv[2], re.IGNORECASE))
    return flow.blocks


class Page:
    def __init__(self, page: Any, number: int) -> None:
        left, bottom, right, top = page.get_bbox()
        self.number = number
        self.sheet = Area(left, 0, right, top - bottom)
        drawings: list[Area] = []
        images: list[Area] = []
        for shape in page.get_objects([raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
            x0, y0, x1, y1 = shape.get_bounds()
            (drawings if shape.type == raw.FPDF_PAGEOBJ_PATH else images).append(Area(x0, top - y1, x1, top - y0))
        words = list(PageText(page, top).words())
        page.close()
        large = [image for image in images if min(image.width, image.height) > MIN_PICTURE_POINTS]
        # One that has words on it is a background.
        self.pictures = [image for image in large if self.sheet.holds(image) and not any(map(image.holds, words))]
        self.areas = layout.areas_of(words, drawings, self.sheet)

    def draw(self, picture: Area, document: Any) -> bytes:
        """As a JPEG, without a reader's annotations."""
        page, sheet, output = document[self.number], self.sheet, io.BytesIO()
        page.set_rotation(0)
        margins = (picture.left - sheet.left, sheet.bottom - picture.bottom, sheet.right - picture.right, picture.top)
        scale = min(MAX_PIXELS_PER_POINT, MAX_PICTURE_PIXELS / max(picture.width, picture.height))
        bitmap = page.render(scale, crop=[max(margin, 0) for margin in margins], draw_annots=False)
        bitmap.to_pil().save(output, "JPEG", quality=90)
        return output.getvalue()


def _add_pictures(flow: "Flow", document: Any, wanted: re.Pattern[str]) -> None:
    pictures, heading = markdown.Pictures(), None
    for count, block in enumerate(flow.blocks, 1):
        if isinstance(block, Paragraph) and block.level:
            heading = block if wanted.search(block.text) else None
        for page, picture in flow.pictures[count]:
            if heading:
                heading.spans.append(pictures.span(page.draw(picture, document), "jpeg", f"page-{page.number + 1}"))


class PageText:
    """PDFium is slow to ask about each word, so a line that was drawn in one go, without gaps, counts as one."""

    def __init__(self, page: Any, top: float) -> None:
        self.page = page.get_textpage()
        self.top = top
        self.font_name = ctypes.create_string_buffer(200)
        self.text = self.page.get_text_range()
        # That text may leave characters out, and the other calls count them.
        if len(self.text) != (count := self.page.count_chars()):
            self.text = "".join(chr(raw.FPDFText_GetUnicode(self.page.raw, index) or 32) for index in range(count))

    def words(self) -> Iterator[Text]:
        for line in LINE.finditer(self.text):
            yield from self._parts(line.start(), line.start() + len(line[0].rstrip()) - 1)

    def _parts(self, first: int, last: int) -> list[Text]:
        objects = {bytes(raw.FPDFText_GetTextObject(self.page.raw, index)) for index in (first, last)}
        if len(objects) == 1:
            text = self._text_between(first, last)
            if 0 < text.width < MAX_WIDTH_PER_BYTE * text.size * len(text.text.encode(errors="replace")):
                return [text]
        words = list(WORD.finditer(self.text, first, last + 1))
        if not (half := len(words) // 2):
            return [self._text_between(first, last)]
        return self._parts(first, words[half - 1].end() - 1) + self._parts(words[half].start(), last)

    def _text_between(self, first: int, last: int) -> Text:
        handle, x, y, matrix, box = self.page.raw, ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
        raw.FPDFText_GetCharOrigin(handle, first, x, y)
        raw.FPDFText_GetLooseCharBox(handle, last, box)
        raw.FPDFText_GetMatrix(handle, first, matrix)
        raw.FPDFText_GetFontInfo(handle, first, self.font_name, len(self.font_name), None)
        size = round(2 * raw.FPDFText_GetFontSize(handle, first) * abs(matrix.d or matrix.b)) / 2 or 1
        baseline, marks = self.top - y.value, _emphasis_of(self.font_name.value, bool(matrix.c))
        text = " ".join(self.text[first : last + 1].split())
        text = STAND_IN.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        if text[-1] in HYPHENS:
            text = text[:-1] + "-"
        is_whole = self.text.startswith(" \r", last + 1)
        return Text(x.value, baseline - 0.7 * size, box.right, baseline, [Span(text, marks)], size, is_whole)


@cache
def _emphasis_of(font: bytes, is_slanted: bool) -> str:
    return markdown.emphasis(is_bold=bool(BOLD.search(font)), is_italic=is_slanted or bool(ITALIC.search(font)))


def _drop_running_heads(pages: list[list[Area]], texts: list[Text]) -> None:
    """Small type that stands apart at a page's top or foot, and is a number or is at that height on other pages."""
    body = Counter(text.size for text in texts).most_common(1)[0][0] if texts else 0
    outermost = []
    for areas in pages:
        rows = rows_of(areas)
        for row, inner in [(rows[0], rows[1]), (rows[-1], rows[-2])] if len(rows) > 1 else []:
            gap = max(inner[0].top - row[0].bottom, row[0].top - inner[0].bottom)
            small = [area for area in row if isinstance(area, Text) and area.size <= body + 2 and gap > 1.1 * body]
            # Several numbers in a row are a table's.
            for text in small if sum(text.text.isdecimal() for text in small) < 2 else []:
                outermost.append((areas, text, (re.sub(r"\d", "", text.text).strip(), round(text.bottom)), gap))
    counts = Counter(key for _areas, _text, key, _gap in outermost)
    for areas, text, key, gap in outermost:
        if (counts[key] > 1 and (text.size <= body or gap > 2.5 * body)) or PAGE_NUMBER.fullmatch(key[0]):
            areas.remove(text)


class Flow:
    """Gathers lines into paragraphs, which run on over the end of a column or a page."""

    def __init__(self, texts: list[Text]) -> None:
        self.blocks: list[Paragraph | Table] = []
        # How many blocks there were once an area had been added, and the pictures that follow so many.
        self.counts: dict[Area, int] = {}
        self.pictures: dict[int, list[tuple[Page, Area]]] = defaultdict(list)
        words = {word for text in texts for word in text.text.split()}
        self.vocabulary = set(re.findall(r"\w++", " ".join(words).casefold()))
        steps = Counter(round((b.bottom - a.bottom) / b.size, 1) for a, b in pairwise(texts) if a.size == b.size)
        # From one baseline of a paragraph to the next, in sizes of type: the least step that is common.
        usual = [step for step, count in steps.items() if 0.9 < step < 2.4 and count > steps.total() / 10]
        self.leading = min(usual, default=1.4)
        # The last line, and the room that was left at its end.
        self.last: Text | None = None
        self.room = 0.0

    def add_page(self, page: Page) -> None:
        for column in filter(None, layout.columns_of(page.areas, page.sheet.width)):
            self._add_column(column)
        for picture in page.pictures:
            count = len(self.blocks)
            if nearest := min(page.areas, key=picture.gaps_to, default=None):
                is_below = nearest.top > picture.bottom - layout.NEAR
                count = self.counts[nearest] - is_below
            self.pictures[count].append((page, picture))

    def _add_column(self, areas: list[Area], box: Frame | None = None) -> None:
        starts = Counter(round(area.left) for area in areas)
        left = min(start for start, count in starts.items() if 4 * count > max(starts.values()))
        right = box.right - 6 if box else max(area.right for area in areas)
        rows = rows_of(areas)
        cells = [0, *map(_cells_in, rows), 0]
        for number, row in enumerate(rows):
            if isinstance(frame := row[0], Frame):
                self._add_frame(frame, is_first=not number)
            elif cells[number + 1] > 2 and cells[number + 1] in (cells[number], cells[number + 2]):
                self._add_table([[_joined([cell]).text for cell in row]], is_first=False)
            else:
                self._add_line(_joined(row), left, right, box, is_first=not number)
            self.counts.update(dict.fromkeys(row, len(self.blocks)))

    def _add_frame(self, frame: Frame, *, is_first: bool) -> None:
        if len(frame.xs) == 2:
            return self._add_column([*layout.phrases_of(frame.words)], frame)
        cells: list[list[list[Text]]] = [[[] for _x in frame.xs[1:]] for _y in frame.ys[1:]]
        for word in frame.words:
            row = cells[bisect(frame.ys[1:-1], (word.top + word.bottom) / 2)]
            row[bisect(frame.xs[1:-1], (word.left + word.right) / 2)].append(word)
        rows = [list(map(_text_of, row, pairwise(frame.xs))) for row in cells if any(row)]
        return self._add_table(rows, is_first=is_first)

    def _add_table(self, rows: Table, *, is_first: bool) -> None:
        self.last, above = None, self.blocks[-1] if self.blocks else None
        if not (isinstance(above, list) and len(above[0]) == len(rows[0])):
            return self.blocks.append(rows)
        rows = rows[rows[0] == above[0] :]
        # A row that was cut at the foot of a column leaves most of its cells empty at the head of the next.
        if is_first and rows and 2 * rows[0].count("") >= len(rows[0]) - 1:
            above[-1] = [_in_one_line([start, end]) for start, end in zip(above[-1], rows.pop(0), strict=True)]
        return above.extend(rows)

    def _add_line(self, line: Text, left: float, right: float, frame: Frame | None, *, is_first: bool) -> None:
        last, above = self.last, self.blocks[-1] if self.blocks else None
        if BULLET.fullmatch(line.text):
            return
        is_item = bool(BULLET.match(line.text))
        if last and isinstance(above, Paragraph) and not is_item and self._runs_on(last, line, above, frame, is_first):
            end = above.spans[-1]
            broken = BROKEN_WORD.search(f"{last.text[-30:]}\n{line.text}") if end.text.endswith("-") else None
            if broken and "".join(broken.groups()).casefold() in self.vocabulary:
                above.spans[-1] = Span(end.text[:-1], end.emphasis)
            layout.add_spans(above.spans, line.spans, is_spaced=not end.text.endswith("-"))
            # Every line of a quotation is set in, and not only the first.
            is_set_in = line.left - left > line.size and abs(line.left - last.left) < 1 and not above.is_item
            above.box = above.box or (round(line.left - left) if is_set_in else None)
        else:
            self.blocks.append(Paragraph(line.spans, line.size, is_item=is_item, box=frame))
        # A quotation that is set in on the left is as far from the right.
        inset = line.left - left if not frame and line.left - left > 2.2 * line.size else 0
        self.last, self.room = line, right - inset - line.right

    def _runs_on(self, last: Text, line: Text, above: Paragraph, frame: Frame | None, is_first: bool) -> bool:
        if line.size != last.size or bool(frame) != isinstance(above.box, Frame) or NUMBERED.match(line.text):
            return False
        if line.text[0].islower() and last.text.removesuffix("-")[-1:].isalpha():
            return True
        first_word = 2 if UNSPACED.match(line.text) else len(line.text.partition(" ")[0]) + 1
        if self.room > line.width * first_word / len(line.text) + line.size:
            return False
        if is_first:
            return line.bottom < last.bottom if frame else last.width > 10 * last.size
        is_hanging = above.is_item or NUMBERED.match(above.spans[0].text + "x")
        is_indented = not is_hanging and line.left - last.left > 0.7 * line.size
        starts_paragraph = is_indented and last.text.endswith((".", "。", "”", "!", "?"))
        return not starts_paragraph and line.bottom - last.bottom < (self.leading + 0.2) * line.size


def _cells_in(row: list[Area]) -> int:
    """How many cells it would have as a row of a table, which may be shaded and have no rules."""
    return len(row[0].xs) - 1 if isinstance(row[0], Frame) else len(row)


def _joined(row: list[Area]) -> Text:
    first, *others = (area for area in row if isinstance(area, Text))
    for text in others:
        first.append(text)
    return first


def _text_of(words: list[Text], edges: tuple[float, float]) -> str:
    """A word that fills a narrow cell from edge to edge may go on in the next line."""
    texts = []
    for line in map(_joined, rows_of(words)):
        is_full = edges[1] - line.right < line.left - edges[0] + 0.7 * line.size
        may_go_on = is_full and " " not in line.text and not line.is_whole
        texts.append(line.text + SOFT_HYPHEN if may_go_on else line.text)
    return _in_one_line(texts)


def _in_one_line(lines: list[str]) -> str:
    return BREAK_IN_A_WORD.sub("", "\n".join(lines)).replace("\n", " ").strip()


if __name__ == "__main__":
    markdown.run_converter(read_pdf)
