from django.urls import path

from annotation.web.log import views

urlpatterns = [
    path("log/", views.log_page, name="log"),
    path("benchmarks/<str:name>/log/", views.log_page, name="benchmark-log"),
]
