"""Moves what version 0.1.0 stored into messages and characters. It imports nothing that a later version may change."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, count
from typing import Any

from django.db import migrations

ANY_USER = "{{user}}"
KEEPERS_NAMES = {"keeper", "the keeper", "keepers", "守秘人"}
NOTICES = {
    ("failed", "en"): "The Keeper could not answer {name}, and nothing has changed. "
    "A keeper can play it again with .retry {number}.",
    ("failed", "zh"): "守秘人未能回应{name}，一切保持原样。主持人可以用 .retry {number} 重新进行这一回合。",
    ("cancelled", "en"): "A keeper cancelled the turn of {name}, and nothing has changed.",
    ("cancelled", "zh"): "主持人取消了{name}的回合，一切保持原样。",
}
STORE_REFUSAL = re.compile(r"The \w+ at “")
NOTES_TAG = re.compile(r"<(?=[\s/]{0,9}keeper_notes)", re.IGNORECASE)
MAX_UNNAMED_REGIONS = 8
ROOT = "stat_data"


def move_the_story(apps: Any, schema_editor: Any) -> None:
    states = apps.get_model("rooms", "RoomState").objects.select_related("room")
    for room_id in list(states.values_list("pk", flat=True)):
        state = states.get(pk=room_id)
        room = state.room
        turns = {turn.number: turn for turn in room.turns.order_by("number")}
        patches = {number: turn.undo_patch for number, turn in turns.items()}
        seats = list(room.seats.order_by("id"))
        players = [seat for seat in seats if seat.role == "player"]
        make_characters(apps, room, seats)
        Story(apps, state, turns, speaker_of(players[0]) if players else ANY_USER).move()
        rewrite_traces(apps, state, turns)
        unwrap_tree(state, turns)
        if players:
            hide_under_name(state, players[0])
        for summary in room.summaries.all():
            summary.public_text = summary.text
            summary.save(update_fields=["public_text"])
        state.summary = room.summaries.order_by("-through").first()
        state.open_turn_count = sum(turn.status in ("queued", "running") for turn in turns.values())
        state.save()
        for number, turn in turns.items():
            if turn.warnings or turn.undo_patch != patches[number]:
                turn.warnings = [warning | {"code": code_of(warning, turn)} for warning in turn.warnings]
                turn.save(update_fields=["warnings", "undo_patch"])


def speaker_of(seat: Any) -> str:
    return str(seat.character_name or seat.name)


def comparable(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def make_characters(apps: Any, room: Any, seats: list[Any]) -> None:
    """Seats could share a name, or have the Keeper's, and characters cannot. A seat's own name goes before a card's."""
    taken: set[str] = set()
    names = {}
    for seat in sorted(seats, key=lambda seat: bool(seat.character_name)):
        wanted, reserved = speaker_of(seat), KEEPERS_NAMES if seat.role == "player" else set()
        candidates = chain([wanted], (f"{wanted[:54]} ({number})" for number in count(2)))
        names[seat.pk] = next(name for name in candidates if comparable(name) not in taken | reserved)
        taken.add(comparable(names[seat.pk]))
    for seat in seats:
        apps.get_model("rooms", "Character").objects.create(
            room=room,
            seat=seat,
            name=names[seat.pk],
            description=seat.character_description,
            portrait=seat.portrait.name,
            is_imported=bool(seat.character_name),
        )


def hide_under_name(state: Any, first_player: Any) -> None:
    """Seating the first player renamed {{user}} in the tree, but not in the rules that hid its values."""
    rules = []
    for path, shown in state.exposure:
        rules.append([path, shown])
        if not shown and any(ANY_USER in key for key in path):
            names = dict.fromkeys([first_player.name, speaker_of(first_player)])
            rules += [[[key.replace(ANY_USER, name) for key in path], False] for name in names]
    state.exposure = rules


class Story:
    """Each stored frame becomes a message with the same id and number, so that an open page can resume."""

    def __init__(self, apps: Any, state: Any, turns: dict[int, Any], user: str) -> None:
        self.model = apps.get_model("rooms", "Message")
        self.room, self.turns, self.user = state.room, turns, user
        self.messages: list[Any] = []
        self.used_seqs: set[int] = set()
        self.untold_rolls: list[Any] = []
        # By turn number, the seq of its input, of the warning that ended it, and of its retraction.
        self.inputs: dict[int, int] = {}
        self.endings: dict[int, int] = {}
        self.retractions: dict[int, int] = {}

    def move(self) -> None:
        for event in self.room.events.order_by("seq").iterator():
            self.take(event, json.loads(event.frame))
        for turn in self.turns.values():
            if turn.status == "undone":
                self.keep_undone(turn)
            elif turn.status in ("failed", "cancelled"):
                self.add_notices(turn)
        self.model.objects.bulk_create(self.messages, batch_size=200)

    def add(self, kind: str, key: str, seq: int, **fields: Any) -> Any:
        self.used_seqs.add(seq)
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
            self.endings[turn.number] = event.seq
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
            self.inputs[turn.number] = seq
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

    def add_notices(self, turn: Any) -> None:
        """Where the turn's own warnings were pruned, their numbers are free, so the notices stay near its input."""
        start = self.endings.get(turn.number, self.inputs[turn.number])
        free = (seq for seq in count(start) if seq not in self.used_seqs)
        notice = NOTICES[turn.status, self.room.locale].format(name=turn.actor, number=turn.number)
        under = {"turn": turn, "details": {"under": f"input-{turn.number}"}}
        self.add("notice", f"line-{(seq := next(free))}", seq, text=notice, **under)
        if turn.failure:
            self.add("notice", f"line-{(seq := next(free))}", seq, text=turn.failure, audience=[], **under)


