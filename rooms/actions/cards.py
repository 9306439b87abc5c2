"""World cards and modules in a room: importing one, and removing it."""

from copy import copy
from functools import partial
from typing import IO, Any

from django.utils.translation import gettext as _

from cards.formats.dialects import MAX_SCHEMA_BYTES
from cards.library import find_card, prepared_card, upload_card
from cards.models import Card
from cards.reports import Report, describe_changes, describe_notes, review, status_branches
from cards.schema import CardData
from cards.scripts.schemas import read_schema_upload
from hooks.api.scripts import Script
from hooks.base.errors import Refusal, Stale, require_found, require_unchanged
from hooks.base.paths import format_path
from hooks.base.text import find_by_name, fold
from hooks.models import Skill
from hooks.skills.library import find_skill, with_required
from rooms.actions import Answer, card_facts, openings, scripts, variables
from rooms.actions.modules import install_variables, modules_in, notes_of, open_chapter, set_up_module
from rooms.errors import Forbidden
from rooms.game.undo import take_back
from rooms.game.world import World
from rooms.keeper.pending import PendingTurn
from rooms.keeper.prompt.layout import DEFAULT_BUDGET
from rooms.models import ImportedCard, Room
from rooms.store.changes import RoomTransaction
from rooms.store.kept import RoomCard, imported_cards, prepared_cards, read_room, read_world, ready
from rooms.store.members import Member, editing_as_keeper, lock_as_keeper, require_keeper
from rooms.store.throttle import import_slot
from rooms.turn.declarations import read_ahead, store_rules, update_rules

MAX_CARDS = 100
# About what is left of a model's context for lore, after the instructions, the tools and the story.
LORE_SHARE = 0.55


def import_file(keeper: Member, file: IO[bytes], filename: str) -> Answer:
    """Adds the file to the keeper's library, and imports it."""
    require_keeper(keeper)
    with import_slot(keeper):
        return CardImport(keeper, upload_card(keeper.account, file, filename)).install()


def import_world(keeper: Member, card: Card, replaces: int | None = None) -> Answer:
    """From the keeper's library. `replaces` is the id of the version that an edit began from, whatever its name."""
    require_keeper(keeper)
    if not Card.objects.usable_by(keeper.account).filter(pk=card.pk).exists():
        raise Forbidden(_("That card is not in your library."))
    with import_slot(keeper):
        return CardImport(keeper, card, replaces).install()


def start_chapter(keeper: Member, name: str) -> Answer:
    """Takes a module of the room's, or else imports one from the keeper's library."""
    require_keeper(keeper)
    if module := find_by_name(name, modules_in(keeper.room.pk), lambda module: module.imported.name):
        return open_chapter(keeper, module)
    if not prepared_card((card := find_card(keeper.account, name)).digest).card.notes:
        raise Refusal(_("“%(name)s” is a card, and only a module can be a chapter."), name=card.name)
    answer = import_world(keeper, card)
    module = next(module for module in modules_in(keeper.room.pk) if module.imported.card_id == card.pk)
    # In a new room, the import has opened the story with it.
    return open_chapter(keeper, module) if module.imported.greeting is None else answer


def remove_card(keeper: Member, name: str, seen: int | None = None) -> Answer:
    """Takes away its lore and scripts, and its greeting if the story has not begun. The variables stay.

    `seen` is the id of the library's card that was on screen under that name.
    """
    with lock_as_keeper(keeper) as change:
        cards = change.room.imported_cards
        if not (imported := cards.filter(name=name).first() or cards.filter(name__iexact=name).first()):
            raise Refusal(_("This room has no card “%(name)s”."), name=name)
        require_unchanged(seen, imported.card_id, openings.cards_changed())
        if imported.greeting is not None and not openings.has_begun(change.room.pk):
            with change.editing_world() as world:
                openings.take_back_opening(change, world)
        imported.delete()
        pick_portrait(change)
    update_rules(keeper.room.pk)
    return Answer(_("%(name)s is removed. Its variables and the story stay.") % {"name": imported.name})


