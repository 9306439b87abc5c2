"""A script, the files that it is made of, and which of a room's scripts may run.

A skill's files, and what it requires, are marked lines in its one source:

    //# requires coc7
    //# file words.js
    const CALM = "…";
    //# file rules.js

So whatever stores, edits, records or replays a source needs to know nothing of files.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils.translation import gettext as _

from hooks.base import limits
from hooks.base.text import fold

MARK = re.compile(r"//# (requires|conflicts|file) +(\S.{0,200}?)\s*")


@dataclass(frozen=True, slots=True)
class SourceFile:
    name: str
    # The line of the source that marks it.
    line: int
    length: int


@dataclass(frozen=True, slots=True)
class Outline:
    # Skills' ids, folded.
    requires: tuple[str, ...] = ()
    conflicts: tuple[str, ...] = ()
    # The first is whatever stands before any mark of a file, and has no name.
    files: tuple[SourceFile, ...] = ()

    def place_of(self, script: str, line: int | None) -> tuple[str, int | None]:
        """For a line of the source, the name that its file is shown by, and its line there."""
        for file in reversed(self.files[1:]):
            if line and file.line < line:
                return f"{script.rpartition('/')[0]}/{file.name}", line - file.line
        return script, line

    def locate(self, script: str, source_line: int | None, message: str) -> str:
        file, line = self.place_of(script, source_line)
        if line is None:
            return f"{file}: {message}"
        return _("%(script)s, line %(line)d: %(message)s") % {"script": file, "line": line, "message": message}


@lru_cache(maxsize=64)
def outline_of(source: str) -> Outline:
    """Marks count only in a source that begins with one."""
    lines = source.split("\n")
    marks = [(line, mark) for line, text in enumerate(lines, 1) if (mark := MARK.fullmatch(text))]
    marks = marks if marks and marks[0][0] == 1 else []
    starts = [("", 0), *((mark[2], line) for line, mark in marks if mark[1] == "file")]
    ends = [*(line - 1 for _name, line in starts[1:]), len(lines)]
    spans = zip(starts, ends, strict=True)
    return Outline(
        requires=tuple(fold(mark[2]) for _line, mark in marks if mark[1] == "requires"),
        conflicts=tuple(fold(mark[2]) for _line, mark in marks if mark[1] == "conflicts"),
        files=tuple(SourceFile(name, line, len("\n".join(lines[line:end]))) for (name, line), end in spans),
    )


def join_files(files: Mapping[str, str], requires: Sequence[str], conflicts: Sequence[str]) -> str:
    marks = [*(f"//# requires {slug}" for slug in requires), *(f"//# conflicts {slug}" for slug in conflicts)]
    return "\n".join([*marks, *(f"//# file {name}\n{text}" for name, text in files.items())])


@dataclass(frozen=True, slots=True)
class Problem:
    line: int | None
    message: str
    # The script would be skipped whole.
    fatal: bool = False
    code: str = ""


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    source: str
    # The names of the pictures that its image blocks may show.
    assets: frozenset[str] = frozenset()

    @property
    def digest(self) -> str:
        return digest_of(self.source)

    @property
    def outline(self) -> Outline:
        return outline_of(self.source)

    def describe(self, problem: Problem) -> str:
        return self.outline.locate(self.name, problem.line, problem.message)


def skill_of(script: str) -> str:
    """The folded id of the skill whose script has this name."""
    return fold(script.partition("/")[0])


@lru_cache(maxsize=64)
def digest_of(source: str) -> str:
    """Many rooms run one source, turn after turn."""
    return hashlib.sha256(source.encode()).hexdigest()


def admit(scripts: Iterable[Script]) -> tuple[list[Script], list[tuple[Script, str]]]:
    """Splits a room's scripts into those that run and those that are skipped, each with the reason."""
    running: list[Script] = []
    skipped = []
    for script in scripts:
        files = script.outline.files
        if long := next((file for file in files if file.length > limits.MAX_SCRIPT_LENGTH), None):
            why = _("The script has %(length)d characters, and the limit is %(limit)d.")
            why %= {"length": long.length, "limit": limits.MAX_SCRIPT_LENGTH}
            skipped.append((script, f"{long.name}: {why}" if long.name else why))
        elif len(files) - 1 > limits.MAX_SCRIPT_FILES:
            skipped.append((script, _("A script has at most %(limit)d files.") % {"limit": limits.MAX_SCRIPT_FILES}))
        elif len(running) == limits.MAX_SCRIPTS:
            skipped.append((script, _("A room runs at most %(limit)d scripts.") % {"limit": limits.MAX_SCRIPTS}))
        else:
            running.append(script)
    return running, skipped
