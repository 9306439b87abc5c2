"""A scripted model that answers in place of the provider's library, so it needs no HTTP and no slow import."""

import json
from weakref import WeakKeyDictionary

from rooms.llm.narrator import NarratorFailure, NarratorReply, ToolCall, Usage
from tests.support.model_server import Fail, ModelServer
from tests.support.model_server.moves import as_move
from tests.support.model_server.server import Message, Request


class ScriptedModel(ModelServer):
    """It is scripted and read like a `ModelServer`, but a `Fail` is never retried and a request has no headers."""

    # Nothing is sent there.
    url = "http://127.0.0.1/v1"

    def __init__(self):
        super().__init__()
        self.conversations = WeakKeyDictionary()

    async def answer(self, narrator, results, *, may_call_tools, on_text):
        """Stands in for `ModelNarrator.answer`."""
        messages = self.conversations.setdefault(narrator, opening_messages(narrator.prompt))
        messages += [Message("tool", result.text) for result in results]
        reply = as_move(self._move_for(request_of(narrator, messages, may_call_tools)))
        if isinstance(reply, Fail):
            raise NarratorFailure(reply.message)
        assert reply.end not in ("length", "refusal"), "Only the `model_server` fixture can end a reply so."
        text, usage = "", Usage(reply.input_tokens, reply.output_tokens, reply.cached_tokens)
        try:
            async for chunk in reply.chunks():
                text += chunk
                on_text(chunk)
        finally:
            narrator.on_usage(usage)
        if reply.end != "stop":
            raise NarratorFailure("The scripted reply broke off.")
        messages.append(Message("assistant", text))
        return NarratorReply(
            text, [ToolCall(call.id, call.tool, written(call.arguments)) for call in reply.calls], usage
        )


def opening_messages(prompt):
    history = [(Message("user", past.said), Message("assistant", past.reply)) for past in prompt.history]
    return [*(message for exchange in history for message in exchange), Message("user", prompt.latest)]


def request_of(narrator, messages, may_call_tools):
    """Its body has the model, the tools and the choice of tool, in OpenAI's format."""
    tools = narrator.tools if narrator.endpoint.tools and narrator.prompt.fits_tools else ()
    body = {
        "model": narrator.endpoint.model,
        "tools": [
            {"function": {"name": tool.name, "description": tool.description, "parameters": tool.parameters}}
            for tool in tools
        ],
        "tool_choice": "auto" if may_call_tools else "none",
    }
    return Request("", {}, body, 0, narrator.prompt.system, list(messages), [tool.name for tool in tools])


def written(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
