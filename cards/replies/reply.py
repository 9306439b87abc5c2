"""A reply or a greeting as players get it, whole or as a draft, and the writes and calls that it holds."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from django.utils.translation import gettext as _

from cards.replies.calls import WrittenCall, read_calls, split_calls
from cards.replies.elements import ACTIVE_NAMES, FLAGS, LINE_BREAKS, NAME, TAG, tag_of
from cards.replies.reader import Block, Kind, ReplyReader
from cards.replies.updates import MAX_COMMANDS, read_update_blocks
from hooks.base.paths import Write

# The most that a stream holds back behind a backtick.
MAX_SPAN_LENGTH = 500

# Each pattern below takes a marker that is still open together with all that follows it. So what it makes of the start
# of a text is the start of what it makes of the whole. A line break after a whole text ends any open code span or name.

# A fence that held nothing but hidden blocks goes with them.
FENCED = re.compile(r"```[a-z0-9_]{0,16}+(?:\s*+(?:```|`{0,2}\Z)|(?P<kept>.*?(?:```|\Z)))|``?\Z", FLAGS)
SPAN = rf"(?P<ticks>`++)[^\n]{{1,{MAX_SPAN_LENGTH}}}?(?<!`)(?P=ticks)(?=[^`])"
OPEN_SPAN = rf"`++[^\n]{{0,{MAX_SPAN_LENGTH}}}+`*+\Z"
CODE_BLOCK = r"^[^\S\n]*+(?=```)(?!(?P<run>`++)[^\n]*?(?:(?P=run)|\Z))`++(?>\\[\\`]|``?(?!`)|[^`])*+`*+"
HIDDEN_HTML = re.compile(
    rf"""(?P<kept>{CODE_BLOCK} | {SPAN} | (?!{OPEN_SPAN})`++ | \\[\\`]) | {OPEN_SPAN} | (?:\\|<[!a-z-]{{0,6}})\Z
      | <!(?=--).*?(?:--!?>|\Z) | <(?P<raw>style|script)(?=[\s>]).*?(?:</(?P=raw)\s{{0,8}}>|\Z)""",
    FLAGS,
)
# Text that stays open is read for each chunk up to this length, and after that whenever it has grown by this share.
OPEN_LENGTH, OPEN_GROWTH = 1_000, 1 / 16

# Without an "=", a few words are enough to show that "<" was prose.
WORDS = r"[\s/][\w\s/-]{0,40}+"
MARKUP = re.compile(
    rf"""\\. | {SPAN} | (?!{OPEN_SPAN})(?P<run>`++) | (?=</?{NAME}(?:{WORDS})?[=>]){TAG}
      | (?P<stop>[`\\] | </?{NAME}(?:{WORDS}=|(?:{WORDS}|:)?\Z)
        | <(?:[/!?]?\Z | [!?][\w-] | (?:{ACTIVE_NAMES})(?![\w-])) | </?(?:{NAME})?<(?:[\w/!]|\Z))""",
    FLAGS,
)
# Data in a tag can be worded only once it is whole.
DATA = re.compile(r"\s*+(?:[\[{]|```)")


@dataclass(frozen=True)
class Reply:
    # What players see.
    narration: str
    # What later prompts show: the narration with its HTML comments, styles and scripts.
    prompt_text: str
    writes: list[Write]
    calls: list[WrittenCall]
    problems: list[str]
    blocks: list[Block]
    # It had reasoning with only a closing tag, so this model's next reply probably will too.
    began_in_reasoning: bool


def read_reply(text: str, *, tools: Collection[str] = ()) -> Reply:
    """What cannot be read is skipped, and named in `problems`. JSON that names one of the `tools` is a call."""
    reader = ReplyReader()
    reader.read(text)
    reader.finish()
    writes, problems = read_update_blocks([block for block in reader.blocks if block.tag.kind is Kind.UPDATE])
    prose, sources, _held = split_calls("".join(reader.prose), tools, is_whole=True)
    sources += [block.opening + block.body for block in reader.blocks if block.tag.kind is Kind.CALL]
    calls = [call for source in sources[:MAX_COMMANDS] for call in read_calls(source)]
    prose = FENCED.sub(kept_part, prose + "\n").strip()
    unclosed = [f"<{block.tag.name}>" for block in reader.blocks if not block.is_closed]
    for match in HIDDEN_HTML.finditer(prose + "\n") if "<" in prose else ():
        if match[0].startswith("<") and match.end() > len(prose):
            unclosed.append(f"<{match['raw']}>" if match["raw"] else "<!--")
    message = _("%(tag)s is never closed, so all that follows it is hidden. The turn’s trace has the whole reply.")
    problems += [message % {"tag": tag} for tag in unclosed]
    return Reply(without_hidden_html(prose), prose, writes, calls, problems, reader.blocks, reader.began_in_reasoning)


def without_hidden_html(text: str) -> str:
    """Without comments, styles and scripts. Code spans and code blocks stay as they are written."""
    return (HIDDEN_HTML.sub(kept_part, text + "\n") if "<" in text else text).strip()


def kept_part(match: re.Match[str]) -> str:
    return match[0] if match["kept"] else ""


class ReplyStream:
    """`feed` and `finish` return what to add to the draft. The final line replaces the draft, and brings the rest.

    Reasoning with only a closing tag looks like narration until that tag comes. With `expects_reasoning`, nothing is
    returned before the reply has shown where its reasoning is, or has ended.
    """

    def __init__(
        self, *, tools: Collection[str] = (), expects_reasoning: bool = False, stops_at_tag: bool = False
    ) -> None:
        self._tools = tools
        self._expects_reasoning = expects_reasoning
        self._stops_at_tag = stops_at_tag
        self.reader = ReplyReader()
        # The prose that may be the start of a call, and what came before it.
        self._prose, self._text = self.reader.prose, ""
        # The length of the prose when it was last read, of its draft, and of what has come since.
        self._read = self._returned = self._unread = 0
        self.has_prose = False

    def feed(self, chunk: str) -> str:
        self.reader.read(chunk)
        self._unread += len(chunk)
        is_due = self._read <= OPEN_LENGTH or self._unread >= self._read * OPEN_GROWTH
        return self._show() if is_due and (self.reader.has_reasoned or not self._expects_reasoning) else ""

    def finish(self) -> str:
        self.reader.finish()
        return self._show(is_whole=True)

    def _show(self, *, is_whole: bool = False) -> str:
        if self._prose is not self.reader.prose:
            # All that came before has turned out to be reasoning.
            self._prose, self._text, self._returned = self.reader.prose, "", 0
        settled, _calls, held = split_calls("".join(self._prose), self._tools, is_whole=is_whole)
        # Each step may take the line break away with something that is still open.
        end = "\n" if is_whole else ""
        text = self._text + settled + end
        self.has_prose |= bool(text.strip())
        fenced = FENCED.sub(kept_part, text) + end
        draft, is_open = _without_markup(HIDDEN_HTML.sub(kept_part, fenced) + end, stops_at_tag=self._stops_at_tag)
        fresh, self._returned = draft[self._returned :], len(draft)
        if draft and not (is_open or _ends_in(FENCED, text) or _ends_in(HIDDEN_HTML, fenced)):
            # With nothing open, its last character is all that the rest depends on.
            text, self._returned = text[len(text.rstrip()) - 1 :], 1
        self._prose[:], self._text, self._read, self._unread = [held], text, len(text) + len(held), 0
        return fresh


def _without_markup(text: str, *, stops_at_tag: bool) -> tuple[str, bool]:
    """The draft, and whether it ends in something open. Where markup takes more than removing a tag, it stops."""
    parts: list[str] = []
    position, in_code = 0, False
    while match := MARKUP.search(text, position):
        tag = tag_of(match) if match["name"] else None
        parts += filter(None, [text[position : match.start() if tag or match["stop"] else match.end()]])
        position, in_code = match.end(), in_code != (len(match["run"] or "") >= 3)
        # A code block that holds tags may be a page, and only the whole text shows where a hidden element ends.
        if match["stop"] or (tag and (stops_at_tag or in_code or tag.is_unseen)):
            break
        if tag and tag.opens and (tag.is_panel or tag.name == "head"):
            end = re.compile(rf"</{re.escape(tag.title)}\s{{0,20}}>|\Z", re.IGNORECASE).search(text, position)
            position = end.end() if end else position
        elif tag and not tag.closes and DATA.match(text, position):
            break
        elif tag and tag.name in LINE_BREAKS and parts and not parts[-1].endswith("\n"):
            parts.append("\n")
    else:
        parts.append(text[position:])
    draft, image, _rest = "".join(parts).partition("![")
    return (draft + image[:1]).strip(), bool(match or image or in_code or not text[position:].strip())


def _ends_in(pattern: re.Pattern[str], text: str) -> bool:
    end = len(text.rstrip())
    return any(match.end() >= end for match in pattern.finditer(text))
