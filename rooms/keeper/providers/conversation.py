"""One turn's rounds with a model: each is a request, tried again while that is safe and may help."""

import asyncio
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from django.utils.translation import gettext as _
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelConnectionError, ModelEmptyResponseError
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings

from hooks.values import clean_text
from rooms.keeper.narrator import Answer, Endpoint, NarratorFailure, Prompt, ToolCall, ToolResult, ToolSpec, Usage
from rooms.keeper.providers import failures, retries
from rooms.keeper.providers.clients import BuildModel, model_for
from rooms.keeper.providers.messages import definition_of, opening_messages, results_message
from rooms.keeper.providers.streaming import Listener


class Conversation:
    def __init__(self, endpoint: Endpoint, build_model: BuildModel, prompt: Prompt, tools: Sequence[ToolSpec]) -> None:
        self.endpoint = endpoint
        self.model = model_for(endpoint, build_model)
        self.messages = opening_messages(prompt)
        self.tools = [definition_of(tool) for tool in tools] if endpoint.tools else []
        self.has_spoken = False

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> Answer:
        if results:
            self.messages.append(results_message(results))
        warnings = []
        for attempt in itertools.count(1):
            listener = Listener(on_text)
            try:
                response = await self._request(listener, may_call_tools)
                answer = self._accept(response, listener)
                return replace(answer, warnings=[*warnings, *answer.warnings])
            except failures.EXPECTED as error:
                # Players have seen any text that came, so another try would tell the scene twice.
                if listener.chunks:
                    raise failures.explain(error, self.endpoint) from None
                if self.tools and failures.refuses_tools(error):
                    self.tools = []
                    warnings.append(_("This model cannot call tools, so it narrated without them."))
                elif (wait := retries.wait_after(error, attempt)) is not None:
                    await asyncio.sleep(wait)
                else:
                    # The cause is dropped because a provider's error can quote the key.
                    raise failures.explain(error, self.endpoint) from None
        raise AssertionError

    async def _request(self, listener: Listener, may_call_tools: bool) -> ModelResponse:
        # The tools stay on offer even when none may be called: they are the start of the cached prefix.
        settings = ModelSettings(tool_choice="none") if self.tools and not may_call_tools else None
        parameters = ModelRequestParameters(function_tools=self.tools)
        request = model_request_stream(
            self.model, self.messages, model_settings=settings, model_request_parameters=parameters
        )
        async with asyncio.timeout(self.endpoint.timeout) as deadline, request as stream:
            await listener.listen(stream, deadline, self.endpoint.timeout)
            return stream.get()

    def _accept(self, response: ModelResponse, listener: Listener) -> Answer:
        cut_off = listener.overflowed or response.finish_reason == "length"
        if response.finish_reason == "content_filter":
            raise failures.refusal(response, self.endpoint)
        if response.finish_reason in (None, "error") and not cut_off:
            raise ModelConnectionError(self.endpoint.model, "no finish reason")
        if cut_off and response.parts and isinstance(response.parts[-1], ToolCallPart):
            # Half of a call's arguments can still be read, and mean something else.
            response = replace(response, parts=response.parts[:-1])
        if not (listener.chunks or response.tool_calls):
            if cut_off:
                raise NarratorFailure(_("The model reached its output limit before it narrated anything."))
            # A model that narrated beside its tool calls often has nothing to add.
            if not self.has_spoken:
                raise ModelEmptyResponseError(self.endpoint.model, "")
        self.has_spoken |= bool(listener.chunks)
        # The whole response goes back in the next round, because providers demand their reasoning and signatures.
        self.messages.append(response)
        usage = response.usage
        return Answer(
            listener.text,
            [
                ToolCall(
                    c.tool_call_id,
                    clean_text(c.tool_name),
                    clean_text(c.args if isinstance(c.args, str) and c.args else c.args_as_json_str()),
                )
                for c in response.tool_calls
            ],
            Usage(usage.input_tokens, usage.output_tokens, usage.cache_read_tokens),
            [_("The reply was cut off at the model's output limit.")] if cut_off else [],
        )
