"""Text as people save and type it: decoding, comparing, finding by name, picking a language and counting tokens."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

import chardet
import regex
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
LINE_END = re.compile(r"\r\n?")
# Unicode, and what Chinese and Western Windows save otherwise.
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp1252"]
# The others are told apart only to be refused: a few words of Chinese can pass for Korean, and any bytes for MacRoman.
CANDIDATES = [*ENCODINGS, "mac-roman", "koi8-r", "cp874", "cp932", "cp949", *(f"cp125{digit}" for digit in "013456")]
# All but the ends of a run of ASCII. It reads alike in every encoding, and a page of it outweighs a line of Chinese.
PLAIN_ENGLISH = re.compile(rb"(?<=[\t-~]{10})[\t-~]+(?=[\t-~]{10})")
# Below this, chardet is guessing from two or three characters.
MIN_CONFIDENCE = 0.03
TIE = 0.001
BYTES_PER_TOKEN = 3
# For a character class of `regex`: what draws nothing, such as a zero-width space, a Hangul filler or blank Braille.
INVISIBLE = r"\p{Default_Ignorable_Code_Point}\u2800"
T = TypeVar("T")

MAX_CANDIDATES_NAMED = 10
ACCENTS = re.compile("[\u0300-\u036f]")
WORD = re.compile(r"[^\W_]+")
# Chinese and Japanese, which put no spaces between words.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
QUERY_WORD = re.compile(rf"(?P<unspaced>[{UNSPACED}]+)|[^\W_{UNSPACED}]+")
FILLERS = {
    *("a", "an", "the", "and", "or", "is", "are", "was", "s"),
    *("about", "at", "for", "in", "of", "on", "to", "with", "how", "what", "where", "who", "why"),
}


def decode_text(content: bytes, file_name: str) -> str:
    """A text file as clean text whose lines end in "\\n". One whose encoding is in doubt is refused."""
    sample = PLAIN_ENGLISH.sub(b" ", content)
    best, *others = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=len(sample) + 1, include_encodings=CANDIDATES, compat_names=False
    )
    encoding = best["encoding"] or "utf-8"
    # MacRoman's "ñ" is the Western dash, and one such character cannot tell them apart.
    is_tie = any(one["encoding"] == "mac-roman" and one["confidence"] > best["confidence"] - TIE for one in others)
    with suppress(UnicodeDecodeError):
        text = content.decode(encoding)
        # Several code pages have "é" and curly quotes where the Western one has.
        is_known = encoding in ENCODINGS or text == content.decode("cp1252")
        # chardet guesses a code page even for ASCII, if it has a page break.
        if content.isascii() or (is_known and best["confidence"] >= MIN_CONFIDENCE and not is_tie):
            return clean_text(LINE_END.sub("\n", text))
    raise Refusal(_("%(file).200s has an encoding that cannot be read for certain. Save it as UTF-8."), file=file_name)


def clean_text(text: str) -> str:
    """Removes NUL, joins the halves of a surrogate pair and replaces a lone half with U+FFFD."""
    if not UNSTORABLE.search(text):
        return text
    return text.replace("\0", "").encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def narrow(text: str) -> str:
    """Turns full-width letters, digits and signs, which Chinese keyboards type, and the minus sign into plain ones."""
    return unicodedata.normalize("NFKC", text).replace("−", "-")


def without_invisible(text: str) -> str:
    return text if text.isascii() else regex.sub(f"[{INVISIBLE}]", "", text)


def fold(text: str) -> str:
    """The text without letter case, width or outer spaces, for comparing.

    The sandbox's store.js must give the same result, and JavaScript has no `casefold`.
    """
    return narrow(text).strip().lower().replace("ß", "ss").replace("ς", "σ")


def text_in(texts: str | Mapping[str, str], locale: str, default: str = "") -> str:
    """The text in the locale's language, or else the default, or else the English one, or else the first."""
    if isinstance(texts, str):
        return texts
    by_language = {language_of(tag): text for tag, text in reversed(list(texts.items())) if text}
    first = next(filter(None, texts.values()), "")
    return by_language.get(language_of(locale)) or default or by_language.get("en") or first


@lru_cache
def language_of(locale: str) -> str:
    return locale.lower().replace("_", "-").partition("-")[0]


def estimate_tokens(text: str) -> int:
    """Errs high for common tokenizers: three bytes of UTF-8 are three letters of English, or one Chinese character."""
    size = len(text) if text.isascii() else len(text.encode(errors="replace"))
    return -(-size // BYTES_PER_TOKEN)


def cut_to_tokens(text: str, tokens: int) -> str:
    return text.encode(errors="replace")[: max(tokens, 0) * BYTES_PER_TOKEN].decode(errors="ignore")


def find_by_name(wanted: str, items: Iterable[T], name_of: Callable[[T], str]) -> T | None:
    """The item with that name or, failing that, the only one whose name holds it. Refuses if several fit as well."""
    wanted, part = wanted.strip(), fold_name(wanted)
    if not part:
        return None
    names = [(item, name_of(item), fold_name(name_of(item))) for item in items]
    holding = [(item, name, folded) for item, name, folded in names if part in folded]
    # "Ann" means Ann Lee sooner than Joanna.
    found = (
        [(item, name) for item, name, _folded in holding if name == wanted]
        or [(item, name) for item, name, folded in holding if folded == part]
        or [(item, name) for item, name, folded in holding if f" {part} " in f" {folded} "]
        or [(item, name) for item, name, _folded in holding]
    )
    if len(found) > 1:
        listed = "; ".join(name[:100] for _item, name in found[:MAX_CANDIDATES_NAMED])
        message = _("“%(wanted).100s” could mean any of these: %(names)s. Give more of the name.")
        raise Refusal(message, wanted=wanted, names=f"{listed}; …" if len(found) > MAX_CANDIDATES_NAMED else listed)
    return found[0][0] if found else None


def fold_name(name: str) -> str:
    """The name's words without case, width or accents. A name that has no words keeps its symbols."""
    plain = fold(ACCENTS.sub("", unicodedata.normalize("NFKD", name)))
    return " ".join(WORD.findall(plain) or plain.split())


def search_terms(query: str) -> list[str]:
    """The query's words without fillers or a plural "s", and each pair of neighbours in writing without spaces."""
    terms: list[str] = []
    for match in QUERY_WORD.finditer(query):
        word = match[0]
        if match["unspaced"]:
            terms += [first + second for first, second in pairwise(word)] or [word]
        elif word.lower() not in FILLERS:
            terms.append(word.removesuffix("s") if len(word) > 3 else word)
    return list(dict.fromkeys(terms))
