"""The product as an operator runs it, in processes of its own."""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from loreweaver.cli import main
from tests.support.services import free_port

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]
PATIENCE = 120
# They take most of a server's start, and read neither its variables nor its settings as they load.
LIBRARIES = [
    *("confusable_homoglyphs.confusables", "django.contrib.admin", "django.test", "pydantic_settings", "uvicorn"),
    *("openai.resources.chat", "openai.resources.responses", "pydantic_ai.direct", "pydantic_ai.models.openrouter"),
]
forks = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")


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
        self.log_file.touch()
        starts = self.log.count("/admin/\n")
        self.process = self.launch()
        deadline = time.monotonic() + PATIENCE
        while self.log.count("/admin/\n") == starts:
            assert self.process.poll() is None, self.log
            assert time.monotonic() < deadline, self.log
            time.sleep(0.05)

    def launch(self):
        with self.log_file.open("ab") as log:
            return subprocess.Popen(self.command, cwd=self.folder.name, env=self.environment, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()


class ForkedServer(ServerProcess):
    """It begins with the provider's library loaded, which saves seconds. For tests of anything but the start itself."""

    def launch(self):
        forks.set_forkserver_preload([__name__, *LIBRARIES])
        process = Fork(target=manage, args=[self.command[1:], self.folder.name, self.environment, self.log_file])
        process.start()
        return process


class Fork(forks.Process):
    """With the names that `Popen` has."""

    def poll(self):
        return self.exitcode

    def wait(self, timeout=PATIENCE):
        self.join(timeout)
        assert self.exitcode is not None, "The process did not end."


def manage(arguments, folder, environment, log_file):
    # A collection would copy every page that the fork shares.
    gc.freeze()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with log_file.open("ab") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    sys.argv = arguments
    main()
