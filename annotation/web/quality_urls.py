from django.urls import path

from annotation.http.links import limits_guessing
from annotation.web import crowds, gate, interventions, safeguards

urlpatterns = [
    path("studies/<str:name>/exclude/", interventions.exclude, name="exclude"),
    path("studies/<str:name>/reinstate/", interventions.reinstate, name="reinstate"),
    path("studies/<str:name>/resume/", interventions.resume, name="resume"),
    path("benchmarks/<str:name>/erase-name/", interventions.erase_name, name="erase-name"),
    path("studies/<str:name>/safeguards/", safeguards.safeguards_page, name="safeguards"),
    path("studies/<str:name>/known-items/", safeguards.known_items_page, name="known-items"),
    path("studies/<str:name>/crowd/", crowds.crowd_page, name="crowd"),
    path("studies/<str:name>/time/", crowds.time_page, name="study-time"),
    path("crowd/<str:secret>/", limits_guessing(gate.enter), name="enter"),
    path("annotate/<str:name>/gate/", gate.gate_page, name="gate"),
    path("check/<uuid:attempt>/<int:number>", gate.check_sound, name="check-sound"),
]
