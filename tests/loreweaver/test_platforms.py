import ast
import json
import re
import sys
import time
from pathlib import Path

import pytest
import quickjs
from websockets.sync.client import connect

import hooks.sandbox
from tests.support.processes import MANAGE, ServerProcess
from tests.support.sites import same_site
from tests.support.table import PATIENCE
from tests.support.visitor import play_the_demo

DATES = """
const moment = new Date(Date.UTC(1926, 2, 15, 23, 30));
const readers = ["getDate", "getDay", "getHours", "getYear", "getTimezoneOffset", "toString", "toDateString",
  "toTimeString", "toLocaleString", "toLocaleDateString", "toLocaleTimeString"];
const texts = ["1926-03-15", "1926", "1926-03-15T14:00", "1926-03-15 14:00", "1926-03-15T14:00:00.5Z",
  "1926-03-15T14:00+08:00", "March 15, 1926", "15 Mar 1926 14:00 GMT", "3/15/1926 2:00 PM", "15 Mar 1926 14:00 -0500",
  String(moment), "never"];
return JSON.stringify([
  readers.map((name) => [moment[name](), new Date(NaN)[name]()]),
  texts.map((text) => [+new Date(text), Date.parse(text)]),
  [+new Date(1926, 2, 15, 23), new Date(0).setHours(5), new Date(0).setYear(26), Date(), `${moment}`],
  [moment instanceof Date, moment.constructor === Date, new (class extends Date {})(1926, 2).getDate()],
]);
"""
# An entry of None makes Python treat the package as absent.
WITHOUT_QUICKJS = "import sys; sys.modules['quickjs'] = None; from loreweaver.cli import main; main()"


def plain_groups_repeated_possessively(source):
    """The pieces of a pattern may be several strings, so it reads them all as one."""
    strings = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    text = "\n".join(str(node.value) for node in sorted(strings, key=lambda node: (node.lineno, node.col_offset)))
    opened = []
    for token in re.finditer(r"\\.|\[(?:\\.|[^]\n])*]|\((?:\?>)?|\)(?:(?:[*+?]|{[\d,]+})\+)?", text):
        if token[0].startswith("("):
            opened.append(token)
        elif token[0].startswith(")") and opened:
            start = opened.pop()
            if start[0] == "(" and token[0] != ")":
                yield text[start.start() : token.end()]


def test_no_pattern_is_of_the_kind_that_debian_12s_python_matches_wrongly(pytestconfig):
    """Before 3.11.5, `(?:...)*+` keeps what its last, failed round has read. `(?>...)*+` means the same, and works."""
    root = pytestconfig.rootpath
    files = [file for app in ("loreweaver", "rooms", "cards", "hooks") for file in root.glob(f"{app}/**/*.py")]
    sources = [text for file in files if re.search(r"\)[*+?{][\d,}]*\+", text := file.read_text(encoding="utf-8"))]

    assert list(plain_groups_repeated_possessively("r'(?:a[(]b?)*+(?>c)++'")) == ["(?:a[(]b?)*+"]
    assert [group for source in sources for group in plain_groups_repeated_possessively(source)] == []


def dates_in(zone, monkeypatch):
    """A worker always has TZ=UTC0, which QuickJS ignores on Windows. This gives the engine another zone directly."""
    folder = Path(hooks.sandbox.__file__).parent / "child" / "js"
    engine = "".join((folder / f"{name}.js").read_text() for name in ("primordials", "utc", "realm"))
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        offset = quickjs.Context().eval("new Date(0).getTimezoneOffset()")
        dates = quickjs.Context().eval(f"(function () {{ 'use strict'; {engine} {DATES} }})()")
    time.tzset()
    return offset, json.loads(dates)


@pytest.mark.parametrize(("zone", "offset"), [("CST-8", -480), ("NST3:30", 210)])
def test_scripts_dates_are_in_utc_whatever_the_machines_zone(zone, offset, monkeypatch):
    assert dates_in(zone, monkeypatch) == (offset, dates_in("UTC0", monkeypatch)[1])


@pytest.mark.slow
def test_without_quickjs_start_up_says_so_and_play_goes_on(transactional_db, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(MANAGE[1]).parent))
    with ServerProcess([sys.executable, "-c", WITHOUT_QUICKJS], **same_site()) as server:
        assert "quickjs-ng package is not installed, so play goes on without hooks" in server.log
        assert play_the_demo(server).reply


@pytest.mark.usefixtures("server")
def test_a_client_of_protocol_2_joins_at_the_root_and_is_told_plainly_what_is_not_taken(table):
    with connect(f"ws{table.url.removeprefix('http')}/", proxy=None) as socket:
        socket.send(json.dumps({"type": "join", "key": table.invite("Ada")["key"], "client": {"name": "another"}}))
        socket.send(json.dumps({"type": "media_offer", "name": "a.png"}))
        frames = [json.loads(socket.recv(PATIENCE)) for _ in range(4)]
    assert [frame["type"] for frame in frames] == ["welcome", "presence", "state", "error"]
    assert frames[-1]["message"] == "This server takes only the frames join, input and ping."
