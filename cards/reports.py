"""Tells a keeper what an import did: what of a card runs and what does not, and how their notes were read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from cards.formats.dialects import MAX_RULES, MAX_SCHEMA_BYTES, MAX_SCHEMAS
from cards.formats.notes.sheets import WEAPON, missing_statistics
from cards.lore.entry import Lore, Purpose
from cards.lore.patterns import TooLarge, words_of_key
from cards.macros.scene import Scene
from cards.prompt.prepared import lore_of, owner_of
from cards.replies.markup import read_markup
from cards.replies.reply import read_reply
from cards.schema import CardData, CardScripts, Notes, RegexRule
from cards.scripts.regexes import RegexRunner, substitutions_of
from cards.scripts.schemas import LoadedSchema, Rejection
from cards.values.tree import Tree, read_initial
from hooks.base.errors import Refusal
from hooks.base.paths import Path, format_path
from hooks.sandbox.pool import can_run_scripts
from hooks.session.hook_session import HookSession

MAX_INERT_ENTRIES = 10
SWITCHED_ON_BY_DISABLING = (Purpose.PROMPT_START, Purpose.PROMPT_END, Purpose.INITIAL_VARIABLES)
MAX_GREETINGS_TRIED = 30
# A greeting with no more letters than this tells no story.
MAX_PLACEHOLDER_LETTERS = 30
PLACEHOLDER = re.compile(r"StatusPlaceHolder", re.IGNORECASE)
NAMES_A_STATUS_BAR = re.compile(r"status|[状狀][态態]", re.IGNORECASE)
READS_TREE = re.compile(r"stat_data|display_data")
STYLE = re.compile(r"<style\b.*?(?:</style>|\Z)", re.IGNORECASE | re.DOTALL)
# A key as code names it: in a quoted path, after a dot, or in a destructuring. A label on the page does not count.
KEY_PATTERNS = (
    re.compile(r"""(?<=[.'"`\[])[^.'"`\[\]{}\n]{1,80}+(?=[.'"`\[\]}])"""),
    re.compile(r"(?<=\.)\w++"),
    re.compile(r"(?<=[{,])\s*+\w++(?=\s*+[,}])"),
)
MAX_NAMED = 100
# The report quotes handouts up to this many characters in all. The admin shows every one.
MAX_QUOTED = 10_000


class Finding(NamedTuple):
    code: str
    # What does not run, and what players miss by it.
    problem: str
    # What the keeper can do, if anything.
    step: str = ""

    def __str__(self) -> str:
        return f"{self.problem} {self.step}".strip()


class Report(NamedTuple):
    runs: list[str]
    # The most pressing come first.
    findings: list[Finding]
    # The branches that the card's status page draws, or None if it has no such page.
    status: list[Path] | None
    schema_urls: list[str]

    @property
    def warnings(self) -> list[str]:
        return [str(finding) for finding in self.findings]


def describe(card_scripts: CardScripts, card: CardData, tree: Tree) -> Report:
    """All that can be said without running anything."""
    status = status_branches(card_scripts, tree)
    findings = [*_what_does_not_run(card_scripts, status), *(Finding("inert", note) for note in describe_inert(card))]
    return Report(_what_runs(card_scripts), findings, status, list(card_scripts.schema_urls))


async def review(card_scripts: CardScripts, card: CardData, tree: Tree, scene: Scene, session: HookSession) -> Report:
    """Also tries the rules on the greetings, and the schemas on the tree."""
    greetings = [read_reply(text).narration for text in card.greetings[:MAX_GREETINGS_TRIED]]
    runner = RegexRunner(session)
    findings, broken = [], []
    if can_run_scripts():
        for script in card_scripts.schemas:
            if finding := await _try_schema(LoadedSchema(script, session), tree, session):
                findings.append(finding)
                broken.append(script)
        rules = substitutions_of([rule for rule in card_scripts.rules if rule.runs], scene, prints_state=False)
        await runner.run([(text, rules) for text in greetings or [""]], rules)
    if failed := [rule for rule in card_scripts.rules if rule in runner.failed | runner.invalid]:
        problem = _("These regex scripts fail or run too long: %(names)s.")
        step = _("Switch them off, so that turns do not wait for them.")
        findings.append(Finding("regex_failed", problem % {"names": _quoted(rule.name for rule in failed)}, step))
    if numbers := await _placeholders(card_scripts, greetings, scene, runner):
        problem = _(
            "These greetings are only a placeholder for a web application, and tell players nothing: %(numbers)s."
        )
        step = _("Open with another greeting.")
        if len(numbers) == len(card.greetings):
            step = _("Have a player begin by saying who they are and where the story starts.")
        findings.append(Finding("placeholder_greeting", problem % {"numbers": ", ".join(map(str, numbers))}, step))

    report = describe(card_scripts, card, tree)
    working = CardScripts(
        rules=tuple(rule for rule in card_scripts.rules if rule not in failed),
        schemas=tuple(script for script in card_scripts.schemas if script not in broken),
    )
    return report._replace(runs=_what_runs(working), findings=findings + report.findings)


def describe_inert(card: CardData) -> list[str]:
    """The lore that a world import keeps and does not run."""
    lore = lore_of(card, owner_of(card))
    purposes = Counter(item.purpose for item in lore)
    counts = [
        (purposes[Purpose.DISPLAY], _("[RENDER] entries, kept but not run: %(count)d.")),
        (purposes[Purpose.INJECTION], _("@INJECT and [GENERATE:REGEX] entries, kept but not run: %(count)d.")),
    ]
    notes = [message % {"count": count} for count, message in counts if count]
    if card.extras.linked_book:
        message = _("The card names the lorebook “%(name)s” and does not contain it. Import that file too.")
        notes.append(message % {"name": card.extras.linked_book})
    return notes + list(islice(filter(None, map(_why_inert, lore)), MAX_INERT_ENTRIES))


def status_branches(card_scripts: CardScripts, tree: Tree) -> list[Path] | None:
    """None if the card has no status page. One that is loaded from elsewhere, or drawn by a script, names no branch."""
    pages = [STYLE.sub("", rule.replacement) for rule in card_scripts.rules if _is_status_page(rule)]
    if not (pages or (tree.data and any(map(NAMES_A_STATUS_BAR.search, card_scripts.other_scripts)))):
        return None
    words = {word.strip() for page in pages for pattern in KEY_PATTERNS for word in pattern.findall(page)}
    return [path for key, value in tree.data.items() if key in words for path in _named(value, (key,), words)]


def describe_notes(card: CardData) -> list[str]:
    if not (notes := card.notes):
        return []
    no_opening = _(
        "There is no opening. Write one under the heading “Opening”, or have the AI Keeper .begin the story."
    )
    report = [_("Players will read: “%(text)s”") % {"text": text} for text in card.greetings] or [no_opening]
    sizes = accumulate(len(handout.text) for handout in notes.handouts)
    for handout, size_so_far in zip(notes.handouts, sizes, strict=True):
        if size_so_far <= MAX_QUOTED:
            report.append(_("The handout “%(title)s”, once it is shown: “%(text)s”") % handout.model_dump())
    for reading in (reading for reading in notes.readings if reading.kept_back):
        kept_back = {"heading": reading.heading, "lines": _quoted(reading.kept_back)}
        report.append(_("Kept back in “%(heading)s”: %(lines)s.") % kept_back)
    return report + what_was_found(notes)


def what_was_found(notes: Notes) -> list[str]:
    texts = (
        f"{sheet.name}, {name}: {value:.60}"
        for sheet in notes.sheets
        for name, value in sheet.values.items()
        if isinstance(value, str) and not (name.endswith(WEAPON) or value.startswith(("+", "-")))
    )
    missing = ((sheet.name, missing_statistics(sheet.values)) for sheet in notes.characters)
    lines = [
        (_("Sealed until the story reveals them: %(names)s."), _headings(notes, "sealed")),
        (_("Handouts, which players see once they are shown: %(names)s."), _headings(notes, "handout")),
        (_("Characters to claim: %(names)s."), [character.name for character in notes.characters]),
        (_("Creatures: %(names)s."), [creature.name for creature in notes.creatures]),
        (_("Kept as text, which no roll uses: %(names)s."), list(texts)),
        (_("Missing characteristics: %(names)s."), [f"{name} ({', '.join(gaps)})" for name, gaps in missing if gaps]),
        (_("Lore for the Keeper alone: %(names)s."), _headings(notes, "lore")),
    ]
    return [message % {"names": _listed(names)} for message, names in lines if names]


def describe_changes(card: CardData, older: CardData) -> list[str]:
    """What a new version of a module has or lacks, beside the room's."""
    now, was = _parts_of(card), _parts_of(older)
    report = [_("The opening differs from the earlier version’s.")] if card.greetings != older.greetings else []
    if added := {name: None for name, content in now if (name, content) not in was}:
        report.append(_("New or changed since the earlier version: %(names)s.") % {"names": _listed(added)})
    if gone := sorted({name for name, _content in was} - {name for name, _content in now}):
        report.append(_("Gone since the earlier version: %(names)s.") % {"names": _listed(gone)})
    return report


def _what_runs(card_scripts: CardScripts) -> list[str]:
    rules = [rule for rule in card_scripts.rules if rule.runs and not rule.is_application]
    counts = [
        (sum(rule.on_display for rule in rules), _("Regex scripts that shape what players read: %(count)d.")),
        (sum(rule.on_prompt for rule in rules), _("Regex scripts that shape what the AI Keeper reads: %(count)d.")),
    ]
    lines = [message % {"count": count} for count, message in counts if count]
    if card_scripts.schemas and settings.ENABLE_JAVASCRIPT:
        lines.append(_("The card’s Zod schema fills in defaults and checks the AI Keeper’s changes."))
    return lines


def _what_does_not_run(card_scripts: CardScripts, status: list[Path] | None) -> Iterator[Finding]:
    if card_scripts.is_file_missing:
        problem = _("The card’s original file cannot be read, so its regex scripts and schema do not run.")
        yield Finding("file_missing", problem, _("Upload the card again."))
    if not settings.ENABLE_JAVASCRIPT and card_scripts.schemas:
        problem = _("JavaScript is switched off, so the card’s Zod schema gives its values no defaults or bounds.")
        yield Finding("javascript_off", problem, _("Ask the server’s owner to remove TRPG_ENABLE_FULL_EJS=false."))
    if card_scripts.is_over_limit:
        problem = _("Only the first %(rules)d regex scripts run, and %(schemas)d schemas of up to %(size)d MB each.")
        limits = {"rules": MAX_RULES, "schemas": MAX_SCHEMAS, "size": MAX_SCHEMA_BYTES // 2**20}
        yield Finding("over_limit", problem % limits)
    for url in card_scripts.schema_urls:
        problem = _(
            "The card loads its Zod schema from %(url)s, and nothing is ever fetched. Without it, values have no "
            "defaults or bounds, and some may be missing."
        )
        yield Finding("schema_url", problem % {"url": url}, _("Download that file and upload it for this card."))
    if status is not None:
        problem = _("The card’s status page cannot run here, so players see none of its values yet.")
        step = _("Read them with .var list, and show a branch with .var expose.")
        if status:
            step = _("Send .card status, and their panel will draw the branches that the page names: %(names)s.")
        yield Finding("status_page", problem, step % {"names": ", ".join(map(format_path, status))})
    enabled = [rule for rule in card_scripts.rules if not rule.is_disabled]
    if names := _quoted(rule.name for rule in enabled if rule.is_application and not _is_status_page(rule)):
        problem = _(
            "These regex scripts draw a web application, which cannot run: %(names)s. Players read only the text "
            "that they pass to it. Switch one off to show all that it replaces."
        )
        yield Finding("application", problem % {"names": names}, _("Tell players to type what a form would ask for."))
    if names := _quoted(rule.name for rule in enabled if not (rule.runs or rule.is_application)):
        problem = _(
            "These regex scripts are not applied, because they only change lore, reasoning, or how players’ own "
            "words or older messages look: %(names)s."
        )
        yield Finding("placement", problem % {"names": names})
    if names := _quoted(card_scripts.other_scripts):
        problem = _(
            "These Tavern Helper scripts are kept but not run: %(names)s. Players miss whatever they draw or automate."
        )
        yield Finding("helper_scripts", problem % {"names": names})


def _why_inert(item: Lore) -> str | None:
    if item.purpose in SWITCHED_ON_BY_DISABLING and not item.is_on:
        message = _("“%(title)s” is not run: such an entry runs while it is disabled, or marked @@always_enabled.")
        return message % {"title": item.title}
    try:
        if item.purpose is Purpose.INITIAL_VARIABLES:
            read_initial(item.source)
        for key in item.keys:
            words_of_key(key)
    except Refusal as refusal:
        return _("“%(title)s” cannot be read: %(problem)s") % {"title": item.title, "problem": refusal}
    except TooLarge:
        return _("A /pattern/ key of “%(title)s” is too large and never matches.") % {"title": item.title}
    return None


async def _try_schema(schema: LoadedSchema, tree: Tree, session: HookSession) -> Finding | None:
    parsed = await schema.parse(tree.data)
    if isinstance(parsed, Rejection):
        problem = _("The card tree does not fit the card’s Zod schema, so some bounds may not apply: %(reason)s.")
        return Finding("schema_misfit", problem % {"reason": parsed.reason}, _("Correct those values in the tree."))
    if parsed is None:
        problem = _("The card’s Zod schema does not run, so values have no defaults or bounds. %(reason)s")
        reason = session.trace.warnings[-1].message
        return Finding("schema_failed", problem % {"reason": reason}, _("Look for a newer version of the card."))
    return None


async def _placeholders(
    card_scripts: CardScripts, greetings: list[str], scene: Scene, runner: RegexRunner
) -> list[int]:
    """The numbers of the greetings that show nothing, or only the few words that a web application would replace."""
    letters = {number: sum(map(str.isalnum, read_markup(text).text)) for number, text in enumerate(greetings, 1)}
    short = {number: greetings[number - 1] for number, count in letters.items() if count <= MAX_PLACEHOLDER_LETTERS}
    applications = [rule for rule in card_scripts.rules if rule.is_application and not rule.is_disabled]
    blanked = [rule.model_copy(update={"replacement": ""}) for rule in applications]
    erasers = substitutions_of(blanked, scene, prints_state=False)
    erased, _skipped = await runner.run([(text, erasers) for text in short.values()], erasers)
    return [
        number
        for (number, text), rest in zip(short.items(), erased, strict=True)
        if not letters[number] or (rest != text and not any(map(str.isalnum, read_markup(rest).text)))
    ]


def _quoted(names: Iterable[str]) -> str:
    return _listed(f"“{name}”" for name in names)


def _is_status_page(rule: RegexRule) -> bool:
    if rule.is_disabled or not (rule.on_display and rule.replacement.strip()):
        return False
    return bool(PLACEHOLDER.search(rule.pattern) or READS_TREE.search(rule.replacement))


def _named(value: Any, path: Path, words: set[str]) -> Iterator[Path]:
    """A page that names only some of a branch's keys may be hiding the others, so only those are offered."""
    if path[-1].startswith("$"):
        return
    children = {key: child for key, child in value.items() if key[:1] != "$"} if isinstance(value, dict) else {}
    inner = [found for key, child in children.items() for found in _named(child, (*path, key), words)]
    is_all_named = bool(inner) and len(value) == len(children) and inner == [(*path, key) for key in children]
    if is_all_named or (not inner and path[-1] in words):
        yield path
    else:
        yield from inner


def _parts_of(card: CardData) -> dict[tuple[str, str], None]:
    """The name and the content of each, as an ordered set."""
    notes = card.notes or Notes()
    parts = [(entry.title, f"{entry.sealed} {entry.content}") for entry in card.entries]
    parts += [(handout.heading, handout.text) for handout in notes.handouts]
    return dict.fromkeys(parts + [(sheet.name, repr(sheet)) for sheet in notes.sheets])


def _headings(notes: Notes, kind: str) -> list[str]:
    return list(dict.fromkeys(reading.heading for reading in notes.readings if reading.kind == kind))


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    listed = "; ".join(names[:MAX_NAMED])
    if len(names) <= MAX_NAMED:
        return listed
    return _("%(names)s; and %(count)d more") % {"names": listed, "count": len(names) - MAX_NAMED}
