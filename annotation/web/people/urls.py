from django.urls import path

from annotation.web.people import interventions, views

urlpatterns = [
    path("studies/<str:name>/exclude/", interventions.exclude, name="exclude"),
    path("studies/<str:name>/reinstate/", interventions.reinstate, name="reinstate"),
    path("studies/<str:name>/resume/", interventions.resume, name="resume"),
    path("benchmarks/<str:name>/erase-name/", interventions.erase_name, name="erase-name"),
    path("benchmarks/<str:name>/people/", views.people_page, name="people"),
]
