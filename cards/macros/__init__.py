"""SillyTavern's {{macros}}. Text is parsed once, so what a macro prints is never read as a macro again."""

from cards.macros.syntax import name_user

__all__ = ["name_user"]
