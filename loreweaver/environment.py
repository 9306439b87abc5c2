"""The TRPG_* variables, read from the environment and from `.env`."""

import secrets
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class LanguageModel(BaseModel):
    provider: Literal["openai", "anthropic", "google"] = "openai"
    chat_model: str = ""
    base_url: str = ""
    api_key: SecretStr = SecretStr("")
    context_tokens: PositiveInt = 128_000
    tools: bool = True
    timeout: PositiveInt = 120


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRPG_",
        env_nested_delimiter="__",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Path = Path("data")
    debug: bool = False
    secret_key: SecretStr | None = None
    allowed_hosts: Annotated[list[str], NoDecode] = []
    public_url: str = ""
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    locale: Literal["en", "zh"] = "en"
    enable_full_ejs: bool = True
    inputs_per_minute: PositiveInt = 30
    traces_kept: PositiveInt = 200
    database_url: str = ""
    redis_url: str = ""
    llm: LanguageModel = LanguageModel()

    @field_validator("allowed_hosts", mode="before")
    @classmethod
    def split_on_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("data_dir")
    @classmethod
    def make_absolute(cls, value: Path) -> Path:
        return value.expanduser().resolve()


def read_environment() -> Environment:
    try:
        return Environment()
    except ValidationError as error:
        # Pydantic's own text would repeat the values, and one of them may be a key.
        faults = [f"TRPG_{'__'.join(map(str, fault['loc'])).upper()}: {fault['msg']}" for fault in error.errors()]
        raise SystemExit("\n".join(faults)) from None


def stored_secret_key(data_dir: Path) -> str:
    """The key generated on first use, readable by its owner alone."""
    path = data_dir / "secret_key"
    if not path.exists():
        path.touch(mode=0o600)
        path.write_text(secrets.token_urlsafe(50), encoding="ascii")
    return path.read_text(encoding="ascii").strip()
