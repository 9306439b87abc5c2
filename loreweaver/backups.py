"""A backup is a zip that any later release, on either database, can restore. docs/deploy.md gives its layout.

Its rows are loaded at the migrations that it names, and its files put in place, before the later migrations run.
So a released migration is never squashed or removed, and imports nothing of ours but fields and their defaults.
"""

import json
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Literal

from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.state import ProjectState
from django.db.models import DateTimeField, Model
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from hooks.base.errors import Refusal

MANIFEST = "loreweaver-backup.json"
# Those of the data folder that a backup holds.
FOLDERS = ("uploads", "skills")
# Tables that mean nothing once the server that made them has stopped.
# A name stays here even after its table is dropped, because earlier backups have no file for it.
TRANSIENT_TABLES = {"sessions.session", "rooms.connection", "rooms.allowance"}
# `atomic` would take SQLite's write lock, and on PostgreSQL each query in it would see another moment.
BEGIN_READING = {"sqlite": "BEGIN DEFERRED", "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}
BATCH_BYTES = 2**20
# What a cut zip, a missing table, or a row that does not fit its table raises.
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, DataError, IntegrityError)


class Manifest(BaseModel):
    format: Literal[1] = 1
    made_at: datetime
    # The (app, name) of each that was applied. They say what the rows' columns are.
    migrations: list[tuple[str, str]]


def tables_in(state: ProjectState) -> Iterator[tuple[str, type[Model]]]:
    """Each model as the migrations left it, with the name of its file."""
    for model in state.apps.get_models(include_auto_created=True):
        if not model._meta.proxy and model._meta.label_lower not in TRANSIENT_TABLES:
            yield f"tables/{model._meta.label_lower}.jsonl", model


def write_backup(path: Path) -> None:
    """The file appears whole or not at all. It holds keys, so only its owner can read it."""
    if path.exists():
        raise Refusal(_("The file exists already."))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        # A killed process leaves this behind, so it must not look like a backup.
        partial = Path(folder) / "unfinished.part"
        partial.touch(mode=0o600)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            # Play can add a file before the moment of the tables, and delete one after it.
            write_files(archive)
            with connection.cursor() as cursor:
                cursor.execute(BEGIN_READING[connection.vendor])
                try:
                    write_tables(archive)
                finally:
                    cursor.execute("ROLLBACK")
            write_files(archive)
        partial.rename(path)


def write_tables(archive: zipfile.ZipFile) -> None:
    loader = MigrationLoader(connection)
    if not (applied := sorted(loader.applied_migrations)):
        raise Refusal(_("There is no data in %(folder)s. Is TRPG_DATA_DIR right?"), folder=settings.DATA_DIR)
    if not loader.graph.nodes.keys() >= set(applied):
        raise Refusal(_("A newer release of Loreweaver has used this database. Back it up with that one."))
    archive.writestr(MANIFEST, Manifest(made_at=timezone.now(), migrations=applied).model_dump_json(indent=2))
    for name, model in tables_in(loader.project_state(applied)):
        with archive.open(name, "w", force_zip64=True) as file:
            for row in model._base_manager.order_by("pk").values().iterator(chunk_size=20):
                file.write(json.dumps(row, ensure_ascii=False, default=str).encode() + b"\n")


def write_files(archive: zipfile.ZipFile) -> None:
    """Those that the archive lacks."""
    written = set(archive.namelist())
    for folder in FOLDERS:
        # One level by hand, since a skill's folder may be a link.
        for child in (settings.DATA_DIR / folder).glob("*"):
            for path in filter(Path.is_file, [child, *child.rglob("*")]):
                # A zip takes only Unicode names, and a skill that was unpacked by hand may have others.
                name = os.fsencode(path.relative_to(settings.DATA_DIR).as_posix()).decode(errors="backslashreplace")
                if name not in written and path.suffix != ".tmp":
                    with suppress(FileNotFoundError):
                        archive.write(path, name)


def restore_backup(path: Path) -> Manifest:
    """Builds the tables as they were, fills them, and migrates them. If the backup is damaged, they stay empty."""
    if connection.introspection.table_names():
        raise Refusal(_("The database is not empty. Restore into a new TRPG_DATA_DIR or a new database."))
    try:
        with zipfile.ZipFile(path) as archive, connection.constraint_checks_disabled(), transaction.atomic():
            manifest = read_manifest(archive)
            restore_tables(archive, manifest)
            restore_files(archive)
    except DAMAGE as error:
        raise Refusal(_("This is not a whole Loreweaver backup: %(cause)s"), cause=error) from error
    call_command("migrate", interactive=False, verbosity=0)
    return manifest


def read_manifest(archive: zipfile.ZipFile) -> Manifest:
    too_new = Refusal(_("A newer release of Loreweaver made this backup. Upgrade first."))
    try:
        manifest = Manifest.model_validate(json.loads(archive.read(MANIFEST)))
    except ValidationError:
        raise too_new from None
    if not MigrationLoader(None).disk_migrations.keys() >= set(manifest.migrations):
        raise too_new
    return manifest


def restore_tables(archive: zipfile.ZipFile, manifest: Manifest) -> None:
    executor = MigrationExecutor(connection)
    unapplied = [key for key in manifest.migrations if key not in executor.loader.applied_migrations]
    plan = [(executor.loader.graph.nodes[key], False) for key in unapplied]
    tables = dict(tables_in(executor.migrate(manifest.migrations, plan)))
    if connection.vendor == "postgresql":
        # Migrations leave some foreign keys checked row by row, and the tables come in no particular order.
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    for name, model in tables.items():
        with archive.open(name) as file:
            load_rows(model, file)
    connection.check_constraints()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def load_rows(model: type[Model], file: IO[bytes]) -> None:
    for field in model._meta.fields:
        if isinstance(field, DateTimeField):
            # The model is the migrations' own copy, so nothing else sees this.
            field.auto_now = field.auto_now_add = False
    while lines := file.readlines(BATCH_BYTES):
        model._base_manager.bulk_create(model(**json.loads(line)) for line in lines)


def restore_files(archive: zipfile.ZipFile) -> None:
    """All are unpacked before any is moved into place, so a damaged backup or a full disk leaves no part of one."""
    with tempfile.TemporaryDirectory(dir=settings.DATA_DIR) as staging:
        names = [name for name in archive.namelist() if name.split("/")[0] in FOLDERS and ".." not in name.split("/")]
        archive.extractall(staging, names)
        for path in [path for path in Path(staging).rglob("*") if path.is_file()]:
            place = settings.DATA_DIR / (name := path.relative_to(staging))
            # An upload is named by its content, so the backup's is the right one. A skill may have been edited since.
            if name.parts[0] == "uploads" or not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                # It copies only where a folder is a link to another disk.
                shutil.move(path, place)
