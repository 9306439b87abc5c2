"""Parts notes at their headings, and decides what each section becomes."""

import re
from functools import cached_property
from typing import cast, get_args

from django.utils.translation import gettext as _

from cards.formats.notes.headings import Meaning
from cards.formats.notes.images import resolve_references
from cards.formats.notes.markdown import (
    KEEPER_ONLY_FROM_HERE,
    TABLE,
    Block,
    as_callouts,
    blocks_of,
    plain,
    without_comments,
)
from cards.schema import SectionKind
from hooks.base.errors import OverLimit

MAX_SECTIONS = 20_000
MAX_HEADING_CHARACTERS = 200
ANCHOR = re.compile(r"\{#[^{}]*+\}$")
# "## The cellar {.sealed}" says what its section becomes.
CHOSEN_KIND = re.compile(rf" ?\{{\.({'|'.join(get_args(SectionKind))})\}}")


class Section:
    """A heading and its own text, up to the next heading of any level. Level 0 is the text before the first."""

    def __init__(self, title: str = "", level: int = 0, line_number: int = 0, parent: "Section | None" = None) -> None:
        title, mark, _rest = title.partition(KEEPER_ONLY_FROM_HERE)
        words = plain(title[: 5 * MAX_HEADING_CHARACTERS])
        self.heading = ANCHOR.sub("", CHOSEN_KIND.sub("", words))[:MAX_HEADING_CHARACTERS].strip()
        self.meaning = Meaning(self.heading)
        self.chosen_kind = cast(SectionKind, chosen[1]) if (chosen := CHOSEN_KIND.search(words)) else None
        self.kind: SectionKind = "lore"
        self.level = level
        self.line_number = line_number
        self.parent = parent
        # The nearest first.
        self.ancestors: list[Section] = [parent, *parent.ancestors] if parent else []
        self.has_subsections = False
        # The Keeper reads the lines. The blocks are without comments, and all that players get is made from them.
        self.lines: list[str] = []
        self.blocks = [Block("paragraph", [mark])] if mark else []
        # Tells the model what else the section became.
        self.remark = ""
        self.kept_back: list[str] = []

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n").rstrip()

    @property
    def visible_text(self) -> str:
        return "\n".join(block.text for block in self.blocks if block.kind != "code")


def read_sections(text: str, last_line: int, warnings: list[str]) -> list[Section]:
    """`last_line` is the number that the text's last line has in its file."""
    text = as_callouts(text) + "\n"
    written = text.split("\n")
    visible = resolve_references(without_comments(text, last_line + 1, warnings)).split("\n")
    # A line that held only a comment must not part a paragraph.
    numbers = [number for number, line in enumerate(visible) if line.strip() or not written[number].strip()]
    blocks = blocks_of("\n".join(visible[number] for number in numbers))
    check_section_count(sum(block.kind == "heading" for block in blocks))

    sections = [section := Section()]
    starts, count = [0, *numbers[1:], len(written)], 0
    for block in blocks:
        lines = written[starts[count] : starts[count + len(block.lines)]]
        if block.kind == "heading":
            parent = next((above for above in (section, *section.ancestors) if 0 < above.level < block.level), None)
            if parent:
                parent.has_subsections = True
            line_number = last_line + 2 - len(written) + numbers[count]
            sections.append(section := Section(block.title, block.level, line_number, parent))
            # A comment in the heading stays with the Keeper's text.
            section.lines += [line for line in lines if line not in block.lines]
        else:
            section.lines += lines
            section.blocks.append(block)
        count += len(block.lines)
    return [section for section in sections if section.level or section.text]


def check_section_count(count: int) -> None:
    if count > MAX_SECTIONS:
        raise OverLimit(_("The notes have more than %(limit)d sections."), limit=MAX_SECTIONS)


def title_among(sections: list[Section], *, has_file_name: bool) -> Section | None:
    """The first `#` heading, unless it is only the first of several chapters."""
    tops = [section for section in sections if section.level == 1]
    if not tops or tops[0].meaning.is_opening or tops[0].meaning.is_handout:
        return None
    first, *others = tops
    has_chapters = not all(section.meaning.is_appendix for section in others)
    is_first_heading = first is next(section for section in sections if section.level)
    is_secret = first.meaning.is_sealed and (has_chapters or not is_first_heading)
    return None if is_secret or (has_chapters and has_file_name) else first


def decide_kinds(sections: list[Section], title: Section | None, warnings: list[str]) -> None:
    """Only a keeper's own choice gives "creature" here. `read_creatures` finds the others."""
    openings = [section for section in sections if section.chosen_kind == "opening"]
    openings += [section for section in sections if not section.chosen_kind and section.meaning.is_opening]
    handout_groups = {section.parent for section in sections if section.meaning.is_handout}
    # The sections whose subsections are sealed.
    sealing: set[Section] = set()
    for section in sections:
        kind: SectionKind | None = section.chosen_kind if section.chosen_kind != "opening" else None
        if section in openings[:1]:
            kind = "opening"
        elif not kind and section.has_subsections and section.meaning.is_handout_list:
            if section not in handout_groups:
                message = _("The sections under “%(heading)s” stay lore. Begin a heading with “Handout:” to show it.")
                warnings.append(message % {"heading": section.heading})
        elif not kind:
            kind = "handout" if section.meaning.is_handout else _roster_kind(section, warnings)
        is_secret = section is not title and not kind and section.meaning.is_sealed
        if kind == "sealed" or is_secret or (section.parent in sealing and kind != "lore"):
            sealing.add(section)
        section.kind = kind or ("sealed" if section in sealing else "lore")


def _roster_kind(section: Section, warnings: list[str]) -> SectionKind | None:
    if section.meaning.is_characters and TABLE.search(section.visible_text):
        chapters = section.ancestors
        if not any(above.meaning.is_npcs or (above.level > 1 and above.meaning.is_keepers) for above in chapters):
            return "characters"
    elif section.meaning.mentions_characters and TABLE.search(section.visible_text):
        message = _("The table under “%(heading)s” stays lore. To let players claim its rows, head it “Characters”.")
        warnings.append(message % {"heading": section.heading})
    return None
