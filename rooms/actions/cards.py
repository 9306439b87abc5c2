"""World cards in a room: importing one, setting it up, and removing it."""

from copy import copy
from dataclasses import replace
from typing import IO, Any

from asgiref.sync import async_to_sync
from django.utils.translation import gettext as _

from cards.library import upload_card
from cards.machinery import Report, read_schema_upload, review
from cards.models import Card
from cards.mvu.tree import Tree
from cards.notes.report import describe_notes
from cards.schema import CardData
from hooks.errors import Refusal
from hooks.scripts import Script
from rooms.actions import openings
from rooms.actions.answers import Answer, card_facts
from rooms.actions.modules import set_up_module
from rooms.actions.scripts import script_warnings
from rooms.errors import Forbidden, Stale
from rooms.game.world import World
from rooms.models import HookScript, ImportedCard, RoomState
from rooms.store.changes import Change
from rooms.store.import_slots import import_slot
from rooms.store.members import Member, keeper_changing, require_keeper
from rooms.store.room_cards import RoomCard, imported_cards, room_card
from rooms.store.worlds import read_world
from rooms.turn.declarations import update_rules
from rooms.turn.log import TurnLog
from rooms.turn.stage import Stage

MAX_CARDS = 100


def import_file(keeper: Member, file: IO[bytes], filename: str) -> Answer:
    """Adds the file to the keeper's library, and imports it."""
    require_keeper(keeper)
    with import_slot(keeper):
        return install(keeper, upload_card(keeper.account, file, filename))


def import_world(keeper: Member, card: Card) -> Answer:
    """From the keeper's library."""
    require_keeper(keeper)
    if not Card.objects.usable_by(keeper.account).filter(pk=card.pk).exists():
        raise Forbidden(_("That card is not in your library."))
    with import_slot(keeper):
        return install(keeper, card)


def install(keeper: Member, card: Card) -> Answer:
    """Installs all of a card, or none of it. One of the same name is replaced, and the room keeps its progress."""
    room, user = keeper.room, openings.user_in(keeper.room)
    older = next((room_card(imported) for imported in imported_cards(room.pk) if imported.name == card.name), None)
    imported = copy(older.imported) if older else ImportedCard(room=room, name=card.name)
    imported.card, imported.has_defaults = card, True
    new = room_card(imported)
    data = new.prepared.card
    initial, problems = openings.initial_data(new, user)
    earlier = openings.initial_data(older, user)[0] if older else None

    # The sandbox is too slow for a transaction, so the card's code runs on a trial copy of the world.
    trial = read_world(room.pk)
    install_variables(trial, data, initial, earlier)
    defaults = openings.trial_log(room, new, trial)
    report = async_to_sync(fill_and_review)(new, defaults)
    state = RoomState.objects.filter(room=room).only("opening_patch").first()
    is_opening = data.greetings and state and openings.is_unopened(state)
    opening = openings.prepare_opening(room, new, 0, defaults.world) if is_opening else None

    scripts = [Script(f"{card.name}#{number}", source) for number, source in enumerate(data.scripts, 1)]
    with keeper_changing(keeper) as change:
        imported, warnings = store_card(change, card, scripts, older)
        with change.editing_world() as world:
            warnings += install_variables(world, data, initial, earlier)
            openings.apply_writes(world, defaults)
            if opening and openings.is_unopened(change.state):
                warnings += openings.open_story(change, world, imported, opening)
    warnings += [*card.warnings, *problems, *world.notices, *report.warnings, *openings.warnings_of(defaults)]
    warnings += set_up_module(keeper, data.notes, older.prepared.card.notes if older else None) if data.notes else []
    warnings += script_warnings(room.pk, scripts)
    message = "\n".join([summary_of(data, older, opening is not None), *report.runs, *describe_notes(data)])
    return store_report(keeper, imported, Answer(message, list(dict.fromkeys(warnings)), card_facts(data)), report)


async def fill_and_review(card: RoomCard, log: TurnLog) -> Report:
    async with Stage(log, {}) as stage:
        log.write_each(await stage.schemas.fill(log.world.tree))
        scene = replace(log.snapshot.scene(log.world), messages=[], message_count=0)
        return await review(card.machinery, card.prepared.card, log.world.tree, scene, stage.session)


def store_report(keeper: Member, imported: ImportedCard, answer: Answer, report: Report) -> Answer:
    """Beside the answer, it holds the branches that a status page names, and the addresses of schemas."""
    stored: dict[str, Any] = {"message": answer.message, "warnings": answer.warnings}
    stored |= {"status": report.status, "schema_urls": list(report.schema_urls)}
    with keeper_changing(keeper):
        ImportedCard.objects.filter(pk=imported.pk).update(report=stored)
    return answer


