"""The world's declared variables, and each character's sheet."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from django.utils.translation import gettext as _

from cards.values.declarations import Declaration, Value
from cards.values.numbers import is_number
from hooks.base.errors import OverLimit, Refusal
from hooks.base.json_data import measure
from hooks.base.paths import Path
from hooks.base.text import fold
from rooms.game.dice.throws import throw_dice
from rooms.game.parts import Parts, part
from rooms.game.patches import same

# Of one character's free values, as about the length of their JSON.
MAX_SHEET_SIZE = 50_000
NAME_IN_FORMULA = re.compile(r"[^\W\d]\w*")
SPECIALITY = re.compile(r"(.+?)[(:](.+)")
PUNCTUATION = re.compile(r"[\s_:()/*-]")


class DeclarationIndex(dict[str, Declaration]):
    """Declarations by id. Rooms share an index and what is worked out from it, so never change one."""

    @cached_property
    def names(self) -> dict[str, str]:
        """The id that each alias stands for. The id of a character's variable counts as an alias of its own."""
        aliases = {alias: declared.id for declared in reversed(self.values()) for alias in declared.aliases}
        return aliases | {name: name for name in self.sheet_defaults}

    @cached_property
    def by_folded_name(self) -> dict[tuple[str, str], Declaration]:
        """Keyed by `per` too. Where two have the same name, the earlier has it."""
        return {
            (declared.per, fold(name)): declared
            for declared in reversed(self.values())
            for name in (declared.aliases if declared.per == "room" else [declared.id, *declared.aliases])
        }

    @cached_property
    def by_spelling(self) -> dict[str, Declaration]:
        """Those on a sheet, by each way in which a player may type them."""
        on_sheet = (one for one in reversed(self.values()) if one.per == "character")
        return {spelling: one for one in on_sheet for spelling in spellings(one.id, *one.aliases)}

    @cached_property
    def dumped(self) -> list[dict[str, Any]]:
        """As each turn's trace records them."""
        return [declared.model_dump(exclude_defaults=True) for declared in self.values()]

    @cached_property
    def derived(self) -> list[Declaration]:
        return [declared for declared in self.values() if declared.formula]

    @cached_property
    def sheet_defaults(self) -> dict[str, Value]:
        return {name: declared.initial for name, declared in self.items() if declared.per == "character"}


