"""A card's texts, and the macros and EJS tags in them. What is not a known macro stays as it was written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

from django.utils.functional import cached_property

from cards.macros.scene import Scene

# The card's own texts.
FIELDS = {
    "description": "description",
    "personality": "personality",
    "scenario": "scenario",
    "mesexamples": "examples",
    "mesexamplesraw": "examples",
    "charprompt": "system_prompt",
    "charinstruction": "post_history",
    "chardepthprompt": "depth_prompt",
    "creatornotes": "creator_notes",
}
# `original` is the prompt that a card's own replaces. Ours is never replaced, so it is there already.
FIXED = {"newline": "\n", "space": " ", "trim": "", "noop": "", "original": "", "else": ""}
SCENE = list(Scene(user="").facts())
# The shorthand operator that each variable macro stands for. A room is one chat, so its globals are its variables.
OPERATORS = {"get": "", "set": "=", "add": "+=", "inc": "++", "dec": "--", "has": "has", "delete": "delete"}
VARIABLES = {f"{verb}{scope}var": operator for verb, operator in OPERATORS.items() for scope in ("", "global")}
STATE = {
    f"{verb}_{scope}_variable"
    for verb in ("get", "format")
    for scope in ("message", "chat", "character", "preset", "global")
}
COMMENTS = ("//", "comment")

TAKES_ANY = -1
# The most arguments that each takes. The last one keeps any further "::".
ARITY = {
    **dict.fromkeys([*FIELDS, *FIXED, *SCENE, "char"], 0),
    **dict.fromkeys([*STATE, "roll", *COMMENTS, "outlet", "reverse", "hidden_key", "."], 1),
    **dict.fromkeys([*VARIABLES, "if"], 2),
    **dict.fromkeys(["random", "pick"], TAKES_ANY),
}
# These give one room the same text in every turn.
# "literal" prints its argument, such as an unknown macro.
CONSTANT = frozenset([*FIXED, "char", "pick", "reverse", "hidden_key", "if", "literal"])
# These print nothing.
WRITE_ONLY = frozenset(name for name, operator in VARIABLES.items() if operator in ("=", "+=", "delete"))
# These give another text in most turns, or whenever another player acts.
EVER_CHANGING = {"user", "persona", "random", "roll", "input", *(name for name in SCENE if name.startswith("last"))}
# Stands for the player in what is stored before anyone knows who will read it.
ANY_USER = "{{user}}"

EJS_TAG = re.compile(r"<%.*?(?:%>|\Z)", re.DOTALL)
TOKEN = re.compile(
    r"""\{\{\s*+/\s*+(?P<ends>//|[a-z_]++)\s*+\}\}
      | (?P<open>\{\{(?!\{)\s*+(?P<flag>\#\s*+)?(?P<name>//|[.$](?=\w)|[a-z_]++(?![^\s:}]))?)
      | (?P<close>\}\}) | (?P<escaped>\\[{}]\\[{}]) | <(?P<legacy>user|bot|char)> | <%(?!%) | %>""",
    re.IGNORECASE | re.VERBOSE,
)
USER = re.compile(r"\{\{\s*+user\s*+\}\}|<user>", re.IGNORECASE)
NAME = re.compile(r"\{\{\s*+(user|char)\s*+\}\}", re.IGNORECASE)
COMMA = re.compile(r"(?<!\\),")
INDENT = re.compile(r"\s*(\n[ \t]*+)")
SHORTHAND = re.compile(r"(\w++(?>-\w++)*+)\s*+(\+\+|--|\?\?=?|\|\|=?|[-+=!<>]=|[=<>]|$)(.*)", re.DOTALL)
BRACES = "}}"
# Unicode keeps these code points for a program's own use. `{{trim}}` eats the line breaks on either side of it.
STAND_IN, MARKS = "\ufdd6", {"trim": "\ufdd7", "else": "\ufdd8"}
MARK = re.compile(r"(?<!\n)\n*+\ufdd7\n*+|\ufdd7\n*+|\ufdd8")
ALIASES = {"bot": "char", "$": ".", "varexists": "hasvar", "flushvar": "deletevar"}


@dataclass(frozen=True, slots=True)
class Call:
    name: str
    arguments: tuple["Parts", ...] = ()
    offset: int = 0
    # With the flag `#`, the text of a block keeps the space around it and its indentation.
    keeps_space: bool = False
    # It lands inside an EJS tag. That is known only as it is expanded, since a branch or a comment may hold a tag.
    in_code: bool = False


Parts = tuple[str | Call, ...]


@dataclass(frozen=True, eq=False)
class MacroOwner:
    """The card that a text belongs to, as macros see it. A lorebook has no `char`, and uses the room's first."""

    book: str
    char: str | None
    fields: Mapping[str, str]
    # A keeper's notes: they hold no templates or title tags, and no macros but the two names.
    is_prose: bool = False

    @cached_property
    def field_texts(self) -> dict[str, "CardText"]:
        """The fields as `{{description}}` and its kin print them. They quote no field, since that might never end."""
        owner = MacroOwner(self.book, self.char or self.book, {})
        return {name: CardText(name, without_tags(text), owner) for name, text in self.fields.items()}


@dataclass(eq=False)
class CardText:
    """A text by a card's author. Only these are ever read for macros or run as templates."""

    name: str
    source: str
    owner: MacroOwner
    is_condition: bool = False
    is_private: bool = False
    # Gives two entries with one title different random numbers.
    salt: int = 0
    parts: Parts = field(init=False)

    def __post_init__(self) -> None:
        if self.owner.is_prose:
            pieces = enumerate(NAME.split(self.source))
            self.parts = tuple(Call(piece.lower()) if index % 2 else piece for index, piece in pieces)
        else:
            self.parts = Parser().parse(self.source) if tokens_of(self.source) else (self.source,)

    @cached_property
    def is_template(self) -> bool:
        return self.is_condition or (is_template(self.source) and not self.owner.is_prose)

    @cached_property
    def macros(self) -> frozenset[str]:
        names, waiting = set(), list(self.parts)
        while waiting:
            if isinstance(part := waiting.pop(), Call):
                names.add(part.name)
                waiting += chain(*part.arguments)
        return frozenset(names)

    @cached_property
    def varies_with(self) -> frozenset[str]:
        """The macros that can make it read differently in another turn."""
        names = self.macros - FIELDS.keys()
        for macro in self.macros & FIELDS.keys():
            quoted = self.owner.field_texts.get(FIELDS[macro])
            names |= quoted.macros - FIELDS.keys() if quoted else {macro}
        return names - CONSTANT


def is_template(text: str) -> bool:
    return "<%" in text


def without_tags(text: str) -> str:
    # A space keeps a "<" before the tag and a "%" after it apart.
    return EJS_TAG.sub(" ", text)


def name_user(text: str, user: str) -> str:
    return USER.sub(lambda _match: user, text)


def tokens_of(text: str) -> Iterable[re.Match[str]]:
    """The delimiters of macros, and of templates too, since an import counts both."""
    # Most lore is plain prose, and these searches are far quicker than the pattern.
    return TOKEN.finditer(text) if "{" in text or "<" in text or "\\" in text else ()


class Parser:
    """Reads one text. A call leaves its number there as a stand-in, so whatever encloses it handles only plain text."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._pieces: list[str] = []
        # What a closing tag would end, by the tag's name, and where each stands among the pieces.
        self._open: dict[str, list[tuple[int, Call]]] = defaultdict(list)

    def parse(self, text: str) -> Parts:
        text, position = text.replace(STAND_IN, "\ufffd"), 0
        for token in tokens_of(text):
            self._pieces.append(text[position : token.start()])
            position = token.end()
            name = (token["name"] or token["legacy"] or token["ends"] or "").lower()
            self._take(token, Call(ALIASES.get(name, name), (), token.start(), bool(token["flag"])))
        self._pieces.append(text[position:])
        self._end_branches(after=-1)
        return self._parts("".join(self._pieces))

    def _take(self, token: re.Match[str], call: Call) -> None:
        if token["legacy"]:
            self._add(call)
        elif token["open"] and (call.name in ARITY or self._open[BRACES]):
            self._open[BRACES].append((len(self._pieces), call))
            self._pieces.append(token[0])
        elif token["close"] and self._open[BRACES]:
            self._end_macro(*self._close(BRACES))
        elif token["ends"] and self._start_of(call.name) > self._start_of(BRACES):
            self._end_block(call.name)
        elif call.name != "if":
            self._pieces.append(token[0].replace("\\", ""))

    def _start_of(self, name: str) -> int:
        return self._open[name][-1][0] if self._open.get(name) else -1

    def _close(self, name: str) -> tuple[Call, str, str]:
        """Takes out the innermost thing that this closes: its call, its opening and the text since."""
        start, call = self._open[name][-1]
        self._end_branches(after=start)
        for opened in self._open.values():
            while opened and opened[-1][0] >= start:
                opened.pop()
        opening, *content = self._pieces[start:]
        del self._pieces[start:]
        return call, opening, "".join(content)

    def _end_branches(self, after: int) -> None:
        """An `{{if}}` that is not closed runs to the end of whatever holds it."""
        while self._start_of("if") > after:
            self._end_block("if")

    def _end_macro(self, call: Call, opening: str, body: str) -> None:
        arguments = _arguments(call.name, body.strip())
        takes_block = call.name == "trim" or len(arguments or ()) < ARITY.get(call.name, 0)
        if call.name == "if" and arguments:
            call = replace(call, arguments=self._condition(call, arguments.pop(0)))
        call = replace(call, arguments=(*call.arguments, *map(self._parts, arguments or ())))
        if takes_block and (call.name != "if" or call.arguments):
            self._open[call.name].append((len(self._pieces), call))
        if call.name in COMMENTS:
            self._pieces.append("")
        elif arguments is None:
            self._add(Call("literal"), opening + body + BRACES)
        elif call.name in MARKS:
            self._pieces.append(MARKS[call.name])
        else:
            self._add(call)

    def _end_block(self, name: str) -> None:
        """In `{{setvar k}}…{{/setvar}}`, the text between is the last argument. An `if` gets one for each branch."""
        call, _opening, content = self._close(name)
        texts = content.split(MARKS["else"]) if name == "if" else [content]
        if name not in COMMENTS:
            call = replace(call, name="literal") if name == "trim" else call
            self._add(call, *(texts if call.keeps_space else map(_dedented, texts)))

    def _condition(self, call: Call, test: str) -> tuple[Parts, Parts]:
        """Whether it is negated, and what it tests. A variable or a macro's name needs no braces of its own there."""
        negation, test = ("!", test[1:].strip()) if test.startswith("!") else ("", test)
        if test.startswith((".", "$")) and (arguments := _arguments(".", test[1:])):
            return (negation,), (replace(call, name=".", arguments=tuple(map(self._parts, arguments))),)
        return (negation,), (replace(call, name=test.lower()),) if ARITY.get(test.lower()) == 0 else self._parts(test)

    def _add(self, call: Call, *further_arguments: str) -> None:
        self._pieces.append(f"{STAND_IN}{len(self._calls)}{STAND_IN}")
        self._calls.append(replace(call, arguments=(*call.arguments, *map(self._parts, further_arguments))))

    def _parts(self, text: str) -> Parts:
        pieces = enumerate(MARK.sub("", text).split(STAND_IN))
        return tuple(self._calls[int(piece)] if index % 2 else piece for index, piece in pieces if piece)


def _arguments(name: str, body: str) -> list[str] | None:
    """None if this is no call of a macro that we know."""
    if name == ".":
        # `{{.name += value}}` has its name, operator and value.
        return [part.strip() for part in match.groups()] if (match := SHORTHAND.fullmatch(body)) else None
    if not (body and ARITY.get(name)):
        return [] if not body and (ARITY.get(name) == 0 or name in STATE) else None
    rest = body[2:] if body.startswith("::") else body.removeprefix(":")
    if ARITY[name] == TAKES_ANY and "::" not in body:
        return [choice.replace("\\,", ",").strip() for choice in COMMA.split(rest)]
    return [argument.strip() for argument in rest.split("::", ARITY[name] - 1)]


def _dedented(text: str) -> str:
    """Without the space around it, and without its first line's indentation on any line."""
    return (text.replace(indent[1], "\n") if (indent := INDENT.match(text)) else text).strip()
