"""How a card begins: its initial data and greeting in a keeper's import, or its character alone in a player's."""

import random
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

from django.utils.translation import gettext as _

from cards.formats.files.dialects import uid_order
from cards.lore.entry import Purpose
from cards.macros.expansion import Macros
from cards.macros.scene import Scene
from cards.macros.syntax import ANY_USER, Call, calls_in, name_user_in, parse
from cards.macros.text import CardText, MacroOwner, is_template, without_tags
from cards.macros.user_keys import UserKeys
from cards.prompt.expander import TextExpander
from cards.prompt.prepared import PreparedCard, lore_of, owner_of
from cards.replies.reader import Kind
from cards.replies.reply import Reply, read_reply
from cards.schema import CardData
from cards.values.tree import Tree, read_initial
from hooks.api.trace import Trace
from hooks.base.errors import OverLimit, Refusal
from hooks.base.json_data import Write
from hooks.session import HookSession

MAX_INITIAL_ENTRIES = 200
MAX_GREETING_BLOCKS = 16
MAX_DESCRIPTION_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class Opening:
    # What players see, and the same with the HTML comments, styles and scripts that the model reads.
    text: str = ""
    prompt_text: str = ""
    # The greeting's update commands, after its templates' writes.
    writes: list[Write] = field(default_factory=list)
    chat_variables: dict[str, Any] = field(default_factory=dict)


def initial_tree(card: CardData, *, user: str, greeting: int | None) -> tuple[Tree, list[str]]:
    """Data that cannot be read is a problem to report. Data past a limit is refused."""
    owner = owner_of(card)
    # The name goes in after parsing, because a player's name is not YAML.
    macros = Macros(Scene(user=ANY_USER, seed=random.getrandbits(32), room_seed=random.getrandbits(32)), owner)
    tree, problems = _book_tree(card, owner, macros)
    if card_text := _greeting(card, owner, greeting):
        own, own_problems = own_initial_data(read_reply(macros.preview(card_text)))
        tree, problems = own or tree, problems + own_problems
    return Tree.load(*name_user_in([tree.data, tree.shape], user)), problems


async def open_scene(prepared: PreparedCard, scene: Scene, session: HookSession, trace: Trace) -> Opening:
    card_text = _greeting(prepared.card, prepared.owner, scene.greeting)
    if card_text is None:
        return Opening(chat_variables=scene.chat_variables)
    # The name goes in after the update commands are read, because a player's name is not a command.
    expander = TextExpander([prepared], replace(scene, user=ANY_USER), session, trace)
    await expander.preload()
    greeting = read_reply(await expander.finished(card_text))
    for problem in own_initial_data(greeting)[1]:
        trace.warn(problem, code="update_skipped", script=card_text.name, event="opening")
    writes = expander.writes + [replace(write, script=card_text.name, event="opening") for write in greeting.writes]
    return Opening(
        text=greeting.narration.replace(ANY_USER, scene.user),
        prompt_text=greeting.prompt_text.replace(ANY_USER, scene.user),
        writes=list(map(UserKeys(scene.tree, scene.user).write, writes)),
        chat_variables=name_user_in(expander.macros.variables.stored, scene.user),
    )


def own_initial_data(greeting: Reply) -> tuple[Tree | None, list[str]]:
    """What replaces the card's [InitVar] data if the greeting has its own, and all of the greeting's problems."""
    blocks = (read_reply(block.body).blocks if block.tag.kind is Kind.UPDATE else [block] for block in greeting.blocks)
    sources, tree = [block.body for block in chain.from_iterable(blocks) if block.tag.kind is Kind.INITIAL], Tree()
    try:
        if len(sources) > MAX_GREETING_BLOCKS:
            raise Refusal(_("A greeting may have %(limit)d of these blocks at most."), limit=MAX_GREETING_BLOCKS)
        for source in sources:
            tree.overlay(read_initial(source))
    except Refusal as refusal:
        return None, [_("The greeting's <initvar> was skipped: %(problem)s") % {"problem": refusal}, *greeting.problems]
    return tree if sources else None, greeting.problems


def _book_tree(card: CardData, owner: MacroOwner, macros: Macros) -> tuple[Tree, list[str]]:
    sources = [item for item in lore_of(card, owner) if item.purpose is Purpose.INITIAL_TREE]
    if len(sources) > MAX_INITIAL_ENTRIES:
        raise OverLimit(_("The card has more than %(limit)d [InitVar] entries."), limit=MAX_INITIAL_ENTRIES)
    tree = Tree()
    for item in sorted(sources, key=lambda item: uid_order(item.entry.uid)):
        try:
            tree.overlay(read_initial(macros.preview(item.text)))
        except Refusal as refusal:
            message = _("The card’s initial data was not loaded, because of the entry “%(title)s”: %(problem)s")
            message %= {"title": item.title, "problem": refusal}
            if isinstance(refusal, OverLimit):
                raise OverLimit(message) from refusal
            return Tree(), [message]
    return tree, []


def _greeting(card: CardData, owner: MacroOwner, number: int | None) -> CardText | None:
    if number is None or not 0 <= number < len(card.greetings):
        return None
    return CardText(f"{card.name}: greeting {number + 1}", card.greetings[number], owner)


@dataclass(frozen=True, slots=True)
class CardCharacter:
    name: str
    description: str
    # What the card also had, for the import report.
    stripped: list[str]


def character_of(card: CardData) -> CardCharacter:
    if card.is_book:
        raise Refusal(_("This file is a lorebook and has no character. A keeper can import it as a world."))
    source = "\n\n".join(filter(None, map(str.strip, [card.description, card.personality])))
    kept = source[:MAX_DESCRIPTION_CHARACTERS]
    parts = parse(without_tags(kept))
    # The character's card calls whoever it talks to "user", and at a table that is anyone else.
    words = {"char": card.nickname.strip() or card.name, "user": "another player", "newline": "\n"}
    # Taking a macro out can join two halves of a tag.
    prose = without_tags("".join(words.get(part.name, "") if isinstance(part, Call) else part for part in parts))
    description = read_reply(prose).narration[:MAX_DESCRIPTION_CHARACTERS]

    notes = _left_out(card)
    has_macros = any(call.name not in words for call in calls_in(parts))
    if is_template(kept) or has_macros or description != prose.strip():
        notes.append(_("Templates, macros and update commands were taken out of the description."))
    if kept != source:
        notes.append(_("The description was cut to %(limit)d characters.") % {"limit": MAX_DESCRIPTION_CHARACTERS})
    return CardCharacter(without_tags(card.name).strip() or _("Untitled"), description, notes)


def _left_out(card: CardData) -> list[str]:
    counts = [
        (len(card.scripts), _("Scripts left out: %(count)d. Only a keeper’s world import installs them.")),
        (len(card.entries), _("Lore entries and initial data left out: %(count)d.")),
        (len(card.declarations), _("Variables left out: %(count)d.")),
        (len(card.greetings), _("Greetings left out: %(count)d.")),
        (card.extras.helper_scripts + card.extras.regex_scripts, _("Browser scripts left out: %(count)d.")),
    ]
    notes = [message % {"count": count} for count, message in counts if count]
    if card.scenario or card.examples or card.system_prompt or card.post_history or card.depth_prompt:
        notes.append(_("The card’s scenario, example dialogue and instructions to the model were left out."))
    return notes
