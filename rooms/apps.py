from importlib import import_module

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class RoomsConfig(AppConfig):
    name = "rooms"
    verbose_name = _("Rooms")

    def ready(self) -> None:
        # These register receivers and the files that rooms need, and cannot be imported before the models are.
        import_module("rooms.actions.keepers")
        import_module("rooms.actions.scripts")
        import_module("rooms.store.files")
        import_module("rooms.store.kept")
