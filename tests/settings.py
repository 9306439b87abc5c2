"""The product's settings, with a scratch data folder and none of the developer's own TRPG_* variables."""

import atexit
import os
import shutil
import tempfile

from loreweaver.environment import Environment

Environment.model_config["env_file"] = None
for name in [name for name in os.environ if name.startswith("TRPG_")]:
    if name not in ("TRPG_DATABASE_URL", "TRPG_REDIS_URL"):
        del os.environ[name]
os.environ["TRPG_DATA_DIR"] = tempfile.mkdtemp(prefix="loreweaver-test-")
atexit.register(shutil.rmtree, os.environ["TRPG_DATA_DIR"], ignore_errors=True)

from loreweaver.settings import *  # noqa: E402, F403
from loreweaver.settings import DATA_DIR, SQLITE  # noqa: E402

# An in-memory database locks differently from the file that users have.
SQLITE["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
INPUTS_PER_MINUTE = 100_000