def show_status(keeper: Member) -> Answer:
    """Shows players the branches that the cards' status pages draw."""
    tree = variables.read_world(keeper).tree
    cards = ready(imported_cards(keeper.room.pk))
    if not (paths := [path for card in cards for path in status_branches(card.card_scripts, tree) or []]):
        raise Refusal(_("No card here has a status page that names its values. Use .var list, and then .var expose."))
    variables.show_branches(keeper, paths)
    return Answer(_("Players now see %(path)s.") % {"path": ", ".join(map(format_path, paths))})


def switch_regex(keeper: Member, import_id: int, rule_id: str, on: bool) -> None:
    with lock_as_keeper(keeper) as change:
        imported = change.room.imported_cards.filter(pk=import_id).first()
        imported = require_found(imported, _("This room no longer has that card."))
        imported.regexes_off = sorted({*imported.regexes_off} - {rule_id} if on else {*imported.regexes_off, rule_id})
        imported.save(update_fields=["regexes_off"])


def upload_schema(keeper: Member, import_id: int, file: IO[bytes]) -> Answer:
    """Stands in for a schema that the card would load from a URL, and fills the tree with its defaults."""
    trial, source = variables.read_world(keeper), read_schema_upload(file.read(MAX_SCHEMA_BYTES + 1))
    imported = next((one for one in imported_cards(keeper.room.pk) if one.pk == import_id), None)
    if not (imported and (imported.schema_source or RoomCard(imported).card_scripts.schema_urls)):
        raise Refusal(_("This room has no such card that loads a schema from an address."))
    imported.schema_source = source
    defaults, report = fill_and_review(keeper.room, RoomCard(imported), trial)
    with editing_as_keeper(keeper) as world:
        openings.require_same_card(imported)
        imported.save(update_fields=["schema_source"])
        defaults.apply_edits(world)
    warnings = list(dict.fromkeys([*report.warnings, *openings.warnings_of(defaults), *world.notices]))
    answer = Answer("\n".join([_("The schema is saved."), *report.runs]), warnings)
    return store_report(keeper, imported, answer, report)


