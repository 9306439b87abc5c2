"""What comes with the server: a new one's login and demo room (The Tide Bell), and the investigation (Line Nine)."""

import base64
import io
import json
import secrets
from pathlib import Path, PurePosixPath
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils.translation import gettext as _
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cards.library import pack
from hooks.base.text import language_of
from hooks.base.uploads import is_picture, open_folder
from hooks.skills.files import SCRIPT
from hooks.skills.library import find_skill
from rooms.actions import cards, rooms, scripts, variables
from rooms.models import Room
from rooms.store.members import Member, seat_url

DEMO = Path(__file__).parent / "demo"
INVESTIGATION = Path(__file__).parent / "modules" / "line-nine"


@transaction.atomic
def set_up_new_server(origin: str) -> list[str]:
    """Gives the lines to print. A server that has an account is not new, and gets none."""
    if User.objects.exists():
        return []
    password = secrets.token_urlsafe(12)
    account = User.objects.create_superuser("keeper", password=password)
    room = create_demo(account, settings.ROOM_LOCALE)
    invite = rooms.invite(Member(room, account), _("Traveller"))
    return [
        _("This is shown only once."),
        _("  Keeper's login: %(name)s") % {"name": account.username},
        _("  Password: %(password)s") % {"password": password},
        _("  Play the demo: %(url)s") % {"url": seat_url(origin, room, invite.key)},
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


def bundled_module(locale: str) -> tuple[io.BytesIO, str]:
    """As a keeper would upload it: a zip, and its file name. Its languages share a script and a picture."""
    files = open_folder(INVESTIGATION)
    notes = files.find(PurePosixPath(f"{language_of(locale)}.md")) or PurePosixPath("en.md")
    shared = [path for path in files.paths if is_picture(path) or path.name == SCRIPT]
    return io.BytesIO(pack(files, [notes, *shared], {})), f"{INVESTIGATION.name}-{notes.stem}.zip"
