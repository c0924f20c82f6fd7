from django.urls import path

from annotation.web.media import views

urlpatterns = [
    path("benchmarks/<str:name>/assets/<slug:sha256>", views.asset_media, name="asset"),
    path("media/<uuid:seat>/<int:slot>", views.seat_media, name="seat-media"),
]
