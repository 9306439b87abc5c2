"""Has a Word or PDF file turned into Markdown by a process that is killed if it takes too much time or memory."""

import subprocess
import sys
import threading
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django_stubs_ext import StrOrPromise

from cards.formats.documents.markdown import Problem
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

_converters = threading.Semaphore(2)


def convert(content: bytes, path: PurePosixPath) -> str:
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
