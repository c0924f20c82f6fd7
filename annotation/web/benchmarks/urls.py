from django.urls import path

from annotation.web.benchmarks import views

urlpatterns = [
    path("benchmarks/<str:name>/", views.overview, name="benchmark"),
    path("benchmarks/<str:name>/studies/", views.study_list, name="studies"),
]
