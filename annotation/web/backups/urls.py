from django.urls import path

from annotation.web.backups import views

urlpatterns = [
    path("backup/", views.backup_page, name="backup"),
]
