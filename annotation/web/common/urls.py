from django.urls import path

from annotation.web.common import outages

urlpatterns = [
    path("healthz", outages.health, name="health"),
]
