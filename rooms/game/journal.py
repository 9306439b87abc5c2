"""The journal: people, places, clues and goals, as the players know them."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest
from typing import Annotated, Any, Literal, NotRequired

from django.utils.translation import gettext as _
from pydantic import StringConstraints
from typing_extensions import TypedDict

from hooks.base.errors import OverLimit
from hooks.base.text import fold_name, search_terms
from rooms.game.audience import Addressee, Audience, Viewer, can_see, to_field
from rooms.game.parts import Parts, part

MAX_ENTRIES = 5_000
MAX_TITLE, MAX_TEXT = 80, 1_000

Kind = Literal["person", "place", "clue", "goal"]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TITLE)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class JournalEntry(TypedDict):
    kind: Kind
    title: Title
    text: Text
    # For a goal that has been reached or given up.
    done: NotRequired[bool]
    # The turn that last wrote it.
    turn: NotRequired[int]
    # For a private entry, its readers' names by seat id.
    to: NotRequired[dict[Annotated[str, StringConstraints(pattern=r"^[0-9]{1,9}$")], str]]
    # For a player's own note, their seat's id and their name.
    seat: NotRequired[int]
    by: NotRequired[str]


@dataclass
class Journal(Parts):
    # By id, in the order in which they last changed. No script reads it, so a replay needs no copy.
    journal: dict[str, JournalEntry] = part(dict, traced=False, records=True)

    def write_entry(self, entry: JournalEntry) -> str:
        """Gives its id. It replaces the entry that has the same title, readers and author."""
        journal, key = self.journal.copy(), entry_id(entry)
        if not journal.pop(key, None) and len(journal) >= MAX_ENTRIES:
            raise OverLimit(_("A journal holds at most %(limit)d entries."), limit=MAX_ENTRIES)
        journal[key] = entry
        self.journal = journal
        return key

    def remove_words_of(self, turn: int, written: str) -> None:
        """`written` is JSON that holds each text which that turn wrote. An entry that one was shared into stays."""
        self.journal = self.journal.copy()
        for key in [key for key, entry in self.journal.items() if entry.get("turn") == turn]:
            entry = self.journal.pop(key)
            if known := known_before(entry["text"], written):
                self.journal[key] = entry | {"text": known, "turn": 0}

    def entries_for(self, viewer: Viewer) -> Iterator[dict[str, Any]]:
        """The latest change first."""
        return (item_of(key, one) for key, one in reversed(self.journal.items()) if can_see(viewer, readers_of(one)))


def known_before(text: str, written: str) -> str:
    """The lines before those that were `written`, where they may have followed a restatement of these."""
    lines = text.split("\n")
    for at in range(len(lines)):
        known, added = "\n".join(lines[:at]), "\n".join(lines[at:])
        if any(json.dumps(start + added) in written for start in ("", known, f"{known} ")):
            return known
    return ""


def entry_id(entry: JournalEntry) -> str:
    """Not a number, since a gap in those would give a private entry away."""
    identity = [fold_name(entry["title"]), "to" in entry and sorted(entry["to"]), entry.get("seat")]
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def readers_of(entry: JournalEntry) -> Audience:
    return [Addressee(int(seat_id), name) for seat_id, name in entry["to"].items()] if "to" in entry else None


def addressed(entry: JournalEntry, audience: Audience) -> JournalEntry:
    entry = entry.copy()
    entry.pop("to", None)
    return entry if audience is None else entry | {"to": {str(seat): name for seat, name in audience if seat}}


def item_of(key: str, entry: JournalEntry) -> dict[str, Any]:
    """As frames and REST give it."""
    shown = {name: value for name, value in entry.items() if name not in ("turn", "to") and value}
    return {"id": key, **shown, **to_field(readers_of(entry))}


def mentioned(entries: Iterable[JournalEntry], latest: str, earlier: str, count: int) -> list[JournalEntry]:
    """Those with most of their title in the texts. "Voss" finds "Dr Emil Voss", and `latest` counts double."""
    now = terms_in(latest)
    ever = now | terms_in(earlier)

    def weight(entry: JournalEntry) -> float:
        terms = title_terms(entry["title"])
        return (len(terms & now) + len(terms & ever)) / len(terms)

    return nlargest(count, [one for one in entries if not title_terms(one["title"]).isdisjoint(ever)], key=weight)


def terms_in(text: str) -> set[str]:
    """With each character too, for a Chinese name of one."""
    return {*search_terms(fold_name(text)), *(letter for letter in set(text) if not letter.isascii())}


@lru_cache(maxsize=4 * MAX_ENTRIES)
def title_terms(title: str) -> frozenset[str]:
    return frozenset(search_terms(fold_name(title)))
