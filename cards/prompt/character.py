"""What a player's import takes of a card: its character, and nothing that runs."""

from django.utils.translation import gettext as _

from cards.macros.syntax import Call, CardText, MacroOwner, is_template, without_tags
from cards.replies.reply import read_reply
from cards.schema import CardData
from hooks.base.errors import Refusal

MAX_DESCRIPTION_CHARACTERS = 20_000


def character_of(card: CardData) -> tuple[str, str, list[str]]:
    """The name, the description, and notes on what else the card had."""
    if card.is_book:
        raise Refusal(_("This file is a lorebook and has no character. A keeper can import it as a world."))
    source = "\n\n".join(filter(None, map(str.strip, [card.description, card.personality])))
    kept = source[:MAX_DESCRIPTION_CHARACTERS]
    card_text = CardText(card.name, without_tags(kept), MacroOwner(card.name, None, {}))
    # The character's card calls whoever it talks to "user", and at a table that is anyone else.
    words = {"char": card.nickname.strip() or card.name, "user": "another player", "newline": "\n"}
    pieces = (words.get(part.name, "") if isinstance(part, Call) else part for part in card_text.parts)
    # Taking a macro out can join two halves of a tag.
    prose = without_tags("".join(pieces))
    description = read_reply(prose).narration[:MAX_DESCRIPTION_CHARACTERS]

    notes = _left_out(card)
    if is_template(kept) or card_text.macros - words.keys() or description != prose.strip():
        notes.append(_("Templates, macros and update commands were taken out of the description."))
    if kept != source:
        notes.append(_("The description was cut to %(limit)d characters.") % {"limit": MAX_DESCRIPTION_CHARACTERS})
    return without_tags(card.name).strip() or _("Untitled"), description, notes


def _left_out(card: CardData) -> list[str]:
    counts = [
        (len(card.scripts), _("Scripts left out: %(count)d. Only a keeper’s world import installs them.")),
        (len(card.entries), _("Lore entries and initial data left out: %(count)d.")),
        (len(card.declarations), _("Variables left out: %(count)d.")),
        (len(card.greetings), _("Greetings left out: %(count)d.")),
        (card.extras.helper_scripts + card.extras.regex_scripts, _("Browser scripts left out: %(count)d.")),
    ]
    notes = [message % {"count": count} for count, message in counts if count]
    if card.scenario or card.examples or card.system_prompt or card.post_history or card.depth_prompt:
        notes.append(_("The card’s scenario, example dialogue and instructions to the model were left out."))
    return notes
