"""Builds each seat's `state` frame from a kept room.

It comes in two parts, because who is online changes far more often than the values do, and costs far less to read.
"""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from django.urls import reverse

from rooms.game.asks import HeldCall, Hold, calls_in, item_of
from rooms.game.audience import Addressee, Audience, Viewer, can_see
from rooms.game.commands import ScriptFeatures
from rooms.game.creatures import creatures_for, labels_of
from rooms.game.frames import KeeperFields, Presence, TableFields, You
from rooms.game.lines import LineKind
from rooms.game.sidebar import regions_for
from rooms.models import Room, Turn
from rooms.models.seat import PresentSeat
from rooms.store.kept import KeptRoom
from rooms.story.frames import encode, portrait, with_urls
from rooms.story.history import NO_TURN, lines_of
from rooms.story.values import Item, Values, flags, within_limit

# Enough to find the turn that a keeper's Retry button stands for.
TURNS_FOR_CONTROLS = 60
# More than a room's queue holds.
TURNS_SEARCHED = 300
# Its key in `waiting_since`. The others are the ids of asks.
ROUND = "round"
# Of the journal. `journal/` has the rest.
ENTRIES_SENT = 50


@dataclass(frozen=True)
class OpenTurn:
    number: int
    actor: str
    seat_id: int | None
    audience: Audience
    is_running: bool

    def actor_for(self, viewer: Viewer) -> str:
        return self.actor if can_see(viewer, self.audience) else ""


@dataclass(frozen=True)
class OpenAsk:
    audience: Audience
    # None if nobody plays the character any more.
    seat_id: int | None
    # As the frame's `asks` and `awaited` have it.
    item: Item
    roller: Item


@dataclass(frozen=True)
class TableState:
    presence: Presence
    # Fields of the frame: those that every seat gets, those for keepers, and each seat's `you`.
    common: TableFields
    for_keepers: KeeperFields
    seats: dict[int, You]
    party: list[Item]
    queue: list[OpenTurn]
    asks: list[OpenAsk]
    # Every turn up to this one has ended.
    settled_turn: int

    @property
    def running(self) -> OpenTurn | None:
        return next((turn for turn in self.queue if turn.is_running), None)


@dataclass(frozen=True)
class ValuesState:
    """The large parts are fields of the frame that are encoded already. Only seats that are online have theirs."""

    for_players: str
    for_keepers: str
    seats: dict[int, str]
    # By character id, the values that other players see, and those that keepers do.
    party: dict[int, list[Item]]
    party_for_keepers: dict[int, list[Item]]
    free_characters: list[Item]
    rules: ScriptFeatures


def fields_of(fields: Mapping[str, object]) -> str:
    return encode(fields)[1:-1]


def state_frame(viewer: Viewer, table: TableState, values: ValuesState, **extra: object) -> str:
    running, seat_id = table.running, viewer.number or 0
    active = running.seat_id if running and running.actor_for(viewer) else None
    sheets = values.party_for_keepers if viewer.is_keeper else values.party
    frame: dict[str, object] = {"type": "state", **table.common, **(table.for_keepers if viewer.is_keeper else {})}
    frame |= {"you": table.seats[seat_id], "free": values.free_characters, **extra}
    frame["party"] = [
        member | {"active": member["seat"] == active, "variables": sheets.get(member["id"], [])}
        for member in table.party
    ]
    frame["queue"] = [
        {"turn": turn.number, "actor": turn.actor_for(viewer), "running": turn.is_running} for turn in table.queue
    ]
    asks = [ask for ask in table.asks if can_see(viewer, ask.audience)]
    frame["asks"] = [ask.item for ask in asks if ask.seat_id == seat_id]
    frame["awaited"] = list({ask.roller["name"]: ask.roller for ask in asks}.values())
    parts = [fields_of(frame), values.for_keepers if viewer.is_keeper else values.for_players, values.seats[seat_id]]
    return "{" + ",".join(parts) + "}"


