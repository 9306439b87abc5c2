"""The TRPG_* variables, read from the environment and from `.env`."""

import errno
import os
import secrets
import tempfile
from importlib.util import find_spec
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal

from dotenv import dotenv_values
from filelock import FileLock
from pydantic import BaseModel, Field, PositiveInt, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic.functional_validators import AfterValidator
from pydantic.networks import AnyHttpUrl, IPvAnyNetwork
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

# Libraries look for these in the process's environment, so they are copied there from `.env`.
NETWORK_VARIABLES = ("https_proxy", "http_proxy", "all_proxy", "no_proxy", "ssl_cert_file")
# How each service's URL may begin, and the package that it needs.
SERVICES = {
    "database_url": (("postgres://", "postgresql://"), "psycopg"),
    "redis_url": (("redis://", "rediss://", "unix://"), "channels_redis"),
}


class LanguageModel(BaseModel):
    provider: Literal["openai", "anthropic", "google"] = "openai"
    chat_model: str = ""
    base_url: str = ""
    api_key: SecretStr = SecretStr("")
    context_tokens: PositiveInt = 128_000
    tools: bool = True
    timeout: PositiveInt = 120
    max_output_tokens: PositiveInt | None = None
    temperature: float | None = Field(default=None, ge=0, le=2)
    top_p: float | None = Field(default=None, ge=0, le=1)
    reasoning_effort: Literal["", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = ""


class Environment(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRPG_",
        env_nested_delimiter="__",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())] = Path("data")
    debug: bool = False
    secret_key: SecretStr | None = None
    allowed_hosts: Annotated[list[str], NoDecode] = []
    public_url: AnyHttpUrl | None = None
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode] = [ip_network("127.0.0.1"), ip_network("::1")]
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["text", "json"] = "text"
    locale: Literal["en", "zh"] = "en"
    enable_full_ejs: bool = True
    inputs_per_minute: PositiveInt = 30
    max_sockets: PositiveInt = 4000
    max_sockets_per_address: PositiveInt = 1000
    # The most tokens that a room may use in a day, unless it has a cap of its own. 0 means no cap.
    daily_tokens: int = Field(default=10_000_000, ge=0)
    traces_kept: PositiveInt = 200
    database_url: SecretStr = SecretStr("")
    redis_url: SecretStr = SecretStr("")
    llm: LanguageModel = LanguageModel()

    @field_validator("allowed_hosts", "trusted_proxies", mode="before")
    @classmethod
    def split_on_commas(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("public_url")
    @classmethod
    def require_no_path(cls, value: AnyHttpUrl | None) -> AnyHttpUrl | None:
        if value and (value.path != "/" or value.query or value.fragment):
            raise ValueError("it must have no path, as in https://play.example.com")
        return value

    @field_validator(*SERVICES)
    @classmethod
    def require_usable_service(cls, url: SecretStr, info: ValidationInfo) -> SecretStr:
        schemes, driver = SERVICES[str(info.field_name)]
        if url and not url.get_secret_value().startswith(schemes):
            raise ValueError(f"it must begin with {' or '.join(schemes)}")
        if url and not find_spec(driver):
            raise ValueError(f"{driver} is not installed. Run `make install`, or install Loreweaver's `cluster` extra")
        return url


def read_environment() -> Environment:
    """Reads the settings and makes the data folder, or ends the program with a message that says what is wrong."""
    try:
        environment = Environment()
    except ValidationError as error:
        # Pydantic's own text would repeat the values, and one of them may be a key.
        faults = [f"TRPG_{'__'.join(map(str, fault['loc'])).upper()}: {fault['msg']}" for fault in error.errors()]
        raise SystemExit("\n".join(faults)) from None
    except UnicodeDecodeError:
        raise SystemExit(".env must be saved as UTF-8.") from None
    for name, value in dotenv_values(str(Environment.model_config["env_file"]), encoding="utf-8-sig").items():
        if value and name.lower() in NETWORK_VARIABLES and not os.environ.keys() & {name.lower(), name.upper()}:
            os.environ[name.upper()] = value
    prepare_data_folder(environment.data_dir)
    return environment


def prepare_data_folder(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        # Without it, `mv storm data/skills` would rename the skill.
        (folder / "skills").mkdir(exist_ok=True)
    except OSError as error:
        # A full disk must not stop the commands that report it, or that copy the data elsewhere.
        if error.errno not in (errno.ENOSPC, errno.EDQUOT) or not folder.is_dir():
            raise unwritable(folder, error.strerror) from None
    # One command run as another user is enough to leave such a file behind.
    for path in [*folder.glob("loreweaver.sqlite3*"), *folder.glob("*.lock"), *folder.glob("uploads")]:
        if not os.access(path, os.W_OK) and path.exists():
            raise unwritable(path, os.strerror(errno.EACCES))


def unwritable(path: Path, reason: str | None) -> SystemExit:
    return SystemExit(
        f"Loreweaver cannot write to {path}: {reason}.\n"
        "Make the data folder and its files writable for this user, or set TRPG_DATA_DIR to another folder."
    )


def stored_secret_key(data_dir: Path) -> str:
    """The key generated on first use, readable by its owner alone."""
    path = data_dir / "secret_key"
    try:
        with FileLock(data_dir / "secret_key.lock"):
            if not (path.exists() and path.stat().st_size):
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(50), encoding="ascii")
            return path.read_text(encoding="ascii").strip()
    except OSError as error:
        raise unwritable(Path(error.filename or path), error.strerror) from None
