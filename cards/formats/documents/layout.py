"""What is on a PDF's page, in reading order. Lengths are in points, and y grows down the page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import filterfalse, groupby, pairwise
from statistics import median

from cards.formats.documents.markdown import BULLET, Span

# Lines that are nearer than this touch.
NEAR = 2.5
# A column of prose starts at least this share of the page's width from the last, and its lines are half as wide.
COLUMN_SHARE = 0.24
MAX_DRAWINGS = 2_000
UNSPACED = re.compile(r"[\u2e80-\u9fff\uff00-\uffef]")


@dataclass(slots=True, eq=False)
class Area:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: "Area") -> bool:
        x, y = (other.left + other.right) / 2, (other.top + other.bottom) / 2
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def gaps_to(self, other: "Area") -> tuple[float, float]:
        """Across the page and down it. Where they overlap, there is none."""
        across = max(self.left, other.left) - min(self.right, other.right)
        return max(across, 0), max(max(self.top, other.top) - min(self.bottom, other.bottom), 0)

    def extend(self, other: "Area") -> None:
        self.left, self.top = min(self.left, other.left), min(self.top, other.top)
        self.right, self.bottom = max(self.right, other.right), max(self.bottom, other.bottom)


@dataclass(slots=True, eq=False)
class Text(Area):
    """A word, or words that follow each other on a line. `bottom` is the baseline."""

    spans: list[Span]
    size: float
    # A space follows it, so its last word does not go on in the next line.
    is_whole: bool = False
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = self.spans[0].text

    def append(self, more: "Text") -> None:
        add_spans(self.spans, more.spans, is_spaced=more.left - self.right > self.size / 8)
        self.text = "".join([span.text for span in self.spans])
        # The widest part gives the size, so that neither a footnote's mark nor a large initial does.
        if more.width > self.width:
            self.size, self.bottom = more.size, more.bottom
        self.right, self.is_whole = more.right, more.is_whole


@dataclass(slots=True, eq=False)
class Frame(Area):
    """Lines and shadings that touch, and the words in them: a box or a ruled table."""

    xs: list[float] = field(default_factory=list)
    ys: list[float] = field(default_factory=list)
    words: list[Text] = field(default_factory=list)


def areas_of(words: list[Text], drawings: list[Area], page: Area) -> list[Area]:
    """The page's phrases, and its frames with the words that are in them."""
    frames = _frames_of(drawings, page)
    for frame in frames:
        # One that holds nearly all of a full page is its border.
        if frame.height < 0.75 * page.height or len(frame.xs) > 3:
            frame.words = list(filter(frame.holds, words))
            words = list(filterfalse(frame.holds, words))
    # Browsers draw a list's bullets as shapes.
    dots = [dot for dot in drawings if 1.5 < dot.width < 5 and 1.5 < dot.height < 5][:100]
    words += [Text(dot.left, dot.top, dot.right, dot.bottom, [Span("•")], 10) for dot in dots]
    return [*phrases_of(words), *(frame for frame in frames if frame.words)]


def _frames_of(drawings: list[Area], page: Area) -> list[Frame]:
    frames: list[Frame] = []
    # A page with more is a map, and a drawing that covers half of one is its background.
    for drawing in sorted(drawings, key=lambda area: area.top) if len(drawings) < MAX_DRAWINGS else []:
        if drawing.width * drawing.height < page.width * page.height / 2:
            frame = Frame(drawing.left, drawing.top, drawing.right, drawing.bottom)
            frame.xs += [drawing.left, drawing.right] if drawing.height > 2 * NEAR else []
            frame.ys += [drawing.top, drawing.bottom] if drawing.width > 2 * NEAR else []
            for other in [other for other in frames if max(other.gaps_to(frame)) < NEAR]:
                frames.remove(other)
                frame.extend(other)
                frame.xs += other.xs
                frame.ys += other.ys
            frames.append(frame)
    for frame in frames:
        frame.xs, frame.ys = _distinct(frame.xs), _distinct([frame.top, *frame.ys, frame.bottom])
    return [frame for frame in frames if len(frame.xs) > 1 and len(frame.ys) > 1]


