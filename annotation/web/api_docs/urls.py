from django.urls import path

from annotation.web.api_docs import views

urlpatterns = [
    path("api/v1/docs/", views.api_page, name="api-docs"),
]
