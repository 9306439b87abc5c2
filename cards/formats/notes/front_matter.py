"""The settings that notes may begin with, as YAML between two lines of ---."""

import re
from typing import Any

from django.utils.translation import gettext as _

from cards.schema import Alarm, Notes
from cards.values.declarations import Declaration, parse_declaration, unknown_options
from cards.values.literals import read_yaml
from hooks.base.errors import OverLimit, Refusal
from hooks.base.limits import MAX_SCRIPTS
from hooks.base.text import clean_text, fold

MAX_FRONT_MATTER = 100_000
MAX_VARIABLES = 2_000
MAX_ALARMS = 100
# Two rules with prose between them are no front matter, so it must begin with a key.
FRONT_MATTER = re.compile(
    r"\s*+---[ \t]*+\n(?=(?>[ \t]*+(?:#.*+)?\n)*+[ \t]*+[\w\"'-]++(?: \w++)? ?[:：])(?P<yaml>(?:.*+\n)*?)"
    r"(?:---|\.\.\.)[ \t]*+(?:\n|\Z)"
)
KEYS = ("name", "clock", "pace", "dice", "skills", "variables", "alarms")
WIDE_COLON = re.compile(rf"^({'|'.join(KEYS)}) ?(?:：|:(?=\S))", re.MULTILINE | re.IGNORECASE)
PACES = {"each": "each", "round": "round", "rounds": "round", "post": "post"}
ROLLERS = {"players": "players", "player": "players", "keeper": "keeper"}
KINDS = {bool: "bool", int: "number", float: "number", str: "text"}


def split_front_matter(text: str, warnings: list[str]) -> tuple[str, Notes, list[Declaration], str]:
    """The module's name, its settings, its variables, and the rest of the text."""
    if not (match := FRONT_MATTER.match(text)):
        return "", Notes(), [], text
    try:
        # Line breaks stand in for what is above, so that an error names the author's own line.
        fields = _fields_of("\n" * text.count("\n", 0, match.start("yaml")) + match["yaml"], warnings)
        notes = Notes(
            clock=_text(fields.get("clock"), "clock"),
            pace=_choice(fields, "pace", PACES),
            dice=_choice(fields, "dice", ROLLERS),
            skills=_skills(fields.get("skills")),
            alarms=_alarms(fields.get("alarms") or []),
        )
        declarations = _declarations(fields.get("variables") or [], warnings)
        return _text(fields.get("name"), "name"), notes, declarations, text[match.end() :]
    except Refusal as refusal:
        raise Refusal(_("The notes’ front matter cannot be read. %(problem)s"), problem=refusal) from refusal


def _fields_of(source: str, warnings: list[str]) -> dict[str, Any]:
    if len(source) > MAX_FRONT_MATTER:
        raise OverLimit(_("It has more than %(limit)d characters."), limit=MAX_FRONT_MATTER)
    document = read_yaml(WIDE_COLON.sub(r"\1: ", source))
    if not isinstance(document, dict):
        raise Refusal(_("Write each setting as “key: value”."))
    fields = {fold(key): value for key, value in document.items()}
    if others := [key for key in fields if key not in KEYS]:
        message = _("Front matter that is not used: %(others).200s. The settings are: %(keys)s.")
        warnings.append(message % {"others": clean_text(", ".join(others)), "keys": ", ".join(KEYS)})
    return fields


def _choice(fields: dict[str, Any], key: str, choices: dict[str, str]) -> Any:
    if (word := fold(_text(fields.get(key), key))) and word not in choices:
        message = _("“%(key)s” is one of %(choices)s, not “%(word).40s”.")
        raise Refusal(message, key=key, choices=", ".join(dict.fromkeys(choices.values())), word=word)
    return choices.get(word)


def _alarms(value: Any) -> list[Alarm]:
    """Takes `- {at: 23:00, note: …}`, and the short form `23:00: …` with or without a list."""
    alarms: list[Alarm] = []
    for item in value if isinstance(value, list) else [value]:
        fields = item if isinstance(item, dict) else {"": None}
        for at, note in [(fields.get("at"), fields.get("note"))] if {"at", "note"} & {*fields} else fields.items():
            if not (at and note) or len(alarms) == MAX_ALARMS:
                message = _("“alarms” must be a list of at most %(limit)d, each with “at” and “note”.")
                raise Refusal(message, limit=MAX_ALARMS)
            alarms.append(Alarm(at=_text(at, "at"), note=_text(note, "note")))
    return alarms


def _text(value: object, key: str) -> str:
    if isinstance(value, dict | list):
        raise Refusal(_("“%(key)s” must be text. Put it in quotes."), key=key)
    return "" if value is None else " ".join(clean_text(str(value)).split())


def _skills(value: object) -> list[str]:
    texts = [_text(item, "skills") for item in (value if isinstance(value, list) else [value])]
    skills = list(dict.fromkeys(name for text in texts for name in re.findall(r"[^\s,，、;]+", text)))
    if len(skills) > MAX_SCRIPTS:
        raise OverLimit(_("It names more than %(limit)d skills."), limit=MAX_SCRIPTS)
    return skills


def _declarations(variables: Any, warnings: list[str]) -> list[Declaration]:
    if isinstance(variables, dict):
        # A bare `murderer: Abe` does not say who may see it, so players may not.
        variables = [
            {"id": name, **(value if isinstance(value, dict) else {"default": value, "visibility": "keeper"})}
            for name, value in variables.items()
        ]
    if not isinstance(variables, list) or len(variables) > MAX_VARIABLES:
        raise Refusal(_("“variables” must be a list of at most %(limit)d declarations."), limit=MAX_VARIABLES)
    warnings += [warning for fields in variables for warning in unknown_options(fields)]
    for fields in (fields for fields in variables if isinstance(fields, dict)):
        fields.setdefault("kind", "enum" if fields.get("options") else KINDS.get(type(fields.get("default")), "number"))
    return list(map(parse_declaration, variables))
