class Refusal(Exception):
    """Input that we turn down. The text names the cause and is fit to show to whoever sent it."""


class OverLimit(Refusal):
    """Input that is well formed, but too large or too deep."""