def without(mapping: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name not in names}


def rewrite_traces(apps: Any, state: Any, turns: dict[int, Any]) -> None:
    """A trace's history was a list of turn numbers, and is now texts. The sidebar is rebuilt from its emissions."""
    text_model, texts = apps.get_model("rooms", "TraceText"), dict[str, str]()
    scripts = set(state.room.scripts.filter(switched_on=True).values_list("name", flat=True))
    traces = apps.get_model("rooms", "TurnTrace").objects.filter(room=state.room)
    traced = set(traces.values_list("pk", flat=True))
    for turn in (turn for turn in turns.values() if turn.pk in traced):
        trace = traces.get(pk=turn.pk)
        steps = trace.record["steps"]
        if prompt := trace.record["prompt"]:
            opening = prompt.pop("opening")
            if isinstance(opening, list):
                opening = text_model.objects.get(room=state.room, digest=opening[0]).text
            pairs = [["(The story begins.)", opening]] if opening else []
            pairs += [exchange(turns[number]) for number in prompt["history"]]
            history = [(digest_of(text := json.dumps(pair, ensure_ascii=False)), text) for pair in pairs]
            prompt["history"] = [[digest] for digest, _text in history]
            trace.digests += list(dict(history))
            texts.update(history)
        add_codes(steps, turn)
        trace.save()
        if turn.status == "done":
            redraw_sidebar(state, turn, [panel for panel in panels_of(steps) if panel["script"] in scripts])
    rows = (text_model(room=state.room, digest=digest, text=text) for digest, text in texts.items())
    text_model.objects.bulk_create(rows, ignore_conflicts=True, batch_size=200)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


def exchange(turn: Any) -> list[str]:
    """As version 0.1.0 worded it."""
    rolls, said = (NOTES_TAG.sub("‹", text) for text in (turn.table_rolls, f"{turn.actor}: {turn.text}"))
    notes = ["<keeper_notes>", f"## Rolled at the table just now\n{rolls}", "</keeper_notes>"] if rolls else []
    return ["\n\n".join([*notes, said]), turn.reply or "…"]


def code_of(warning: dict[str, Any], turn: Any) -> str:
    """Only for the warnings that later code has to tell from the rest."""
    if warning["message"] == turn.failure:
        return "turn_failed"
    return "write_skipped" if STORE_REFUSAL.match(warning["message"]) else ""


def add_codes(steps: list[list[Any]], turn: Any) -> None:
    for kind, _at_ms, _script, _event, detail in steps:
        if kind == "warning":
            detail["code"] = code_of(detail, turn)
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
        if not panel["id"] and len(unnamed) == MAX_UNNAMED_REGIONS:
            del sidebar[str(unnamed[0])]
    state.sidebar = sidebar


def unwrap_tree(state: Any, turns: dict[int, Any]) -> None:
    """Initial data under a root key `stat_data` was out of reach, and play wrote its values beside it."""
    if not isinstance(wrapped := state.tree.get(ROOT), dict):
        return
    children = state.shape.get("children", {})
    shape = children.get(ROOT, {})
    state.tree = covered(wrapped, shape, without(state.tree, ROOT))
    state.shape = state.shape | shape | {"children": without(children, ROOT) | shape.get("children", {})}
    # A rule that showed all of the wrapped data must not show what was beside it too.
    rules = (rule for rule in state.exposure if rule != [[ROOT], True])
    state.exposure = [[path[1:] if path[:1] == [ROOT] else path, shown] for path, shown in rules]
    state.opening_patch = list(unwrapped_patch(state.opening_patch, wrapped, shape))
    for turn in turns.values():
        turn.undo_patch = list(unwrapped_patch(turn.undo_patch, wrapped, shape))


def covered(initial: Any, shape: dict[str, Any], played: Any) -> Any:
    """The played value laid over the initial one. A described leaf keeps its description."""
    if shape.get("described"):
        return [played, *initial[1:]]
    if not (isinstance(initial, dict) and isinstance(played, dict)):
        return played
    shapes = shape.get("children", {})
    return initial | {key: covered(initial.get(key), shapes.get(key, {}), value) for key, value in played.items()}


def unwrapped_patch(patch: list[list[Any]], wrapped: dict[str, Any], shape: dict[str, Any]) -> Iterator[list[Any]]:
    for kind, path, *rest in patch:
        if (kind, path) == ("remove", ["tree", ROOT]):
            yield from (["remove", ["tree", key]] for key in wrapped)
        elif path[:2] == ["tree", ROOT] and path[2:]:
            yield [kind, ["tree", *path[2:]], *rest]
        elif path[0] != "tree" or kind == "splice" or not (place := find(wrapped, shape, path[1:])):
            yield [kind, path, *rest]
        elif kind == "remove":
            # Undoing a value that play added brings back the initial one that it now covers.
            yield ["set", path, place[0]]
        else:
            yield [kind, path, covered(*place, rest[0]), *rest[1:]]


def find(value: Any, shape: dict[str, Any], path: list[str]) -> tuple[Any, dict[str, Any]] | None:
    for key in path:
        if not (isinstance(value, dict) and key in value):
            return None
        value, shape = value[key], shape.get("children", {}).get(key, {})
    return value, shape


class Migration(migrations.Migration):
    dependencies = [("rooms", "0002_messages_and_characters")]

    operations = [migrations.RunPython(move_the_story)]
