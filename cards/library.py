"""The card library: adding, editing and deleting cards, and keeping those that are in play ready in memory.

A card never changes, so each edit adds a new version.
"""

import hashlib
import io
import threading
import zipfile
from collections.abc import Iterable
from operator import itemgetter
from pathlib import PurePosixPath, PureWindowsPath
from typing import IO

from cachetools import LRUCache, cached
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext as _

from cards.formats.containers import MAX_FILE_BYTES, MEGABYTE
from cards.formats.notes.images import take_embedded
from cards.formats.notes.sources import NotesSource, is_markdown, open_notes
from cards.formats.reading import CardFile, read_card
from cards.models import Card
from cards.prompt.greeting import initial_tree
from cards.prompt.prepared import PreparedCard
from cards.schema import CardData
from hooks.base import storage
from hooks.base.errors import OverLimit, Refusal
from hooks.base.text import clean_text, language_of
from hooks.base.uploads import Archive, is_picture, open_folder
from hooks.models import Skill
from hooks.skills.files import SCRIPT

CACHE_BYTES = 192 * 1024 * 1024
# What a prepared card takes in memory: a fixed part, and a multiple of its JSON.
MEMORY_PER_CARD = 20_000
MEMORY_PER_BYTE = 15
MEMORY_PER_SCRIPT_BYTE = 4

# Each card with its size, by its digest.
_prepared_cards: LRUCache[str, tuple[PreparedCard, int]] = LRUCache(CACHE_BYTES, getsizeof=itemgetter(1))
_cache_lock = threading.Lock()

storage.keep_files_named_in(Card.objects.all(), "content", storage.PICTURES)
storage.keep_files_named_in(Skill.objects.all(), "pictures", storage.PICTURES)


def read_upload(file: IO[bytes], filename: str) -> tuple[bytes, CardFile]:
    content = file.read(MAX_FILE_BYTES + 1)
    return content, read_card(content, clean_text(filename))


def upload_card(owner: User | None, file: IO[bytes], filename: str) -> Card:
    """Adds the file to the owner's library, as the newest version of its name. The same file again adds no row."""
    content, read = read_upload(file, filename)
    return add_card(owner, read, content, filename)


def add_card(owner: User | None, read: CardFile, content: bytes, filename: str) -> Card:
    # Initial data past a limit refuses the file before anything of it is stored.
    initial_tree(read.card)
    card = Card(owner=owner, name=read.card.name[:200], filename=clean_text(filename)[-200:], warnings=read.warnings)
    # Files are written outside the transaction, which on SQLite holds up every room.
    card.original, card.portrait = _store_files(content, read)
    _save_version(card, read.card)
    # A file may have been discarded with another row before this one was saved.
    _store_files(content, read)
    return card


def seal_entry(owner: User | None, card: Card, index: int, sealed: bool) -> Card:
    """Adds a version in which that lore entry is sealed or open."""
    data = prepared_card(card.digest).card
    entries = [e.model_copy(update={"sealed": sealed}) if place == index else e for place, e in enumerate(data.entries)]
    card.owner = owner
    _save_version(card, data.model_copy(update={"entries": entries}))
    return card


def find_card(account: User | None, name: str) -> Card:
    named = Card.objects.nearest_first(account).filter(Q(name__iexact=name) | Q(filename__iexact=name))
    if card := named.defer("content").first():
        return card
    raise Refusal(_("No file was sent, and your library has no card “%(name)s”."), name=name)


def read_original(card: Card) -> bytes:
    """The file as it was uploaded."""
    if not (content := storage.read_file(str(card.original))):
        raise file_missing(card.name)
    return content


def file_missing(name: str) -> Refusal:
    return Refusal(_("The stored file of %(name)s is missing or damaged. Upload it again."), name=name)


def download_card(card: Card) -> HttpResponse:
    """Under ASGI, Django would read a FileResponse whole too, and warn of it."""
    disposition = content_disposition_header(as_attachment=True, filename=" ".join(card.filename.split()) or "card")
    return HttpResponse(read_original(card), "application/octet-stream", headers={"Content-Disposition": disposition})


def delete_card(card: Card) -> None:
    """Deletes this version, and its files unless another row has them too."""
    pictures = storage.files_named_in(Card.objects.filter(pk=card.pk), "content", storage.PICTURES)
    card.delete()
    storage.discard_files(card.original.name, card.portrait.name, *pictures)
    forget_prepared([card.digest])


def prepared_card(digest: str) -> PreparedCard:
    return _load_prepared(digest)[0]


def store_portrait(image: bytes | None) -> str:
    return storage.store_file(storage.PORTRAITS, image) if image else ""


