from typing import Any

from django import template

register = template.Library()


@register.inclusion_tag("admin/room/button.html")
def action_button(do: str, label: str, *, confirm: str = "", **fields: Any) -> dict[str, Any]:
    """A button that sends one of the room page's forms, with these fields. `confirm` is a question to ask first."""
    return {"do": do, "label": label, "confirm": confirm, "fields": fields.items()}
