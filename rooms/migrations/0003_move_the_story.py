"""Moves what version 0.1.0 stored into messages and characters. It imports nothing that a later version may change."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from django.db import migrations

ANY_USER = "{{user}}"
OPEN = ("queued", "running")
NOTICES = {
    "en": "The Keeper could not answer {name}, and nothing has changed. A keeper can play it again with .retry {number}.",
    "zh": "守秘人未能回应{name}，一切保持原样。守秘人可以用 .retry {number} 重新进行这一回合。",
}
STORE_REFUSAL = re.compile(r"The \w+ at “")
NOTES_TAG = re.compile(r"<(?=[\s/]{0,9}keeper_notes)", re.IGNORECASE)


def move_the_story(apps: Any, schema_editor: Any) -> None:
    for state in apps.get_model("rooms", "RoomState").objects.select_related("room").iterator(chunk_size=1):
        room = state.room
        turns = {turn.number: turn for turn in room.turns.order_by("number")}
        user = make_characters(apps, room)
        Story(apps, state, turns, user).move()
        rewrite_traces(apps, state, turns)
        unwrap_tree(state, turns)
        for summary in room.summaries.all():
            summary.public_text = summary.text
            summary.save()
        state.summary = room.summaries.order_by("-through").first()
        state.open_turn_count = sum(turn.status in OPEN for turn in turns.values())
        state.save()
        apps.get_model("rooms", "Turn").objects.bulk_update(turns.values(), ["undo_patch"], batch_size=100)


def make_characters(apps: Any, room: Any) -> str:
    """Two seats could share a name, and two characters cannot. Gives the first player's, or {{user}}."""
    taken: set[str] = set()
    players = []
    for seat in room.seats.order_by("id"):
        wanted = name = seat.character_name or seat.name
        for number in range(2, 1000):
            if name.casefold() not in taken:
                break
            name = f"{wanted[:54]} ({number})"
        taken.add(name.casefold())
        players += [name] if seat.role == "player" else []
        apps.get_model("rooms", "Character").objects.create(
            room=room,
            seat=seat,
            name=name,
            description=seat.character_description,
            portrait=seat.portrait.name,
            is_imported=bool(seat.character_name),
        )
    return next(iter(players), ANY_USER)


class Story:
    """Each stored frame becomes a message with the same id and number, so that an open page can resume."""

    def __init__(self, apps: Any, state: Any, turns: dict[int, Any], user: str) -> None:
        self.model = apps.get_model("rooms", "Message")
        self.state, self.room, self.turns, self.user = state, state.room, turns, user
        self.messages: list[Any] = []
        self.untold_rolls: list[Any] = []
        # By turn number, the seq of its notice and of its retraction.
        self.notices: dict[int, int] = {}
        self.retractions: dict[int, int] = {}

    def move(self) -> None:
        for event in self.room.events.order_by("seq").iterator():
            self.take(event, json.loads(event.frame))
        for turn in self.turns.values():
            if turn.status == "undone":
                self.keep_undone(turn)
            elif turn.status in ("failed", "cancelled"):
                self.add_notice(turn)
        self.model.objects.bulk_create(self.messages, batch_size=200)

    def add(self, kind: str, key: str, seq: int, **fields: Any) -> Any:
        self.messages.append(self.model(room=self.room, kind=kind, key=key, seq=seq, changed_seq=seq, **fields))
        return self.messages[-1]

    def take(self, event: Any, frame: dict[str, Any]) -> None:
        turn = self.turns.get(event.turn_number)
        if event.kind == "retraction":
            self.retractions |= dict.fromkeys(frame["turns"], event.seq)
            for key in (key for key in frame["ids"] if not key.startswith(("input-", "turn-"))):
                self.add("dice" if key.startswith("dice-") else "opening", key, event.seq, is_removed=True)
        elif event.kind != "passing":
            self.take_line(event, frame, turn)
        elif frame["type"] == "system" and turn and not event.keepers_only:
            self.notices[turn.number] = event.seq
        elif frame["type"] == "ui" and frame["panel"] == "inline" and turn and turn.status == "done":
            self.add("blocks", f"line-{event.seq}", event.seq, turn=turn, details=without(frame, "type", "seq", "turn"))

    def take_line(self, event: Any, frame: dict[str, Any], turn: Any) -> None:
        key, seq, text = frame["id"], event.seq, frame["text"]
        portrait = {"portrait": "portraits/" + frame["portrait"].rpartition("/")[2]} if "portrait" in frame else {}
        if frame["type"] == "dice":
            details = without(frame, "type", "id", "text", "seq", "turn")
            message = self.add("dice" if turn else "hand_roll", key, seq, turn=turn, text=text, details=details)
            self.untold_rolls += [] if turn else [message]
        elif event.kind == "opening":
            self.add("opening", key, seq, text=text.replace(ANY_USER, self.user), details=portrait)
        elif frame["speaker"] == "kp":
            self.add("reply", key, seq, turn=turn, text=text, details=portrait)
        else:
            details = {"seat": frame["seat"]} | portrait
            self.add("input", key, seq, turn=turn, seat_id=turn.seat_id, author=turn.actor, text=text, details=details)
            if turn.status == "done":
                for roll in self.untold_rolls:
                    roll.turn = turn
                self.untold_rolls = []

    def keep_undone(self, turn: Any) -> None:
        """The inspector still shows what was said in it."""
        seq, gone = self.retractions.get(turn.number, 0), {"turn": turn, "is_removed": True}
        self.add("input", f"input-{turn.number}", seq, seat_id=turn.seat_id, author=turn.actor, text=turn.text, **gone)
        if turn.reply:
            self.add("reply", f"turn-{turn.number}", seq, text=turn.reply, **gone)

    def add_notice(self, turn: Any) -> None:
        """Old notices were pruned, so such a one takes a new number."""
        if not (seq := self.notices.get(turn.number)):
            self.state.last_event = seq = self.state.last_event + 1
        text = NOTICES[self.room.locale].format(name=turn.actor, number=turn.number)
        self.add("notice", f"line-{seq}", seq, turn=turn, text=text, details={"under": f"input-{turn.number}"})


