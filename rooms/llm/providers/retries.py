"""Which failed requests are worth another try, and when."""

import random

from pydantic_ai.exceptions import (
    ModelConnectionError,
    ModelEmptyResponseError,
    ModelInvalidResponseError,
    ModelRateLimitError,
    ModelServerError,
    ModelTimeoutError,
    ModelUnavailableError,
)

ATTEMPTS = 3
FIRST_WAIT = 1.0
LONGEST_WAIT = 60.0
TEMPORARY = (
    ModelConnectionError,
    ModelEmptyResponseError,
    ModelInvalidResponseError,
    ModelRateLimitError,
    ModelServerError,
    ModelUnavailableError,
)


def wait_after(error: Exception, attempt: int) -> float | None:
    """Seconds until the next try, or None to give up."""
    # After a timeout the table has already waited as long as its keeper allows.
    if attempt >= ATTEMPTS or not isinstance(error, TEMPORARY) or isinstance(error, ModelTimeoutError):
        return None
    if error.retry_after is None:
        # Rooms that were turned away together should not come back together.
        return FIRST_WAIT * attempt * random.uniform(0.5, 1)
    return error.retry_after if error.retry_after <= LONGEST_WAIT else None
