from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("annotation.api.urls")),
    path("", include("annotation.web.urls")),
]

handler404 = "annotation.web.errors.not_found"
handler400 = "annotation.web.outages.bad_request"
handler500 = "annotation.web.outages.server_error"
