from django.urls import path

from annotation.web.disputes import views

urlpatterns = [
    path("benchmarks/<str:name>/disputes/", views.queue, name="disputes"),
    path("items/<int:item_id>/decide/", views.decide, name="decide"),
]