class CardImport:
    """A card on its way into a room. Making one tries out the card's code, which is too slow for a transaction."""

    def __init__(self, keeper: Member, card: Card, replaces: int | None = None) -> None:
        room, older = keeper.room, find_older(keeper.room.pk, card, replaces)
        self.keeper, self.room, self.is_edit = keeper, room, bool(replaces)
        self.older, self.older_data = older, older.data if older else CardData(name="")
        self.imported = copy(older.imported) if older else ImportedCard(room=room)
        self.imported.name, self.imported.card = card.name, card
        self.card = RoomCard(self.imported)
        self.data = self.card.data
        waits = starts_story(self.data) and any(starts_story(other.card) for other in prepared_cards(room.pk))
        self.is_in_play = older.imported.is_in_play if older else not waits

        trial = read_world(room.pk)
        self.initial, problems = openings.initial_data(room, self.card, trial.tree)
        self.older_initial = openings.initial_data(room, older, trial.tree)[0] if older else None
        install_variables(trial, self.data, self.initial, self.older_data, self.older_initial)
        self.defaults, self.report = fill_and_review(room, self.card, trial)
        self.opening = self.prepare_opening(self.defaults.world.copy())

        self.warnings = [*card.warnings, *problems]
        self.skills = self.find_skills()
        own = [Script(f"{card.name}#{number}", source) for number, source in enumerate(self.data.scripts, 1)]
        self.scripts = [*(skill.script for skill in self.skills if skill.source.strip()), *own]
        self.declared = read_ahead(room.pk, self.scripts)

    def prepare_opening(self, world: World) -> openings.PreparedOpening | None:
        """The greeting that would open the room: the card's first, or the new version of the one that was chosen."""
        state, number = read_room(self.room.pk, lambda kept: kept.state), self.imported.greeting or 0
        if self.imported.greeting is not None and not openings.has_begun(self.room.pk):
            take_back(world, state.opening_patch)
        elif not openings.is_unopened(state):
            return None
        return openings.PreparedOpening(self.room, self.card, number, world) if self.data.greetings[number:] else None

    def find_skills(self) -> list[Skill]:
        """Those to enable. One that a keeper has disabled since the older version stays so."""
        enabled = {fold(slug) for slug in self.room.enabled_skills.values_list("skill__slug", flat=True)}
        account, skills = self.keeper.account, list[Skill]()
        for slug in (slug for slug in notes_of(self.data).skills if fold(slug) not in enabled):
            try:
                if slug in notes_of(self.older_data).skills:
                    message = _("The notes ask for the skill %(id)s, which is not enabled. Use .skill enable %(id)s.")
                    raise Refusal(message, id=slug)
                skills += with_required(account, find_skill(account, slug))
            except Refusal as refusal:
                self.warnings.append(str(refusal))
        return [skill for skill in dict.fromkeys(skills) if fold(skill.slug) not in enabled]

    def install(self) -> Answer:
        """Installs all of the card, or none of it. An older version is replaced, and the room keeps its progress."""
        data, older = self.data, self.older_data
        with lock_as_keeper(self.keeper) as change:
            has_played = change.state.turns_in_story > 0
            self.store_card(change)
            # An edit that leaves the scripts alone does not start them afresh.
            if not (self.is_edit and (older.name, older.scripts) == (data.name, data.scripts)):
                self.warnings += scripts.store_card_scripts(self.imported, data.scripts, older.scripts)
            with change.editing_world() as world:
                if self.is_in_play:
                    self.add_values_and_opening(change, world)
                for skill in self.skills:
                    with world.noting_refusal():
                        scripts.add_skill(change, skill)
            # The rules come before the module's characters, since they declare what is on their sheets.
            self.warnings += [*world.notices, *store_rules(change, self.declared)]
            if self.is_in_play:
                with change.editing_world() as world:
                    set_up_module(change, world, data, notes_of(older), sets_clock=not has_played)
                self.warnings += world.notices
        return store_report(self.keeper, self.imported, self.answer(has_played), self.report)

    def store_card(self, change: RoomTransaction) -> None:
        """Refuses if another import or a removal has come between, since this one was tried against `older`."""
        imported, others = self.imported, self.room.imported_cards.exclude(pk=self.imported.pk)
        if self.older:
            openings.require_same_card(self.older.imported)
        if others.filter(name=imported.name).exists():
            raise Stale(openings.cards_changed())
        if not Card.objects.filter(pk=imported.card_id).exists():
            raise Stale(_("That card is not in your library."))
        if not self.older and others.count() >= MAX_CARDS:
            raise Refusal(_("A room holds at most %(count)d cards and lorebooks."), count=MAX_CARDS)
        if not (self.older or self.is_in_play):
            imported.chapter = change.next_seq()
        imported.save(update_fields=["name", "card"] if self.older else None)
        pick_portrait(change)

    def add_values_and_opening(self, change: RoomTransaction, world: World) -> None:
        """Until the story begins, a greeting that has been rewritten replaces the one that opened the room."""
        install_variables(world, self.data, self.initial, self.older_data, self.older_initial)
        self.defaults.apply_edits(world)
        chosen = slice(0) if (number := self.imported.greeting) is None else slice(number, number + 1)
        if self.older_data.greetings[chosen] != self.data.greetings[chosen] and not openings.has_begun(self.room.pk):
            openings.take_back_opening(change, world)
            world.notify(_("The opening is changed."))
        if self.opening and openings.is_unopened(change.state):
            self.opening.open_story(change, world)

    def answer(self, has_played: bool) -> Answer:
        data, lines = self.data, [self.summary(), *self.report.runs]
        if data.notes:
            lines += describe_changes(data, self.older_data) if self.older else []
            lines += [*describe_notes(data), self.how_much_fits()]
        is_late = data.notes and ((data.notes.clock and has_played) or (data.greetings and not self.opening))
        if not self.is_in_play:
            message = _("This module is not in play. Start it with .chapter %(name)s.")
            self.warnings.insert(0, message % {"name": self.imported.name})
        elif is_late and not self.older:
            message = _("The room has begun, so this module's opening and clock wait. Start it with .chapter %(name)s.")
            self.warnings.insert(0, message % {"name": self.imported.name})
        warnings = [*self.warnings, *self.report.warnings, *openings.warnings_of(self.defaults)]
        warnings += scripts.script_warnings(self.room.pk, self.scripts)
        return Answer("\n".join(lines), list(dict.fromkeys(warnings)), card_facts(data))

    def summary(self) -> str:
        data, tree = self.data, self.defaults.world.tree if self.card.card_scripts.schemas else self.initial
        counts = {"variables": len(data.declarations), "openings": len(data.greetings)}
        sentences = [_("Imported %(name)s. Lore entries: %(entries)d. Scripts: %(hooks)d. Variables: %(variables)d.")]
        if leaves := sum(1 for _leaf in tree.leaves()):
            sentences.append(_("Values in the card tree, which players see only once you show them: %(leaves)d."))
        if self.older:
            sentences.append(_("It replaces the room's earlier card of that name."))
        if self.opening and len(data.greetings) > 1:
            sentences.append(_("It has %(openings)d openings: .opening lists them."))
        return " ".join(sentences) % (card_facts(data) | counts | {"leaves": leaves})

    def how_much_fits(self) -> str:
        budget = LORE_SHARE * (self.room.endpoint.context_tokens if self.room.endpoint else DEFAULT_BUDGET)
        if self.card.prepared.tokens < budget:
            return _("All of it fits in the AI Keeper's prompt.")
        message = _(
            "About %(percent)d%% fits in the AI Keeper's prompt at once: the start, and what matches the scene."
        )
        return message % {"percent": max(100 * budget / self.card.prepared.tokens, 1)}


