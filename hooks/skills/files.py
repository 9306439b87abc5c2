"""Reads a skill from a folder or from a zip of one."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any

import yaml
from django.conf import settings
from django.utils.translation import gettext as _

from hooks.api.scripts import join_files
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_SCRIPT_FILES
from hooks.base.text import clean_text, decode_text, narrow
from hooks.base.uploads import MAX_PICTURE_BYTES, Archive, PictureSet, is_picture, open_folder, open_zip

MANIFEST = "SKILL.md"
SCRIPT = "hooks.js"
MAX_ZIP_BYTES = 20 * 2**20
MAX_TEXT_BYTES = 2**20
MAX_FRONT_MATTER = 20_000
FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# A script in this folder is the server's own, unless the skill has that file itself.
COMMON = "common/"


@dataclass(frozen=True)
class SkillFiles:
    slug: str
    description: str
    body: str
    source: str
    # WebP images, by their paths from the skill's folder.
    pictures: dict[str, bytes] = field(default_factory=dict)
    # The description in other languages, by their codes.
    descriptions: dict[str, str] = field(default_factory=dict)


def read_zip(file: IO[bytes]) -> SkillFiles:
    file.seek(0)
    if len(content := file.read(MAX_ZIP_BYTES + 1)) > MAX_ZIP_BYTES:
        raise Refusal(_("A skill's zip may be at most %(size)d MiB."), size=MAX_ZIP_BYTES // 2**20)
    return read_skill(open_zip(content))


def manifests_in(files: Archive) -> list[PurePosixPath]:
    return [path for path in files.paths if path.name.lower() == MANIFEST.lower()]


def find_manifest(files: Archive) -> PurePosixPath:
    if not (found := manifests_in(files)):
        raise Refusal(_("The zip holds no SKILL.md."))
    depth = min(len(path.parts) for path in found)
    first, *others = [path for path in found if len(path.parts) == depth]
    if others:
        raise Refusal(_("The zip holds several skills. Zip each skill's folder by itself."))
    return first


def read_skill(files: Archive) -> SkillFiles:
    manifest = find_manifest(files)
    fields, body = split_manifest(read_member(files, manifest))
    files = files.within(manifest.parent)
    source = read_source(files, fields)
    # An author's front matter may use this key for something else.
    descriptions = fields["descriptions"] if isinstance(fields.get("descriptions"), dict) else {}
    return SkillFiles(
        slug=check_slug("-".join(re.findall(r"[\w-]+", narrow(fields["name"]))) or fields["name"]),
        description=fields["description"].strip(),
        body=body,
        source=source,
        pictures=read_pictures(files) if source else {},
        descriptions={tag: text.strip() for tag, text in descriptions.items() if isinstance(text, str)},
    )


def read_source(files: Archive, fields: dict[str, Any]) -> str:
    names, requires, conflicts = (read_names(fields, key) for key in ("scripts", "requires", "conflicts"))
    names = names or ([SCRIPT] if files.find(PurePosixPath(SCRIPT)) else [])
    texts = {name: read_script(files, name) for name in names}
    if names == [SCRIPT] and not requires and not conflicts:
        return texts[SCRIPT]
    return join_files(texts, [*map(check_slug, requires)], [*map(check_slug, conflicts)])


def read_script(files: Archive, name: str) -> str:
    path = files.find(PurePosixPath(name))
    if not path and name.startswith(COMMON):
        files = open_folder(settings.COMMON_SCRIPTS_DIR)
        path = files.find(PurePosixPath(name.removeprefix(COMMON)))
    if not path:
        raise Refusal(_("SKILL.md lists the script “%(file).200s”, which is not there."), file=name)
    return read_member(files, path)


def read_names(fields: dict[str, Any], key: str) -> list[str]:
    """A text is read as names between commas."""
    given = fields.get(key) or []
    names = re.split(r"\s*[,，]\s*", given) if isinstance(given, str) else given
    if not isinstance(names, list) or len(names) > MAX_SCRIPT_FILES or not all(isinstance(one, str) for one in names):
        message = _("In SKILL.md, “%(field)s” must be a list of at most %(limit)d names.")
        raise Refusal(message, field=key, limit=MAX_SCRIPT_FILES)
    return names


def read_pictures(files: Archive) -> dict[str, bytes]:
    pictures = PictureSet()
    for path in filter(is_picture, files.paths):
        # A folder may hold pictures that its script never shows. One that it does show is reported then.
        with suppress(Refusal):
            pictures.add(str(path), files.read(path, MAX_PICTURE_BYTES))
    return pictures.images


def read_member(files: Archive, path: PurePosixPath) -> str:
    return decode_text(files.read(path, MAX_TEXT_BYTES), path.name)


def split_manifest(text: str) -> tuple[dict[str, Any], str]:
    """Its front matter, which has a name and a description, and its advice."""
    manifest = text.lstrip()
    match = FRONT_MATTER.match(manifest[:MAX_FRONT_MATTER])
    if not match:
        raise Refusal(_("SKILL.md must begin with its name and description between two lines of ---."))
    try:
        # The base loader keeps every scalar as text, so a skill may be called 1926.
        fields = clean_value(yaml.load("\n" + match[1], yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError, TypeError) as error:
        cause = " ".join(str(error).split())[:300]
        raise Refusal(_("The front matter of SKILL.md is not valid YAML: %(cause)s"), cause=cause) from error
    fields = fields if isinstance(fields, dict) else {}
    for required in ("name", "description"):
        if not isinstance(value := fields.get(required), str) or not value.strip():
            raise Refusal(_("SKILL.md gives no %(field)s."), field=required)
    return fields, manifest[match.end() :].strip()


def check_slug(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,63}", slug := narrow(name)):
        message = _("“%(name)s” cannot be a skill's id. Name it with up to 64 letters, digits and hyphens.")
        raise Refusal(message, name=clean_text(name)[:80])
    return slug
