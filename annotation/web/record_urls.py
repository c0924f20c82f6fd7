from django.urls import path

from annotation.web import backups, deleting, log_page

urlpatterns = [
    path("backup/", backups.backup_page, name="backup"),
    path("log/", log_page.log_page, name="log"),
    path("benchmarks/<str:name>/log/", log_page.log_page, name="benchmark-log"),
    path("benchmarks/<str:name>/delete/", deleting.delete_benchmark, name="delete-benchmark"),
    path("studies/<str:name>/delete/", deleting.delete_study, name="delete-study"),
]
