from django.urls import path

from annotation.web import imports

urlpatterns = [
    path("import/", imports.import_benchmark, name="import"),
    path("jobs/<uuid:job_id>/", imports.job_page, name="job"),
    path("benchmarks/<str:name>/add-media/", imports.add_media, name="add-media"),
    path("benchmarks/<str:name>/check-media/", imports.check_media_again, name="check-media"),
]
