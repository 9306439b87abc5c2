"""Our prompts, tools and results in the provider library's terms."""

from collections.abc import Sequence

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.tools import ToolDefinition

from rooms.keeper.narrator import Prompt, ToolResult, ToolSpec

# Anthropic and Google refuse a message with no text.
SILENCE = "…"


def opening_messages(prompt: Prompt) -> list[ModelMessage]:
    messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(prompt.system)])]
    for exchange in prompt.history:
        messages.append(ModelRequest([UserPromptPart(_or_silence(exchange.said))]))
        messages.append(ModelResponse([TextPart(_or_silence(exchange.reply))]))
    messages.append(ModelRequest([UserPromptPart(_or_silence(prompt.latest))]))
    return messages


def results_message(results: Sequence[ToolResult]) -> ModelRequest:
    return ModelRequest(
        [
            ToolReturnPart(
                result.call.name, result.text, result.call.id, outcome="failed" if result.failed else "success"
            )
            for result in results
        ]
    )


def definition_of(tool: ToolSpec) -> ToolDefinition:
    # Strict mode has no optional arguments, and many servers do not know the flag.
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
    )


def _or_silence(text: str) -> str:
    return text if text.strip() else SILENCE
