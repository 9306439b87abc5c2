import asyncio

import pytest

from hooks.base.errors import Refusal
from rooms.actions.profiles import try_model
from rooms.llm.narrator import ModelNarrator, NarratorFailure, Prompt, ToolResult, ToolSpec, close_clients
from rooms.llm.providers import failures, openai
from tests.support.model_server import ModelServer

DICE = ToolSpec(
    "roll_dice",
    "Rolls dice.",
    {"type": "object", "properties": {"expression": {"type": "string"}, "actor": {}}, "required": ["expression"]},
)
PROMPT = Prompt("You are the Keeper.", [], "I knock.")
# For each service: its provider, a model's name, and the real host whose treatment the mock gets.
SERVICES = {
    "compatible": ("openai", "scripted", None),
    "openai": ("openai", "gpt-6-sol", "api.openai.com"),
    "deepseek": ("openai", "deepseek-flash", "api.deepseek.com"),
    "openrouter": ("openai", "anthropic/claude-sonnet-5-5", "openrouter.ai"),
    "anthropic": ("anthropic", "claude-sonnet-5-5", None),
    "google": ("google", "gemini-3.8-flash", None),
}


class Keeper:
    """Plays a turn as the turn service does, answering every tool call with a 4."""

    def __init__(self, server, provider, model):
        self.server, self.provider, self.model = server, provider, model
        self.streamed = []
        self.billed = []

    def endpoint(self, **overrides):
        return self.server.endpoint(self.provider, **{"model": self.model} | overrides)

    def run(self, coroutine):
        async def run_and_close():
            try:
                return await coroutine
            finally:
                await close_clients()

        return asyncio.run(run_and_close())

    async def turn(self, prompt=PROMPT, **overrides):
        narrator = ModelNarrator(self.endpoint(**overrides), prompt, [DICE], self.billed.append)
        answers, results = [], []
        while results or not answers:
            answer = await narrator.answer(results, may_call_tools=len(answers) < 2, on_text=self.streamed.append)
            answers.append(answer)
            results = [ToolResult(call, "4") for call in answer.calls]
        return answers

    def plays(self, *moves, **options):
        self.server.replies(*moves)
        return self.run(self.turn(**options))

    def fails(self, *moves, **options):
        with pytest.raises(NarratorFailure) as failure:
            self.plays(*moves, **options)
        return str(failure.value)

    def fails_the_probe(self, *moves, **overrides):
        self.server.replies(*moves)
        with pytest.raises(Refusal) as failure:
            try_model(self.endpoint(**overrides))
        return str(failure.value)


def on(*services):
    return pytest.mark.parametrize("keeper", services, indirect=True)


# For what passes through a provider's own SDK. Other tests run on a compatible server.
every_format = on("compatible", "openai", "anthropic", "google")


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def keeper(request, server, monkeypatch):
    provider, model, host = SERVICES[getattr(request, "param", "compatible")]
    if host:
        monkeypatch.setitem(openai.SERVICES, "127.0.0.1", openai.SERVICES[host])
    monkeypatch.setattr(failures, "FIRST_WAIT", 0)
    return Keeper(server, provider, model)
