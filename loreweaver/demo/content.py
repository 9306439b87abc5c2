"""The Tide Bell, the mystery in the demo room: one world card in each language, and a skill."""

import base64
import io
import json
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

FOLDER = Path(__file__).parent
SKILL = "omens"
# The game clock when the story opens.
CLOCK = "1926-10-21 19:00"


def room_name(locale: str) -> str:
    return str(card(locale)["data"]["name"])


def card_file(locale: str) -> tuple[str, bytes]:
    """The name and content of an ordinary V3 card: the portrait, with the card's JSON in a text chunk."""
    chunks = PngInfo()
    chunks.add_text("ccv3", base64.b64encode(json.dumps(card(locale)).encode()).decode())
    file = io.BytesIO()
    with Image.open(FOLDER / "portrait.png") as portrait:
        portrait.save(file, "PNG", pnginfo=chunks)
    return f"tide-bell-{locale}.png", file.getvalue()


def card(locale: str) -> Any:
    """Both languages share the rules in hooks.js. Each puts its own words in front of them."""
    document = json.loads(read(f"{locale}.json"))
    document["data"]["extensions"]["loreweaver_hooks"] = [read(f"{locale}.js") + "\n" + read("hooks.js")]
    return document


def read(name: str) -> str:
    return (FOLDER / name).read_text(encoding="utf-8")
