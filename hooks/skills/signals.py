"""Rooms use skills, and this package knows nothing of rooms, so it announces its changes. Both carry `skill`."""

from django.dispatch import Signal

# After the commit that changed a stored skill's script, advice or pictures.
skill_changed = Signal()
# Inside the transaction and before the row goes, so that a receiver can still find who uses the skill.
skill_deleted = Signal()
