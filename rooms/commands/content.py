"""Commands for cards, skills and their scripts."""

from django.conf import settings
from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from cards.library import find_card
from hooks.base.errors import Refusal
from hooks.models import Skill
from hooks.skills.library import find_skill, sync_folders
from rooms.actions import Answer, cards, characters, openings, scripts
from rooms.commands.base import Call, CommandGroup, queued
from rooms.game.people import unquoted
from rooms.store.members import require_keeper, require_member

WORLD = ("world", "世界")

group = CommandGroup()


@group.for_anyone(
    gettext_noop(".import <file> [world]"),
    gettext_noop("Play the character on a card. With “world”, a keeper installs the whole card in the room."),
)
def import_card(call: Call) -> Answer:
    member, upload = call.member, call.upload
    name, last = ["", "", *call.arguments.rsplit(maxsplit=1)][-2:]
    if last.lower() in WORLD:
        require_keeper(member)
        if upload:
            return cards.import_file(member, upload.file, upload.name)
        if not name:
            raise call.misuse()
        return cards.import_world(member, find_card(member.account, unquoted(name)))
    if upload:
        return characters.import_character(member, upload.file, upload.name)
    if not member.is_keeper:
        raise Refusal(_("Attach the card's file to the command."))
    card = find_card(member.account, call.name())
    with card.original.open("rb") as file:
        return characters.import_character(member, file, card.filename)


@group.for_keepers(".card list", gettext_noop("List the room's cards."))
def list_cards(call: Call) -> Answer:
    require_keeper(call.member)
    cards = call.member.room.imported_cards.only("name")
    names = [one.name if one.is_in_play else _("%(name)s (not in play)") % {"name": one.name} for one in cards]
    return Answer("\n".join(names) or _("This room has no cards."))


@group.for_keepers(gettext_noop(".card remove <name>"), gettext_noop("Remove a card."))
def remove_card(call: Call) -> Answer:
    return cards.remove_card(call.member, call.name())


@group.for_keepers(".card status", gettext_noop("Show players what a status page would."))
def show_status(call: Call) -> Answer:
    call.require_no_arguments()
    return cards.show_status(call.member)


@group.for_keepers(".opening [n]", gettext_noop("List the cards' openings, or pick one."))
def pick_opening(call: Call) -> Answer:
    if (chosen := call.number()) is not None:
        return Answer(_("The opening is changed."), openings.choose_opening(call.member, chosen))
    lines = [
        f"{number}. {'✓ ' if choice.is_current else ''}{Truncator(' '.join(choice.text[:400].split())).chars(80)}"
        for number, choice in enumerate(openings.list_openings(call.member), 1)
    ]
    return Answer("\n".join(lines) or _("This room's cards have no openings."))


@group.for_keepers(".begin", gettext_noop("Have the AI Keeper open the story."))
def begin(call: Call) -> Answer:
    openings.begin(call.member)
    return queued()


@group.for_keepers(
    gettext_noop(".chapter <module>"), gettext_noop("Start the next module, and retire the earlier ones.")
)
def start_chapter(call: Call) -> Answer:
    return cards.start_chapter(call.member, call.name())


@group.for_anyone(".skill list", gettext_noop("List the skills."))
def list_skills(call: Call) -> Answer:
    """A player is shown the room's skills and the server's, but not a keeper's own library."""
    member = call.member
    require_member(member)
    problems = sync_folders()
    skills = {use.skill.slug: use.skill for use in member.room.enabled_skills.select_related("skill")}
    enabled = set(skills)
    for skill in Skill.objects.nearest_first(member.account).only("slug", "description", "descriptions"):
        skills.setdefault(skill.slug, skill)
    lines = [f"{'✓' if slug in enabled else '·'} {slug} — {skill.local_description}" for slug, skill in skills.items()]
    warnings = list(problems.values()) if member.is_keeper else []
    return Answer("\n".join(lines) or _("There are no skills yet."), warnings)


@group.for_keepers(".skill enable <id>", gettext_noop("Enable a skill."))
def enable_skill(call: Call) -> Answer:
    return scripts.enable_skill(call.member, find_skill(call.member.account, call.name()))


@group.for_keepers(".skill disable <id>", gettext_noop("Disable a skill."))
def disable_skill(call: Call) -> Answer:
    return scripts.disable_skill(call.member, call.name())


@group.for_keepers(".hooks", gettext_noop("Show the state of each script."))
def list_hooks(call: Call) -> Answer:
    lines = [f"{item.hook.name}: {item.state.label}. {item.why}".strip() for item in scripts.list_scripts(call.member)]
    warnings = [] if settings.ENABLE_JAVASCRIPT else [scripts.switched_off()]
    return Answer("\n".join(lines) or _("This room has no scripts."), warnings)