def without(mapping: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name not in names}


def rewrite_traces(apps: Any, state: Any, turns: dict[int, Any]) -> None:
    """A trace's history was a list of turn numbers, and is now texts. The sidebar is rebuilt from its emissions."""
    text_model, texts = apps.get_model("rooms", "TraceText"), dict[str, str]()
    scripts = set(state.room.scripts.filter(switched_on=True).values_list("name", flat=True))
    traces = apps.get_model("rooms", "TurnTrace").objects.filter(room=state.room).select_related("turn")
    for trace in traces.order_by("turn__number").iterator(chunk_size=20):
        if prompt := trace.record["prompt"]:
            opening = prompt.pop("opening")
            if isinstance(opening, list):
                opening = text_model.objects.get(room=state.room, digest=opening[0]).text
            pairs = [["(The story begins.)", opening]] if opening else []
            pairs += [exchange(turns[number]) for number in prompt["history"]]
            shared = {digest_of(text): text for text in (json.dumps(pair, ensure_ascii=False) for pair in pairs)}
            prompt["history"] = [[digest_of(json.dumps(pair, ensure_ascii=False))] for pair in pairs]
            trace.digests, texts = [*trace.digests, *shared], texts | shared
        add_codes(trace.record["steps"])
        trace.save()
        if (turn := turns[trace.turn.number]).status == "done":
            redraw_sidebar(
                state, turn, [panel for panel in panels_of(trace.record["steps"]) if panel["script"] in scripts]
            )
    rows = (text_model(room=state.room, digest=digest, text=text) for digest, text in texts.items())
    text_model.objects.bulk_create(rows, ignore_conflicts=True, batch_size=200)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def exchange(turn: Any) -> list[str]:
    """As version 0.1.0 worded it."""
    rolls, said = (NOTES_TAG.sub("‹", text) for text in (turn.table_rolls, f"{turn.actor}: {turn.text}"))
    notes = ["<keeper_notes>", f"## Rolled at the table just now\n{rolls}", "</keeper_notes>"] if rolls else []
    return ["\n\n".join([*notes, said]), turn.reply or "…"]


def add_codes(steps: list[list[Any]]) -> None:
    for kind, _at_ms, _script, _event, detail in steps:
        if kind == "warning":
            detail["code"] = "write_skipped" if STORE_REFUSAL.match(detail["message"]) else ""
        elif kind == "effect" and detail["applied"] is None:
            detail["status"] = "rolled_back" if detail["note"].startswith("rolled back") else "dropped"
        elif kind == "effect":
            detail["status"] = "cut" if detail["note"] else "applied"


def panels_of(steps: list[list[Any]]) -> Iterator[dict[str, Any]]:
    for kind, _at_ms, script, _event, detail in steps:
        if (
            kind == "effect"
            and detail["name"] == "emitUI"
            and (frame := detail["applied"] or {}).get("panel") == "sidebar"
        ):
            yield {"id": frame.get("id"), "script": script, "blocks": frame["blocks"], "audience": None}


def redraw_sidebar(state: Any, turn: Any, panels: list[dict[str, Any]]) -> None:
    if not panels:
        return
    turn.undo_patch = [*turn.undo_patch, ["set", ["sidebar"], state.sidebar]]
    sidebar = dict(state.sidebar)
    for panel in panels:
        unnamed = sorted(int(name) for name in sidebar if name.isdigit())
        sidebar[f"id:{panel['id']}" if panel["id"] else str(max(unnamed, default=0) + 1)] = [panel]
        if not panel["id"] and len(unnamed) == 8:
            del sidebar[str(unnamed[0])]
    state.sidebar = sidebar


def unwrap_tree(state: Any, turns: dict[int, Any]) -> None:
    """Initial data under a root key `stat_data` was out of reach, and play wrote its values beside it."""
    if not isinstance(wrapped := state.tree.get("stat_data"), dict):
        return
    state.tree = merged(wrapped, without(state.tree, "stat_data"))
    children = state.shape.get("children", {})
    inner = children.get("stat_data", {})
    state.shape = state.shape | inner | {"children": inner.get("children", {}) | without(children, "stat_data")}
    state.exposure = [[path[1:] if path[:1] == ["stat_data"] else path, shown] for path, shown in state.exposure]
    for turn in turns.values():
        turn.undo_patch = [uncovering(step, wrapped) for step in turn.undo_patch]


def merged(base: Any, other: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(other, dict)):
        return other
    return base | {key: merged(base.get(key), value) for key, value in other.items()}


def uncovering(step: list[Any], wrapped: dict[str, Any]) -> list[Any]:
    """Undoing a value that play added brings back the initial one that it now covers."""
    kind, (root, *path) = step[:2]
    value: Any = wrapped
    for key in path:
        if not (isinstance(value, dict) and key in value):
            return step
        value = value[key]
    return ["set", step[1], value] if (kind, root) == ("remove", "tree") else step


class Migration(migrations.Migration):
    dependencies = [("rooms", "0002_messages_and_characters")]

    operations = [migrations.RunPython(move_the_story)]