def find_older(room_id: int, card: Card, replaces: int | None) -> RoomCard | None:
    cards = imported_cards(room_id, of_all_chapters=True)
    namesake = next((imported for imported in cards if imported.name == card.name), None)
    if replaces is None:
        # The same file may be named otherwise than when it was first read.
        older = namesake or next((imported for imported in cards if imported.card.original == card.original), None)
        return RoomCard(older) if older else None
    versions = (imported for imported in cards if imported.card_id in (replaces, card.pk))
    edited = require_found(next(versions, None), openings.cards_changed())
    if namesake not in (None, edited):
        raise Refusal(_("This room has another card called “%(name)s”. Choose another name."), name=card.name)
    return RoomCard(edited)


def starts_story(card: CardData) -> bool:
    """Such a module waits while another is in play. Notes without an opening or a clock only add to that one."""
    return bool(card.notes and (card.greetings or card.notes.clock))


def fill_and_review(room: Room, card: RoomCard, world: World) -> tuple[PendingTurn, Report]:
    work = partial(review, card.card_scripts, card.data)
    return openings.try_out(room, card, world, lambda turn, scene: work(turn.pending.world.tree, scene, turn.session))


def store_report(keeper: Member, imported: ImportedCard, answer: Answer, report: Report) -> Answer:
    """Beside the answer, it holds the branches that a status page names, and the addresses of schemas."""
    stored: dict[str, Any] = {"message": answer.message, "warnings": answer.warnings}
    stored |= {"status": report.status, "schema_urls": list(report.schema_urls)}
    with lock_as_keeper(keeper):
        ImportedCard.objects.filter(pk=imported.pk).update(report=stored)
    return answer


def pick_portrait(change: RoomTransaction) -> None:
    portraits = change.room.imported_cards.exclude(card__portrait="").values_list("card__portrait", flat=True)
    change.save(portrait=portraits.first() or "")
    change.refresh()
