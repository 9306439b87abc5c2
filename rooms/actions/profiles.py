"""Plays a short exchange with a model, to learn what it can do before a room depends on it."""

import asyncio
import re
import ssl
from dataclasses import dataclass

from django.utils.translation import gettext as _

from hooks.base.errors import Refusal
from rooms.keeper.tools.registry import tool_specs
from rooms.llm import narrator
from rooms.llm.narrator import Endpoint, Exchange, NarratorFailure, NarratorReply, Prompt, ToolResult

NARRATE = "You narrate a tabletop game in one short sentence at a time."
HISTORY = (Exchange("I go down to the cellar.", "A chest stands open under the stairs, full of coins."),)
WITHOUT_TOOLS = Prompt(NARRATE, HISTORY, "I count the coins.")
WITH_TOOLS = Prompt(
    f"{NARRATE} Never make up a roll: always call the tool roll_dice.",
    HISTORY,
    "I count the coins. Call roll_dice with 1d100 now, then tell me the total in digits.",
    system_without_tools=NARRATE,
)
TOTAL = "73"
EVENT_STREAM = re.compile(r"(data|event|id|retry)?:")
# Fields that only a finished reply has, in each provider's format.
WHOLE_REPLY = re.compile(r'"(choices|candidates|output|content)" ?: ?\[')


@dataclass(frozen=True)
class ModelReport:
    # False if tools are switched on and the model ignored them, so that the AI Keeper could never roll.
    is_ready: bool
    # What the model can do, for a person to read.
    text: str


def try_model(endpoint: Endpoint) -> ModelReport:
    """Refuses with the cause if the model does not answer."""
    # On a loop of its own: closing the clients of the server's loop would cut off the turns that use them.
    answers = asyncio.run(play_exchange(endpoint))
    first, last = answers[0], answers[-1]
    ignores_tools = endpoint.tools and not (first.calls or first.tools_refused or last.tools_refused)
    sentences = [_("%(model)s answers.") % {"model": endpoint.model}]
    if not endpoint.tools:
        sentences.append(_("Tools are switched off, so the AI Keeper rolls dice only with the referee."))
    elif ignores_tools:
        sentences.append(_("It did not call a tool when told to, so the AI Keeper may never roll dice."))
        sentences.append(_("Use a model and a chat template that support tools, or switch tools off."))
    elif first.calls and TOTAL in last.text:
        sentences.append(_("It calls tools and reads their results."))
    elif first.calls:
        sentences.append(_("It calls tools, but its reply left out the result that it was given."))
    if first.estimate_factor is None:
        sentences.append(_("It does not report the tokens that it uses, so they will be estimated."))
    sentences += dict.fromkeys(warning for answer in answers for warning in answer.warnings)
    return ModelReport(not ignores_tools, " ".join(sentences))


async def play_exchange(endpoint: Endpoint) -> list[NarratorReply]:
    model = narrator.ModelNarrator(endpoint, WITH_TOOLS if endpoint.tools else WITHOUT_TOOLS, tool_specs())
    try:
        first = await model.answer((), may_call_tools=True, on_text=lambda chunk: None)
        if not first.calls:
            return [first]
        results = [ToolResult(call, f"The total is {TOTAL}.") for call in first.calls]
        return [first, await model.answer(results, may_call_tools=False, on_text=lambda chunk: None)]
    except NarratorFailure as failure:
        raise Refusal(diagnose(failure)) from None
    finally:
        await narrator.close_clients()


def diagnose(failure: NarratorFailure) -> str:
    """Names the mistakes in an address that the libraries report as a lost connection or an empty reply."""
    error, body = failure.root_error, failure.body
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = _("The server's certificate is not trusted. If you trust its issuer, name it in SSL_CERT_FILE.")
        return f"{advice} ({error})"
    # What OpenSSL says when the answer to its handshake is plain HTTP.
    if getattr(error, "reason", None) in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return _("The server does not speak HTTPS. Try http:// in the base URL.")
    if not body or EVENT_STREAM.match(body):
        return str(failure)
    if body.startswith("<"):
        return _("The base URL leads to a web page, not to a model's API. It usually ends in /v1.")
    if WHOLE_REPLY.search(body):
        return _("The server sent its whole reply at once. Switch on streaming in the server or gateway.")
    advice = _("The server sent an error in place of a reply. Check the base URL, which usually ends in /v1.")
    return f"{advice} ({body})"
