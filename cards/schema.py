"""A card as we keep it, whichever format it came in."""

import hashlib
import re
from collections.abc import Collection
from enum import IntEnum
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, FiniteFloat
from pydantic.json_schema import SkipJsonSchema

from cards.values.declarations import Declaration

SheetValue = int | float | str
SectionKind = Literal["lore", "sealed", "opening", "handout", "characters", "creature"]

# A handler that only hides its own broken picture, or restyles itself under the mouse, makes no application.
DECORATION = r"""on(?:error|mouse[a-z]++)\s*+=\s*+["']this\."""
RUNS_SCRIPT = re.compile(
    rf"""<(?:script|iframe|object|embed)\b | ["']javascript: | [\s"'](?!{DECORATION})on[a-z]{{3,20}}\s*+=\s*+["']""",
    re.IGNORECASE | re.VERBOSE,
)


class Position(IntEnum):
    """Where an entry goes in the prompt. The numbers are SillyTavern's."""

    BEFORE_CHARACTER = 0
    AFTER_CHARACTER = 1
    ABOVE_NOTE = 2
    BELOW_NOTE = 3
    IN_CHAT = 4
    BEFORE_EXAMPLES = 5
    AFTER_EXAMPLES = 6
    OUTLET = 7


class Logic(IntEnum):
    """What an entry asks of its secondary keys."""

    AND_ANY = 0
    NOT_ALL = 1
    NOT_ANY = 2
    AND_ALL = 3


class Entry(BaseModel, frozen=True, coerce_numbers_to_str=True):
    uid: str = ""
    title: str = ""
    content: str = ""
    enabled: bool = True
    secret: bool = False
    # Only the ruling reads it, until it is revealed.
    sealed: bool = False
    # The titles of the sealed sections that it is a subsection or a later part of, and is revealed with.
    within: tuple[str, ...] = ()

    constant: bool = False
    condition: str = ""
    keys: tuple[str, ...] = ()
    secondary_keys: tuple[str, ...] = ()
    selective: bool = False
    logic: Logic = Logic.AND_ANY
    # None leaves the choice to the card's defaults.
    case_sensitive: bool | None = None
    whole_words: bool | None = None
    scan_depth: int | None = None
    # Texts that are scanned besides the messages: "persona", or the name of one of the card's fields.
    also_scans: tuple[str, ...] = ()
    # The kinds of generation that the entry is limited to.
    triggers: tuple[str, ...] = ()

    probability: FiniteFloat = 100
    use_probability: bool = True
    groups: tuple[str, ...] = ()
    group_override: bool = False
    group_weight: FiniteFloat = 100
    group_scoring: bool = False
    ignore_budget: bool = False

    exclude_recursion: bool = False
    prevent_recursion: bool = False
    recursion_level: int = 0
    sticky: int = 0
    cooldown: int = 0
    delay: int = 0

    order: FiniteFloat = 100
    position: Position = Position.AFTER_CHARACTER
    depth: int = 4
    outlet: str = ""


class Placement(IntEnum):
    """The texts that a rule applies to. The numbers are SillyTavern's, which has more."""

    INPUT = 1
    REPLY = 2


class PatternMacros(IntEnum):
    """What becomes of macros in a rule's pattern. The numbers are SillyTavern's."""

    KEPT = 0
    EXPANDED = 1
    ESCAPED = 2


class RegexRule(BaseModel, frozen=True):
    """One regex script."""

    # Unique in its card, and the same in the card's next version.
    id: str
    name: str
    # Its card's name, and what `{{char}}` prints there.
    card: str
    char: str
    # `/source/flags`, or a bare source.
    pattern: str
    replacement: str
    # Removed from each capture that the replacement inserts.
    trimmed: tuple[str, ...]
    pattern_macros: PatternMacros
    placements: tuple[Placement, ...]
    display_only: bool
    prompt_only: bool
    min_depth: int | None
    max_depth: int | None
    is_disabled: bool

    @property
    def label(self) -> str:
        return f"{self.card}: {self.name}"

    @property
    def rewrites(self) -> bool:
        """SillyTavern applies such a rule to the stored text, so it precedes the others and has no depth."""
        return not (self.display_only or self.prompt_only)

    @property
    def on_display(self) -> bool:
        return (self.display_only or self.rewrites) and self.reaches(Placement.REPLY, depth=0)

    @property
    def on_prompt(self) -> bool:
        return (self.prompt_only or self.rewrites) and bool(self.placements) and not self.is_application

    @cached_property
    def is_application(self) -> bool:
        """Whether its replacement runs script or loads a page."""
        return bool(RUNS_SCRIPT.search(self.replacement))

    @property
    def runs(self) -> bool:
        return not self.is_disabled and (self.on_display or self.on_prompt)

    def reaches(self, placement: Placement, depth: int) -> bool:
        is_deep_enough = self.min_depth is None or depth >= self.min_depth
        is_recent_enough = self.max_depth is None or depth <= self.max_depth
        return placement in self.placements and (self.rewrites or (is_deep_enough and is_recent_enough))


