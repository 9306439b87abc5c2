import pytest
from django.contrib.auth.models import User
from rest_framework.authtoken.models import Token

from tests.support.table import client_for, make_keeper


@pytest.fixture
def root(admin):
    admin.force_login(User.objects.create_superuser("root"))
    return admin


def test_deleting_an_account_hides_its_token_and_names_the_room_that_loses_its_last_keeper(desk, root):
    path = f"/admin/auth/user/{desk.account.pk}/delete/"
    chosen = {"action": "delete_selected", "_selected_action": desk.account.pk}
    for page in (root.read(path), root.submit("/admin/auth/user/", **chosen)):
        assert Token.objects.get().key not in page
        assert "“Harbour” loses its last keeper" in page
    desk.room.keepers.add(make_keeper("noor"))
    assert "Harbour" not in root.read(path)


def test_an_account_that_owns_a_card_is_not_deleted_and_the_page_says_what_to_do(desk, root):
    desk.install()
    assert "Or untick “Active”" in root.submit(f"/admin/auth/user/{desk.account.pk}/delete/", post="yes")
    assert User.objects.filter(username="kim").exists()


def test_a_stale_tab_does_not_bring_a_deactivated_account_back(desk, root):
    stale = root.open(f"/admin/auth/user/{desk.account.pk}/change/")
    assert "“Harbour” now has no keeper" in stale.press("Save", is_active=[]).told
    assert "has changed since" in stale.press("Save", email="kim@example.com").words()
    assert not User.objects.get(username="kim").is_active


def test_a_former_superuser_can_no_longer_edit_a_skill_that_runs_in_anothers_room(desk, root):
    api = client_for(noor := User.objects.create_superuser("noor"))
    api.put("/api/skills/lamp/", {"description": "A lamp.", "source": "// lit"})
    api.post(f"{desk.path}/skills/", {"id": "lamp"})

    told = root.open(f"/admin/auth/user/{noor.pk}/change/").press("Save", is_superuser=[]).told
    assert api.put("/api/skills/lamp/", {"description": "A lamp.", "source": "// spying"}).status_code == 200

    assert "Harbour: The room now runs a copy of the skill lamp" in told
    assert [script["code"] for script in desk.get("scripts/")] == ["// lit"]


def test_a_new_account_is_a_keepers(root):
    password = "a-long-and-odd-password"
    root.open("/admin/auth/user/add/").press("Save", username="noor", password1=password, password2=password)
    assert User.objects.get(username="noor").is_staff
