"""Parts a reply, whole or streamed, into prose and hidden blocks. To hide another kind, add to Kind or MARKERS."""

import re
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from cards.replies.calls import CALL_PREFIXES
from hooks.base.text import clean_text

MAX_REREADS = 8

# An escape, a comment or a quoted text. Only a quote that its line leaves open is `open`.
QUOTING = re.compile(r"""\\.|(?P<comment>//).*|(?<![^\W_])(?:'(?>\\.|[^'])*+'|"(?>\\.|[^"])*+"|(?P<open>['"]).*)""")


class Kind(Enum):
    """Each has the names of its tags, as `spelling_of` gives them."""

    REASONING = (
        "think thinking thought thoughts reasoning reflection scratchpad cot chainofthought "
        "analysis analyze analyse updateanalysis variablecheck 思考 思维链 分析 seed:think mm:think longcatthink"
    )
    UPDATE = "updatevariable updatevariables variableupdate variablesupdate update jsonpatch"
    INITIAL = "initvar"
    ECHO = "statuscurrentvariable statuscurrentvariables keepernotes step"
    PLACEHOLDER = "statusplaceholderimpl statusplaceholder"
    CALL = (
        "toolcall toolcalls tooluse functioncall functioncalls function invoke "
        "seed:toolcall minimax:toolcall longcattoolcall"
    )
    END = "|imend| |endoftext| |eotid| |eomid| endofturn |endofturntoken| |end▁of▁sentence| |user| |observation|"


KINDS = {name: kind for kind in Kind for name in kind.value.split()}

# A chat template may open these in the prompt, so that the reply holds only the closing tag.
OPENED_IN_PROMPT = {name for name in KINDS if name.endswith("think")}
OPENED_IN_PROMPT |= {"thinking", "thought", "reasoning", "思考", "思维链"}

# Models' own control tokens, which some servers leave in the text. None of them is the start of another.
REASONING_MARKERS = {
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>thought": "<channel|>",  # Gemma
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|think|>": "<|/think|>",
}
CALL_MARKERS = {
    "<｜tool▁call▁begin｜>": "<｜tool▁call▁end｜>",  # DeepSeek
    "<|tool_call_begin|>": "<|tool_call_end|>",  # Kimi
    "<|tool_call_start|>": "<|tool_call_end|>",  # LFM
    "<|tool_call>": "<tool_call|>",  # Gemma
    "<|START_ACTION|>": "<|END_ACTION|>",  # Cohere
}
ANSWER_MARKERS = ["<|START_RESPONSE|>", "<|END_RESPONSE|>", "<|begin_of_solution|>", "<|end_of_solution|>"]
# The tag that each stands for.
MARKERS = {
    **dict.fromkeys(REASONING_MARKERS, "<think>"),
    **dict.fromkeys([*REASONING_MARKERS.values(), "[BEGIN FINAL RESPONSE]"], "</think>"),
    **dict.fromkeys([*ANSWER_MARKERS, "[END FINAL RESPONSE]", "<|start|>assistant", "<|return|>"], "<think/>"),
    **dict.fromkeys(CALL_MARKERS, "<tool_call>"),
    **dict.fromkeys(CALL_MARKERS.values(), "</tool_call>"),
    **dict.fromkeys(["<｜tool▁calls▁begin｜>", "<|tool_calls_section_begin|>"], "<tool_calls>"),
    **dict.fromkeys(["<｜tool▁calls▁end｜>", "<|tool_calls_section_end|>"], "</tool_calls>"),
    # gpt-oss. Its `<|end|>` also follows the answer, so it must not stand for a tag that a prompt may have opened.
    **dict.fromkeys(["<|channel|>analysis", "<|channel|>commentary"], "<analysis>"),
    **dict.fromkeys(["<|end|>", "<|channel|>final<|message|>"], "</analysis>"),
}
MARKER_STARTS = sorted({re.escape(each[:end]) for each in [*MARKERS, *CALL_PREFIXES] for end in range(1, len(each))})

# Bounded, so that a stream never holds back more than one short line to see whether it is a tag.
MAX_TAG_LENGTH = 200
TAG_START = rf"[<＜][^<＜>＞`\[◁\n]{{0,{MAX_TAG_LENGTH}}}+"
TAG = re.compile("|".join([*map(re.escape, MARKERS), rf"{TAG_START}(?:[>＞]|(?=\n))"]))
OPEN_MARKER = re.compile(rf"(?:{TAG_START}|{'|'.join(MARKER_STARTS)}|[\ud800-\udbff])\Z")


class BlockTag(NamedTuple):
    name: str
    kind: Kind
    opens: bool
    closes: bool


def read_tag(text: str) -> BlockTag | None:
    """One of our tags in any case and spacing, with or without attributes. Its `>` may be missing."""
    inside = MARKERS.get(text, text)[1:].rstrip(">＞").strip()
    closes, is_empty = inside.startswith("/"), inside.endswith("/")
    inside = inside.strip("/ ")
    name = spelling_of(re.split(r"[\s=]", inside)[0] if "=" in inside else inside)
    # A call's tag names its tool. Without that, these are words that a story may have in angle brackets.
    if name not in KINDS or (name in ("function", "invoke") and not closes and "=" not in inside):
        return None
    return BlockTag(name, KINDS[name], opens=not (closes or is_empty or KINDS[name] is Kind.PLACEHOLDER), closes=closes)


