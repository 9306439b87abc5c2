"""Reads a skill from a folder or from a zip of one."""

import os
import re
import unicodedata
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import yaml
from django.utils.translation import gettext as _

from hooks.errors import Refusal
from hooks.values import clean_text

MANIFEST = "SKILL.md"
SCRIPT = "hooks.js"
MAX_ZIP_BYTES = 20 * 2**20
MAX_TEXT_BYTES = 2**20
MAX_FRONT_MATTER = 20_000
FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class SkillFiles:
    slug: str
    description: str
    body: str
    source: str


def read_folder(folder: Path) -> SkillFiles:
    try:
        texts = {}
        for name in (MANIFEST, SCRIPT):
            if name == MANIFEST or (folder / name).exists():
                with (folder / name).open("rb") as file:
                    texts[name] = read_text(file, name)
    except OSError as error:
        raise Refusal(_("%(file)s cannot be read: %(cause)s.") % {"file": name, "cause": error.strerror}) from error
    return parse(Path(os.path.abspath(folder)).name, texts)


def read_zip(file: IO[bytes]) -> SkillFiles:
    if file.seek(0, 2) > MAX_ZIP_BYTES:
        raise Refusal(_("A skill's zip may be at most %(size)d MiB.") % {"size": MAX_ZIP_BYTES // 2**20})
    try:
        with zipfile.ZipFile(file) as archive:
            members = {PurePosixPath(name.replace("\\", "/").lower()): name for name in archive.namelist()}
            manifest = find_manifest(members)
            texts = {}
            for name in (MANIFEST, SCRIPT):
                if member := members.get(manifest.with_name(name.lower())):
                    with archive.open(member) as content:
                        texts[name] = read_text(content, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise Refusal(_("This is not a readable zip file: %(cause)s.") % {"cause": error}) from error
    return parse(PurePosixPath(members[manifest].replace("\\", "/")).parent.name, texts)


def find_manifest(members: dict[PurePosixPath, str]) -> PurePosixPath:
    found = [path for path in members if path.name == MANIFEST.lower() and "__macosx" not in path.parts]
    if not found:
        raise Refusal(_("The zip holds no SKILL.md."))
    depth = min(len(path.parts) for path in found)
    first, *others = [path for path in found if len(path.parts) == depth]
    if others:
        raise Refusal(_("The zip holds several skills. Zip each skill's folder by itself."))
    return first


def read_text(file: IO[bytes], name: str) -> str:
    content = file.read(MAX_TEXT_BYTES + 1)
    if len(content) > MAX_TEXT_BYTES:
        raise Refusal(_("%(file)s is larger than 1 MiB.") % {"file": name})
    try:
        return clean_text(re.sub(r"\r\n?", "\n", content.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise Refusal(_("%(file)s is not UTF-8 text. Save it as UTF-8.") % {"file": name}) from error


def parse(folder_name: str, texts: dict[str, str]) -> SkillFiles:
    manifest = texts[MANIFEST].lstrip()
    match = FRONT_MATTER.match(manifest[:MAX_FRONT_MATTER])
    if not match:
        raise Refusal(_("SKILL.md must begin with its name and description between two lines of ---."))
    fields = read_front_matter(match[1])
    for required in ("name", "description"):
        if not isinstance(fields.get(required), str) or not str(fields[required]).strip():
            raise Refusal(_("SKILL.md gives no %(field)s.") % {"field": required})
    return SkillFiles(
        slug=check_slug(folder_name or str(fields["name"])),
        description=clean_text(str(fields["description"])).strip(),
        body=manifest[match.end() :].strip(),
        source=texts.get(SCRIPT, ""),
    )


def read_front_matter(text: str) -> dict[object, object]:
    try:
        # The base loader keeps every scalar as text, so a skill may be called 1926.
        fields = yaml.load("\n" + text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, TypeError) as error:
        cause = " ".join(str(error).split())[:300]
        raise Refusal(_("The front matter of SKILL.md is not valid YAML: %(cause)s") % {"cause": cause}) from error
    return fields if isinstance(fields, dict) else {}


def check_slug(name: str) -> str:
    slug = unicodedata.normalize("NFKC", name)
    if not re.fullmatch(r"\w[\w-]{0,63}", slug):
        raise Refusal(
            _("“%(name)s” cannot be a skill's id. Name the folder with up to 64 letters, digits and hyphens.")
            % {"name": clean_text(name)[:80]}
        )
    return slug
