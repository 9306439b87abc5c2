"""Reads the Markdown of notes into a card."""

from collections import Counter

from django.utils.translation import gettext as _

from cards.formats.notes import public
from cards.formats.notes.creatures import read_creatures
from cards.formats.notes.front_matter import split_front_matter
from cards.formats.notes.headings import handout_title
from cards.formats.notes.images import Gallery, images_in, take_embedded
from cards.formats.notes.lore import lore_of, unique_title
from cards.formats.notes.sections import MAX_HEADING_CHARACTERS, Section, decide_kinds, read_sections, title_among
from cards.formats.notes.sheets import read_characters
from cards.formats.notes.sources import COMMON_NAMES, NotesSource
from cards.schema import CardData, Handout, Reading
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


def read_notes(source: NotesSource) -> tuple[CardData, list[bytes]]:
    """The card, and the WebP images that its `Notes.pictures` names."""
    warnings = source.warnings
    text, embedded = take_embedded(source.markdown)
    _check_size(text)
    name, notes, declarations, body = split_front_matter(text, warnings)
    if not body.strip():
        raise Refusal(_("The notes hold no text."))
    sections = read_sections(body, text.count("\n") + 1, warnings)
    title = title_among(sections, has_file_name=source.name.lower() not in COMMON_NAMES)
    name = (name or (title.heading if title else source.name))[:MAX_HEADING_CHARACTERS].strip() or _("Untitled")
    decide_kinds(sections, title, warnings)

    gallery = Gallery(source.files, source.path.parent, embedded, warnings)
    for section in sections:
        for path, _description in images_in(section.blocks):
            gallery.locate(path)
    notes.handouts = _read_handouts([section for section in sections if section.kind == "handout"], gallery, warnings)
    greetings = [text for section in sections if section.kind == "opening" and (text := _greeting(section, warnings))]
    notes.characters = read_characters([s.visible_text for s in sections if s.kind == "characters"], warnings)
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
            title = unique_title(handout_title(section.heading), taken)
            handouts.append(Handout(title=title, heading=section.heading, text=text, pictures=pictures))
            section.remark = HANDOUT_REMARK.format(title=title)
        else:
            _keep_as_lore(section, warnings)
    return handouts


def _keep_as_lore(section: Section, warnings: list[str]) -> None:
    message = _("“%(heading)s” has nothing of its own to show to players, so it stays lore.")
    warnings.append(message % {"heading": section.heading})
    section.kind = "lore"


def _scripts_in(source: NotesSource) -> list[str]:
    script = source.files.find(source.path.with_name(SCRIPT))
    for path in source.files.paths:
        if path.name.lower() == SCRIPT and path != script:
            source.warnings.append(_("%(file).200s is not run. Put hooks.js beside the notes.") % {"file": path})
    code = decode_text(source.files.read(script, MAX_TEXT_BYTES), SCRIPT) if script else ""
    return [code] if code.strip() else []
