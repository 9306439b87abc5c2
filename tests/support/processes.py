"""The product as an operator runs it, in processes of its own."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.services import free_port

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
PATIENCE = 120


def run(*arguments, dotenv="", **variables):
    """Runs a command to its end, in a folder that has only the `.env` given."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".env").write_text(dotenv)
        command, environment = [*MANAGE, *map(str, arguments)], environment_with(variables)
        return subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", timeout=PATIENCE
        )


def environment_with(variables):
    product = os.environ | {"DJANGO_SETTINGS_MODULE": "loreweaver.settings"}
    return product | {f"TRPG_{name.upper()}": str(value) for name, value in variables.items()}


class ServerProcess:
    """`loreweaver serve` in an empty folder. Each keyword is a TRPG_* variable."""

    def __init__(self, program=MANAGE, port=None, **variables):
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [*program, "serve", "--port", str(self.port)]
        self.environment = environment_with(variables)

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.log_file = Path(self.folder.name) / "log"
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self.folder.cleanup()

    @property
    def log(self):
        return self.log_file.read_text(encoding="utf-8", errors="replace")

    def start(self):
        """After a `kill`, it comes back on the same port."""
        with self.log_file.open("ab") as log:
            starts = self.log.count("/admin/\n")
            self.process = subprocess.Popen(
                self.command, cwd=self.folder.name, env=self.environment, stdout=log, stderr=log
            )
        deadline = time.monotonic() + PATIENCE
        while self.log.count("/admin/\n") == starts:
            assert self.process.poll() is None, self.log
            assert time.monotonic() < deadline, self.log
            time.sleep(0.05)

    def kill(self):
        self.process.kill()
        self.process.wait()
