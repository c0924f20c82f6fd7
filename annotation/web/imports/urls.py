from django.urls import path

from annotation.web.imports import views

urlpatterns = [
    path("import/", views.import_benchmark, name="import"),
    path("benchmarks/<str:name>/new-version/", views.new_version, name="new-version"),
    path("benchmarks/<str:name>/sources/", views.sources_page, name="sources"),
    path("benchmarks/<str:name>/add-media/", views.add_media_page, name="add-media"),
    path("benchmarks/<str:name>/check-media/", views.check_media_again, name="check-media"),
    path("items/<int:item_id>/clash/", views.settle_clash, name="settle-clash"),
]
