"""Turns emissions, a model's options and handouts into the details that their messages store."""

import re
from collections.abc import Mapping
from typing import Any

from cards.macros.syntax import name_user
from hooks.api.effects import Choices, Emission
from hooks.base.uploads import find_picture
from rooms.game.commands import is_command
from rooms.keeper.snapshot import PlayableHandout


def stored_emission(emission: Emission, pictures: Mapping[str, Mapping[str, str]]) -> dict[str, Any]:
    details = {name: value for name, value in emission.frame().items() if name != "type"}
    own = pictures.get(emission.script, {})
    return details | {
        "blocks": [with_picture(block, own) if "asset" in block else block for block in details["blocks"]]
    }


def with_picture(item: dict[str, Any], pictures: Mapping[str, str]) -> dict[str, Any]:
    """An asset's name may give a secret away, so players get only the file."""
    rest = {name: value for name, value in item.items() if name != "asset"}
    return rest | {"picture": find_picture(item["asset"], pictures) or ""}


def stored_options(choices: Choices) -> dict[str, Any]:
    """A model wrote these, so picking one must never run a command."""
    block: dict[str, Any] = choices.model_dump(exclude_none=True) | {"plain": True}
    for option in block["options"]:
        if is_command(option["input"]):
            option["input"] = re.sub(r"^\W+", "", option["input"])
    return {"panel": "inline", "blocks": [block]}


def stored_handout(playable: PlayableHandout, user: str) -> dict[str, Any]:
    """The fields of its message. The AI Keeper has the text in its lore, so its history needs only the title."""
    handout = playable.handout
    pictures = [
        with_picture({"asset": one.asset, "caption": one.caption}, playable.pictures) for one in handout.pictures
    ]
    # An empty line would read as a draft being discarded.
    text = name_user(handout.text, user) or handout.title
    return {"text": text, "model_text": handout.title, "details": {"handout": handout.title, "pictures": pictures}}
