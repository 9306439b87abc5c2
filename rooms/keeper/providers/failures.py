"""Tells the keeper why a model did not answer, in words that hold no key."""

import re

from django.utils.translation import gettext as _
from pydantic_ai import exceptions as errors
from pydantic_ai.messages import ModelResponse

from hooks.values import clean_text
from rooms.keeper.narrator import Endpoint, NarratorFailure

EXPECTED = (errors.AgentRunError, errors.UserError, TimeoutError)
NO_TOOLS = re.compile(r"not support tools")


def refuses_tools(error: Exception) -> bool:
    return isinstance(error, errors.ModelHTTPError) and bool(NO_TOOLS.search(str(error.body)))


def explain(error: Exception, endpoint: Endpoint) -> NarratorFailure:
    text = str(error)
    return NarratorFailure(clean_text(text.replace(endpoint.api_key, "[key]") if endpoint.api_key else text))


def refusal(response: ModelResponse, endpoint: Endpoint) -> NarratorFailure:
    return NarratorFailure(_("The model refused to answer."))
