from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from loreweaver.environment import read_environment, stored_secret_key

django_stubs_ext.monkeypatch()

environment = read_environment()
PACKAGE_DIR = Path(__file__).resolve().parent

DATA_DIR = environment.data_dir
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
# Where skill folders live. The first folder of a name wins, so a keeper can replace a bundled skill.
SKILL_DIRS = [DATA_DIR / "skills", PACKAGE_DIR / "demo" / "skills"]
ENABLE_JAVASCRIPT = environment.enable_full_ejs
INPUTS_PER_MINUTE = environment.inputs_per_minute
TRACES_KEPT = environment.traces_kept
ROOM_LOCALE = environment.locale
PUBLIC_URL = environment.public_url.rstrip("/")
LLM = environment.llm

DEBUG = environment.debug
SECRET_KEY = environment.secret_key.get_secret_value() if environment.secret_key else stored_secret_key(DATA_DIR)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.allowed_hosts]
if public_host := urlsplit(PUBLIC_URL).hostname:
    ALLOWED_HOSTS.append(public_host)

INSTALLED_APPS = [
    "loreweaver",
    "rooms",
    "cards",
    "hooks",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_ace",
    "rest_framework",
    "rest_framework.authtoken",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "loreweaver.urls"
ASGI_APPLICATION = "loreweaver.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a clone has them beside it.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": DATA_DIR / "loreweaver.sqlite3",
    "OPTIONS": {
        # A deferred transaction that reads and then writes fails at once if another wrote in between.
        "transaction_mode": "IMMEDIATE",
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        "timeout": 20,
    },
}
DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(environment.database_url) if environment.database_url else SQLITE
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# The layer only carries frames between processes, so one process needs none.
CHANNEL_LAYERS: dict[str, Any] = {}
if environment.redis_url:
    CHANNEL_LAYERS["relay"] = {
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [environment.redis_url]},
    }

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.TokenAuthentication",
        "rooms.api.credentials.SeatAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rooms.api.credentials.HasCredential"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "rooms.api.errors.answer_refusal",
}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LANGUAGE_CODE = {"en": "en", "zh": "zh-hans"}[ROOM_LOCALE]
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
# Files are served from the packages as they stand, so there is no collectstatic step.
SERVESTATIC_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "uploads"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "{asctime} {levelname} {name} {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {name: {"level": environment.log_level} for name in ("loreweaver", "rooms", "cards", "hooks")},
}
