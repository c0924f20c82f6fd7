from django.urls import path

from annotation.web import imports, job_list, job_pages

urlpatterns = [
    path("import/", imports.import_benchmark, name="import"),
    path("jobs/", job_list.job_list, name="jobs"),
    path("jobs/<uuid:job_id>/retry/", job_list.retry_job, name="retry-job"),
    path("jobs/<uuid:job_id>/", job_pages.job_page, name="job"),
    path("jobs/<uuid:job_id>/media/<slug:sha256>", job_pages.sample_media, name="job-media"),
    path("benchmarks/<str:name>/new-version/", imports.new_version, name="new-version"),
    path("benchmarks/<str:name>/add-media/", imports.add_media, name="add-media"),
    path("benchmarks/<str:name>/check-media/", imports.check_media_again, name="check-media"),
    path("items/<int:item_id>/clash/", imports.settle_clash, name="settle-clash"),
]
