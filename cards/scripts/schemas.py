"""Runs one Zod schema in the sandbox."""

import json
import pathlib
import re
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from django.utils.translation import gettext as _
from pydantic import BaseModel, JsonValue, TypeAdapter

from cards.formats.dialects import MAX_SCHEMA_BYTES
from cards.schema import SchemaScript
from hooks.base.errors import Refusal
from hooks.base.json_data import clean_value
from hooks.base.limits import MAX_TREE_SIZE
from hooks.base.text import clean_text, decode_text
from hooks.sandbox.child import LODASH, VENDOR
from hooks.session import HookSession, Program

EVENT = "schema"
MAX_PROBLEM_LENGTH = 500
MAX_ISSUES_TOLD = 3

Data = dict[str, JsonValue]
# Where a value does not fit, and why.
Issue = tuple[tuple[str, ...], str]
STATEMENT_START = r"(?:^|(?<=[;})/]))[ \t]*+"
IDENTIFIER = r"[\w$]++"
LIST = r"\{[^{}]*+\}"
ADDRESS = r"""(?P<address>"[^"\n]*+"|'[^'\n]*+')"""
IMPORT = re.compile(
    rf"""{STATEMENT_START}import\b\s*+
        (?:(?:(?P<default>{IDENTIFIER})\s*+,?\s*+)?(?:\*\s*+as\s++(?P<namespace>{IDENTIFIER})|(?P<names>{LIST}))?\s*+from\s*+)?
        {ADDRESS}""",
    re.MULTILINE | re.VERBOSE,
)
EXPORT = re.compile(
    rf"""{STATEMENT_START}export\b\s*+(?:
        (?=(?:const|let|var|function|class|async)\b)
      | (?P<default>default\b)
      | (?:{LIST}|\*(?:\s*+as\s++{IDENTIFIER})?)(?:\s*+from\s*+{ADDRESS})?
      | type\s++{IDENTIFIER}\s*+=\s*+z\.[^\n;]*+
    )""",
    re.MULTILINE | re.VERBOSE,
)
COMMENT = re.compile(r"//[^\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
RENAMING = re.compile(r"(?<=[\w$])\s++as\s++")
DYNAMIC_IMPORT = re.compile(r"(?<![\w$.])import\s*+\(")
IMPORT_META = re.compile(r"(?<![\w$.])import\.meta\b")


class SchemaResult(BaseModel):
    # `absent`: this interpreter has not loaded the script. `broken`: it has, and got no schema from it.
    status: Literal["loaded", "absent", "broken", "parsed", "refused"]
    json_text: str = ""
    problem: str = ""
    issues: list[Issue] = []


ZOD = VENDOR / "zod-4.6.7/zod.min.js"
PROGRAM = Program(pathlib.Path(__file__).parent / "js/schema.js", TypeAdapter(SchemaResult), requires=(LODASH, ZOD))


class Rejection(NamedTuple):
    issues: list[Issue]

    @property
    def reason(self) -> str:
        issues = (f"{'.'.join(path)}: {message}".removeprefix(": ") for path, message in self.issues[:MAX_ISSUES_TOLD])
        return clean_text("; ".join(issues)[:MAX_PROBLEM_LENGTH])


class LoadedSchema:
    """Serves one turn. A schema that does not load, or hits a limit, is left out of the rest of it."""

    def __init__(self, script: SchemaScript, session: HookSession) -> None:
        self.script = script
        self.is_skipped = False
        self._session = session
        self._has_misfit = False

    async def load(self) -> None:
        await self._call(body=as_function_body(self.script.source))

    async def parse(self, data: Data) -> Data | Rejection | None:
        """None if the schema cannot run. The trace says why."""
        if (outcome := await self._call(tree=data)) and outcome.status == "absent":
            await self.load()
            outcome = await self._call(tree=data)
        if outcome is None:
            return None
        if outcome.status == "refused":
            return Rejection(outcome.issues)
        if (parsed := _tree_in(outcome.json_text, data)) is None:
            self.is_skipped = True
            problem = clean_text(outcome.problem[:MAX_PROBLEM_LENGTH])
            self.warn(_("The script gave no schema or no card tree, and was skipped. %s") % problem)
        return parsed

    def warn_of_misfit(self, rejection: Rejection) -> None:
        if not self._has_misfit:
            message = _("The card tree does not fit the schema, so some of its bounds may not apply. %s")
            self.warn(message % rejection.reason, code="schema_misfit")
        self._has_misfit = True

    def warn(self, message: str, code: str = "schema_failed") -> None:
        self._session.trace.warn(message.strip(), code=code, script=self.script.label, event=EVENT)

    async def _call(self, **request: object) -> SchemaResult | None:
        if self.is_skipped:
            return None
        payload = {"digest": self.script.digest, **request}
        outcome = await self._session.run_program(PROGRAM, payload, label=self.script.label, event=EVENT)
        self.is_skipped = outcome is None
        return outcome


def read_schema_upload(content: bytes) -> str:
    if len(content) > MAX_SCHEMA_BYTES:
        raise Refusal(_("A schema may be at most %(limit)d MB."), limit=MAX_SCHEMA_BYTES // 2**20)
    source = decode_text(content, _("The schema"))
    if source.lstrip().startswith("<") or not re.search(r"\b(?:registerMvu)?Schema\b", source):
        raise Refusal(_("This file is not a schema script: it should be JavaScript that calls registerMvuSchema."))
    return source


def _tree_in(text: str, given: Data) -> Data | None:
    """Branches that came back the same are the given objects, so that nothing has to walk them again."""
    try:
        parsed = json.loads(text)
        if not isinstance(parsed, dict):
            return None
        # Compared as JSON, since to Python 1 equals true.
        same = {key for key in parsed.keys() & given.keys() if json.dumps(parsed[key]) == json.dumps(given[key])}
        changed = clean_value({key: parsed[key] for key in parsed if key not in same}, limit=MAX_TREE_SIZE)
    except (ValueError, RecursionError, Refusal):
        return None
    return {key: given[key] for key in given if key in same} | cast(Data, changed)


@lru_cache(maxsize=16)
def as_function_body(module: str) -> str:
    """The sandbox loads no ES modules, so imports call js/schema.js's `__import`. Lines keep their numbers."""
    declarations: list[str] = []

    def blank(statement: re.Match[str]) -> str:
        return ";" + "\n" * statement[0].count("\n")

    def hoist(statement: re.Match[str]) -> str:
        if not module.endswith("//", 0, statement.start()):
            names = statement["names"] and " ".join(RENAMING.sub(":", COMMENT.sub("", statement["names"])).split())
            default = statement["default"] and f"{{default:{statement['default']}}}"
            targets = filter(None, [default, statement["namespace"], names])
            declarations.extend(f"var {target}=__import({statement['address']});" for target in targets)
        return blank(statement)

    body = IMPORT.sub(hoist, module)
    body = EXPORT.sub(lambda export: blank(export) + ("const __default =" if export["default"] else ""), body)
    body = IMPORT_META.sub("({url:String()})", DYNAMIC_IMPORT.sub("__importLater(", body))
    return "".join(declarations) + body
