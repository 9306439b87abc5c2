"""The bundled investigation. Its two languages share one script and one picture."""

import io
from pathlib import Path, PurePosixPath

from cards.library import pack
from hooks.base.text import language_of
from hooks.base.uploads import is_picture, open_folder
from hooks.skills.files import SCRIPT

FOLDER = Path(__file__).parent / "line-nine"


def bundled_module(locale: str) -> tuple[io.BytesIO, str]:
    """The module as a keeper would upload it: a zip, and its file name."""
    files = open_folder(FOLDER)
    notes = files.find(PurePosixPath(f"{language_of(locale)}.md")) or PurePosixPath("en.md")
    shared = [path for path in files.paths if is_picture(path) or path.name == SCRIPT]
    return io.BytesIO(pack(files, [notes, *shared], {})), f"{FOLDER.name}-{notes.stem}.zip"
