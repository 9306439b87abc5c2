"""The built-in tools, in the order in which a model is offered them. `of` names the player whose sheet is meant."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import Field, JsonValue, StringConstraints, WithJsonSchema

from cards.prompt import lookup
from cards.prompt.prepared import PreparedCard, PromptSection
from cards.prompt.sealed import SealedLore
from cards.replies.reply import read_reply
from cards.values.declarations import parse_declaration
from cards.values.literals import without_private_keys
from cards.values.numbers import is_number
from hooks.api.effects import Rolled
from hooks.api.events import StepName
from hooks.base.errors import Refusal
from hooks.base.limits import MAX_CREATURE_NAME
from hooks.base.paths import INVENTORY, Path, Write, format_path, parse_path
from hooks.base.text import find_by_name, fold_name
from hooks.session.hook_session import HookSession
from rooms.game import clock, creatures
from rooms.game.audience import Audience, known_to, names_in
from rooms.game.dice.throws import as_percentile, judge_over, judge_under
from rooms.game.facts import MAX_FACT_LENGTH
from rooms.game.journal import JournalEntry, Kind, Text, Title, addressed
from rooms.game.lines import Line, LineKind
from rooms.game.world import World
from rooms.keeper.blocks import stored_handout
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import Edit, for_keepers
from rooms.keeper.prompt import wording
from rooms.keeper.snapshot import Snapshot, handout_called
from rooms.keeper.tools.base import DiceTool, ThrowDice, tool

MAX_SECTIONS_READ = 10

Name = Annotated[str, Field(max_length=120)]
Score = Annotated[int, Field(ge=-10_000, le=10_000)]
CreatureName = Annotated[str, Field(max_length=MAX_CREATURE_NAME)]
Statistics = Annotated[str, Field(max_length=4_000)]
Count = Annotated[int, Field(ge=0)]
WhisperText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=8_000)]
# Providers want one type for each argument, and models send what they like.
AnyValue = Annotated[JsonValue, WithJsonSchema({"type": "string"})]
AnyNumber = Annotated[JsonValue, WithJsonSchema({"type": "number"})]
Query = Annotated[str, StringConstraints(min_length=1, max_length=500)]
FactText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_FACT_LENGTH)]


@DiceTool
def roll_dice(
    context: TurnContext, throw_dice: ThrowDice, *, actor: Name = "", hidden: bool = False, expression: str
) -> Rolled:
    """Roll dice, such as 1d20+5 or 4d6kh3. Players see the roll, unless it is hidden."""
    return Rolled(throw_dice(as_percentile(expression)), roller_called(context, actor), to=() if hidden else None)


@DiceTool
def skill_check(
    context: TurnContext,
    throw_dice: ThrowDice,
    *,
    actor: Name = "",
    hidden: bool = False,
    skill_name: Name,
    target: Score | None = None,
    dc: Score | None = None,
    modifier: Score = 0,
) -> Rolled:
    """Roll a check. Give target (d100, roll under) or dc with modifier (d20, meet or beat). Players see the skill, the
    roll and its outcome, unless it is hidden."""
    if context.step == "ruling" and not dc:
        # Small models make a target up.
        target = score_on_sheet(context, actor, skill_name) or target
    # Some models send 0 for the one that they do not mean.
    if target is not None and not dc:
        throw = throw_dice("1d100")
        outcome = judge_under(throw.total, target)
    elif dc is not None and not target:
        throw = throw_dice(f"1d20{modifier:+}" if modifier else "1d20")
        target, outcome = dc, judge_over(throw.total - modifier, throw.total, dc)
    else:
        raise Refusal("Give either target (d100, roll under) or dc (d20, meet or beat).")
    return Rolled(throw, roller_called(context, actor), skill_name, target, outcome, to=() if hidden else None)


def roller_called(context: TurnContext, actor: str) -> str:
    """Any name will do, but a creature is given its own, so that its numbers are kept from the players."""
    names = [f" {fold_name(one['name'])} " for one in context.pending.world.creatures.values()]
    for wanted in (actor, re.sub(r"(?i)^(?:the|an?) ", "", actor)):
        if wanted and any(f" {fold_name(wanted)} " in name for name in names):
            return context.find(wanted).name
    return actor or context.snapshot.actor.name


def score_on_sheet(context: TurnContext, actor: str, skill: str) -> int | None:
    with suppress(Refusal):
        world, of = context.pending.world, context.find(actor or context.snapshot.actor.name).id
        if is_number(score := world.read((world.sheet_key(skill, of),), of)):
            return int(score)
    return None


@tool(steps=("ruling", "record"))
async def game_clock(context: TurnContext, *, action: Literal["show", "set", "advance"], value: str = "") -> str:
    """Show the game's time, set it (value: 1926-03-15 14:00, or D1 09:00) or advance it (value: +30 minutes). Players
    see the clock."""
    pending = context.pending
    if action == "set":
        pending.edit_with(World.set_clock, clock.read_face(value))
    elif action == "advance":
        pending.advance_clock(value, clock.read_delta(value))
    return f"It is now {pending.world.clock}." if pending.world.clock else "The clock has not been set."


@tool()
async def whisper(context: TurnContext, *, to: Name, text: WhisperText) -> str:
    """Tell one player something, or several (to: Ada, Bo). Only they see the text, just before your reply."""
    audience = audience_named(context, to)
    shown = await context.presenter.show(read_reply(text).narration)
    if shown.problem or not shown.text:
        raise Refusal("The text holds nothing that a player could read.")
    context.pending.before_reply.append(Line(LineKind.ASIDE, shown.text, audience=audience))
    return f"Only {', '.join(names_in(audience or ()))} will see it. Do not repeat it in your reply."


@tool(needs=lambda snapshot, step: snapshot.handouts)
async def show_handout(context: TurnContext, *, title: Name, to: Name = "") -> str:
    """Show a handout word for word, just before your reply. All players see it, or only those named in to."""
    snapshot = context.snapshot
    playable = handout_called(title, snapshot.handouts)
    audience = audience_named(context, to) if to else snapshot.audience
    fields = stored_handout(playable, snapshot.actor.name)
    context.pending.before_reply.append(Line(LineKind.HANDOUT, audience=audience, **fields))
    return f"The handout “{playable.handout.title}” is shown{known_to(audience)}. Do not copy it into your reply."


def audience_named(context: TurnContext, names: str) -> Audience:
    """One name, or several with commas between them."""
    is_one = any(names == participant.name for participant in context.snapshot.participants)
    parts = [names] if is_one else [part.strip() for part in re.split("[,，、]", names) if part.strip()]
    return context.pending.audience_of([context.find(name).id for name in parts or [names]])


def may_have_creatures(snapshot: Snapshot, step: StepName | None) -> bool:
    has_blocks = any(prepared.card.notes and prepared.card.notes.creatures for prepared in snapshot.cards)
    return bool(snapshot.world.declarations.sheet_defaults or snapshot.world.creatures or has_blocks)


@tool(steps=("ruling",), needs=may_have_creatures)
async def add_creature(context: TurnContext, *, name: CreatureName, count: Count = 1, stats: Statistics = "") -> str:
    """Bring in a foe or other creature before it rolls or is attacked. Leave stats out if the module has its stat
    block, or else give them as in: hp=11 dex=60. Several are numbered. Players never see its numbers."""
    pending, snapshot = context.pending, context.snapshot
    cards = [prepared.card for prepared in snapshot.cards]
    may_unseal = context.step == "ruling" or not context.sealed_lore.sealed_cards
    entries = creatures.read_statistics(name, stats, cards, may_unseal=may_unseal)
    # Some models send 0 for a number that they mean to leave out.
    names = creatures.new_names(pending.world, name, count or 1, [one.name for one in snapshot.participants])
    for new_name in names:
        pending.edit_with(creatures.add_creature, new_name, entries)
    values = creatures.values_of(pending.world, creatures.find_creature(pending.world, names[0]))
    return f"Added {', '.join(names)}, with {values or 'no numbers'}."


@tool(steps=("ruling",), needs=may_have_creatures)
async def remove_creature(context: TurnContext, *, name: CreatureName) -> str:
    """Take a creature out of the game once it has left the story."""
    context.pending.edit_with(creatures.drop_creature, creatures.find_creature(context.pending.world, name))
    return "Removed."


@tool(steps=("narration",))
async def define_variable(
    context: TurnContext,
    *,
    var_id: str,
    kind: Annotated[str, WithJsonSchema({"type": "string", "enum": ["number", "bool", "text", "enum"]})],
    label: str = "",
    visibility: Annotated[str, WithJsonSchema({"type": "string", "enum": ["player", "keeper"]})] = "player",
    minimum: AnyNumber = None,
    maximum: AnyNumber = None,
    default: AnyValue = None,
    options: list[str] | None = None,
) -> str:
    """Declare a new variable. Players see its label and value in their panel, unless visibility is keeper."""
    values = {"minimum": minimum, "maximum": maximum, "default": default, "options": options or []}
    declaration = parse_declaration({"id": var_id, "kind": kind, "label": label, "visibility": visibility, **values})
    world = context.pending.world
    if declaration.id in world.declarations or world.declared((declaration.id,)):
        raise Refusal(f"{declaration.id} is declared already. Change it with set_variable or adjust_variable.")
    world.check_maximum(declaration)
    context.pending.edit(Edit(lambda world: world.declare(declaration), declares=declaration.id))
    return value_at(context, (declaration.id,), None)


@tool(steps=("ruling", "record"))
async def set_variable(context: TurnContext, *, of: str = "", reason: str = "", var_id: str, value: AnyValue) -> str:
    """Set a declared variable, on a player's sheet if of names one. Players see it unless it is hidden."""
    require_declared(context, var_id, of)
    return await write(context, Write("set", (var_id,), value, event="set_variable", reason=reason), of)


