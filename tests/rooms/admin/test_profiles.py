import pytest
from django.contrib.auth.models import User

from rooms.models import ModelProfile
from tests.support.model_server import Fail

KEY = "sk-a-key-that-must-stay-unseen"
ADD = "/admin/rooms/modelprofile/add/"


@pytest.fixture
def admin(table, login):
    User.objects.update(is_superuser=True)
    return login(table)


@pytest.fixture
def fields(model):
    names = {"name": "Local", "provider": "openai", "chat_model": "small", "base_url": model.url}
    return names | {"context_tokens": 8000, "timeout": 5, "tools": "on"}


def test_the_button_tests_a_profile_and_its_key_is_never_shown(admin, fields, model):
    model.replies("Well met.", Fail(401, f"Bad key {KEY}"))
    passed = admin.submit(ADD, **fields, new_key=KEY, _continue="test")
    failed = admin.submit(f"{ADD[:-4]}{ModelProfile.objects.get().pk}/change/", **fields, _continue="test")

    assert "The model answered: Well met." in passed
    assert "Save and test" in passed
    assert "The test failed" in failed
    assert [request.headers["authorization"] for request in model.requests] == [f"Bearer {KEY}"] * 2
    assert KEY not in passed + failed + admin.read(ADD[:-4])


def test_a_stored_key_does_not_follow_a_new_address(admin, fields):
    admin.submit(ADD, **fields, new_key=KEY)
    moved = fields | {"base_url": fields["base_url"] + "/other"}
    assert "not sent to a new address" in admin.submit(f"{ADD[:-4]}{ModelProfile.objects.get().pk}/change/", **moved)


def test_a_room_plays_on_the_profile_that_it_picks(admin, fields, table):
    admin.submit(ADD, **fields)
    admin.do("settings", name="Harbour", locale="en", model_profile=ModelProfile.objects.get().pk)
    table.play("Rain.")
    assert table.model.requests[-1].body["model"] == "small"
