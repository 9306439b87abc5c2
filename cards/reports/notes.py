"""Tells the keeper how their notes were read: what players will read, what is sealed, and who was found."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from cards.formats.notes.sheets import WEAPON, missing_statistics
from cards.schema import CardData, Notes

MAX_NAMED = 100
# The report quotes handouts up to this many characters in all. The admin shows every one.
MAX_QUOTED = 10_000


def describe_notes(card: CardData) -> list[str]:
    if not (notes := card.notes):
        return []
    no_opening = _(
        "There is no opening. Write one under the heading “Opening”, or have the AI Keeper .begin the story."
    )
    report, quoted = [_("Players will read: “%(text)s”") % {"text": text} for text in card.greetings] or [no_opening], 0
    for handout in notes.handouts:
        if (quoted := quoted + len(handout.text)) <= MAX_QUOTED:
            report.append(_("The handout “%(title)s”, once it is shown: “%(text)s”") % handout.model_dump())
    for reading in (reading for reading in notes.readings if reading.kept_back):
        kept_back = {"heading": reading.heading, "lines": _listed(f"“{line}”" for line in reading.kept_back)}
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
    (now, was), report = (_parts_of(version) for version in (card, older)), []
    if card.greetings != older.greetings:
        report.append(_("The opening differs from the earlier version’s."))
    if added := {name: None for name, content in now if (name, content) not in was}:
        report.append(_("New or changed since the earlier version: %(names)s.") % {"names": _listed(added)})
    if gone := sorted({name for name, _content in was} - {name for name, _content in now}):
        report.append(_("Gone since the earlier version: %(names)s.") % {"names": _listed(gone)})
    return report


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
