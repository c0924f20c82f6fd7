from django.urls import path

from annotation.web.jobs import job_list, views

urlpatterns = [
    path("jobs/", job_list.job_list, name="jobs"),
    path("jobs/<uuid:job_id>/retry/", job_list.retry_job, name="retry-job"),
    path("jobs/<uuid:job_id>/cancel/", job_list.cancel_job, name="cancel-job"),
    path("jobs/<uuid:job_id>/", views.job_page, name="job"),
    path("jobs/<uuid:job_id>/file/", views.job_file, name="job-file"),
    path("jobs/<uuid:job_id>/media/<slug:sha256>", views.sample_media, name="job-media"),
]
