"""The key that {{user}} stands for in the card tree. Where the tree had someone of the player's name, it is marked."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.translation import gettext as _

from cards.macros.syntax import USER, name_user
from cards.values.literals import all_keys, respelled
from cards.values.tree import Tree
from hooks.base.json_data import Write


def marked(name: str) -> str:
    return _("%(name)s (player)") % {"name": name}


def spellings(name: str) -> list[str]:
    """The name, and then its marked forms. A key was marked in the language of whoever seated the player."""
    names = [name]
    for language, _label in settings.LANGUAGES:
        with translation.override(language):
            names.append(marked(name))
    return list(dict.fromkeys(names))


class UserKeys:
    """`expand` fills in any other macros."""

    def __init__(self, tree: Tree, name: str, expand: Callable[[str], str] = str) -> None:
        self.tree, self.name, self.expand = tree, name, expand

    @cached_property
    def existing(self) -> set[str | None]:
        return {place[-1] for place in all_keys(self.tree.data)}

    def key(self, key: str) -> str:
        if not USER.search(key := self.expand(key)):
            return key
        plain, *others = (name_user(key, name) for name in spellings(self.name))
        return next((other for other in others if other in self.existing), plain)

    def value(self, value: Any) -> Any:
        return respelled(value, keys=self.key, texts=lambda text: name_user(self.expand(text), self.name))

    def write(self, write: Write) -> Write:
        """The name goes in after the command is read, so that nothing in a name can be taken for syntax."""
        path, to = (tuple(map(self.key, keys)) for keys in (write.path, write.to))
        is_in_list = self.tree.has(path) and isinstance(self.tree.get(path), list)
        key = self.key(write.key) if isinstance(write.key, str) and not is_in_list else self.value(write.key)
        return replace(write, path=path, to=to, key=key, value=self.value(write.value))
