import json
import shutil
from pathlib import Path

import hooks
from hooks.skills.files import MANIFEST, check_slug

STARTER = Path(__file__).parent / "starter"
TYPINGS = Path(hooks.__file__).parent / "hooks.d.ts"


def make_skill(folder: Path) -> None:
    """The folder's name is the skill's id."""
    slug = check_slug(folder.name)
    shutil.copytree(STARTER, folder, copy_function=shutil.copyfile)
    shutil.copyfile(TYPINGS, folder / TYPINGS.name)
    manifest = (STARTER / MANIFEST).read_text(encoding="utf-8")
    (folder / MANIFEST).write_text(manifest.replace("starter", json.dumps(slug, ensure_ascii=False)), encoding="utf-8")
