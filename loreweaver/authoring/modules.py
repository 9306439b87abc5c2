"""Reads what an author points a command at."""

from pathlib import Path

from django.utils.translation import gettext as _

from cards.library import read_upload
from cards.prepared import PreparedCard
from hooks.errors import Refusal
from hooks.scripts import Script
from hooks.skills.files import MANIFEST, SCRIPT, SkillFiles, read_folder, read_text, read_zip
from rooms.turn.snapshot import Advice
from rooms.workshop.scenarios import Suite
from rooms.workshop.trials import Module


def read_module(path: Path) -> Module:
    """A skill's folder or zip, a script, or a card. Its scripts are named by their paths."""
    if path.is_dir():
        return skill_module(path, read_folder(path))
    with path.open("rb") as file:
        match path.suffix.lower():
            case ".js":
                return Module([Script(str(path), read_text(file, path.name))])
            case ".zip":
                return skill_module(path, read_zip(file))
        card = read_upload(file, path.name)[1].card
    scripts = [Script(f"{path}#{number}", source) for number, source in enumerate(card.scripts, 1)]
    return Module(scripts, cards=[PreparedCard(card)])


def skill_module(path: Path, skill: SkillFiles) -> Module:
    scripts = [Script(str(path / SCRIPT), skill.source)] if skill.source.strip() else []
    return Module(scripts, [Advice(skill.slug, skill.body)])


def module_for(suite: Suite, folder: Path) -> Module:
    """The folder's skill and the suite's card, in the order that a room would run them."""
    is_skill = (folder / MANIFEST).exists()
    if not (is_skill or suite.card):
        raise Refusal(_("There is nothing to test: the folder has no SKILL.md, and the file names no “card:”."))
    skill = read_module(folder) if is_skill else Module()
    card = read_module(folder / suite.card) if suite.card else Module()
    return Module([*skill.scripts, *card.scripts], skill.advice, card.cards)
