from django.urls import path

from annotation.web.deletion import views

urlpatterns = [
    path("benchmarks/<str:name>/delete/", views.delete_benchmark, name="delete-benchmark"),
    path("studies/<str:name>/delete/", views.delete_study, name="delete-study"),
]
