"""The tools with which the AI Keeper looks things up and remembers: story, lore, facts and the campaign's books."""

from collections.abc import Sequence
from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import StringConstraints

from cards.prompt import lookup
from cards.prompt.prepared import PreparedCard, PromptSection
from cards.prompt.sealed import SealedLore
from hooks.api.events import StepName
from hooks.base.errors import Refusal
from hooks.base.json_data import INVENTORY, Write
from hooks.base.text import find_by_name
from hooks.session import HookSession
from rooms.game.edits import Edit
from rooms.game.facts import MAX_FACT_LENGTH
from rooms.game.journal import JournalEntry, Kind, Text, Title, addressed
from rooms.game.world import World
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import for_keepers
from rooms.keeper.prompt.wording import card_sections, private_handouts, sealed_sections, without_handouts
from rooms.keeper.snapshot import Snapshot
from rooms.keeper.tools.base import Name, tool

MAX_SECTIONS_READ = 10

Query = Annotated[str, StringConstraints(min_length=1, max_length=500)]
FactText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_FACT_LENGTH)]


@tool(is_lookup=True)
async def search_story(context: TurnContext, *, query: Query) -> str:
    """Search all earlier turns by keywords. Players see nothing."""
    search = context.pending.search_story
    return "\n\n".join(await search(query) if search else []) or "No earlier turn has those words."


@tool(is_lookup=True, needs=lambda snapshot, step: any(prepared.card.entries for prepared in snapshot.cards))
async def read_lore(context: TurnContext, *, query: Query) -> str:
    """Read lore by its title or keywords, before you invent what it may cover. Players see nothing."""
    lore = context.sealed_lore
    found = card_sections(await look_up(context, query, lore.open_cards, context.session))
    if context.step == "ruling":
        found += sealed_sections(await look_up(context, query, lore.sealed_cards, context.sealed_session))
    else:
        found = without_handouts(found, private_handouts(context.snapshot, context.pending.before_reply))
    return "\n\n".join(found) or "No lore has those words."


def has_sealed_lore(snapshot: Snapshot, step: StepName | None) -> bool:
    """Without the referee, nothing is sealed."""
    return bool(step and SealedLore(snapshot.cards, snapshot.world.revealed).sealed_cards)


@tool(steps=("ruling",), needs=has_sealed_lore)
async def reveal(context: TurnContext, *, title: Query) -> str:
    """Open a sealed section to the narrator for good, once the characters have found it out."""
    before = context.sealed_lore
    title, keys = before.keys_of(title.removeprefix("Sealed:"))
    context.pending.edit_with(World.reveal, keys, context.snapshot.number)
    notice = _("The ruling has revealed “%(title)s” to the narrator.") % {"title": title}
    context.pending.after_reply.append(for_keepers(notice, level="info"))
    # The turn's lore has been composed already, so this narration reads the section here.
    now = context.sealed_lore
    opened = [each for each in before.titles if each not in now.titles][:MAX_SECTIONS_READ]
    sections = [item for each in opened for item in await look_up(context, each, now.open_cards, context.session)]
    texts = [f"{item.title}\n{item.text}" for item in dict.fromkeys(sections)]
    return "\n\n".join(["The characters have found this out, and it may now be told.", *texts])


async def look_up(
    context: TurnContext, query: str, cards: Sequence[PreparedCard], session: HookSession
) -> list[PromptSection]:
    scene = context.snapshot.scene(context.pending.world)
    return await lookup.read_lore(query, cards, scene, session, context.pending.trace)


@tool(steps=("narration",))
async def pin_fact(context: TurnContext, *, fact: FactText) -> str:
    """Pin one short fact that you must never forget. Players see nothing."""
    context.pending.edit_with(World.pin, fact, context.snapshot.number)
    return "Pinned."


@tool(steps=("narration",))
async def unpin_fact(context: TurnContext, *, text: FactText) -> str:
    """Remove a pinned fact that no longer holds. Players see nothing."""
    if not (fact := find_by_name(text, context.pending.world.fact_texts, str)):
        raise Refusal("No pinned fact has those words.")
    context.pending.edit_with(World.unpin, fact)
    return f"Unpinned: {fact}"


def keeps_books(snapshot: Snapshot, step: StepName | None) -> bool:
    """A SillyTavern card usually keeps books of its own."""
    return snapshot.is_refereed or snapshot.journal_with_cards or all(one.card.notes for one in snapshot.cards)


@tool(steps=("record",), needs=keeps_books)
async def journal(context: TurnContext, *, kind: Kind, title: Title, text: Text, done: bool = False) -> str:
    """Note a named person or place, a clue or a goal in the players' journal: only what they have learnt. The same
    title replaces its entry, so keep what still holds. done closes a goal."""
    entry = JournalEntry(kind=kind, title=" ".join(title.split()), text=text, done=done, turn=context.snapshot.number)
    context.pending.edit_with(World.write_entry, addressed(entry, context.snapshot.audience))
    return "Noted."


@tool(steps=("record",), needs=keeps_books)
async def change_item(context: TurnContext, *, of: Name, item: Name, count: int) -> str:
    """Give a player's character an item or money, or take it away with a negative count."""
    owner, pending = context.find(of), context.pending
    path = (INVENTORY, pending.world.item_called(owner.id, item))
    pending.write(Write("add", path, count, of=owner.id))
    return f"{owner.name} now has {pending.world.read(path, owner.id)} × {path[1]}."


@tool(steps=("record",), needs=keeps_books)
async def set_alarm(context: TurnContext, *, at: Name, note: Text) -> str:
    """Set a deadline (at: 23:00, D2 09:00 or +2 hours). You get the note when the clock reaches it. Players see
    nothing."""
    context.pending.edit(Edit(lambda world: world.set_alarm(at, note), has_words=False))
    return "Set."
