"""What a worker may answer. A worker has run a stranger's code, so nothing else from it is believed."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

from hooks.limits import ENGINE_LINE
from hooks.values import clean_text

FRAME = re.compile(r"<input>:(\d{1,9})")
Text = Annotated[str, AfterValidator(clean_text)]
Message = Annotated[Text, AfterValidator(lambda text: text[:2_000])]
Seconds = Annotated[FiniteFloat, Field(ge=0)]


class Located(BaseModel):
    stack: str = ""

    @property
    def line(self) -> int | None:
        lines = (int(frame[1]) for frame in FRAME.finditer(self.stack))
        return next((line for line in lines if line < ENGINE_LINE), None)


class Thrown(Located):
    text: Message
    null: bool


class TextCall(BaseModel):
    kind: Literal["inject", "narrate", "rewriteReply", "denyTool", "log"]
    text: Text


class WriteCall(BaseModel):
    kind: Literal["write"]
    op: Literal["set", "add", "delete"]
    path: tuple[str, ...]
    value: Any


class UICall(BaseModel):
    kind: Literal["emitUI"]
    blocks: list[Any]
    options: Any


class ChatCall(BaseModel):
    kind: Literal["chat"]
    name: Message
    value: Any = None
    removed: bool = False


class ActivationCall(BaseModel):
    kind: Literal["activewi"]
    index: int
    force: bool


class Registration(BaseModel):
    kind: Literal["on"]
    event: str


class Notice(Located):
    kind: Literal["notice"]
    text: Message


class Excess(Located):
    """Calls for which there was no room, and which the worker only counted."""

    kind: Literal["excess"]
    of: Message
    count: int


Call = TextCall | WriteCall | UICall | ChatCall | ActivationCall | Registration | Notice | Excess


class Answer(BaseModel):
    pid: int
    # The CPU time of this request, and of the worker's whole life.
    seconds: Seconds
    clock: Seconds
    # Whether more than half of the interpreter's memory is in use.
    memory_half_full: bool
    # `pending` is a promise that can never settle. `asking` is a template that waits for lore entries.
    status: Literal["done", "failed", "pending", "asking"]
    calls: tuple[Annotated[Call, Field(discriminator="kind")], ...] = Field((), max_length=2_000)
    error: Thrown | None = None
    # For a template: its text, the line that it reached, and the entries that it asks for (None for their list).
    text: Text = ""
    line: int | None = None
    questions: tuple[int | None, ...] = ()

    @property
    def failure(self) -> str | None:
        if self.status == "done":
            return None
        return self.error.text if self.error else "Its promise never settles"
