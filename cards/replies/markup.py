"""Turns a text's tags into safe Markdown and buttons. What stands outside of them stays as it is."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.utils.text import Truncator
from markdown_it import MarkdownIt

from cards.replies import elements
from cards.replies.elements import CODE, FLAGS, NAME, Code, Element, Node, parse, text_of
from cards.values.literals import parse_data
from hooks.api.effects import MAX_OPTIONS, Choices, Option
from hooks.base.errors import Refusal
from hooks.base.text import clean_text

MAX_ROW_LENGTH = 2_000

# Until the text is whole, these stand where a tag was: within a line, between lines, for <br>, and between paragraphs.
# Unicode keeps them for a program's own use.
GAP, LINE, BREAK, PARAGRAPH = PLACES = "\ufdd2\ufdd3\ufdd4\ufdd5"
SPACE_AROUND_PLACES = re.compile(rf"(?<![\s{PLACES}])\s*+[{PLACES}][\s{PLACES}]*+")
LINE_ENDS = {"\n", LINE, BREAK, PARAGRAPH}

EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~", "strike": "~~"}
# Before a list's marker it is Markdown's own.
INDENTATION = re.compile(r"\n[ \t]++(?![-*+] |\d{1,9}\. )")
DISPLAYS_AS_BLOCK = re.compile(r"display\s*+:\s*+block")
ENTITY = re.compile(r"&#?\w{1,30};")
HREF = re.compile(r"""\bhref\s*+=\s*+["']?(https?://[^\s"'<>()]++)""", re.IGNORECASE)
ALT = re.compile(r"""\balt\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""", re.IGNORECASE)

ACTIVE_TAG = rf"<(?=!--|(?:{elements.ACTIVE_NAMES})(?![\w-])|{NAME}[\s/][^<>=]*+=[^<>]*+[<>])"
IMAGES = re.compile(rf"(?P<kept>{CODE})|!\[(?P<alt>[^\[\]\n]*+)\]\((?>[^()\n]|\([^()\n]*+\))*+\)", FLAGS)
TAGS = re.compile(rf"(?P<kept>{CODE})|{ACTIVE_TAG}", FLAGS)
SUSPECT = re.compile(rf"{ACTIVE_TAG}|(?<=!)\[", FLAGS)
# Unlike a backslash, these work inside a renderer's HTML blocks too.
LOOKALIKES = {"<": "＜", "[": "［"}
COMMONMARK = MarkdownIt("commonmark")

# What a button shows. A longer option stays in the text as well.
MAX_LABEL_LENGTH = 120
KEY = r"(?:选项|選項|Option ?)?(?:[A-Za-zＡ-Ｚ]|\d{1,2}|[一二三四五六七八九十])"
# Only at the very start of a line may "1.5" or "1:30" be an option's number and its first digit.
FIGURE = r"\d++[.:：．]\d"
MARKER = re.compile(
    rf"""(?:[-*+•]\s++(?!{FIGURE}))?(?:\*\*)?(?:{KEY}(?:\.(?!\d\D?\d|[a-z]\.)|[．、:：)）])|[(（\[【]{KEY}[)）\]】][.:：]?|[①-⑳])(?:\*\*)?
      | [-*+•]\s""",
    re.VERBOSE,
)
MARKER_IN_ITEM = re.compile(rf"(?!{FIGURE})(?:{MARKER.pattern})", re.VERBOSE)
NEXT_ON_LINE = re.compile(r"\s(?=[B-H2-9](?:[.)]\s|[、．）]))")
EMPHASIS_MARKS = re.compile(r"\*\*|`|^\*|\*$")
TEXT_KEYS = ("text", "label", "content", "option", "choice", "action", "title", "name", "内容", "文本", "行动", "选项")
# The reader forgives a model's slips, so prose such as `[1]` or `[Notice]` must not reach it.
DATA_START = re.compile(r"""\{\s*+(?:["'}]|\w++\s*+:)|\[\s*+["'{\]]""")
FENCE = re.compile(r"\A\s*+```[a-zA-Z0-9]*+|```\s*+\Z")


class Markup(NamedTuple):
    text: str
    options: list[str]
    source_without_options: str

    @property
    def choices(self) -> Choices | None:
        buttons = [
            Option(id=str(number), label=Truncator(text).chars(MAX_LABEL_LENGTH, "…"), input=text)
            for number, text in enumerate(self.options[:MAX_OPTIONS], 1)
        ]
        return Choices(kind="choices", options=buttons) if buttons else None


def read_markup(source: str) -> Markup:
    if "<" not in source and "![" not in source:
        return Markup(source, [], source)
    writer = MarkdownWriter(source)
    text = _spaced(writer.write(parse(source), ()))
    cuts = [0, *(place for element in writer.option_elements for place in (element.start, element.end)), len(source)]
    rest = "".join(source[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    return Markup(_defused(text if text == source else text.strip()), list(writer.options), rest)


class MarkdownWriter:
    def __init__(self, source: str) -> None:
        self.source = source
        # Some cards ask for the same options twice, as JSON and as lines.
        self.options: dict[str, None] = {}
        self.option_elements: list[Element] = []
        # The items of each numbered list so far, and the rows of each table.
        self._counts = Counter[Element]()

    def write(self, nodes: list[Node], parents: tuple[Element, ...], starts_line: bool = True) -> str:
        parts = []
        for previous, node in zip(["", *nodes], nodes, strict=False):
            if isinstance(node, Element):
                between = _between(previous, node)
                part = between + self._element(node, parents, starts_line or between == LINE)
            elif isinstance(node, Code):
                part = _paragraph(node.source) if node.is_block and parents else node.source
            else:
                text = INDENTATION.sub("\n", node) if any(not parent.is_custom for parent in parents) else node
                part = GAP + (ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if parents else text)
            words = part.rstrip(f" \t\r\n{PLACES}")
            starts_line = not LINE_ENDS.isdisjoint(part[len(words) :]) or (starts_line and not words)
            parts.append(part)
        return "".join(parts)

    def _element(self, element: Element, parents: tuple[Element, ...], starts_line: bool) -> str:
        name, start, parent = element.name, element.start, parents[-1].name if parents else ""
        if element.is_unseen or name == "rp" or (name, parent) == ("title", "head"):
            return GAP
        if name == "br":
            # A Markdown table's row must stay one line.
            is_in_row = self.source[max(start - MAX_ROW_LENGTH, 0) : start].rpartition("\n")[2].startswith("|")
            return " " if is_in_row else BREAK
        if name == "img":
            return GAP + html.unescape(alt[1] or alt[2] or "") if (alt := ALT.search(element.attributes)) else GAP
        if name in ("pre", "code", "kbd") or (name, parent) == ("summary", "details"):
            return _as_plain_text(name, html.unescape(text_of(element.children)))
        if name in elements.EMPHASIS or name in elements.STRUCTURE:
            return self._formatted(element, parents, _spaced(self.write(element.children, (*parents, element))))
        if options := self._take_options(element):
            return options
        content = self.source[element.content_start : element.content_end]
        if name not in elements.INLINE and (data := read_data(content)) is not None:
            return _paragraph(text_of(parse("\n".join(_lines(data, "")))))
        return self._unwrapped(element, parents, starts_line, is_one_line="\n" not in content)

    def _formatted(self, element: Element, parents: tuple[Element, ...], text: str) -> str:
        """For an element that Markdown has a form for. `text` is its content."""
        line, lines = " ".join(text.split()), text.strip().split("\n")
        match element.name:
            case name if name in EMPHASIS and not any(EMPHASIS.get(each.name) == EMPHASIS[name] for each in parents):
                # Emphasis cannot span paragraphs in Markdown, so each line gets its own.
                return "\n".join(_enclosed(each, EMPHASIS[name], EMPHASIS[name]) for each in text.split("\n"))
            case "a" if href := HREF.search(element.attributes):
                return _enclosed(text, "[", f"]({html.unescape(href[1])})")
            case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
                return _paragraph(line and f"{'#' * int(element.name[1])} {line}")
            case "hr":
                return _paragraph("---")
            case "blockquote":
                return _paragraph(line and "\n".join(f"> {each}" for each in lines))
            case "li":
                number = self._count_in(parents[-1:], "ol")
                marker = f"{number}. " if number else "- "
                return LINE + (line and marker + f"\n{' ' * len(marker)}".join(lines)) + LINE
            case "td" | "th":
                return " " + line.replace("|", "\\|") + " |"
            case "tr":
                cells = sum(isinstance(child, Element) for child in element.children)
                rule = "\n|" + " --- |" * cells if self._count_in(parents, "table") == 1 else ""
                return f"{LINE}| {line}{rule}{LINE}"
            case "thead" | "tbody" | "tfoot":
                return LINE + text + LINE
            case "ul" | "ol" if any(parent.name == "li" for parent in parents):
                return LINE + text + LINE
            case "ul" | "ol" | "table" | "caption":
                return _paragraph(text)
        return text

    def _count_in(self, parents: tuple[Element, ...], name: str) -> int:
        """Counts one more item in the innermost element of that name. 0 if there is none."""
        if not (holder := next((parent for parent in reversed(parents) if parent.name == name), None)):
            return 0
        self._counts[holder] += 1
        return self._counts[holder]

    def _take_options(self, element: Element) -> str:
        """What stays in the text in their place. Empty if the element holds no options."""
        options, remarks = read_options(element)
        if not options:
            return ""
        self.options |= dict.fromkeys(options)
        self.option_elements.append(element)
        fit_buttons = len(self.options) <= MAX_OPTIONS and max(map(len, self.options)) <= MAX_LABEL_LENGTH
        return _paragraph(remarks) + _paragraph("" if fit_buttons else "\n".join(f"- {option}" for option in options))

    def _unwrapped(self, element: Element, parents: tuple[Element, ...], starts_line: bool, is_one_line: bool) -> str:
        inside, is_filled_custom = (*parents, element), element.is_custom and bool(element.children)
        in_status = any(parent.is_custom and elements.STATUS.search(parent.name) for parent in parents)
        if in_status and is_filled_custom and is_one_line and starts_line:
            # In `<status><hp>7</hp></status>`, the tag is the only label.
            return f"{GAP}{element.title}: {self.write(element.children, inside, starts_line=False)}"
        is_row = [each.name for each in inside[-2:]] == ["div", "div"] or DISPLAYS_AS_BLOCK.search(element.attributes)
        stands_apart = starts_line or self.source.startswith("\n", element.content_start)
        before = PARAGRAPH if is_row or element.name in elements.BLOCKS or (is_filled_custom and stands_apart) else GAP
        if is_row and any(not parent.is_custom for parent in parents):
            before = LINE
        line_goes_on = self.source[element.end : element.end + 1] not in ("", "\n", "<")
        after = GAP if line_goes_on and element.is_custom and is_one_line and not is_row else before
        return before + self.write(element.children, inside, starts_line or before != GAP) + after


def _between(previous: Node, element: Element) -> str:
    """Elements that touch were kept apart by their styles, unless they only colour a word's letters."""
    if not (isinstance(previous, Element) and previous.children and element.children):
        return ""
    if previous.is_custom and element.is_custom:
        return LINE
    is_own_word = element.name in ("button", "label") or (element.attributes and len(text_of([previous])) > 1)
    return " " if is_own_word else ""


def _as_plain_text(name: str, text: str) -> str:
    if name == "pre":
        return _paragraph(text.strip() and "\n".join(["```", text.strip("\n"), "```"]))
    if name == "summary":
        return _paragraph(_enclosed(" ".join(text.replace("**", "").split()), "**", "**"))
    return _enclosed(text, "`` ", " ``") if "`" in text else _enclosed(text, "`", "`")


def _paragraph(text: str) -> str:
    return PARAGRAPH + text + PARAGRAPH


def _enclosed(text: str, opening: str, closing: str) -> str:
    """The marks go inside the space around the words, and not around themselves."""
    words = text.strip()
    is_done = not words or (words.startswith(opening) and words.endswith(closing))
    return text if is_done else text.replace(words, opening + words + closing, 1)


def _spaced(text: str) -> str:
    """With plain space where tags were, and none of it piled up."""

    def settle(run: re.Match[str]) -> str:
        widest = max(re.split(f"[{PLACES}]", run[0]), key=lambda space: (space.count("\n"), bool(space)))
        breaks = run[0].count(BREAK) and max(run[0].count(BREAK), widest.count("\n"))
        return "\n" * min(2, max(2 * (PARAGRAPH in run[0]), LINE in run[0], breaks)) or widest

    return SPACE_AROUND_PLACES.sub(settle, text)


def _defused(markdown: str) -> str:
    """With nothing that a renderer could run or fetch. It comes last: removing a tag can join another's halves."""
    if not SUSPECT.search(markdown):
        return markdown
    markdown = IMAGES.sub(lambda match: match["kept"] or match["alt"], markdown)
    markdown = TAGS.sub(lambda match: match["kept"] or LOOKALIKES["<"], markdown)
    # What is left looks like code or prose to us. In a tangled text, a renderer may see it otherwise.
    tokens = (token for block in COMMONMARK.parse(markdown) for token in block.children or [block])
    if any(each.type == "image" or (each.type.startswith("html") and SUSPECT.search(each.content)) for each in tokens):
        return SUSPECT.sub(lambda match: LOOKALIKES[match[0]], markdown)
    return markdown


def read_options(element: Element) -> tuple[list[str], str]:
    """The options, and the lines that are not options, such as a question above them."""
    if not (element.is_custom and elements.OPTIONS.search(element.name)):
        return [], ""
    text = text_of(element.children)
    if (data := read_data(text)) is not None:
        return _labels(map(_text_in, _items_in(data))), ""
    if items := _item_elements(element):
        others = [n for n in element.children if not (isinstance(n, Element) and (_is_item(n) or _item_elements(n)))]
        return _labels(text_of(item.children) for item in items), text_of(others).strip()
    options, remarks = _from_lines(FENCE.sub("", text).strip())
    if not options and element.name in ("option", "choice") and "\n" not in text.strip():
        return _labels([text]), ""
    return options, remarks


def _items_in(data: dict[str, Any] | list[Any]) -> list[Any]:
    if isinstance(data, list):
        return data
    if inner := next((value for value in data.values() if isinstance(value, list)), None):
        return inner
    return [data] if any(key in data for key in TEXT_KEYS) else list(data.values())


def _text_in(item: Any) -> str:
    if isinstance(item, dict):
        texts = {key.lower(): value for key, value in item.items() if isinstance(value, str)}
        # A single letter under such a key only numbers the option.
        named = (texts[key] for key in TEXT_KEYS if key in texts and not re.fullmatch(KEY, texts[key]))
        item = next(named, None) or max(texts.values(), key=len, default="")
    return text_of(parse(item)) if isinstance(item, str) else ""


def _is_item(element: Element) -> bool:
    return bool(element.children) and (element.is_custom or element.name in ("li", "button"))


def _item_elements(element: Element) -> list[Element]:
    """Nothing if the tag's own lines are a list, in which case its inner tags only decorate them."""
    own_text = "".join(node for node in element.children if isinstance(node, str))
    if any(MARKER.match(line.strip()) for line in own_text.splitlines()):
        return []
    children = [node for node in element.children if isinstance(node, Element) and not node.is_unseen]
    return [item for child in children for item in ([child] if _is_item(child) else _item_elements(child))]


def _from_lines(text: str) -> tuple[list[str], str]:
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) == 1 and MARKER.match(lines[0]):
        lines = NEXT_ON_LINE.split(lines[0])
    marked = [index for index, line in enumerate(lines) if MARKER.match(line.strip())]
    # Bullets under lettered options are their details.
    starts = [index for index in marked if not lines[index].strip().startswith(("- ", "* ", "+ ", "• "))] or marked
    if not starts:
        return [], ""
    indents = [len(line) - len(line.lstrip()) for line in lines]
    end = starts[-1] + 1
    while end < len(lines) and (end in marked or indents[end] > indents[starts[-1]]):
        end += 1
    options = [" ".join(lines[start:stop]) for start, stop in zip(starts, [*starts[1:], end], strict=True)]
    return _labels(options, MARKER), "\n".join(line.strip() for line in lines[: starts[0]] + lines[end:])


def _labels(texts: Iterable[str], marker: re.Pattern[str] = MARKER_IN_ITEM) -> list[str]:
    labels = []
    for text in texts:
        text = " ".join(clean_text(html.unescape(text)).split())
        found = marker.match(text)
        labels.append(EMPHASIS_MARKS.sub("", text[found.end() if found else 0 :].strip()).strip())
    return list(filter(None, labels))


def read_data(text: str) -> dict[str, Any] | list[Any] | None:
    """None unless the whole text is a JSON object or list."""
    source = FENCE.sub("", text).strip()
    try:
        data = parse_data(source) if DATA_START.match(source) else None
    except Refusal:
        return None
    if isinstance(data, dict) and "schema" in data:
        # These tell a page which format it is reading.
        return {key: value for key, value in data.items() if key not in ("schema", "lang")}
    return data if isinstance(data, dict | list) else None


def _lines(data: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    labels = [f"{key}: " for key in data] if isinstance(data, dict) else [""] * len(data)
    for label, value in zip(labels, data.values() if isinstance(data, dict) else data, strict=True):
        if (words := _words(value)) is not None:
            yield f"{indent}- {label}{words}"
        elif label:
            yield f"{indent}- {label.rstrip()}"
            yield from _lines(value, indent + "  ")
        elif isinstance(value, dict) and None not in map(_words, value.values()):
            yield f"{indent}- " + "; ".join(f"{key}: {_words(item)}" for key, item in value.items())
        else:
            yield from _lines(value, indent)


def _words(value: Any) -> str | None:
    """None for a value that does not fit on one line."""
    match value:
        case None | "" | [] | dict() if not value:
            return "—"
        case bool():
            return "✓" if value else "✗"
        case {"current": current, "max": most} if len(value) == 2:
            return f"{_words(current)}/{_words(most)}"
        case list() if not any(isinstance(item, dict | list) for item in value):
            return ", ".join(str(_words(item)) for item in value)
    return None if isinstance(value, dict | list) else " ".join(str(value).split())
