"""What the panels of a room's live pages show."""

import hashlib
import json
from functools import partial
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import QueryDict
from django.template.defaultfilters import yesno

from cards.macros.syntax import name_user
from cards.models import Card
from cards.reports import status_branches
from cards.values.declarations import Declaration
from hooks.base.paths import ROOTS, Path
from hooks.base.text import fold
from hooks.models import Skill
from rooms.actions import openings, scripts, sheets, variables, watching
from rooms.game.audience import names_in
from rooms.game.creatures import creatures_for, labels_of
from rooms.game.exposure import ExposureIndex, shown_leaves
from rooms.game.world import World
from rooms.models import ImportedCard, Message, Room, Turn
from rooms.store.kept import KeptRoom, RoomCard, read_room
from rooms.store.members import Member
from rooms.store.table import awaited, latest_turns, open_asks
from rooms.store.throttle import is_over_budget
from rooms.story.values import Item, Values, as_text

Context = dict[str, Any]
Kind = Message.Kind

ENTRIES_SHOWN = 10
TURNS_SHOWN = 5
LINES_PER_PAGE = 30
LEAVES_PER_PAGE = 50
TOKENS = ("input_tokens", "cached_tokens", "output_tokens")
# A narration's words come again as its reply, and only the table draws a script's blocks.
LEFT_OUT = (*Message.UNSENT, Kind.BLOCKS, Kind.PANEL)
KEEPERS_WORDS = (Kind.OPENING, Kind.REPLY, Kind.ASIDE, Kind.ANSWER, *Message.HANDOUTS, Kind.RECAP)
MAX_BRANCHES_OFFERED = 300
VALUES_IN_SUMMARY = 3

indented = partial(json.dumps, ensure_ascii=False, indent=2)


def version_of(room: Room) -> str:
    """Nearly every change to a room takes an event's number. The rest that a keeper would miss are read here."""
    cards = list(room.imported_cards.values_list("regexes_off", "report__message"))
    parts = [room.state.last_event, room.state.tokens_today, room.link_hash, list(room.keepers.all()), cards]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def all_panels(keeper: Member, query: QueryDict) -> Context:
    world = variables.read_world(keeper)
    values = Values(world, keeper.room.locale, watching.user_of(keeper))
    return {
        **story_panel(keeper.room, query.get("before", ""), values.user),
        **read_room(keeper.room.pk, what_is_awaited),
        **turns_panel(keeper.room),
        **values_panels(values, query),
        **people_panels(keeper, values),
        **cards_panel(keeper, world),
        **scripts_panels(keeper),
        "journal": list(islice(world.entries_for(keeper), ENTRIES_SHOWN)),
        "world": world,
    }


def story_panel(room: Room, before: str, user: str) -> Context:
    """A keeper sees every line. `earlier` is what `before` takes for the page of earlier lines, if there are any."""
    messages = room.messages.standing().exclude(kind__in=LEFT_OUT).with_turn_numbers().order_by("-seq")
    if before.isdecimal() and len(before) < 19:
        messages = messages.filter(seq__lt=int(before))
    found = list(messages[: LINES_PER_PAGE + 1])
    shown = found[:LINES_PER_PAGE][::-1]
    return {
        "lines": [story_line(message, user) for message in shown],
        "earlier": shown[0].seq if len(found) > LINES_PER_PAGE else None,
    }


def what_is_awaited(kept: KeptRoom) -> Context:
    return {
        "open_turns": list(kept.open_turns),
        "awaited": [seat.speaker for seat in awaited(kept)],
        "rollers": sorted({ask.roller for _hold, ask in open_asks(kept)}),
        "is_over_budget": is_over_budget(kept.state),
    }


def story_line(message: Message, user: str) -> Context:
    return {
        "message": message,
        "text": name_user(message.text, user) if message.kind == Kind.OPENING else message.text,
        "is_markdown": message.kind in KEEPERS_WORDS,
        "is_editable": message.kind in (Kind.OPENING, Kind.REPLY),
        "is_failure": message.kind == Kind.NOTICE and message.turn and message.turn.status in Turn.UNFINISHED,
        # None for everyone, and empty for keepers alone.
        "seen_by": None if message.audience is None else names_in(message.audience),
    }


def turns_panel(room: Room) -> Context:
    # Summaries, recaps and turns that were taken back cost tokens too.
    sums = {name: Sum(name, default=0) for name in TOKENS}
    spent = [rows.aggregate(**sums) for rows in (room.turns, room.summaries, room.recaps)]
    return {
        "turns": room.turns.defer("undo_patch").prefetch_related("messages").order_by("-number")[:TURNS_SHOWN],
        "latest_turn": next(iter(latest_turns(room.pk, 1)), None),
        "usage": {name: sum(part[name] for part in spent) for name in TOKENS},
    }


def values_panels(values: Values, query: QueryDict) -> Context:
    world = values.world
    leaves, rules = list(world.tree.leaves()), ExposureIndex(world.exposure)
    if wanted := fold(query.get("q", "")):
        leaves = [(path, value) for path, value in leaves if wanted in fold(path_text(path))]
    page = Paginator(leaves, LEAVES_PER_PAGE).get_page(query.get("page"))
    return {
        "variables": [variable_row(item, world) for item in values.variables("keeper")],
        "sheet_variables": [(name, one.label_in(values.locale)) for name, one in sheet_variables(world).items()],
        "leaves": page,
        "leaf_rows": [leaf_row(values, rules, path, value) for path, value in page],
    }


def variable_row(item: Item, world: World) -> Context:
    name = item["id"]
    return item | {"options": options_of(world.declarations[name]), "version": variables.variable_version(world, name)}


