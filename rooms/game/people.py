"""People's names: which are allowed, and whom one means. A secret may be on its way, so in doubt it means nobody."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import chain, count
from string import punctuation
from typing import TypeVar

from confusable_homoglyphs.confusables import confusables_data
from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from hooks.base.text import clean_text, fold, fold_name, narrow, without_invisible
from rooms.game.commands import SEPARATORS

# No name, with its quotes, is longer than this.
LONGEST = 200
QUOTES = {'"': '"', "'": "'", "“": "”", "「": "」"}
NAME_END = re.compile(rf"(?<=\S)(?=[\s{SEPARATORS}]|\Z)")
MAX_NAME = 60
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]")
# In a prompt, these would let a name pass for the start of another's line, or for a heading.
MARKUP = re.compile(r":|^#+ ")
# What the story calls the Keeper, in each language, and what scripts call all keepers.
KEEPERS_NAMES = {"Keeper", "The Keeper", "Keepers", "守秘人"}

Person = TypeVar("Person")
# Each one's names: the one that they go by in the story, and then any other, such as their seat's.
People = Mapping[Person, Sequence[str]]


def comparable(name: str) -> str:
    return " ".join(fold(without_invisible(name)).split())


def find_person(wanted: str, people: People[Person], others: Collection[str] = ()) -> Person:
    """By a whole name, or else by whole words of one: what is meant for Bo must not reach Bob.

    `others` are further names, such as of those who have left. What could mean one of them is refused.
    """
    key, words = comparable(wanted), f" {fold_name(wanted)} "
    found = (
        [one for one, names in people.items() if names[0] == wanted]
        or [one for one, names in people.items() if comparable(names[0]) == key]
        or [one for one, names in people.items() if key in map(comparable, names)]
    )
    rivals = []
    if not found:
        found = [one for one, names in people.items() if any(words in f" {fold_name(name)} " for name in names)]
        own = {name for one in found for name in people[one]}
        rivals = [name for name in others if name not in own and words in f" {fold_name(name)} "]
    if not found:
        refusal = _("Nobody at this table is called “%(name).60s”. Here are: %(names).600s.")
        raise Refusal(refusal, name=wanted, names=", ".join(names[0] for names in people.values()))
    if len(found) + len(rivals) > 1:
        raise unclear(wanted, [*(people[one][0] for one in found), *rivals])
    return found[0]


def person_and_rest(text: str, people: People[Person], others: Collection[str] = ()) -> tuple[Person, str]:
    """For a text that begins with a name, in quotes or not. Of several that fit, the longest is meant."""
    known = {comparable(name): name for name in chain(others, *people.values())}
    ends = [match.start() for match in NAME_END.finditer(text, 0, LONGEST)] or [0]
    first = next((end for end in ends if unquoted(text[:end]) != text[:end]), ends[0])
    end = max((end for end in ends if comparable(unquoted(text[:end])) in known), default=first)
    name, rest = unquoted(text[:end]), text[end:]
    person = find_person(name, people, others)
    if name == text[:end] and rest[:1].isspace() and rest.strip():
        # Where there is a Bo Lind too, "Bo Lnd" is more likely a slip than a word for Bo.
        start, word = f"{comparable(name)} ", comparable(rest.split(maxsplit=1)[0][:LONGEST])
        for longer in (key for key in known if key.startswith(start) and known[key] not in people[person]):
            surname = longer.removeprefix(start).split()[0]
            if word[:1] == surname[:1] or SequenceMatcher(a=word, b=surname).ratio() >= 0.5:
                raise unclear(f"{name} {word}", [name, known[longer]])
    return person, rest.lstrip(SEPARATORS).strip()


def unclear(wanted: str, names: list[str]) -> Refusal:
    refusal = _("“%(wanted).100s” could mean any of these: %(names).600s. Give the whole name, in quotes.")
    return Refusal(refusal, wanted=wanted, names="; ".join(names))


def unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and QUOTES.get(text[0]) == text[-1] else text


def read_name(text: str, limit: int = MAX_NAME) -> str:
    """One line, without the control characters that could disguise it."""
    name = " ".join(CONTROLS.sub(" ", clean_text(text)).split())
    if not comparable(name) or len(name) > limit:
        raise Refusal(_("A name must have from 1 to %(limit)d characters."), limit=limit)
    return name


def read_persons_name(text: str) -> str:
    name = read_name(text)
    if MARKUP.search(comparable(name)) or any(same_shape(letter, ":") for letter in name):
        raise Refusal(_("A name cannot hold a colon, or begin with “# ”."))
    return name


def looks_like(name: str, others: Iterable[str]) -> bool:
    """Whether a reader could take it for one of them, as with a Cyrillic "о" in "Bo" or a dot after it."""

    def spellings(text: str) -> list[str]:
        forms = (comparable(text), narrow(without_invisible(text)))
        return [form.strip(punctuation + " 。、·") or form for form in forms]

    own = spellings(name)
    pairs = (pair for other in others for pair in zip(own, spellings(other), strict=True))
    return any(len(one) == len(other) and all(map(same_shape, one, other)) for one, other in pairs)


def same_shape(one: str, other: str) -> bool:
    ours, theirs = ({letter, *(twin["c"] for twin in confusables_data.get(letter, ()))} for letter in (one, other))
    return not ours.isdisjoint(theirs)


def numbered(name: str, taken: Collection[str]) -> str:
    """The name itself if it is free, or else the first of "Ada (2)", "Ada (3)"… that is."""
    others = (f"{name[: MAX_NAME - 6]} ({number})" for number in count(2))
    return next(one for one in chain([name], others) if one not in taken and not looks_like(one, taken))
