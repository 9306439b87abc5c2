"""Which failed requests are worth another try, and what the keeper is told of the rest, in words that hold no key."""

import random
import re
from collections.abc import Collection
from types import UnionType

import httpx2
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from pydantic_ai import exceptions as errors

from hooks.base.text import clean_text
from rooms.llm.narrator import Endpoint, NarratorFailure
from rooms.llm.quirks import Extra

EXPECTED = (errors.AgentRunError, errors.UserError, httpx2.HTTPError, TimeoutError)
TEMPORARY = (
    errors.ModelConnectionError,
    errors.ModelEmptyResponseError,
    errors.ModelInvalidResponseError,
    errors.ModelRateLimitError,
    errors.ModelServerError,
    errors.ModelUnavailableError,
)
ATTEMPTS = 3
FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
# For llama.cpp, which answers 503 until it has read its model.
LOADING_WAIT = 2.0

# No server has a code for these, so each is known by its words.
OBJECTIONS: dict[Extra, str] = {
    # From Ollama, OpenRouter, DeepSeek, Gemini, llama.cpp and vLLM.
    "tools": r"not support (tool|function)|support tool use|(tools?|tool use|calling) (is|are) not (supported|enabled)"
    r"|tools param requires|enable-auto-tool-choice",
    "reasoning_field": "reasoning_content",
    "tool_choice": "tool_choice",
    "thinking": "not support thinking",
    "temperature": "temperature",
    "schema": "schema|response_format|grammar",
}
# The library does not know llama.cpp's and LM Studio's words for it, or OpenAI's for more than a minute's allowance.
FULL_CONTEXT = re.compile(r"context (size|length|window)|request too large", re.IGNORECASE)
WORD = re.compile(r"[!-~]+")
KEY_FRAGMENT = 8
MAX_QUOTE = 300


def refused_extra(error: Exception, sent: Collection[Extra]) -> Extra | None:
    """The one that the error names. Servers refuse a schema or a temperature in any words, so those go on suspicion."""
    words = str(getattr(error, "body", None) or error)
    named = [extra for extra, pattern in OBJECTIONS.items() if re.search(pattern, words, re.IGNORECASE)]
    is_rejection = isinstance(error, errors.ModelRequestRejectedError | errors.UserError)
    is_explained = isinstance(error, errors.ModelAuthenticationError) or _is_full_context(error)
    suspects: list[Extra] = ["schema", "temperature"] if is_rejection and not is_explained else []
    return next((extra for extra in (*named, *suspects) if extra in sent), None)


def is_cut_prompt(error: Exception) -> bool:
    """Ollama says this when it has cut away even the last message."""
    return "no user query found" in _words_of(error)


def wait_after(error: Exception, attempt: int, endpoint: Endpoint) -> float | None:
    """Seconds until the next try, or None to give up."""
    if "Loading model" in _words_of(error):
        return LOADING_WAIT if attempt * LOADING_WAIT <= endpoint.timeout else None
    # After a timeout the table has already waited as long as its keeper allows.
    is_hopeless = isinstance(error, errors.ModelTimeoutError) or _is_full_context(error)
    if is_hopeless or attempt >= ATTEMPTS or not isinstance(error, TEMPORARY):
        return None
    if error.retry_after is None:
        # Rooms that were turned away together should not come back together.
        return FIRST_WAIT * attempt * random.uniform(0.5, 1)
    return error.retry_after if error.retry_after <= LONGEST_WAIT else None


def explain(error: Exception, endpoint: Endpoint, body: bytes = b"") -> NarratorFailure:
    failure = NarratorFailure(with_quote(_cause_of(error, endpoint), _words_of(error), endpoint))
    failure.root_error, failure.body = _root_of(error), _quote(body.decode("utf-8-sig", errors="replace"), endpoint)
    return failure


def _root_of(error: BaseException) -> BaseException:
    """The SDKs wrap whatever the network raised in a plain connection error."""
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    return error


def _cause_of(error: Exception, endpoint: Endpoint) -> str:
    match error:
        case TimeoutError() | errors.ModelTimeoutError():
            return _("The model timed out: it sent nothing for %(seconds)g seconds.") % {"seconds": endpoint.timeout}
        case errors.ModelAuthenticationError() if not endpoint.api_key.strip():
            return _("The provider wants an API key, and none is set.")
        case errors.ModelNotFoundError() if "No endpoints found that" in _words_of(error):
            return _("The provider has this model, but no host of it accepts the request's settings.")
        case errors.ModelNotFoundError():
            message = _("The provider does not know the model “%(model)s”. Check its name and the base URL.")
            return message % {"model": endpoint.model}
        case errors.ModelQuotaExceededError() if "max_tokens" in _words_of(error):
            return _("The account's credit does not cover the longest reply. Set a lower output limit, or add credit.")
        case errors.ModelAPIError() if _is_full_context(error):
            message = _("The prompt does not fit the model's context. Lower the prompt budget, now %(tokens)d tokens.")
            return message % {"tokens": endpoint.context_tokens}
        case errors.ModelConnectionError(phase="connect"):
            return _("The model's server could not be reached. Check the base URL and the network.")
    causes: dict[type | UnionType, str] = {
        errors.ModelAuthenticationError: _("The provider did not accept the API key."),
        errors.ModelQuotaExceededError: _("The account has run out of credit or quota."),
        errors.ModelRateLimitError: _("The provider's rate limit was reached. Try again later."),
        errors.ModelUnavailableError: _("The provider is overloaded or unavailable."),
        errors.ModelConnectionError: _("The connection to the model broke off before the reply was complete."),
        errors.ModelEmptyResponseError: _("The model sent an empty reply."),
        errors.ModelRequestRejectedError | errors.UserError: _("The provider rejected the request."),
        errors.UnexpectedModelBehavior: _("The model's reply could not be read."),
        Exception: _("The provider reported an error."),
    }
    return next(cause for kind, cause in causes.items() if isinstance(error, kind))


def _is_full_context(error: Exception) -> bool:
    return isinstance(error, errors.ModelContextWindowExceededError) or bool(FULL_CONTEXT.search(_words_of(error)))


def _words_of(error: Exception) -> str:
    """What the other end said, without the JSON around it."""
    if isinstance(error, errors.ModelEmptyResponseError):
        return ""
    if isinstance(error, errors.ModelConnectionError) and error.phase == "connect":
        return str(_root_of(error))
    said = getattr(error, "body", None) or str(error)
    for wrapper in ("error", "message"):
        if isinstance(said, dict):
            said = said.get(wrapper, said)
    return f"HTTP {error.status_code}: {said}" if isinstance(error, errors.ModelHTTPError) else str(said)


def with_quote(cause: str, words: str, endpoint: Endpoint) -> str:
    return f"{cause} ({quote})" if (quote := _quote(words, endpoint)) else cause


def _quote(words: str, endpoint: Endpoint) -> str:
    text = " ".join(clean_text(words[: MAX_QUOTE * 20]).split())
    # Providers quote a wrong key whole, cut short or with its middle starred out.
    if key := endpoint.api_key.strip():
        fragments = {"***", *(key[at : at + KEY_FRAGMENT] for at in range(len(key) - KEY_FRAGMENT + 1))}
        text = text.replace(key, "***")
        text = WORD.sub(lambda word: "[key]" if any(piece in word[0] for piece in fragments) else word[0], text)
    return Truncator(text).chars(MAX_QUOTE)
