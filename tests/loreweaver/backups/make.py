"""`python -m tests.loreweaver.backups.make 0.2.0` adds a release's backup: the demo after two turns."""

import os
import sys
import tempfile
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from rooms.store.keys import hash_of  # noqa: E402
from tests.loreweaver.test_backups import KEY  # noqa: E402
from tests.support.processes import ServerProcess, run  # noqa: E402
from tests.support.visitor import play_the_demo  # noqa: E402

SEAT_A_KEEPER = f"""
from django.contrib.auth.models import User
from rooms.actions.seats import invite
from rooms.models import Room, Seat
from rooms.store.members import Member

seat = invite(Member(Room.objects.get(), User.objects.get()), "Kit", "keeper").seat
Seat.objects.filter(pk=seat.pk).update(key_hash="{hash_of(KEY)}")
"""


def make(path):
    with tempfile.TemporaryDirectory() as folder:
        with ServerProcess(data_dir=folder) as server:
            for _ in range(2):
                play_the_demo(server)
        for command in (["shell", "--command", SEAT_A_KEEPER], ["backup", path]):
            result = run(*command, data_dir=folder)
            assert result.returncode == 0, result.stderr


if __name__ == "__main__":
    make(Path(__file__).with_name(f"{sys.argv[1]}.zip").resolve())
