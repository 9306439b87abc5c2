"""What players get of a section. This is the one way from the notes to a greeting, a handout or a sheet.

A greeting is shown unasked, so it takes only what is plainly for players. A handout is word for word, less what is
marked as the keeper's.
"""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from cards.formats.notes.images import without_images
from cards.formats.notes.markdown import (
    BOX_START,
    CALLOUT,
    KEEPER_ONLY_FROM_HERE,
    QUOTE_MARK,
    READ_ALOUD,
    REMARK,
    SENTENCE_END,
    TABLE,
    WIKI_LINK,
    Block,
    blocks_of,
)
from cards.formats.notes.sections import KEEPER, Section

LABEL = (
    rf"(?:(?:notes? )?(?:for|to) (?:the )?)?{KEEPER}(?:['’]?s)?"
    r"(?:[ -](?:notes?|only|eyes only|info\w*+|tips?|secrets?))?"
    rf"|(?:给|給|[仅僅][限供]?)?{KEEPER} ?的?"
    r"(?:[专專]用|[须須]知|信息|[备備][注註]|提示|[笔筆][记記]|[说說]明|注意?|可[见見])?"
    r"|secrets?|spoilers?|(?:the )?truth|notes? to (?:my)?self|(?-i:TODO)|秘密|真相"
)
# Nothing says where these end: "**Keeper:** …", "【KP】…", a footnote, a "#Heading" that lacks its space,
# "=== GM only below ===", "——以下为KP信息——" and "Do not read this to the players".
OPEN_ASIDE = re.compile(
    rf"[\W_]*+(?:\d++[.)] [\W_]*+)?(?:{LABEL})[*_ \\]*+(?:[:：\]】)）]|[—–-]++ |(?<=[*_])$)"
    rf"|(?=.*{KEEPER})(?:{LABEL})\s*+$|#++ ++[*_]*+(?:{LABEL})\b|\[\^[^\]]++\]:|[#＃](?-i:[^\W\da-z])|!(?![\[!])"
    rf"|[\W_]*+(?:{KEEPER}(?:['’]?s)?(?: eyes)?[ -]only\b|以下\w{{0,4}}?{KEEPER})"
    rf"|[=~—-]{{2,}}+ ?(?:{LABEL}) ?[=~—-]{{2}}"
    r"|.{0,80}?(?:\b(?:do not|don['’]t|never) (?:read|show|tell|reveal)\b[\w ]{0,30}\bplayers\b"
    r"|\bnot for (?:the )?players\b|(?:勿|不要|[别別])(?:[让讓给給对對向]|告[诉訴])玩家)",
    re.IGNORECASE,
)
# "(Keeper: he is lying)", "(secretly a spy)", Obsidian's "^[a footnote]" or "{{note he is lying}}" within a line.
# Where its end is in doubt, so is all that follows.
INLINE_ASIDE = re.compile(
    rf"(?P<closed>(?P<mark>[*_]{{0,3}})\\?[(（\[【][*_]*+(?:{LABEL})[*_ ]*+[:：][^()（）\[\]【】]*+[)）\]】](?P=mark)"
    r"| ?[(（](?:secretly|actually|in truth|其[实實]|[实實](?:[际際]上|[为為]))[^()（）]*+[)）]| ?\^\[[^\[\]]*+\]"
    r"|\{\{[a-z][^\s{}]*+ [^{}]*+\}\}|<(?P<tag>details|aside|div(?= class))\b.{0,2000}?</(?P=tag)>)"
    rf"|(?:\\?[(（\[【][*_]*+|\*\*|__|(?<=[.!?] )|(?<=[。！？]))(?:{LABEL})[*_ ]*+[:：].*"
    r"|<\w++ [^<>]{0,200}?(?:display: ?none|(?<![\w\"'-])hidden[ =>]).*",
    re.IGNORECASE,
)
# What a keeper writes beside a handout, and nobody in the story would.
DIRECTION = re.compile(
    r".*?(?:\b(?i:(?:to|if|when|once|after) the (?:players|PCs))\b|(?<![A-Za-z])(?:DC ?\d\d?\b|[Ss][Cc] ?\d\w*/\d)"
    r"|(?:[给給当當若]|如果)(?:玩家|PL))"
)
KEEPERS_CALLOUT = re.compile(rf"\[!(?:.*\W)?(?:{LABEL})", re.IGNORECASE)
# As chat programs have it. In a table, the same bars are empty cells.
SPOILER = re.compile(r"\|\|[^|]++\|\|")
READ_ALOUD_LABEL = re.compile(
    r"^[\W_]*+(?:read(?: this| the following)?[ -](?:aloud|out)(?: text| to the players)?|boxed text"
    r"|请?朗[读讀]\w{0,2})[*_]*+(?:[:：.)）\]】][*_]*+ *+|$)",
    re.IGNORECASE,
)
SAYS_TO_READ = re.compile(r"\bread\b.*[:：][*_]*$|[念读讀].*[:：]$", re.IGNORECASE)

