"""Refuses a call of the record's whose quote does not bear it out. Each check reads the call's trial turn."""

import re
from functools import reduce

from django.utils.translation import gettext as _

from cards.values.numbers import is_number
from hooks.base.errors import Refusal
from hooks.base.paths import Path
from hooks.base.text import fold, narrow
from rooms.game import clock
from rooms.game.inventory import is_item
from rooms.game.world import HEALTH, World
from rooms.keeper.amounts import DEALS, HARM, HEALTH_SIGNS, ITEM_SIGNS, MEASURE, VALUE_SIGNS, WORDS, Amount, Span
from rooms.keeper.context import TurnContext
from rooms.keeper.pending import Change, PendingTurn
from rooms.keeper.quotes import Quote
from rooms.keeper.snapshot import Participant

# An argument that is a number, or a wound and its kind, as in "-4 fire".
NUMBER_GIVEN = re.compile(r"(?:[+-]|(?=[\d.]+$))(\d+(?:\.\d+)?)\D*")


def check_time(trial: PendingTurn, deadline: str, quote: Quote) -> None:
    """Where the story says how long, the call must say the same. "Night falls" leaves that to the model."""
    if not (trial.advances or clock.is_span(deadline)) or not (spans := quote.spans()):
        return
    minutes = sum(advance.minutes for advance in trial.advances) if trial.advances else clock.read_delta(deadline)
    together = Span(sum(span.minutes for span in spans), max(span.leeway for span in spans))
    if not any(span.allows(minutes) for span in (*spans, together)):
        raise Refusal(_("The quote gives another length of time."))
    if trial.advances and quote.is_supposed:
        raise Refusal(_("The story only supposes it."))


def numbers_written(trial: PendingTurn, before: World) -> list[Change]:
    """On sheets, whether or not they have moved: a wound at 0 hit points moves none, and may still kill."""
    places = dict.fromkeys((write.of, write.path) for write in trial.writes if write.of)
    changes = (Change(of, path, before.read(path, of), trial.world.read(path, of)) for of, path in places)
    return [change for change in changes if is_number(change.after)]


def check_numbers(context: TurnContext, numbers: list[Change], arguments: list[str], quote: Quote) -> None:
    """A number on a sheet needs its amount and its owner, and must not go against the words around the amount."""
    quote, named = without_names(quote.in_paragraph(), context.everyone)
    if not (amounts := amounts_for(numbers, arguments, quote)):
        raise Refusal(_("The quote does not give this amount."))
    if quote.is_supposed:
        raise Refusal(_("The story only supposes it."))
    owners = possible_owners(context, named, numbers[0], amounts, quote.sentence) if named else set()
    if owners and not owners.issuperset(change.of for change in numbers):
        raise Refusal(_("The quote is about someone else."))
    world, of = context.pending.world, numbers[0].of or ""
    health, paths = (world.sheet_key(HEALTH, of),), [change.path for change in numbers]
    # The other numbers are what the rules have derived from this one.
    change = numbers[paths.index(health) if health in paths else 0]
    if is_item(change.path):
        signs = ITEM_SIGNS if len(owners) == 1 else {}
    else:
        signs = HEALTH_SIGNS if change.path == health else VALUE_SIGNS
        # Small models book "loses 3 Sanity" or "falls 3 feet" as a wound.
        amounts = [one for one in amounts if value_named(one, world, of) in (None, *paths)]
        amounts = [one for one in amounts if change.path != health or not MEASURE.search(one.context)]
    if not amounts:
        raise Refusal(_("The quote is about another value."))
    if all(amount.sign(signs) * change.difference < 0 for amount in amounts):
        raise Refusal(_("The quote tells of a change the other way."))


def possible_owners(
    context: TurnContext, named: set[str], change: Change, amounts: list[Amount], sentence: str
) -> set[str]:
    """Those whom the sentence names, and the turn's actors if the amount is "yours". Empty where it may be anyone's."""
    creatures = context.pending.world.creatures
    names_only_foes = all((one in creatures) != (change.of in creatures) for one in named)
    if names_only_foes and DEALS.match(sentence.strip()):
        return set()
    is_exchange = is_item(change.path) and re.search(r"\byou\b|你", sentence)
    if is_exchange or any(amount.is_yours for amount in amounts):
        return named | {actor.id for actor, _text in context.snapshot.inputs}
    return named


def amounts_for(numbers: list[Change], arguments: list[str], quote: Quote) -> list[Amount]:
    """Those in the quote that fit the call. "Down to 7" is no loss of 7, and "recovers 2" leaves nobody at 2."""
    matches = (NUMBER_GIVEN.fullmatch(narrow(text).replace(" ", "")) for text in arguments)
    given = {float(found[1]) for found in matches if found}
    levels, moved = {change.after for change in numbers}, {abs(change.difference) for change in numbers}
    # The sheet's bounds may have cut the move short, so a number that the call gives comes first.
    steps = (given - levels) or moved
    amounts = [amount for amount in quote.amounts() if amount.value in (levels if amount.is_level else steps)]
    if not amounts and moved == {1} and all(is_item(change.path) for change in numbers):
        # "A torch" and "the key" have no number.
        return [Amount(1, quote.sentence.replace(fold(numbers[0].name), "#", 1))]
    return amounts


def value_named(amount: Amount, world: World, of: str) -> Path | None:
    """The variable on that sheet whose name follows the amount."""
    for name in amount.possible_units():
        declared = world.declared((name,), of)
        # "Sanity damage" is a loss of Sanity, but "magic damage" is none of magic points.
        if declared and (name in map(fold, declared.labels.values()) or not HARM.search(amount.context)):
            return (declared.id,)
    return None


def without_names(quote: Quote, everyone: list[Participant]) -> tuple[Quote, set[str]]:
    """Also gives the ids of those whom its sentence names. "Wolf 2" holds no amount, and names no other wolf."""
    named = set()
    for one in sorted(everyone, key=lambda one: len(one.name), reverse=True):
        sentence, quote = quote.sentence, quote.without(one.name)
        if quote.sentence != sentence:
            named.add(one.id)
    # "Maud" is enough for Maud Ferris, and "the wolf" may be any wolf.
    words = {one.id: set(re.findall(r"[^\W\d]+", fold(one.name))) - {"the", "of", *WORDS} for one in everyone}
    used = {word for word in set().union(*words.values()) if quote.without(word).sentence != quote.sentence}
    return reduce(Quote.without, used, quote), named | {of for of in words if words[of] & used}