def store_card(
    change: Change, card: Card, scripts: list[Script], older: RoomCard | None
) -> tuple[ImportedCard, list[str]]:
    """A script that was switched off stays off, whether its place or its source has changed."""
    room = change.room
    if room.imported_cards.exclude(name=card.name).count() >= MAX_CARDS:
        raise Refusal(_("A room holds at most %(count)d cards and lorebooks.") % {"count": MAX_CARDS})
    imported, _is_new = room.imported_cards.update_or_create(
        name=card.name, defaults={"card": card, "has_defaults": True}
    )
    old_hooks, old_sources = list(imported.scripts.all()), older.prepared.card.scripts if older else []
    off = {text for hook in old_hooks if not hook.switched_on for text in (hook.name, hook.card_source)}
    imported.scripts.all().delete()
    hooks = HookScript.objects.bulk_create(
        HookScript(
            room=room,
            imported_card=imported,
            name=script.name,
            card_source=script.source,
            switched_on=off.isdisjoint([script.name, script.source]),
        )
        for script in scripts
    )
    pick_portrait(change)
    kept_sources = {*old_sources, *(script.source for script in scripts)}
    edited = _("%(script)s had been edited in this room, and the card's version has replaced it.")
    warnings = [edited % {"script": hook} for hook in old_hooks if hook.card_source not in kept_sources]
    warnings += [_("%(script)s stays switched off.") % {"script": hook} for hook in hooks if not hook.switched_on]
    return imported, warnings


def install_variables(world: World, card: CardData, initial: Tree, earlier: Tree | None) -> list[str]:
    tree = world.tree.copy()
    tree.adopt(initial, earlier=earlier)
    world.set_tree(tree, find_moves=False)
    warnings = []
    for declaration in card.declarations:
        known = world.declarations.get(declaration.id)
        narrowed = declaration.narrowed_to(known.visibility) if known else declaration
        if narrowed != declaration:
            warnings.append(_("%(name)s stays hidden from players, as it was in this room.") % {"name": declaration.id})
        world.declare(narrowed)
    return warnings


def remove_card(keeper: Member, name: str) -> Answer:
    """Takes away its lore and scripts, and its greeting if the story has not begun. The variables stay."""
    with keeper_changing(keeper) as change:
        cards = change.room.imported_cards
        if not (imported := cards.filter(name=name).first() or cards.filter(name__iexact=name).first()):
            raise Refusal(_("This room has no card “%(name)s”.") % {"name": name})
        if imported.greeting is not None and not openings.has_begun(change.room.pk):
            with change.editing_world() as world:
                openings.take_back_opening(change, world)
        imported.delete()
        pick_portrait(change)
    update_rules(keeper.room.pk)
    return Answer(_("%(name)s is removed. Its variables and the story stay.") % {"name": imported.name})


def switch_regex(keeper: Member, import_id: int, rule_id: str, on: bool) -> None:
    with keeper_changing(keeper) as change:
        imported = require_card(change, import_id)
        imported.regexes_off = sorted({*imported.regexes_off} - {rule_id} if on else {*imported.regexes_off, rule_id})
        imported.save(update_fields=["regexes_off"])


def upload_schema(keeper: Member, import_id: int, file: IO[bytes]) -> Answer:
    """Stands in for a schema that the card would load from a URL, and fills the tree with its defaults."""
    require_keeper(keeper)
    source = read_schema_upload(file.read())
    with keeper_changing(keeper) as change:
        imported = require_card(change, import_id)
        imported.schema_source = source
        imported.save(update_fields=["schema_source"])
    card = room_card(imported)
    defaults = openings.trial_log(keeper.room, card, read_world(keeper.room.pk))
    report = async_to_sync(fill_and_review)(card, defaults)
    with keeper_changing(keeper) as change, change.editing_world() as world:
        openings.apply_writes(world, defaults)
    warnings = list(dict.fromkeys([*report.warnings, *openings.warnings_of(defaults), *world.notices]))
    return store_report(
        keeper, imported, Answer("\n".join([_("The schema is saved."), *report.runs]), warnings), report
    )


def require_card(change: Change, import_id: int) -> ImportedCard:
    if not (imported := change.room.imported_cards.filter(pk=import_id).first()):
        raise Stale(_("This room no longer has that card."))
    return imported


def pick_portrait(change: Change) -> None:
    portraits = change.room.imported_cards.exclude(card__portrait="").values_list("card__portrait", flat=True)
    change.save(portrait=portraits.first() or "")
    change.refresh()


def summary_of(card: CardData, older: RoomCard | None, has_opened: bool) -> str:
    counts = card_facts(card) | {"variables": len(card.declarations), "openings": len(card.greetings)}
    summary = _("Imported %(name)s. Lore entries: %(entries)d. Scripts: %(hooks)d. Variables: %(variables)d.") % counts
    if older:
        summary += " " + _("It replaces the room's earlier card of that name, whose lore and scripts are gone.")
    if has_opened and len(card.greetings) > 1:
        summary += " " + _("It has %(openings)d openings: .opening lists them.") % counts
    return summary
