"""The bundled investigation. Its two languages share one script and one picture."""

import io
from pathlib import Path, PurePosixPath

from cards.declarations import language_of
from cards.notes.folders import pack
from cards.notes.reading import is_markdown
from hooks.archives import open_folder

FOLDER = Path(__file__).parent / "line-nine"


def bundled_module(locale: str) -> tuple[io.BytesIO, str]:
    """The module as a keeper would upload it: a zip, and its file name."""
    files = open_folder(FOLDER)
    notes = files.find(PurePosixPath(f"{language_of(locale)}.md")) or PurePosixPath("en.md")
    shared = [path for path in files.paths if not is_markdown(path.name)]
    return io.BytesIO(pack(files, [notes, *shared], {})), f"{FOLDER.name}-{notes.stem}.zip"
