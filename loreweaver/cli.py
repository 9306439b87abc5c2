import atexit
import io
import os
import shutil
import sys
import tempfile

from django.core.management import execute_from_command_line


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "loreweaver.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that cannot show Chinese must not cost a keeper the first run's password.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] == ["hooks"]:
        # Authors' commands store nothing, so they leave no data folder where they are run.
        os.environ["TRPG_DATA_DIR"] = scratch = tempfile.mkdtemp(prefix="loreweaver-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    execute_from_command_line()
