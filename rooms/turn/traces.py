"""Stores a turn's trace, reads it back whole, and prunes old ones.

A long text, such as a card's part of the prompt, a script or the tree, is stored once per room however many turns use
it. In a stored record, a list that holds its digest stands in its place. So is each exchange of the history,
which keeps a trace true after a reply has been edited.
"""

import hashlib
import json
from itertools import chain
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _
from pydantic_core import to_json

from hooks.api.trace import Trace, read_step
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import NARRATION, Layout
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.wordings import Wording
from rooms.models import Message, TraceText, Turn, TurnTrace
from rooms.store.changes import RoomTransaction, lock_room

STEP_PARTS = ("kind", "at_ms", "script", "event", "detail")
TOLD_TO_MODEL = ("inject", "denyTool")

Stored = str | list[str]


class Texts(dict[str, str]):
    def put(self, text: str, sha256: str = "", shared_from: int = 300) -> Stored:
        """A shorter text stays in the record."""
        if len(text) < shared_from:
            return text
        digest = (sha256 or hashlib.sha256(text.encode()).hexdigest())[:24]
        self[digest] = text
        return [digest]

    def take(self, stored: Stored) -> str:
        return stored if isinstance(stored, str) else self[stored[0]]

    def put_parts(self, parts: dict[str, Any]) -> dict[str, Stored]:
        # This runs under the room's lock, and `json.dumps` takes four times as long over a large tree.
        return {name: self.put(to_json(part).decode()) for name, part in parts.items()}

    def put_prompt(self, layout: Layout) -> dict[str, list[Stored]]:
        system, latest = list(map(self.put, layout.system)), list(map(self.put, layout.latest))
        history = [self.put(to_json([one.said, one.reply]).decode(), shared_from=0) for one in layout.prompt.history]
        return {"system": system, "history": history, "latest": latest}

    def take_parts(self, stored: dict[str, Stored]) -> dict[str, Any]:
        return {name: json.loads(self.take(part)) for name, part in stored.items()}

    def take_prompt(self, stored: dict[str, list[Stored]]) -> dict[str, Any]:
        system, latest = ("\n\n".join(map(self.take, stored[part])) for part in ("system", "latest"))
        history = [{"said": said, "reply": reply} for said, reply in map(json.loads, map(self.take, stored["history"]))]
        return {"system": system, "history": history, "latest": latest}


def world_parts(snapshot: Snapshot, world: World) -> dict[str, Any]:
    """The world as scripts see it. Unlike `asdict`, `vars` does not copy a large tree."""
    variables = snapshot.variables(world)
    return vars(variables) | {"characters": list(map(vars, variables.characters))} | world.parts("traced")


def setting_of(pending: PendingTurn) -> dict[str, Any]:
    """What else it takes to play the turn again, and to compare the two."""
    snapshot = pending.snapshot
    world, declared = snapshot.world, snapshot.declared
    return {
        "locale": snapshot.locale,
        "pace": snapshot.pace,
        "inputs": [[actor.id, actor.name, text] for actor, text in snapshot.inputs],
        "cue": snapshot.cue,
        "players_roll": snapshot.players_roll,
        "declarations": world.declarations.dumped,
        "declared_by": world.declared_by,
        "commands": {name: script for name, (script, _command) in declared.commands.items()},
        "tools": {name: script for name, (script, _tool) in declared.tools.items()},
        "shape": world.tree.shape,
        "pictures": snapshot.pictures,
        "cards": snapshot.card_versions,
        "closed": world.closed,
        "facts": world.fact_texts,
        # A human keeper can edit the message later.
        "reply": pending.reply,
    }


def mark_as_failed(trace: Trace) -> None:
    """A turn that fails keeps nothing. Only what the model was told has had its effect."""
    trace.roll_back(0, _("rolled back, because the turn failed"), keep=TOLD_TO_MODEL)


