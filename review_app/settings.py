"""Settings, all from the environment. docs/reference/operations.md lists the variables."""

import gc
import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ

from review_app import checked_settings as checked
from review_app.home import open_home, secret_key
from review_app.secret_settings import secret, service_url

# By default Python looks for cycles every 700 objects, which takes a fifth of a start or a large import.
gc.set_threshold(20_000)
# NumPy's threads would spin at every start, and compete with the other processes for no gain.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

django_stubs_ext.monkeypatch()
env = environ.Env()

EARMARK_HOME = open_home()
EARMARK_URL: str = checked.site_address("EARMARK_URL")
EARMARK_LEASE_SECONDS: int = checked.number("EARMARK_LEASE_SECONDS", 600)
EARMARK_TRUSTED_PROXIES = checked.networks("EARMARK_TRUSTED_PROXIES")
EARMARK_MAX_UPLOAD_MB: int = checked.number("EARMARK_MAX_UPLOAD_MB", 50_000)
EARMARK_LOG_REQUESTS: bool = env.bool("EARMARK_LOG_REQUESTS", False)

# A wheel carries templates, static files and the manual inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_RESOURCES = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
EARMARK_MANUAL = _RESOURCES / "docs"

DEBUG = False
SECRET_KEY = secret("EARMARK_SECRET_KEY") or secret_key(EARMARK_HOME)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *checked.names("EARMARK_ALLOWED_HOSTS")]
_public = urlsplit(EARMARK_URL)
if _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]

INSTALLED_APPS = [
    "annotation",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
]

MIDDLEWARE = [
    "review_app.middleware.RequestLogMiddleware",
    "review_app.middleware.ProxyMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "review_app.middleware.StaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotation.web.common.sizes.SizeMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "annotation.web.common.middleware.RefusalMiddleware",
    "annotation.web.common.middleware.OneMomentMiddleware",
]

ROOT_URLCONF = "review_app.urls"
WSGI_APPLICATION = "review_app.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_RESOURCES / "templates"],
        "OPTIONS": {
            "builtins": [
                *(f"annotation.templatetags.{name}" for name in ("charts", "earmark", "explanations", "help", "jobs")),
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "annotation.web.common.middleware.actor_context",
            ],
        },
    }
]


def _database() -> dict[str, Any]:
    database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": EARMARK_HOME / "earmark.sqlite3"}
    if url := service_url("DATABASE_URL", "EARMARK_DATABASE_PASSWORD"):
        schemes = ("postgres", "postgresql", "sqlite")
        database = env.db_url_config(checked.address("DATABASE_URL", url, "postgres://user@host/name", schemes))
    options = database.setdefault("OPTIONS", {})
    if database["ENGINE"].endswith("sqlite3"):
        # Without fullfsync, macOS leaves a commit, and the media files stored before it, in the disk's own cache.
        pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON"
        # Immediate: a deferred transaction that later writes fails at once instead of waiting for the lock.
        options.update(transaction_mode="IMMEDIATE", timeout=60, init_command=pragmas)
        database["CONN_MAX_AGE"] = None
    else:
        database["ENGINE"] = "review_app.postgres"
        # A web process has eight threads. Left to itself, the pool would wait minutes before it tried again.
        options["pool"] = {"min_size": 1, "max_size": 10, "timeout": 0.5, "reconnect_timeout": 1}
        # A host that has vanished closes no connection.
        options.update({"connect_timeout": 5, "keepalives_idle": 15, "tcp_user_timeout": 30_000} | options)
    return database


DATABASES = {"default": _database()}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"


