import pytest
from bs4 import BeautifulSoup
from django.test import Client


class Tab:
    """A page as it was loaded. It sends its forms as a browser would, with the hidden fields that it came with."""

    def __init__(self, admin, response):
        assert response.status_code == 200
        self.admin, self.html = admin, response.text
        self.soup = BeautifulSoup(self.html, "html.parser")
        self.path = response.wsgi_request.get_full_path()

    def words(self, selector="#content"):
        return " ".join(" ".join(part.get_text(" ") for part in self.soup.select(selector)).split())

    @property
    def told(self):
        return self.words("#messages")

    def follow(self, text, within="#content"):
        link = next(a for a in self.soup.select(f"{within} a") if text in a.get_text())
        return self.admin.open(link["href"])

    def press(self, label, within="#content", /, **typed):
        buttons = self.soup.select(f"{within} :is(button, input[type=submit])")
        button = next(one for one in buttons if label == (one.get_text() or one["value"]))
        form = button.find_parent("form")
        sent = fields_of(form) | ({button["name"]: button.get("value", "")} if button.get("name") else {}) | typed
        return Tab(self.admin, self.admin.post(form.get("action") or self.path, sent, follow=True))


def fields_of(form):
    fields = {}
    for field in form.select("input[name], textarea[name], select[name]"):
        if field.name == "textarea":
            value = field.get_text().removeprefix("\n").replace("\n", "\r\n")
        elif field.name == "select":
            value = (field.select_one("[selected]") or field.option)["value"]
        elif field.get("type") in ("checkbox", "radio"):
            value = field.get("value", "on") if field.has_attr("checked") else None
        else:
            value = None if field.get("type") in ("file", "submit") else field.get("value", "")
        if value is not None:
            fields.setdefault(field["name"], []).append(value)
    return fields


class Admin(Client):
    """A keeper who is logged in to the admin."""

    def __init__(self, table, *, is_superuser=False):
        super().__init__()
        if is_superuser:
            table.account.is_superuser = True
            table.account.save()
        self.force_login(table.account)
        self.room_page = f"/admin/rooms/room/{table.room.pk}/change/"

    def open(self, path=None):
        return Tab(self, self.get(path or self.room_page))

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


@pytest.fixture
def admin(desk):
    return Admin(desk)
