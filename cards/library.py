"""Keeps the card library, and the cards that are in play ready in memory."""

import hashlib
from functools import lru_cache
from typing import IO

from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q
from django.utils.translation import gettext as _

from cards.files import MAX_FILE_BYTES, CardFile, read_card
from cards.macros.syntax import ANY_USER
from cards.models import Card
from cards.prepared import PreparedCard
from cards.schema import CardData
from cards.start import initial_tree
from hooks.errors import Refusal
from hooks.values import clean_text

CARDS_IN_MEMORY = 256


def read_upload(file: IO[bytes], filename: str) -> tuple[bytes, CardFile]:
    content = file.read(MAX_FILE_BYTES + 1)
    return content, read_card(content, clean_text(filename))


def upload_card(owner: User | None, file: IO[bytes], filename: str) -> Card:
    """Adds the file to the owner's library. The same file again only becomes the newest of its name."""
    content, read = read_upload(file, filename)
    # Initial data past a limit refuses the file before anything of it is stored.
    initial_tree(read.card, user=ANY_USER, greeting=None)
    text = read.card.model_dump_json()
    fields = {
        "name": read.card.name[:200],
        "filename": clean_text(filename)[-200:],
        "portrait": store_portrait(read.portrait),
        "content": text,
        "entry_count": len(read.card.entries),
        "script_count": len(read.card.scripts),
        "warnings": read.warnings,
    }
    identity = {"owner": owner, "digest": sha256(text.encode()), "original": store_file("cards", content)}
    card = Card.objects.filter(**identity).defer("content").first() or Card(**identity)
    for name, value in fields.items():
        setattr(card, name, value)
    card.save()
    return card


def find_card(account: User | None, name: str) -> Card:
    named = Card.objects.nearest_first(account).filter(Q(name__iexact=name) | Q(filename__iexact=name))
    if card := named.defer("content").first():
        return card
    raise Refusal(_("No file was sent, and your library has no card “%(name)s”.") % {"name": name})


@lru_cache(maxsize=CARDS_IN_MEMORY)
def prepared_card(digest: str) -> PreparedCard:
    content = Card.objects.filter(digest=digest).values_list("content", flat=True)[0]
    return PreparedCard(CardData.model_validate_json(content))


def store_portrait(image: bytes | None) -> str:
    return store_file("portraits", image, ".webp") if image else ""


def store_file(folder: str, content: bytes, suffix: str = "") -> str:
    """Files are named by their content: no user's text reaches a path, and no file is stored twice."""
    name = f"{folder}/{sha256(content)}{suffix}"
    return name if default_storage.exists(name) else default_storage.save(name, ContentFile(content))


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
