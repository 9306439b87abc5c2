"""Finds and reads an author's skills, cards and modules, and the path of each script, so that warnings lead to it.

A path may lead into a zip, as storm.zip/storm/hooks.js does, so that a zip reads like its folder.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath

from django.conf import settings
from django.utils.translation import gettext as _

from cards.formats.containers import MAX_FILE_BYTES
from cards.formats.notes.sources import is_markdown, notes_from, notes_in
from cards.formats.reading import read_card, read_module
from hooks.api.scripts import outline_of
from hooks.base.errors import Refusal
from hooks.base.text import decode_text, fold
from hooks.base.uploads import Archive, is_picture, open_folder, open_zip
from hooks.skills.files import MANIFEST, MAX_TEXT_BYTES, SCRIPT, SkillFiles, find_manifest, manifests_in, read_skill
from loreweaver.cli import errors_naming
from rooms.authoring.scenarios import Suite, read_suite
from rooms.authoring.scratch_room import CardSource, Project, SkillSource

CARD = "card.json"
# This command runs with a data folder of its own, so the settings do not name the server's.
SERVERS_SKILLS = Path("data/skills")


def joined(folder: Path, relative: str | PurePosixPath) -> Path:
    return Path(os.path.normpath(folder / relative))


def zip_around(path: Path) -> Path | None:
    return next((each for each in (path, *path.parents) if each.suffix.lower() == ".zip" and each.is_file()), None)


def is_folder(path: Path) -> bool:
    return bool(files_under(path).paths) if zip_around(path) else path.is_dir()


def files_under(folder: Path) -> Archive:
    if zipped := zip_around(folder):
        return open_zip(zipped.read_bytes()).within(PurePosixPath(folder.relative_to(zipped).as_posix()))
    return open_folder(folder)


def file_names(folder: Path) -> list[str]:
    """Of the files that lie directly in it, in lower case."""
    if zip_around(folder):
        return [path.name.lower() for path in files_under(folder).paths if len(path.parts) == 1]
    return [path.name.lower() for path in folder.iterdir() if path.is_file()]


def bytes_at(path: Path) -> bytes:
    if not zip_around(path.parent):
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    files = files_under(path.parent)
    if not (member := files.find(PurePosixPath(path.name))):
        raise Refusal(_("The zip holds no %(file)s."), file=path.name)
    return files.read(member, MAX_FILE_BYTES)


def text_at(path: Path) -> str:
    if len(content := bytes_at(path)) > MAX_TEXT_BYTES:
        raise Refusal(_("%(file)s is larger than 1 MiB."), file=path.name)
    return decode_text(content, path.name)


def is_suite(name: str) -> bool:
    return name.lower().endswith((".test.yaml", ".test.yml"))


def suite_files(folder: Path) -> list[Path]:
    return [joined(folder, path) for path in files_under(folder).paths if is_suite(path.name)]


def holds(folder: Path, name: str) -> bool:
    return name.lower() in file_names(folder)


def holds_markdown(folder: Path) -> bool:
    return any(map(is_markdown, file_names(folder)))


def holds_projects(path: Path) -> bool:
    """Whether it is more than one card or module."""
    return is_folder(path) and bool(suite_files(path) or skill_folders(path) or len(module_folders(path)) > 1)


def skill_at(folder: Path) -> SkillSource:
    files = files_under(folder)
    manifest = find_manifest(files)
    skill = read_skill(files)
    zipped = zip_around(folder)
    # A zip of one skill stands for its folder.
    shown = zipped if zipped and len(skill_folders(zipped)) == 1 else joined(folder, manifest.parent)
    return SkillSource(skill, str(shown / SCRIPT))


def script_at(path: Path) -> SkillSource:
    """As a skill of its own. A skill's or a module's script may show the pictures of its folder."""
    beside = files_under(path.parent).paths if path.name.lower() == SCRIPT and holds_markdown(path.parent) else ()
    pictures = {str(each): b"" for each in beside if is_picture(each)}
    return SkillSource(SkillFiles("script", "", "", text_at(path), pictures), str(path))


def card_at(path: Path) -> CardSource:
    """A card's file, a module's folder or zip, or one notes file with the pictures and the script beside it."""
    if is_markdown(path.name):
        # Names the file if it is missing.
        bytes_at(path)
        return module_at(path.parent, only=path.name)
    if path.is_dir() and holds(path, CARD):
        return card_at(path / CARD)
    if is_folder(path) and not holds(path, CARD):
        return module_at(path)
    read = read_card(bytes_at(path), path.name)
    return CardSource(read, [f"{path}#{number}" for number in range(1, len(read.card.scripts) + 1)])


def module_at(folder: Path, only: str = "") -> CardSource:
    files = files_under(folder)
    if only:
        others = [path for path in notes_in(files) if path != files.find(PurePosixPath(only))]
        # A skill's script is not the module's.
        files = files.without([*others, *([PurePosixPath(SCRIPT)] if holds(folder, MANIFEST) else [])])
    source = notes_from(files, folder.stem if folder == zip_around(folder) else Path(os.path.abspath(folder)).name)
    read = read_module(source)
    script = str(joined(folder, source.path.with_name(SCRIPT)))
    return CardSource(read, [script] * len(read.card.scripts))


def home_of(test_file: Path) -> Path:
    """The skill's or module's folder. Its tests may lie a level or two below it."""
    nearest_first = [joined(test_file.parent, "../" * level) for level in range(3)]
    with_script = (folder for folder in nearest_first if holds(folder, MANIFEST) or holds(folder, SCRIPT))
    with_notes = (folder for folder in nearest_first[:2] if holds_markdown(folder))
    return next(with_script, None) or next(with_notes, test_file.parent)


def read_test(test_file: Path) -> tuple[Suite, Project, list[str]]:
    """Gives the scenarios, what they test, and notes on where a room may differ from the test."""
    suite, home = read_suite(text_at(test_file)), home_of(test_file)
    card_path = joined(test_file.parent, suite.card) if suite.card else None
    if not (card_path or holds_markdown(home)):
        raise Refusal(
            _("There is nothing to test: the folder has no SKILL.md or notes, and the file names no “card:”.")
        )
    with errors_naming(home):
        skill = skill_at(home) if holds(home, MANIFEST) else None
    with errors_naming(card_path or home):
        card = card_at(card_path or home) if card_path or not skill else None
    notes: list[str] = []
    if card and card_path and card_path.parent == home and holds(home, SCRIPT):
        card, notes = beside_script(card, joined(home, SCRIPT), is_skill=bool(skill))
    return suite, with_skills(Project(skill, card), suite.skills, test_file.parent, home), notes


def beside_script(card: CardSource, script: Path, *, is_skill: bool) -> tuple[CardSource, list[str]]:
    """A hooks.js beside a card is usually the source of the card's script, which must run once and be current."""
    data, source = card.file.card, text_at(script).split()
    names = {"script": script, "card": data.name}
    others = {path: text for path, text in zip(card.script_paths, data.scripts, strict=True) if text.split() != source}
    if not is_skill and source and len(others) == len(data.scripts):
        message = _("%(script)s differs from the scripts in the card “%(card)s”, and a room runs only the card's.")
        raise Refusal(message % names + " " + _("Copy it into the card again."))
    if not is_skill:
        return card, []
    note = _("Both %(script)s and the different scripts in the card “%(card)s” run, as in a room that has both.")
    without_copies = replace(card.file, card=data.model_copy(update={"scripts": list(others.values())}))
    return CardSource(without_copies, list(others)), [note % names] if others else []


