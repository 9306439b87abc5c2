"""Stores a turn's trace, reads it back whole, and prunes old ones.

A long text, such as a card's part of the prompt, a script or the tree, is stored once per room however many turns use
it. In a stored record, a list that holds its digest stands in its place. History is stored as turn numbers.
"""

import hashlib
import json
from dataclasses import asdict
from typing import Any

from django.conf import settings

from hooks.trace import Step
from rooms.changes import changing
from rooms.keeper.prompt import Layout
from rooms.models import Event, TraceText, Turn, TurnTrace
from rooms.turn.ledger import Ledger
from rooms.turn.snapshot import PastTurn
from rooms.variables.world import World

SHARED_FROM = 300
# Feeds fetch an event within seconds of missing it, so only the latest passing events are of any use.
PASSING_EVENTS_KEPT = 500

Stored = str | list[str]


class Texts(dict[str, str]):
    def put(self, text: str) -> Stored:
        if len(text) < SHARED_FROM:
            return text
        digest = hashlib.sha256(text.encode()).hexdigest()[:24]
        self[digest] = text
        return [digest]

    def take(self, stored: Stored) -> str:
        return stored if isinstance(stored, str) else self[stored[0]]

    def put_world(self, world: World) -> dict[str, Stored]:
        parts = {
            "values": world.values,
            "tree": world.tree.data,
            "described": world.tree.described,
            "clock": world.clock,
        }
        return {name: self.put(json.dumps(part, ensure_ascii=False)) for name, part in parts.items()}

    def take_world(self, stored: dict[str, Stored]) -> dict[str, Any]:
        return {name: json.loads(self.take(part)) for name, part in stored.items()}


def store_record(turn_id: int, ledger: Ledger, after: World) -> None:
    snapshot, layout, texts = ledger.snapshot, ledger.layout, Texts()
    record = {
        "seed": snapshot.seed,
        "now_ms": snapshot.now_ms,
        "model": snapshot.endpoint.model if snapshot.endpoint else "",
        "scripts": [[script.name, texts.put(script.source)] for script in snapshot.scripts],
        "before": texts.put_world(snapshot.world),
        "after": texts.put_world(after),
        "prompt": layout
        and {
            "system": [texts.put(part) for part in layout.system],
            "opening": texts.put(layout.opening),
            "history": [turn.number for turn in layout.history],
            "latest": [texts.put(part) for part in layout.latest],
        },
        "steps": [[step.kind, step.at_ms, step.script, step.event, step.detail] for step in ledger.trace.steps],
    }
    known = TraceText.objects.filter(room_id=snapshot.room_id, digest__in=texts).values_list("digest", flat=True)
    new = texts.keys() - set(known)
    TraceText.objects.bulk_create(
        TraceText(room_id=snapshot.room_id, digest=digest, text=texts[digest]) for digest in new
    )
    TurnTrace.objects.create(turn_id=turn_id, room_id=snapshot.room_id, record=record, digests=list(texts))


def read_record(turn: Turn) -> dict[str, Any] | None:
    """None if the turn has not ended, never began, or its trace has been pruned."""
    if not (trace := TurnTrace.objects.filter(turn=turn).first()):
        return None
    texts = Texts(
        TraceText.objects.filter(room_id=turn.room_id, digest__in=trace.digests).values_list("digest", "text")
    )
    record: dict[str, Any] = trace.record
    return record | {
        "scripts": [{"name": name, "source": texts.take(source)} for name, source in record["scripts"]],
        "before": texts.take_world(record["before"]),
        "after": texts.take_world(record["after"]),
        "prompt": record["prompt"] and read_prompt(turn, record["prompt"], texts),
        "steps": [asdict(Step(*step)) for step in record["steps"]],
    }


def read_prompt(turn: Turn, stored: dict[str, Any], texts: Texts) -> dict[str, Any]:
    history = Turn.objects.filter(room_id=turn.room_id, number__in=stored["history"]).values_list(*PastTurn._fields)
    layout = Layout(
        system=[texts.take(part) for part in stored["system"]],
        opening=texts.take(stored["opening"]),
        history=sorted(map(PastTurn._make, history)),
        latest=[texts.take(part) for part in stored["latest"]],
    )
    return asdict(layout.prompt)


def is_pruning_due(number: int) -> bool:
    """Pruning goes in batches, so a room holds up to a tenth more traces than the setting says."""
    return number % min(settings.TRACES_KEPT // 10 + 1, 25) == 0


def prune(room_id: int) -> None:
    with changing(room_id) as change:
        room, state = change.room, change.state
        traces = dict(TurnTrace.objects.filter(room=room).order_by("-pk").values_list("pk", "digests"))
        kept = list(traces)[: settings.TRACES_KEPT]
        if len(kept) < len(traces):
            TurnTrace.objects.filter(room=room, pk__lt=kept[-1]).delete()
            used = {digest for pk in kept for digest in traces[pk]}
            room.trace_texts.filter(
                digest__in={digest for digests in traces.values() for digest in digests} - used
            ).delete()
        newest = state.last_event - PASSING_EVENTS_KEPT
        room.events.filter(kind=Event.Kind.PASSING, seq__range=(newest - 4 * PASSING_EVENTS_KEPT, newest)).delete()
