"""What a SillyTavern card carries for a browser: regex scripts, markup, options and Zod schemas."""

from cards.machinery.guard import Checked, SchemaGuard
from cards.machinery.parts import Machinery, Rule
from cards.machinery.presenter import Presenter, Shown
from cards.machinery.reading import read_machinery, read_schema_upload, stored_machinery
from cards.machinery.report import Finding, Report, describe, review

__all__ = [
    "Checked",
    "Finding",
    "Machinery",
    "Presenter",
    "Report",
    "Rule",
    "SchemaGuard",
    "Shown",
    "describe",
    "read_machinery",
    "read_schema_upload",
    "review",
    "stored_machinery",
]
