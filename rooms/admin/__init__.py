from rooms.admin import profiles, rooms, scripts, turns  # noqa: F401