def _distinct(edges: list[float]) -> list[float]:
    """No line of text fits between edges that are nearer."""
    return [edge for last, edge in pairwise([-1e9, *sorted(edges)]) if edge - last > 3 * NEAR]


def phrases_of(words: Iterable[Text]) -> list[Text]:
    """Joins the words that were drawn one after another on a line, with no more than a wide space between."""
    phrases: list[Text] = []
    for word in words:
        last = phrases[-1] if phrases else None
        is_level = last and abs(word.bottom - last.bottom) < last.size / 2
        if last and is_level and -last.size < word.left - last.right < 1.2 * last.size:
            last.append(word)
        else:
            phrases.append(word)
    return phrases


def add_spans(spans: list[Span], more: list[Span], *, is_spaced: bool = True) -> None:
    if is_spaced and not (UNSPACED.match(spans[-1].text[-1:]) or UNSPACED.match(more[0].text)):
        spans[-1] = Span(spans[-1].text + " ", spans[-1].emphasis)
    spans += more


def rows_of(areas: Iterable[Area]) -> list[list[Area]]:
    """From the top, those that share a baseline, each row from the left. A frame is a row of its own."""
    rows: list[list[Area]] = []
    for area in sorted(areas, key=lambda area: area.bottom if isinstance(area, Text) else area.top):
        last = rows[-1][0] if rows else None
        reach = min(area.size, last.size) / 2 if isinstance(area, Text) and isinstance(last, Text) else None
        if last and reach and area.bottom - last.bottom < reach:
            rows[-1].append(area)
        else:
            rows.append([area])
    return [sorted(row, key=lambda area: area.left) for row in rows]


def columns_of(areas: list[Area], page_width: float) -> Iterator[list[Area]]:
    """In reading order, and some empty. What crosses the gutter parts the page into bands, each read left to right."""
    least = min((area.left for area in areas), default=0) + COLUMN_SHARE * page_width
    starts = Counter(round(area.left) for area in areas if least < area.left < (1 - COLUMN_SHARE) * page_width)
    if not starts:
        yield areas
        return

    def crosses(area: Area, gutter: float) -> bool:
        return area.left < gutter - NEAR and area.right > gutter

    likely = [start for start, _count in starts.most_common(8)]
    gutter = min(likely, key=lambda start: (sum(crosses(area, start) for area in areas), start))
    across: list[Area] = []
    rows = rows_of(areas)
    for is_across, own in groupby(rows, lambda row: _is_table(row, page_width) or any(crosses(a, gutter) for a in row)):
        band = [area for row in own for area in row]
        left, right = ([area for area in band if (area.left < gutter - NEAR) == side] for side in (True, False))
        if is_across or not (left and right) or len(rows_of(band)) == 1:
            across += band
            continue
        # The heading of what comes next, across the page, stands alone under both columns.
        last = max(left, key=lambda area: area.bottom)
        is_next = last.top > max(area.bottom for area in band if area is not last) and rows[-1][0] not in band
        sizes = [area.size for area in band if isinstance(area, Text)]
        below = [last] if is_next and isinstance(last, Text) and last.size > median(sizes) else []
        yield across
        yield from columns_of([area for area in left if area not in below], page_width)
        yield from columns_of(right, page_width)
        across = list(below)
    yield across


def _is_table(row: list[Area], page_width: float) -> bool:
    """Short texts all the way across. A table within one column has a line of prose beside it, or nothing."""
    if len(row) < 3:
        return False
    widths = [area.width for area in row if not BULLET.fullmatch(getattr(area, "text", ""))]
    return len(widths) > 2 and row[-1].left - row[0].left > 0.4 * page_width > 2 * max(widths[1:-1]) + widths[0]
