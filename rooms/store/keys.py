"""The keys in invite links. Only their hashes are stored."""

import hashlib
import secrets

from django.conf import settings
from django.urls import reverse

from rooms.models import Room, Seat


def new_key() -> str:
    return secrets.token_urlsafe(24)


def hash_of(key: str) -> str:
    # A key is random and long, so a slow, salted hash would add nothing.
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def seat_with_key(key: str) -> Seat | None:
    return Seat.objects.valid().select_related("room", "character", "issued_by").filter(key_hash=hash_of(key)).first()


def seat_url(origin: str, room: Room, key: str) -> str:
    return play_url(origin, room, f"key={key}")


def room_url(origin: str, room: Room, key: str) -> str:
    return play_url(origin, room, f"room={key}")


def play_url(origin: str, room: Room, fragment: str) -> str:
    """Browsers send no fragment to a server, so the key stays out of logs and referrers."""
    return f"{settings.PUBLIC_URL or origin.rstrip('/')}{reverse('play')}?lang={room.locale}#{fragment}"
