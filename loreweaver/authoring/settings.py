"""For `loreweaver hooks` and the exam: a data folder and a database of their own, which last as long as the command."""

import atexit
import os
import shutil
import tempfile

scratch = tempfile.mkdtemp(prefix="loreweaver-")
atexit.register(shutil.rmtree, scratch, ignore_errors=True)
# The command prints the scripts' warnings itself, so the log leaves them out.
os.environ.update(TRPG_DATA_DIR=scratch, TRPG_LOG_LEVEL="ERROR")

from loreweaver.environment import LanguageModel  # noqa: E402
from loreweaver.settings import *  # noqa: E402, F403
from loreweaver.settings import MEMORY_LAYER, SQLITE  # noqa: E402

# An empty variable would not do, since it gives way to the one in `.env`.
DATABASES = {"default": SQLITE}
CHANNEL_LAYERS = {"default": MEMORY_LAYER}
HAS_SCRATCH_DATABASE = True
LLM = LanguageModel()
INPUTS_PER_MINUTE = 100_000
