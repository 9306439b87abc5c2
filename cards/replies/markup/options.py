"""Reads what a model lists inside a tag: options for buttons, and JSON that is worded for a player."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import Any

from cards.replies.markup import elements
from cards.replies.markup.elements import Element, parse, text_of
from cards.values.literals import parse_data
from hooks.base.errors import Refusal
from hooks.base.text import clean_text

# What a button shows. A longer option stays in the text as well.
MAX_LABEL_LENGTH = 120

KEY = r"(?:选项|選項|Option ?)?(?:[A-Za-zＡ-Ｚ]|\d{1,2}|[一二三四五六七八九十])"
MARKER = re.compile(
    rf"""(?:[-*+•]\s++)?(?:\*\*)?(?:{KEY}(?:\.(?!\d\D?\d|[a-z]\.)|[．、:：)）])|[(（\[【]{KEY}[)）\]】][.:：]?|[①-⑳])(?:\*\*)?
      | [-*+•]\s""",
    re.VERBOSE,
)
NEXT_ON_LINE = re.compile(r"\s(?=[B-H2-9](?:[.)]\s|[、．）]))")
EMPHASIS = re.compile(r"\*\*|`|^\*|\*$")
TEXT_KEYS = ("text", "label", "content", "option", "choice", "action", "title", "name", "内容", "文本", "行动", "选项")
# The reader forgives a model's slips, so prose such as `[1]` or `[Notice]` must not reach it.
DATA_START = re.compile(r"""\{\s*+(?:["'}]|\w++\s*+:)|\[\s*+["'{\]]""")
FENCE = re.compile(r"\A\s*+```[a-zA-Z0-9]*+|```\s*+\Z")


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
    return _labels(options), "\n".join(line.strip() for line in lines[: starts[0]] + lines[end:])


def _labels(texts: Iterable[str]) -> list[str]:
    labels = []
    for text in texts:
        text = " ".join(clean_text(html.unescape(text)).split())
        marker = MARKER.match(text)
        labels.append(EMPHASIS.sub("", text[marker.end() if marker else 0 :].strip()).strip())
    return list(filter(None, labels))


def read_data(text: str) -> dict[str, Any] | list[Any] | None:
    """None unless the whole text is a JSON object or list."""
    source = FENCE.sub("", text).strip()
    if not DATA_START.match(source):
        return None
    try:
        data = parse_data(source)
    except Refusal:
        return None
    return data if isinstance(data, dict | list) else None


def as_markdown(data: dict[str, Any] | list[Any]) -> str:
    if isinstance(data, dict) and "schema" in data:
        # These tell a page which format it is reading.
        data = {key: value for key, value in data.items() if key not in ("schema", "lang")}
    return "\n".join(_lines(data, ""))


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
