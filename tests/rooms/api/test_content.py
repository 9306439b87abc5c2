import pytest
from django.contrib.auth.models import User

from rooms.models import ModelProfile
from tests.rooms.api.calls import seated, send
from tests.support.cards import as_png, card
from tests.support.table import upload

STATUS_PAGE = {"findRegex": "<StatusPlaceHolderImpl/>", "replaceString": "<script>show(stat_data.hero)</script>"}
REMOTE_SCHEMA = {
    "type": "script",
    "enabled": True,
    "name": "Schema",
    "content": "import 'https://cdn.example/schema.js'",
}


def imported(desk, **fields):
    desk.install(**fields)
    return f"cards/{desk.get('cards/')[0]['id']}/"


def display_rule(name, **fields):
    return {"scriptName": name, "placement": [2], "markdownOnly": True} | fields


def test_a_card_is_downloaded_as_it_was_uploaded_and_deleted_once_no_room_plays_it(desk):
    content = as_png(card())
    desk.api.post(f"{desk.path}/cards/", {"file": upload("港.png", content)})
    [used] = desk.get("cards/")
    for route in (f"/api/cards/{used['card']}/file/", f"{desk.path}/cards/{used['id']}/file/"):
        assert desk.api.get(route, headers={"Accept": "image/png"}).getvalue() == content

    assert "Rooms that use it: 1" in desk.api.delete(f"/api/cards/{used['card']}/").json()["detail"]
    send(desk, "delete", f"cards/{used['id']}/", status=204)
    assert desk.api.delete(f"/api/cards/{used['card']}/").status_code == 204
    assert desk.api.get("/api/cards/").json() == []


def test_notes_are_written_edited_and_applied_without_losing_progress(desk):
    text = "---\nvariables:\n  - {id: clues, kind: number}\n---\n# Mill\n\n## Handout: Letter\n\nCome at dusk.\n"
    first = desk.api.post("/api/notes/", {"text": text}, format="json").json()["id"]
    desk.post("cards/", card=first)
    desk.post("writes/", name="clues", value=2)

    edited = desk.api.get(f"/api/cards/{first}/notes/").json()["text"].replace("dusk", "dawn")
    desk.post("cards/", card=desk.api.post(f"/api/cards/{first}/notes/", {"text": edited}).json()["id"])

    assert (desk.get("handouts/")[0]["text"], desk.values) == ("Come at dawn.", {"clues": 2})


def test_renamed_notes_replace_the_version_that_they_began_from(desk):
    old, new, rival = (desk.api.post("/api/notes/", {"text": f"# {name}\n\nFog."}).json()["id"] for name in "ABC")
    desk.post("cards/", card=old)

    desk.post("cards/", card=new, replaces=old)
    send(desk, "post", "cards/", {"card": rival, "replaces": old}, 409)

    assert [one["name"] for one in desk.get("cards/")] == ["B"]


def test_a_script_says_how_often_it_has_hit_a_limit(table):
    table.install('on("turn_start", () => { for (const all = []; ; ) all.push("x".repeat(2 ** 24)) })', "// quiet")
    table.play("Rain.")
    assert [script["limit_hits"] for script in table.get("scripts/")] == [1, 0]


def test_a_regex_script_is_switched_off(desk):
    route = imported(desk, extensions={"regex_scripts": [display_rule("a/b", findRegex="gull", replaceString="tern")]})
    [rule] = desk.get(f"{route}regexes/")
    send(desk, "put", f"{route}regexes/{rule['id']}/", {"switched_on": False}, 204)
    send(desk, "put", f"{route}regexes/other/", {"switched_on": False}, 404)
    assert rule["runs"]
    assert desk.get(f"{route}regexes/") == [rule | {"switched_on": False, "runs": False}]


def test_an_uploaded_schema_fills_the_tree(desk):
    route = imported(desk, extensions={"tavern_helper": {"scripts": [REMOTE_SCHEMA]}})
    schema = upload("schema.js", b"registerMvuSchema(z.object({ hp: z.number().prefault(7) }))")
    assert desk.api.post(f"{desk.path}/{route}schema/", {"file": schema}).status_code == 200
    assert desk.tree == {"hp": 7}