def leaf_row(values: Values, rules: ExposureIndex, path: Path, value: Any) -> Context:
    """Its form needs the path and the value as they are stored, and not as a seat reads them."""
    stored = {"id": path_text(path), "label": " › ".join(path), "value": value, "seen": json.dumps(value)}
    return values.leaf(path, value) | stored | {"hidden": not rules.shows(path, value)}


def people_panels(keeper: Member, values: Values) -> Context:
    seats, world = list(keeper.room.seats.with_presence()), values.world
    characters = [character for character, _values in sheets.list_sheets(keeper)]
    return {
        "seats": seats,
        "players": [seat for seat in seats if not seat.is_keeper],
        "characters": [(one, sheet_summary(values, one.sheet_id)) for one in characters],
        "inventories": [(one.name, world.inventory_text(one.sheet_id)) for one in characters],
        "creatures": [(one, labelled_values(one, values)) for one in creatures_for(world, is_keeper=True)],
    }


def sheet_summary(values: Values, of: str) -> list[Item]:
    """A rule system declares what matters most first. Whatever the latest turn changed joins those."""
    sheet = values.sheet(of, "keeper")
    first = list(islice(sheet, VALUES_IN_SUMMARY))
    has_changed = any(owner == of for owner, _path in values.changes)
    return [*first, *(item for item in sheet if "changed" in item)] if has_changed else first


def labelled_values(creature: Item, values: Values) -> list[tuple[str, Any]]:
    labels = labels_of(values.world, creature["id"], values.locale)
    return [(labels[name], value) for name, value in creature["values"].items()]


def cards_panel(keeper: Member, world: World) -> Context:
    imports = list(keeper.room.imported_cards.select_related("card").defer("card__content"))
    own = Card.objects.filter(owner=keeper.account, name__in=[imported.name for imported in imports])
    newest = {card.name: card for card in own.defer("content").order_by("updated_at")}
    choices = [] if openings.has_begun(keeper.room.pk) else openings.list_openings(keeper)
    has_choice = not all(choice.is_current for choice in choices)
    return {
        "cards": [card_row(imported, newest.get(imported.name), world) for imported in imports],
        "openings": choices if has_choice else [],
        "has_opening": any(choice.is_current for choice in choices),
    }


def card_report(keeper: Member, imported: ImportedCard) -> Context:
    return {
        "card": RoomCard(imported),
        "row": card_row(imported, None, variables.read_world(keeper)),
        # A co-keeper's card has no page that this keeper may open.
        "is_readable": Card.objects.usable_by(keeper.account).filter(pk=imported.card_id).exists(),
    }


def card_row(imported: ImportedCard, newest: Card | None, world: World) -> Context:
    """`newest` is the latest version in the keeper's library. `status` is what a status page's report offers."""
    card, ready = imported.card, RoomCard(imported)
    named = status_branches(ready.card_scripts, world.tree)
    status = [] if named is None else branches_to_offer(world, named)
    return {
        "imported": imported,
        "has_notes": ready.prepared.card.notes is not None,
        "newer": newest if newest and newest.updated_at > card.updated_at and newest.digest != card.digest else None,
        "status": status,
        "is_status_hidden": bool(status) and not any(branch["is_shown"] for branch in status),
    }


def scripts_panels(keeper: Member) -> Context:
    hits = scripts.count_limit_hits(keeper)
    return {
        "skills": keeper.room.enabled_skills.select_related("skill"),
        # A co-keeper's skill has no page that this keeper may open.
        "readable_skills": Skill.objects.usable_by(keeper.account).values_list("pk", flat=True),
        "scripts": [(status, hits[status.hook.name]) for status in scripts.list_scripts(keeper)],
        "why_no_scripts_run": "" if settings.ENABLE_JAVASCRIPT else scripts.switched_off(),
    }


def sheet_variables(world: World) -> dict[str, Declaration]:
    """Without scripts' own bookkeeping."""
    return {name: one for name, one in world.declarations.items() if one.per == "character" and not one.internal}


def options_of(declared: Declaration | None) -> list[tuple[str, str]]:
    """Each with its label. There are none for a value that is typed in."""
    if declared and declared.kind == "bool":
        return [(as_text(truth), readable(truth)) for truth in (True, False)]
    return [(option, option) for option in declared.options] if declared and declared.kind == "enum" else []


def readable(value: Any) -> str:
    return str(yesno(value)) if isinstance(value, bool) else as_text(value)


def branches_to_offer(world: World, named: list[Path]) -> list[Context]:
    """The branches that a status page names, and then the roots of which it names nothing."""
    roots = {path[0] for path in named}
    others = [(key,) for key in world.tree.data if key not in roots and not key.startswith("$")]
    leaves = shown_leaves(world.tree, world.exposure)
    shown = {path[: depth + 1] for path, _value in leaves for depth in range(len(path))}
    offered = [*named, *others][:MAX_BRANCHES_OFFERED]
    return [
        {"name": path_text(path), "label": " › ".join(path), "is_named": path[0] in roots, "is_shown": path in shown}
        for path in offered
    ]


def path_text(path: Path) -> str:
    """The text that `parse_path` reads as this path, whatever its keys hold."""
    if path and path[0] in ROOTS:
        path = (*ROOTS, *path)
    return "".join(map(key_text, path)).removeprefix(".")


def key_text(key: str) -> str:
    if key and key == key.strip() and set(key).isdisjoint('.["*'):
        return f".{key}"
    return f"['{key}']" if '"' in key else f'["{key}"]'
