from django.urls import path

from annotation.web.paper import views

urlpatterns = [
    path("benchmarks/<str:name>/paper/", views.benchmark_paper, name="benchmark-paper"),
    path("studies/<str:name>/paper/", views.study_paper, name="study-paper"),
]