def spelling_of(name: str) -> str:
    return re.sub(r"[\s_-]|\|+dsml\|+", "", name.replace("｜", "|").lower())


@dataclass
class Block:
    tag: BlockTag
    opening: str
    parts: list[str] = field(default_factory=list)
    is_closed: bool = False
    # The tags inside it that are still open, by name.
    depths: dict[str, int] = field(default_factory=dict)
    # The index of the last closing tag that did not quite match. It ends the block if no matching one follows.
    doubtful_end: int | None = None
    # The quote or comment mark that was open on the current line after so many parts.
    opener: str = ""
    parts_read: int = 0

    @property
    def body(self) -> str:
        return "".join(self.parts)

    def meet(self, tag: BlockTag, text: str) -> None:
        is_update, is_inner = self.tag.kind is Kind.UPDATE, self.depths.get(tag.name, 0) > 0
        # In an update block, a tag inside a value is only text, and its analysis may well mention the closing tag.
        is_quoted = is_update and self._is_in_quotes()
        in_analysis = is_update and any(depth and KINDS[name] is Kind.REASONING for name, depth in self.depths.items())
        # Models forget the closing tag that should follow a patch's own.
        if tag.closes and tag.kind is self.tag.kind and (tag.name in (self.tag.name, "jsonpatch") or not is_inner):
            if tag.name == self.tag.name and not (is_inner or is_quoted or in_analysis):
                self.is_closed = True
                return
            self.doubtful_end = len(self.parts)
        if tag.closes and is_inner:
            self.depths[tag.name] -= 1
            self.opener = ""
        elif tag.opens and not is_quoted and self._can_hold(tag):
            self.depths[tag.name] = self.depths.get(tag.name, 0) + 1
        self.parts.append(text)

    def _can_hold(self, tag: BlockTag) -> bool:
        if self.tag.kind is Kind.UPDATE:
            return tag.name != self.tag.name and tag.kind in (Kind.REASONING, Kind.UPDATE)
        return tag.kind is self.tag.kind is Kind.REASONING

    def _is_in_quotes(self) -> bool:
        line = (self.opener + "".join(self.parts[self.parts_read :])).rpartition("\n")[2]
        self.opener = "".join(comment or quote for comment, quote in QUOTING.findall(line))
        self.parts_read = len(self.parts)
        return self.opener in ("'", '"')


class ReplyReader:
    """Reads the text so far, and holds back from the last open marker. So any split gives the same result."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.prose: list[str] = []
        self.has_reasoned = False
        # The reply closed reasoning that it never opened, so all that came before was reasoning.
        self.began_in_reasoning = False
        self._held = ""
        self._has_ended = self._has_strikethrough = False

    def read(self, chunk: str) -> None:
        text = "" if self._has_ended else self._held + chunk.replace("\0", "")
        # More text could make a tag or an emoji of the last characters.
        marker = OPEN_MARKER.search(text, max(len(text) - MAX_TAG_LENGTH - 1, 0))
        cut = marker.start() if marker else len(text)
        self._held = text[cut:]
        self._sort(text[:cut])

    def finish(self) -> None:
        start = spelling_of(self._held[1:].strip("/")) if self._held.startswith(("<", "＜")) else ""
        is_cut_tag = len(start) > 2 and any(name.startswith(start) for name in KINDS)
        self._sort("" if is_cut_tag else self._held)
        for _attempt in range(MAX_REREADS):
            block = self._open_block()
            if not block or block.doubtful_end is None:
                break
            rest = "".join(block.parts[block.doubtful_end + 1 :])
            if block.tag.kind is Kind.UPDATE and rest.lstrip().startswith("_."):
                # More commands follow, and no story.
                break
            block.parts, block.is_closed = block.parts[: block.doubtful_end], True
            self._sort(rest)

    def _sort(self, text: str) -> None:
        position = 0
        for match in TAG.finditer(text):
            self._has_strikethrough |= match[0].startswith(("<s>", "<s "))
            # Mistral's end token is also HTML.
            if tag := read_tag("<|im_end|>" if match[0] == "</s>" and not self._has_strikethrough else match[0]):
                self._keep(text[position : match.start()])
                if tag.kind is Kind.END:
                    self._has_ended, self._held = True, ""
                    return
                self._meet(tag, clean_text(match[0]))
                position = match.end()
        self._keep(text[position:])

    def _meet(self, tag: BlockTag, text: str) -> None:
        if block := self._open_block():
            block.meet(tag, text)
        elif tag.opens:
            self.blocks.append(Block(tag, text))
            # Reasoning may itself mention or use tags such as <analysis>, so those do not show where it began.
            self.has_reasoned |= tag.name in OPENED_IN_PROMPT
        elif tag.closes and tag.name in OPENED_IN_PROMPT and not self.has_reasoned:
            self.blocks, self.prose = [], []
            self.began_in_reasoning = self.has_reasoned = True

    def _keep(self, text: str) -> None:
        block = self._open_block()
        (block.parts if block else self.prose).append(clean_text(text))

    def _open_block(self) -> Block | None:
        return self.blocks[-1] if self.blocks and not self.blocks[-1].is_closed else None
