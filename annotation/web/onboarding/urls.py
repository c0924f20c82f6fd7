from django.urls import path

from annotation.http.links import limits_guessing
from annotation.web.onboarding import views

urlpatterns = [
    path("crowd/<str:secret>/", limits_guessing(views.enter), name="enter"),
    path("annotate/<str:name>/gate/", views.gate_page, name="gate"),
    path("check/<uuid:attempt>/<int:number>", views.check_sound, name="check-sound"),
]
