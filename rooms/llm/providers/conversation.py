"""One turn's rounds with a model: each is a request, tried again while that is safe and may help."""

import asyncio
import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast
from warnings import filterwarnings

import pydantic_ai as ai
from django.utils.translation import gettext as _
from pydantic_ai.direct import model_request_stream
from pydantic_ai.exceptions import ModelConnectionError, ModelEmptyResponseError, ModelInvalidResponseError
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition

from hooks.base.text import clean_text, estimate_tokens
from rooms.llm.narrator import ModelNarrator, NarratorFailure, NarratorReply, Prompt, ToolCall, ToolResult, Usage
from rooms.llm.providers import failures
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
# Anthropic's smallest thinking budget, which must be under the output limit. The library fits any larger one.
MIN_THINKING_TOKENS = 1024
# Earlier replies share it, since one for each is slow to make.
NO_USAGE = ai.RequestUsage()

# The library leaves the temperature out for a model that takes none, which is what we want.
filterwarnings("ignore", "Sampling parameters")


class Conversation:
    def __init__(self, task: ModelNarrator) -> None:
        self.task, self.endpoint = task, task.endpoint
        self.model = model_for(task.endpoint)
        self.quirks = quirks_of(task.endpoint)
        self.messages = opening_messages(task.prompt, self.model)
        # Strict mode has no optional arguments, and many servers do not know the flag.
        self.tools = [
            ai.ToolDefinition(name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False)
            for t in task.tools
        ]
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
        # Remembered for the model only once a request has worked without them.
        self.refused = {extra for extra in self.quirks.refused if wanted[extra]}
        # Those that the next request holds.
        self.extras = {extra for extra in wanted if wanted[extra]} - self.refused

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        if results:
            self.messages.append(ai.ModelRequest(list(map(_result_part, results))))
        self.may_call_tools = may_call_tools
        self.warnings: list[str] = []
        attempt = 1
        while True:
            reader = StreamReader(on_text)
            try:
                if reply := await self._ask(reader):
                    # Each turn tries the tools again, and warns again if it has to play without them.
                    self.quirks.refused |= self.refused - {"tools"}
                    return reply
            except failures.EXPECTED as error:
                if failures.is_cut_prompt(error):
                    raise self.quirks.cut_to(min(OLLAMA_CONTEXT, self.endpoint.context_tokens * 3 // 4)) from None
                # Players have seen any text that came, so another try would tell the scene twice.
                if not reader.chunks and (extra := failures.refused_extra(error, self.extras)):
                    self._leave_out(extra)
                elif not reader.chunks and (wait := failures.wait_after(error, attempt, self.endpoint)) is not None:
                    attempt += 1
                    await asyncio.sleep(wait)
                else:
                    # A traceback must not show the provider's own error, which can quote the key.
                    raise failures.explain(error, self.endpoint, reader.body.start) from None

    def _leave_out(self, extra: Extra) -> None:
        self.extras.remove(extra)
        self.refused.add(extra)
        if extra == "tools":
            self.messages[0] = _system_message(self.task.prompt.system_without_tools or self.task.prompt.system)
            self.warnings.append(_("This model cannot call tools, so it narrated without them."))

    async def _ask(self, reader: StreamReader) -> NarratorReply | None:
        """Gives None if the answer shows that the request must be changed and sent again."""
        response, usage, estimate = await self._send(reader, self.messages)
        count = response.usage.input_tokens
        if b'"fp_ollama"' in reader.body.start and not self.quirks.was_asked_for_context:
            await self._fit_to_ollama(estimate)
        is_whole_count = self.model.system == "compatible" and count and not usage.cached_tokens
        if is_whole_count and self.quirks.may_have_cut(estimate, count):
            await self._check_for_cut(count)
            self.quirks.whole_tokens = estimate
        # Why an answer may have no text: Ollama ignores `tool_choice`, and reasoning can use up our cap.
        ignores_ban = response.tool_calls and not self.may_call_tools
        suspect: Extra = "tool_choice" if ignores_ban else "cap"
        if not reader.chunks and (ignores_ban or response.finish_reason == "length") and suspect in self.extras:
            self._leave_out(suspect)
            return None
        factor = min(max(count / max(estimate, 1), 1.0), MAX_ESTIMATE_FACTOR) if count else None
        return replace(self._accept(response, reader), usage=usage, estimate_factor=factor)

    async def _send(
        self, reader: StreamReader, messages: list[ai.ModelMessage], **overrides: int
    ) -> tuple[ai.ModelResponse, Usage, int]:
        """Also gives our estimate of the prompt."""
        settings, parameters = self._settings() | overrides, self._parameters()
        if parameters.function_tools and not self.may_call_tools:
            settings["tool_choice"] = "none"
        estimate = _estimate(messages) + sum(tool.tokens for tool in self.task.tools if parameters.function_tools)
        # DeepSeek wants this field on every earlier reply once tools are on offer. But a gateway can give DeepSeek any
        # name, and some hosts of its open models reject the field, so a refusal turns the guess round.
        name = self.endpoint.model.lower() if self.model.system == "compatible" else self.model.system
        if ("deepseek" in name) != ("reasoning_field" in self.refused):
            empty = ai.ThinkingPart("", id="reasoning_content", provider_name=self.model.system)
            messages = [
                replace(each, parts=[empty, *each.parts]) if each.kind == "response" and not each.thinking else each
                for each in messages
            ]
        request = model_request_stream(
            self.model, messages, model_settings=cast(ai.ModelSettings, settings), model_request_parameters=parameters
        )
        try:
            response = await reader.read(request, self.endpoint)
        except BaseException as error:
            # A provider bills for work that it began, whether or not we wait for the end.
            if reader.stream or isinstance(error, asyncio.CancelledError | TimeoutError):
                self._count_usage(reader.stream.get() if reader.stream else ai.ModelResponse([]), estimate)
            raise
        return response, self._count_usage(response, estimate), estimate

    def _parameters(self) -> ModelRequestParameters:
        if self.task.as_json and self.task.as_json.schema and "schema" in self.extras:
            # Strict mode has no optional properties, but Anthropic has no other mode.
            is_strict = self.endpoint.provider == "anthropic"
            output = OutputObjectDefinition(self.task.as_json.schema, "answer", strict=is_strict)
            return ModelRequestParameters(output_mode="native", output_object=output)
        # After the last round the tools stay on offer where they can be forbidden, since earlier calls refer to them.
        has_tools = "tools" in self.extras and (self.may_call_tools or "tool_choice" not in self.refused)
        return ModelRequestParameters(function_tools=self.tools if has_tools else [])

    def _settings(self) -> dict[str, Any]:
        """Only what was set, and is not refused. The library translates each setting for its provider."""
        endpoint, as_json = self.endpoint, self.task.as_json
        given = {"max_tokens": endpoint.max_output_tokens, "temperature": endpoint.temperature, "top_p": endpoint.top_p}
        settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        # Writing to a cache costs extra, and nothing would read back a summary's prompt.
        settings["cache"] = bool(self.task.prompt.history or self.task.tools)
        if "temperature" in self.extras:
            settings["temperature"] = 0
        if as_json and "cap" in self.extras:
            settings["max_tokens"] = min(endpoint.max_output_tokens or as_json.max_tokens, as_json.max_tokens)
        if "thinking" in self.extras and self.model.system == "compatible":
            # The library would drop its general setting for a model whose name it does not know.
            settings["openai_reasoning_effort"] = endpoint.reasoning_effort
        elif "thinking" in self.extras:
            settings["thinking"] = endpoint.reasoning_effort != "none" and endpoint.reasoning_effort
        if "tool_choice" in self.refused:
            # Imported here so that the other providers do not load OpenAI's SDK.
            from openai import omit

            settings["extra_body"] = {"tool_choice": omit}
        if endpoint.provider == "anthropic":
            _fit_to_anthropic(settings)
        return settings

    async def _fit_to_ollama(self, estimate: int) -> None:
        """A mild cut does not show in the count, but Ollama can be asked what it takes."""
        tokens = await ollama_context(self.endpoint)
        self.quirks.was_asked_for_context = True
        if tokens and tokens < self.endpoint.context_tokens:
            cut = self.quirks.cut_to(tokens)
            if estimate * MAX_ESTIMATE_FACTOR > tokens:
                raise cut
            self.warnings.append(str(cut))

    async def _check_for_cut(self, count: int) -> None:
        """A thrifty tokenizer, or a count of uncached tokens alone, is low too. But those grow with a longer prompt."""
        # At the start, the filler keeps the server from using its cache.
        longer = [_system_message(secrets.token_hex(FILLER_BYTES) + self.task.prompt.system), *self.messages[1:]]
        try:
            response, _usage, _tokens = await self._send(StreamReader(lambda text: None), longer, max_tokens=1)
            again = response.usage.input_tokens
        except failures.EXPECTED as error:
            again = count if failures.is_cut_prompt(error) else 0
        if 0 < again < count + FILLER_TOKENS:
            raise self.quirks.cut_to(max(count, again))

    def _count_usage(self, response: ai.ModelResponse, input_estimate: int) -> Usage:
        """The reported numbers, with estimates for those that are missing."""
        reported = response.usage
        output = reported.output_tokens
        # An unfinished stream's count of its output is the one from when it began, if it has any.
        if not (output and _finish_reason_of(response)):
            output = max(output, _estimate([response]))
        # DeepSeek has its own name for cached tokens.
        cached = reported.cache_read_tokens or reported.details.get("prompt_cache_hit_tokens", 0)
        usage = Usage(reported.input_tokens or input_estimate, output, cached)
        self.task.on_usage(usage)
        return usage

    def _accept(self, response: ai.ModelResponse, reader: StreamReader) -> NarratorReply:
        parts, reason = list(filter(None, map(_fit_to_send_back, response.parts))), _finish_reason_of(response)
        is_cut_off = reader.overflowed or response.finish_reason == "length" or reason.lower() in CUT_OFF
        if is_cut_off:
            self.warnings.append(_("The reply was cut off at the model's output limit."))
            # Half of a call's arguments can still be read, and then mean something else.
            if parts and isinstance(parts[-1], ai.ToolCallPart):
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
        text, tools_refused = clean_text("".join(reader.chunks)), "tools" in self.refused
        return NarratorReply(text, calls, warnings=self.warnings, tools_refused=tools_refused, is_cut_off=is_cut_off)


def opening_messages(prompt: Prompt, model: Model) -> list[ai.ModelMessage]:
    messages = [_system_message(prompt.system)]
    for number, exchange in enumerate(prompt.history, start=1):
        # A cache that ends after `latest` never matches again. So one ends here for the next turn to read, and one
        # where the previous turn ended its own.
        ends_cache = number >= len(prompt.history) - 1 and model.profile.get("supports_cache", False)
        said = _or_silence(exchange.said)
        messages.append(ai.ModelRequest([ai.UserPromptPart([said, ai.CachePoint()] if ends_cache else said)]))
        messages.append(ai.ModelResponse([ai.TextPart(_or_silence(exchange.reply))], usage=NO_USAGE))
    return [*messages, ai.ModelRequest([ai.UserPromptPart(_or_silence(prompt.latest))])]


def _system_message(text: str) -> ai.ModelMessage:
    return ai.ModelRequest([ai.SystemPromptPart(text)])


def _result_part(result: ToolResult) -> ai.ModelRequestPart:
    call, text = result.call, clean_text(_or_silence(result.text))
    if not call.id:
        return ai.UserPromptPart(f"<keeper_notes>\nYour call of {call.name} gave: {text}\n</keeper_notes>")
    return ai.ToolReturnPart(call.name, text, call.id, outcome="failed" if result.failed else "success")


def _or_silence(text: str) -> str:
    """Anthropic and Google refuse a message with no text."""
    return text if text.strip() else "…"


def _fit_to_anthropic(settings: dict[str, Any]) -> None:
    if "temperature" in settings:
        settings["temperature"] = min(settings["temperature"], 1)
    if settings.keys() & {"temperature", "top_p"}:
        # Later versions of the API have neither.
        settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
    if settings.get("thinking") and settings.get("max_tokens", MIN_THINKING_TOKENS + 1) <= MIN_THINKING_TOKENS:
        del settings["thinking"]


def _fit_to_send_back(part: ai.ModelResponsePart) -> ai.ModelResponsePart | None:
    """The part without half characters, which could not be stored either. Arguments become JSON text."""
    # Anthropic writes a blank text beside a tool call, and refuses to get it back. One with a signature must stay.
    if isinstance(part, ai.TextPart) and not (part.content.strip() or part.id or part.provider_details):
        return None
    if isinstance(part, ai.ToolCallPart):
        written = part.args if isinstance(part.args, str) else json.dumps(part.args or {}, ensure_ascii=False)
        name, call_id, arguments = map(clean_text, (part.tool_name, part.tool_call_id, written.strip() or "{}"))
        call: ai.ToolCallPart = part
        return replace(call, tool_name=name, tool_call_id=call_id, args=arguments)
    return replace(part, content=clean_text(part.content)) if isinstance(part, ai.TextPart | ai.ThinkingPart) else part


def _finish_reason_of(response: ai.ModelResponse) -> str:
    """In the provider's own words. Empty if it gave none."""
    details = response.provider_details or {}
    return str(details.get("refusal") or details.get("block_reason") or details.get("finish_reason") or "")


def _estimate(messages: Sequence[ai.ModelMessage]) -> int:
    return sum(estimate_tokens(_text_of(part)) for message in messages for part in message.parts)


def _text_of(part: object) -> str:
    match part:
        case ai.ToolCallPart():
            return f"{part.tool_name}{part.args}"
        case ai.UserPromptPart(content=[str(text), ai.CachePoint()]):
            return text
    return str(getattr(part, "content", ""))
