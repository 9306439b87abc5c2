from rooms.models.content import EnabledSkill, HookScript, ImportedCard
from rooms.models.profile import ModelProfile
from rooms.models.room import Room, RoomState, Variable
from rooms.models.seat import Character, Connection, Seat
from rooms.models.story import Message, Recap, Summary, TraceText, Turn, TurnTrace
from rooms.models.throttle import Allowance
