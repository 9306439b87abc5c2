"""Module variables: what a card or a keeper declares, and the values that a declaration admits."""

import json
import math
from typing import Annotated, Any, Literal, Self

from django.utils.translation import gettext_lazy as _
from pydantic import BaseModel, BeforeValidator, Field, JsonValue, ValidationError, model_validator

from cards.values.numbers import Number, rounded, to_number
from hooks.api.declarations import SYNONYMS
from hooks.base.errors import Refusal
from hooks.base.faults import describe_faults
from hooks.base.json_data import clean_value
from hooks.base.text import clean_text, fold, text_in

Value = bool | int | float | str

MAX_TEXT_LENGTH = 32_000
TRUTHS = {
    **dict.fromkeys(["true", "yes", "on", "1", "是", "真"], True),
    **dict.fromkeys(["false", "no", "off", "0", "否", "假"], False),
}

Name = Annotated[str, Field(min_length=1, max_length=200)]
Label = Annotated[str, Field(max_length=200)]
# From the narrowest audience to the widest.
VISIBILITIES = ("keeper", "owner", "player")
Keyword = BeforeValidator(lambda word: fold(word) if isinstance(word, str) else word)


def read_bound(bound: object) -> Number:
    try:
        return to_number(bound)
    except Refusal as refusal:
        raise ValueError(refusal) from None


def usual_visibility(fields: dict[str, Any]) -> Literal["player", "owner"]:
    return "owner" if fields.get("per") == "character" else "player"


class Declaration(BaseModel, frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True):
    id: Name
    kind: Annotated[Literal["number", "bool", "text", "enum"], Keyword]
    label: Label = ""
    labels: dict[Name, Label] = Field(default={}, max_length=200)
    per: Annotated[Literal["room", "character"], Keyword] = "room"
    visibility: Annotated[Literal["player", "owner", "keeper"], Keyword] = Field(default_factory=usual_visibility)
    minimum: Annotated[Number | None, BeforeValidator(read_bound)] = None
    maximum: Annotated[Number | None, BeforeValidator(read_bound)] = None
    # Another variable that holds the maximum. Authors give its name as `maximum`.
    maximum_from: Label = ""
    default: JsonValue = None
    options: list[Name] = Field(default=[], max_length=1000)
    aliases: list[Name] = Field(default=[], max_length=50)
    # With "hooks", only scripts and human keepers can change it.
    writers: Annotated[Literal["all", "hooks"], Keyword] = "all"
    # For a character's sheet: the heading that it stands under (or one by language), and the command that rolls it.
    group: Label | dict[Name, Label] = ""
    roll: Label = ""
    # Whether a number is rounded down.
    integer: bool = False
    # For a number on a sheet: what it is until it is set, and a variable that takes it along when set by hand.
    formula: Annotated[Label, Field(pattern=r"^[\w\s.()<>*/+-]*$")] = ""
    follows: Label = ""
    # For anything else on a sheet: the free value that keeps a number with a sign, as in "Athletics +5".
    signed: Label = ""
    # A script's own bookkeeping, which is on no sheet and in no prompt.
    internal: bool = False
    # Whether a new chapter resets it.
    temporary: bool = False

    @model_validator(mode="before")
    @classmethod
    def read_as_written(cls, fields: object) -> object:
        """Editors and models write null or "" for what they leave out. A blank visibility must not turn public."""
        if not isinstance(fields, dict):
            return fields
        given = {
            name: value for name, value in fields.items() if value is not None and (value != "" or name == "visibility")
        }
        given = {SYNONYMS[name]: value for name, value in given.items() if name in SYNONYMS} | given
        maximum = given.get("maximum")
        is_word = isinstance(maximum, str) and maximum.strip()[:1].isidentifier()
        if is_word and fold(str(maximum)) not in ("nan", "inf", "infinity"):
            given["maximum_from"] = given.pop("maximum")
        return given | {"visibility": "keeper", "writers": "hooks"} if given.get("internal") else given

    @model_validator(mode="after")
    def check_consistency(self) -> Self:
        if self.minimum is not None and self.maximum is not None and self.minimum > self.maximum:
            raise ValueError("minimum: " + _("It is above the maximum."))
        if self.visibility == "owner" and self.per != "character":
            raise ValueError("visibility: " + _("Only a variable of each character has an owner."))
        if self.kind == "enum" and not self.options:
            raise ValueError("options: " + _("An enum needs at least one option."))
        if (self.formula or self.follows) and (self.kind, self.per) != ("number", "character"):
            raise ValueError("formula, follows: " + _("Only a number of each character can have these."))
        try:
            self.coerce(self.initial)
        except Refusal as refusal:
            raise ValueError(f"default: {refusal}") from None
        return self

    @property
    def initial(self) -> Value:
        if self.default is not None:
            return self.coerce(self.default)
        if self.kind == "enum":
            return self.options[0]
        return "" if self.kind == "text" else self.coerce(0)

    def narrowed_to(self, visibility: str) -> Self:
        """The same declaration, seen by no more people than `visibility` allows."""
        narrowest = min(self.visibility, visibility, key=VISIBILITIES.index)
        has_no_owner = narrowest == "owner" and self.per == "room"
        return self.model_copy(update={"visibility": "keeper" if has_no_owner else narrowest})

    def label_in(self, locale: str) -> str:
        """The label for a locale such as "zh" or "zh-hans", else the general label, else any, else the id."""
        return text_in(self.labels, locale, default=self.label) or self.id

    def group_in(self, locale: str) -> str:
        return text_in(self.group, locale)

    def coerce(self, value: object) -> Value:
        """The value as this variable holds it: cast to its kind and held within its bounds."""
        if self.kind == "number":
            number = math.floor(to_number(value)) if self.integer else to_number(value)
            if self.minimum is not None:
                number = max(number, self.minimum)
            return number if self.maximum is None else min(number, self.maximum)
        text = to_text(value)
        if self.kind == "bool":
            if fold(text) not in TRUTHS:
                raise Refusal(_("“%(value).40s” is neither true nor false."), value=text)
            return TRUTHS[fold(text)]
        return text if self.kind == "text" or text in self.options else self._option_like(text)

    def added(self, current: object, delta: object) -> Value:
        if self.kind != "number":
            raise Refusal(_("%(name)s is not a number, so nothing can be added to it."), name=self.id)
        return self.coerce(rounded(to_number(current) + to_number(delta)))

    def _option_like(self, text: str) -> str:
        folded = fold(text)
        alike = {option for option in self.options if fold(option) == folded}
        if len(alike) != 1:
            message = _("“%(value).40s” is not one of: %(options).400s")
            raise Refusal(message, value=text, options=", ".join(self.options))
        return alike.pop()


