from rooms.models.content import EnabledSkill, HookScript, ImportedCard
from rooms.models.memory import Fact, Summary
from rooms.models.profile import ModelProfile
from rooms.models.room import Room, RoomState
from rooms.models.seat import Connection, Seat
from rooms.models.throttle import Allowance
from rooms.models.turn import Event, TraceText, Turn, TurnTrace
from rooms.models.variable import Variable

__all__ = [
    "Allowance",
    "Connection",
    "EnabledSkill",
    "Event",
    "Fact",
    "HookScript",
    "ImportedCard",
    "ModelProfile",
    "Room",
    "RoomState",
    "Seat",
    "Summary",
    "TraceText",
    "Turn",
    "TurnTrace",
    "Variable",
]
