"""How a roll reads: as a sentence, and as the details that its line stores."""

from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from hooks.api.effects import Rolled, Throw
from rooms.game.dice.throws import reading_of

# From worst to best. Scripts search a roll's sentence for these words.
OUTCOMES = {
    "fumble": gettext_lazy("Fumble"),
    "failure": gettext_lazy("Failure"),
    "success": gettext_lazy("Success"),
    "critical": gettext_lazy("Critical Success"),
}


def without_numbers(rolled: Rolled, *, is_creatures: bool) -> Rolled:
    """A creature's roll, or a roll against one, as players see it. Its dice and its target are a creature's numbers."""
    # A comparison holds the target in its expression.
    hides_dice = is_creatures or rolled.throw.target is not None
    return replace(rolled, throw=Throw("", [], rolled.throw.total) if hides_dice else rolled.throw, target=None)


def label_of(rolled: Rolled) -> str:
    return f"{rolled.label} → {rolled.against}".strip() if rolled.against else rolled.label


def sentence_of(rolled: Rolled) -> str:
    label, throw = label_of(rolled), rolled.throw
    roll = f"{throw.expression} = {throw.total}" if throw.expression else throw.total
    if reading := reading_of(throw.expression):
        roll = f"{roll} ({reading})"
    facts: dict[str, object] = {"actor": rolled.actor, "roll": roll}
    if not rolled.outcome:
        sentence = _("%(actor)s rolls %(roll)s.") % facts
        return f"{sentence} ({label})" if label else sentence
    word = str(OUTCOMES[rolled.outcome])
    own_word = rolled.outcome_label or word
    outcome = own_word if word.casefold() in own_word.casefold() else f"{own_word} ({word})"
    facts |= {"skill": label, "target": rolled.target, "outcome": outcome}
    if label and rolled.target is not None:
        return _("%(actor)s checks %(skill)s: %(roll)s against %(target)s. %(outcome)s.") % facts
    if label:
        return _("%(actor)s checks %(skill)s: %(roll)s. %(outcome)s.") % facts
    if rolled.target is not None:
        return _("%(actor)s rolls %(roll)s against %(target)s. %(outcome)s.") % facts
    return _("%(actor)s rolls %(roll)s. %(outcome)s.") % facts


def details_of(rolled: Rolled) -> dict[str, Any]:
    details: dict[str, Any] = {
        "actor": rolled.actor,
        "kind": "check" if rolled.outcome else "roll",
        "expr": rolled.throw.expression,
        "rolls": rolled.throw.kept,
        "faces": [face._asdict() for face in rolled.throw.faces],
        "total": rolled.throw.total,
    }
    if reading := reading_of(rolled.throw.expression):
        details["reading"] = reading
    if outcome := rolled.outcome:
        details["label"] = label_of(rolled)
        details |= {} if rolled.target is None else {"target": rolled.target}
        details["outcome"] = {
            "id": outcome,
            "label": rolled.outcome_label or str(OUTCOMES[outcome]),
            "success": outcome in ("success", "critical"),
            "critical": outcome == "critical",
            "fumble": outcome == "fumble",
            "tier": list(OUTCOMES).index(outcome),
        }
    elif label := label_of(rolled):
        details["reason"] = label
    return details
