"""Plays turns against cards as a room does, with the real sandbox and without a database."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from cards.formats.reading import read_card
from cards.macros.scene import Scene
from cards.prompt.compose import Composed, compose
from cards.prompt.greeting import initial_tree, open_scene
from cards.prompt.lookup import read_lore
from cards.prompt.prepared import PreparedCard
from hooks.api.host import ChatMessage, Variables
from hooks.api.trace import Trace
from hooks.session.hook_session import HookSession
from rooms.game.exposure import named_tree
from tests.support.cards import as_json


def read(document):
    return read_card(as_json(document), "card.json").card


@dataclass
class Turn:
    composed: Composed
    trace: Trace

    @property
    def stable(self):
        return "\n".join(section.text for section in self.composed.stable)

    @property
    def changing(self):
        return "\n".join(section.text for section in self.composed.changing)

    @property
    def prompt(self):
        return f"{self.stable}\n{self.changing}".strip()

    @property
    def lines(self):
        return self.prompt.splitlines()

    @property
    def warnings(self):
        return [step.detail["message"] for step in self.trace.warnings]

    @property
    def reasons(self):
        return {step.detail["entry"]: step.detail["reason"] for step in self.trace.steps if step.kind == "lore"}


class Story:
    def __init__(self, *documents, **scene):
        self.cards = [PreparedCard(read(document)) for document in documents]
        tree, _problems = initial_tree(self.cards[0].card)
        self.scene = Scene(**{"user": "Ada", "party": ["Ada"], "tree": named_tree(tree, "Ada", tree)} | scene)

    def play(self, words="I wait.", reply="Time passes.", **changes):
        scene = self.scene
        scene = replace(scene, message_count=scene.message_count + 1, seed=scene.seed + 1, **changes)
        scene = replace(scene, messages=[*scene.messages, ChatMessage("user", scene.user, words)])
        composed, trace = self._run(compose, self.cards, scene)
        self.scene = replace(
            scene,
            messages=[*scene.messages, ChatMessage("assistant", "", reply)],
            message_count=scene.message_count + 1,
            timers=composed.timers,
            lore_memory=composed.lore_memory,
            chat_variables=composed.chat_variables,
        )
        return Turn(composed, trace)

    def read_lore(self, query):
        return self._run(partial(read_lore, query), self.cards, self.scene)[0]

    def open(self, greeting=0):
        return self._run(open_scene, self.cards[0], replace(self.scene, greeting=greeting))[0]

    def _run(self, step, cards, scene):
        async def run():
            variables = Variables(scene.values, scene.tree.data, scene.tree.described)
            async with HookSession([], variables, trace, seed=scene.seed, now_ms=0) as session:
                return await step(cards, scene, session, trace)

        trace = Trace()
        return asyncio.run(run()), trace
