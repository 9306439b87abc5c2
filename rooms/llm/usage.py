"""Token counts where a provider reports none, and how far off our estimate is where it does."""

from rooms.llm.narrator import Usage

MAX_FACTOR = 2.0


def estimate_factor(estimated: int, reported: int) -> float:
    """What to multiply estimates by, given one prompt's estimated and reported tokens.

    It is never below 1, because a server that cuts a long prompt in silence reports only what it kept.
    """
    return min(max(reported / max(estimated, 1), 1.0), MAX_FACTOR)


def billed_usage(reported: Usage, estimated: Usage, *, is_finished: bool) -> Usage:
    """The reported numbers, with estimates for those that are missing."""
    # An unfinished stream's count of its output is the one from when it began, if it has any.
    output = reported.output_tokens if is_finished else max(reported.output_tokens, estimated.output_tokens)
    return Usage(
        reported.input_tokens or estimated.input_tokens, output or estimated.output_tokens, reported.cached_tokens
    )
