"""Keeps the skill library: uploads, and the folders that the server's operator edits."""

from dataclasses import asdict
from pathlib import Path
from typing import IO

from django.conf import settings
from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from hooks.loading import require_loadable
from hooks.models import Skill
from hooks.skills.files import MANIFEST, SCRIPT, SkillFiles, check_slug, read_folder, read_zip


def upload_skill(owner: User, file: IO[bytes]) -> Skill:
    """Adds the skill to the owner's library, in place of any that has its id."""
    files = read_zip(file)
    return Skill.objects.update_or_create(owner=owner, slug=files.slug, defaults=asdict(files))[0]


def write_skill(owner: User | None, files: SkillFiles) -> tuple[Skill, list[str]]:
    """Stores a skill that was typed in, if its script loads. Gives the script's lesser problems too."""
    fields = asdict(files) | {"slug": check_slug(files.slug)}
    problems = require_loadable(Skill(**fields).script) if files.source.strip() else []
    return Skill.objects.update_or_create(owner=owner, slug=fields["slug"], defaults=fields)[0], problems


def find_skill(account: User | None, slug: str) -> Skill:
    problems = sync_folders()
    if skill := Skill.objects.nearest_first(account).filter(slug__iexact=slug).first():
        return skill
    raise Refusal(problems.get(slug) or _("There is no skill “%(id)s”. .skill list shows them all.") % {"id": slug})


def sync_folders() -> dict[str, str]:
    """Reads each new or changed skill folder. Gives the reason for each that cannot be read."""
    stamps = dict(Skill.objects.filter(owner=None).values_list("slug", "folder_stamp"))
    problems = {}
    for name, folder in skill_folders().items():
        if stamps.get(name) != stamp_of(folder):
            try:
                store_folder(folder)
            except Refusal as refusal:
                problems[name] = f"{name}: {refusal}"
    return problems


def refreshed(skill: Skill) -> Skill:
    """The skill as its folder has it now. Refuses if the folder has gone or cannot be read."""
    if not skill.folder_stamp:
        return skill
    for parent in settings.SKILL_DIRS:
        if (parent / skill.slug / MANIFEST).exists():
            return skill if stamp_of(parent / skill.slug) == skill.folder_stamp else store_folder(parent / skill.slug)
    raise Refusal(_("The skill's folder has gone."))


def skill_folders() -> dict[str, Path]:
    manifests = [manifest for parent in reversed(settings.SKILL_DIRS) for manifest in parent.glob(f"*/{MANIFEST}")]
    return {manifest.parent.name: manifest.parent for manifest in manifests}


def stamp_of(folder: Path) -> str:
    stats = [path.stat() for path in (folder / MANIFEST, folder / SCRIPT) if path.exists()]
    return " ".join(f"{stat.st_size}@{stat.st_mtime_ns}" for stat in stats)


def store_folder(folder: Path) -> Skill:
    # Stamped before it is read, so that an edit in between is read again.
    stamp = stamp_of(folder)
    files = read_folder(folder)
    fields = asdict(files) | {"folder_stamp": stamp}
    return Skill.objects.update_or_create(owner=None, slug=files.slug, defaults=fields)[0]
