"""OpenAI's Chat Completions API, and the services and local servers that copy it."""

import httpx2
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.openrouter import OpenRouterModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import Provider
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider
from pydantic_ai.providers.openrouter import OpenRouterProvider

from rooms.keeper.narrator import Endpoint
from rooms.keeper.providers.clients import NO_KEY

PROFILE = OpenAIModelProfile(
    # Otherwise a stream that stops halfway passes for a whole reply.
    openai_chat_streaming_requires_finish_reason=True,
    # Some servers put the running totals in every chunk; none sends increments.
    openai_chat_streaming_repeats_usage_totals=True,
)


def build_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    base_url = endpoint.base_url or "https://api.openai.com/v1"
    client = AsyncOpenAI(api_key=NO_KEY, base_url=base_url, http_client=http, max_retries=0)
    if client.base_url.host == "openrouter.ai":
        return OpenRouterModel(endpoint.model, provider=OpenRouterProvider(openai_client=client), profile=PROFILE)
    return OpenAIChatModel(endpoint.model, provider=_provider_of(client), profile=PROFILE)


def _provider_of(client: AsyncOpenAI) -> Provider[AsyncOpenAI]:
    match client.base_url.host:
        case "api.openai.com":
            return OpenAIProvider(openai_client=client)
        case "api.deepseek.com":
            return DeepSeekProvider(openai_client=client)
        case _:
            return OpenAICompatibleProvider("compatible", openai_client=client)
