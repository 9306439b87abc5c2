"""A room's numbers as plain values, and the one way to change them."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from django.utils.translation import gettext as _
from pydantic import JsonValue

from cards.declarations import Declaration
from cards.macros.syntax import ANY_USER
from cards.mvu.tree import Tree
from hooks.errors import Refusal
from hooks.values import clean_value
from hooks.writes import Path, Write
from rooms.game import clock

MAX_VARIABLES = 2_000


@dataclass(frozen=True)
class SetClock:
    face: str


@dataclass(frozen=True)
class AdvanceClock:
    minutes: int


Edit = Write | Declaration | SetClock | AdvanceClock


@dataclass
class World:
    declarations: dict[str, Declaration] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    tree: Tree = field(default_factory=Tree)
    clock: str = ""
    lore_timers: dict[str, Any] = field(default_factory=dict)
    chat_variables: dict[str, Any] = field(default_factory=dict)

    def copy(self) -> Self:
        return replace(self, declarations=dict(self.declarations), values=dict(self.values), tree=self.tree.copy())

    def apply(self, edit: Edit) -> None:
        """Makes the edit, or refuses and changes nothing."""
        match edit:
            case Write():
                self.write(edit)
            case Declaration():
                self.declare(edit)
            case SetClock(face):
                self.clock = face
            case AdvanceClock(minutes):
                self.clock = clock.advance(self.clock, minutes)

    def declared(self, path: Path) -> Declaration | None:
        return self.declarations.get(".".join(path))

    def read(self, path: Path) -> JsonValue:
        """The value at a variable's name or a path in the tree. None if there is none."""
        if declaration := self.declared(path):
            value: JsonValue = self.values[declaration.id]
            return value
        return self.tree.get(path) if self.tree.has(path) else None

    def typed(self, path: Path, value: JsonValue) -> JsonValue:
        """Text that is bound for the tree is read as JSON where it can be. A module variable casts it for itself."""
        if not isinstance(value, str) or self.declared(path):
            return value
        try:
            return clean_value(json.loads(value))
        except (ValueError, RecursionError, Refusal):
            return value

    def aimed(self, write: Write) -> Write:
        """A patch "adds" the member /tide to the root. Where tide is a module variable, that sets it."""
        if write.op == "insert" and write.key is not None and self.declared(path := (*write.path, str(write.key))):
            return replace(write, op="set", path=path, key=None)
        return write

    def write(self, write: Write) -> None:
        write = self.aimed(write)
        declaration = self.declared(write.path) or self.declared(write.to)
        if not declaration:
            self.tree.apply(write)
        elif write.op == "set":
            self.values[declaration.id] = declaration.coerce(write.value)
        elif write.op == "add":
            self.values[declaration.id] = declaration.added(self.values[declaration.id], write.value)
        else:
            raise Refusal(
                _("%(name)s is a module variable, so it can only be set or added to.") % {"name": declaration.id}
            )

    def declare(self, declaration: Declaration) -> None:
        """A variable that is declared again keeps its value, as far as the new declaration allows."""
        if declaration.id not in self.declarations and len(self.declarations) >= MAX_VARIABLES:
            raise Refusal(_("A room holds at most %(count)d module variables.") % {"count": MAX_VARIABLES})
        self.declarations[declaration.id] = declaration
        try:
            self.values[declaration.id] = declaration.coerce(self.values.get(declaration.id, declaration.initial))
        except Refusal:
            self.values[declaration.id] = declaration.initial

    def name_user(self, name: str) -> None:
        text = json.dumps([self.tree.data, self.tree.shape]).replace(ANY_USER, json.dumps(name)[1:-1])
        self.tree = Tree.load(*json.loads(text))

    def forget(self, name: str) -> None:
        del self.declarations[name], self.values[name]
