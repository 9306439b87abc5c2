import zlib
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django
import django_stubs_ext

from loreweaver.environment import read_environment, stored_secret_key

django_stubs_ext.monkeypatch()

environment = read_environment()
PACKAGE_DIR = Path(__file__).resolve().parent
SOURCE_DIR = PACKAGE_DIR.parent

DATA_DIR = environment.data_dir
# Where skill folders live. The first folder of a name wins, so a keeper can replace a bundled skill.
SKILL_DIRS = [DATA_DIR / "skills", PACKAGE_DIR / "skills", PACKAGE_DIR / "demo" / "skills"]
COMMON_SCRIPTS_DIR = PACKAGE_DIR / "skills" / "common"
BUNDLED_MODULE = PACKAGE_DIR / "modules" / "line-nine"
ENABLE_JAVASCRIPT = environment.enable_full_ejs
INPUTS_PER_MINUTE = environment.inputs_per_minute
DAILY_TOKENS = environment.daily_tokens
TRACES_KEPT = environment.traces_kept
ROOM_LOCALE = environment.locale
MAX_SOCKETS = environment.max_sockets
MAX_SOCKETS_PER_ADDRESS = environment.max_sockets_per_address
LLM = environment.llm

DEBUG = environment.debug
SECRET_KEY = environment.secret_key.get_secret_value() if environment.secret_key else stored_secret_key(DATA_DIR)

ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *environment.allowed_hosts]
TRUSTED_PROXIES = [str(network) for network in environment.trusted_proxies]
# A server that listens on "::" sees IPv4 addresses in this form.
TRUSTED_PROXIES += [f"::ffff:{net[0]}/{96 + net.prefixlen}" for net in environment.trusted_proxies if net.version == 4]
PUBLIC_URL = str(environment.public_url or "").rstrip("/")
if environment.public_url:
    ALLOWED_HOSTS.append(str(environment.public_url.host))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
IS_HTTPS = PUBLIC_URL.startswith("https:")
if IS_HTTPS:
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and preloading, bind other sites than this one. They are for the domain's owner to choose.
    # `check_address` redirects in the place of SECURE_SSL_REDIRECT, which loops behind some proxies.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W008", "security.W021"]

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
    "loreweaver.middleware.check_address",
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "loreweaver.middleware.limit_guesses",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "loreweaver.middleware.ExplainOutages",
]

ROOT_URLCONF = "loreweaver.urls"
ASGI_APPLICATION = "loreweaver.asgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # For a clone. A wheel carries them inside the app, and a template that is found twice extends itself.
        "DIRS": [SOURCE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "libraries": {"room_page": "rooms.admin.tags"},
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
DATABASES: dict[str, Any] = {"default": SQLITE}
if environment.database_url:
    DATABASES["default"] = dj_database_url.parse(environment.database_url.get_secret_value())
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEMORY_LAYER = {"BACKEND": "rooms.sockets.memory_layer.MemoryLayer"}
CHANNEL_LAYERS: dict[str, Any] = {"default": MEMORY_LAYER}
if redis_url := environment.redis_url.get_secret_value():
    CHANNEL_LAYERS["default"] = {
        "BACKEND": "rooms.sockets.redis_layer.RedisLayer",
        "CONFIG": {
            # The health check finds a subscription that died in silence.
            "hosts": [{"address": redis_url, "health_check_interval": 10}],
            # Redis publishes across all its numbered databases, so the number has to go into the names.
            "prefix": f"loreweaver{urlsplit(redis_url).path.rstrip('/') or '/0'}",
        },
    }

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rooms.api.credentials.AccountAuthentication",
        "rooms.api.credentials.SeatAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rooms.api.credentials.HasCredential"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "rooms.api.routing.AutoSchema",
    "EXCEPTION_HANDLER": "rooms.api.base.answer_refusal",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Loreweaver",
    "DESCRIPTION": "Authorize with `Token <your account's token>`, or with a seat's key.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "RoleEnum": "rooms.models.Seat.Role",
        "KindEnum": ["number", "bool", "text", "enum"],
        "TurnKindEnum": "rooms.models.Turn.Kind",
        "JournalKindEnum": ["person", "place", "clue", "goal"],
    },
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

LANGUAGE_CODE = {"en": "en", "zh": "zh-hans"}[ROOM_LOCALE]
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

# The prefix changes with the files, so that no cache serves an old script beside a new one.
own_files = sorted(filter(Path.is_file, [*SOURCE_DIR.glob("rooms/static/**/*"), *SOURCE_DIR.glob("hooks/static/**/*")]))
STATIC_URL = f"/static/{django.__version__}-{zlib.crc32(b''.join(map(Path.read_bytes, own_files))):x}/"
# Files are served from the packages as they stand, so there is no collectstatic step.
SERVESTATIC_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "uploads"
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {
            "()": "loreweaver.logs.LineFormatter",
            "secrets": [SECRET_KEY, LLM.api_key.get_secret_value()],
            "as_json": environment.log_format == "json",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        # Django's own handlers would print its records a second time, or mail them.
        "django": {"handlers": [], "level": "WARNING"},
        # While Redis is away, it logs a traceback every second. The broadcaster says so once.
        "channels_redis": {"level": "CRITICAL"},
        **{name: {"level": environment.log_level} for name in ("loreweaver", "rooms", "cards", "hooks")},
    },
}