def table_state(kept: KeptRoom, *, for_keeper: bool = False) -> TableState:
    """It has the keepers' fields if one is online, or if it is read `for_keeper`."""
    state, room, seats, open_turns = kept.state, kept.room, kept.seats, kept.open_turns
    online = sum(seat.online for seat in seats)
    keeper: Literal["model", "rehearsal"] = "model" if room.endpoint else "rehearsal"
    common = TableFields(
        room=room.name,
        locale=room.locale,
        pace=room.pace,
        dice=room.dice,
        keeper=keeper,
        online=online,
        initiative=[],
        limits=kept.world.limits,
    )
    if state.portrait:
        common["portrait"] = portrait(state.portrait)["portrait"]
    if state.clock:
        common["clock"] = {"time": state.clock}
    if room.pace != Room.Pace.EACH:
        names = {seat.number: seat.speaker for seat in seats}
        declared = [names[seat_id] for seat_id in state.declared_seats if seat_id in names]
        common["round_number"] = state.round_number
        common["round"] = {"declared": declared, "waiting": [seat.speaker for seat in awaited(kept)]}
        if room.is_by_post:
            common["round"]["hours"] = room.post_hours
        if since := state.waiting_since.get(ROUND):
            common["round"]["due"] = datetime.fromtimestamp(int(since + room.post_hours * 3600), UTC).isoformat()
    players = [{"id": seat.number, "name": seat.speaker, "online": seat.online, "role": seat.role} for seat in seats]
    return TableState(
        presence={"type": "presence", "players": players, "online": online},
        common=common,
        for_keepers=keepers_fields(kept) if for_keeper or any(one.is_keeper and one.online for one in seats) else {},
        seats={seat.number: you(seat) for seat in seats},
        party=[party_member(seat) for seat in seats if not seat.is_keeper],
        queue=[
            OpenTurn(turn.number, turn.actor, turn.seat_id, turn.audience, turn.status == Turn.Status.RUNNING)
            for turn in open_turns
        ],
        asks=[shown_ask(kept, hold, ask) for hold, ask in open_asks(kept)],
        settled_turn=kept.settled_turn,
    )


def awaited(kept: KeptRoom) -> list[PresentSeat]:
    """The players whom the round is waiting for."""
    players = (seat for seat in kept.seats if not seat.is_keeper and (seat.online or kept.room.is_by_post))
    return [seat for seat in players if seat.number not in kept.state.declared_seats]


def waiting_since(kept: KeptRoom) -> dict[str, float]:
    """What a room that plays by post is waiting for, each with the Unix time at which it began to."""
    if not kept.room.is_by_post:
        return {}
    keys = [ROUND] if lines_of(kept.story, NO_TURN, LineKind.INPUT) and awaited(kept) else []
    keys += [ask.id for _hold, ask in open_asks(kept)]
    return {key: kept.state.waiting_since.get(key, time.time()) for key in keys}


def queued_picks(kept: KeptRoom) -> dict[str, str]:
    """The answers to asks that have been taken and are yet to be played, by the ids of their calls."""
    lines = (line for turn in kept.open_turns for line in lines_of(kept.story, turn.number, LineKind.PICK))
    return {of: pick for line in lines for of, pick in json.loads(line.model_text).items()}


def open_asks(kept: KeptRoom) -> list[tuple[Hold, HeldCall]]:
    picked = queued_picks(kept) if kept.world.asks else {}
    return [(hold, call) for hold, call in calls_in(kept.world) if call.is_open and call.id not in picked]


def shown_ask(kept: KeptRoom, hold: Hold, ask: HeldCall) -> OpenAsk:
    seat = next((seat for seat in kept.seats if seat.character.sheet_id == ask.roller_id), None)
    roller = {"name": seat.speaker if seat else ask.roller, "online": bool(seat and seat.online)}
    return OpenAsk(hold.audience, seat.number if seat else None, item_of(ask), roller)


def you(seat: PresentSeat) -> You:
    character = seat.character
    return You(
        id=seat.number,
        name=seat.name,
        role=seat.role,
        speaker=character.name,
        character=character.number,
        imported=character.is_imported,
        claimed=character.is_made_ahead,
    )


def party_member(seat: PresentSeat) -> Item:
    member = {"id": seat.character.number, "seat": seat.number, "name": seat.speaker, "online": seat.online}
    return member | portrait(seat.character.portrait.name)


def keepers_fields(kept: KeptRoom) -> KeeperFields:
    state = kept.state
    latest = latest_turns(state.room_id, TURNS_FOR_CONTROLS)
    ended = next((turn for turn in latest if turn.status in Turn.IN_TRANSCRIPT), None)
    # The oldest open turn is running, or is about to.
    playing = next((turn for turn in reversed(latest) if turn.status in Turn.OPEN), None)
    targets = {"undo": None if playing else ended, "retry": turn_to_retry(latest), "cancel": playing}
    fields: KeeperFields = {"controls": {name: turn.number for name, turn in targets.items() if turn}}
    fields["avoided"] = kept.world.avoided
    if ended:
        url = reverse("admin:rooms_turn_change", args=[ended.pk])
        fields["last_turn"] = {"number": ended.number, "warnings": ended.warnings, "url": url}
    if ended and not playing and ended.can_be_reworded:
        fields["wordings"] = {"turn": ended.number, "shown": ended.wording + 1, "count": ended.wording_count}
    if cap := state.room.token_cap:
        fields["budget"] = {"used": state.tokens_today, "cap": cap}
    return fields