def forget_prepared(digests: list[str]) -> None:
    """Frees the memory of these cards until they are next asked for."""
    with _cache_lock:
        for digest in digests:
            _prepared_cards.pop(digest, None)


def notes_text(card: Card) -> str:
    """The Markdown that the module was read from."""
    markdown = _notes_of(card).markdown
    return markdown if is_markdown(card.filename) else take_embedded(markdown)[0]


def write_notes(owner: User | None, text: str, filename: str = "notes.md") -> Card:
    return upload_card(owner, io.BytesIO(clean_text(text).encode()), filename)


def edit_notes(card: Card, text: str, *, owner: User | None = None) -> Card:
    """The module with this text, and with the pictures and hooks.js that it had. `owner` defaults to the card's."""
    source = _notes_of(card)
    if is_markdown(card.filename):
        return write_notes(owner or card.owner, text, card.filename)
    added = {source.path.with_name(name): picture for name, picture in take_embedded(source.markdown)[1].items()}
    added[source.path.with_suffix(".md")] = clean_text(text).encode()
    zipped = pack(source.files, dict.fromkeys([*added, *source.files.paths]), added)
    return upload_card(owner or card.owner, io.BytesIO(zipped), f"{PureWindowsPath(card.filename).stem}.zip")


def bundled_module(locale: str) -> tuple[io.BytesIO, str]:
    """As a keeper would upload it: a zip, and its file name. Its languages share a script and a picture."""
    files = open_folder(settings.BUNDLED_MODULE)
    notes = files.find(PurePosixPath(f"{language_of(locale)}.md")) or PurePosixPath("en.md")
    shared = [path for path in files.paths if is_picture(path) or path.name == SCRIPT]
    return io.BytesIO(pack(files, [notes, *shared], {})), f"{settings.BUNDLED_MODULE.name}-{notes.stem}.zip"


def pack(files: Archive, paths: Iterable[PurePosixPath], replaced: dict[PurePosixPath, bytes]) -> bytes:
    """The same files always give the same zip, so the library knows it again."""
    output = io.BytesIO()
    unpacked = 0
    with zipfile.ZipFile(output, "w") as zipped:
        for path in paths:
            content = replaced[path] if path in replaced else files.read(path, MAX_FILE_BYTES)
            if (unpacked := unpacked + len(content)) > 2 * MAX_FILE_BYTES:
                message = _("The module’s files, unpacked, are larger than %(limit)d MB.")
                raise OverLimit(message, limit=2 * MAX_FILE_BYTES // MEGABYTE)
            zipped.writestr(zipfile.ZipInfo(str(path)), content, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def _save_version(card: Card, data: CardData) -> None:
    """Rooms go on playing a row as it is, so only the same file, read in the same way, is saved over an earlier one."""
    card.content, card.entry_count, card.script_count = data.model_dump_json(), len(data.entries), len(data.scripts)
    card.digest = hashlib.sha256(card.content.encode()).hexdigest()
    with transaction.atomic():
        card.pk = card.versions.filter(original=card.original, digest=card.digest).values_list("pk", flat=True).first()
        card.save()
    # A room that still plays an older version prepares it again.
    forget_prepared(list(card.versions.exclude(digest=card.digest).values_list("digest", flat=True)))


def _store_files(content: bytes, read: CardFile) -> tuple[str, str]:
    """Returns the names of the original and of the portrait."""
    for picture in read.pictures:
        storage.store_file(storage.PICTURES, picture)
    return storage.store_file(storage.ORIGINALS, content), store_portrait(read.portrait)


@cached(_prepared_cards, key=lambda digest: digest, lock=_cache_lock)
def _load_prepared(digest: str) -> tuple[PreparedCard, int]:
    if not (content := Card.objects.filter(digest=digest).values_list("content", flat=True).first()):
        raise Refusal(_("That card is not in your library."))
    card = CardData.model_validate_json(content)
    script_bytes = len(card.card_scripts.model_dump_json().encode())
    other_bytes = len(content.encode()) - script_bytes
    size = MEMORY_PER_CARD + MEMORY_PER_BYTE * other_bytes + MEMORY_PER_SCRIPT_BYTE * script_bytes
    # Even the largest card must stay in the cache, or its room would prepare it again in every turn.
    return PreparedCard(card), min(size, CACHE_BYTES // 2)


def _notes_of(card: Card) -> NotesSource:
    if prepared_card(card.digest).card.notes is None:
        raise Refusal(_("“%(name)s” is a card, and has no notes to edit."), name=card.name)
    return open_notes(read_original(card), card.filename)