# A line of prose starts with a word, a quotation mark, emphasis or a name: no bullet, number, bar, tag or symbol.
PROSE = re.compile(
    r"\s*+(?!\d++[.)、](?!\d)|[a-z][.)] |[一二三四五六七八九十]、|[①-⑳])"
    r"[*_]{0,3}(?:[^\W_]|[\"'“‘「『《…—£$¥]|\.\.|\[|\{\{)"
)
# "Clue (Listen): …", "**Tactics.** …" and "If the players ask…". Speech, as in 'Tom: "Go home."', is prose.
MARKED = re.compile(
    r"""\s*+(?: [*_]*+ (?!(?:the|an?|you|he|she|it|they|we|i)\ )
                (?>(?!(?:is|are|was|says|said|reads)\b)[a-z\d'’/-]++\ ?){0,4}+
                (?>(?![你他她])[一-鿿]){0,6}+ (?<![说說道问問喊着著是了]) \ ?(?:[(（][^()（）]*+[)）])?
                [*_]*+ (?<!\d)[:：] (?![*_\ ]*+["'“‘「『])
              | \*\*[^*]{1,60}(?:[:：.]\*\*\ ?\S|\*\*[:：])
              | (?:note\ that|(?:let|have|ask)\ the\ (?:party|characters|investigators)|if\ (?:they|any(?:one|body))
                  |if\ (?:the|an?)\ (?:party|character|investigator)s?)\b
              | .*(?:\bthe\ (?:players|PCs|GM|DM)\b|玩家|守[秘密]人|(?<![a-z])(?-i:KP|PL)(?![a-z])|\|.*\||\bDC\ ?\d
                    |[检檢]定|成功[则則]|(?:如果|若)[调調]查[员員]|[调調]查[员員](?:如果|若)
                    |\b(?:(?:call|ask)\ for|succeeds?\ on|makes?\ an?|successful)
                     \ [\w\ ()]{1,40}\b(?:roll|check)s?\b) )""",
    re.IGNORECASE | re.VERBOSE,
)
# A bold line that is no sentence stands for a heading.
BOLD_LINE = re.compile(r"\s*+(\*\*|__)[^*_]*[^*_.!?…。！？\"”」]\1[:：]?\s*+")
PLAIN_TITLE = re.compile(r"(?>[\w'’]{1,12}+ *+){1,4}+")
SENTENCE_START = r"(?:^|(?<=[.!?\"”][ ])|(?<=[。！？”]))"
# Also what is struck out, and Obsidian's "#tag" and "^block-id".
BRACKETED = re.compile(
    rf"""(?<![ ])[ ]*+(?P<mark>[*_]{{0,3}})
    (?: \\?\[[^\[\]]*+\](?![(\[]) | ~~[^~]++~~ | (?<!\S)(?:\^[\w-]++$|\#[^\W\d][\w/-]*+)
      | [(（【][^()（）【】:：]*+(?<!\d)[:：][^()（）【】]*+[)）】]
      | (?:{SENTENCE_START}|(?<=[*_])) (?:[(（](?>[^()（）]|\([^()]*+\))*+[)）]|【[^【】]*+】(?=[*_]*+$))
    )(?P=mark)""",
    re.VERBOSE | re.MULTILINE,
)
UNCLOSED_BRACKET = re.compile(r"\s*+[*_\\]*+(?:\[[^\]]*+|[(（][^)）]*+|【[^】]*+)$")
ITALIC = r"(?P<mark>\*{3}|[*_])(?![*_\s])%s(?>(?!(?P=mark)).|\*\*(?!\*))++(?:(?P=mark)[.。]?[ ]*+$|(?<=[.。])(?P=mark))"
# Whole lines or sentences. In a box, only those that set a condition.
ITALIC_DIRECTION = re.compile(SENTENCE_START + ITALIC % "", re.MULTILINE | re.DOTALL)
ITALIC_CONDITION = re.compile(SENTENCE_START + ITALIC % "(?=If |如果|若)", re.MULTILINE | re.DOTALL)
LOOSE_END = re.compile(r" (?<!  )$", re.MULTILINE)
WORD = re.compile(r"[一-鿿]{1,2}|[^\W一-鿿]++")
# A quotation of fewer words is a sign or a cry, and no read-aloud box.
MIN_BOX_WORDS = 6
MAX_KEPT_BACK = 20


