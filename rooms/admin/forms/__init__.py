"""One form for each thing that a keeper can do on a room's pages. Importing the modules fills `base.FORMS`."""

from rooms.admin.forms import content, room, story, values  # noqa: F401
