"""Stores card files and images, named by their SHA-256: rows share a file, and no user's text reaches a path."""

import hashlib
import logging
import os
import re
import uuid
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext as _

from hooks.base.errors import StorageFailure

logger = logging.getLogger(__name__)

# The folders in storage.
ORIGINALS, PORTRAITS, PICTURES = "cards", "portraits", "pictures"
# How long the sweep leaves a new file alone, since its row may not be saved yet.
GRACE = timedelta(hours=1)
FILE_NAME = re.compile(rf"(?:{PORTRAITS}|{PICTURES})/[0-9a-f]{{64}}\.webp")

# Rows, a column of theirs that holds JSON, and a folder whose files it can name. Every FileField counts too.
_mentions: list[tuple["models.QuerySet[Any]", str, str]] = []


def keep_files_named_in(rows: "models.QuerySet[Any]", column: str, folder: str) -> None:
    _mentions.append((rows, column, folder))


def files_named_in(rows: "models.QuerySet[Any]", column: str, folder: str) -> set[str]:
    naming = rows.annotate(as_text=Cast(column, models.TextField())).filter(as_text__contains=f'"{folder}/')
    texts = naming.order_by().values_list("as_text", flat=True).distinct()
    return {name for text in texts.iterator(chunk_size=20) for name in FILE_NAME.findall(text)}


def store_file(folder: str, content: bytes) -> str:
    """Returns the file's name. Call it inside the transaction that saves the row which refers to the file."""
    name = name_for(folder, content)
    _ensure_stored(name, content)
    # Until the row is committed, the file looks unused to anyone who discards their own copy of it.
    if not transaction.get_autocommit():
        transaction.on_commit(lambda: _ensure_stored(name, content), robust=True)
    return name


def name_for(folder: str, content: bytes) -> str:
    suffix = "" if folder == ORIGINALS else ".webp"
    return f"{folder}/{hashlib.sha256(content).hexdigest()}{suffix}"


def read_file(name: str) -> bytes | None:
    """None if the file is missing, or does not hold what its name says."""
    try:
        content = _path(name).read_bytes()
    except FileNotFoundError:
        return None
    return content if Path(name).name.startswith(hashlib.sha256(content).hexdigest()) else None


def discard_files(*names: str | None) -> None:
    """After the commit, deletes those of the files that no row refers to any longer."""
    transaction.on_commit(lambda: _delete_unused({name for name in names if name}), robust=True)


def sweep_files() -> int:
    """Deletes the files that no row refers to, and returns how many there were."""
    old, cutoff = set(), (timezone.now() - GRACE).timestamp()
    for folder in (ORIGINALS, PORTRAITS, PICTURES):
        for path in _path(folder).glob("*"):
            with suppress(FileNotFoundError):
                if path.is_file() and path.stat().st_mtime < cutoff:
                    old.add(f"{folder}/{path.name}")
    return _delete_unused(old)


def _ensure_stored(name: str, content: bytes) -> None:
    temporary = _temporary_name(name)
    try:
        if read_file(name) is not None:
            # This starts its grace period again.
            os.utime(_path(name))
            return
        default_storage.save(temporary, ContentFile(content))
        with default_storage.open(temporary, "r+b") as file:
            os.fsync(file.fileno())
        _path(temporary).replace(_path(name))
    except OSError as error:
        logger.error("%s could not be stored: %s", name, error)
        with suppress(OSError):
            default_storage.delete(temporary)
        message = _("The server could not store the file: %(cause)s. Tell whoever runs it.")
        raise StorageFailure(message, cause=error.strerror or type(error).__name__) from error


def _delete_unused(names: set[str]) -> int:
    """Files are set aside before their rows are looked up again, so a row that is committed meanwhile keeps its own."""
    set_aside = {}
    for name in _unused(names):
        # Windows cannot rename a file that is being read. A later sweep takes it.
        with suppress(FileNotFoundError, PermissionError):
            set_aside[name] = _path(name).replace(_path(_temporary_name(name)))
    unused: set[str] = set()
    try:
        unused = _unused(set(set_aside))
    finally:
        for name, aside in set_aside.items():
            if name in unused:
                aside.unlink(missing_ok=True)
            else:
                aside.replace(_path(name))
    return len(unused)


def _unused(names: set[str]) -> set[str]:
    for model in apps.get_models():
        for field in model._meta.fields:
            if names and isinstance(field, models.FileField):
                names = names - set(model._base_manager.order_by().values_list(field.name, flat=True).distinct())
    for rows, column, folder in _mentions:
        if any(name.startswith(folder) for name in names):
            names = names - files_named_in(rows, column, folder)
    return names


def _temporary_name(name: str) -> str:
    """In the same folder, where a rename is atomic and the sweep finds what a crash left."""
    return f"{name.partition('/')[0]}/{uuid.uuid4().hex}.tmp"


def _path(name: str) -> Path:
    return Path(default_storage.path(name))
