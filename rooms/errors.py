from hooks.errors import Refusal


class Forbidden(Refusal):
    """The caller may not do this."""


class TooFast(Refusal):
    """The caller must wait before trying again."""


class TooLong(Refusal):
    """An input is past its length limit."""
