"""What scripts have asked for and the sandbox has accepted, for the room to apply. The room's own dice are here too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeVar

from hooks.api.events import Outcome
from hooks.api.ui import Audience, Emission, Offer
from hooks.base.paths import Write

# In a trace, these stand in the place of an event's name for a script's top level and for a template.
LOAD = "load"
TEMPLATE = "template"


class Face(NamedTuple):
    sides: int
    value: int
    kept: bool = True


@dataclass(frozen=True, slots=True)
class Throw:
    expression: str
    faces: Sequence[Face]
    total: int
    # Set by a comparison, such as `1d100<=65`.
    target: int | None = None
    outcome: Outcome | None = None

    @property
    def kept(self) -> list[int]:
        return [face.value for face in self.faces if face.kept]

    def for_scripts(self) -> dict[str, Any]:
        return {"total": self.total, "faces": self.kept, "expression": self.expression}

    def for_trace(self) -> dict[str, Any]:
        details = [list(face) for face in self.faces]
        return self.for_scripts() | {"target": self.target, "outcome": self.outcome, "details": details}

    @classmethod
    def from_trace(cls, stored: Mapping[str, Any]) -> Self:
        faces = [Face(*face) for face in stored.get("details") or ()]
        return cls(stored["expression"], faces, stored["total"], stored.get("target"), stored.get("outcome"))


@dataclass(frozen=True, slots=True)
class Rolled:
    """A throw, with who made it and what it meant. With no target or outcome of its own, it takes the throw's."""

    throw: Throw
    # A name.
    actor: str
    # The skill that was checked, or a player's reason for rolling.
    label: str = ""
    target: float | None = None
    outcome: Outcome | None = None
    # A rule system's own word for the outcome, such as "Hard Success".
    outcome_label: str = ""
    to: Audience = None
    # The name of the character or creature that it is aimed at.
    against: str = ""

    def __post_init__(self) -> None:
        for name in ("target", "outcome"):
            if getattr(self, name) is None:
                object.__setattr__(self, name, getattr(self.throw, name))


@dataclass(frozen=True, slots=True)
class Narration:
    text: str
    to: Audience = None


@dataclass(frozen=True, slots=True)
class ClockAdvance:
    delta: str
    minutes: int
    script: str = ""
    event: str = ""


@dataclass(frozen=True, slots=True)
class CreatureChange:
    name: str
    # None removes it.
    values: dict[str, Any] | None
    script: str = ""
    event: str = ""


Effect = Write | Narration | Emission | Rolled | ClockAdvance | CreatureChange
Kind = TypeVar("Kind", bound=Effect)


@dataclass(slots=True)
class Effects:
    """What one dispatch yields."""

    # In the order that the scripts asked.
    ordered: list[Effect] = field(default_factory=list)
    injections: list[str] = field(default_factory=list)
    reply: str | None = None
    denial: str | None = None
    # What a tool's handler gives back to the model.
    result: str = ""
    # What a player can do next, if they were asked for this roll.
    offers: list[Offer] = field(default_factory=list)

    @property
    def changes(self) -> list[Write | CreatureChange]:
        """What later handlers can read."""
        return [effect for effect in self.ordered if isinstance(effect, Write | CreatureChange)]

    def of(self, kind: type[Kind]) -> list[Kind]:
        return [effect for effect in self.ordered if isinstance(effect, kind)]
