"""JavaScript's regular expressions, translated for the `regex` package, which can time out."""

import re
from dataclasses import dataclass, field

import regex

MAX_CHARACTERS = 2_000
MAX_NESTING = 20
# The package unrolls repeats as it compiles, so `(a{1000}){1000}` would take 250 MB.
MAX_UNROLLED = 5_000
# For a search that keeps other threads waiting.
QUICK_SECONDS = 0.001

PATTERN_KEY = re.compile(r"/(.+)/([gimsuy]{0,6})", re.DOTALL)
TOKEN = re.compile(
    r"""(?P<set>\[(?>[^\]\\]|\\.)*+\]) | (?P<open>\((?:\?(?:[:=!]|<[=!]|<\w+>))?) | (?P<close>\)) | (?P<bar>\|)
      | (?P<repeat>(?:[*+?]|\{(?P<least>\d{1,9})(?:,\d{0,9})?\})\??) | \\(?P<backreference>k<\w+>|[1-9](?!\d))
      | (?P<special>[.^$]|\\(?:[pPu]\{[^}]*\}|u....|x..|\w))
      | \\?(?P<literal>.)""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
IN_SET = re.compile(r"\\u\{[^}]*\}|\\.|\[", re.DOTALL)
# JavaScript's digits and word characters are ASCII only. Each ends in a range, so that a "-" after it starts none.
CLASSES = {r"\d": "0-9", r"\w": "0-9_A-Za-z", r"\D": "\0-/:-\U0010ffff", r"\W": "\0-/:-@\\[-\\^`{-\U0010ffff"}
SPELLINGS = {"[]": "(?!)", "[^]": "(?s:.)", r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}
SPELLINGS |= {escape: f"[{members}]" for escape, members in CLASSES.items()}
SHARED_ESCAPES = "sSnrtfvbpPux0123456789"
LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")


class TooLarge(Exception):
    pass


def words_of_key(key: str) -> set[str] | None:
    """Its `required_words`. None for a lore key that is plain text, as an invalid pattern is. Raises TooLarge."""
    try:
        return required_words(match[1]) if (match := PATTERN_KEY.fullmatch(key)) else None
    except SyntaxError:
        return None


def compile_pattern(source: str, flags: str) -> regex.Pattern[str]:
    """Raises SyntaxError or TooLarge."""
    # Reading the words checks the pattern's size.
    required_words(source)
    translated = "".join(_translated(token, multiline="m" in flags) for token in TOKEN.finditer(source))
    options = sum(getattr(regex, flag.upper()) for flag in set(flags) & set("ims"))
    try:
        return regex.compile(rf"\G(?:{translated})" if "y" in flags else translated, options, cache_pattern=False)
    except (regex.error, ValueError, OverflowError) as error:
        raise SyntaxError from error


def _translated(token: re.Match[str], *, multiline: bool) -> str:
    text = token[0]
    if text in SPELLINGS:
        return SPELLINGS[text]
    if token["literal"]:
        return re.escape(token["literal"])
    if token["set"]:
        return "[" + IN_SET.sub(lambda escape: _translated_escape(escape[0]), text[1:])
    if token["backreference"]:
        # In JavaScript, a group that took no part in the match stands for nothing.
        group = token["backreference"].removeprefix("k").strip("<>")
        return rf"(?({group})\g<{group}>)"
    if text == "$" and not multiline:
        return r"\Z"
    return _translated_escape(text) if text.startswith("\\") else text


def _translated_escape(escape: str) -> str:
    if escape.startswith(r"\u{"):
        return rf"\U{escape[3:-1]:0>8}"
    return CLASSES.get(escape) or (escape if escape[1:] and escape[1] in SHARED_ESCAPES else re.escape(escape[-1]))


@dataclass
class Group:
    """A group while it is read."""

    opening: str = ""
    # With its repeats written out, and the same for its last item.
    size: int = 0
    last_size: int = 0
    # For each alternative, what each of its items needs: a character, or one of some words. An empty set needs nothing.
    alternatives: list[list[str | set[str]]] = field(default_factory=lambda: [[]])

    def add(self, size: int, needs: str | set[str]) -> None:
        self.alternatives[-1].append(needs)
        self.size, self.last_size = self.size + size, size

    def words(self) -> set[str]:
        """For each alternative, the item whose shortest word is longest. Characters in a row are one word."""
        chosen = []
        for items in self.alternatives:
            text = "".join(item if isinstance(item, str) else "\0" for item in items)
            candidates = [{word} - {""} for word in text.split("\0")] + [it for it in items if isinstance(it, set)]
            chosen.append(max(candidates, key=lambda words: min(map(len, words), default=0)))
        return set().union(*chosen) if all(chosen) and self.opening not in LOOKAROUNDS else set()


def required_words(source: str) -> set[str]:
    """Every match holds one of these, unless there are none. Raises SyntaxError or TooLarge."""
    if len(source) > MAX_CHARACTERS:
        raise TooLarge
    groups = [Group()]
    for token in TOKEN.finditer(source):
        group = groups[-1]
        if token["open"]:
            groups.append(Group(token[0]))
        elif token["close"] and len(groups) > 1:
            groups.pop()
            groups[-1].add(group.size + 1, group.words())
        elif token["bar"]:
            group.alternatives.append([])
        elif token["repeat"] and group.alternatives[-1]:
            if not (least := int(token["least"] or token[0][0] == "+")):
                group.alternatives[-1].pop()
            group.add(group.last_size * least, set())
        elif token["close"] or token["repeat"] or token[0] == "[":
            raise SyntaxError
        else:
            # Each copy of a set holds all of its members.
            group.add(1 + len(token[0]) // 16, token["literal"] or set())
        if len(groups) > MAX_NESTING or groups[-1].size > MAX_UNROLLED:
            raise TooLarge
    if len(groups) > 1:
        raise SyntaxError
    return groups[0].words()
