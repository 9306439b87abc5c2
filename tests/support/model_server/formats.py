"""Each provider's requests, streamed replies and errors, as its API reference gives them."""

import json

SIGNATURE = "c2lnbmF0dXJl"


def text_of(content):
    if isinstance(content, str):
        return content
    spoken = [block for block in content or [] if not block.get("thought")]
    return "\n".join(filter(None, (block.get("text") or text_of(block.get("content")) for block in spoken)))


def halves(call):
    text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


class OpenAI:
    def read(self, body):
        """The system text, the other messages as (role, text), and the tools' names."""
        messages = [(message["role"], text_of(message.get("content"))) for message in body["messages"]]
        system = "\n".join(text for role, text in messages if role in ("system", "developer"))
        others = [(role, text) for role, text in messages if role not in ("system", "developer")]
        return system, others, [tool["function"]["name"] for tool in body.get("tools", [])]

    def error(self, status, message):
        return {"error": {"message": message, "type": "server_error" if status >= 500 else "invalid_request_error"}}

    def chunk(self, finish=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "scripted", "choices": [choice]}

    def opening(self, reply):
        yield self.chunk(role="assistant", content="")
        if reply.reasoning:
            yield self.chunk(reasoning_content=reply.reasoning)

    def text(self, reply, piece):
        return self.chunk(content=piece)

    def closing(self, reply):
        for index, call in enumerate(reply.calls):
            first, second = halves(call)
            function = {"name": call.tool, "arguments": first}
            yield self.chunk(tool_calls=[{"index": index, "id": call.id, "type": "function", "function": function}])
            yield self.chunk(tool_calls=[{"index": index, "function": {"arguments": second}}])
        stop = "tool_calls" if reply.calls else "stop"
        yield self.chunk({"stop": stop, "length": "length", "refusal": "content_filter"}[reply.end])
        usage = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
        }
        yield self.chunk() | {"choices": [], "usage": usage}
        yield "data: [DONE]\n\n"


