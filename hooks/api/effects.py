"""What scripts may ask for, and what the sandbox has accepted for the room to apply. The room's dice are here too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationInfo, model_validator

from hooks.api.events import Outcome
from hooks.base.limits import MAX_BLOCKS, MAX_LABEL_LENGTH, MAX_OFFERS
from hooks.base.paths import Write
from hooks.base.text import clean_text

MAX_OPTIONS = 12

# Character ids. Human keepers see everything, so no ids means them alone. None means everyone.
Audience = tuple[str, ...] | None
# In a trace, these stand in the place of an event's name for a script's top level and for a template.
LOAD = "load"
TEMPLATE = "template"


def cut_to(limit: int) -> BeforeValidator:
    """Cuts a text or a list, and says so in the list of notes that is the validation's context."""

    def cut(value: object, info: ValidationInfo) -> object:
        if isinstance(value, str):
            value = clean_text(value)
        if not isinstance(value, str | list) or len(value) <= limit:
            return value
        if info.context is not None:
            if isinstance(value, str):
                note = _("%(field)s was cut to %(limit)s characters")
            else:
                note = _("%(field)s was cut to %(limit)s items")
            info.context.append(note % {"field": info.field_name, "limit": limit})
        return value[:limit]

    return BeforeValidator(cut)


Label = Annotated[str, cut_to(MAX_LABEL_LENGTH)]
Identifier = Annotated[str, cut_to(64)]
Number = Annotated[int, Field(ge=-(2**53), le=2**53)] | FiniteFloat


class Schema(BaseModel, strict=True):
    """What a script gave."""


class Meter(Schema):
    kind: Literal["meter"]
    label: Label
    value: Number
    min: Number
    max: Number

    @model_validator(mode="after")
    def hold_within_bounds(self, info: ValidationInfo) -> Self:
        if not self.min < self.max:
            raise ValueError(_("min must be less than max"))
        held = min(max(self.value, self.min), self.max)
        if held != self.value and info.context is not None:
            info.context.append(_("the value %(value)s was held at %(held)s") % {"value": self.value, "held": held})
        self.value = held
        return self


class Stat(Schema):
    kind: Literal["stat"]
    label: Label
    value: bool | Number | Annotated[str, cut_to(2_000)]


class Badge(Schema):
    kind: Literal["badge"]
    label: Label
    tone: Literal["info", "warn", "danger"] | None = None


class Text(Schema):
    kind: Literal["text"]
    text: Annotated[str, cut_to(2_000)]
    style: Literal["quote", "warning"] | None = None


class Divider(Schema):
    kind: Literal["divider"]


class Offer(Schema):
    label: Label
    input: Annotated[str, cut_to(200)]


class Offers(Schema):
    options: Annotated[list[Offer], cut_to(MAX_OFFERS)]


class Option(Schema):
    id: Identifier
    label: Label
    input: Annotated[str, cut_to(200)]


class Choices(Schema):
    kind: Literal["choices"]
    prompt: Annotated[str, cut_to(200)] | None = None
    options: Annotated[list[Option], Field(min_length=1), cut_to(MAX_OPTIONS)]


class Image(Schema):
    kind: Literal["image"]
    asset: Annotated[str, cut_to(255)]
    caption: Annotated[str, cut_to(200)] | None = None


Block = Annotated[Meter | Stat | Badge | Text | Divider | Choices | Image, Field(discriminator="kind")]
BLOCK: TypeAdapter[Block] = TypeAdapter(Block)


class Verdict(Schema, extra="forbid"):
    """What a roll's judge may return."""

    outcome: Outcome | None = None
    label: Label | None = None
    target: Number | None = None


class Placement(Schema):
    panel: Literal["inline", "sidebar"] = "inline"
    id: Identifier | None = None
    replace: bool = False


class Emission(Placement):
    # With none, it clears the sidebar region of its id.
    blocks: list[Block] = Field(max_length=MAX_BLOCKS)
    script: str = ""
    to: Audience = None

    def frame(self) -> dict[str, Any]:
        unsent = {"script", "to"} if self.replace else {"script", "to", "replace"}
        return {"type": "ui"} | self.model_dump(exclude_none=True, exclude=unsent)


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
