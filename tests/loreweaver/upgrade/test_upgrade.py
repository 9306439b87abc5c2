"""Opens what release 0.1.0 stored, and compares it with what that release showed. record.py says how it was played."""

import json
import zipfile
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.loreweaver.upgrade.looking import joining, look_at, world_of
from tests.support.model_server import ModelServer
from tests.support.processes import ForkedServer, run
from tests.support.sites import new_site
from tests.support.table import PATIENCE, Frames, Player, wait_until
from tests.support.visitor import Account, web

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
with zipfile.ZipFile(HERE / "seen.zip") as archive:
    SEEN = json.loads(archive.read("seen.json"))
HARBOUR, CHINESE = SEEN["harbour"], SEEN["chinese"]
# The opening, the input of the turn that was undone, and the input of the one that failed and was played again.
RESUMED_FROM = (3, 56, 77)


class Room:
    def __init__(self, url, seen):
        self.url, self.id, self.keys, self.keeper = url, seen["id"], seen["keys"], Account(url, SEEN["token"])

    def send(self, method, route, **body):
        return self.keeper.call(method, f"rooms/{self.id}/{route}", **body)

    def get(self, route):
        return self.send("GET", route)

    def join(self, name):
        return closing(Player(self.url, {"key": self.keys[name]}))