def test_a_cards_status_is_shown_but_for_what_is_hidden_by_name(desk):
    tree = {"hero": {"hp": 3, "curse": "marker"}, "plot": "marker"}
    route = imported(desk, tree=tree, extensions={"regex_scripts": [display_rule("Status", **STATUS_PAGE)]})
    desk.post("exposure/", prefix="hero.curse", shown=False)
    assert desk.get(f"{route}status/") == desk.post(f"{route}status/") == {"branches": [["hero"]]}
    assert [item["id"] for item in send(desk, "get", "state/", by=seated(desk, "Ada"))["variables"]] == ["mvu.hero.hp"]


@pytest.mark.parametrize(("choice", "rules"), [({}, 2), ({"keep_hidden": False}, 1)])
def test_showing_a_branch_can_keep_what_is_hidden_inside_it(desk, choice, rules):
    send(desk, "put", "stat-data/", {"hero": {"curse": 1}})
    desk.post("exposure/", prefix="hero.curse", shown=False)
    desk.post("exposure/", prefix="hero", shown=True, **choice)
    assert len(desk.get("exposure/")) == rules


def test_a_write_from_a_stale_reading_is_refused(desk):
    desk.install("// one", tree={"hp": 1})
    desk.api.put("/api/skills/lamp/", {"description": "One."})
    fact, [script] = desk.post("facts/", text="One."), desk.get("scripts/")
    tag, skill = desk.api.get(f"{desk.path}/stat-data/")["ETag"], desk.api.get("/api/skills/lamp/").json()

    def statuses(text):
        writes = [
            ("put", f"{desk.path}/stat-data/", {"hp": 1, "note": text}),
            ("post", f"{desk.path}/writes/", {"name": "hp", "value": text, "was": 1}),
            ("put", f"{desk.path}/clock/", {"time": text, "was": ""}),
            ("put", f"{desk.path}/facts/{fact['id']}/", {"text": text, "was": "One."}),
            ("patch", f"{desk.path}/", {"name": text, "was": {"name": "Harbour", "keepers": ["kim"]}}),
            ("patch", f"{desk.path}/scripts/{script['id']}/", {"code": f"// {text}", "version": script["version"]}),
            ("put", "/api/skills/lamp/", {"description": text, "version": skill["version"]}),
        ]
        headers = {"If-Match": tag}
        return [getattr(desk.api, how)(path, body, "json", headers=headers).status_code for how, path, body in writes]

    assert statuses("Two") == [200] * 7
    assert statuses("Three") == [409] * 7


def test_a_skill_is_written_and_deleted(desk):
    assert "line 1" in desk.api.put("/api/skills/lamp/", {"description": "A lamp.", "source": "(]"}).json()["detail"]
    desk.api.put("/api/skills/lamp/", {"description": "A lamp.", "source": "// lit"})
    desk.post("skills/", id="lamp")
    assert desk.api.delete("/api/skills/lamp/").status_code == 204
    assert desk.get("scripts/") == []


@pytest.mark.usefixtures("model_server")
def test_a_form_that_leaves_out_a_switch_has_not_turned_it_off(desk):
    User.objects.update(is_superuser=True)
    assert desk.api.post("/api/models/", {"name": "Local", "chat_model": "small"}).json()["tools"] is True
    assert "shown" in desk.api.post(f"{desk.path}/exposure/", {"prefix": "*"}).json()["detail"]


def test_a_superuser_keeps_profiles_and_no_answer_holds_a_key(model_server, desk, model):
    User.objects.update(is_superuser=True)
    fields = {"name": "Local", "chat_model": "small", "base_url": model.url, "api_key": "marker", "temperature": 0.4}
    made = desk.api.post("/api/models/", fields, format="json").json()
    route = f"/api/models/{made['id']}/"
    changed = desk.api.patch(route, {"max_output_tokens": 500}, format="json").json()
    assert changed == desk.api.get(route).json() == made | {"max_output_tokens": 500}
    assert "marker" not in str(changed)

    assert desk.api.post(f"{route}test/").json()["text"]
    assert model.requests[0].body["temperature"] == 0.4

    assert "password" in desk.api.patch(route, {"base_url": "http://ada:secret@127.0.0.1"}, format="json").text
    assert "new address" in desk.api.patch(route, {"base_url": f"{model.url}/b"}, format="json").json()["detail"]
    send(desk, "patch", "", {"model_profile": made["id"]})
    assert desk.api.delete(route).status_code == 400
    send(desk, "patch", "", {"model_profile": None})
    assert (desk.api.delete(route).status_code, ModelProfile.objects.exists()) == (204, False)