@tool(steps=("ruling", "record"))
async def adjust_variable(
    context: TurnContext, *, of: str = "", reason: str = "", var_id: str, delta: AnyNumber
) -> str:
    """Add to a declared number. Players see it unless it is hidden."""
    require_declared(context, var_id, of)
    return await write(context, Write("add", (var_id,), delta, event="adjust_variable", reason=reason), of)


@tool(steps=("narration",), is_lookup=True)
async def get_stat(context: TurnContext, *, of: str = "", path: str = "") -> str:
    """Read stat_data at a path such as a.b.0, or a player's sheet if of names one. Players see nothing."""
    place, owner = locate(context, parse_path(path), of)
    if owner and not place:
        return json.dumps(context.pending.world.sheet_values(owner), ensure_ascii=False)
    if not context.pending.world.has(place, owner):
        raise Refusal(f"There is nothing at {format_path(place)}. Leave the path out to see it all.")
    return value_at(context, place, owner)


def has_tree(snapshot: Snapshot, step: StepName | None) -> bool:
    """Each tool that a small referee is offered makes its choice worse. A narrator without one may start a tree."""
    return step is None or bool(snapshot.world.tree.data)


@tool(steps=("ruling", "record"), needs=has_tree)
async def set_stat(context: TurnContext, *, of: str = "", reason: str = "", path: str, value: AnyValue) -> str:
    """Set a path in stat_data to a JSON value. Players see only their sheets and what a human keeper has shown."""
    return await write(context, Write("set", parse_path(path), value, event="set_stat", reason=reason), of)