@pytest.fixture(scope="module", params=[pytest.param("data folder", marks=pytest.mark.sqlite_only), "backup"])
def site(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded")
    if request.param == "backup":
        variables = new_site(folder)
        assert run("restore", HERE / "backup.zip", **variables).stderr == ""
    else:
        variables = {"data_dir": folder, "database_url": "", "redis_url": ""}
        with zipfile.ZipFile(HERE / "data.zip") as data:
            data.extractall(folder)
    with ModelServer() as model, ForkedServer(**variables, llm__chat_model="m", llm__base_url=model.url) as server:
        harbour, chinese = Room(server.url, HARBOUR), Room(server.url, CHINESE)
        wait_until(lambda: chinese.get("turns/4/")["status"] == "done")
        yield SimpleNamespace(server=server, model=model, harbour=harbour, chinese=chinese)
        assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def opened(site):
    """The harbour before any test has played in it."""
    room = site.harbour
    seen = look_at(room.get) | {"characters": room.get("characters/")}
    traced = [turn["number"] for turn in seen["turns"] if turn["trace"]]
    return seen | {
        "joins": {name: joining(room.url, key, ui=True) for name, key in room.keys.items()},
        "resumes": {after: joining(room.url, room.keys["Ada"], after=after) for after in RESUMED_FROM},
        "replays": {number: room.send("POST", f"turns/{number}/replay/") for number in traced},
    }


def as_released(new, old):
    """The new value without the fields that the old one lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: as_released(value, old[name]) for name, value in new.items() if name in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(as_released, new, old))
    return new


def assert_kept(new, old):
    assert as_released(new, old) == old


def without_notices(transcript):
    """The first release left them out of a transcript."""
    return [frame for frame in transcript["results"] if frame["type"] != "system"]


def comparable(turn):
    """The upgrade adds a step for each throw, and marks what a failed turn did as rolled back."""
    if not turn["trace"]:
        return turn
    marks = ("status", "applied", "note") if turn["failure"] else ()
    steps = [
        step | {"detail": {name: value for name, value in step["detail"].items() if name not in marks}}
        for step in turn["trace"]["steps"]
        if step["kind"] != "throw"
    ]
    return turn | {"trace": turn["trace"] | {"steps": steps}}


def test_the_story_keeps_its_frames_ids_and_numbers(opened):
    assert len(HARBOUR["transcript/"]["results"]) > 20
    assert_kept(without_notices(opened["transcript/"]), HARBOUR["transcript/"]["results"])


def test_the_world_and_the_memory_are_as_they_were(opened):
    for route in ("variables/", "stat-data/", "clock/", "facts/", "summary/", "scripts/"):
        assert_kept(opened[route], HARBOUR[route])


def test_every_turn_keeps_its_words_and_its_trace(opened):
    assert {turn["status"] for turn in HARBOUR["turns"]} == {"done", "failed", "cancelled", "undone"}
    assert_kept(*([comparable(turn) for turn in seen["turns"]] for seen in (opened, HARBOUR)))


def test_every_trace_replays_to_what_it_recorded(opened):
    assert all(replay["recorded"] for replay in opened["replays"].values())
    differences = {number: replay["differences"] for number, replay in opened["replays"].items()}
    assert differences == {turn["number"]: [] for turn in HARBOUR["turns"] if turn["trace"]}


def test_seats_keep_their_names_and_no_two_characters_share_one(opened):
    assert [seat["name"] for seat in opened["seats/"]] == [seat["name"] for seat in HARBOUR["seats/"]]
    assert [one["name"] for one in opened["characters"]] == ["Ada", "Mara", "ada (2)", "Keeper (2)"]
    assert opened["characters"][1]["description"] == "A diver."


def test_a_new_id_is_far_past_any_that_a_removed_seat_may_have_had(site, opened):
    made = site.harbour.send("POST", "characters/", name="Newcomer")
    site.harbour.send("DELETE", f"characters/{made['id']}/")

    assert made["id"] > 100_000


def test_pictures_are_still_served(site, opened):
    state = opened["joins"]["Ada"].state
    for path in (state["portrait"], state["party"][1]["portrait"]):
        assert web().get(site.server.url + path, timeout=PATIENCE).status_code == 200


def test_players_see_the_same_values_but_for_one_that_a_rule_had_lost_track_of(opened):
    before = Frames(HARBOUR["joins"]["Ada"]).values
    assert before.pop("mvu.Ada.curse") == "marker-curse"
    # The upgrade fills in the defaults of a schema, which 0.1.0 did not run.
    defaults = {"mvu.lamps": 3}
    assert opened["joins"]["Ada"].values == before | defaults
    assert opened["joins"]["Kit"].values == Frames(HARBOUR["joins"]["Kit"]).values | defaults
    assert "marker" not in str(opened["joins"]["Ada"])


def test_blocks_and_the_sidebar_are_on_the_server_now(opened):
    join = opened["joins"]["Ada"]
    assert [frame["turn"] for frame in join.of_type("ui")] == [7, 9, 11, 13]
    regions = [
        (region.get("id"), block.get("text") or block["value"])
        for region in join.state["sidebar"]
        for block in region["blocks"]
    ]
    assert regions == [(None, "Thrown: 1"), ("watch", 7), (None, "Thrown: 1"), (None, "Thrown: 1")]


def test_a_notice_follows_each_unfinished_input_and_only_keepers_get_the_cause(opened):
    join = opened["joins"]["Ada"]
    notices = join.of_type("system")
    assert [join[join.index(notice) - 1]["id"] for notice in notices] == ["input-2", "input-8", "input-12"]
    assert ["cancelled" in notice["text"] for notice in notices] == [False, True, False]
    assert sum("marker-cause" in notice["text"] for notice in opened["joins"]["Kit"].of_type("system")) == 2


@pytest.mark.parametrize("after", RESUMED_FROM)
def test_a_page_that_was_open_before_the_upgrade_resumes(opened, after):
    resumed = opened["resumes"][after]
    had = takewhile(lambda frame: frame.get("seq", 0) <= after, HARBOUR["live"][1:])
    page = {}
    for frame in [*had, *resumed]:
        if frame["type"] == "retract":
            page = {key: line for key, line in page.items() if key not in frame["ids"]}
        elif frame["type"] in ("narrative", "dice") and frame["text"]:
            page[frame["id"]] = frame
    assert resumed[0]["resumed"]
    story = HARBOUR["transcript/"]["results"]
    assert [(key, line["text"]) for key, line in page.items()] == [(line["id"], line["text"]) for line in story]


def test_play_goes_on_and_undo_reaches_the_first_turn(site, opened):
    room = site.harbour
    with room.join("Ada") as ada:
        site.model.replies("A gull lands.<UpdateVariable>_.add('town.tide', 99);</UpdateVariable>")
        frames = ada.says("I climb.")
    prompt = site.model.requests[-1].text
    # The card's regex script and its schema were stored, and run from now on.
    assert (frames.reply, frames.values["mvu.town.tide"], frames.values["mvu.lamps"]) == ("A tern lands.", 9, 3)
    assert frames.of_type("narrative")[0]["id"] == "input-14"
    for told in ("The story so far.", "I land.", "Sand.", "Cy has left.", "to climb", "A diver."):
        assert told in prompt

    room.send("POST", "undo/")
    assert_kept(world_of(room.get), {route: HARBOUR[route] for route in HARBOUR["undone"][0]})
    for world in HARBOUR["undone"]:
        room.send("POST", "undo/")
        assert_kept(world_of(room.get), world)
    join = joining(room.url, room.keys["Ada"], ui=True)
    assert [frame["id"] for frame in join[1:-2]] == ["opening-2", "roll-34", "roll-102"]
    assert join.state["sidebar"] == []
    assert "marker" not in str(join)


def test_a_chinese_room_that_was_stopped_mid_turn_plays_its_queue_and_undoes_to_the_start(site):
    room = site.chinese
    assert [room.get(f"turns/{number}/")["status"] for number in (1, 2, 3, 4)] == ["done", "failed", "failed", "done"]
    assert "侦查" in room.get("turns/4/")["trace"]["prompt"]["latest"]
    story = CHINESE["transcript/"]["results"]
    assert_kept(without_notices(room.get("transcript/"))[: len(story)], story)
    with room.join("小林") as lin, room.join("守秘人") as keeper:
        assert "守秘人未能回应小林" in lin.on_join.of_type("system")[0]["text"]
        assert keeper.on_join.state["you"]["speaker"] == "守秘人"

        # Its card had wrapped the initial data in `stat_data`.
        assert lin.on_join.values == {"mvu.灯塔.油": 4, "mvu.灯塔.守望": "阿梅"}
        assert room.get("stat-data/") == {"灯塔": {"油": 4, "守望": ["阿梅", "看灯的人"]}, "秘密": "marker-秘密"}
        room.send("POST", "undo/", count=4)
    assert joining(room.url, room.keys["小林"]).values == {"mvu.灯塔.油": 5, "mvu.灯塔.守望": "老陈"}
