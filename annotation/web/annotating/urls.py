from django.urls import path

from annotation.web.annotating import views

urlpatterns = [
    path("annotate/<str:name>/", views.annotate, name="annotate"),
]
