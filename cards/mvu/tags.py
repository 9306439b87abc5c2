"""The tags that mark what players must not see."""

import re
from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    REASONING = auto()
    UPDATE = auto()
    INITIAL = auto()
    ECHO = auto()
    PLACEHOLDER = auto()


NAMES = {
    Kind.REASONING: (
        "think thinking thought thoughts reasoning reflection scratchpad cot chainofthought "
        "analysis analyze analyse updateanalysis variablecheck 思考 思维链 分析"
    ),
    Kind.UPDATE: "updatevariable updatevariables variableupdate variablesupdate update jsonpatch",
    Kind.INITIAL: "initvar",
    Kind.ECHO: "statuscurrentvariable statuscurrentvariables",
    Kind.PLACEHOLDER: "statusplaceholderimpl statusplaceholder",
}
KINDS = {name: kind for kind, names in NAMES.items() for name in names.split()}

# Bounded, so that a stream never holds back more than one short line to see whether it is a tag.
TAG_START = r"[<＜][^<＜>＞`\n]{0,200}+"
TAG = rf"{TAG_START}(?:[>＞]|(?=\n))"


@dataclass(frozen=True, slots=True)
class Tag:
    name: str
    kind: Kind
    opens: bool
    closes: bool


def read_tag(text: str) -> Tag | None:
    """One of our tags in any case and spacing, with or without attributes. Its `>` may be missing."""
    inside = text[1:].rstrip(">＞").strip()
    closes, is_empty = inside.startswith("/"), inside.endswith("/")
    inside = inside.strip("/ ")
    name = spelling_of(inside.split()[0] if "=" in inside else inside)
    if name not in KINDS:
        return None
    return Tag(name, KINDS[name], opens=not (closes or is_empty or KINDS[name] is Kind.PLACEHOLDER), closes=closes)


def is_cut_tag(text: str) -> bool:
    """Whether the last characters of a reply are the start of one of our tags."""
    start = spelling_of(text[1:].strip("/"))
    return text.startswith(("<", "＜")) and len(start) > 2 and any(name.startswith(start) for name in KINDS)


def spelling_of(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()
