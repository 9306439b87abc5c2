"""Scripts' tools: the part of JSON Schema that OpenAI, Anthropic and Google all accept, and the check of a call."""

import json
from functools import lru_cache
from types import GenericAlias
from typing import Annotated, Any, ClassVar, Literal, Self

from django.utils import translation
from django.utils.translation import gettext as _
from pydantic import BaseModel, BeforeValidator, Field, JsonValue, ValidationError, create_model, model_validator
from pydantic.alias_generators import to_camel

from hooks.api.effects import Number
from hooks.api.events import StepName
from hooks.base import limits
from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults

ToolName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,63}$")]
Description = Annotated[str, Field(max_length=limits.MAX_DESCRIPTION_LENGTH)]
ExampleText = Annotated[str, Field(max_length=limits.MAX_EXAMPLE_LENGTH)]
Count = Annotated[int, Field(ge=0, le=10**9)]

KEYWORDS = {
    "string": ("enum", "minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "boolean": (),
    "array": ("items", "minItems", "maxItems"),
    "object": ("properties", "required", "additionalProperties"),
}


class Parameter(BaseModel, strict=True, alias_generator=to_camel, serialize_by_alias=True):
    type: Literal["string", "number", "integer", "boolean", "array", "object"]
    description: Description | None = None
    title: Description | None = None
    default: JsonValue = None
    enum: Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1)] | None = None
    min_length: Count | None = None
    max_length: Count | None = None
    minimum: Number | None = None
    maximum: Number | None = None
    items: "Parameter | None" = None
    min_items: Count | None = None
    max_items: Count | None = None
    properties: "dict[ToolName, Parameter] | None" = None
    required: list[str] | None = None
    # Google refuses the keyword, and other arguments are refused with or without it.
    additional_properties: Literal[False] | None = Field(None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def check_keywords(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(kind := given.get("type"), str) and kind in KEYWORDS:
            allowed = ("type", "description", "title", "default", *KEYWORDS[kind])
            if unknown := [keyword for keyword in given if keyword not in allowed]:
                message = _("the type %(type)s cannot have “%(name)s”. It may have %(names)s")
                raise ValueError(message % {"type": kind, "name": unknown[0], "names": ", ".join(allowed)})
        return given

    @model_validator(mode="after")
    def check_parts(self) -> Self:
        if self.type == "array" and self.items is None:
            raise ValueError(_("an array needs items"))
        required = self.required or []
        if len(set(required)) < len(required) or not set(required) <= set(self.properties or {}):
            raise ValueError(_("required may only name the properties, each once"))
        if any(part.type == "object" and not part.properties for part in self.parts):
            raise ValueError(_("an object inside the parameters needs properties"))
        if self.depth > limits.MAX_SCHEMA_DEPTH:
            raise ValueError(_("the parameters may be nested %d levels deep") % limits.MAX_SCHEMA_DEPTH)
        return self

    @property
    def parts(self) -> list["Parameter"]:
        return [self.items] if self.items else list((self.properties or {}).values())

    @property
    def depth(self) -> int:
        return 1 + max((part.depth for part in self.parts), default=0)


def read_parameters(given: object) -> dict[str, Any]:
    """The schema as it is sent to a provider. Raises ValueError if it is outside the subset."""
    schema = Parameter.model_validate(given)
    if schema.type != "object":
        raise ValueError(_('the type must be "object"'))
    return {"type": "object", "properties": {}} | schema.model_dump(exclude_none=True)


class Example(BaseModel, extra="forbid"):
    """A worked example of a tool's use. Without `arguments`, it shows that no call is needed."""

    step: Literal["ruling", "record"] = "ruling"
    # It is shown only in rooms of this language. None for all.
    language: Literal["en", "zh"] | None = None
    # A player's line for the ruling, and a narration for the record.
    text: ExampleText
    # For a ruling: what each player does, in short, and what was rolled for it already.
    actions: ExampleText = ""
    results: ExampleText = ""
    # Of one call, or of each of several.
    arguments: dict[str, JsonValue] | list[dict[str, JsonValue]] = []
    direction: ExampleText = ""
    quote: ExampleText = ""
    # Why the quote of an example without arguments is no change.
    kind: Literal["memory", "talk", "avoided", "other"] = "other"
    invented: list[ExampleText] = Field([], max_length=1)

    @property
    def calls(self) -> list[dict[str, JsonValue]]:
        return self.arguments if isinstance(self.arguments, list) else [self.arguments]


class Arguments(BaseModel, coerce_numbers_to_str=True, allow_inf_nan=False):
    """A call's arguments, for a built-in tool or a script's. Models may send numbers and booleans as text."""

    # What a model fills an argument with when it has no use for it.
    blanks: ClassVar[tuple[JsonValue, ...]] = (None,)

    @classmethod
    def check(cls, tool: str, arguments: dict[str, JsonValue]) -> Self:
        """The refusal is for the model, and so in English."""
        with translation.override(None):
            try:
                return cls.model_validate(arguments)
            except ValidationError as error:
                raise Refusal(f"{tool} did not run. {describe_faults(error, most=8)}.") from None

    @model_validator(mode="before")
    @classmethod
    def check_names(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        required = {field.alias or name: field.is_required() for name, field in cls.model_fields.items()}
        if unknown := [name[:80] for name in given if name not in required]:
            message = _("There is no argument “%(name)s”. The arguments are: %(names)s")
            raise ValueError(message % {"name": unknown[0], "names": ", ".join(required)})
        return {name: value for name, value in given.items() if required[name] or value not in cls.blanks}


class ToolDeclaration(BaseModel):
    name: ToolName
    description: Description = Field(min_length=1)
    parameters: Annotated[dict[str, Any], BeforeValidator(read_parameters)] = {"type": "object", "properties": {}}
    steps: list[StepName] = Field(["ruling", "narration"], min_length=1, max_length=3)
    examples: list[Example] = Field([], max_length=limits.MAX_EXAMPLES)
    # The argument that names who rolls. Where players roll their own dice, that player is asked.
    roller: str = ""

    @model_validator(mode="after")
    def check_parts(self) -> Self:
        if self.roller and self.roller not in self.parameters["properties"]:
            raise ValueError(_("roller: It must be the name of one of the tool's parameters"))
        # A model would copy an example's mistake.
        for example in self.examples:
            if example.step not in self.steps:
                raise ValueError(_("an example is for the %s, which is not among the tool's steps") % example.step)
            try:
                for arguments in example.calls:
                    arguments_model(json.dumps(self.parameters)).model_validate(arguments)
            except ValidationError as error:
                raise ValueError(_("in an example, %(faults)s") % {"faults": describe_faults(error)}) from None
        return self

    def check_arguments(self, arguments: dict[str, JsonValue]) -> dict[str, JsonValue]:
        """The arguments as the handler gets them."""
        checked = arguments_model(json.dumps(self.parameters)).check(self.name, arguments)
        return checked.model_dump(by_alias=True, exclude_unset=True)


@lru_cache(maxsize=512)
def arguments_model(schema: str) -> type[Arguments]:
    """Takes the parameters as JSON."""
    model: type[Arguments] = type_of(Parameter.model_validate_json(schema))
    return model


def type_of(schema: Parameter) -> Any:
    lengths = Field(min_length=schema.min_length, max_length=schema.max_length)
    match schema.type:
        case "object":
            # A field cannot have every name that an argument can, such as `_id` or `copy`.
            fields: dict[str, Any] = {
                f"field{number}": (type_of(part), Field(... if name in (schema.required or ()) else None, alias=name))
                for number, (name, part) in enumerate((schema.properties or {}).items())
            }
            return create_model("Arguments", __base__=Arguments, **fields)
        case "array":
            items = GenericAlias(list, type_of(schema.parts[0]))
            return Annotated[items, Field(min_length=schema.min_items, max_length=schema.max_items)]
        case "string":
            return Literal[tuple(schema.enum)] if schema.enum else Annotated[str, lengths]
        case "boolean":
            return bool
    number = int if schema.type == "integer" else int | float
    return Annotated[number, BeforeValidator(refuse_boolean), Field(ge=schema.minimum, le=schema.maximum)]


def refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError(_("it must be a number"))
    return value