@dataclass
class DeclaredValues(Parts):
    declarations: DeclarationIndex = field(default_factory=DeclarationIndex)
    values: dict[str, Any] = field(default_factory=dict)
    # The script that declared a variable, unless a keeper or a card did.
    declared_by: dict[str, str] = field(default_factory=dict)
    # By character id: {"values": its declared variables that have been set, "tree": its free values}.
    # A trace holds these with its characters.
    sheets: dict[str, dict[str, Any]] = part(dict, traced=False)
    # By character id, what its formulas were last worked out from, and what they gave. A turn asks many times.
    last_derived: dict[str, tuple[object, dict[str, Value]]] = field(default_factory=dict, compare=False)

    def declared(self, path: Path, of: str | None = None) -> Declaration | None:
        """The variable of that id or alias: the room's or, with `of`, each character's."""
        name, per = ".".join(path), "room" if of is None else "character"
        if (exact := self.declarations.get(name)) and exact.per == per:
            return exact
        return self.declarations.by_folded_name.get((per, fold(name)))

    def value_of(self, declaration: Declaration, of: str | None = None) -> Any:
        if declaration.per == "room":
            return self.values[declaration.id]
        stored, defaults = self.sheet(of)["values"], self.declarations.sheet_defaults
        if not declaration.formula or stored.get(declaration.id, declaration.default) != declaration.default:
            return stored.get(declaration.id, defaults[declaration.id])
        # A formula reads no other formula, so none can go round in a circle.
        numbers = NAME_IN_FORMULA.sub(
            lambda name: f"({stored.get(name[0], defaults.get(name[0]))})", declaration.formula
        )
        return declaration.coerce(calculate(numbers))

    def derived_values(self, of: str) -> dict[str, Any]:
        made_from, derived = self.last_derived.get(of, (None, {}))
        if made_from != (sources := (self.declarations, self.sheet(of)["values"])):
            derived = {declared.id: self.value_of(declared, of) for declared in self.declarations.derived}
            self.last_derived[of] = sources, derived
        return derived

    def sheet_for_scripts(self, of: str) -> dict[str, Any]:
        return self.sheet(of) | {"values": self.sheet(of)["values"] | self.derived_values(of)}

    def sheet(self, of: str | None) -> dict[str, Any]:
        return self.sheets.get(of or "") or {"values": {}, "tree": {}}

    def sheet_values(self, of: str) -> dict[str, Any]:
        """A character's free values, and each declared one as it is set or as it starts."""
        sheet, defaults = self.sheet(of), self.declarations.sheet_defaults
        shown = (name for name in defaults if not self.declarations[name].internal)
        values = {name: sheet["values"].get(name, defaults[name]) for name in shown}
        return dict(sheet["tree"]) | values | self.derived_values(of)

    def stored_values(self, of: str) -> dict[str, Any]:
        """Without the defaults."""
        return dict(self.sheet(of)["tree"] | self.sheet(of)["values"])

    def sheet_key(self, name: str, of: str) -> str:
        """The name as the character's sheet spells it, whatever the alias, the letter case or the punctuation."""
        if declared := self.declared((name,), of) or self.declarations.by_spelling.get(bare_name(name)):
            return declared.id
        free = self.sheet(of)["tree"]
        return name if name in free else next((key for key in free if bare_name(name) in spellings(key)), name)

    def set_free_values(self, of: str, data: dict[str, Any]) -> None:
        try:
            measure(data, MAX_SHEET_SIZE)
        except OverLimit:
            raise OverLimit(_("A sheet may hold at most %(limit)d characters."), limit=MAX_SHEET_SIZE) from None
        self.sheets = self.sheets | {of: self.sheet(of) | {"tree": data}}

    def set_value(self, declaration: Declaration, value: object, of: str | None = None) -> None:
        self.store_value(declaration, declaration.coerce(value), of)
        for bounded in self.declarations.values():
            holder = self.declarations.get(bounded.maximum_from)
            if holder and declaration.id in (bounded.id, holder.id, *NAME_IN_FORMULA.findall(holder.formula)):
                self.hold_under_maximum(bounded, of)

    def store_value(self, declaration: Declaration, value: object, of: str | None) -> None:
        if declaration.per == "room":
            self.values[declaration.id] = value
        else:
            sheet = self.sheet(of)
            self.sheets = self.sheets | {of or "": sheet | {"values": sheet["values"] | {declaration.id: value}}}

    def unset(self, name: str, of: str) -> None:
        """Takes a free value off a sheet, or puts a declared one back to its default."""
        self.sheets = self.sheets | {of: {part: without(values, name) for part, values in self.sheet(of).items()}}

    def maximum_of(self, declaration: Declaration, of: str | None) -> Any:
        holder = self.declarations.get(declaration.maximum_from)
        return self.value_of(holder, of) if holder and can_bound(holder, declaration) else declaration.maximum

    def check_maximum(self, declaration: Declaration) -> None:
        """A word in the place of a maximum is more often a slip than a variable that is yet to be declared."""
        for used in filter(None, [*NAME_IN_FORMULA.findall(declaration.formula), declaration.follows]):
            if used not in self.declarations.sheet_defaults:
                raise Refusal(_("“%(name).40s” is not a variable of each character."), name=used)
        if not (name := declaration.maximum_from):
            return
        if name not in self.declarations:
            raise Refusal(_("maximum: “%(name).40s” is neither a number nor a declared variable."), name=name)
        if not can_bound(self.declarations[name], declaration):
            refusal = _("maximum: “%(name).40s” must be a number, and the room's if this variable is the room's.")
            raise Refusal(refusal, name=name)

    def hold_under_maximum(self, declaration: Declaration, of: str | None) -> None:
        is_for_all = declaration.per == "character" and of is None
        for owner in [*self.sheets] if is_for_all else [of]:
            value, maximum = self.value_of(declaration, owner), self.maximum_of(declaration, owner)
            if is_number(value) and maximum is not None and value > maximum:
                self.store_value(declaration, declaration.coerce(maximum), owner)

    def refitted(self, declaration: Declaration, value: object) -> Any:
        self.note_refit(declaration.id, value, new := fitted(declaration, value))
        return new

    def note_refit(self, name: str, old: object, new: object) -> None:
        if not same(old, new):
            notice = _("%(name)s was %(old).80s, and is now %(new).80s, to fit its declaration.")
            self.notify(notice, name=name, old=old, new=new)

    def fit_sheet(self, declaration: Declaration, of: str) -> None:
        """A free value that goes by one of the variable's names becomes the variable's, if it fits."""
        sheet, names = self.sheet(of), spellings(declaration.id, *declaration.aliases)
        if declaration.id in sheet["values"]:
            self.store_value(declaration, self.refitted(declaration, sheet["values"][declaration.id]), of)
        elif key := next((key for key in sheet["tree"] if bare_name(key) in names), None):
            try:
                self.store_value(declaration, declaration.coerce(sheet["tree"][key]), of)
            except Refusal:
                return
            self.set_free_values(of, without(sheet["tree"], key))


def bare_name(name: str) -> str:
    return PUNCTUATION.sub("", fold(name))


@lru_cache(maxsize=4096)
def spellings(*names: str) -> frozenset[str]:
    """The bare names of one value. Where one is "Firearms (Rifle)", any may stand alone or after "Firearms"."""
    parts = [match.groups() if (match := SPECIALITY.fullmatch(name)) else ("", name) for name in names]
    families = {"", *(family for family, _own in parts)}
    return frozenset(bare_name(family + own) for family in families for _family, own in parts)


@lru_cache(maxsize=1024)
def calculate(numbers: str) -> int:
    """Rounded down, and 0 if it cannot be worked out."""
    with suppress(Refusal):
        return throw_dice(f"({numbers})//1").total
    return 0


def can_bound(holder: Declaration, declaration: Declaration) -> bool:
    return holder.kind == "number" and (holder.per, declaration.per) != ("character", "room")


def fitted(declaration: Declaration, value: object) -> Any:
    try:
        return declaration.coerce(value)
    except Refusal:
        return declaration.initial


def without(mapping: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in mapping.items() if name != key}