class SchemaScript(BaseModel, frozen=True):
    """A Tavern Helper script that registers a Zod schema."""

    label: str
    source: str

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()


class CardScripts(BaseModel, frozen=True):
    """What a SillyTavern card has for a browser to run."""

    rules: tuple[RegexRule, ...] = ()
    schemas: tuple[SchemaScript, ...] = ()
    # The addresses of schemas that the card only imports.
    schema_urls: tuple[str, ...] = ()
    # The names of the Tavern Helper scripts that are not run.
    other_scripts: tuple[str, ...] = ()
    # What could not be read is marked and not described, since keepers of every language share this value.
    is_file_missing: bool = False
    is_over_limit: bool = False

    @property
    def has_schema(self) -> bool:
        return bool(self.schemas or self.schema_urls)

    def adjusted(self, card: str, switched_off: Collection[str], schema_source: str) -> "CardScripts":
        """As one room plays them: without the rules whose ids are given, and with an upload in place of a URL."""
        off = {"is_disabled": True}
        rules = tuple(rule.model_copy(update=off) if rule.id in switched_off else rule for rule in self.rules)
        if not (schema_source and self.schema_urls):
            return self.model_copy(update={"rules": rules})
        uploaded = SchemaScript(label=f"{card}: schema", source=schema_source)
        return self.model_copy(update={"rules": rules, "schemas": (*self.schemas, uploaded), "schema_urls": ()})


class Extras(BaseModel):
    """For the import report. The counts include scripts that are disabled or malformed."""

    helper_scripts: int = 0
    regex_scripts: int = 0
    zod_schema: bool = False
    # A lorebook that the card names and does not contain.
    linked_book: str = ""


class Picture(BaseModel):
    # A key of `Notes.pictures`. It is the author's file name, so it is not for players.
    asset: str
    caption: str = ""


class Handout(BaseModel):
    # For players: "The letter". The whole heading may hold a remark for the keeper.
    title: str
    heading: str
    text: str
    pictures: list[Picture] = []


class ReadyCharacter(BaseModel):
    name: str
    description: str = ""
    # Under the names that the table uses, before any rule skill's aliases apply.
    values: dict[str, SheetValue] = {}


class Creature(BaseModel):
    """A stat block."""

    name: str
    # As `.st` would take them, under the names that the notes print.
    values: dict[str, SheetValue] = {}
    # It stands in a sealed section, so its name is sealed too.
    sealed: bool = False


class Alarm(BaseModel):
    at: str
    note: str


class Reading(BaseModel):
    """How one section was read."""

    heading: str
    kind: SectionKind
    # Of its heading, from 1. Text before the first heading has 0.
    line: int = 0
    # The lines, and parts of lines, of an opening or a handout that players do not get.
    kept_back: list[str] = []


class Notes(BaseModel):
    """What a card holds besides its lore and greeting when it was read from notes."""

    clock: str = ""
    pace: Literal["each", "round", "post"] | None = None
    dice: Literal["players", "keeper"] | None = None
    skills: list[str] = []
    alarms: list[Alarm] = []
    handouts: list[Handout] = []
    characters: list[ReadyCharacter] = []
    creatures: list[Creature] = []
    # Each picture's path from the notes' folder, and its name in storage.
    pictures: dict[str, str] = {}
    readings: list[Reading] = []

    @property
    def sheets(self) -> list[ReadyCharacter | Creature]:
        return [*self.characters, *self.creatures]


class CardData(BaseModel):
    name: str
    # A standalone lorebook describes no character.
    is_book: bool = False
    nickname: str = ""
    description: str = ""
    personality: str = ""
    scenario: str = ""
    examples: str = ""
    system_prompt: str = ""
    post_history: str = ""
    depth_prompt: str = ""
    creator_notes: str = ""
    greetings: list[str] = []
    entries: list[Entry] = []
    scripts: list[str] = []
    declarations: list[Declaration] = []
    extras: Extras = Extras()
    # REST lists these apart, for each room.
    card_scripts: SkipJsonSchema[CardScripts] = CardScripts()
    # Present if the card was read from Markdown notes.
    notes: Notes | None = None
