"""Makes the Keeper's lore from sections, each with the names that count most when sections are ranked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from cards.formats.notes.sections import Section, check_section_count
from cards.schema import Entry

# An entry is in the prompt whole or not at all, so a longer section is cut into parts. This is about 2,500 tokens.
MAX_PART_BYTES = 7_500
PLACES_TO_CUT = ("\n\n", "\n", "。", ". ", " ", "")

BOLD = re.compile(r"\*\*([^*\n]{1,100}+)\*\*|__([^_\n]{1,100}+)__|<(?:b|strong)>([^<\n]{1,100}+)<", re.IGNORECASE)
# "[[People/Miller#Past|the miller]]"
LINK = re.compile(r"\[(?<!!\[)\[(?:[^\[\]|\n/]*+/)*+(?P<page>[^\[\]|#\n]++)[^\[\]|\n]*+\|?(?P<words>[^\[\]\n]*+)\]\]")
ALIASES = re.compile(r"^(?:<!-- )?alias(?:es)?:(.*+(?:\n *+- .*+)*+)", re.MULTILINE)
PHRASE = re.compile(r"\w[^\n:：,，、;；\[\]「」\"<>{}]{0,60}(?<![ .。-])")
MAX_KEYS_PER_SECTION = 40


def unique_title(title: str, taken: Counter[str]) -> str:
    """Numbers a title that is taken, so that each can be asked for."""
    numbered = title
    while taken[numbered.casefold()]:
        taken[title.casefold()] += 1
        numbered = f"{title} ({taken[title.casefold()]})"
    taken[numbered.casefold()] = 1
    return numbered


def lore_of(sections: list[Section], name: str) -> list[Entry]:
    uses = Counter(section.heading.casefold() for section in sections)
    linked_as: dict[str, dict[str, None]] = defaultdict(dict)
    for link in (link for section in sections for link in LINK.finditer(section.text)):
        linked_as[link["page"].strip("\\ ").casefold()][link["words"]] = None
    entries: list[Entry] = []
    taken: Counter[str] = Counter()
    title_of: dict[Section, str] = {}
    for section in sections:
        text = "\n".join(filter(None, [section.remark, section.text]))
        is_sealed = section.kind == "sealed"
        # An open section must not give away a sealed heading.
        above = [item for item in section.ancestors if item.heading != name and (is_sealed or item.kind != "sealed")]
        # Every room has its "Clues".
        is_common = above and uses[section.heading.casefold()] > 1
        title = title_of[section] = f"{above[0].heading}: {section.heading}" if is_common else section.heading or name
        if not text and (section.has_subsections or title == name):
            continue
        # A heading that has no text of its own stands in its subsections.
        bare = [item.heading for item in above[:1] if not (item.text or is_common)]
        names = [*bare, *islice(linked_as[section.heading.casefold()], MAX_KEYS_PER_SECTION)]
        within = [title_of[item] for item in above if is_sealed and item.kind == "sealed"]
        for piece in _pieces_of("".join(f"(Under “{heading}”)\n" for heading in bare) + text):
            own = unique_title(title, taken)
            keys = PHRASE.findall("\n".join([*names, *_names_in(piece)]))
            entry = Entry(
                uid=str(len(entries)),
                title=own,
                content=piece.strip() or own,
                secret=True,
                sealed=is_sealed,
                within=tuple(within),
                keys=tuple(dict.fromkeys(keys))[:MAX_KEYS_PER_SECTION],
                order=len(entries),
                prevent_recursion=True,
            )
            entries.append(entry)
            if is_sealed and title_of[section] not in within:
                title_of[section] = own
                within.append(own)
        check_section_count(len(entries))
    return entries


def _names_in(text: str) -> list[str]:
    return [*ALIASES.findall(text), *map("".join, BOLD.findall(text)), *(link["page"] for link in LINK.finditer(text))]


def _pieces_of(text: str) -> Iterator[str]:
    content, start = text.encode(), 0
    while len(content) - start > MAX_PART_BYTES:
        most = content[start : start + MAX_PART_BYTES].decode(errors="ignore")
        place = next(place for place in PLACES_TO_CUT if place in most[len(most) // 2 :])
        yield (piece := most[: most.rindex(place) + len(place)])
        start += len(piece.encode())
    yield content[start:].decode()
