from django.urls import path

from annotation.web.paper import tables, views

urlpatterns = [
    path("benchmarks/<str:name>/paper/", views.benchmark_paper, name="benchmark-paper"),
    path("studies/<str:name>/paper/", views.study_paper, name="study-paper"),
    path("benchmarks/<str:name>/models/table/", tables.results_page, name="results-table"),
    path("benchmarks/<str:name>/statistics/", tables.statistics_page, name="item-statistics"),
]
