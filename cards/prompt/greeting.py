"""How a card begins: its initial data, and its greeting."""

import random
import re
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from cards.formats.dialects import uid_order
from cards.lore.entry import Lore, Purpose
from cards.macros.expansion import Macros, UserKeys
from cards.macros.scene import Scene
from cards.macros.syntax import ANY_USER, CardText, MacroOwner
from cards.prompt.expander import TextExpander
from cards.prompt.prepared import PreparedCard, owner_of
from cards.prompt.sealed import SealedLore
from cards.replies.reader import Kind
from cards.replies.reply import Reply, read_reply
from cards.schema import CardData
from cards.values.tree import Tree, read_initial
from hooks.api.trace import Trace
from hooks.base.errors import OverLimit, Refusal
from hooks.base.paths import Write
from hooks.session.hook_session import HookSession

MAX_INITIAL_ENTRIES = 200
MAX_GREETING_BLOCKS = 16
PLAIN_NAME = re.compile(r"[\w ·-]+")


class Opening(NamedTuple):
    # What players see, and the same with the HTML comments, styles and scripts that the model reads.
    text: str
    prompt_text: str
    # The greeting's update commands, after its templates' writes.
    writes: list[Write]
    chat_variables: dict[str, Any]


def initial_tree(card: CardData, greeting: int | None = None) -> tuple[Tree, list[str]]:
    """Data that cannot be read is a problem to report. Data past a limit is refused."""
    owner = owner_of(card)
    # The room puts the name in after parsing, because a player's name is not YAML.
    macros = Macros(Scene(user=ANY_USER, seed=random.getrandbits(32), room_seed=random.getrandbits(32)), owner)
    tree, problems = _book_tree(card, owner, macros)
    if greeting is None:
        return tree, problems
    own, own_problems = own_initial_data(read_reply(macros.preview(_greeting(card, owner, greeting))))
    return own or tree, problems + own_problems


async def open_scene(prepared: PreparedCard, scene: Scene, session: HookSession, trace: Trace) -> Opening:
    card_text = _greeting(prepared.card, prepared.owner, scene.greeting)
    # A name that could pass for syntax, or for one of the card's keys, goes in after the update commands are read.
    is_plain = PLAIN_NAME.fullmatch(scene.user) and UserKeys(scene.tree, scene.user).key(ANY_USER) == scene.user
    user = scene.user if is_plain else ANY_USER
    greeted = replace(scene, user=user, party=[user], first_player=scene.user)
    expander = TextExpander(SealedLore([prepared], ()).open_cards, greeted, session, trace)
    await expander.preload()
    greeting = read_reply(await expander.finished(card_text))
    for problem in own_initial_data(greeting)[1]:
        trace.warn(problem, code="update_skipped", script=card_text.name, event="opening")
    writes = expander.writes + [replace(write, script=card_text.name, event="opening") for write in greeting.writes]
    return Opening(
        text=greeting.narration.replace(ANY_USER, scene.user),
        prompt_text=greeting.prompt_text.replace(ANY_USER, scene.user),
        writes=list(map(UserKeys(scene.tree, scene.user).write, writes)),
        chat_variables=UserKeys(Tree(), scene.user).value(expander.macros.variables.stored),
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
    named = (Lore(entry, index, owner) for index, entry in enumerate(card.entries) if "initvar" in entry.title.lower())
    sources = [item for item in named if item.purpose is Purpose.INITIAL_TREE]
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


def _greeting(card: CardData, owner: MacroOwner, number: int) -> CardText:
    source = card.greetings[number] if number < len(card.greetings) else ""
    return CardText(f"{card.name}: greeting {number + 1}", source, owner)
