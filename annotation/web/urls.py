"""Each folder here is one feature, with its own routes. Its templates and tests have the same name."""

from django.urls import include, path

_FEATURES = (
    "accounts",
    "agreement",
    "annotating",
    "api_docs",
    "audits",
    "backups",
    "benchmarks",
    "common",
    "deletion",
    "disputes",
    "exports",
    "help",
    "images",
    "imports",
    "items",
    "jobs",
    "log",
    "media",
    "onboarding",
    "paper",
    "people",
    "runs",
    "safeguards",
    "studies",
    "translations",
)

urlpatterns = [path("", include(f"annotation.web.{feature}.urls")) for feature in _FEATURES]
