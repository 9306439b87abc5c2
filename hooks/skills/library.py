"""Keeps the skill library: uploads, and the folders that the server's operator edits."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.dispatch import Signal
from django.utils.translation import gettext as _

from hooks.api.scripts import Script
from hooks.base.errors import Refusal, Stale
from hooks.base.storage import PICTURES, store_file
from hooks.base.text import fold
from hooks.base.uploads import PICTURE_SUFFIXES, files_in, open_folder
from hooks.checks import Unloadable, require_loadable
from hooks.models import Skill
from hooks.skills.files import MANIFEST, SkillFiles, check_slug, read_skill, read_zip

# This package knows nothing of rooms, so it announces its changes. Both signals carry `skill`.
# After the commit that changed a stored skill's script, advice or pictures.
skill_changed = Signal()
# Inside the transaction and before the row goes, so that a receiver can still find who uses the skill.
skill_deleted = Signal()


def upload_skill(owner: User, file: IO[bytes]) -> Skill:
    """Adds the skill to the owner's library, in place of any that has its id, unless only the old one loads."""
    files = read_zip(file)
    earlier = earlier_version(owner, files.slug)
    slug = earlier.slug if earlier else files.slug
    if earlier and (fault := fault_in(Skill(slug=slug, owner=owner, source=files.source))) and not fault_in(earlier):
        message = _("The new version does not load, so “%(id)s” stays as it was. %(problem)s")
        raise Unloadable(message % {"id": earlier.slug, "problem": fault}, fault.line)
    return save_skill(owner, slug, fields_of(files))


def write_skill(
    owner: User | None, files: SkillFiles, *, version: str | None = None, original: Skill | None = None
) -> tuple[Skill, list[str]]:
    """Stores a skill that was typed in, if its script loads. Gives the script's lesser problems too.

    `version` is that of the skill as the editor showed it. What no editor shows stays, or comes from the `original`.
    """
    slug = check_slug(files.slug)
    earlier = earlier_version(owner, slug)
    model = original or earlier or Skill()
    fields = fields_of(files) | {"pictures": model.pictures, "descriptions": model.descriptions}
    problems = check_skill(Skill(slug=slug, owner=owner, **fields))
    return save_skill(owner, earlier.slug if earlier else slug, fields, version=version), problems


def find_skill(account: User | None, slug: str) -> Skill:
    problems = sync_folders()
    skills = Skill.objects.nearest_first(account).only("slug", "owner")
    if skill := with_id(skills, slug):
        return Skill.objects.get(pk=skill.pk)
    unreadable = (text for name, text in problems.items() if fold(name) == fold(slug))
    raise Refusal(next(unreadable, _("There is no skill “%(id)s”. .skill list shows them all.") % {"id": slug}))


def with_required(account: User | None, skill: Skill) -> list[Skill]:
    """The skills that it requires, each after those that it requires in turn, and then itself."""
    ordered: dict[str, Skill] = {}

    def visit(one: Skill, dependants: list[str]) -> None:
        for slug in one.script.outline.requires:
            if slug in dependants:
                raise Refusal(_("The skill %(id)s requires itself, directly or through another."), id=slug)
            if slug not in ordered:
                visit(find_skill(account, slug), [*dependants, slug])
        ordered[fold(one.slug)] = one

    visit(skill, [fold(skill.slug)])
    return list(ordered.values())


def required_scripts(skill: Skill) -> list[Script]:
    """The scripts of the skills that it requires. If one is missing, its own script says so as it loads."""
    with suppress(Refusal):
        return [one.script for one in with_required(skill.owner, skill)[:-1]]
    return []


def is_deletable(skill: Skill) -> bool:
    return not (skill.folder_name and find_folder(skill.folder_name))


@transaction.atomic
def delete_skill(skill: Skill) -> None:
    if not is_deletable(skill):
        raise Refusal(_("“%(id)s” comes from a folder on the server. Remove the folder first."), id=skill.slug)
    skill_deleted.send(Skill, skill=skill)
    skill.delete()


def sync_folders() -> dict[str, str]:
    """Reads each new or changed skill folder. Gives the reason for each that cannot be read or is not used."""
    rows = Skill.objects.filter(owner=None).values_list("folder_name", "folder_stamp", "slug")
    known = {(name, stamp): slug for name, stamp, slug in rows}
    claimed: dict[str, str] = {}
    problems = {}
    for folder in skill_folders():
        try:
            slug = known.get((folder.name, stamp_of(folder)))
            if slug is None or slug in claimed:
                slug = store_folder(folder, claimed).slug
            claimed[slug] = folder.name
        except Refusal as refusal:
            problems[folder.name] = f"{folder.name}: {refusal}"
    return problems


