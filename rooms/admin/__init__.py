from rooms.admin import profiles, rooms, turns  # noqa: F401
