"""One turn's rounds with a model: each is a request, tried again while that is safe and may help."""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

from django.utils.translation import gettext as _
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelConnectionError, ModelEmptyResponseError, ModelInvalidResponseError
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from hooks.base.text import estimate_tokens
from rooms.llm.narrator import ModelTask, NarratorFailure, NarratorReply, PromptCut, ToolCall, ToolResult, Usage
from rooms.llm.providers import failures, messages
from rooms.llm.providers.clients import model_for, ollama_context
from rooms.llm.providers.streaming import StreamReader
from rooms.llm.quirks import Extra, quirks_of

# Finish reasons that the library does not know, from DeepSeek, vLLM, Mistral and GLM, and from gateways that pass on
# Gemini's and Anthropic's own.
ABANDONED = {"insufficient_system_resource", "abort", "aborted", "error", "network_error", "OTHER"}
CUT_OFF = {"max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
FILTERED = {"sensitive", "safety", "recitation", "prohibited_content", "blocklist", "spii", "refusal"}
MAX_ESTIMATE_FACTOR = 2.0
# Random bytes that lengthen a prompt, as hexadecimal text, and fewer tokens than any tokenizer makes of them.
FILLER_BYTES, FILLER_TOKENS = 6_000, 2_000
OLLAMA_CONTEXT = 4_096


class Conversation:
    def __init__(self, task: ModelTask) -> None:
        self.task, self.endpoint = task, task.endpoint
        self.model = model_for(task.endpoint)
        self.quirks = quirks_of(task.endpoint)
        self.messages = messages.opening_messages(task.prompt, self.model)
        self.tool_tokens = estimate_tokens(json.dumps(list(map(vars, task.tools)), ensure_ascii=False))
        self.has_narrated = False
        has_tools = task.tools and task.endpoint.tools and task.prompt.fits_tools
        wanted: dict[Extra, object] = {
            "tools": has_tools,
            "tool_choice": has_tools and task.endpoint.provider == "openai",
            "reasoning_field": self.model.system == "compatible",
            "thinking": task.endpoint.reasoning_effort,
            "schema": task.as_json and task.as_json.schema,
            "temperature": task.as_json and task.endpoint.temperature is None,
            "cap": task.as_json,
        }
        self.wanted = {extra for extra, is_wanted in wanted.items() if is_wanted}
        # Remembered for the model only once a request has worked without them.
        self.refused = self.quirks.refused & self.wanted

    @property
    def extras(self) -> set[Extra]:
        """Those that the next request holds."""
        return self.wanted - self.refused

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        if results:
            self.messages.append(messages.results_message(results))
        warnings: list[str] = []
        attempt = 1
        while True:
            reader = StreamReader(on_text)
            try:
                if reply := await self._ask(reader, may_call_tools, warnings):
                    # Each turn tries the tools again, and warns again if it has to play without them.
                    self.quirks.refused |= self.refused - {"tools"}
                    return reply
            except failures.EXPECTED as error:
                if failures.is_cut_prompt(error):
                    raise self._cut_to(min(OLLAMA_CONTEXT, self.endpoint.context_tokens * 3 // 4)) from None
                # Players have seen any text that came, so another try would tell the scene twice.
                if not reader.chunks and (extra := failures.refused_extra(error, self.extras)):
                    self._leave_out(extra, warnings)
                elif not reader.chunks and (wait := failures.wait_after(error, attempt, self.endpoint)) is not None:
                    attempt += 1
                    await asyncio.sleep(wait)
                else:
                    # A traceback must not show the provider's own error, which can quote the key.
                    raise failures.explain(error, self.endpoint, reader.body.start) from None

    def _leave_out(self, extra: Extra, warnings: list[str]) -> None:
        self.refused.add(extra)
        if extra == "tools":
            self.messages[0] = messages.system_message(self.task.prompt.system_without_tools or self.task.prompt.system)
            warnings.append(_("This model cannot call tools, so it narrated without them."))

    async def _ask(self, reader: StreamReader, may_call_tools: bool, warnings: list[str]) -> NarratorReply | None:
        """Gives None if the answer shows that the request must be changed and sent again."""
        response, usage, estimate = await self._send(reader, may_call_tools)
        count = response.usage.input_tokens
        if b'"fp_ollama"' in reader.body.start and not self.quirks.was_asked_for_context:
            await self._fit_to_ollama(estimate, warnings)
        is_whole_count = self.model.system == "compatible" and count and not usage.cached_tokens
        if is_whole_count and self.quirks.may_have_cut(estimate, count):
            await self._check_for_cut(may_call_tools, count)
            self.quirks.whole_tokens = estimate
        if not reader.chunks and (extra := spoilt_by(response, may_call_tools)) in self.extras:
            self.refused.add(extra)
            return None
        factor = min(max(count / max(estimate, 1), 1.0), MAX_ESTIMATE_FACTOR) if count else None
        return replace(self._accept(response, reader, warnings), usage=usage, estimate_factor=factor)

    async def _send(
        self, reader: StreamReader, may_call_tools: bool, filler: str = ""
    ) -> tuple[ModelResponse, Usage, int]:
        """Also gives our estimate of the prompt. A request with a `filler` is sent only to be counted."""
        sent, settings, parameters = self.messages, self._settings(), self._parameters(may_call_tools)
        if parameters.function_tools and not may_call_tools:
            settings["tool_choice"] = "none"
        if filler:
            # At the start, where it keeps the server from using its cache.
            sent, settings["max_tokens"] = [messages.system_message(filler + self.task.prompt.system), *sent[1:]], 1
        estimate = messages.estimate_messages(sent) + (self.tool_tokens if parameters.function_tools else 0)
        # A gateway can give DeepSeek any name, and some hosts of DeepSeek's open models reject the field.
        if messages.wants_reasoning_field(self.model) != ("reasoning_field" in self.refused):
            sent = messages.with_reasoning_field(sent, self.model)
        request = model_request_stream(
            self.model, sent, model_settings=cast(ModelSettings, settings), model_request_parameters=parameters
        )
        try:
            response = await reader.read(request, self.endpoint)
        except BaseException as error:
            # A provider bills for work that it began, whether or not we wait for the end.
            if reader.stream or isinstance(error, asyncio.CancelledError | TimeoutError):
                self._count_usage(reader.stream.get() if reader.stream else ModelResponse([]), estimate)
            raise
        return response, self._count_usage(response, estimate), estimate

    def _parameters(self, may_call_tools: bool) -> ModelRequestParameters:
        if self.task.as_json and self.task.as_json.schema and "schema" in self.extras:
            # Strict mode has no optional properties, but Anthropic has no other mode.
            is_strict = self.endpoint.provider == "anthropic"
            output = OutputObjectDefinition(self.task.as_json.schema, "answer", strict=is_strict)
            return ModelRequestParameters(output_mode="native", output_object=output)
        # After the last round the tools stay on offer where they can be forbidden, since earlier calls refer to them.
        has_tools = "tools" in self.extras and (may_call_tools or "tool_choice" not in self.refused)
        tools = self.task.tools if has_tools else ()
        return ModelRequestParameters(function_tools=list(map(messages.definition_of, tools)))

    def _settings(self) -> dict[str, Any]:
        """Only what was set, and is not refused. The library translates each setting for its provider."""
        endpoint, as_json, extras = self.endpoint, self.task.as_json, self.extras
        given = {"max_tokens": endpoint.max_output_tokens, "temperature": endpoint.temperature, "top_p": endpoint.top_p}
        settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        # Writing to a cache costs extra, and nothing would read back a summary's prompt.
        settings["cache"] = bool(self.task.prompt.history or self.task.tools)
        if "temperature" in extras:
            settings["temperature"] = 0
        if as_json and "cap" in extras:
            settings["max_tokens"] = min(endpoint.max_output_tokens or as_json.max_tokens, as_json.max_tokens)
        if "thinking" in extras and self.model.system == "compatible":
            # The library would drop its general setting for a model whose name it does not know.
            settings["openai_reasoning_effort"] = endpoint.reasoning_effort
        elif "thinking" in extras:
            settings["thinking"] = endpoint.reasoning_effort != "none" and endpoint.reasoning_effort
        if "tool_choice" in self.refused:
            # Imported here so that the other providers do not load OpenAI's SDK.
            from openai import omit

            settings["extra_body"] = {"tool_choice": omit}
        if endpoint.provider == "anthropic":
            messages.fit_to_anthropic(settings)
        return settings

    async def _fit_to_ollama(self, estimate: int, warnings: list[str]) -> None:
        """A mild cut does not show in the count, but Ollama can be asked what it takes."""
        tokens = await ollama_context(self.endpoint)
        self.quirks.was_asked_for_context = True
        if tokens and tokens < self.endpoint.context_tokens:
            cut = self._cut_to(tokens)
            if estimate * MAX_ESTIMATE_FACTOR > tokens:
                raise cut
            warnings.append(str(cut))

    async def _check_for_cut(self, may_call_tools: bool, count: int) -> None:
        """A thrifty tokenizer, or a count of uncached tokens alone, is low too. But those grow with a longer prompt."""
        try:
            reader, filler = StreamReader(lambda text: None), secrets.token_hex(FILLER_BYTES)
            response, _usage, _estimate = await self._send(reader, may_call_tools, filler)
            again = response.usage.input_tokens
        except failures.EXPECTED as error:
            again = count if failures.is_cut_prompt(error) else 0
        if 0 < again < count + FILLER_TOKENS:
            raise self._cut_to(max(count, again))

    def _cut_to(self, tokens: int) -> PromptCut:
        self.quirks.context_tokens = tokens
        message = _(
            "The model's server cuts prompts to about %(tokens)d tokens, so they are now fitted to that. To give it "
            "more, raise its context (for Ollama, OLLAMA_CONTEXT_LENGTH), then save its profile or restart Loreweaver."
        )
        return PromptCut(message % {"tokens": tokens})

    def _count_usage(self, response: ModelResponse, input_estimate: int) -> Usage:
        """The reported numbers, with estimates for those that are missing."""
        reported = response.usage
        output = reported.output_tokens
        # An unfinished stream's count of its output is the one from when it began, if it has any.
        if not (output and messages.finish_reason_of(response)):
            output = max(output, messages.estimate_messages([response]))
        # DeepSeek has its own name for cached tokens.
        cached = reported.cache_read_tokens or reported.details.get("prompt_cache_hit_tokens", 0)
        usage = Usage(reported.input_tokens or input_estimate, output, cached)
        self.task.on_usage(usage)
        return usage

    def _accept(self, response: ModelResponse, reader: StreamReader, warnings: list[str]) -> NarratorReply:
        parts = [messages.cleaned(part) for part in response.parts if not messages.is_blank(part)]
        reason = messages.finish_reason_of(response)
        is_cut_off = reader.overflowed or response.finish_reason == "length" or reason.lower() in CUT_OFF
        if is_cut_off:
            warnings = [*warnings, _("The reply was cut off at the model's output limit.")]
            # Half of a call's arguments can still be read, and then mean something else.
            if parts and isinstance(parts[-1], ToolCallPart):
                parts.pop()
        elif response.finish_reason == "content_filter" or reason.lower() in FILTERED:
            cause = _("The model refused to answer, or its provider's content filter stopped it.")
            raise NarratorFailure(failures.with_quote(cause, reason, self.endpoint))
        elif response.finish_reason == "error" or reason in ABANDONED:
            raise ModelInvalidResponseError(self.endpoint.model, reason)
        elif not (reason or reader.body.ends_with_done):
            raise ModelConnectionError(self.endpoint.model, "", phase="read")
        response = replace(response, parts=parts)
        # `args_as_json_str` would wrap broken JSON, which the turn can often repair.
        calls = [ToolCall(call.tool_call_id, call.tool_name, str(call.args)) for call in response.tool_calls]
        self.has_narrated |= bool(reader.chunks)
        # A model that narrated beside its tool calls often has nothing to add after them.
        if not (self.has_narrated or calls or self.task.as_json):
            if is_cut_off:
                raise NarratorFailure(_("The model reached its output limit before it narrated anything."))
            raise ModelEmptyResponseError(self.endpoint.model, "")
        # Every part goes back in the next round: providers demand their reasoning and its signatures.
        self.messages.append(response)
        text, tools_refused = "".join(reader.chunks), "tools" in self.refused
        return NarratorReply(text, calls, warnings=warnings, tools_refused=tools_refused, is_cut_off=is_cut_off)


def spoilt_by(response: ModelResponse, may_call_tools: bool) -> Extra | None:
    """Why an answer has no text: Ollama ignores `tool_choice`, and reasoning can use up our cap."""
    if response.tool_calls and not may_call_tools:
        return "tool_choice"
    return "cap" if response.finish_reason == "length" else None