def is_edited(skill: Skill) -> bool:
    """Whether its folder has changed or gone since it was read. It reads no file and makes no query."""
    if not skill.folder_name:
        return False
    with suppress(Refusal):
        if folder := find_folder(skill.folder_name):
            return stamp_of(folder) != skill.folder_stamp
    return True


def refreshed(skill: Skill) -> Skill:
    """The skill as its folder has it now. Refuses if the folder has gone or cannot be read."""
    if not is_edited(skill):
        return skill
    if folder := find_folder(skill.folder_name):
        return store_folder(folder, {})
    # A new version may have come in a folder of another name.
    sync_folders()
    if (moved := Skill.objects.filter(pk=skill.pk).first()) and find_folder(moved.folder_name):
        return moved
    raise Refusal(_("The skill's folder has gone."))


def store_folder(folder: Path, claimed: dict[str, str]) -> Skill:
    """`claimed` gives the folder that each id is already read from."""
    # Stamped before it is read, so that an edit in between is read again.
    stamp = stamp_of(folder)
    files = read_skill(open_folder(folder))
    earlier = Skill.objects.filter(owner=None, folder_name=folder.name).first() or earlier_version(None, files.slug)
    slug = earlier.slug if earlier else files.slug
    if slug in claimed:
        message = _("It is not used, because the folder “%(folder)s” holds the skill “%(id)s” too.")
        raise Refusal(message, folder=claimed[slug], id=slug)
    return save_skill(None, slug, fields_of(files) | {"folder_name": folder.name, "folder_stamp": stamp})


def earlier_version(owner: User | None, slug: str) -> Skill | None:
    return with_id(Skill.objects.filter(owner=owner).only("slug", "owner").order_by("-updated_at"), slug)


def with_id(skills: Iterable[Skill], slug: str) -> Skill | None:
    """The first in any letter case. The first release let one owner have `Storm` and `storm`, so then case decides."""
    alike = [skill for skill in skills if fold(skill.slug) == fold(slug)]
    return min(alike, key=lambda skill: (skill.owner_id != alike[0].owner_id, skill.slug != slug), default=None)


@transaction.atomic
def save_skill(owner: User | None, slug: str, fields: dict[str, Any], *, version: str | None = None) -> Skill:
    skill, is_new = Skill.objects.select_for_update().get_or_create(owner=owner, slug=slug, defaults=fields)
    # A form that is sent twice asks for what is already there.
    changed = {name for name, value in fields.items() if getattr(skill, name) != value}
    if version is not None and (is_new or (changed and version != skill.version)):
        raise Stale(_("This skill was changed or deleted after you opened it. Copy your text, and open it again."))
    for name in changed:
        setattr(skill, name, fields[name])
    skill.save()
    if changed & {"source", "body", "pictures"}:
        transaction.on_commit(lambda: skill_changed.send(Skill, skill=skill))
    return skill


def check_skill(skill: Skill) -> list[str]:
    """Refuses if its script does not load, and gives its lesser problems."""
    return require_loadable(skill.script, required_scripts(skill)) if skill.source.strip() else []


def fault_in(skill: Skill) -> Unloadable | None:
    try:
        check_skill(skill)
    except Unloadable as fault:
        return fault
    return None


def fields_of(files: SkillFiles) -> dict[str, Any]:
    """The model's fields. It stores the pictures, to learn their names."""
    pictures = {name: store_file(PICTURES, image) for name, image in files.pictures.items()}
    texts = {name: getattr(files, name) for name in ("description", "descriptions", "body", "source")}
    return texts | {"pictures": pictures}


def skill_folders() -> list[Path]:
    """In the order of their claim to an id: the operator's, then the bundled, and of each the last edited first."""
    folders: dict[str, Path] = {}
    for parent in settings.SKILL_DIRS:
        found = sorted(manifest.parent for manifest in parent.glob(f"*/{MANIFEST}"))
        for folder in sorted(found, key=edited_at, reverse=True):
            folders.setdefault(folder.name, folder)
    return list(folders.values())


def find_folder(name: str) -> Path | None:
    return next((parent / name for parent in settings.SKILL_DIRS if (parent / name / MANIFEST).exists()), None)


def edited_at(folder: Path) -> int:
    return max(size_and_time(path)[1] for path in (folder / MANIFEST, *folder.glob("*.js")))


def stamp_of(folder: Path) -> str:
    paths = [*files_in(folder), *files_in(settings.COMMON_SCRIPTS_DIR)]
    suffixes = (".md", ".js", *PICTURE_SUFFIXES)
    files = [(str(path), size_and_time(path)) for path in paths if path.suffix.lower() in suffixes]
    return hashlib.sha256(ascii(files).encode()).hexdigest()


def size_and_time(path: Path) -> tuple[int, int]:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_size, stat.st_mtime_ns
    return 0, 0
