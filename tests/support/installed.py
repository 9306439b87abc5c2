"""`python -m tests.support.installed PROGRAM` checks an installed `loreweaver`, from an empty folder."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.conf import settings  # noqa: E402

from tests.support.model_server import ModelServer, call, record, ruling  # noqa: E402
from tests.support.processes import ServerProcess, environment_with  # noqa: E402
from tests.support.table import Player  # noqa: E402
from tests.support.visitor import Account, play_the_demo, web  # noqa: E402

# In this checkout. The installed program must have all that they hold.
SKILLS = sorted(path.parent.name for path in settings.PACKAGE_DIR.glob("**/skills/*/SKILL.md"))
MODULES = [path for path in settings.PACKAGE_DIR.glob("modules/*/**/*.*") if "__pycache__" not in path.parts]
PDF = Path(__file__).parents[1] / "cards/formats/notes/documents/en.pdf"


def check(program):
    with ServerProcess([program], data_dir="data", locale="zh") as server, web() as browser:
        check_pages(server, browser)
        assert play_the_demo(server).of_type("ui"), server.log
        keeper = Account(server.url, output_of(server, program, "drf_create_token", "keeper").split()[2])
        check_skills(keeper)
        check_modules(server, program)
        check_investigation(server, browser, keeper)
        check_referee(server, keeper)
        assert "Traceback" not in server.log, server.log
    check_starters(program)
    print(f"{program} serves the demo, the investigation, a refereed PDF and these skills: {', '.join(SKILLS)}.")


def output_of(server, *command):
    return subprocess.check_output(command, cwd=server.folder.name, env=server.environment, encoding="utf-8")


def check_pages(server, browser):
    pages = [browser.get(server.url + path) for path in ("/play/?lang=zh", "/admin/login/", "/api/docs/")]
    assert [page.status_code for page in pages] == [200] * 3
    for path in re.findall(r'"(/static/[^"]+)"', "".join(page.text for page in pages)):
        assert browser.get(server.url + path).status_code == 200, path
    assert "发送" in pages[0].text


def check_skills(keeper):
    assert sorted(skill["id"] for skill in keeper.call("GET", "skills/")) == SKILLS
    for skill in SKILLS:
        room = f"rooms/{keeper.call('POST', 'rooms/', name=skill)['id']}"
        assert keeper.call("POST", f"{room}/skills/", id=skill)["warnings"] == [], skill
        assert [script["state"] for script in keeper.call("GET", f"{room}/scripts/")] == ["running"], skill


def check_modules(server, program):
    ask = "from django.conf import settings; print(settings.PACKAGE_DIR)"
    installed = Path(output_of(server, program, "shell", "--no-imports", "--command", ask).strip())
    assert MODULES
    for path in MODULES:
        assert (installed / path.relative_to(settings.PACKAGE_DIR)).read_bytes() == path.read_bytes(), path


def check_investigation(server, browser, keeper):
    def submit(path, **form):
        page = browser.post(server.url + path, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        assert page.history, page.text
        return page

    home = submit("/admin/login/?next=/admin/", username="keeper", password=re.search(r"密码：(\S+)", server.log)[1])
    assert home.text.count("/admin/rooms/room/investigation/") == 1
    for locale in ("en", "zh"):
        page = submit("/admin/rooms/room/investigation/", name=locale, locale=locale)
        room = "rooms/" + re.search(r"/room/(\d+)/", page.url)[1]
        assert keeper.call("GET", f"{room}/cards/")[0]["report"]["warnings"] == []
        assert keeper.call("GET", f"{room}/characters/free/")
        assert any(handout["pictures"] for handout in keeper.call("GET", f"{room}/handouts/"))


def check_referee(server, keeper):
    with ModelServer() as model:
        profile = keeper.call("POST", "models/", name="Scripted", chat_model="scripted", base_url=model.url)
        room = f"rooms/{keeper.call('POST', 'rooms/', name='Ferry', model_profile=profile['id'])['id']}"
        keeper.call("POST", f"{room}/skills/", id="coc7")
        files = {"file": (PDF.name, PDF.read_bytes())}
        keeper.session.post(f"{server.url}/api/{room}/cards/", files=files).raise_for_status()
        keeper.call("PATCH", f"{room}/", dice="keeper", pace="each")
        model.rules(ruling(call("skill_check", skill_name="Spot Hidden")))
        model.replies("A plank breaks. Wren Hale takes 2 damage.")
        model.records(record(("Wren Hale takes 2 damage", call("change_hp", actor="Wren Hale", change="-2"))))
        with closing(Player(server.url, keeper.call("POST", f"{room}/seats/", name="Ada"))) as ada:
            ada.types(".pc claim Wren Hale")
            frames = ada.says("I search the boathouse.")
    assert frames.of_type("dice")[0]["target"] == 55, frames
    assert {item["id"]: item["value"] for item in frames.state["sheet"]}["hp"] == 8, frames
    assert ["cut the cable" in asked[0].text for asked in (model.asked["ruling"], model.requests)] == [True, False]


def check_starters(program):
    with tempfile.TemporaryDirectory() as folder:
        for arguments in (["new", "lamp"], ["new", "--module", "mill"], ["test", "lamp", "mill"]):
            subprocess.run([program, "hooks", *arguments], cwd=folder, env=environment_with({}), check=True)


if __name__ == "__main__":
    check(os.path.abspath(sys.argv[1]))
