from django.urls import path

from annotation.web.help import views

urlpatterns = [
    path("help/", views.help_page, name="manual"),
    path("help/<path:page>", views.help_page, name="help"),
]
