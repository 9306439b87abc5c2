"""Gives a new server a keeper's login and a room to try: The Tide Bell, a world card in each language and a skill."""

import base64
import io
import json
import secrets
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from hooks.skills.library import find_skill
from rooms.actions import cards, rooms, scripts, seats, variables
from rooms.models import Room
from rooms.store.members import Member, play_url

DEMO = Path(__file__).parent


@transaction.atomic
def set_up_new_server(origin: str) -> list[str]:
    """Gives the lines to print. A server that has an account is not new, and gets none."""
    if User.objects.exists():
        return []
    password = secrets.token_urlsafe(12)
    account = User.objects.create_superuser("keeper", password=password)
    room = create_demo(account, settings.ROOM_LOCALE)
    invite = seats.invite(Member(room, account), _("Traveller"))
    return [
        _("This is shown only once."),
        _("  Keeper's login: %(name)s") % {"name": account.username},
        _("  Password: %(password)s") % {"password": password},
        _("  Play the demo: %(url)s") % {"url": play_url(origin, room, invite.key)},
    ]


def create_demo(account: User, locale: str) -> Room:
    room = rooms.create_room(account, demo_card(locale)["data"]["name"], locale=locale)
    keeper = Member(room, account)
    variables.set_clock(keeper, "1926-10-21 19:00")
    cards.import_file(keeper, demo_card_file(locale), f"tide-bell-{locale}.png")
    scripts.enable_skill(keeper, find_skill(account, "omens"))
    return room


def demo_card_file(locale: str) -> io.BytesIO:
    """An ordinary V3 card: the portrait, with the card's JSON in a text chunk."""
    chunks = PngInfo()
    chunks.add_text("ccv3", base64.b64encode(json.dumps(demo_card(locale)).encode()).decode())
    file = io.BytesIO()
    with Image.open(DEMO / "portrait.png") as portrait:
        portrait.save(file, "PNG", pnginfo=chunks)
    return io.BytesIO(file.getvalue())


def demo_card(locale: str) -> Any:
    """Both languages share the rules in hooks.js. Each puts its own words in front of them."""
    document = json.loads((DEMO / f"{locale}.json").read_bytes())
    script = "\n".join((DEMO / name).read_text("utf-8") for name in (f"{locale}.js", "hooks.js"))
    document["data"]["extensions"]["loreweaver_hooks"] = [script]
    return document
