"""One turn's rounds with a model: each is a request, tried again while that is safe and may help."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelConnectionError, ModelEmptyResponseError, ModelInvalidResponseError
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from rooms.llm.narrator import Answer, Endpoint, NarratorFailure, Prompt, ToolResult, ToolSpec
from rooms.llm.providers import failures, retries
from rooms.llm.providers.clients import BuildModel, model_for
from rooms.llm.providers.messages import call_of, cleaned, definition_of, opening_messages, results_message, usage_of
from rooms.llm.providers.streaming import Listener

# Finish reasons of DeepSeek, vLLM, GLM and Gemini that the library does not know to be failures.
ABANDONED = {"insufficient_system_resource", "abort", "aborted", "error", "network_error", "OTHER"}


class Conversation:
    def __init__(self, endpoint: Endpoint, build_model: BuildModel, prompt: Prompt, tools: Sequence[ToolSpec]) -> None:
        self.endpoint = endpoint
        self.model = model_for(endpoint, build_model)
        self.messages = opening_messages(prompt, self.model)
        self.tools = [definition_of(tool) for tool in tools] if endpoint.tools else []
        # Writing to a cache costs extra, and nothing would read back a summary's prompt.
        self.cache = bool(prompt.history or tools)
        self.has_spoken = False

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> Answer:
        if results:
            self.messages.append(results_message(results))
        warnings: list[str] = []
        attempt = 1
        while True:
            listener = Listener(on_text)
            try:
                response = await self._request(listener, may_call_tools)
                return self._accept(response, listener, warnings)
            except failures.EXPECTED as error:
                # Players have seen any text that came, so another try would tell the scene twice.
                may_retry = not listener.chunks
                if may_retry and self.tools and failures.refuses_tools(error):
                    self.tools = []
                    warnings.append(_("This model cannot call tools, so it narrated without them."))
                elif may_retry and (wait := retries.wait_after(error, attempt)) is not None:
                    attempt += 1
                    await asyncio.sleep(wait)
                else:
                    # A traceback must not show the provider's own error, which can quote the key.
                    raise failures.explain(error, self.endpoint) from None

    async def _request(self, listener: Listener, may_call_tools: bool) -> ModelResponse:
        settings = ModelSettings(cache=self.cache)
        if self.tools and not may_call_tools:
            # The tools stay on offer, because the earlier calls refer to them.
            settings["tool_choice"] = "none"
        parameters = ModelRequestParameters(function_tools=self.tools)
        request = model_request_stream(
            self.model, self.messages, model_settings=settings, model_request_parameters=parameters
        )
        return await listener.listen(request, self.endpoint)

    def _accept(self, response: ModelResponse, listener: Listener, warnings: list[str]) -> Answer:
        parts = [cleaned(part) for part in response.parts]
        if listener.overflowed or response.finish_reason == "length":
            warnings = [*warnings, _("The reply was cut off at the model's output limit.")]
            # Half of a call's arguments can still be read, and then mean something else.
            if parts and isinstance(parts[-1], ToolCallPart):
                parts.pop()
        else:
            self._check_ending(response)
        calls = [call_of(part) for part in parts if isinstance(part, ToolCallPart)]
        self.has_spoken |= bool(listener.chunks)
        # A model that narrated beside its tool calls often has nothing to add after them.
        if not (self.has_spoken or calls):
            if response.finish_reason == "length":
                raise NarratorFailure(_("The model reached its output limit before it narrated anything."))
            raise ModelEmptyResponseError(self.endpoint.model, "")
        # Every part goes back in the next round: providers demand their reasoning and its signatures.
        self.messages.append(replace(response, parts=parts))
        return Answer(listener.text, calls, usage_of(response), warnings)

    def _check_ending(self, response: ModelResponse) -> None:
        details = response.provider_details or {}
        reason = str(details.get("refusal") or details.get("block_reason") or details.get("finish_reason") or "")
        if response.finish_reason == "content_filter":
            raise failures.refusal(reason, self.endpoint)
        if response.finish_reason == "error" or reason in ABANDONED:
            raise ModelInvalidResponseError(self.endpoint.model, reason)
        if response.finish_reason is None and not reason:
            raise ModelConnectionError(self.endpoint.model, "", phase="read")
