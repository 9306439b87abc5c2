"""Reads the Markdown of notes into a card: its greeting, its handouts, its sheets and its lore."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from django.utils.translation import gettext as _

from cards.formats.notes import public
from cards.formats.notes.front_matter import split_front_matter
from cards.formats.notes.images import Gallery, images_in, take_embedded
from cards.formats.notes.plain_text import with_headings
from cards.formats.notes.sections import (
    MAX_HEADING_CHARACTERS,
    Section,
    check_section_count,
    decide_kinds,
    handout_title,
    read_sections,
    title_among,
)
from cards.formats.notes.sheets import read_characters, read_creatures
from cards.formats.notes.sources import COMMON_NAMES, NotesSource
from cards.schema import CardData, Entry, Handout, Reading
from hooks.base.errors import OverLimit, Refusal
from hooks.base.storage import PICTURES, name_for
from hooks.base.text import decode_text
from hooks.base.uploads import is_picture
from hooks.skills.files import MAX_TEXT_BYTES, SCRIPT

# A module of 300 pages has about a million characters, on 15,000 lines.
MAX_CHARACTERS = 5_000_000
MAX_LINES = 150_000
MAX_TABLE_CELLS = 100_000
MAX_HANDOUTS = 500
MAX_HANDOUT_CHARACTERS = 32_000
# For the model.
HANDOUT_REMARK = "(Players have not seen this handout until show_handout shows it. Its title is “{title}”.)"
OPENING_REMARK = "(The story began with the part of this that is for players.)"

# An entry is in the prompt whole or not at all, so a longer section is cut into parts. This is about 2,500 tokens.
MAX_PART_BYTES = 7_500
PLACES_TO_CUT = ("\n\n", "\n", "。", ". ", " ", "")

BOLD = re.compile(r"\*\*([^*\n]{1,100}+)\*\*|__([^_\n]{1,100}+)__|<(?:b|strong)>([^<\n]{1,100}+)<", re.IGNORECASE)
# "[[People/Miller#Past|the miller]]"
LINK = re.compile(r"\[(?<!!\[)\[(?>[^\[\]|\n/]*+/)*+(?P<page>[^\[\]|#\n]++)[^\[\]|\n]*+\|?(?P<words>[^\[\]\n]*+)\]\]")
ALIASES = re.compile(r"^(?:<!-- )?alias(?:es)?:(.*+(?>\n *+- .*+)*+)", re.MULTILINE)
PHRASE = re.compile(r"\w[^\n:：,，、;；\[\]「」\"<>{}]{0,60}(?<![ .。-])")
MAX_KEYS_PER_SECTION = 40


def read_notes(source: NotesSource) -> tuple[CardData, list[bytes]]:
    """The card, and the WebP images that its `Notes.pictures` names."""
    warnings = source.warnings
    text, embedded = take_embedded(source.markdown)
    _check_size(text)
    name, notes, declarations, body = split_front_matter(text, warnings)
    if not body.strip():
        raise Refusal(_("The notes hold no text."))
    sections = read_sections(with_headings(body), text.count("\n") + 1, warnings)
    title = title_among(sections, has_file_name=source.name.lower() not in COMMON_NAMES)
    name = (name or (title.heading if title else source.name))[:MAX_HEADING_CHARACTERS].strip() or _("Untitled")
    decide_kinds(sections, title, warnings)

    gallery = Gallery(source.files, source.path.parent, embedded, warnings)
    for section in sections:
        for path, _description in images_in(section.blocks):
            gallery.locate(path)
    notes.handouts = _read_handouts([section for section in sections if section.kind == "handout"], gallery, warnings)
    greetings = [text for section in sections if section.kind == "opening" and (text := _greeting(section, warnings))]
    notes.characters = read_characters([section for section in sections if section.kind == "characters"], warnings)
    notes.creatures = read_creatures(sections, warnings)
    notes.readings = [
        Reading(heading=s.heading or name, kind=s.kind, line=s.line_number, kept_back=s.kept_back) for s in sections
    ]
    if scripts := _scripts_in(source):
        # The script may show any of them.
        for file in filter(is_picture, source.files.paths):
            gallery.decode(file)
    notes.pictures = {asset: name_for(PICTURES, image) for asset, image in gallery.pictures.images.items()}
    # An opening that players read whole is in the story already.
    lore = [section for section in sections if section.kind != "opening" or section.text not in greetings]
    card = CardData(name=name, is_book=True, greetings=greetings, declarations=declarations, notes=notes)
    card.entries, card.scripts = lore_of(lore, name), scripts
    return card, list(gallery.pictures.images.values())


def lore_of(sections: list[Section], name: str) -> list[Entry]:
    """Each entry's keys are the names that count most when sections are ranked."""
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
            own = _unique_title(title, taken)
            marked = [*ALIASES.findall(piece), *map("".join, BOLD.findall(piece))]
            keys = PHRASE.findall("\n".join([*names, *marked, *(link["page"] for link in LINK.finditer(piece))]))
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


