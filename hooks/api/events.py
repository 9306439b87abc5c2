"""What handlers receive: the six events, in the order that a turn fires them, and then commands, tools and render."""

from typing import Any, ClassVar, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from hooks.base.paths import Op

Outcome = Literal["critical", "success", "failure", "fumble"]
StepName = Literal["ruling", "narration", "record"]


class Fields(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class Player(Fields):
    # The id of the seat's character.
    id: str
    name: str
    role: Literal["player", "keeper"] = "player"


class Input(Fields):
    actor: str
    text: str
    player: Player | None = None


def only_input(fields: dict[str, Any]) -> list[Input]:
    return [Input(actor=fields["actor"], text=fields["user_message"], player=fields["player"])]


class TurnStart(Fields):
    name: ClassVar[str] = "turn_start"
    user_message: str
    actor: str
    player: Player | None = None
    inputs: list[Input] = Field(default_factory=only_input)
    secret: bool = False


class ToolUse(Fields):
    name: ClassVar[str] = "tool_use"
    tool: str
    arguments: dict[str, JsonValue]
    player: Player | None = None


class Roll(Fields):
    tool: str
    result: str
    total: int | float
    expression: str
    actor: str
    outcome: Outcome | None
    faces: list[int] = []
    skill: str = ""
    target: int | float | None = None
    hidden: bool = False


class DiceRolled(Fields):
    name: ClassVar[str] = "dice_rolled"
    rolls: list[Roll]


class ClockAdvanced(Fields):
    name: ClassVar[str] = "clock_advanced"
    from_: str = Field(validation_alias="from", serialization_alias="from")
    to: str
    delta: str
    minutes: int | float


class ReplyReady(Fields):
    name: ClassVar[str] = "reply_ready"
    reply: str


class WriteNotice(Fields):
    path: str
    op: Op


class VariablesChanged(Fields):
    name: ClassVar[str] = "variables_changed"
    writes: list[WriteNotice]


class CommandCall(Fields):
    name: ClassVar[str] = "command"
    called: str = Field(alias="command")
    text: str
    player: Player


class ToolCall(Fields):
    name: ClassVar[str] = "tool"
    called: str = Field(alias="tool")
    arguments: dict[str, JsonValue]
    player: Player | None = None
    step: StepName = "narration"


class Render(Fields):
    name: ClassVar[str] = "render"
    player: Player


Event = TurnStart | ToolUse | DiceRolled | ClockAdvanced | ReplyReady | VariablesChanged
Call = CommandCall | ToolCall
# Anything for which a handler runs.
Dispatchable = Event | Call | Render
EVENTS: dict[str, type[Event]] = {event.name: event for event in get_args(Event)}
