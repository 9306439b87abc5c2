"""What a turn needs from whoever narrates it, such as the rehearsal keeper, and a language model as that narrator."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import cached_property
from importlib import import_module
from operator import add
from typing import Any, Literal, Protocol, Self
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from hooks.base.text import estimate_tokens

REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
# Holds a provider only once its imports have finished, which sys.modules does not promise.
_loaded: set[str] = set()
# Two threads that import the same circular packages can see them half made.
_loading = threading.Lock()


@dataclass(frozen=True)
class Exchange:
    said: str
    reply: str


@dataclass(frozen=True)
class Prompt:
    """`system` and `history` only grow from turn to turn, so providers can cache them. `latest` changes."""

    system: str
    history: Sequence[Exchange]
    latest: str
    # Replaces `system` if the model turns out to have no tools.
    system_without_tools: str = ""
    # False if the budget has no room for the tools.
    fits_tools: bool = True


@dataclass(frozen=True)
class JsonRequest:
    """Asks for one JSON answer, at temperature 0 unless the endpoint sets one. The prompt must ask for JSON too.

    The caller reads the text, which may be empty or cut off. A schema that the server refuses is left out.
    """

    max_tokens: int
    schema: dict[str, Any] | None = None


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(self.name + self.description + json.dumps(self.parameters))


@dataclass(frozen=True)
class ToolCall:
    # Empty for a call that the model wrote as text, of which its provider knows nothing.
    id: str
    name: str
    # JSON text, exactly as the model wrote it, so it may be broken.
    arguments: str

    @classmethod
    def of(cls, name: str, arguments: object, call_id: str = "") -> Self:
        """Arguments that are text already stay as they are."""
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        return cls(call_id, name, text)


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Usage:
    # Includes the cached tokens.
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))


@dataclass(frozen=True)
class NarratorReply:
    text: str
    calls: Sequence[ToolCall] = ()
    usage: Usage = Usage()
    # What the keeper should know about an answer that is still usable, such as its being cut off.
    warnings: Sequence[str] = ()
    # Real tokens for each estimated one in this request, from 1 to 2. None if the provider reported no usage.
    estimate_factor: float | None = None
    # The provider said that the model has no tools, so it answered without them.
    tools_refused: bool = False
    is_cut_off: bool = False


@dataclass(frozen=True)
class Endpoint:
    provider: Literal["openai", "anthropic", "google"]
    model: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    context_tokens: int = 128_000
    tools: bool = True
    # Seconds of silence after which a request is given up.
    timeout: float = 120
    # These four are not sent while they are None or empty, so the provider's defaults apply.
    max_output_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None
    # One of REASONING_EFFORTS.
    reasoning_effort: str = ""

    @property
    def identity(self) -> str:
        """The same for every profile of one model on one server."""
        return f"{self.provider} {self.base_url} {self.model}"


def fault_in_base_url(address: str) -> str:
    """Why no request can go there, if so. Django's validator would refuse a container's name, which has no dot."""
    try:
        url = urlsplit(address.strip())
        is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        is_usable = False
    if address.strip() and not is_usable:
        return _("The base URL must be an address that starts with http:// or https://.")
    return _("The base URL cannot hold a user name or password. Use the API key.") if "@" in url.netloc else ""


class NarratorFailure(Exception):
    """The narrator cannot answer. The text tells the human keeper why, and holds no key."""

    # Of a failed request, for the probe: the first error, and how the response began if its status was a success.
    root_error: BaseException | None = None
    body = ""


class PromptCut(NarratorFailure):
    """The server did not read the whole prompt. `quirks.fitted` now gives a budget that it takes."""


class Narrator(Protocol):
    """One turn's conversation. Each call is a round, given the results of the previous round's tool calls."""

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply: ...


def warm_up(endpoint: Endpoint | None) -> None:
    """Does the slow imports for this endpoint's provider. It blocks for seconds, so call it in a thread."""
    # A mistake in the endpoint is reported by the turn that uses it.
    with _loading, suppress(NarratorFailure):
        if endpoint and endpoint.provider not in _loaded:
            import_module(".providers.conversation", __package__)
            # This model goes unused. The first one loads half a second of tables and modules.
            import_module(".providers.clients", __package__).connect(endpoint)
            _loaded.add(endpoint.provider)


@dataclass(eq=False)
class ModelNarrator:
    """Narrates one turn with a language model. Whatever keeps it from answering is a `NarratorFailure`."""

    endpoint: Endpoint
    prompt: Prompt
    tools: Sequence[ToolSpec]
    # Called once for each request that may be billed, including those that fail or are cancelled.
    on_usage: Callable[[Usage], None] = lambda usage: None
    as_json: JsonRequest | None = None
    conversation: Narrator | None = None

    async def answer(
        self, results: Sequence[ToolResult], *, may_call_tools: bool, on_text: Callable[[str], None]
    ) -> NarratorReply:
        if self.conversation is None:
            if self.endpoint.provider not in _loaded:
                await asyncio.to_thread(warm_up, self.endpoint)
            self.conversation = import_module(".providers.conversation", __package__).Conversation(self)
        return await self.conversation.answer(results, may_call_tools=may_call_tools, on_text=on_text)


async def complete(
    endpoint: Endpoint, system: str, text: str, on_usage: Callable[[Usage], None] = lambda usage: None
) -> NarratorReply:
    """One answer with no tools and no history, such as a summary."""
    narrator = ModelNarrator(endpoint, Prompt(system, (), text), (), on_usage)
    return await narrator.answer((), may_call_tools=False, on_text=lambda chunk: None)


async def close_clients() -> None:
    """Closes the running event loop's connections. Call it before a loop that asked a model ends."""
    if _loaded:
        await import_module(".providers.clients", __package__).close_all()
