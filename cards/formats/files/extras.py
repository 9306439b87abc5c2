"""Reads what a card has for a browser. Whatever is malformed is passed over, since the card plays anyway."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import unquote

from cards.formats.files.document import JsonNode
from cards.schema import CardScripts, Extras, PatternMacros, Placement, RegexRule, SchemaScript
from hooks.base.text import clean_text

MAX_NAME_CHARACTERS = 200
MAX_RULES = 500
MAX_SCHEMAS = 4
MAX_SCHEMA_BYTES = 2 * 2**20
MAX_SCRIPT_NAME = 100
MAX_TRIMMED = 100

URL = re.compile(r"""https?://[^\s"'`<>]{1,2000}""")
NAMES_A_SCHEMA = re.compile(r"schema|zod|[变變][量数數][结結][构構]|cấu trúc biến", re.IGNORECASE)
# MVU itself, which we replace, and what every schema imports.
IS_MVU = re.compile(r"MagVarUpdate", re.IGNORECASE)
IS_LIBRARY = re.compile(r"/(?:mvu|variable)_zod\.js|/npm/|/zod(?:@|/\+esm|$)", re.IGNORECASE)


def read_extras(extensions: JsonNode, *, has_book: bool) -> Extras:
    regexes, world = extensions.get("regex_scripts"), extensions.child("world")
    sources = [source for _name, source, _is_enabled in _helper_scripts(extensions)]
    return Extras(
        helper_scripts=len(sources),
        zod_schema=any("registerMvuSchema" in source for source in sources),
        regex_scripts=len(regexes) if isinstance(regexes, list) else 0,
        linked_book=world.text()[:MAX_NAME_CHARACTERS] if isinstance(world.value, str) and not has_book else "",
    )


def read_scripts(document: JsonNode, card: str, nickname: str) -> CardScripts:
    """`card` and `nickname` are the names of the card that the document holds."""
    extensions = document.child("data").child("extensions") or document.child("extensions")
    rules = list(islice(_rules(extensions.get("regex_scripts"), card, nickname.strip() or card), MAX_RULES + 1))
    schemas, urls, others = [], [], []
    for name, source, is_enabled in _helper_scripts(extensions):
        if not (is_enabled and source.strip()):
            continue
        if "registerMvuSchema" in source:
            schemas.append(SchemaScript(label=f"{card}: {name}", source=source))
        elif url := _schema_url(name, source):
            urls.append(url)
        elif not IS_MVU.search(source):
            others.append(name)
    fitting = [schema for schema in schemas[:MAX_SCHEMAS] if len(schema.source.encode()) <= MAX_SCHEMA_BYTES]
    return CardScripts(
        rules=tuple(rules[:MAX_RULES]),
        schemas=tuple(fitting),
        schema_urls=tuple(urls[:MAX_SCHEMAS]),
        other_scripts=tuple(others),
        is_over_limit=len(rules) > MAX_RULES or len(fitting) < len(schemas),
    )


def _rules(scripts: object, card: str, char: str) -> Iterator[RegexRule]:
    seen: Counter[str] = Counter()
    for number, script in enumerate(scripts if isinstance(scripts, list) else [], 1):
        if not isinstance(script, dict) or not (pattern := _text(script.get("findRegex"))):
            continue
        # SillyTavern gives scripts new ids when they are imported or built, while authors keep their names.
        identity = _text(script.get("scriptName")) or pattern
        seen[identity] += 1
        placements = [_number(value) for value in _items(script.get("placement"))]
        macros = _number(script.get("substituteRegex"))
        yield RegexRule(
            id=hashlib.sha256(f"{seen[identity]} {identity}".encode()).hexdigest()[:12],
            name=_name(script.get("scriptName")) or f"regex {number}",
            card=card,
            char=char,
            pattern=pattern,
            replacement=_text(script.get("replaceString")),
            trimmed=tuple(filter(None, map(_text, _items(script.get("trimStrings"))[:MAX_TRIMMED]))),
            pattern_macros=PatternMacros(macros) if macros in (1, 2) else PatternMacros.KEPT,
            placements=tuple(placement for placement in Placement if placement in placements),
            display_only=bool(script.get("markdownOnly")),
            prompt_only=bool(script.get("promptOnly")),
            min_depth=_number(script.get("minDepth")),
            max_depth=_number(script.get("maxDepth")),
            is_disabled=bool(script.get("disabled")),
        )


def _helper_scripts(extensions: JsonNode) -> Iterator[tuple[str, str, bool]]:
    """Each one's name and source, and whether it is enabled.

    Tavern Helper has nested its scripts in folders, wrappers and key-value pairs over the years.
    """
    pending = [(extensions.get("tavern_helper"), True), (extensions.get("TavernHelper_scripts"), True)]
    while pending:
        node, is_enabled = pending.pop()
        is_enabled = is_enabled and not (isinstance(node, dict) and node.get("enabled") is False)
        match node:
            case {"content": str(source)}:
                yield _name(node.get("name")) or "script", _text(source), is_enabled
            case dict():
                pending += [(node.get("scripts"), is_enabled), (node.get("value"), is_enabled)]
            case list() if node[:1] != ["variables"]:
                pending += ((item, is_enabled) for item in reversed(node))


def _schema_url(name: str, source: str) -> str | None:
    """Only its name, or that of its file, tells that a script which is a bare import holds a schema."""
    if "import" not in source or len(source) > 5_000:
        return None
    urls = (url for url in URL.findall(source) if not (IS_MVU.search(url) or IS_LIBRARY.search(url)))
    return next((url for url in urls if NAMES_A_SCHEMA.search(f"{name} {unquote(url)}")), None)


def _text(value: object) -> str:
    return clean_text(value).replace("\r\n", "\n") if isinstance(value, str) else ""


def _name(value: object) -> str:
    return " ".join(_text(value)[:MAX_SCRIPT_NAME].split())


def _items(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _number(value: Any) -> int | None:
    try:
        return int(value) if int(value) >= 0 else None
    except (TypeError, ValueError, OverflowError):
        return None
