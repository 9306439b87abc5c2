"""Turns an upload or a folder into one Markdown text, with the files that lie beside it."""

import json
import re
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import quote

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from cards.formats.containers import MAX_FILE_BYTES
from cards.formats.documents.markdown import Problem
from cards.formats.notes.front_matter import FRONT_MATTER, KEYS
from cards.formats.notes.markdown import KEEPER_ONLY_FROM_HERE, as_callouts, blocks_of, plain, with_open_marks_labelled
from cards.formats.notes.plain_text import with_headings
from cards.formats.notes.sections import HANDOUT, Meaning
from hooks.base.errors import OverLimit, Refusal
from hooks.base.text import clean_text, decode_text
from hooks.base.uploads import Archive, open_zip
from hooks.skills.files import MANIFEST, manifests_in

# With the pictures that some editors write into the text.
MAX_NOTES_BYTES = 64 * 2**20
MAX_DOCUMENTS = 30
MARKDOWN = (".md", ".markdown")
TEXT = (*MARKDOWN, ".txt")
# File names that say nothing about the module, so its folder or zip names it.
COMMON_NAMES = ("notes", "index", "readme", "module")
NOT_NOTES = re.compile(rf"{MANIFEST}|(?:readme|licen[cs]e|credits)\.txt", re.IGNORECASE)
# How the files begin that are sometimes given a text's name: RTF, a zip or Word file, an older one, PDF, PNG and JPEG.
OTHER_FORMATS = (rb"{\rtf", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")
NOTION_ID = re.compile(r" [0-9a-f]{32}$")
# A note's own `name` is that of its subject.
SETTING = re.compile(rf"(?im)^(?!name)({'|'.join(KEYS)}) ?[:：].*+(?>\n[ \t-].*+)*+")
# For the end of a refusal.
FORMATS = gettext_lazy(
    "Notes may be Markdown, text, Word (.docx) or PDF, or a zip of them. A card may be JSON, PNG or CHARX."
)
RELATIVE_PICTURE = re.compile(r"(!\[[^\[\]]*+\]\(<?+)(?!\w++:|/)")

MAX_CONVERSION_SECONDS = 120
MAX_CONVERSION_BYTES = 450 * 2**20
# The program that reads each kind.
DOCUMENTS = {".docx": "cards.formats.documents.word", ".pdf": "cards.formats.documents.pdf"}
PROBLEMS: dict[int, StrOrPromise] = {
    Problem.LOCKED: gettext_lazy("%(file).200s is locked with a password. Save a copy without one."),
    Problem.NO_TEXT: gettext_lazy("%(file).200s is a scan, with no text. Run text recognition (OCR) on it first."),
    Problem.TOO_LARGE: gettext_lazy("%(file).200s is too large when unpacked. Split it, or save it without pictures."),
}

_converters = threading.Semaphore(2)


@dataclass(frozen=True, slots=True)
class NotesSource:
    """All that the reader of notes knows of where they came from."""

    markdown: str
    # The module's name, unless the text gives one.
    name: str
    # The other files. Its pictures and hooks.js are looked for among them, starting from the folder of `path`.
    files: Archive
    path: PurePosixPath
    warnings: list[str]


def open_notes(content: bytes, filename: str) -> NotesSource:
    # Windows paths part at either kind of slash.
    path = PurePosixPath(PureWindowsPath(filename).name)
    if not is_notes(filename):
        return notes_from(open_zip(content), path.stem)
    alone = Archive({path: lambda limit: content if len(content) <= limit else None})
    return NotesSource(_as_markdown(alone, path), _title_of(path.stem), Archive({}), path, [])


def notes_from(files: Archive, folder_name: str) -> NotesSource:
    if not (found := notes_in(files)):
        if manifests_in(files):
            raise Refusal(_("This is a skill, and has no notes. Add it to the skill library instead."))
        message = _("There are no notes in it, and no “card.json” as in a CHARX card. %(formats)s")
        raise Refusal(message, formats=FORMATS)
    # Beside Markdown, a Word or PDF file is more often a copy of it, a rule book or a blank sheet.
    has_markdown = any(is_markdown(path.name) for path in found)
    unread = [path for path in found if has_markdown and path.suffix.lower() in DOCUMENTS]
    message = _("%(file).200s is not read, since the module is in Markdown. Import it on its own.")
    warnings = [message % {"file": path} for path in unread]
    read = sorted({*found} - {*unread})
    folder = next(folder for folder in read[0].parents if all(folder in path.parents for path in read))
    texts, name = _texts_of(files, read), _title_of(folder.name) or folder_name
    if len(read) > 1:
        path, markdown = folder / "notes.md", _join({path.relative_to(folder): texts[path] for path in read}, name)
    else:
        [(path, markdown)] = texts.items()
    name = name if path.stem.lower() in COMMON_NAMES else _title_of(path.stem)
    return NotesSource(markdown, name, files.without(read), path, warnings)


def is_markdown(filename: str) -> bool:
    return filename.lower().endswith(MARKDOWN)


def is_notes(filename: str) -> bool:
    return filename.lower().endswith((*TEXT, *DOCUMENTS))


def notes_in(files: Archive) -> list[PurePosixPath]:
    # Word keeps a "~$" file beside each open document.
    return [p for p in files.paths if is_notes(p.name) and not (NOT_NOTES.fullmatch(p.name) or p.name.startswith("~$"))]


def _texts_of(files: Archive, paths: list[PurePosixPath]) -> dict[PurePosixPath, str]:
    if sum(path.suffix.lower() in DOCUMENTS for path in paths) > MAX_DOCUMENTS:
        raise OverLimit(_("A module may have %(limit)d Word and PDF files at most."), limit=MAX_DOCUMENTS)
    texts, size = {}, 0
    for path in paths:
        texts[path] = _as_markdown(files, path)
        if (size := size + len(texts[path])) > MAX_NOTES_BYTES:
            raise OverLimit(_("The notes, unpacked, are larger than %(size)d MiB."), size=MAX_NOTES_BYTES // 2**20)
    return texts


def _as_markdown(files: Archive, path: PurePosixPath) -> str:
    content = files.read(path, MAX_FILE_BYTES if path.suffix.lower() in DOCUMENTS else MAX_NOTES_BYTES)
    if path.suffix.lower() in DOCUMENTS:
        return _convert(content, path)
    if content.startswith(OTHER_FORMATS):
        raise Refusal(_("%(file).200s is not a text file. %(formats)s"), file=path.name, formats=FORMATS)
    return decode_text(content, path.name)


def _title_of(name: str) -> str:
    return NOTION_ID.sub("", name)


def _join(notes: dict[PurePosixPath, str], name: str) -> str:
    """Each folder and file becomes a heading. Only notes outside any folder can give the module's settings."""
    settings: dict[str, str] = {"name": f"name: {json.dumps(name, ensure_ascii=False)}"}
    parts, folders = [], {PurePosixPath()}
    for path in sorted(notes, key=_reading_order):
        for folder in (folder for folder in reversed(path.parents) if folder not in folders):
            folders.add(folder)
            parts.append(f"{'#' * len(folder.parts)} {_title_of(folder.name)}")
        text, properties = notes[path], ""
        if front := FRONT_MATTER.match(text):
            text, properties = text[front.end() :], front["yaml"]
        for setting in SETTING.finditer(properties) if len(path.parts) == 1 else ():
            settings.setdefault(setting[1].lower(), setting[0])
        if len(path.parts) > 1:
            text = RELATIVE_PICTURE.sub(rf"\g<1>{quote(str(path.parent))}/", text)
        # As a comment, a note's properties reach the AI Keeper and no player.
        comment = f"<!-- {properties.strip().replace('-->', '')} -->\n" if properties else ""
        title, text = _as_section(_title_of(path.stem), len(path.parts), text)
        parts.append(f"{'#' * len(path.parts)} {title}\n{comment}{text}")
    return "\n".join(["---", *settings.values(), "---", "", "\n\n".join(parts), ""])


def _reading_order(path: PurePosixPath) -> list[tuple[bool, str]]:
    """A folder's own notes come before its subfolders, and "2" before "10"."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(9), part.casefold()) for part in path.parts]
    return [(number < len(padded), part) for number, part in enumerate(padded, 1)]


def _as_section(title: str, level: int, text: str) -> tuple[str, str]:
    """The note's title, and its text with the headings below that level, less a first heading that only names it."""
    by_file = Meaning(title)
    is_shown = by_file.is_opening or by_file.is_handout
    text = as_callouts(text.strip("\n"))
    blocks = blocks_of(with_open_marks_labelled(text if is_shown else with_headings(text)))
    by_heading = Meaning(heading := plain(blocks[0].title))
    if blocks[0].level and heading.casefold() == title.casefold():
        del blocks[0]
    elif blocks[0].level == 1 and is_shown:
        del blocks[0]
        # It may say who the note is for, or be the first of several handouts.
        has_remark = by_heading.is_keepers or heading.endswith(tuple(")）]】}"))
        if has_remark or (by_file.may_be_handout_list and by_heading.is_handout):
            title = heading if by_heading.is_handout else f"{title}: {heading}"
    shift = level + 1 - min((block.level for block in blocks if block.level), default=1)
    texts = (f"{'#' * (block.level + shift)} {block.title}" if block.level else block.text for block in blocks)
    return title, "\n".join(texts).replace(KEEPER_ONLY_FROM_HERE, "").strip("\n")


def _convert(content: bytes, path: PurePosixPath) -> str:
    """A Word or PDF file as Markdown, from a process that ends if it takes too much time or memory."""
    # Only a handout can show pictures.
    command = [sys.executable, "-m", DOCUMENTS[path.suffix.lower()], str(MAX_CONVERSION_BYTES), HANDOUT.pattern]
    root = Path(__file__).parents[3]
    try:
        with _converters:
            done = subprocess.run(command, input=content, capture_output=True, timeout=MAX_CONVERSION_SECONDS, cwd=root)
    except subprocess.TimeoutExpired as error:
        message = _("%(file).200s was not read within %(seconds)d seconds. Split it into smaller files.")
        raise Refusal(message, file=path.name, seconds=MAX_CONVERSION_SECONDS) from error
    if done.returncode:
        damaged = _("%(file).200s is damaged, cut short or not what its name says. Save or download it again.")
        raise Refusal(PROBLEMS.get(done.returncode, damaged), file=path.name)
    return clean_text(done.stdout.decode(errors="replace"))