class OpenAIResponses(OpenAI):
    def read(self, body):
        items = [item for item in body["input"] if "role" in item or "output" in item]
        messages = [
            {"role": item.get("role", "tool"), "content": item.get("content") or item["output"]} for item in items
        ]
        return super().read({"messages": messages, "tools": [{"function": tool} for tool in body.get("tools", [])]})

    def response(self, event, status, **fields):
        response = {"id": "r", "object": "response", "created_at": 1, "model": "scripted", "output": []}
        return {"type": f"response.{event}", "response": response | {"status": status} | fields}

    def item(self, event, index, **item):
        return {"type": f"response.output_item.{event}", "output_index": index, "item": item}

    def opening(self, reply):
        yield self.response("created", "in_progress")
        if reply.reasoning:
            yield self.item("added", 0, type="reasoning", id="rs_1", summary=[])
            place = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
            yield {"type": "response.reasoning_summary_text.delta", "delta": reply.reasoning} | place
            yield self.item("done", 0, type="reasoning", id="rs_1", summary=[], encrypted_content=SIGNATURE)
        if reply.text:
            yield self.item("added", 1, type="message", id="msg_1", role="assistant", content=[])

    def text(self, reply, piece):
        place = {"item_id": "msg_1", "output_index": 1, "content_index": 0}
        return {"type": "response.output_text.delta", "delta": piece} | place

    def closing(self, reply):
        for index, call in enumerate(reply.calls, 2):
            item = {"type": "function_call", "id": f"fc_{index}", "call_id": call.id, "name": call.tool}
            yield self.item("added", index, **item, arguments="")
            for half in halves(call):
                place = {"item_id": item["id"], "output_index": index}
                yield {"type": "response.function_call_arguments.delta", "delta": half} | place
            yield self.item("done", index, **item, arguments="".join(halves(call)))
        usage = {
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        if reply.end == "stop":
            yield self.response("completed", "completed", usage=usage)
        else:
            reason = {"length": "max_output_tokens", "refusal": "content_filter"}[reply.end]
            yield self.response("incomplete", "incomplete", usage=usage, incomplete_details={"reason": reason})


class Anthropic:
    ERRORS = {
        400: "invalid_request_error",
        401: "authentication_error",
        403: "permission_error",
        404: "not_found_error",
        429: "rate_limit_error",
        529: "overloaded_error",
    }

    def read(self, body):
        messages = []
        for message in body["messages"]:
            blocks = message["content"]
            results = [block for block in blocks if isinstance(block, dict) and block["type"] == "tool_result"]
            messages += [("tool", text_of([result])) for result in results] or [(message["role"], text_of(blocks))]
        return text_of(body.get("system")), messages, [tool["name"] for tool in body.get("tools", [])]

    def error(self, status, message):
        return {"type": "error", "error": {"type": self.ERRORS.get(status, "api_error"), "message": message}}

    def start(self, index, **block):
        return {"type": "content_block_start", "index": index, "content_block": block}

    def delta(self, index, **delta):
        return {"type": "content_block_delta", "index": index, "delta": delta}

    def stop(self, index):
        return {"type": "content_block_stop", "index": index}

    def opening(self, reply):
        # Unlike the others, Anthropic leaves cached tokens out of `input_tokens`.
        usage = {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "output_tokens": 1,
        }
        message = {"id": "m", "type": "message", "role": "assistant", "model": "scripted", "content": []}
        yield {"type": "message_start", "message": message | {"usage": usage}}
        yield {"type": "ping"}
        if reply.reasoning:
            yield self.start(0, type="thinking", thinking="", signature="")
            yield self.delta(0, type="thinking_delta", thinking=reply.reasoning)
            yield self.delta(0, type="signature_delta", signature=SIGNATURE)
            yield self.stop(0)
        if reply.text:
            yield self.start(int(bool(reply.reasoning)), type="text", text="")

    def text(self, reply, piece):
        return self.delta(int(bool(reply.reasoning)), type="text_delta", text=piece)

    def closing(self, reply):
        blocks = bool(reply.reasoning) + bool(reply.text)
        if reply.text:
            yield self.stop(blocks - 1)
        for index, call in enumerate(reply.calls, blocks):
            yield self.start(index, type="tool_use", id=call.id, name=call.tool, input={})
            for half in halves(call):
                yield self.delta(index, type="input_json_delta", partial_json=half)
            yield self.stop(index)
        stop = "tool_use" if reply.calls else "end_turn"
        reason = {"stop": stop, "length": "max_tokens", "refusal": "refusal"}[reply.end]
        yield {
            "type": "message_delta",
            "delta": {"stop_reason": reason},
            "usage": {"output_tokens": reply.output_tokens},
        }
        yield {"type": "message_stop"}


class Google:
    ERRORS = {
        400: "INVALID_ARGUMENT",
        401: "UNAUTHENTICATED",
        403: "PERMISSION_DENIED",
        404: "NOT_FOUND",
        429: "RESOURCE_EXHAUSTED",
        500: "INTERNAL",
        503: "UNAVAILABLE",
    }

    def read(self, body):
        messages = []
        for content in body["contents"]:
            role = "assistant" if content["role"] == "model" else "user"
            results = [part["functionResponse"]["response"] for part in content["parts"] if "functionResponse" in part]
            messages += [("tool", *result.values()) for result in results] or [(role, text_of(content["parts"]))]
        tools = [function["name"] for tool in body.get("tools", []) for function in tool["functionDeclarations"]]
        return text_of(body.get("systemInstruction", {}).get("parts")), messages, tools

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": self.ERRORS.get(status, "UNKNOWN")}}

    def chunk(self, parts, **candidate):
        candidate["content"] = {"role": "model", "parts": parts}
        return {"candidates": [candidate], "modelVersion": "scripted", "responseId": "r"}

    def opening(self, reply):
        if reply.reasoning:
            yield self.chunk([{"text": reply.reasoning, "thought": True}])

    def text(self, reply, piece):
        return self.chunk([{"text": piece}])

    def closing(self, reply):
        parts = [{"functionCall": {"name": call.tool, "args": call.arguments}} for call in reply.calls]
        if parts and reply.reasoning:
            parts[0]["thoughtSignature"] = SIGNATURE
        usage = {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": reply.output_tokens,
            "cachedContentTokenCount": reply.cached_tokens,
        }
        reason = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}[reply.end]
        yield self.chunk(parts or [{"text": ""}], finishReason=reason) | {"usageMetadata": usage}


def format_at(path):
    if ":streamGenerateContent" in path:
        return Google()
    if path.endswith("/responses"):
        return OpenAIResponses()
    return Anthropic() if path.startswith("/v1/messages") else OpenAI()
