"""What hooks can listen to, in the order that a turn fires it."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from hooks.writes import Op


class Fields(BaseModel):
    model_config = ConfigDict(frozen=True, validate_by_name=True, serialize_by_alias=True)


class TurnStart(Fields):
    name: ClassVar[str] = "turn_start"
    user_message: str
    actor: str


class ToolUse(Fields):
    name: ClassVar[str] = "tool_use"
    tool: str
    arguments: dict[str, JsonValue]


class Roll(Fields):
    tool: str
    result: str
    total: int | float
    expression: str
    actor: str
    outcome: Literal["critical", "success", "failure", "fumble"] | None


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


Event = TurnStart | ToolUse | DiceRolled | ClockAdvanced | ReplyReady | VariablesChanged
EVENTS: dict[str, type[Event]] = {
    event.name: event for event in (TurnStart, ToolUse, DiceRolled, ClockAdvanced, ReplyReady, VariablesChanged)
}