def store_record(change: RoomTransaction, turn: Turn, pending: PendingTurn, after: World) -> None:
    snapshot, layout, texts = pending.snapshot, pending.layout, Texts()
    earlier, later = world_parts(snapshot, snapshot.world), world_parts(snapshot, after)
    before = texts.put_parts(earlier)
    record = {
        "seed": snapshot.seed,
        "now_ms": snapshot.now_ms,
        "model": snapshot.endpoint.model if snapshot.endpoint and layout else "",
        "scripts": [[script.name, texts.put(script.source, script.digest)] for script in snapshot.scripts],
        "before": before,
        "after": before | texts.put_parts({name: part for name, part in later.items() if part is not earlier[name]}),
        "setting": texts.put_parts(setting_of(pending) if snapshot.scripts else {}),
        "prompt": layout and texts.put_prompt(layout),
        "referee_model": getattr(snapshot.referee_endpoint, "model", ""),
        "referee_prompts": [[step, texts.put_prompt(each)] for step, each in pending.layouts if step != NARRATION],
        "steps": [[step.kind, step.at_ms, step.script, step.event, step.detail] for step in pending.trace.steps],
    }
    # The latest trace is never pruned, so its texts are there. They are nearly all that this one needs.
    new = texts.keys() - set(change.state.trace_digests)
    rows = [TraceText(room=change.room, digest=digest, text=texts[digest]) for digest in new]
    TraceText.objects.bulk_create(rows, ignore_conflicts=True)
    TurnTrace.objects.create(turn=turn, room=change.room, record=record, digests=list(texts))
    change.save(trace_digests=list(texts))


def read_record(turn: Turn) -> dict[str, Any] | None:
    """None if the turn has not ended, never began, or its trace has been pruned."""
    if not (trace := TurnTrace.objects.filter(turn=turn).first()):
        return None
    rows = TraceText.objects.filter(room_id=turn.room_id, digest__in=trace.digests)
    texts = Texts(rows.values_list("digest", "text"))
    record: dict[str, Any] = trace.record
    return record | {
        "scripts": [{"name": name, "source": texts.take(source)} for name, source in record["scripts"]],
        "before": texts.take_parts(record["before"]),
        "after": texts.take_parts(record["after"]),
        "setting": texts.take_parts(record["setting"]),
        "prompt": record["prompt"] and texts.take_prompt(record["prompt"]),
        "referee_prompts": [
            {"step": step, **texts.take_prompt(stored)} for step, stored in record.get("referee_prompts", ())
        ],
        "steps": [dict(zip(STEP_PARTS, step, strict=True)) for step in record["steps"]],
    }


def read_wording(turn: Turn) -> Wording | None:
    """What a reworded turn plays again. For new words, that is the ruling of the latest wording."""
    is_new = turn.wording >= len(turn.wordings)
    source = Turn.objects.get(room_id=turn.room_id, number=turn.wordings[-1 if is_new else turn.wording])
    if not (record := read_record(source)):
        return None
    replies = source.messages.filter(kind=Message.Kind.REPLY)
    edited = next(((one.text, one.model_text or one.text) for one in replies if one.details.get("edited")), None)
    steps = [read_step(**step) for step in record["steps"]]
    online = {each["id"]: each["online"] for each in record["before"]["characters"]}
    return Wording(steps, record["seed"], record["now_ms"], online, is_new, None if is_new else edited)


def is_pruning_due(number: int) -> bool:
    """Pruning goes in batches, so a room holds up to a tenth more traces than the setting says."""
    return number % min(settings.TRACES_KEPT // 10 + 1, 25) == 0


def prune(room_id: int) -> None:
    with lock_room(room_id) as change:
        traces = TurnTrace.objects.filter(room_id=room_id).order_by("-pk")
        digests = dict(traces.values_list("pk", "digests"))
        kept = list(digests)[: settings.TRACES_KEPT]
        if len(kept) < len(digests):
            traces.filter(pk__lt=kept[-1]).delete()
            unused = set(chain(*digests.values())).difference(*(digests[pk] for pk in kept))
            change.room.trace_texts.filter(digest__in=unused).delete()