def parse_declaration(fields: object) -> Declaration:
    if not isinstance(fields, dict):
        raise Refusal(_("A variable's declaration must be an object with an id and a kind."))
    try:
        return Declaration.model_validate(clean_value(fields))
    except ValidationError as error:
        message = _("The variable “%(name).40s” cannot be declared. %(problem)s")
        raise Refusal(message, name=fields.get("id") or "", problem=describe_faults(error)) from None


def unknown_options(fields: object) -> list[str]:
    """A warning for each field that `parse_declaration` ignores. `value` is what REST adds when it lists them."""
    if not isinstance(fields, dict):
        return []
    known = [name for name in Declaration.model_fields if name != "maximum_from"]
    warning = _("The variable “%(name).40s” has no option “%(option).40s”. The options are: %(options)s.")
    return [
        warning % {"name": fields.get("id") or "", "option": clean_text(str(name)), "options": ", ".join(known)}
        for name in list(fields)[:50]
        if name not in (*Declaration.model_fields, *SYNONYMS, "value")
    ]


def to_text(value: object) -> str:
    if not isinstance(value, Value):
        raise Refusal(_("The value must be a text, a number, true or false."))
    text = value if isinstance(value, str) else json.dumps(value if isinstance(value, bool) else to_number(value))
    if len(text) > MAX_TEXT_LENGTH:
        raise Refusal(_("A variable's text may have %(limit)d characters at most."), limit=MAX_TEXT_LENGTH)
    return clean_text(text)
