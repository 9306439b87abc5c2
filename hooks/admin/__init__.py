from hooks.admin import skills  # noqa: F401
