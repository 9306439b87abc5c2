"""The parts that the templates of a room's admin pages repeat."""

import hashlib
import json
import secrets
from typing import Any

from django import template
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from cards.models import Card
from hooks.api.scripts import Script
from hooks.models import Skill
from rooms.actions.scripts import TURNS_WATCHED, count_limit_hits, list_scripts
from rooms.admin.room_page import readable
from rooms.models import HookScript, ImportedCard, ModelProfile, Room
from rooms.models.profile import default_endpoint
from rooms.store.members import Member
from rooms.story.values import as_text

register = template.Library()
register.simple_tag(Script.describe, name="located")
register.filter(readable)

ROOMS_ON_HOME_PAGE = 8
# No HTML, and nothing that could make the browser fetch an address or leave for one.
MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(["link", "image", "autolink", "reference"])


@register.filter
def markdown(text: object) -> SafeString:
    return SafeString(MARKDOWN.render(str(text)))


@register.filter
def pairs(values: dict[str, Any]) -> list[tuple[str, Any]]:
    """In a template, `values.items` would find a value that is called "items"."""
    return list(values.items())


@register.filter
def dom_id(name: object) -> str:
    """An id for a row, by which keeping/live.js finds it again."""
    return hashlib.sha256(ascii(name).encode()).hexdigest()[:16]


@register.simple_tag(takes_context=True)
def form_start(context: template.Context, do: str = "") -> SafeString:
    """The hidden fields that each of a room's forms begins with. `OnceForm` explains `once`."""
    return format_html(
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<input type="hidden" name="once" value="{}"><input type="hidden" name="do" value="{}">',
        context.get("csrf_token"),
        secrets.token_hex(8),
        do,
    )


@register.inclusion_tag("admin/room/button.html")
def action_button(do: str, label: str, *, confirm: str = "", leaves: bool = False, **fields: Any) -> dict[str, Any]:
    """A button that sends one of `FORMS` with these fields. `confirm` is a question to ask first.

    One that `leaves` may lead to another page.
    """
    return {"do": do, "label": label, "confirm": confirm, "leaves": leaves, "fields": fields.items()}


@register.inclusion_tag("admin/room/row_form.html", takes_context=True)
def row_form(context: template.Context, do: str, key: object, value: Any, **looks: Any) -> dict[str, Any]:
    """A form of the `ROW` fields. A refused one comes back as typed, beside the stored value if that has changed."""
    seen, posted = json.dumps(value), context["request"].POST
    sent = posted if "refused" in context and (posted["do"], posted.get("key")) == (do, str(key)) else {}
    return looks | {
        "do": do,
        "key": key,
        "seen": seen,
        "stored": readable(value),
        "text": sent.get("text", as_text(value)),
        "is_refused": bool(sent),
        "is_stale": sent.get("seen", seen) != seen,
    }


@register.inclusion_tag("admin/room/script_states.html")
def script_states(account: User, subject: HookScript | Skill) -> dict[str, Any]:
    """How a script fares in its room, or a skill in each of the account's rooms."""
    hooks = HookScript.objects.filter(room__in=Room.objects.kept_by(account)).select_related("room")
    hooks = hooks.filter(enabled_skill__skill=subject) if isinstance(subject, Skill) else hooks.filter(pk=subject.pk)
    states = []
    for hook in hooks:
        keeper = Member(hook.room, account)
        hits = count_limit_hits(keeper)[hook.name]
        states += [(hook.room, status, hits) for status in list_scripts(keeper) if status.hook == hook]
    return {"states": states}


@register.inclusion_tag("admin/room/limit_hits.html")
def limit_hits(count: int) -> dict[str, Any]:
    return {"count": count, "watched": TURNS_WATCHED}


@register.simple_tag
def imports_of(account: User, card: Card) -> list[ImportedCard]:
    """Where the account's rooms play a card of this name."""
    imports = ImportedCard.objects.filter(name=card.name, room__in=Room.objects.kept_by(account))
    return list(imports.select_related("room").defer("report", "schema_source"))


@register.simple_tag
def lacks_model() -> bool:
    return not (default_endpoint() or ModelProfile.objects.exists())


@register.simple_tag
def latest_rooms(account: User) -> QuerySet[Room]:
    return Room.objects.kept_by(account).filter(keepers=account).order_by("-id")[:ROOMS_ON_HOME_PAGE]
