"""OpenAI, and the services and local servers that copy its Chat Completions API."""

from collections.abc import AsyncIterator
from typing import Any

import httpx2
from openai import AsyncOpenAI
from openai.resources.chat import AsyncCompletions
from openai.types.chat import ChatCompletionChunk
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
    OpenAIStreamedResponse,
)
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

from rooms.llm.narrator import Endpoint
from rooms.llm.providers.clients import NO_KEY, root_of

CHAT = OpenAIModelProfile(
    # Otherwise a stream that stops halfway passes for a whole reply.
    openai_chat_streaming_requires_finish_reason=True,
    # Some servers put their running totals in every chunk, and those must not be added up.
    openai_chat_streaming_repeats_usage_totals=True,
)


class CompatibleStream(OpenAIStreamedResponse):
    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        """Numbers parallel calls afresh. Gemini and older Ollama give them all one index, which would join them."""
        current: dict[int, int] = {}
        numbers: dict[tuple[int, str], int] = {}
        async for chunk in super().validate_chunks():
            delta = chunk.choices[0].delta if chunk.choices else None
            for call in (delta and delta.tool_calls) or ():
                if call.index not in current or (call.id and call.function and call.function.name):
                    current[call.index] = numbers.setdefault((call.index, call.id or ""), len(numbers))
                call.index = current[call.index]
            yield chunk


class CompatibleModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return CompatibleStream


class DirectCompletions(AsyncCompletions):
    async def create(self, *, messages: Any, extra_body: Any = None, **options: Any) -> Any:
        """The SDK would walk each message and tool against its types, only to find that it is plain JSON already."""
        body = {"messages": messages} | ({"tools": tools} if (tools := options.pop("tools", None)) else {})
        return await super().create(messages=[], extra_body=body | (extra_body or {}), **options)


def build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    base_url = root_of(endpoint, "/chat/completions") or "https://api.openai.com/v1"
    client = AsyncOpenAI(api_key=NO_KEY, base_url=base_url, http_client=http, max_retries=0)
    client.chat.completions = DirectCompletions(client)  # type: ignore[misc]
    return SERVICES.get(client.base_url.host, compatible)(endpoint.model, client)


def compatible(name: str, client: AsyncOpenAI) -> Model:
    # Rewriting the tools' schemas serves strict mode, which we do not use, and is a sixth of a request's work.
    profile = CHAT | OpenAIModelProfile(json_schema_transformer=None)
    return CompatibleModel(name, provider=OpenAICompatibleProvider("compatible", openai_client=client), profile=profile)


def openai(name: str, client: AsyncOpenAI) -> Model:
    # OpenAI's reasoning models take tools only through its Responses API, which keeps every request unless told not to.
    settings = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(name, provider=OpenAIProvider(openai_client=client), settings=settings)


def deepseek(name: str, client: AsyncOpenAI) -> Model:
    return OpenAIChatModel(name, provider=DeepSeekProvider(openai_client=client), profile=CHAT)


def openrouter(name: str, client: AsyncOpenAI) -> Model:
    return OpenRouterModel(name, provider=OpenRouterProvider(openai_client=client), profile=CHAT)


SERVICES = {"api.openai.com": openai, "api.deepseek.com": deepseek, "openrouter.ai": openrouter}