def with_skills(own: Project, named: Sequence[str], folder: Path, home: Path) -> Project:
    """Adds the named skills, and those that a module or a skill asks for. No id comes twice."""
    ids = {fold(own.skill.files.slug)} if own.skill else set()

    def read_new(names: Sequence[str]) -> Iterator[SkillSource]:
        for skill in (skill_at(find_skill_folder(name, folder, home)) for name in names):
            if fold(skill.files.slug) not in ids:
                ids.add(fold(skill.files.slug))
                yield skill

    notes = own.card.file.card.notes if own.card else None
    first, library = [*read_new(named)], [*read_new(notes.skills if notes else [])]
    # The loop also reaches the skills that it adds to the library.
    for skill in filter(None, chain([own.skill], first, library)):
        library += read_new(outline_of(skill.files.source).requires)
    return replace(own, enabled_first=first, in_library=library)


def find_skill_folder(name: str, folder: Path, home: Path) -> Path:
    parents = folder, home / "..", SERVERS_SKILLS, *settings.SKILL_DIRS
    for path in filter(is_folder, (joined(parent, spelling) for parent in parents for spelling in (name, fold(name)))):
        if holds(path, MANIFEST) or (path == zip_around(path) and skill_folders(path)):
            return path
    message = _("There is no skill “%(name)s”: not beside this folder, in the server's skills, or among the bundled.")
    raise Refusal(message, name=name)


def skill_folders(folder: Path) -> list[Path]:
    return [joined(folder, path.parent) for path in manifests_in(files_under(folder))]


def module_folders(folder: Path) -> list[Path]:
    """Those with a script beside their notes. Any other Markdown file may be a README."""
    files = files_under(folder)
    scripted = (joined(folder, path.parent) for path in notes_in(files) if files.find(path.with_name(SCRIPT)))
    return [each for each in dict.fromkeys(scripted) if not holds(each, MANIFEST)]
