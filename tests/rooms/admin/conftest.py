import pytest
from django.test import Client


class Admin(Client):
    """A keeper who is logged in to the admin."""

    def __init__(self, table):
        super().__init__()
        self.force_login(table.account)
        self.room_page = f"/admin/rooms/room/{table.room.pk}/change/"

    def read(self, path=None):
        response = self.get(path or self.room_page)
        assert response.status_code == 200
        return response.text

    def submit(self, path, **fields):
        response = self.post(path, fields, follow=True)
        assert response.status_code == 200
        return response.text

    def do(self, form, **fields):
        return self.submit(self.room_page, do=form, **fields)


@pytest.fixture
def login():
    return Admin
