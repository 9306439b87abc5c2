"""Markdown as keepers write it: its boxes, its comments and its blocks.

The CommonMark parser reads only the marks within a line. It knows no boxes or comments, and it misses lines that
their authors take for headings, which would join a secret to the handout above it.
"""

import re
from dataclasses import dataclass
from typing import Literal

from django.utils.translation import gettext as _
from markdown_it import MarkdownIt

# From here to the end of its section, text is the Keeper's alone. Unicode keeps this code point for a program's use.
KEEPER_ONLY_FROM_HERE = "\ufdd2"
# The same, for a text that is yet to be read as notes.
KEEPER_LABEL = "**Keeper:** "

FENCE_START = r"^[ \t]*+(?:[-*+][ ])?(?P<fence>`{3,9}+(?=`*+[^`\n]*+$)|~{3,9}+)"
FENCE_END = r"\n[ \t]*+(?P=fence)[`~]*+[ \t]*+$"
# "[map]: art/map.png", which shows nothing. So some write their remarks as "[//]: # (He lies.)".
DEFINITION = re.compile(
    r"""^ {0,3}\[(?P<label>[^\[\]\n]++)\]:[ \t]*+\n?[ \t]*+(?P<address><[^<>\n]*+>|\S++)"""
    r"""(?:\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\)))?[ \t]*+$""",
    re.MULTILINE,
)
# The same within a paragraph, a list or a quotation. One that is not closed may go on in the next line.
REMARK = re.compile(
    r"[\s>＞*+\-\d.)]*+\[[^\[\]]++\]: *+(?:#|<>|(?P<picture>(?i:<?\S{1,300}\.(?:png|jpe?g|webp|gif)>?)))(?!\S)"
    rf"""(?P<closed>[^{KEEPER_ONLY_FROM_HERE}]*[)"']\s*+$)?"""
)
# A whole fence or definition counts as one line.
LINE = re.compile(rf"{FENCE_START}(?s:.*?)(?:{FENCE_END}|\Z)|{DEFINITION.pattern}|^.*", re.MULTILINE)
CODE_OR_COMMENT = re.compile(
    rf"""(?: {FENCE_START} | (?P<comment> (?P<html><!--) | (?<![<\d])%%(?!>) ) )
         (?: .*? (?(fence){FENCE_END}|(?(html)-->|%%)) | (?P<unclosed>.*) )
       | `[^`\n]{{1,200}}+`""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
HOLDS_A_HEADING = re.compile(r"\n {0,3}(?:[#＃]|[=-]{2,} *+\n)")

# "{{note", ":::spoiler", "<div class='descriptive'>" and "<details>".
BOX_START = re.compile(
    r"""\s*+(?: (?P<braces>\{\{)(?:(?P<classes>[a-z\#][^\s{}]*+)(?=\s|$)|\s*+$) | :::++\ ?(?P<name>\w[\w-]*+)
              | <(?P<tag>div|details|aside)\b(?P<attributes>[^<>]*+)> )""",
    re.IGNORECASE | re.VERBOSE,
)
INLINE_BRACES = re.compile(r"\{\{[^{}]*+\}\}")
READ_ALOUD = re.compile(r"(?i)descriptive|read[ _-]?(?:aloud|out)|box(?:ed)?[ _-]?text|^(?:quote|cite)$|朗[读讀]")
# Boxes that only arrange what is in them.
LAYOUT = re.compile(r"""(?>[\s,"']|class=|wide|column-\S++|align=\S++|style=(?![^>]*none)(?:"[^"]*+"|'[^']*+'))*+""")
PAGE_MARK = re.compile(r"\s*+(?:\\(?:page|column)\w*+(?: ?\{.*)?|::?|\{\{(?:pageNumber|footnote).*\}\})\s*+")
MAX_BOX_DEPTH = 10

# Of any level, since the folders above a note push its headings past the sixth.
HEADING = re.compile(
    r"(?! {4})[ \u3000\xa0\ufeff\u200b]*+(?:(?P<marks>[#＃]++)|<[hH](?P<level>[1-6])\b[^>]*+>)(?P<rest>.*)"
)
CLOSING_MARKS = re.compile(r"(?:^| )#++$")
TIGHT_SUBHEADING = re.compile(r"^ {0,3}[#＃]{2,6}[^\s#＃]", re.MULTILINE)
UNDERLINE = re.compile(r" {0,3}(?:=++|-++)\s*+")
RULE = re.compile(rf"{UNDERLINE.pattern}| {{0,3}}(?>[-*_] *+){{3,}}+")
LIST_OR_TABLE = re.compile(r"\A(?: {4}|\t)|^ *+(?:[-*+]|\d++[.)]) |-:? ?\| ?:?-|^\|", re.MULTILINE)
# A row of titles, a row of dashes, and the rows under them.
TABLE = re.compile(r"^(?P<titles>(?=.*\|).*+)\n[> ]*+(?=.*-)[|: \t-]++$(?P<rows>(?>\n(?=.*\|).*+)*+)", re.MULTILINE)
SENTENCE_END = re.compile(r"[.。…][\"”’*_」]*$")
QUOTE_MARK = re.compile(r"\s*+[>＞] ?")
CALLOUT = re.compile(r"\s*+\[!(?P<kind>[^\[\]|]++)[^\]]*+\][+-]? *+(?P<title>.*)")

INLINE = MarkdownIt("commonmark").enable("strikethrough")
# Most headings and cells have none, and the parser is slow to find that out.
INLINE_MARK = re.compile(r"[*_`~=<&\\\[\u200b\ufeff]")
# Obsidian's [[page]], [[folder/page#heading]] and [[page|words]].
WIKI_LINK = re.compile(r"\[\[(?:[^\[\]|\n]*+\||(?>[^\[\]/\n]*+/)*+#?)([^\[\]#\n]*+)[^\[\]\n]*+\]\]")
# CommonMark does not close bold after Chinese punctuation, and does not know Typora's ==highlight==.
LEFTOVER_MARKS = re.compile(r"\*\*|==|[\u200b\ufeff]")


@dataclass(slots=True)
class Block:
    """Lists and tables count as paragraphs."""

    kind: Literal["heading", "paragraph", "quotation", "code", "definition", "rule", "blank"]
    lines: list[str]
    # Of a heading.
    level: int = 0
    title: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def as_callouts(text: str) -> str:
    """Rewrites the boxes of Homebrewery, GM Binder and wikis as Obsidian's callouts, so that one form is left to read.

    Page marks go, and each line keeps its number. A box that is never closed stays as it is.
    """
    lines: list[str] = []
    open_boxes: list[tuple[int, re.Match[str]]] = []
    for match in LINE.finditer(text):
        lines.append(line := "" if PAGE_MARK.fullmatch(match[0]) else match[0])
        if (opener := BOX_START.match(line)) and len(open_boxes) < MAX_BOX_DEPTH:
            open_boxes.append((len(lines) - 1, opener))
        rest = line[opener.end() :] if opener else line
        if open_boxes and not match["fence"] and _closer_of(open_boxes[-1][1]) in INLINE_BRACES.sub("", rest):
            start, opener = open_boxes.pop()
            lines[start:] = [_callout("\n".join(lines[start:]), opener)]
    return "\n".join(lines)


def _closer_of(opener: re.Match[str]) -> str:
    if opener["tag"]:
        return f"</{opener['tag']}>"
    return "}}" if opener["braces"] else ":::"


def _callout(box: str, opener: re.Match[str]) -> str:
    inside = "".join(box[opener.end() :].rsplit(_closer_of(opener), 1)).lstrip(" ").rstrip(" :")
    classes = opener["classes"] or opener["name"] or opener["attributes"] or ""
    if opener["tag"] in (None, "div") and LAYOUT.fullmatch(classes):
        return inside
    kind = "read-aloud" if READ_ALOUD.search(classes) else "note"
    if kind == "note" and "\n" not in box:
        # As a quotation, it would take the next line with it.
        return box
    # The line that only closed the box is left blank, which ends the quotation.
    return f"> [!{kind}] {inside}".replace("\n", "\n> ").removesuffix("> ")


def without_comments(text: str, last_line: int, warnings: list[str]) -> str:
    """Each line keeps its number. What is never closed, or holds a heading, leaves KEEPER_ONLY_FROM_HERE."""

    def hide(match: re.Match[str]) -> str:
        if (rest := match["unclosed"]) is not None:
            mark, line = match["fence"] or match["comment"], last_line - rest.count("\n")
            warnings.append(_("The “%(mark)s” on line %(line)d is never closed.") % {"mark": mark, "line": line})
            # No later one can be closed either.
            rest = rest.replace(mark, KEEPER_ONLY_FROM_HERE)
            return KEEPER_ONLY_FROM_HERE + without_comments(rest, last_line, warnings)
        if not match["comment"]:
            return match[0]
        breaks = "\n" * match[0].count("\n")
        return f"\n{KEEPER_ONLY_FROM_HERE}{breaks[1:]}" if HOLDS_A_HEADING.search(match[0]) else breaks

    return CODE_OR_COMMENT.sub(hide, text)


def with_open_marks_labelled(text: str) -> str:
    """A label takes the place of each comment or fence that is never closed, which a text joined to it could close."""

    def label(match: re.Match[str]) -> str:
        if match["unclosed"] is None:
            return match[0]
        return with_open_marks_labelled(match[0].replace(match["fence"] or match["comment"], KEEPER_LABEL))

    return CODE_OR_COMMENT.sub(label, text)


def blocks_of(text: str) -> list[Block]:
    """Each line is in one. As in CommonMark, a quotation runs on over lines that lack its mark."""
    # A lone #word is a tag in Obsidian, unless this author leaves the space out of deeper headings too.
    omits_spaces = bool(TIGHT_SUBHEADING.search(text))
    blocks = [Block("blank", [])]
    for line in LINE.finditer(text):
        above, block = blocks[-1], _block_starting_with(line, omits_spaces)
        if above.kind in ("paragraph", "quotation") and UNDERLINE.fullmatch(block.text):
            blocks[-1:] = _underlined(above, block)
        elif _runs_on(above, block):
            above.lines += block.lines
        else:
            blocks.append(block)
    return blocks[1:]


def _block_starting_with(match: re.Match[str], omits_spaces: bool) -> Block:
    line = match[0]
    if match["fence"] or match["label"]:
        return Block("code" if match["fence"] else "definition", line.split("\n"))
    if not line.strip():
        return Block("blank", [line])
    if (heading := HEADING.match(line)) and (omits_spaces or heading["level"] or not heading["rest"][:1].strip()):
        level = int(heading["level"] or len(heading["marks"]))
        return Block("heading", [line], level, CLOSING_MARKS.sub("", heading["rest"].strip()))
    if QUOTE_MARK.match(line):
        return Block("quotation", [line])
    return Block("rule" if RULE.fullmatch(line) else "paragraph", [line])


def _runs_on(above: Block, block: Block) -> bool:
    if above.kind == block.kind == "quotation":
        return not CALLOUT.match(QUOTE_MARK.sub("", block.text, count=1))
    return above.kind in ("paragraph", "quotation") and block.kind in ("paragraph", "definition")


def _underlined(above: Block, rule: Block) -> list[Block]:
    """Where the line above may or may not be meant as a heading, players get nothing from that line on."""
    *first, last = above.lines
    is_like_heading = "=" in rule.text or not SENTENCE_END.search(last.rstrip())
    if above.kind == "paragraph" and not LIST_OR_TABLE.search(above.text):
        if "=" in rule.text or (is_like_heading and not first):
            return [Block("heading", above.lines + rule.lines, 1 if "=" in rule.text else 2, above.text.strip())]
    elif not last[:1].strip() or "|" in last or QUOTE_MARK.match(last) or LIST_OR_TABLE.search(last):
        return [above, rule]
    if is_like_heading:
        return [Block(above.kind, first), Block("rule", [KEEPER_ONLY_FROM_HERE + last, rule.text])]
    return [above, Block("rule", [KEEPER_ONLY_FROM_HERE + rule.text])]


def plain(markdown: str) -> str:
    """The words of a heading or a cell, on one line. A <br> becomes a semicolon, since it parts a cell's items."""
    if not INLINE_MARK.search(markdown):
        return " ".join(markdown.split()).strip("; ")
    words = []
    for token in INLINE.parseInline(WIKI_LINK.sub(r"\1", markdown))[0].children or []:
        if token.type in ("text", "code_inline"):
            words.append(token.content)
        elif token.type in ("softbreak", "hardbreak"):
            words.append(" ")
        elif token.type == "html_inline" and token.content.lower().startswith("<br"):
            words.append("; ")
    return " ".join(LEFTOVER_MARKS.sub("", "".join(words)).split()).strip("; ")
