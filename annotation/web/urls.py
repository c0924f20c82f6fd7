"""Each folder here is one feature, with its own routes. Its templates and tests have the same name."""

from pkgutil import iter_modules

from django.urls import include, path

from annotation import web

_FEATURES = [module.name for module in iter_modules(web.__path__) if module.ispkg]

urlpatterns = [path("", include(f"annotation.web.{feature}.urls")) for feature in _FEATURES]
