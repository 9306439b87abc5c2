"""What this process has learnt of each model's server, so that no later request has to find it out again."""

from dataclasses import dataclass, field, replace
from threading import Lock
from typing import Literal

from cachetools import TTLCache, cached
from django.utils.translation import gettext as _

from rooms.llm.narrator import Endpoint, PromptCut

# The parts of a request that it can do without. "cap" is our own limit on a JSON answer, and "reasoning_field" our
# guess, from the model's name, at whether earlier replies must have that field or must not.
Extra = Literal["tools", "reasoning_field", "tool_choice", "thinking", "schema", "temperature", "cap"]
# A server can be set up anew without our hearing of it.
KEPT_SECONDS = 3600
# No server cuts a prompt to fewer tokens.
LEAST_CUT_COUNT = 1_000
# Counts as shares of our estimate: one that few tokenizers go under, and that of plain English.
LOW_SHARE, USUAL_SHARE = 0.55, 0.7
# A prompt that is this much longer than another should have a count that is at least this much higher.
PROMPT_GROWTH, COUNT_GROWTH = 1.15, 1.05


@dataclass
class Quirks:
    refused: set[Extra] = field(default_factory=set)
    # The most tokens that it takes, if it has cut a prompt in silence.
    context_tokens: int | None = None
    was_asked_for_context: bool = False
    # The estimate of the largest prompt that it was shown to take whole, in spite of a doubtful count.
    whole_tokens: int = 0
    # The estimate and the count of the prompt that the next much longer one is compared with.
    milestone: tuple[int, int] = (0, 0)

    def may_have_cut(self, estimate: int, count: int) -> bool:
        """Whether the count is low, is just a usual size of context, or has stood still while the prompts grew."""
        earlier_estimate, earlier_count = self.milestone
        if has_grown := estimate > earlier_estimate * PROMPT_GROWTH:
            self.milestone = estimate, count
        is_low = count < estimate * (USUAL_SHARE if count.bit_count() == 1 else LOW_SHARE)
        stands_still = has_grown and count < earlier_count * COUNT_GROWTH
        return (is_low or stands_still) and count >= LEAST_CUT_COUNT and estimate >= self.whole_tokens * 1.5

    def cut_to(self, tokens: int) -> PromptCut:
        self.context_tokens = tokens
        message = _(
            "The model's server cuts prompts to about %(tokens)d tokens, so they are now fitted to that. To give it "
            "more, raise its context (for Ollama, OLLAMA_CONTEXT_LENGTH), then save its profile or restart Loreweaver."
        )
        return PromptCut(message % {"tokens": tokens})


@cached(TTLCache(maxsize=1024, ttl=KEPT_SECONDS), key=lambda endpoint: endpoint.identity, lock=Lock())
def quirks_of(endpoint: Endpoint) -> Quirks:
    return Quirks()


def fitted(endpoint: Endpoint) -> Endpoint:
    """With a prompt budget that its server really takes."""
    taken = quirks_of(endpoint).context_tokens
    return replace(endpoint, context_tokens=taken) if taken and taken < endpoint.context_tokens else endpoint
