import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from loreweaver.authoring.modules import module_for
from rooms.models.room import LANGUAGE_CODES
from rooms.workshop.expectations import Mismatch
from rooms.workshop.scenarios import read_suite
from rooms.workshop.trials import try_scenario


@dataclass(frozen=True)
class Verdict:
    name: str
    # Empty if the scenario passed.
    differences: list[str]


def run_suite(path: Path) -> Iterator[Verdict]:
    suite = read_suite(path)
    module = module_for(suite, path.parent)
    for scenario in suite.scenarios:
        with translation.override(LANGUAGE_CODES[suite.language]):
            number, found = try_scenario(module, suite, scenario)
        yield Verdict(scenario.name, [line for mismatch in found for line in described(number, mismatch)])


def described(number: int, mismatch: Mismatch) -> Iterator[str]:
    yield " › ".join([_("Turn %(number)d") % {"number": number}, *mismatch.place])
    for label, value in ((_("expected:"), mismatch.expected), (_("but got: "), mismatch.actual)):
        if isinstance(value, list) and value:
            yield f"  {label}".rstrip()
            yield from (f"    - {shown(item)}" for item in value)
        else:
            yield f"  {label} {shown(value)}"


def shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
