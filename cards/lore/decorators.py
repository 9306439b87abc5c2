"""The `@@name value` lines at the top of an entry, and the tags in its title."""

import re
from enum import Enum, auto

LINE = re.compile(r"\s*+@@(@?)(\w*+)[ \t]*+([^\n]*+)\n?")
KNOWN = {
    *("activate", "dont_activate", "depth", "role", "position", "scan_depth", "is_greeting"),
    *("activate_only_after", "activate_only_every", "keep_activate_after_match", "dont_activate_after_match"),
    *("additional_keys", "exclude_keys", "if", "private", "preprocessing", "always_enabled"),
    *("generate_before", "generate_after", "render_before", "render_after", "iframe", "message_formatting"),
    *("initial_variables", "only_preload", "dont_preload"),
}
# These may be repeated, and then they add up.
LISTS = ("additional_keys", "exclude_keys")


class Purpose(Enum):
    LORE = auto()
    INITIAL_TREE = auto()
    INITIAL_VARIABLES = auto()
    PRELOAD = auto()
    PROMPT_START = auto()
    PROMPT_END = auto()
    DISPLAY = auto()
    INJECTION = auto()


# Each purpose's title tag and decorators. The first that fits decides.
MARKS = [
    (Purpose.INITIAL_TREE, re.compile(r"\[initvar\]"), ()),
    (Purpose.DISPLAY, re.compile(r"\[render:(before|after)\]"), ("render_before", "render_after")),
    (Purpose.INITIAL_VARIABLES, re.compile(r"\[initialvariables\]"), ("initial_variables",)),
    (Purpose.PROMPT_START, re.compile(r"\[generate:(-?\d+:)?before\]"), ("generate_before",)),
    (Purpose.PROMPT_END, re.compile(r"\[generate:(-?\d+:)?after\]"), ("generate_after",)),
    (Purpose.INJECTION, re.compile(r"@inject\b|\[generate:regex:"), ()),
]
BRACKETS = str.maketrans("【】［］：", "[][]:")


def split_decorators(content: str) -> tuple[dict[str, str], str]:
    decorators: dict[str, list[str]] = {}
    understood = False
    position = 0
    while line := LINE.match(content, position):
        position = line.end()
        name = line[2].lower()
        # `@@@name` stands in for the line above when that one is unknown.
        if line[1] and understood:
            continue
        if understood := name in KNOWN:
            decorators.setdefault(name, []).append(line[3].strip())
    values = {name: ",".join(given) if name in LISTS else given[0] for name, given in decorators.items()}
    return values, content[position:]


def title_tags(title: str) -> str:
    """The title, spelled as tags are matched."""
    return title.translate(BRACKETS).lower()


def purpose_of(tags: str, decorators: dict[str, str]) -> Purpose:
    if decorators or "[" in tags or "@" in tags:
        for purpose, tag, names in MARKS:
            if tag.search(tags) or not decorators.keys().isdisjoint(names):
                return purpose
    return Purpose.PRELOAD if "only_preload" in decorators else Purpose.LORE
