"""Has a Word or PDF file turned into Markdown by a process that is killed if it takes too much time or memory."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from cards.formats.documents import Problem
from cards.formats.notes.headings import HANDOUT
from hooks.base.errors import Refusal
from hooks.base.text import clean_text

MAX_CONVERSION_SECONDS = 120
MAX_CONVERSION_BYTES = 450 * 2**20
# The program that reads each kind.
DOCUMENTS = {".docx": "cards.formats.documents.word", ".pdf": "cards.formats.documents.pdf"}
PROBLEMS: dict[int, StrOrPromise] = {
    Problem.LOCKED: gettext_lazy("%(file).200s is locked with a password. Save a copy without one."),
    Problem.NO_TEXT: gettext_lazy("%(file).200s is a scan, with no text. Run text recognition (OCR) on it first."),
    Problem.TOO_LARGE: gettext_lazy("%(file).200s is too large when unpacked. Split it, or save it without pictures."),
}
SECONDS_BETWEEN_LOOKS = 0.05

_converters = threading.Semaphore(2)


def convert(content: bytes, path: PurePosixPath) -> str:
    # Only a handout can show pictures.
    command = [sys.executable, "-m", DOCUMENTS[path.suffix.lower()], HANDOUT.pattern]
    with _converters, tempfile.TemporaryFile() as document, tempfile.TemporaryFile() as markdown:
        document.write(content)
        document.seek(0)
        root = Path(__file__).parents[3]
        with subprocess.Popen(command, stdin=document, stdout=markdown, stderr=subprocess.DEVNULL, cwd=root) as process:
            try:
                code = _watch(process, path.name)
            finally:
                process.kill()
        if code:
            damaged = _("%(file).200s is damaged, cut short or not what its name says. Save or download it again.")
            raise Refusal(PROBLEMS.get(code, damaged), file=path.name)
        markdown.seek(0)
        return clean_text(markdown.read().decode(errors="replace"))


def _watch(process: subprocess.Popen[bytes], name: str) -> int:
    """Waits for its exit code."""
    deadline = time.monotonic() + MAX_CONVERSION_SECONDS
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(SECONDS_BETWEEN_LOOKS)
        with suppress(psutil.Error):
            # On Windows, a virtual environment's Python starts the real one as its child.
            family = [own := psutil.Process(process.pid), *(own.children() if sys.platform == "win32" else [])]
            if sum(member.memory_info().rss for member in family) > MAX_CONVERSION_BYTES:
                return Problem.TOO_LARGE
    message = _("%(file).200s was not read within %(seconds)d seconds. Split it into smaller files.")
    raise Refusal(message, file=name, seconds=MAX_CONVERSION_SECONDS)
