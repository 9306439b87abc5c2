import subprocess
import sys

import pytest

PROBE = """
import sys
from rooms.llm.narrator import Endpoint
from rooms.llm.narrator import warm_up

for endpoint in (None, Endpoint("anthropic", "scripted")):
    warm_up(endpoint)
    print(*(name for name in ("pydantic_ai", "openai", "anthropic", "google.genai") if name in sys.modules))
"""


@pytest.mark.slow
def test_only_the_provider_in_use_is_imported_and_only_when_it_is_needed(pytestconfig):
    output = subprocess.check_output([sys.executable, "-c", PROBE], cwd=pytestconfig.rootpath, text=True)

    assert output.splitlines() == ["", "pydantic_ai anthropic"]
