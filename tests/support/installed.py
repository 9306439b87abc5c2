"""`python -m tests.support.installed PROGRAM` checks an installed `loreweaver`, from an empty folder."""

import os
import re
import subprocess
import sys
import tempfile

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from tests.support.processes import ServerProcess, environment_with  # noqa: E402
from tests.support.visitor import play_the_demo, web  # noqa: E402


def check(program):
    with ServerProcess([program], data_dir="data", locale="zh") as server, web() as browser:
        pages = [browser.get(server.url + path) for path in ("/play/?lang=zh", "/admin/login/", "/api/docs/")]
        assert [page.status_code for page in pages] == [200] * 3
        for path in re.findall(r'"(/static/[^"]+)"', "".join(page.text for page in pages)):
            assert browser.get(server.url + path).status_code == 200, path
        assert "发送" in pages[0].text
        assert play_the_demo(server).of_type("ui"), server.log
    with tempfile.TemporaryDirectory() as folder:
        for action in ("new", "test"):
            subprocess.run(
                [program, "hooks", action, "lamp"], cwd=folder, env=environment_with({}), check=True, timeout=120
            )
    print(f"{program} serves the demo.")


if __name__ == "__main__":
    check(sys.argv[1])
