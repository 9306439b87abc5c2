"""Finds a text's tags and nests them, however carelessly they were written. A name that HTML lacks is a card's own.

An HTML parser cannot do this: it knows no code spans, and no Chinese tags.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

# No pattern reads past the next "<" outside quotes unless it then takes all that it read, so a scan is linear.
NAME = r"[^\W\d][\w.-]{0,63}+(?::[a-zA-Z][\w-]{0,63}+)?"
TAG = rf"""<(?P<slash>/?)(?P<name>{NAME})(?P<attributes>(?:[\s/](?>[^<>"']++|"[^"]*+"|'[^']*+')*+)?)>"""
FLAGS = re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE
FENCE = r"""(?P<marks>`{3,20}+|~{3,20}+)[^`<\n]{0,100}+\n
    (?P<fenced>.*?)(?:^[ \t>]*+(?P=marks)[`~]*+(?=[ \t]*+(?:<|$))|\Z)"""
SPAN = r"(?<!`)(?P<ticks>`{1,8}+)(?!`)[^\n]+?(?<!`)(?P=ticks)(?!`)"
# What Markdown shows as it is written: a code block, a code span or an escaped character.
CODE = rf"^[ \t>]*+{FENCE} | {SPAN} | \\[\\`<!]"
UNSEEN = r"""<!--.*?(?:-->|\Z) | <(?:!doctype|\?xml)[^<>]*+>
    | <(?P<raw>script|style)(?=[\s/>])[^<>]*+>.*?(?:</(?P=raw)\s*+>|\Z)"""
# Models often open a fence right after a tag.
TOKEN = re.compile(rf"(?P<code>(?:^[ \t>]*+|(?<=>)){FENCE}|{SPAN}) | \\[\\`<!] | (?P<unseen>{UNSEEN}) | {TAG}", FLAGS)
# In a tag's attributes: a style that hides it, or the word "hidden" outside of their values.
IS_HIDDEN = re.compile(
    r"display\s*+:\s*+none|(?<!-)visibility\s*+:\s*+hidden"
    r"""|^(?:"[^"]*+"|'[^']*+'|[^"'])*?(?<![^\s"'])hidden(?![\w-])""",
    re.IGNORECASE,
)
# Tavern Helper draws such a code block as a page.
PAGE = re.compile(r"html>|<head>|<body", re.IGNORECASE)
# Past either limit a tag is only removed.
MAX_DEPTH = 40
MAX_ELEMENTS = 5_000


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Markdown has a form for these.
EMPHASIS = _names("b strong i em s del strike code kbd a")
STRUCTURE = _names("h1 h2 h3 h4 h5 h6 ul ol li table thead tbody tfoot tr th td caption blockquote pre hr")
# These only start a new paragraph, or nothing at all.
BLOCKS = _names(
    "html head body div p section article aside header footer main nav center details summary figure figcaption "
    "form fieldset legend address dl dt dd dialog marquee"
)
INLINE = _names("span font u small big sub sup mark q cite abbr ins label button ruby rt rp tt var samp bdi bdo nobr")
# These have no text for a reader.
UNREADABLE = _names("script style svg iframe object template noscript select textarea canvas video audio")
VOID = _names("br hr img image input meta link base source track embed area col wbr frame param")
BOOLEAN_ATTRIBUTES = _names("open hidden disabled checked selected controls autoplay loop muted required")
# For a pattern: the tags with which a browser runs or fetches something.
ACTIVE_NAMES = "|".join(sorted(UNREADABLE | VOID))
LINE_BREAKS = BLOCKS | STRUCTURE | {"br"}
HTML = EMPHASIS | STRUCTURE | BLOCKS | INLINE | UNREADABLE | VOID

# An element that needs no closing tag, and the open ones that its start closes.
IMPLIED_ENDS = {"p": {"p"}, "li": {"li", "p"}, "dt": {"dt", "dd"}, "dd": {"dt", "dd"}}
IMPLIED_ENDS |= {"td": {"td", "th", "p"}, "th": {"td", "th", "p"}, "tr": {"tr", "td", "th", "p"}}

OPTIONS = re.compile(r"(?<!ad)option(?!al)|choice|选项|選項|选择|選擇|選択肢")
STATUS = re.compile(r"stat(?:us|e\b|s\b)|状态|狀態|状態|面板")


class Code(NamedTuple):
    """A code span or a fenced block, with its marks."""

    source: str
    is_block: bool


@dataclass(slots=True, eq=False)
class Element:
    """A tag as it was found. Parsing gives an opening one its children, and moves its ends past them."""

    # As written, and in lower case.
    title: str
    name: str
    attributes: str
    closes: bool
    start: int
    content_start: int
    content_end: int
    end: int
    children: list["Node"] = field(default_factory=list)

    @property
    def is_custom(self) -> bool:
        return self.name not in HTML

    @property
    def opens(self) -> bool:
        return not (self.closes or self.attributes.endswith("/") or self.name in VOID)

    @property
    def is_unseen(self) -> bool:
        return self.name in UNREADABLE or bool(IS_HIDDEN.search(self.attributes))

    @property
    def is_panel(self) -> bool:
        return bool(OPTIONS.search(self.name) or STATUS.search(self.name))

    @property
    def needs_no_end(self) -> bool:
        is_hidden = not self.is_custom and bool(IS_HIDDEN.search(self.attributes))
        return self.opens and (self.name in IMPLIED_ENDS or self.name in STRUCTURE or self.is_panel or is_hidden)


Node = str | Code | Element


def tokens_of(text: str, start: int = 0, end: int | None = None) -> Iterator[Node]:
    """Comments, styles and scripts are left out."""
    position, is_outermost = start, end is None
    end = len(text) if end is None else end
    for match in TOKEN.finditer(text, start, end):
        tag = tag_of(match) if match["name"] else None
        if not (tag or match["code"] or match["unseen"]):
            continue
        yield text[position : match.start()]
        position = match.end()
        if tag:
            yield tag
        elif is_outermost and match["fenced"] and PAGE.search(match["fenced"]):
            yield from tokens_of(text, *match.span("fenced"))
        elif match["code"]:
            yield Code(match[0], is_block=bool(match["marks"]))
    yield text[position:end]


def tag_of(match: re.Match[str]) -> Element | None:
    """None for prose that only looks like a tag, as `a<b and c>d` does."""
    attributes = match["attributes"].strip()
    if "=" not in attributes and not BOOLEAN_ATTRIBUTES.issuperset(attributes.lower().rstrip("/").split()):
        return None
    title, (start, end) = match["name"], match.span()
    return Element(title, title.lower(), attributes, bool(match["slash"]), start, end, end, end)


def parse(text: str) -> list[Node]:
    tokens = list(filter(None, tokens_of(text)))
    last_closed_at = {token.name: token.start for token in tokens if isinstance(token, Element) and token.closes}
    nodes: list[Node] = []
    stack: list[Element] = []
    count = 0

    def close(depth: int, content_end: int, end: int) -> None:
        for element in stack[depth:]:
            element.content_end = element.end = content_end
        stack[depth].end = end
        del stack[depth:]

    for token in tokens:
        is_closed = isinstance(token, Element) and token.opens and last_closed_at.get(token.name, 0) > token.start
        if isinstance(token, Element) and not is_closed and _is_prose(token, text):
            token = text[token.start : token.end]
        if not isinstance(token, Element):
            (stack[-1].children if stack else nodes).append(token)
        elif token.closes:
            if depths := [depth for depth, element in enumerate(stack) if element.name == token.name]:
                close(depths[-1], token.start, token.end)
        elif len(stack) < MAX_DEPTH and count < MAX_ELEMENTS:
            while stack and stack[-1].name in IMPLIED_ENDS.get(token.name, ()):
                close(len(stack) - 1, token.start, token.start)
            (stack[-1].children if stack else nodes).append(token)
            count += 1
            if is_closed or token.needs_no_end:
                stack.append(token)
    if stack:
        close(0, len(text), len(text))
    return nodes


def text_of(nodes: list[Node]) -> str:
    """The words alone, with a line for each block."""
    parts = []
    for node in nodes:
        if not isinstance(node, Element):
            parts.append(node if isinstance(node, str) else node.source)
        elif not node.is_unseen:
            gap = "\n" if node.name in LINE_BREAKS else ""
            parts += [gap, text_of(node.children), gap]
    return "".join(parts)


def _is_prose(tag: Element, text: str) -> bool:
    """Whether a tag without a partner is a word in angle brackets, as in `Press <Enter>` or `<系统> 你好`."""
    if tag.closes or tag.attributes or tag.name in HTML or "_" in tag.name or tag.needs_no_end:
        return False
    before = text[max(tag.start - 40, 0) : tag.start].rpartition("\n")[2].strip()
    after = text[tag.end : tag.end + 40].partition("\n")[0].strip()
    return bool(before and not before.endswith(">")) or bool(after and not tag.name.isascii())
