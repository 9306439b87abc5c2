"""An author's test file. docs/tutorial.md describes it."""

from pathlib import Path
from typing import Annotated, Literal

from django.utils.translation import gettext as _
from pydantic import BaseModel, Field, JsonValue, ValidationError

from cards.declarations import Declaration
from cards.mvu.literals import parse_data
from hooks.errors import Refusal
from hooks.skills.files import read_text

Aspect = Literal["injected", "refused", "narrated", "reply", "ui", "values", "clock", "logged", "prompt", "warnings"]
# Narration, or {tool: arguments}.
Move = str | Annotated[dict[str, dict[str, JsonValue]], Field(min_length=1, max_length=1)]


class Part(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    pass


class ScriptedTurn(Part):
    player: str = "I wait."
    actor: str = "Ada"
    keeper: list[Move] | str = "Nothing stirs."
    # The total of each roll, in order.
    dice: list[int] = []
    expect: dict[Aspect, JsonValue] = {}


class Scenario(Part):
    name: str
    values: dict[str, JsonValue] = {}
    clock: str = ""
    seed: int = Field(default=0, ge=0, lt=2**32)
    turns: list[ScriptedTurn] = Field(min_length=1)


class Suite(Part):
    # A card's file, from the test file's folder.
    card: str = ""
    language: Literal["en", "zh"] = "en"
    variables: list[Declaration] = []
    scenarios: list[Scenario] = Field(min_length=1)


def suite_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower().endswith((".test.yaml", ".test.yml")))


def read_suite(path: Path) -> Suite:
    with path.open("rb") as file:
        data = parse_data(read_text(file, path.name))
    if not isinstance(data, dict):
        raise Refusal(_("A test file must hold “scenarios:”, and a list of them."))
    try:
        return Suite.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        # People count from 1. A union adds the names of its types, which have brackets.
        place = [str(part + 1) if isinstance(part, int) else part for part in fault["loc"] if "[" not in str(part)]
        raise Refusal(f"{' › '.join(place)}: {fault['msg']}") from None
