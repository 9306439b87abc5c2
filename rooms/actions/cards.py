"""World cards in a room: importing one, and removing it."""

from typing import IO

from django.utils.translation import gettext as _

from cards.library import prepared_card, upload_card
from cards.models import Card
from cards.mvu.tree import Tree
from cards.schema import CardData
from cards.split import describe_inert
from cards.start import initial_tree
from hooks.errors import Refusal
from hooks.scripts import Script
from rooms.actions.answers import Answer, card_facts
from rooms.actions.openings import draft_opening, is_unopened, open_story, user_in
from rooms.actions.scripts import script_warnings
from rooms.changes import Change, changing
from rooms.members import Member, require_keeper
from rooms.models import HookScript, ImportedCard, RoomState
from rooms.variables.store import editing_world, load_world
from rooms.variables.world import World

MAX_CARDS = 100


def import_file(keeper: Member, file: IO[bytes], filename: str) -> Answer:
    """Adds the file to the keeper's library, and imports it."""
    require_keeper(keeper)
    if not keeper.account:
        raise Refusal(_("The account that issued this seat has gone, so it has no library. Ask for a new seat."))
    return import_world(keeper, upload_card(keeper.account, file, filename))


def import_world(keeper: Member, card: Card) -> Answer:
    """Installs all of a card, or none of it. One of the same name is replaced, and the room keeps its progress."""
    require_keeper(keeper)
    room, prepared = keeper.room, prepared_card(card.digest)
    data = prepared.card
    initial, warnings = initial_tree(data, user=user_in(room), greeting=None)

    # Templates in the greeting run in the sandbox, which is too slow for the transaction. They see a rehearsal of it.
    state = RoomState.objects.get(room=room)
    draft = None
    if data.greetings and is_unopened(state):
        world = load_world(state, list(room.variables.all()))
        install_variables(world, data, initial)
        draft = draft_opening(room, prepared, 0, world)

    scripts = [Script(f"{card.name}#{number}", source) for number, source in enumerate(data.scripts, 1)]
    with changing(room.pk) as change:
        imported = install_card(change, card, scripts)
        with editing_world(change) as world:
            warnings += install_variables(world, data, initial)
            if draft and is_unopened(change.state):
                warnings += open_story(change, world, imported, draft)
    warnings = [*card.warnings, *warnings, *describe_inert(data), *script_warnings(room.pk, scripts)]
    answer = Answer(summary_of(data, draft is not None), warnings, card_facts(data))
    ImportedCard.objects.filter(pk=imported.pk).update(report={"message": answer.message, "warnings": warnings})
    return answer


def install_card(change: Change, card: Card, scripts: list[Script]) -> ImportedCard:
    room = change.room
    if room.imported_cards.exclude(name=card.name).count() >= MAX_CARDS:
        raise Refusal(_("A room holds at most %(count)d cards and lorebooks.") % {"count": MAX_CARDS})
    imported, _is_new = room.imported_cards.update_or_create(name=card.name, defaults={"card": card})
    imported.scripts.all().delete()
    HookScript.objects.bulk_create(
        HookScript(room=room, imported_card=imported, name=script.name, card_source=script.source) for script in scripts
    )
    pick_portrait(change)
    return imported


def install_variables(world: World, card: CardData, initial: Tree) -> list[str]:
    world.tree.adopt(initial)
    warnings = []
    for declaration in card.declarations:
        earlier = world.declarations.get(declaration.id)
        if earlier and earlier.visibility == "keeper" and declaration.visibility == "player":
            declaration = declaration.model_copy(update={"visibility": "keeper"})
            warnings.append(_("%(name)s stays hidden from players, as it was in this room.") % {"name": declaration.id})
        world.declare(declaration)
    return warnings


def remove_card(keeper: Member, name: str) -> Answer:
    """Takes away its lore and scripts. The story and the variables stay."""
    require_keeper(keeper)
    with changing(keeper.room.pk) as change:
        cards = change.room.imported_cards
        if not (imported := cards.filter(name=name).first() or cards.filter(name__iexact=name).first()):
            raise Refusal(_("This room has no card “%(name)s”.") % {"name": name})
        imported.delete()
        pick_portrait(change)
    return Answer(_("%(name)s is removed. Its variables and the story stay.") % {"name": imported.name})


def pick_portrait(change: Change) -> None:
    portraits = change.room.imported_cards.exclude(card__portrait="").values_list("card__portrait", flat=True)
    change.state.portrait = portraits.first() or ""
    change.save("portrait")
    change.refresh()


def summary_of(card: CardData, has_opened: bool) -> str:
    counts = card_facts(card) | {"variables": len(card.declarations), "openings": len(card.greetings)}
    summary = _("Imported %(name)s. Lore entries: %(entries)d. Scripts: %(hooks)d. Variables: %(variables)d.") % counts
    if has_opened and len(card.greetings) > 1:
        summary += " " + _("It has %(openings)d openings: .opening lists them.") % counts
    return summary
