"""What a worker may answer. A worker has run a stranger's code, so every answer is validated."""

from typing import Annotated, Any, Literal, TypeVar

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, Field, FiniteFloat, NonNegativeInt

from hooks.api.trace import RunOutcome
from hooks.base.limits import MAX_AUDIENCE
from hooks.base.text import clean_text

Text = Annotated[str, AfterValidator(clean_text)]
Message = Annotated[Text, AfterValidator(lambda text: text[:2_000])]
Seconds = Annotated[FiniteFloat, Field(ge=0)]
Kind = TypeVar("Kind")


class Located(BaseModel):
    stack: str = ""


class Thrown(Located):
    text: Message
    null: bool


class Addressed(Located):
    # Ids, names or "keepers", with None for what is none of those.
    to: Annotated[list[Message | None], Field(max_length=MAX_AUDIENCE)] | None = None


class TextCall(Addressed):
    kind: Literal["inject", "narrate", "rewriteReply", "denyTool", "log"]
    text: Text


class WriteCall(Located):
    kind: Literal["write"]
    op: Literal["set", "add", "delete"]
    path: tuple[str, ...]
    value: Any
    of: str | None = None


class UICall(Addressed):
    kind: Literal["emitUI"]
    blocks: list[Any]
    options: Any


class RollCall(Addressed):
    kind: Literal["roll"]
    # The server's number for the throw. The dice themselves are never taken from a worker.
    number: int
    dice: Message
    label: Message
    actor: Message | None
    against: Message | None
    verdict: Any = None


class OfferCall(Located):
    kind: Literal["offer"]
    options: Any


class CreatureCall(Located):
    kind: Literal["creature"]
    name: Message
    values: dict[str, Any] | None


class ClockCall(Located):
    kind: Literal["advanceClock"]
    number: int
    delta: Message


class ChatCall(BaseModel):
    kind: Literal["chat"]
    name: Message
    value: Any = None
    removed: bool = False


class ActivationCall(BaseModel):
    kind: Literal["activewi"]
    index: NonNegativeInt
    force: bool


class Registration(Located):
    kind: Literal["on"]
    event: str
    # Of a command or a tool.
    name: Message = ""
    # Whether a handler of `dice_rolled` gets hidden rolls.
    hidden: bool = False


class Definition(Located):
    kind: Literal["define"]
    what: Literal["variable", "command", "tool"]
    name: Message
    options: dict[str, Any]


class MissingArgument(Located):
    """A handler of `tool_use` read an argument that the call did not carry."""

    kind: Literal["argument"]
    name: Message


class Notice(Located):
    kind: Literal["notice"]
    code: Literal["bad_call", "unknown_event", "unknown_field", "unknown_option", "variable_case"]
    text: Message


class ExcessCalls(Located):
    """Calls past a limit, and which the worker only counted."""

    kind: Literal["excess"]
    of: Message
    count: int


class Question(BaseModel):
    """What running code waits for. A handler gives dice or a span as `text`, and a template a lore entry's `index`."""

    kind: Literal["roll", "advanceClock", "catalogue", "entry"]
    text: Message = ""
    index: NonNegativeInt = 0


EffectCall = TextCall | WriteCall | UICall | RollCall | ClockCall | OfferCall | CreatureCall
Call = EffectCall | ChatCall | ActivationCall | Registration | Definition | MissingArgument | Notice | ExcessCalls


class WorkerReport(BaseModel):
    pid: int
    # The CPU time of this request, and of the worker's whole life.
    seconds: Seconds
    clock: Seconds
    # Whether more than half of the interpreter's memory is in use.
    memory_half_full: bool
    # `pending` is a promise that can never settle. `asking` is code that waits for the answer to `question`.
    status: Literal["done", "failed", "pending", "asking"]
    calls: tuple[Annotated[Call, Field(discriminator="kind")], ...] = Field((), max_length=2_000)
    error: Thrown | None = None
    question: Question | None = None
    # A tool's or a program's result. For a template: its text, and the line that it reached.
    text: Text = ""
    line: int | None = None

    def calls_of(self, kind: type[Kind]) -> list[Kind]:
        return [call for call in self.calls if isinstance(call, kind)]

    def for_trace(self) -> tuple[float, RunOutcome]:
        return round(self.seconds * 1000, 2), "ok" if self.status == "done" else "failed"

    @property
    def failure(self) -> str | None:
        if self.status == "done":
            return None
        return (self.error.text or _("It threw empty text")) if self.error else _("Its promise never settles")
