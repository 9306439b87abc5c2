"""The variables that point a process at some data."""

from django.conf import settings
from django.db import connection


def same_site(model=None):
    """The test's own database and data folder."""
    variables = {"inputs_per_minute": settings.INPUTS_PER_MINUTE}
    if model:
        variables |= {"llm__chat_model": "scripted", "llm__base_url": model.url}
    if settings.POSTGRES:
        variables["database_url"] = settings.POSTGRES.url_of(connection.settings_dict["NAME"])
    return variables


def new_site(folder):
    """An empty data folder, and an empty database of the kind that the tests are running on."""
    return {"data_dir": folder} | ({"database_url": settings.POSTGRES.new_database()} if settings.POSTGRES else {})
