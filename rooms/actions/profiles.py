"""Trying a model before a room depends on it."""

import asyncio

from hooks.errors import Refusal
from rooms.keeper.tools import tool_specs
from rooms.llm.narrator import Answer, Endpoint, NarratorFailure, Prompt
from rooms.llm.providers import ModelNarrator, close_clients

GREETING = Prompt("You narrate a tabletop game.", (), "Greet the players in one short sentence.")


def try_model(endpoint: Endpoint) -> Answer:
    """Asks as a turn would, tools included, or refuses with the cause."""
    try:
        # On a loop of its own: closing the clients of the server's loop would cut off the turns that use them.
        return asyncio.run(ask(endpoint))
    except NarratorFailure as failure:
        raise Refusal(str(failure)) from failure


async def ask(endpoint: Endpoint) -> Answer:
    narrator = ModelNarrator(endpoint, GREETING, tool_specs() if endpoint.tools else ())
    try:
        return await narrator.answer((), may_call_tools=endpoint.tools, on_text=lambda chunk: None)
    finally:
        await close_clients()
