from django.urls import path

from annotation.web.benchmarks import views

urlpatterns = [
    path("benchmarks/<str:name>/", views.overview, name="benchmark"),
]
