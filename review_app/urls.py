from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("annotation.api.urls")),
    path("", include("annotation.web.urls")),
]

handler404 = "annotation.web.common.errors.not_found"
handler400 = "annotation.web.common.outages.bad_request"
handler500 = "annotation.web.common.outages.server_error"
