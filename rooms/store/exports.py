"""A room's export: a zip of its rows, as JSON, and of the stored files that they name. A branch copies the same rows.

A row holds its model's own columns, and no key to another row: rooms number their seats and turns themselves.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import PurePosixPath
from typing import Any, TypeVar

from django.db.models import F, Model, QuerySet
from django.utils.translation import gettext as _
from pydantic import BaseModel
from pydantic_core import to_json

from cards.formats.containers import MAX_FILE_BYTES
from cards.library import file_missing
from cards.models import Card
from hooks.base.errors import OverLimit, Refusal
from hooks.base.storage import FILE_NAME, ORIGINALS, name_for, read_file
from hooks.base.uploads import count_pixels, open_zip
from hooks.models import Skill
from rooms.models import Character, HookScript, ImportedCard, Message, Room, RoomState, Seat, Summary, Turn, Variable
from rooms.store.kept import KeptRoom
from rooms.store.throttle import giving_way

Row = TypeVar("Row", bound=Model)
Document = dict[str, Any]

# Keys, counts of use, and what the new room works out for itself.
LEFT_BEHIND: dict[type[Model], set[str]] = {
    Room: {"link_hash", "is_whole", "daily_tokens", "created_at"},
    RoomState: {
        "version",
        "rules",
        "rendered",
        "render_due",
        "trace_digests",
        "token_factor",
        "usage_day",
        "usage_tokens",
        "waiting_since",
    },
    Seat: {"key_hash", "address_hash", "recent_inputs", "inputs_sent", "inputs_reset_at", "created_at"},
    Turn: {"lease_until", "wordings", "wording", "corrected"},
    HookScript: {"strikes", "render_strikes", "struck_digest", "declarations", "declared_digest"},
    Card: {"digest", "updated_at"},
    Skill: {"folder_name", "folder_stamp", "updated_at"},
}
# Raise it when a release renames or reshapes a column, and convert the earlier formats in `read_export`.
FORMAT = 1
MANIFEST, ROWS = PurePosixPath("loreweaver-room.json"), PurePosixPath("room.json")
# Of the rows, which is about 20,000 turns.
MAX_ROWS_BYTES = 64 * 2**20


@cache
def columns_of(model: type[Model]) -> list[str]:
    own = (field.name for field in model._meta.fields if not (field.primary_key or field.is_relation))
    return [name for name in own if name not in LEFT_BEHIND.get(model, ())]


def dump(rows: "QuerySet[Row]", **links: str) -> list[Document]:
    table = rows.values(*columns_of(rows.model), **{name: F(path) for name, path in links.items()})
    return list(giving_way(table.iterator(chunk_size=100)))


def dump_room(kept: KeptRoom) -> Document:
    """Without the turns that were taken back, and without traces."""
    room = kept.room
    return {
        "room": dump(Room.objects.filter(pk=room.pk))[0],
        "state": dump(RoomState.objects.filter(pk=room.pk))[0],
        "variables": dump(room.variables.all()),
        "seats": dump(room.seats.all()),
        "characters": dump(room.characters.all(), link="seat__number"),
        "imports": dump(room.imported_cards.all()),
        "cards": dump(Card.objects.filter(imports__room=room).order_by("imports")),
        "skills": dump(Skill.objects.filter(uses__room=room).order_by("uses"), link="folder_name"),
        "card_scripts": dump(room.scripts.filter(enabled_skill=None), link="imported_card__name"),
        "skill_scripts": dump(room.scripts.filter(imported_card=None)),
        "turns": dump(room.turns.exclude(status=Turn.Status.UNDONE).order_by("number")),
        "messages": dump(room.messages.standing(), link="turn__number"),
        "summaries": dump(room.summaries.all()),
    }


class RoomRows:
    """Unsaved rows, made from what `dump_room` gave."""

    def __init__(self, document: Document) -> None:
        self.all: list[Model] = []
        [self.room] = self.read(Room, [document["room"]])
        [self.state] = self.read(RoomState, [document["state"]])
        self.variables = self.read(Variable, document["variables"])
        self.seats = self.read(Seat, document["seats"])
        self.characters = self.read(Character, document["characters"], seat={one.number: one for one in self.seats})
        self.turns = self.read(Turn, document["turns"])
        self.messages = self.read(Message, document["messages"], turn={one.number: one for one in self.turns})
        self.summaries = self.read(Summary, document["summaries"])
        self.imports = self.read(ImportedCard, document["imports"])
        for imported, card in zip(self.imports, self.read(Card, document["cards"]), strict=True):
            imported.card = card
        imports = {imported.name: imported for imported in self.imports}
        self.card_scripts = self.read(HookScript, document["card_scripts"], imported_card=imports)
        self.skill_scripts = self.read(HookScript, document["skill_scripts"])
        self.skills = self.read(Skill, document["skills"])
        for skill, values in zip(self.skills, document["skills"], strict=True):
            skill.folder_name = values["link"]

    def read(self, model: type[Row], table: list[Document], **links: Mapping[Any, Model]) -> list[Row]:
        """A column that is missing takes its default, which is how a later release reads an earlier one's rows.

        A keyword is the field that each row's "link" is for, with the rows that it can name.
        """
        rows = []
        for values in giving_way(table):
            linked = {field: targets[values["link"]] for field, targets in links.items() if values["link"] is not None}
            rows.append(model(**{name: values[name] for name in columns_of(model) if name in values}, **linked))
        self.all += rows
        return rows


class Manifest(BaseModel):
    format: int
    # Of the rows. The other files are named by theirs.
    sha256: str = ""


def file_names(document: Document, rows: bytes) -> list[str]:
    return sorted({*FILE_NAME.findall(rows.decode()), *(card["original"] for card in document["cards"])})


def write_export(document: Document) -> bytes:
    rows, buffer = to_json(document), io.BytesIO()
    cards = {card["original"]: card["name"] for card in document["cards"]}
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(str(MANIFEST), to_json(Manifest(format=FORMAT, sha256=hashlib.sha256(rows).hexdigest())))
        archive.writestr(str(ROWS), rows, zipfile.ZIP_DEFLATED)
        for name in file_names(document, rows):
            if content := read_file(name):
                archive.writestr(name, content)
            elif name in cards:
                # No import would take a card without its file, but a room plays on without a picture.
                raise file_missing(cards[name])
            require_importable(buffer.tell(), len(rows))
    require_importable(buffer.tell(), len(rows))
    return buffer.getvalue()


def require_importable(file_bytes: int, rows_bytes: int = 0) -> None:
    if file_bytes > MAX_FILE_BYTES or rows_bytes > MAX_ROWS_BYTES:
        refusal = _("A room's export may have %(file)d MB, of which %(rows)d MB are its story. Use a backup instead.")
        raise OverLimit(refusal, file=MAX_FILE_BYTES // 2**20, rows=MAX_ROWS_BYTES // 2**20)


def read_export(content: bytes) -> tuple[Document, dict[str, bytes]]:
    """Gives the rows, and the files by their names in storage."""
    require_importable(len(content))
    archive = open_zip(content)
    if not (archive.find(MANIFEST) and archive.find(ROWS)):
        raise Refusal(_("This is not a room's export. Get one from the room's settings."))
    manifest = Manifest.model_validate_json(archive.read(MANIFEST, 2**20))
    if manifest.format > FORMAT:
        raise Refusal(_("A newer release of Loreweaver exported this room. Upgrade first."))
    if hashlib.sha256(rows := archive.read(ROWS, MAX_ROWS_BYTES)).hexdigest() != manifest.sha256:
        raise altered(ROWS)
    document, files, unpacked = json.loads(rows), dict[str, bytes](), 0
    for path in filter(None, (archive.find(PurePosixPath(name)) for name in file_names(document, rows))):
        files[str(path)] = file = archive.read(path, MAX_FILE_BYTES)
        require_importable(unpacked := unpacked + len(file))
        if name_for(str(path.parent), file) != str(path):
            raise altered(path)
        if str(path.parent) != ORIGINALS:
            count_pixels(path.name, file)
    return document, files


def altered(path: PurePosixPath) -> Refusal:
    return Refusal(_("“%(file)s” has been altered since the room was exported."), file=path)
