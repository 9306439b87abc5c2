"""The last step: whatever a Markdown renderer could still run or fetch becomes plain text.

Removing one tag can join the halves of another, and an entity can spell one.
"""

import re

from cards.machinery.markup import names
from cards.machinery.markup.tokens import FENCE, NAME, SPAN

ACTIVE_NAMES = "|".join(sorted(names.UNREADABLE | names.VOID))
ACTIVE_TAG = rf"<(?=!--|(?:{ACTIVE_NAMES})(?![\w-])|{NAME}[\s/][^<>=]*+=[^<>]*+[<>])"
IMAGE = r"!\[(?P<alt>[^\[\]\n]*+)\]\((?:[^()\n]|\([^()\n]*+\))*+\)"
FLAGS = re.DOTALL | re.IGNORECASE | re.MULTILINE | re.VERBOSE
KEPT = rf"(?P<kept>{FENCE}|{SPAN}|\\[\\`<!\[])"
IMAGES = re.compile(rf"{KEPT}|{IMAGE}", FLAGS)
ACTIVE = re.compile(rf"{KEPT}|(?P<tag>{ACTIVE_TAG})|(?<=!)\[", FLAGS)


def defused(markdown: str) -> str:
    if "![" in markdown:
        markdown = IMAGES.sub(lambda match: match["kept"] or match["alt"], markdown)
    has_addresses = "](" in markdown or "]:" in markdown

    def escaped(match: re.Match[str]) -> str:
        return f"\\{match[0]}" if match["tag"] or (has_addresses and not match["kept"]) else match[0]

    return ACTIVE.sub(escaped, markdown)