def _media_storage() -> dict[str, Any]:
    bucket, endpoint = checked.text("EARMARK_S3_BUCKET"), checked.text("EARMARK_S3_ENDPOINT")
    if endpoint and not bucket:
        raise ValueError("EARMARK_S3_ENDPOINT needs EARMARK_S3_BUCKET, or files would go to a folder")
    if not bucket:
        return {
            "BACKEND": "annotation.services.storage.store.FolderStorage",
            "OPTIONS": {"location": EARMARK_HOME / "media"},
        }
    return {
        "BACKEND": "annotation.services.storage.s3.BucketStorage",
        "OPTIONS": {
            "bucket_name": bucket,
            "endpoint_url": checked.address("EARMARK_S3_ENDPOINT", endpoint, "https://s3.example.org") or None,
            "access_key": secret("EARMARK_S3_ACCESS_KEY") or None,
            "secret_key": secret("EARMARK_S3_SECRET_KEY") or None,
            "region_name": checked.text("EARMARK_S3_REGION", "us-east-1"),
        },
    }


STORAGES = {
    "default": _media_storage(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}


def _static_fingerprint(folder: Path) -> str:
    """Return one hash of all static files, for their URL path. Modules import each other by relative address."""
    digest = hashlib.sha256(version("django-htmx").encode())
    for path in sorted(folder.rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]


STATIC_URL = f"/static/{_static_fingerprint(_RESOURCES / 'static')}/"
STATICFILES_DIRS = [_RESOURCES / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_IMMUTABLE_FILE_TEST = "."

REDIS_URL = service_url("REDIS_URL", "EARMARK_REDIS_PASSWORD")
checked.address("REDIS_URL", REDIS_URL, "redis://host:6379/0", ("redis", "rediss", "redis+socket"))
EARMARK_JOB_LEASE_SECONDS: float = checked.number("EARMARK_JOB_LEASE_SECONDS", 60.0)
EARMARK_SWEEP_SECONDS: float = checked.number("EARMARK_SWEEP_SECONDS", 30.0)
EARMARK_DECODE_SECONDS: float = checked.number("EARMARK_DECODE_SECONDS", 120.0)
EARMARK_JOB_DELIVERY = "annotation.tasks.deliver" if REDIS_URL else ""
EARMARK_REQUEST_REPLAY = "annotation.web.jobs.replaying.replay"

SESSION_ENGINE = "annotation.http.sessions"
SESSION_COOKIE_NAME = "earmark_session"
SESSION_COOKIE_AGE = 90 * 24 * 3600
CSRF_COOKIE_NAME = "earmark_csrf"
CSRF_FAILURE_VIEW = "annotation.web.common.errors.stale_form"
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = _public.scheme == "https"
SECURE_SSL_HOST = _public.netloc
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
_HSTS_SECONDS = checked.number("EARMARK_HSTS_SECONDS", 365 * 24 * 3600, may_be_zero=True)
SECURE_HSTS_SECONDS = _HSTS_SECONDS if SECURE_SSL_REDIRECT else 0
SILENCED_SYSTEM_CHECKS = [
    "security.W005",  # HSTS for subdomains: Earmark serves one name, and cannot know that those below it have TLS.
    "security.W021",  # HSTS preloading: it needs the above, and binds the whole domain, so its owner must choose it.
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
# Messages name items and people, and a cookie would outlive the sign-in.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["annotation.api.auth.BearerOrSession"],
    "DEFAULT_PERMISSION_CLASSES": ["annotation.api.auth.SignedIn"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "annotation.api.errors.handle",
    "DEFAULT_METADATA_CLASS": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Earmark",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"earmark": {"()": "review_app.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "earmark"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "earmark.requests": {"level": "INFO"},
        # Django would warn of every refusal.
        "django.request": {"level": "ERROR"},
    },
}

TIME_ZONE = "UTC"
LANGUAGE_CODE = "en"
LANGUAGES = [
    ("en", "English"),
    ("de", "German"),
    ("es", "Spanish"),
    ("ja", "Japanese"),
    ("ms", "Malay"),
    ("zh-hans", "Chinese"),
]
LOCALE_PATHS = [_PACKAGE.parent / "annotation" / "locale"]
LANGUAGE_COOKIE_NAME = "earmark_language"
LANGUAGE_COOKIE_AGE = SESSION_COOKIE_AGE