def _check_size(text: str) -> None:
    if len(text) > MAX_CHARACTERS or text.count("\n") > MAX_LINES:
        message = _("Notes may have %(characters)d characters and %(lines)d lines at most. Split them in two modules.")
        raise OverLimit(message, characters=MAX_CHARACTERS, lines=MAX_LINES)
    if text.count("|") > MAX_TABLE_CELLS:
        raise OverLimit(_("The notes have too many table cells. Split them in two modules."))


def _greeting(section: Section, warnings: list[str]) -> str:
    if any(images_in(section.blocks)):
        warnings.append(_("The opening cannot show pictures. Put them in a handout."))
    greeting = public.greeting_of(section.blocks)
    section.kept_back = public.kept_back(section.blocks, greeting)
    if greeting:
        section.remark = OPENING_REMARK
    else:
        _keep_as_lore(section, warnings)
    return greeting


def _read_handouts(sections: list[Section], gallery: Gallery, warnings: list[str]) -> list[Handout]:
    if len(sections) > MAX_HANDOUTS:
        raise OverLimit(_("The notes have more than %(limit)d handouts."), limit=MAX_HANDOUTS)
    handouts, taken = [], Counter[str]()
    for section in sections:
        blocks = list(public.handout_blocks(section.blocks))
        text, pictures = public.handout_text(blocks), gallery.pictures_for(blocks)
        if len(text) > MAX_HANDOUT_CHARACTERS:
            message = _("“%(heading)s” has more than %(limit)d characters. Split it into several handouts.")
            raise OverLimit(message, heading=section.heading, limit=MAX_HANDOUT_CHARACTERS)
        section.kept_back = public.kept_back(section.blocks, text)
        if text or pictures:
            title = _unique_title(handout_title(section.heading), taken)
            handouts.append(Handout(title=title, heading=section.heading, text=text, pictures=pictures))
            section.remark = HANDOUT_REMARK.format(title=title)
        else:
            _keep_as_lore(section, warnings)
    return handouts


def _keep_as_lore(section: Section, warnings: list[str]) -> None:
    message = _("“%(heading)s” has nothing of its own to show to players, so it stays lore.")
    warnings.append(message % {"heading": section.heading})
    section.kind = "sealed" if section.parent and section.parent.kind == "sealed" else "lore"


def _scripts_in(source: NotesSource) -> list[str]:
    script = source.files.find(source.path.with_name(SCRIPT))
    for path in source.files.paths:
        if path.name.lower() == SCRIPT and path != script:
            source.warnings.append(_("%(file).200s is not run. Put hooks.js beside the notes.") % {"file": path})
    code = decode_text(source.files.read(script, MAX_TEXT_BYTES), SCRIPT) if script else ""
    return [code] if code.strip() else []


def _unique_title(title: str, taken: Counter[str]) -> str:
    """Numbers a title that is taken, so that each can be asked for."""
    numbered = title
    while taken[numbered.casefold()]:
        taken[title.casefold()] += 1
        numbered = f"{title} ({taken[title.casefold()]})"
    taken[numbered.casefold()] = 1
    return numbered


def _pieces_of(text: str) -> Iterator[str]:
    content, start = text.encode(), 0
    while len(content) - start > MAX_PART_BYTES:
        most = content[start : start + MAX_PART_BYTES].decode(errors="ignore")
        place = next(place for place in PLACES_TO_CUT if place in most[len(most) // 2 :])
        yield (piece := most[: most.rindex(place) + len(place)])
        start += len(piece.encode())
    yield content[start:].decode()
