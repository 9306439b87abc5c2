"""Reads the JSON of cards and lorebooks, in the dialects of SillyTavern and its kin, into a CardData."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext as _
from pydantic import ValidationError

from cards.formats.containers import JsonNode
from cards.macros.syntax import tokens_of
from cards.schema import (
    CardData,
    CardScripts,
    Entry,
    Extras,
    Logic,
    PatternMacros,
    Placement,
    Position,
    RegexRule,
    SchemaScript,
)
from cards.values.declarations import TRUTHS, Declaration, parse_declaration, unknown_options
from hooks.base.errors import Refusal
from hooks.base.text import clean_text

# Published cards reach 600 entries.
MAX_ENTRIES = 20_000
MAX_NAME_CHARACTERS = 200
MAX_KEYS = 200_000
MAX_KEY_CHARACTERS = 2_000_000
# The braces of macros and the delimiters of templates.
MAX_DELIMITERS = 1_000_000
# Each field's names in Tavern cards, in native cards, and in the exports that came before V1.
FIELDS = {
    "name": ("name", "char_name"),
    "nickname": ("nickname",),
    "description": ("description", "char_persona"),
    "personality": ("personality",),
    "scenario": ("scenario", "world_scenario"),
    "examples": ("mes_example", "dialogue_examples", "example_dialogue"),
    "system_prompt": ("system_prompt",),
    "post_history": ("post_history_instructions",),
    "creator_notes": ("creator_notes", "creatorcomment", "author_notes"),
}
MARKS_OF_A_CARD = {"personality", "scenario", "first_mes", "mes_example", "char_name", "character_book", "extensions"}
# The settings of an Entry by their names in files, in lower case and without underscores. A later name wins.
SETTINGS = {
    "selectivelogic": "logic",
    "matchwholewords": "whole_words",
    "usegroupscoring": "group_scoring",
    "delayuntilrecursion": "recursion_level",
    "order": "order",
    "insertionorder": "order",
}
SAME_NAMED = (
    "enabled secret constant selective case_sensitive scan_depth probability use_probability group_override "
    "group_weight ignore_budget exclude_recursion prevent_recursion sticky cooldown delay position depth"
)
SETTINGS |= {field.replace("_", ""): field for field in SAME_NAMED.split()}
WORD_LISTS = {"key": "keys", "keys": "keys", "triggers": "triggers"}
WORD_LISTS |= {"keysecondary": "secondary_keys", "secondarykeys": "secondary_keys"}
WORDS: dict[str, dict[str, int]] = {
    "logic": {logic.name.lower(): logic for logic in Logic},
    "position": dict.fromkeys(["before", "before_char"], Position.BEFORE_CHARACTER)
    | dict.fromkeys(["after", "after_char"], Position.AFTER_CHARACTER),
}
SCANNED = {
    "matchpersonadescription": "persona",
    "matchcharacterdescription": "description",
    "matchcharacterpersonality": "personality",
    "matchcharacterdepthprompt": "depth_prompt",
    "matchscenario": "scenario",
    "matchcreatornotes": "creator_notes",
}
# A comma inside a /pattern/ does not end it.
LISTED = re.compile(r"\s*+(/(?>[^/\\]|\\.){1,1000}+/[a-z]*+(?=\s*+(?:[,，、]|$))|[^,，、\n]*)")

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


def card_from(document: JsonNode, default_name: str) -> CardData:
    card = _read_dialect(document)
    texts = [*(getattr(card, field) for field in FIELDS), card.depth_prompt, *card.greetings]
    marks = chain.from_iterable(map(tokens_of, texts + [entry.content for entry in card.entries]))
    if any(islice(marks, MAX_DELIMITERS, None)):
        raise Refusal(_("The card has more than %(limit)d macro and template delimiters."), limit=MAX_DELIMITERS)
    name = card.name.strip() or clean_text(default_name)
    card.name = " ".join(name[:MAX_NAME_CHARACTERS].split()) or _("Untitled")
    if card.extras.regex_scripts or card.extras.helper_scripts:
        card.card_scripts = read_scripts(document, card.name, card.nickname)
    return card


def uid_order(uid: str) -> tuple[int, str]:
    """Sorts whole numbers by value without reading them."""
    return len(uid), uid


def split_list(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, LISTED.findall(text))))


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


def _read_dialect(document: JsonNode) -> CardData:
    data, spec = document.child("data"), str(document.get("spec")).lower()
    body = data if isinstance(data.value, dict) else document
    names = body.fields().keys()
    top = document.fields()
    is_foreign = "lorebookVersion" in top or top.get("kind") == "memory" or top.get("type") == "risu"
    if document.get("format") == "loreweaver.card":
        return _character(document, document, native=True)
    if spec.startswith("chara_card"):
        own = {name: value for name, value in data.fields().items() if value is not None}
        if not own and "name" not in top:
            data.refuse(_("the card’s fields are missing."))
        # V2 and V3 repeat some fields at the top for older readers. `data` wins.
        return _character(JsonNode(top | own, data.where if own else "", document.warnings), document)
    if spec.startswith("lorebook") or "entries" in names or is_foreign:
        return _book(body, is_foreign=is_foreign)
    # With a version, a name and a description are a package's manifest.
    if names & MARKS_OF_A_CARD or (names >= {"name", "description"} and "version" not in names):
        return _character(body, document)
    raise Refusal(_("This JSON is not a card or a lorebook: it has no “spec”, “first_mes” or “entries”."))


def _character(body: JsonNode, document: JsonNode, *, native: bool = False) -> CardData:
    def extension(name: str, native_name: str) -> JsonNode:
        own = body.child(native_name) if native else None
        return own or body.child("extensions").child(name) or document.child("extensions").child(name)

    book = body.child("worldbook" if native else "character_book")
    first = body.child("first_mes", "opening", "char_greeting")
    greetings = [node.text() for node in [first, *body.child("alternate_greetings", "alternate_openings").items()]]
    hooks = extension("loreweaver_hooks", "hooks").items()
    scripts = [(hook.child("code") if isinstance(hook.get("code"), str) else hook).text() for hook in hooks]
    fields: dict[str, Any] = {field: body.child(*names).text() for field, names in FIELDS.items()}
    return CardData(
        depth_prompt=body.child("extensions").child("depth_prompt").child("prompt").text(),
        greetings=[text for text in greetings if text.strip()],
        entries=_entries(book.child("entries") if isinstance(book.value, dict) else book, native=native),
        scripts=[source for source in scripts if source.strip()],
        declarations=_declarations(extension("loreweaver_variables", "variables")),
        extras=_read_extras(body.child("extensions"), has_book=bool(book)),
        **fields,
    )


def _book(body: JsonNode, *, is_foreign: bool) -> CardData:
    entries = _entries(body.child("entries"))
    # Some of these also carry the standard fields, and then they read like any other book.
    if is_foreign and not any(entry.content for entry in entries):
        raise Refusal(_("NovelAI, Agnai and Risu lorebooks are not read. Export this one as SillyTavern world info."))
    if "entries" not in body.fields():
        body.child("entries").refuse(_("a list of entries is expected here."))
    return CardData(name=body.child("name").text(), is_book=True, entries=entries)


def _declarations(node: JsonNode) -> list[Declaration]:
    declarations: dict[str, Declaration] = {}
    for item in node.items():
        try:
            declaration = parse_declaration(item.value)
        except Refusal as refusal:
            item.refuse(refusal)
        item.warnings.extend(unknown_options(item.value))
        if declarations.setdefault(declaration.id, declaration) != declaration:
            item.refuse(_("the variable “%(id)s” is declared twice.") % {"id": declaration.id})
    return list(declarations.values())


def _entries(node: JsonNode, *, native: bool = False) -> list[Entry]:
    if isinstance(node.value, dict):
        node.check_length(MAX_ENTRIES)
        items = {uid: node.child(uid) for uid in sorted(node.value, key=uid_order)}
    elif node and not isinstance(node.value, list):
        node.refuse(_("a list of entries is expected here."))
    else:
        items = {str(index): item for index, item in enumerate(node.items(MAX_ENTRIES))}
    entries = [_read_entry(item, uid, native) for uid, item in items.items() if item]
    keys = [key for entry in entries for key in entry.keys + entry.secondary_keys]
    if len(keys) > MAX_KEYS or sum(map(len, keys)) > MAX_KEY_CHARACTERS:
        message = _("the limit is %(keys)d keys with %(characters)d characters in all.")
        node.refuse(message % {"keys": MAX_KEYS, "characters": MAX_KEY_CHARACTERS})
    return entries


def _read_entry(node: JsonNode, uid: str, native: bool) -> Entry:
    found = _flattened(node)

    def setting(name: str) -> JsonNode:
        return JsonNode(found.get(name), f"{node.where}.{name}", node.warnings)

    def is_on(name: str) -> bool:
        return name in found and TRUTHS.get(str(found[name]).lower(), False)

    fields = {field: found[name] for name, field in SETTINGS.items() if name in found}
    fields |= {field: _words(setting(name)) for name, field in WORD_LISTS.items() if name in found}
    fields |= {
        "uid": (node.child("uid", "id") or JsonNode(uid, node.where, node.warnings)).text()[:MAX_NAME_CHARACTERS],
        "title": node.child("comment", "title", "name").text().strip()[:MAX_NAME_CHARACTERS],
        "content": node.child("content").text(),
        "groups": split_list(setting("group").text()) if "group" in found else (),
        "outlet": setting("outletname").text().strip() if "outletname" in found else "",
        "also_scans": [field for name, field in SCANNED.items() if is_on(name)],
    }
    for field, words in WORDS.items():
        if isinstance(word := fields.get(field), str):
            fields[field] = words.get(word.strip().lower(), word)
    if is_on("disable"):
        fields["enabled"] = False
    if native:
        fields = {"selective": True, "order": found.get("priority", 0)} | fields
        fields["condition"] = setting("condition").text()
    return _validated(fields, node)


def _flattened(node: JsonNode) -> dict[str, Any]:
    """The entry's fields under their plain names. Those in `extensions` win, and camelCase wins over snake_case."""
    extensions = node.get("extensions")
    layers = [node.fields(), extensions if isinstance(extensions, dict) else {}]
    return {
        name.replace("_", "").lower(): value
        for layer in layers
        for name, value in sorted(layer.items(), reverse=True)
        if value is not None and value != "" and value != []
    }


