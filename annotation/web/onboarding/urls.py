from django.urls import path

from annotation.http.links import rate_limited
from annotation.web.onboarding import views

urlpatterns = [
    path("crowd/<str:secret>/", rate_limited(views.enter), name="enter"),
    path("annotate/<str:name>/gate/", views.onboarding_page, name="onboarding"),
    path("check/<uuid:attempt>/<int:number>", views.check_sound, name="check-sound"),
]