def greeting_of(blocks: list[Block]) -> str:
    blocks = list(map(_as_words, blocks))
    return next(filter(None, _boxes_in(blocks)), "") or _plain_paragraphs(blocks, ITALIC_DIRECTION)


def handout_blocks(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        if block.kind in ("code", "blank"):
            # Obsidian's older callouts are fences.
            if not block.text.lstrip("`~ ").startswith("ad-"):
                yield block
        elif block.kind != "definition":
            lines, hides_the_rest = _without_asides(block)
            yield Block(block.kind, lines)
            if hides_the_rest:
                return


def handout_text(blocks: list[Block]) -> str:
    """Word for word, but without the gaps that were left by what is taken out, or a rule before the next heading."""
    kept: list[Block] = []
    for block in map(_as_words, blocks):
        if block.lines and (block.kind != "blank" or (kept and kept[-1].kind != "blank")):
            kept.append(block)
    while kept and kept[-1].kind in ("blank", "rule"):
        kept.pop()
    return "\n".join(block.text for block in kept).rstrip()


def roster_text(section: Section) -> str:
    """The text with the tables of characters. The first is theirs, and a later one may be marked as the keeper's."""
    kept, has_table, is_keepers = [], False, False
    for block in (block for block in section.blocks if block.kind != "code"):
        labels = (line.lstrip("> ") for line in takewhile(lambda line: "|" not in line, block.lines))
        is_marked = has_table and any(OPEN_ASIDE.match(line) or KEEPERS_CALLOUT.match(line) for line in labels)
        # A box hides only itself.
        is_keepers |= is_marked and block.kind != "quotation"
        if not (is_marked or is_keepers):
            kept.append(block.text)
            has_table |= bool(TABLE.search(block.text))
        elif table := TABLE.search(block.text):
            section.kept_back.append(table["titles"].strip("> ")[:200])
    return "\n".join(kept)


def kept_back(blocks: list[Block], shown: str) -> list[str]:
    """The lines, and the parts of lines, that players do not get. Comments are not named."""
    lines = (line for block in blocks if block.kind != "definition" for line in _as_words(block).lines)
    written = (CALLOUT.sub(r"\g<title>", line.replace(KEEPER_ONLY_FROM_HERE, "").strip("> ")) for line in lines)
    shown_lines = {line.strip("> ") for line in shown.split("\n")}
    parts = (part.strip() for line in written if line not in shown_lines for part in _cut_from(line, shown_lines))
    return [part[:200] for part in islice(filter(WORD.search, parts), MAX_KEPT_BACK)]


def _cut_from(line: str, shown_lines: set[str]) -> list[str]:
    """The asides in the line, if the rest of it is shown, and else all of it."""
    rest, parts = line, []
    for aside in (SPOILER, INLINE_ASIDE, READ_ALOUD_LABEL, BRACKETED, ITALIC_CONDITION, ITALIC_DIRECTION):
        parts += [found[0] for found in aside.finditer(rest)]
        rest = aside.sub("", rest)
        if rest.strip() and rest.strip() in shown_lines:
            return parts
    return [line]


def cut_asides(line: str) -> tuple[str, bool]:
    """What is left of a line, and whether it ends at an aside that has no end."""
    if "|" not in (unspoiled := SPOILER.sub("", line)):
        line = unspoiled
    marked = INLINE_ASIDE.sub(lambda aside: "" if aside["closed"] else KEEPER_ONLY_FROM_HERE, line)
    text, mark, _rest = marked.partition(KEEPER_ONLY_FROM_HERE)
    return text, bool(mark)


def _without_asides(block: Block) -> tuple[list[str], bool]:
    """Its lines up to the first aside that has no end, and whether that hides the rest of the section too."""
    is_closed = block.kind == "quotation"
    if is_closed and KEEPER_ONLY_FROM_HERE in block.text:
        return [], True
    kept: list[str] = []
    for line in _read_aloud(block) or block.lines:
        if (remark := REMARK.match(line)) and (remark["closed"] or remark["picture"]):
            continue
        text, is_cut = cut_asides(line)
        if any(aside.match(text.lstrip("> ")) for aside in (OPEN_ASIDE, CALLOUT, BOX_START, REMARK)):
            return kept, not is_closed
        if DIRECTION.match(text):
            break
        if text.strip("> ") or text == line:
            kept.append(text)
        if is_cut:
            return kept, not is_closed
    return kept, False


def _as_words(block: Block) -> Block:
    """Without its pictures and the marks of its links."""
    if block.kind == "code":
        return block
    lines = [LOOSE_END.sub("", WIKI_LINK.sub(r"\1", without_images(line))) for line in block.lines]
    return Block(block.kind, [line for line, was in zip(lines, block.lines, strict=True) if line or not was.strip()])


def _unquoted(block: Block) -> list[str]:
    return [QUOTE_MARK.sub("", line, count=1) for line in takewhile(QUOTE_MARK.match, block.lines)]


def _read_aloud(block: Block) -> list[str]:
    """What a box that is marked to be read aloud holds, without its marker and its title. Nothing for other blocks."""
    first, *rest = _unquoted(block) or [""]
    if callout := CALLOUT.match(first):
        if not READ_ALOUD.search(callout["kind"]) or OPEN_ASIDE.match(f"**{callout['title']}**"):
            return []
        first = callout["title"] if SENTENCE_END.search(callout["title"]) or not rest else ""
    elif not READ_ALOUD_LABEL.match(first):
        return []
    first = READ_ALOUD_LABEL.sub("", first)
    return [line for line in ([first, *rest] if first else rest) if not line.startswith("#")]


def _plain_quotation(block: Block) -> list[str]:
    """What a quotation holds that has no label or title. Nothing for other blocks."""
    inside = _unquoted(block)
    first = next(filter(str.strip, inside), "")
    is_labelled = CALLOUT.match(first) or OPEN_ASIDE.match(first) or MARKED.match(first)
    has_title = len(inside) > 1 and (BOLD_LINE.fullmatch(first) or PLAIN_TITLE.fullmatch(first))
    return inside if PROSE.match(first) and not (is_labelled or has_title) else []


def _is_sign(lines: list[str]) -> bool:
    return 0 < len(WORD.findall(" ".join(lines))) < MIN_BOX_WORDS


def _boxes_in(blocks: list[Block]) -> Iterator[str]:
    """The text of the read-aloud boxes, and then of the plain quotations."""
    boxes, quotations, is_keepers = [], [], False
    for block in blocks:
        if block.kind == "paragraph":
            is_keepers = (is_keepers or _without_asides(block)[1]) and not SAYS_TO_READ.search(block.text[-100:])
        elif inside := _read_aloud(block):
            boxes.append(inside)
        elif not (is_keepers or _is_sign(inside := _plain_quotation(block))):
            quotations.append(inside)
        if KEEPER_ONLY_FROM_HERE in block.text:
            break
    return (_plain_paragraphs(blocks_of("\n".join(inside)), ITALIC_CONDITION) for inside in boxes + quotations)


def _plain_paragraphs(blocks: list[Block], directions: re.Pattern[str]) -> str:
    paragraphs: list[str] = []
    is_in_list = False
    for block in (block for block in blocks if block.lines and block.kind not in ("code", "definition", "blank")):
        # What is indented under a list's item belongs to it.
        is_in_list = is_in_list and block.text.startswith((" ", "\t"))
        if _is_sign(inside := _plain_quotation(block)):
            block = Block("paragraph", inside)
        shown, hides_the_rest = _without_asides(block)
        text = "\n".join(READ_ALOUD_LABEL.sub("", line) for line in shown) if block.kind != "quotation" else ">"
        lines = list(filter(str.strip, LOOSE_END.sub("", directions.sub("", BRACKETED.sub("", text))).split("\n")))
        prose = [] if is_in_list else list(takewhile(_is_prose, lines))
        if prose:
            paragraphs.append("\n".join(prose).strip())
        if rest := lines[len(prose) :]:
            is_heading = block.kind == "heading" or BOLD_LINE.fullmatch(rest[0])
            if (is_heading and paragraphs) or UNCLOSED_BRACKET.match("\n".join(rest)):
                break
            is_in_list = True
        if hides_the_rest:
            break
    return "\n\n".join(paragraphs)


def _is_prose(line: str) -> bool:
    is_marked = MARKED.match(line) or BOLD_LINE.fullmatch(line) or UNCLOSED_BRACKET.match(line)
    return bool(PROSE.match(line)) and not is_marked