def values_state(kept: KeptRoom, viewers: Sequence[PresentSeat]) -> ValuesState:
    def shared_fields(variables: list[Item], omitted: bool, *, is_keeper: bool) -> str:
        creatures = creatures_for(kept.world, is_keeper=is_keeper)
        for creature in creatures if is_keeper else ():
            creature["labels"] = labels_of(kept.world, creature["id"], kept.room.locale)
        return fields_of({"variables": variables, "creatures": creatures} | flags(omitted=omitted))

    values, shown = Values(kept.world, kept.room.locale, kept.user), kept.shown_leaves
    party = [seat.character.number for seat in kept.seats if not seat.is_keeper]
    for_keepers, party_for_keepers = "", {}
    if any(seat.is_keeper for seat in viewers):
        whole = within_limit(kept.world.tree.leaves())
        for_keepers = shared_fields(values.for_keepers(whole.items), whole.omitted, is_keeper=True)
        party_for_keepers = {number: values.for_party("keeper", str(number)) for number in party}
    return ValuesState(
        for_players=shared_fields(values.for_players(shown.items), shown.omitted, is_keeper=False),
        free_characters=[
            {"id": one.number, "name": one.name, "description": one.description} for one in kept.free_characters
        ],
        for_keepers=for_keepers,
        seats={seat.number: own_fields(kept, values, seat) for seat in viewers},
        party={number: values.for_party("player", str(number)) for number in party},
        party_for_keepers=party_for_keepers,
        rules=kept.rules,
    )


def own_fields(kept: KeptRoom, values: Values, seat: PresentSeat) -> str:
    """The seat's sidebar, sheet, inventory, journal and handouts, as encoded fields of the frame."""
    regions = [*regions_for(seat, kept.world.sidebar), *kept.state.rendered.get("seats", {}).get(str(seat.number), [])]
    reader = [Addressee(seat.number, "")]
    sidebar = [region | {"blocks": with_urls(region["blocks"], kept.room.pk, reader)} for region in regions]
    # One that was shown twice stands once.
    handouts = {one.title: one.encoded for one in kept.handouts if can_see(seat, one.audience)}
    sheet = encoded_sheet(kept, values, seat)
    journal = list(islice(kept.world.entries_for(seat), ENTRIES_SENT))
    own = fields_of({"sidebar": sidebar, "inventory": kept.world.items_of(seat.character.sheet_id), "journal": journal})
    return f'{own},"sheet":{sheet},"handouts":[{",".join(handouts.values())}]'


def encoded_sheet(kept: KeptRoom, values: Values, seat: PresentSeat) -> str:
    """A rule skill's sheet is most of the frame, and most turns leave it as it is."""
    of = seat.character.sheet_id
    if seat.is_keeper and of not in kept.world.sheets:
        return "[]"
    sources = values.sheet_sources(of)
    made_from, text = kept.encoded_sheets.get(seat.number, (None, ""))
    if made_from != sources:
        text = encode(list(values.sheet(of, "keeper" if seat.is_keeper else "owner")))
    kept.encoded_sheets[seat.number] = sources, text
    return text


def latest_turns(room_id: int, count: int = TURNS_SEARCHED) -> list[Turn]:
    """Newest first, without those that were undone, and the commands that a script only refused or answered."""
    turns = Turn.objects.filter(room_id=room_id).exclude(status=Turn.Status.UNDONE).order_by("-number")
    turns = turns.exclude(messages__kind=LineKind.ANSWER)
    return list(turns.defer("undo_patch", "warnings")[:count])


def turn_to_retry(latest: list[Turn]) -> Turn | None:
    """The oldest failed turn whose later ones were all queued before it failed, or else the latest if it has ended."""
    chosen = latest[0] if latest and latest[0].status in Turn.IN_TRANSCRIPT else None
    for index, turn in enumerate(latest):
        failed_at = turn.finished_at if turn.status in Turn.UNFINISHED else None
        if failed_at and all(later.created_at <= failed_at for later in latest[:index]):
            chosen = turn
    return chosen