@tool(steps=("ruling", "record"), needs=has_tree)
async def adjust_stat(context: TurnContext, *, of: str = "", reason: str = "", path: str, delta: AnyNumber) -> str:
    """Add to a number that exists in stat_data. Players see it as they do for set_stat."""
    place = parse_path(path)
    if not context.pending.world.has(*locate(context, place, of)):
        raise Refusal(f"There is nothing at {format_path(place)}. Check the path, or create it with set_stat.")
    return await write(context, Write("add", place, delta, event="adjust_stat", reason=reason), of)


def locate(context: TurnContext, path: Path, of: str) -> tuple[Path, str | None]:
    """The path as the world spells it, and the character whose sheet holds it, if any."""
    if (owner := context.owner_of(path, of)) and path:
        path = (context.pending.world.sheet_key(path[0], owner), *path[1:])
    return path, owner


def require_declared(context: TurnContext, name: str, of: str) -> None:
    world = context.pending.world
    path, owner = locate(context, (name,), of)
    if not (world.declared(path, owner) or (owner and world.has(path, owner))):
        known = ", ".join(world.declarations)[:2_000] or "none"
        raise Refusal(f"“{name[:80]}” is not declared. Use define_variable, or set_stat. Declared: {known}.")


async def write(context: TurnContext, asked: Write, of: str) -> str:
    path, owner = locate(context, asked.path, of)
    value = context.pending.world.typed(path, asked.value, owner)
    await context.write_for_model(replace(asked, path=path, value=value, of=owner))
    return value_at(context, path, owner)


def value_at(context: TurnContext, path: Path, owner: str | None) -> str:
    value = without_private_keys(context.pending.world.read(path, owner))
    return f"{format_path(path) or 'stat_data'} = {json.dumps(value, ensure_ascii=False)}"


@tool(is_lookup=True)
async def search_story(context: TurnContext, *, query: Query) -> str:
    """Search all earlier turns by keywords. Players see nothing."""
    search = context.pending.search_story
    return "\n\n".join(await search(query) if search else []) or "No earlier turn has those words."


@tool(is_lookup=True, needs=lambda snapshot, step: any(prepared.card.entries for prepared in snapshot.cards))
async def read_lore(context: TurnContext, *, query: Query) -> str:
    """Read lore by its title or keywords, before you invent what it may cover. Players see nothing."""
    lore = context.sealed_lore
    found = wording.card_sections(await look_up(context, query, lore.open_cards, context.session))
    if context.step == "ruling":
        found += wording.sealed_sections(await look_up(context, query, lore.sealed_cards, context.sealed_session))
    else:
        found = wording.without_handouts(
            found, wording.private_handouts(context.snapshot, context.pending.before_reply)
        )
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
    now, texts = context.sealed_lore, []
    for opened in list(dict.fromkeys(now.opened_since(before)))[:MAX_SECTIONS_READ]:
        # Where no entry has just that title, a look-up gives others that have its words.
        found = await look_up(context, opened, now.open_cards, context.session)
        texts += [f"{item.title}\n{item.text}" for item in found if wording.title_pattern(opened).search(item.title)]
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