def _words(node: JsonNode) -> tuple[str, ...]:
    if isinstance(node.value, str):
        return split_list(node.text())
    return tuple(word for item in node.items() if (word := item.text().strip()))


def _validated(fields: dict[str, Any], node: JsonNode) -> Entry:
    """A setting that makes no sense takes its default, except that nothing turns a secret public."""
    try:
        return Entry.model_validate(fields)
    except ValidationError as error:
        odd = [str(problem["loc"][0]) for problem in error.errors()]
    if "secret" in odd:
        node.child("secret").refuse(_("true or false is expected here."))
    message = _("%(where).200s: the setting “%(name)s” cannot be %(value).40r, so its default is used.")
    where = clean_text(node.where)
    node.warnings.extend(message % {"where": where, "name": name, "value": fields[name]} for name in odd)
    return Entry.model_validate({name: value for name, value in fields.items() if name not in odd})


def _read_extras(extensions: JsonNode, *, has_book: bool) -> Extras:
    """Counts what a card has for a browser. Whatever is malformed is passed over, since the card plays anyway."""
    regexes, world = extensions.get("regex_scripts"), extensions.child("world")
    sources = [source for _name, source, _is_enabled in _helper_scripts(extensions)]
    return Extras(
        helper_scripts=len(sources),
        zod_schema=any("registerMvuSchema" in source for source in sources),
        regex_scripts=len(regexes) if isinstance(regexes, list) else 0,
        linked_book=world.text()[:MAX_NAME_CHARACTERS] if isinstance(world.value, str) and not has_book else "",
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
