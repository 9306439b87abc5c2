"""Language models as narrators. A provider's libraries take seconds to import, so they load when first needed."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

from rooms.llm.narrator import (
    Endpoint,
    JsonRequest,
    Narrator,
    NarratorFailure,
    NarratorReply,
    Prompt,
    ToolResult,
    ToolSpec,
    Usage,
)

# Holds a provider only once its imports have finished, which sys.modules does not promise.
_loaded: set[str] = set()
# Two threads that import the same circular packages can see them half made.
_loading = threading.Lock()


def warm_up(endpoint: Endpoint | None) -> None:
    """Does the slow imports for this endpoint's provider. It blocks for seconds, so call it in a thread."""
    # A mistake in the endpoint is reported by the turn that uses it.
    with _loading, suppress(NarratorFailure):
        if endpoint and endpoint.provider not in _loaded:
            import_module(".conversation", __package__)
            # This model goes unused. The first one loads half a second of tables and modules.
            import_module(".clients", __package__).connect(endpoint)
            _loaded.add(endpoint.provider)


@dataclass(eq=False)
class ModelNarrator:
    """Narrates one turn with a language model. Whatever keeps it from answering is a `NarratorFailure`."""

    endpoint: Endpoint
    prompt: Prompt
    tools: Sequence[ToolSpec]
    # Called once for each request that may be billed, including those that fail or are cancelled.
    on_usage: Callable[[Usage], None] = lambda usage: None
    as_json: JsonRequest | None = None
    conversation: Narrator | None = None

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        if self.conversation is None:
            if self.endpoint.provider not in _loaded:
                await asyncio.to_thread(warm_up, self.endpoint)
            self.conversation = import_module(".conversation", __package__).Conversation(self)
        return await self.conversation.answer(results, may_call_tools=may_call_tools, on_text=on_text)


async def complete(
    endpoint: Endpoint, system: str, text: str, on_usage: Callable[[Usage], None] = lambda usage: None
) -> NarratorReply:
    """One answer with no tools and no history, such as a summary."""
    narrator = ModelNarrator(endpoint, Prompt(system, (), text), (), on_usage)
    return await narrator.answer((), may_call_tools=False, on_text=lambda chunk: None)


async def close_clients() -> None:
    """Closes the running event loop's connections. Call it before a loop that asked a model ends."""
    if _loaded:
        await import_module(".clients", __package__).close_all()
