from rooms.models import Event
from rooms.store.changes import changing
from rooms.story import frames

PASSAGE = "The tide turns, and **something** in the weed turns with it. *Nobody* speaks for a while. " * 3


def write_history(room, messages):
    """A long story, without the wait of playing it. The inputs are "Step 0", "Step 1" and so on."""
    with changing(room.pk) as change:
        for step in range(messages // 2):
            line = frames.player_line(step, "Ada", f"Step {step}", None) | {"id": f"past-input-{step}"}
            change.announce(line, Event.Kind.STORY)
            change.announce(frames.keeper_line(f"past-reply-{step}", f"{PASSAGE}\n\n{PASSAGE}"), Event.Kind.STORY)
