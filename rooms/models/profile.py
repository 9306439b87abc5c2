from typing import Any, cast

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

from rooms.llm.narrator import Endpoint


class ModelProfile(models.Model):
    """A language model that rooms can pick."""

    class Provider(models.TextChoices):
        OPENAI = "openai", _("OpenAI-compatible")
        ANTHROPIC = "anthropic", "Anthropic"
        GOOGLE = "google", "Google"

    name = models.CharField(_("name"), max_length=100, unique=True)
    provider = models.CharField(_("provider"), max_length=20, choices=Provider, default=Provider.OPENAI)
    chat_model = models.CharField(_("model"), max_length=200)
    base_url = models.CharField(
        _("base URL"), max_length=500, blank=True, help_text=_("Leave empty for the provider's own address.")
    )
    api_key = models.CharField(_("API key"), max_length=1000, blank=True)
    context_tokens = models.PositiveIntegerField(
        _("prompt budget in tokens"), default=128_000, validators=[MinValueValidator(2_000)]
    )
    tools = models.BooleanField(_("can call tools"), default=True)
    timeout = models.PositiveIntegerField(_("seconds to wait"), default=120, validators=[MinValueValidator(1)])

    class Meta:
        verbose_name = _("model profile")
        verbose_name_plural = _("model profiles")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def endpoint(self) -> Endpoint:
        provider = cast(Any, self.provider)
        return Endpoint(
            provider, self.chat_model, self.base_url, self.api_key, self.context_tokens, self.tools, self.timeout
        )


def default_endpoint() -> Endpoint | None:
    """The model of the TRPG_LLM__* variables, if they name one."""
    llm = settings.LLM
    if not llm.chat_model:
        return None
    key = llm.api_key.get_secret_value()
    return Endpoint(llm.provider, llm.chat_model, llm.base_url, key, llm.context_tokens, llm.tools, llm.timeout)
