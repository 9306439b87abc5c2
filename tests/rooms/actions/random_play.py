"""Plays at random through the actions that people use. Each value is written once, so it can be traced anywhere."""

import copy
import io
import itertools
import json
import random
from contextlib import suppress
from functools import partial

from cards.values.declarations import parse_declaration
from hooks.base.errors import Refusal
from rooms.actions import cards, memory, sheets, turns, variables
from rooms.store.kept import read_world
from tests.support.cards import as_json, card
from tests.support.model_server import call
from tests.support.table import Table, update

KEYS = ["a", "b", "c", "{{user}}"]
VARIABLES = ["a", "x", "y"]


def nodes(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(child, (*path, str(key)))


def values_in(data):
    """Each plain value, with its path."""
    return {value: path for path, value in nodes(data) if not isinstance(value, dict | list)}


class RandomGame(Table):
    def __init__(self, table, seed):
        super().__init__(table.url, table.model, table.account)
        self.random, self.numbers = random.Random(seed), itertools.count(1000)
        # A keeper's seat acts, so that turns can come before the first player does.
        self.actor, self.players, self.steps = self.join("Kim", "keeper"), [], []
        self.import_card({"a": [self.item(), self.item(), self.item()], "b": self.value(2), "{{user}}": self.item()})

    @property
    def world(self):
        return read_world(self.room.pk)

    def plain(self):
        number = next(self.numbers)
        return self.random.choice([number, f"v{number}"])

    def item(self):
        return {key: self.plain() for key in self.random.sample(KEYS[:3], self.random.randint(1, 3))}

    def value(self, depth):
        kind = self.random.choice(["plain", "plain", "item", "list", "object"] if depth else ["plain"])
        if kind == "list":
            return [self.random.choice([self.item, self.item, self.plain])() for _ in range(self.random.choice([1, 3]))]
        if kind == "object":
            return {key: self.value(depth - 1) for key in self.random.sample(KEYS[:3], 2)}
        return self.item() if kind == "item" else self.plain()

    def place(self, kind=object):
        """A path that exists."""
        found = [path for path, value in nodes(self.world.tree.data) if path and isinstance(value, kind)]
        return ".".join(self.random.choice(found or [("a",)]))

    def any_place(self):
        return self.random.choice([self.place(), f"{self.place(dict)}.{self.random.choice(KEYS[:3])}", "c", "d.a"])

    def write(self):
        """An update command, or a tool's call."""
        place, other, items, value = self.place(), self.any_place(), self.place(list), json.dumps(self.value(1))
        name = self.random.choice(VARIABLES)
        return self.random.choice(
            [
                f"_.set('{other}', {value})",
                f"_.set('{self.place(str | int)}', {next(self.numbers)})",
                f"_.remove('{place}')",
                f"_.remove('{items}', 0)",
                f"_.insert('{items}', {self.random.randint(0, 3)}, {json.dumps(self.item())})",
                f"_.move('{place}', '{other}')",
                f"_.move('{items}.{self.random.randint(0, 2)}', '{items}.{self.random.randint(0, 2)}')",
                call("set_variable", var_id=name, value=f"v{next(self.numbers)}"),
                call(
                    "define_variable", var_id=name, kind="text", visibility="keeper", default=f"v{next(self.numbers)}"
                ),
                call("set_stat", path="note", value=self.plain(), of="Kim"),
                call("add_creature", name="Rat", stats=f"hp={next(self.numbers)} lair=v{next(self.numbers)}"),
                call("set_stat", path="lair", value=self.plain(), of="Rat"),
                call("remove_creature", name="Rat"),
                call("journal", kind="clue", title=name, text=f"v{next(self.numbers)}"),
                call("change_item", of="Kim", item=name, count=self.random.choice([-1, 1, 2])),
                call("set_alarm", at=self.random.choice(["+0m", "+1h"]), note=f"v{next(self.numbers)}"),
            ]
        )

    def turn(self, meanwhile=None):
        writes = [self.write() for _ in range(self.random.randint(1, 3))]
        calls, commands = ([write for write in writes if isinstance(write, str) == kind] for kind in (False, True))
        self.steps.append(("turn", writes))
        self.play(*calls, update(*commands), by=self.actor, meanwhile=meanwhile)

    def do(self, action, *arguments, **options):
        """A keeper's action. Gives None if it is refused."""
        self.steps.append((getattr(action, "__name__", action), arguments, options))
        with suppress(Refusal):
            return action(self.keeper, *arguments, **options)

    def edit(self):
        name = self.random.choice(VARIABLES)
        visibility = self.random.choice([{}, {"visibility": "keeper"}])
        declaration = parse_declaration({"id": name, "kind": "text", "default": f"v{next(self.numbers)}"} | visibility)
        self.do(
            *self.random.choice(
                [
                    (variables.write_variable, "set", f"mvu.{self.any_place()}", self.value(1)),
                    (variables.write_variable, "set", f"mvu.{self.place(dict)}.k{next(self.numbers)}", self.plain()),
                    (variables.write_variable, "delete", f"mvu.{self.place()}"),
                    (variables.write_variable, "set", name, f"v{next(self.numbers)}"),
                    (variables.replace_tree, self.with_a_list_reordered()),
                    (variables.define_variable, declaration),
                    (variables.delete_variable, name),
                    (sheets.add_creatures, "Rat", 1, f"hp={next(self.numbers)}"),
                    (sheets.change_creature, "Rat", f"hp={next(self.numbers)}"),
                    (sheets.remove_creature, "Rat"),
                    (partial(memory.write_entry, title=name, text=f"v{next(self.numbers)}"),),
                    (memory.remove_entry, next(iter(self.world.journal), "")),
                    (sheets.change_item, self.actor.on_join.state["you"]["character"], name, 1),
                    (variables.set_alarm, "+0m", f"v{next(self.numbers)}"),
                ]
            )
        )

    def with_a_list_reordered(self):
        data = copy.deepcopy(self.world.tree.data)
        items = self.random.choice([value for _path, value in nodes(data) if isinstance(value, list)] or [[]])
        items.insert(self.random.randint(0, len(items)), self.item())
        if self.random.random() < 0.5:
            self.random.shuffle(items)
            items.pop()
        return data

    def import_card(self, tree=None):
        tree = tree or {key: self.value(2) for key in self.random.sample(KEYS, 2)}
        self.steps.append(("import", tree))
        document = card(name=self.random.choice(["One", "Two"]), tree=tree)
        cards.import_file(self.keeper, io.BytesIO(as_json(document)), "world.json")

    def seat_player(self):
        """The first may have the name of a key that is in the tree."""
        name = self.random.choice(["Ada", "b"]) if not self.players else f"Player {len(self.players)}"
        self.steps.append(("seat", name))
        self.players.append(self.join(name))

    def undo(self):
        return self.do(turns.undo)

    @property
    def history(self):
        return "\n".join(map(str, self.steps))
