"""The frames that the server sends. docs/protocol.md describes them."""

import json
from typing import Any

from django.urls import reverse

from rooms.game.dice import Rolled

Frame = dict[str, Any]


def encode(frame: Frame) -> str:
    return json.dumps(frame, ensure_ascii=False, separators=(",", ":"))


def portrait(name: str | None) -> Frame:
    return {"portrait": reverse("portrait", args=[name.removeprefix("portraits/")])} if name else {}


def player_line(turn: int, name: str, text: str, seat_id: int | None) -> Frame:
    line = {"type": "narrative", "id": f"input-{turn}", "speaker": "player", "name": name, "text": text}
    return line | {"format": "plain", "seat": seat_id}


def keeper_line(line_id: str, text: str) -> Frame:
    return {"type": "narrative", "id": line_id, "speaker": "kp", "text": text, "format": "markdown"}


def reply_id(turn: int) -> str:
    return f"turn-{turn}"


def delta(turn: int, text: str) -> Frame:
    return {"type": "narrative_delta", "id": reply_id(turn), "speaker": "kp", "text": text, "turn": turn}


def dice(dice_id: str, rolled: Rolled) -> Frame:
    frame: Frame = {
        "type": "dice",
        "id": dice_id,
        "actor": rolled.actor,
        "kind": "check" if rolled.outcome else "roll",
        "expr": rolled.throw.expression,
        "rolls": [face.value for face in rolled.throw.faces if face.kept],
        "faces": [face._asdict() for face in rolled.throw.faces],
        "total": rolled.throw.total,
        "text": rolled.sentence,
    }
    if outcome := rolled.outcome:
        frame |= {"label": rolled.purpose, "target": rolled.target}
        frame["outcome"] = {
            "id": outcome.value,
            "label": str(outcome.label),
            "success": outcome in (outcome.SUCCESS, outcome.CRITICAL),
            "critical": outcome == outcome.CRITICAL,
            "fumble": outcome == outcome.FUMBLE,
            "tier": outcome.tier,
        }
    elif rolled.purpose:
        frame["reason"] = rolled.purpose
    return frame


def busy(turn: int, actor: str) -> Frame:
    return {"type": "turn_status", "status": "busy", "actor": actor, "turn": turn}


def idle() -> Frame:
    return {"type": "turn_status", "status": "idle"}


def retract(ids: list[str], turns: list[int]) -> Frame:
    return {"type": "retract", "ids": ids, "turns": turns}


def system(level: str, text: str) -> Frame:
    return {"type": "system", "level": level, "text": text}


def error(code: str, message: str) -> Frame:
    return {"type": "error", "code": code, "message": message}
